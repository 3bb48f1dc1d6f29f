/* The parameters of LAYER_NORMALIZATION and RMS_NORMALIZATION. */
#pragma once

#include "runtime/model/call.h"

/* (x - mean) / sqrt(variance + epsilon) * gamma + beta. The second takes the mean to be 0. */
typedef struct nn_layer_normalization {
    const nn_tensor *input, *gamma, *beta; /* The last two broadcast, and are NULL if omitted. */
    nn_tensor *output;
    uint32_t axes; /* A bit for each axis that statistics run over. */
    float epsilon;
    bool centers;
} nn_layer_normalization;

enum { NN_NORMALIZED_INPUT, NN_NORMALIZED_GAMMA, NN_NORMALIZED_BETA };

int nn_read_layer_normalization(const nn_call *call, nn_layer_normalization *layer);

/* Whether the axes are the last ones, and gamma and beta are one row of them or one element. */
bool nn_normalizes_rows(const nn_layer_normalization *layer);
