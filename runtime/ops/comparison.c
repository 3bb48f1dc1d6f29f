/* Comparisons and logic on two broadcast tensors. */
#include "runtime/ops/number_types.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/walk.h"

static bool holds(int32_t code, double x, double y) {
    switch (code) {
    case ANEURALNETWORKS_EQUAL: return x == y;
    case ANEURALNETWORKS_NOT_EQUAL: return x != y;
    case ANEURALNETWORKS_LESS: return x < y;
    case ANEURALNETWORKS_LESS_EQUAL: return x <= y;
    case ANEURALNETWORKS_GREATER: return x > y;
    case ANEURALNETWORKS_GREATER_EQUAL: return x >= y;
    case ANEURALNETWORKS_LOGICAL_AND: return x != 0 && y != 0;
    default: return x != 0 || y != 0;
    }
}

/* Quantized tensors compare as the FP32 values that DEQUANTIZE gives. */
static double load(const nn_tensor *tensor, size_t index) {
    double value = nn_load(tensor, index);
    return nn_is_quantized(tensor) ? (float)value : value;
}

static int compute(const nn_call *call) {
    const nn_tensor *a = nn_input(call, "a"), *b = nn_input(call, "b");
    const nn_tensor *output = nn_output(call, "output");
    nn_walk walk = nn_broadcast_walk(&a->shape, &b->shape, &output->shape);
    uint8_t *results = output->data;
    size_t count = nn_element_count(output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        results[i] = holds(call->definition->code, load(a, nn_walk_offset(&walk, 0, i)),
                           load(b, nn_walk_offset(&walk, 1, i)));
    }
    return 0;
}

static const nn_type_row ordered[] = {NN_FLOAT_ROWS, {{NN_I32}}, {{NN_BOOL8}}, NN_QUANTIZED_ROWS};
static const nn_type_row logical[] = {{{NN_BOOL8}}};
static const nn_operand_rule inputs[] = {{"a", NN_T, NN_ANY_RANK}, {"b", NN_T, NN_ANY_RANK}};
static const nn_operand_rule outputs[] = {{"output", NN_BOOL8, NN_ANY_RANK}};

#define ON(types)                                                                                  \
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = nn_infer_broadcast, .compute = compute, \
    .is_elementwise = true

NN_OPERATION(EQUAL, .summary = "Tells where a == b.", ON(ordered));
NN_OPERATION(NOT_EQUAL, .summary = "Tells where a != b.", ON(ordered));
NN_OPERATION(LESS, .summary = "Tells where a is less than b.", ON(ordered));
NN_OPERATION(LESS_EQUAL, .summary = "Tells where a is at most b.", ON(ordered));
NN_OPERATION(GREATER, .summary = "Tells where a is greater than b.", ON(ordered));
NN_OPERATION(GREATER_EQUAL, .summary = "Tells where a is at least b.", ON(ordered));
NN_OPERATION(LOGICAL_AND, .summary = "Tells where both a and b are true.", ON(logical));
NN_OPERATION(LOGICAL_OR, .summary = "Tells where a or b is true.", ON(logical));
