/* The parameters of MEAN and of the REDUCE operations. */
#pragma once

#include "runtime/ops/number_types.h"
#include "runtime/ops/walk.h"

/* Output element i combines the input elements at offset(kept, i) + offset(reduced, j), for all j.
 * A quantized result (but for a product) combines the stored numbers less their zero point exactly,
 * and rounds that, as FP32, times `multiplier`. */
typedef struct nn_reduction {
    int32_t code;
    const nn_tensor *input;
    nn_tensor *output;
    uint32_t axes; /* A bit for each axis that is reduced. */
    nn_shape output_shape;
    nn_walk kept, reduced;
    float multiplier;
} nn_reduction;

int nn_read_reduction(const nn_call *call, nn_reduction *reduction);
