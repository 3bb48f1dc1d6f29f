/* The vector kernels for functions of one float: KERNEL(name, cost, formula).
 *
 * A formula is of the vector `x` and the floats `alpha` and `beta`, in the terms of
 * math/functions.h, and serves every instruction set. A SIMPLE one keeps up with memory. */
#pragma once

// clang-format off
#define NN_UNARY_KERNELS(KERNEL) \
    KERNEL(CLAMP, SIMPLE, x) /* Every store clamps. */ \
    KERNEL(ABS, SIMPLE, magnitude(x)) \
    KERNEL(NEGATE, SIMPLE, -x) \
    KERNEL(SIGN, SIMPLE, choose(x > 0, splat(1), choose(x < 0, splat(-1), x))) \
    KERNEL(SQUARE, SIMPLE, x * x) \
    KERNEL(CUBE, SIMPLE, x * x * x) \
    KERNEL(RECIPROCAL, COSTLY, 1 / x) \
    KERNEL(SQRT, COSTLY, square_root(x)) \
    KERNEL(RSQRT, COSTLY, 1 / square_root(x)) \
    KERNEL(HALF_POWER, COSTLY, half_power(x)) \
    KERNEL(INVERSE_HALF_POWER, COSTLY, 1 / half_power(x)) \
    KERNEL(FLOOR, SIMPLE, round_down(x)) \
    KERNEL(CEIL, SIMPLE, -round_down(-x)) \
    KERNEL(ROUND, SIMPLE, round_to_even(x)) \
    KERNEL(EXP, COSTLY, exponential(x)) \
    KERNEL(LOG, COSTLY, logarithm(x)) \
    KERNEL(ERF, COSTLY, error_function(x)) \
    KERNEL(SIN, COSTLY, sine(x)) \
    KERNEL(COS, COSTLY, cosine(x)) \
    KERNEL(TANH, COSTLY, hyperbolic_tangent(x)) \
    KERNEL(LOGISTIC, COSTLY, logistic(x)) \
    KERNEL(SWISH, COSTLY, x * logistic(x)) \
    KERNEL(HARD_SIGMOID, SIMPLE, between(x * alpha + beta, 0, 1)) \
    KERNEL(HARD_SWISH, SIMPLE, x * (between(x + 3, 0, 6) * (1.F / 6))) \
    KERNEL(LEAKY_RELU, SIMPLE, choose(x < 0, x * alpha, x)) \
    KERNEL(ELU, COSTLY, choose(x < 0, expm1_of_negative(x) * alpha, x)) \
    KERNEL(GELU, COSTLY, gelu(x)) \
    KERNEL(GELU_BY_TANH, COSTLY, gelu_by_tanh(x)) \
    KERNEL(SOFTPLUS, COSTLY, softplus(x)) \
    KERNEL(SOFTSIGN, COSTLY, x / (magnitude(x) + 1))
// clang-format on
