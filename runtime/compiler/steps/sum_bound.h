/* Kernels sum the products of bytes in 32 bits. What could pass them is left to the reference
 * code, which has 64. */
#pragma once

#include "runtime/ops/convolution.h"

/* A bias that leaves the products room, and gives the same results: where the sums fit at all, one
 * beyond this saturates the output whatever they are, unless the multiplier is tiny. */
static inline int64_t nn_bounded_bias(int64_t bias, float multiplier) {
    const int64_t largest = INT64_C(3) << 29;
    if (multiplier < 0x1p-21F) return bias;
    return bias > largest ? largest : bias < -largest ? -largest : bias;
}

/* Whether no `depth` products of such tensors' elements can. */
bool nn_product_sums_fit(const nn_tensor *a, const nn_tensor *b, size_t depth);
/* Whether no input can, with the layer's own weights and bias where they are constant. */
bool nn_layer_sums_fit(const nn_convolution *layer);
