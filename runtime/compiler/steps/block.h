/* A block: a depthwise layer with the convolution before it, the pointwise one after it, or both,
 * run a few lines at a time so that the tensors between them never leave the cache. */
#pragma once

#include "runtime/compiler/graph.h"

/* Replaces the depthwise layer node and whichever neighbours are worth it by one block node. */
void nn_fuse_block(nn_graph *graph, nn_node *depthwise);
