/* The parts of nn_specialize. Each gives the result of the cursor's node from operations that have
 * steps, or NULL to leave the node as it is. The result's shape may differ from the node's. */
#pragma once

#include "runtime/compiler/rewrite.h"

nn_value *nn_specialize_convolution(nn_cursor at);
nn_value *nn_specialize_pooling(nn_cursor at);

/* Whether a tensor that a rewriting adds, with that many elements, is of a reasonable size. */
static inline bool nn_is_affordable(double elements) {
    return elements <= 1 << 27;
}
