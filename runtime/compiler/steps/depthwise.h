/* A depthwise layer, an output line at a time. */
#pragma once

#include "runtime/compiler/steps/layer.h"

typedef struct nn_depthwise_layer {
    const nn_depthwise_kernel *kernel;
    nn_layer layer;
    nn_depthwise_job job; /* All but its pointers. */
    size_t input_line_bytes, output_line_bytes, weight_bytes, scratch_bytes;
    double line_ns;
    size_t pixels_between_polls;
} nn_depthwise_layer;

nn_depthwise_layer nn_plan_depthwise_layer(const nn_graph *graph, const nn_layer *layer);
void nn_pack_depthwise_layer(const nn_depthwise_layer *self, const void *filter, const void *bias,
                             void *weights);

/* Input line y is at index y % `held_lines` of `input`, which may so be a ring. */
void nn_run_depthwise_line(const nn_depthwise_layer *self, const void *weights, const void *input,
                           size_t held_lines, size_t line, void *output, void *scratch,
                           const nn_control *control);
