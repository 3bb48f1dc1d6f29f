/* The steps that resize images. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/ops/resize.h"

/* Whether the kernels serve this type and these sizes. */
bool nn_resize_suits_kernels(const nn_resize *resize);

/* For a fused node that gives the ARGMAX over the channels of a bilinear NHWC resize, without ever
 * storing the resized image. Its details are an nn_resize that suits the kernels. */
bool nn_lower_resize_to_largest(nn_graph *graph, nn_node *node);
