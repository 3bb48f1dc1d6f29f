/* The step that lays its inputs' bytes end to end, which the plan can often spare. */
#pragma once

#include "runtime/compiler/graph.h"

/* Lowers a node whose output 0 is its first `count` inputs, back to back. */
void nn_lower_to_copy(nn_graph *graph, nn_node *node, uint32_t count);
