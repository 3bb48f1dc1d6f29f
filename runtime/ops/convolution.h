/* The parameters of the operations that sum products of an input and a filter, read and checked
 * once for the shape rule, the reference code and the compiler alike. */
#pragma once

#include "runtime/ops/window.h"

typedef enum nn_convolution_kind {
    NN_CONVOLUTION, /* Filter [output_channels, height, width, input_channels / groups]. */
    NN_DEPTHWISE,   /* Filter [1, height, width, output_channels]; groups = input_channels. */
    NN_TRANSPOSED,  /* Filter as NN_CONVOLUTION's, with one group. */
} nn_convolution_kind;

/* A fully connected layer reads as a 1x1 convolution of `batches` 1x1 images.
 *
 * A quantized output is nn_round_quantized((float)sum * nn_product_multiplier(...)), where `sum` is
 * the bias plus the products of input and filter less their zero points. The sum is exact. */
typedef struct nn_convolution {
    nn_convolution_kind kind;
    const nn_tensor *input, *filter, *bias; /* `bias` is NULL if omitted. */
    nn_tensor *output;
    uint32_t batches, input_channels, output_channels, groups;
    nn_window_axis height, width;
    bool nchw;
    nn_range activation;
} nn_convolution;

/* For CONV_2D, GROUPED_CONV_2D, DEPTHWISE_CONV_2D, TRANSPOSE_CONV_2D and FULLY_CONNECTED. */
int nn_read_convolution(const nn_call *call, nn_convolution *convolution);

/* The reference code of all five. */
int nn_compute_convolution(const nn_call *call);

/* The scale and the zero point of the filter of one output channel. */
static inline float nn_filter_scale(const nn_tensor *filter, uint32_t channel) {
    return filter->channels ? filter->channels->scales[channel] : filter->scale;
}
static inline int32_t nn_filter_zero_point(const nn_tensor *filter, uint32_t channel) {
    return filter->channels ? filter->channels->zero_points[channel] : filter->zero_point;
}
