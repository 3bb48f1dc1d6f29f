/* The step that runs an FP32 3x3 convolution by Winograd's method, with 2.25 or 4 times fewer
 * multiplications for 1.8 or 4 times the weights. */
#pragma once

#include "runtime/compiler/graph.h"

/* Declines a layer for which that would not be faster. */
bool nn_lower_winograd_layer(nn_graph *graph, nn_node *node);
