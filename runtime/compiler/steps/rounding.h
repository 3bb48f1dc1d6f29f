/* The step of FAKE_QUANTIZE_BLOCKS, where no product takes it in. */
#pragma once

#include "runtime/compiler/graph.h"

/* The node's parameters. Its block is no longer than its rows. */
nn_rounding nn_rounding_of(nn_graph *graph, const nn_node *node);
