/* The plain arithmetic under the recurrent operations. */
#include <string.h>

#include "runtime/ops/pace.h"
#include "runtime/ops/recurrent.h"

static int multiply(const nn_cell_math *math, const nn_call *call, const float *rows, size_t count,
                    const nn_gate_operands *weights, float *sums) {
    (void)math;
    size_t unpolled = 0;
    for (size_t row = 0; row < count; row++) {
        for (uint32_t gate = 0; gate < NN_GATES; gate++) {
            const nn_tensor *matrix = weights->of[gate];
            for (size_t unit = 0; matrix && unit < matrix->shape.dims[0]; unit++) {
                size_t depth = matrix->shape.dims[1];
                NN_TRY(nn_pace(call, &unpolled, depth));
                double sum = *sums;
                for (size_t i = 0; i < depth; i++)
                    sum += rows[row * depth + i] * nn_load_raw(matrix, unit * depth + i);
                *sums++ = (float)sum;
            }
        }
    }
    return 0;
}

static double activated(nn_cell_activation activation, double value) {
    switch (activation) {
    case NN_CELL_RELU: return nn_clamp(value, (nn_range){0, INFINITY});
    case NN_CELL_RELU1: return nn_clamp(value, (nn_range){-1, 1});
    case NN_CELL_RELU6: return nn_clamp(value, (nn_range){0, 6});
    case NN_CELL_TANH: return tanh(value);
    case NN_CELL_SIGMOID: return 1 / (1 + exp(-value));
    case NN_CELL_LINEAR: break;
    }
    return value;
}

static void activate(const nn_cell_math *math, nn_cell_activation activation, float *values,
                     size_t count) {
    (void)math;
    for (size_t i = 0; i < count; i++) values[i] = (float)activated(activation, values[i]);
}

static void weigh(const float *values, const float *weights, size_t rows, size_t length,
                  float *sums) {
    for (size_t row = 0; row < rows; row++) {
        double sum = sums[row];
        for (size_t i = row * length; i < (row + 1) * length; i++)
            sum += (double)values[i] * weights[i];
        sums[row] = (float)sum;
    }
}

static const nn_cell_math plain_math = {multiply, activate, weigh};

int nn_compute_recurrence(const nn_call *call) {
    return ((const nn_recurrence *)call->definition->variant)->run(call, &plain_math);
}

void nn_load_floats(const nn_tensor *tensor, size_t first, size_t count, float *values) {
    if (tensor->type == NN_F32 && count > 0)
        memcpy(values, (const float *)tensor->data + first, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++) values[i] = (float)nn_load_raw(tensor, first + i);
}

void nn_store_floats(const nn_tensor *tensor, size_t first, size_t count, const float *values) {
    if (tensor->type == NN_F32 && count > 0)
        memcpy((float *)tensor->data + first, values, count * sizeof *values);
    else
        for (size_t i = 0; i < count; i++) nn_store_raw(tensor, first + i, values[i]);
}

int nn_copy_floats(const nn_call *call, const nn_tensor *tensor, float **values) {
    *values = NULL;
    if (!tensor) return 0;
    *values = nn_scratch(call, nn_element_count(tensor), sizeof **values);
    if (!*values) return call->error->code;
    nn_load_floats(tensor, 0, nn_element_count(tensor), *values);
    return 0;
}
