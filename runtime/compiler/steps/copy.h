/* The step that lays its inputs' bytes end to end, which the plan can often spare. */
#pragma once

#include "runtime/compiler/graph.h"

/* Lowers a node whose output 0 is its first `count` inputs, back to back. */
void nn_lower_to_copy(nn_graph *graph, nn_node *node, uint32_t count);

/* Adds a node by which `output` gets the bytes of `input`. */
nn_node *nn_graph_add_copy(nn_graph *graph, nn_node *before, nn_value *input, nn_value *output);

/* Whether the node's output has the bytes of its first input. */
bool nn_node_is_view(const nn_node *node);
