/* Kernels sum the products of bytes in 32 bits. What could pass them is left to the reference
 * code, which has 64. */
#pragma once

#include "runtime/ops/convolution.h"

/* Whether no `depth` products of such tensors' elements can. */
bool nn_product_sums_fit(const nn_tensor *a, const nn_tensor *b, size_t depth);
/* Whether no input can, with the layer's own weights where they are constant. */
bool nn_layer_sums_fit(const nn_convolution *layer);
