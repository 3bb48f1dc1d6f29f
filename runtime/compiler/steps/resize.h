/* The steps that resize images. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/kernels/math.h"
#include "runtime/ops/window.h"

typedef struct nn_resize_plan {
    nn_image input, output; /* As NHWC. */
    const nn_blend *rows, *columns;
    bool bilinear;
} nn_resize_plan;

/* For RESIZE, RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. False unless the kernels serve the
 * node's type, sizes and mode. */
bool nn_plan_resize(nn_graph *graph, const nn_node *node, nn_resize_plan *plan);
