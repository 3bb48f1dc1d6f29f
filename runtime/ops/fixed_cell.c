#include "runtime/ops/fixed_cell.h"

#include "runtime/ops/fixed_point.h"
#include "runtime/ops/pace.h"

static int16_t centered(const nn_tensor *bytes, size_t index) {
    int32_t stored = bytes->type == NN_QU8 ? ((const uint8_t *)bytes->data)[index]
                                           : ((const int8_t *)bytes->data)[index];
    return (int16_t)(stored - bytes->zero_point);
}

void nn_center_row(const nn_tensor *matrix, size_t index, int16_t *row) {
    size_t length = matrix->shape.dims[1];
    for (size_t i = 0; i < length; i++) row[i] = centered(matrix, index * length + i);
}

int16_t nn_apply_fixed_function(nn_fixed_function function, int state_integer_bits, int16_t value) {
    const int gate_integer_bits = 3;
    if (function == NN_GATE_SIGMOID) return (int16_t)nn_fixed_sigmoid(value);
    return (int16_t)nn_fixed_tanh(value, function == NN_GATE_TANH ? gate_integer_bits
                                                                  : state_integer_bits);
}

static int multiply(const nn_fixed_math *math, const nn_call *call, const int16_t *row,
                    const nn_tensor *weights, int64_t *sums) {
    (void)math;
    size_t depth = weights->shape.dims[1], unpolled = 0;
    for (size_t unit = 0; unit < weights->shape.dims[0]; unit++) {
        NN_TRY(nn_pace(call, &unpolled, depth));
        for (size_t i = 0; i < depth; i++)
            sums[unit] += (int64_t)row[i] * centered(weights, unit * depth + i);
    }
    return 0;
}

static void activate(const nn_fixed_math *math, nn_fixed_function function, int16_t *values,
                     size_t count) {
    for (size_t i = 0; i < count; i++)
        values[i] = nn_apply_fixed_function(function, math->state_integer_bits, values[i]);
}

int nn_compute_fixed_cell(const nn_call *call) {
    const nn_fixed_cell *cell = call->definition->variant;
    return cell->run(call, &(nn_fixed_math){multiply, activate, cell->state_integer_bits(call)});
}
