/* The parameters of the activations and of the other functions of one element. */
#pragma once

#include "runtime/ops/number_types.h"

/* A quantized result is the function of the real value, quantized by nn_store. */
typedef struct nn_unary {
    const nn_tensor *input;
    nn_tensor *output;
    float alpha, beta;
    bool approximate;            /* GELU by its tanh formula. */
    const nn_tensor *low, *high; /* CLAMP's, where given. */
    double lowest, highest;      /* The real bounds of CLAMP or a RELU; infinite for the others. */
} nn_unary;

/* For a call whose shapes have been inferred. */
nn_unary nn_read_unary(const nn_call *call);
