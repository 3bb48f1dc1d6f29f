/* The steps that make and apply masks, as attention does: comparisons, logic and SELECT. */
#include "runtime/compiler/steps/runs.h"
#include "runtime/ops/number_types.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and formulas.
#define COMPARISON(NAME, formula)                                                                  \
    NN_PAIR_FUNCTION(NAME##_of_floats, float, uint8_t, formula)                                    \
    NN_PAIR_FUNCTION(NAME##_of_ints, int32_t, uint8_t, formula)                                    \
    NN_PAIR_FUNCTION(NAME##_of_longs, int64_t, uint8_t, formula)                                   \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        int32_t type = node->inputs[0]->tensor.type;                                               \
        return (type == NN_F32 &&                                                                  \
                nn_set_run_step(graph, node, "f32_compare", 2, NAME##_of_floats)) ||               \
               (type == NN_I32 &&                                                                  \
                nn_set_run_step(graph, node, "i32_compare", 2, NAME##_of_ints)) ||                 \
               (type == NN_I64 &&                                                                  \
                nn_set_run_step(graph, node, "i64_compare", 2, NAME##_of_longs));                  \
    }                                                                                              \
    NN_LOWERING(ANEURALNETWORKS_##NAME, lower_##NAME)

#define LOGIC(prefix, NAME, formula)                                                               \
    NN_PAIR_FUNCTION(NAME##_of_truths, uint8_t, uint8_t, formula)                                  \
    static bool lower_##NAME(nn_graph *graph, nn_node *node) {                                     \
        return nn_set_run_step(graph, node, "logic", 2, NAME##_of_truths);                         \
    }                                                                                              \
    NN_LOWERING(prefix##_##NAME, lower_##NAME)

#define SELECTION(type)                                                                            \
    static void select_##type(const nn_run_source *inputs, size_t count, void *restrict output) {  \
        const uint8_t *flags = inputs[0].data;                                                     \
        if (inputs[0].step) {                                                                      \
            NN_EACH_PAIR(type, inputs[1], inputs[2], ((type *)output)[i] = flags[i] ? x : y)       \
        } else {                                                                                   \
            NN_EACH_PAIR(type, inputs[1], inputs[2], ((type *)output)[i] = *flags ? x : y)         \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

COMPARISON(EQUAL, x == y);
COMPARISON(NOT_EQUAL, x != y);
COMPARISON(LESS, x < y);
COMPARISON(LESS_EQUAL, x <= y);
COMPARISON(GREATER, x > y);
COMPARISON(GREATER_EQUAL, x >= y);
LOGIC(ANEURALNETWORKS, LOGICAL_AND, (x != 0) & (y != 0));
LOGIC(ANEURALNETWORKS, LOGICAL_OR, (x | y) != 0);
LOGIC(NNAPID, LOGICAL_XOR, (x != 0) != (y != 0));
SELECTION(uint8_t)
SELECTION(uint16_t)
SELECTION(uint32_t)
SELECTION(uint64_t)

/* It moves stored values, so both choices must be quantized as the output is. */
static bool lower_select(nn_graph *graph, nn_node *node) {
    static nn_run_function *const by_size[] = {
        [1] = select_uint8_t, [2] = select_uint16_t, [4] = select_uint32_t, [8] = select_uint64_t};
    const nn_tensor *output = &node->outputs[0]->tensor;
    for (int i = 1; i <= 2 && nn_is_quantized(output); i++) {
        const nn_tensor *choice = &node->inputs[i]->tensor;
        if (choice->scale != output->scale || choice->zero_point != output->zero_point)
            return false;
    }
    return nn_set_run_step(graph, node, "select", 3, by_size[nn_type(output->type)->size]);
}

NN_LOWERING(ANEURALNETWORKS_SELECT, lower_select);

/* Attention clears the rows of NaN that a full mask leaves. */
static void find_nans(const nn_run_source *inputs, size_t count, void *restrict output) {
    const float *values = inputs->data;
    for (size_t i = 0; i < count; i++) ((uint8_t *)output)[i] = isnan(values[i]) != 0;
}

static bool lower_is_nan(nn_graph *graph, nn_node *node) {
    return node->inputs[0]->tensor.type == NN_F32 &&
           nn_set_run_step(graph, node, "f32_is_nan", 1, find_nans);
}

NN_LOWERING(NNAPID_IS_NAN, lower_is_nan);
