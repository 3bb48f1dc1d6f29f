/* The steps for functions of one element, conversions among them. */
#pragma once

#include "runtime/compiler/graph.h"

enum { NN_TABLE_ENTRIES = UINT8_MAX + 1 };

/* For a fused node from bytes to bytes, whose details are the result for each stored byte. */
bool nn_lower_table(nn_graph *graph, nn_node *node);
/* For a fused node that multiplies floats by their logistic function. */
bool nn_lower_swish(nn_graph *graph, nn_node *node);
