/* The steps for the functions of runtime/ops/unary_rows.h on QUANT16_SYMM tensors. */
#pragma once

#include "runtime/compiler/graph.h"

/* `call` is the node's, and lasts as long as the graph. */
bool nn_lower_unary_16(nn_graph *graph, nn_node *node, const nn_call *call);
