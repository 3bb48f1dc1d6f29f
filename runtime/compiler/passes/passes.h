/* The graph passes. Each takes time linear in the graph and changes no quantized result. */
#pragma once

#include "runtime/compiler/graph.h"

/* Runs them all, in order. */
void nn_optimize(nn_graph *graph);

void nn_fuse_layer_normalization(nn_graph *graph);
void nn_fuse_resize_search(nn_graph *graph);
