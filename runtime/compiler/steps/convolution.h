/* The step that runs a layer by GEMM. */
#pragma once

#include "runtime/compiler/graph.h"

void nn_lower_gemm_layer(nn_graph *graph, nn_node *node);
