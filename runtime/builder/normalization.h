/* Normalizations. Statistics are FP32 or better, whatever the input's type, which the result has.
 * `scale` and `bias` may be NULL, and may have another real type than the input. */
#pragma once

#include "runtime/builder/graph.h"

typedef struct nb_normalization {
    nb_value *scale, *bias;
    float epsilon;
    int32_t channel_axis; /* For the first three, whose other operands are lists along it. */
} nb_normalization;

nb_value *nb_batch_normalization(nb_graph *graph, nb_value *input, nb_value *mean,
                                 nb_value *variance, nb_normalization options);
/* These two take axis 0 for the batch. */
nb_value *nb_instance_normalization(nb_graph *graph, nb_value *input, nb_normalization options);
/* `scale` and `bias` have an entry for each channel, or for each group. */
nb_value *nb_group_normalization(nb_graph *graph, nb_value *input, int32_t groups,
                                 nb_normalization options);

/* Over the axes that a constant INT32 list names. `scale` and `bias` broadcast to the input. */
nb_value *nb_layer_normalization(nb_graph *graph, nb_value *input, nb_value *axes,
                                 nb_normalization options);
nb_value *nb_rms_normalization(nb_graph *graph, nb_value *input, nb_value *axes,
                               nb_normalization options);
/* Makes a tensor whose axis i runs along axes[i] broadcast to a tensor of that rank. */
nb_value *nb_along_axes(nb_graph *graph, nb_value *value, nb_value *axes, uint32_t rank);

typedef struct nb_local_response {
    int32_t size; /* Of the window of channels. An even one reaches further up than down. */
    float alpha, beta, bias;
} nb_local_response;

/* input / (bias + alpha * the window's mean square) ^ beta, with the channels on axis 1. */
nb_value *nb_local_response_normalization(nb_graph *graph, nb_value *input,
                                          nb_local_response options);
