/* The parameters of the arithmetic operations on two broadcast tensors. */
#pragma once

#include "runtime/ops/number_types.h"
#include "runtime/ops/walk.h"

/* With x and y the quantized values less their zero points, as FP32, these are rounded:
 *
 *   ADD, SUB, MAXIMUM, MINIMUM   x * a_ratio and y * b_ratio, combined
 *   MUL                          x * y * product_multiplier
 *   DIV, SQUARED_DIFFERENCE      combined as ADD is, times product_multiplier
 *   PRELU                        x * a_ratio, or as MUL where x is negative
 *
 * The others work on real values. Integer results wrap, and division by zero gives 0. */
typedef struct nn_binary {
    int32_t code;
    const nn_tensor *a, *b;
    nn_tensor *output;
    nn_walk walk;
    nn_range activation;
    nn_quantized_bounds bounds;
    float a_ratio, b_ratio, product_multiplier;
} nn_binary;

/* The output's shape must have been inferred. */
int nn_read_binary(const nn_call *call, nn_binary *binary);
