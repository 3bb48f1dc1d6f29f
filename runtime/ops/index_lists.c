/* The operations that make lists of numbers or positions. */
#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"

/* How many steps stay short of the limit: none, if they lead away from it. */
static double count_steps(const nn_tensor *start, const nn_tensor *limit, const nn_tensor *step) {
    if (nn_is_whole(step)) {
        nn_integer distance = nn_load_integer(limit, 0) - nn_load_integer(start, 0);
        nn_integer stride = nn_load_integer(step, 0);
        if (stride < 0) distance = -distance, stride = -stride;
        nn_integer count = distance > 0 && stride ? (distance + stride - 1) / stride : 0;
        return (double)count;
    }
    double distance = nn_load(limit, 0) - nn_load(start, 0);
    double steps = step->type == NN_F64 ? distance / nn_load(step, 0)
                                        : (float)distance / (float)nn_load(step, 0);
    return steps < 0 ? 0 : ceil(steps);
}

static int infer_range(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++)
        NN_TRY(nn_expect_one_element(call, &call->inputs[i]));
    const nn_tensor *start = nn_input(call, "start"), *limit = nn_input(call, "limit");
    const nn_tensor *step = nn_input(call, "step");
    double count = count_steps(start, limit, step);
    NN_REQUIRE(call, nn_load(step, 0) != 0 && count <= INT32_MAX, step,
               "is %g, which does not lead from %g to %g", nn_load(step, 0), nn_load(start, 0),
               nn_load(limit, 0));
    call->outputs->shape = (nn_shape){1, {(uint32_t)count}};
    return 0;
}

static int compute_range(const nn_call *call) {
    const nn_tensor *start = nn_input(call, "start"), *step = nn_input(call, "step");
    const nn_tensor *output = call->outputs;
    size_t unpolled = 0;
    for (uint32_t i = 0; i < output->shape.dims[0]; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        if (nn_is_whole(output))
            nn_store_integer(output, i, nn_load_integer(start, 0) + i * nn_load_integer(step, 0));
        else
            nn_store(output, i, nn_load(start, 0) + i * nn_load(step, 0));
    }
    return 0;
}

static const nn_type_row range_types[] = {NN_NUMBER_ROWS};
static const nn_operand_rule range_inputs[] = {{"start", NN_T, NN_RANKS(0, 1), NN_STEERS},
                                               {"limit", NN_T, NN_RANKS(0, 1), NN_STEERS},
                                               {"step", NN_T, NN_RANKS(0, 1), NN_STEERS}};
static const nn_operand_rule range_outputs[] = {{"output", NN_T, NN_RANK(1)}};

NN_EXTENSION_OPERATION(RANGE,
                       .summary = "Counts from a start up to a limit; each input has one element.",
                       .forms = NN_ONE_FORM(range_inputs, range_outputs, range_types),
                       .infer = infer_range, .compute = compute_range, .is_exact = true);

static int infer_nonzero(const nn_call *call) {
    const nn_shape *shape = &nn_input(call, "input")->shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++)
        NN_TRY(nn_require_room_for(call, call->outputs, (int64_t)shape->dims[axis] - 1));
    return 0;
}

static int outline_nonzero(const nn_call *call) {
    call->outputs->shape = (nn_shape){2, {NN_UNKNOWN_SIZE, call->inputs->shape.rank}};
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
    for (size_t i = 0, first = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, rank));
        if (nn_load(input, i) == 0) continue;
        for (size_t axis = rank, rest = i; axis-- > 0; rest /= input->shape.dims[axis])
            nn_store_integer(call->outputs, first + axis, rest % input->shape.dims[axis]);
        first += rank;
    }
    return 0;
}

static const nn_operand_rule nonzero_inputs[] = {{"input", NN_T, NN_ANY_RANK}};
static const nn_operand_rule nonzero_outputs[] = {
    {"coordinates", NN_I32, NN_RANK(2), NN_ANY_INTEGER_IF_EXTENDED}};

NN_EXTENSION_OPERATION(NONZERO,
                       .summary = "Lists the coordinates of the elements that are not zero.",
                       .forms = NN_ONE_FORM(nonzero_inputs, nonzero_outputs,
                                            nn_movable_types_with_bool),
                       .infer = infer_nonzero, .outline = outline_nonzero,
                       .compute = compute_nonzero, .shapes_depend_on_data = true);
