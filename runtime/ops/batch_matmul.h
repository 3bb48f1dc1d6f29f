/* The parameters of BATCH_MATMUL. */
#pragma once

#include "runtime/ops/walk.h"

/* Each output matrix is [rows, columns], from `a` of [rows, depth] and `b` of [depth, columns],
 * either of which may be stored transposed. Quantized sums follow convolution.h, with no bias. */
typedef struct nn_batch_matmul {
    const nn_tensor *a, *b;
    nn_tensor *output;
    uint32_t rows, depth, columns;
    bool transpose_a, transpose_b;
    nn_shape batch_shape;
    nn_walk batches; /* Its offsets count whole matrices of `a` and `b`. */
} nn_batch_matmul;

int nn_read_batch_matmul(const nn_call *call, nn_batch_matmul *product);
/* Its shape rule and its outline. */
int nn_shape_batch_matmul(const nn_call *call);
