/* The parameters of CONVOLUTION, TRANSPOSED_CONVOLUTION and INTEGER_CONVOLUTION. */
#pragma once

#include "runtime/ops/sliding.h"

/* The filter has all the output channels and one group's inputs; or if transposed, all the inputs
 * and one group's outputs. Quantized sums follow convolution.h. */
typedef struct nn_general_convolution {
    const nn_tensor *input, *filter, *bias; /* `bias` is NULL if omitted. */
    nn_tensor *output;
    nn_sliding sliding;
    uint32_t output_channels, groups;
    uint32_t filter_order[NN_MAX_RANK]; /* Its axis of outputs, the spatial ones, that of inputs. */
} nn_general_convolution;

int nn_read_general_convolution(const nn_call *call, nn_general_convolution *layer);
