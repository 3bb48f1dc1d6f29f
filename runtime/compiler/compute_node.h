/* Computes one operation while planning, for a constant that may have millions of elements. */
#pragma once

#include "runtime/compiler/graph.h"

/* `operands` has the data of the node's inputs and then room for its outputs. Large tensors go
 * through the step that would run them, on the calling thread. It resets `scratch`. */
void nn_compute_node(nn_graph *graph, const nn_node *node, void *const *operands,
                     nn_scratch_pool *scratch);
