/* The parameters of AVERAGE_POOL_2D, MAX_POOL_2D and L2_POOL_2D. */
#pragma once

#include "runtime/ops/window.h"

/* Padding takes no part in a window, and every window holds at least one pixel. A quantized average
 * is the sum of the values less their zero point, times nn_average_multiplier. */
typedef struct nn_pooling {
    const nn_tensor *input;
    nn_tensor *output;
    nn_image input_image, output_image;
    nn_window_axis height, width;
    nn_range activation;
} nn_pooling;

int nn_read_pooling(const nn_call *call, nn_pooling *pooling);

static inline float nn_average_multiplier(size_t count) {
    return (float)(1.0 / (double)count);
}

typedef struct nn_pool_span {
    uint32_t first, end;
} nn_pool_span;

/* The input positions under the window of one output position. */
static inline nn_pool_span nn_pool_span_at(const nn_window_axis *axis, uint32_t output) {
    int64_t first = (int64_t)output * axis->stride - axis->padding_before;
    int64_t end = first + axis->filter;
    return (nn_pool_span){first < 0 ? 0 : first, end > axis->input ? axis->input : end};
}
