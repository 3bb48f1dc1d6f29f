/* The quantized LSTM operations. Their logic is written once, over the two functions of
 * nn_fixed_math. The reference code passes plain loops; a step passes a kernel and tables. */
#pragma once

#include "runtime/model/call.h"

/* The functions that a cell applies. Each gives Q0.15, and the first two take Q3.12. */
typedef enum nn_fixed_function {
    NN_GATE_SIGMOID,
    NN_GATE_TANH,
    NN_STATE_TANH,
    NN_FIXED_FUNCTIONS
} nn_fixed_function;

typedef struct nn_fixed_math {
    /* sums += weights x row. The weights are bytes, less their zero point; the row has 9 bits. */
    int (*multiply)(const struct nn_fixed_math *math, const nn_call *call, const int16_t *row,
                    const nn_tensor *weights, int64_t *sums);
    void (*activate)(const struct nn_fixed_math *math, nn_fixed_function function, int16_t *values,
                     size_t count);
    int state_integer_bits;
    const void *context;
} nn_fixed_math;

/* The variant of each of these operations. */
typedef struct nn_fixed_cell {
    int (*run)(const nn_call *call, const nn_fixed_math *math);
    /* Of the format in which tanh takes the cell state. */
    int (*state_integer_bits)(const nn_call *call);
} nn_fixed_cell;

/* Their `compute`: the variant's `run` on plain loops. */
int nn_compute_fixed_cell(const nn_call *call);

int16_t nn_apply_fixed_function(nn_fixed_function function, int state_integer_bits, int16_t value);

/* Copies one row of a matrix of bytes, less its zero point. */
void nn_center_row(const nn_tensor *matrix, size_t index, int16_t *row);
