/* Finds the outputs of a plan that can be made by changing one of its inputs where it lies. */
#pragma once

#include "runtime/compiler/graph.h"

enum { NN_NO_UPDATE = -1 };

/* After storage is assigned. Gives, for each output port, that input's port or NN_NO_UPDATE. */
const int32_t *nn_find_updates(nn_graph *graph, uint32_t input_count, uint32_t output_count);
