/* A depthwise layer, an output line at a time. */
#pragma once

#include "runtime/compiler/steps/layer.h"

typedef struct nn_depthwise_layer {
    const nn_depthwise_kernel *kernel;
    nn_layer layer;
    nn_depthwise_job job; /* All but its pointers. */
    size_t input_line_bytes, output_line_bytes, weight_bytes, scratch_bytes;
    size_t padding_offset; /* Of a line of padding in the scratch; 0 if the kernel needs none. */
    double line_ns;
    size_t pixels_between_polls;
} nn_depthwise_layer;

const nn_depthwise_kernel *nn_choose_depthwise(const nn_graph *graph, const nn_layer *layer);
nn_depthwise_layer nn_plan_depthwise_layer(const nn_graph *graph, const nn_layer *layer);

size_t nn_depthwise_block_bytes(const nn_depthwise_layer *self);
/* Its context is an nn_depthwise_layer. */
nn_pack_function nn_pack_depthwise_layer;
/* NULL unless the weights are constant. */
const nn_recipe *nn_depthwise_recipe(nn_graph *graph, const nn_depthwise_layer *self);

void nn_lower_depthwise_layer(nn_graph *graph, nn_node *node);

/* Input line y is at index y % `held_lines` of `input`, which may so be a ring. */
void nn_run_depthwise_line(const nn_depthwise_layer *self, const void *weights, const void *input,
                           size_t held_lines, size_t line, void *output, void *scratch,
                           const nn_control *control);
