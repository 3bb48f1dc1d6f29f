#include "runtime/ops/movement.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static int infer(const nn_call *call) {
    nn_shape shape = nn_input(call, "condition")->shape;
    const nn_tensor *choices[] = {nn_input(call, "a"), nn_input(call, "b")};
    for (size_t i = 0; i < NN_COUNT(choices); i++) {
        /* Only extensions let the three broadcast. */
        if (call->extended && nn_broadcast_shapes(&shape, &choices[i]->shape, &shape)) continue;
        NN_TRY(nn_expect_shape(call, choices[i], shape));
    }
    nn_output(call, "output")->shape = shape;
    return 0;
}

static int compute(const nn_call *call) {
    const nn_tensor *condition = nn_input(call, "condition"), *output = nn_output(call, "output");
    const nn_tensor *choices[] = {nn_input(call, "a"), nn_input(call, "b")};
    nn_walk conditions = nn_broadcast_walk(&condition->shape, &condition->shape, &output->shape);
    nn_walk values = nn_broadcast_walk(&choices[0]->shape, &choices[1]->shape, &output->shape);
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        int choice = nn_load_raw(condition, nn_walk_offset(&conditions, 0, i)) == 0;
        size_t chosen = nn_walk_offset(&values, choice, i);
        if (nn_is_quantized(output))
            nn_store(output, i, nn_load(choices[choice], chosen));
        else
            nn_copy_elements(output, i, choices[choice], chosen, 1);
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"condition", NN_BOOL8, NN_ANY_RANK}, {"a", NN_T, NN_ANY_RANK}, {"b", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_T, NN_ANY_RANK}};

NN_OPERATION(SELECT, .summary = "Takes a where the condition is true, and b elsewhere.",
             .forms = NN_ONE_FORM(inputs, outputs, nn_movable_types_with_int32), .infer = infer,
             .compute = compute, .is_elementwise = true);
