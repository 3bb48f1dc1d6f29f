/* The operations that make lists of numbers or positions. */
#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

static int infer_range(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++)
        NN_TRY(nn_expect_shape(call, &call->inputs[i], (nn_shape){1, {1}}));
    const nn_tensor *step = nn_input(call, "step");
    double start = nn_load(nn_input(call, "start"), 0), limit = nn_load(nn_input(call, "limit"), 0);
    double steps = step->type == NN_F32 ? (float)(limit - start) / (float)nn_load(step, 0)
                                        : (limit - start) / nn_load(step, 0);
    NN_REQUIRE(call, steps >= 0 && steps <= INT32_MAX, step,
               "is %g, which does not lead from %g to %g", nn_load(step, 0), start, limit);
    call->outputs->shape = (nn_shape){1, {(uint32_t)ceil(steps)}};
    return 0;
}

static int compute_range(const nn_call *call) {
    double start = nn_load(nn_input(call, "start"), 0), step = nn_load(nn_input(call, "step"), 0);
    size_t unpolled = 0;
    for (uint32_t i = 0; i < call->outputs->shape.dims[0]; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        nn_store(call->outputs, i, start + i * step);
    }
    return 0;
}

static const nn_type_row range_types[] = {{{NN_F32}}, {{NN_I32}}};
static const nn_operand_rule range_inputs[] = {{"start", NN_T, NN_RANK(1), NN_STEERS},
                                               {"limit", NN_T, NN_RANK(1), NN_STEERS},
                                               {"step", NN_T, NN_RANK(1), NN_STEERS}};
static const nn_operand_rule range_outputs[] = {{"output", NN_T, NN_RANK(1)}};

NN_EXTENSION_OPERATION(RANGE,
                       .summary = "Counts from a start up to a limit; each input has one element.",
                       .forms = NN_ONE_FORM(range_inputs, range_outputs, range_types),
                       .infer = infer_range, .compute = compute_range);

static int check_nothing(const nn_call *call) {
    (void)call;
    return 0;
}

static int compute_nonzero(const nn_call *call) {
    const nn_tensor *input = nn_input(call, "input");
    size_t count = nn_element_count(input), unpolled = 0;
    uint32_t found = 0, rank = input->shape.rank;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        found += nn_load(input, i) != 0;
    }
    NN_TRY(nn_allocate_output(call, call->outputs, (nn_shape){2, {found, rank}}));
    int32_t *coordinates = call->outputs->data;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, rank));
        if (nn_load(input, i) == 0) continue;
        for (size_t axis = rank, rest = i; axis-- > 0; rest /= input->shape.dims[axis])
            coordinates[axis] = (int32_t)(rest % input->shape.dims[axis]);
        coordinates += rank;
    }
    return 0;
}

static const nn_type_row nonzero_types[] = {{{NN_BOOL8}}, {{NN_F32}}, {{NN_I32}}};
static const nn_operand_rule nonzero_inputs[] = {{"input", NN_T, NN_RANK_FROM_1}};
static const nn_operand_rule nonzero_outputs[] = {{"coordinates", NN_I32, NN_RANK(2)}};

NN_EXTENSION_OPERATION(NONZERO,
                       .summary = "Lists the coordinates of the elements that are not zero.",
                       .forms = NN_ONE_FORM(nonzero_inputs, nonzero_outputs, nonzero_types),
                       .infer = check_nothing, .compute = compute_nonzero,
                       .shapes_depend_on_data = true);
