/* The parameters of the activations and of the other functions of one element. */
#pragma once

#include "runtime/ops/number_types.h"

/* A quantized result is the function of the real value, quantized by nn_store. */
typedef struct nn_unary {
    int32_t code;
    const nn_tensor *input;
    nn_tensor *output;
    float alpha;      /* ELU's. */
    bool approximate; /* GELU by its tanh formula. */
    nn_range range;   /* That of a RELU; no bounds for the others. */
} nn_unary;

nn_unary nn_read_unary(const nn_call *call);
