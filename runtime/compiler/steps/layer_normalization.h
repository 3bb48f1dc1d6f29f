/* The step for (x - mean) / sqrt(variance + epsilon) * gamma + beta, along the last axis. */
#pragma once

#include "runtime/compiler/graph.h"

/* `gamma` and `beta` are constants of one element or of a row, or NULL. */
typedef struct nn_layer_normalization {
    nn_value *gamma, *beta;
    float epsilon;
} nn_layer_normalization;

/* For a fused node with one FP32 or FP16 input, whose details are an nn_layer_normalization. */
bool nn_lower_layer_normalization(nn_graph *graph, nn_node *node);
