/* Elementary functions on vectors, good to a few units in FP32's last place unless they say so. */
#pragma once

#include "runtime/kernels/math/block.h"

#define LOG2_E 1.44269504F
/* ln 2 in two parts; whole multiples of the first are exact. */
#define LN2_HEAD 0.693359375F
#define LN2_TAIL (-2.12194440e-4F)

INLINE floats magnitude(floats x) {
    return (floats)((ints)x & INT32_MAX);
}

/* `x` must not be negative. */
INLINE floats with_sign_of(floats x, floats model) {
    return (floats)((ints)x | ((ints)model & INT32_MIN));
}

/* Coefficients come highest power first. Even and odd powers make two chains, to halve latency. */
INLINE floats evaluate(floats x, const float *coefficients, int count) {
    floats square = x * x, sums[2] = {splat(coefficients[0]), splat(coefficients[1])};
#pragma GCC unroll 8
    for (int i = 2; i < count; i++)
        sums[i % 2] = multiply_add(sums[i % 2], square, splat(coefficients[i]));
    return multiply_add(sums[count % 2], x, sums[1 - count % 2]);
}

#define POLYNOMIAL(x, ...)                                                                         \
    evaluate(x, (const float[]){__VA_ARGS__}, sizeof((const float[]){__VA_ARGS__}) / sizeof(float))

typedef uint32_t unsigned_ints __attribute__((vector_size(sizeof(floats))));

/* 2^n from n + ROUNDER, for n from -126 to 127; -127 gives 0. */
INLINE floats power_of_two(floats rounded) {
    return (floats)(((unsigned_ints)rounded + 127) << 23);
}

/* Splits exp(x) into 2^n (1 + the result), and gives n + ROUNDER. */
INLINE floats reduced_expm1(floats x, floats *rounded) {
    *rounded = multiply_add(x, splat(LOG2_E), splat(ROUNDER));
    floats n = *rounded - ROUNDER;
    floats r = multiply_add(n, splat(-LN2_TAIL), multiply_add(n, splat(-LN2_HEAD), x));
    floats series = POLYNOMIAL(r, 1.F / 5040, 1.F / 720, 1.F / 120, 1.F / 24, 1.F / 6, 0.5F);
    return multiply_add(series, r * r, r);
}

/* Gives 0 in place of results below FP32's normal range. */
INLINE floats exp_of_negative(floats x) {
    floats rounded, fraction = reduced_expm1(at_least(x, splat(-88)), &rounded);
    floats scale = power_of_two(rounded);
    return multiply_add(fraction, scale, scale);
}

INLINE floats exponential(floats x) {
    floats rounded,
        fraction = reduced_expm1(at_most(at_least(x, splat(-105)), splat(89)), &rounded);
    /* 2^n goes in as two factors, since it may itself be out of range. */
    floats half = multiply_add(rounded - ROUNDER, splat(0.5F), splat(ROUNDER));
    return (fraction + 1) * power_of_two(half) * power_of_two(rounded - half + ROUNDER);
}

INLINE floats expm1_of_negative(floats x) {
    floats rounded, fraction = reduced_expm1(at_least(x, splat(-88)), &rounded);
    floats scale = power_of_two(rounded);
    return multiply_add(fraction, scale, scale - 1);
}

INLINE floats logarithm(floats x) {
    enum { ROOT_OF_HALF_BITS = 0x3F3504F3 };
    ints is_subnormal = x < 0x1p-126F;
    ints bits = ((ints)choose(is_subnormal, x * 0x1p23F, x) & INT32_MAX) - ROOT_OF_HALF_BITS;
    floats n = to_floats((bits >> 23) - (is_subnormal & 23));
    floats mantissa = (floats)((bits & 0x7FFFFF) + ROOT_OF_HALF_BITS);
    floats s = (mantissa - 1) / (mantissa + 1);
    floats series = s * POLYNOMIAL(s * s, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2);
    floats result = multiply_add(n, splat(LN2_HEAD), multiply_add(n, splat(LN2_TAIL), series));
    floats otherwise = choose(x == 0, splat(-INFINITY), choose(x < 0, splat(NAN), x));
    return choose((x > 0) & (x < INFINITY), result, otherwise);
}

/* sin(x - turns pi), negated where the lowest bit of `rounded` is set. */
INLINE floats reduced_sine(floats x, floats turns, floats rounded) {
    /* Pi in three parts, whose multiples are exact while there are fewer than 4096 turns. */
    floats r =
        x - turns * 3.140625F - turns * 9.67502593994140625e-4F - turns * 1.509957990978376e-7F;
    floats series = POLYNOMIAL(r * r, 1.F / 6227020800.F, -1.F / 39916800, 1.F / 362880,
                               -1.F / 5040, 1.F / 120, -1.F / 6, 1);
    return (floats)((unsigned_ints)(r * series) ^ (unsigned_ints)rounded << 31);
}

INLINE floats sine(floats x) {
    floats rounded = multiply_add(x, splat((float)M_1_PI), splat(ROUNDER));
    floats result = reduced_sine(x, rounded - ROUNDER, rounded);
    for (int lane = 0; lane < LANES; lane++)
        if (fabsf(x[lane]) > 8192) result[lane] = sinf(x[lane]);
    return result;
}

INLINE floats cosine(floats x) {
    floats rounded = multiply_add(x, splat((float)M_1_PI), splat(0.5F)) + ROUNDER;
    floats result = reduced_sine(x, rounded - ROUNDER - 0.5F, rounded);
    for (int lane = 0; lane < LANES; lane++)
        if (fabsf(x[lane]) > 8192) result[lane] = cosf(x[lane]);
    return result;
}

INLINE floats round_to_even(floats x) {
    floats size = magnitude(x);
    return choose(size < 0x1p23F, with_sign_of(size + 0x1p23F - 0x1p23F, x), x);
}

INLINE floats round_down(floats x) {
    floats nearest = round_to_even(x);
    return choose(nearest > x, nearest - 1, nearest);
}

INLINE floats between(floats x, float lowest, float highest) {
    return at_most(at_least(x, splat(lowest)), splat(highest));
}

/* pow(x, 0.5), which unlike a square root is positive at -0 and at minus infinity. */
INLINE floats half_power(floats x) {
    return choose(x == -INFINITY, splat(INFINITY), magnitude(square_root(x)));
}

/* 1 - exp(x P(x)), where P is a minimax polynomial for log(erfc(x)) / x up to 4. */
INLINE floats error_function(floats x) {
    floats size = at_most(magnitude(x), splat(4));
    floats slope =
        POLYNOMIAL(size, -4.07031818e-05F, 3.80964946e-4F, -1.25164274e-3F, -2.05864589e-4F,
                   0.0193218254F, -0.10281445F, -0.636616491F, -1.12837921F);
    return with_sign_of(magnitude(expm1_of_negative(size * slope)), x);
}

/* max(x, 0) + log(1 + exp(-|x|)). The logarithm's series keeps the precision of a small term. */
INLINE floats softplus(floats x) {
    floats decay = exp_of_negative(-magnitude(x)), s = decay / (decay + 2);
    floats series = POLYNOMIAL(s * s, 2.F / 13, 2.F / 11, 2.F / 9, 2.F / 7, 2.F / 5, 2.F / 3, 2);
    return multiply_add(s, series, at_least(x, splat(0)));
}

INLINE floats logistic(floats x) {
    floats decay = exp_of_negative(-magnitude(x));
    return choose(x < 0, decay, splat(1)) / (decay + 1);
}

INLINE floats hyperbolic_tangent(floats x) {
    floats decay = expm1_of_negative(magnitude(x) * -2);
    return with_sign_of(magnitude(decay / (decay + 2)), x);
}

/* max(x, 0) - |x| P(-|x|), with an absolute error under 3e-7 in the second term. The normal
 * distribution's tail P is 2 to the power of a minimax polynomial, so nothing is divided. */
INLINE floats gelu(floats x) {
    floats size = at_most(magnitude(x), splat(6));
    floats exponent = POLYNOMIAL(size, 2.50347471e-5F, -6.99168903e-4F, 7.85381654e-3F,
                                 -0.0530703384F, -0.459014044F, -1.15112885F, -0.999999547F);
    floats rounded = exponent + ROUNDER;
    floats tail = POLYNOMIAL(exponent - (rounded - ROUNDER), 1.32647423e-3F, 9.67151798e-3F,
                             0.0555073376F, 0.24022242F, 0.693146978F, 1);
    return multiply_add(-size * power_of_two(rounded), tail, at_least(x, splat(0)));
}

INLINE floats gelu_by_tanh(floats x) {
    const float twice_root = 1.59576912F; /* 2 sqrt(2 / pi) */
    x = at_least(x, splat(-20));          /* Minus infinity would meet a factor of 0. */
    return x * logistic(x * POLYNOMIAL(x * x, twice_root * 0.044715F, twice_root));
}
