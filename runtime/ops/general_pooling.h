/* The parameters of MAX_POOL, AVERAGE_POOL and NORM_POOL. */
#pragma once

#include "runtime/ops/sliding.h"

/* A window that holds none of the input gives 0. Quantized results follow pooling.h. */
typedef struct nn_general_pooling {
    const nn_tensor *input;
    nn_tensor *output, *indexes; /* `indexes` is NULL unless a MAX_POOL has them. */
    nn_sliding sliding;
    bool counts_padding, reverses_axes;
    float power;
} nn_general_pooling;

int nn_read_general_pooling(const nn_call *call, nn_general_pooling *pool);
