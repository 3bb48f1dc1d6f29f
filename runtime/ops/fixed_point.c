#include "runtime/ops/fixed_point.h"

#include <math.h>
#include <stdlib.h>

nn_fixed_factor nn_fixed_factor_of(double factor) {
    int exponent;
    double fraction = frexp(fmin(fmax(factor, 0x1p-60), 0x1p20), &exponent);
    return (nn_fixed_factor){llround(fraction * 0x1p31), -exponent};
}

/* exp(x) for x in [-1/4, 0), both Q0.15: the Taylor series about -1/8, to the fourth power. */
static int32_t exp_of_remainder(int32_t x) {
    enum { EIGHTH = 1 << 12, THIRD = 10923, EXP_OF_MINUS_EIGHTH = 28918 };
    int32_t d = x + EIGHTH, d2 = nn_fixed_multiply(d, d), d3 = nn_fixed_multiply(d2, d),
            d4 = nn_fixed_multiply(d2, d2);
    int32_t beyond_linear = (int32_t)nn_shift_rounding(
        nn_fixed_multiply((int32_t)nn_shift_rounding(d4, 2) + d3, THIRD) + d2, 1);
    return nn_saturate_16(EXP_OF_MINUS_EIGHTH +
                          nn_fixed_multiply(EXP_OF_MINUS_EIGHTH, d + beyond_linear));
}

/* exp(-magnitude) in Q0.15: a series for the last quarter, then a factor for each bit above it. */
static int32_t exp_of_negative(int32_t magnitude, int integer_bits) {
    /* exp(-1/4), exp(-1/2), exp(-1) and so on. */
    static const int32_t factors[] = {25520, 19875, 12055, 4435, 600, 11, 0, 0, 0};
    int quarter_bits = 13 - integer_bits;
    int32_t quarters = (magnitude - 1) >> quarter_bits;
    int32_t remainder = magnitude - (quarters << quarter_bits);
    int32_t result = exp_of_remainder(-(remainder << integer_bits));
    for (int bit = 0; quarters >> bit; bit++)
        if (quarters >> bit & 1) result = nn_fixed_multiply(result, factors[bit]);
    return result;
}

enum { ONE_IN_Q2_13 = 1 << 13 };

/* 2 / (1 + x) in Q2.13, for x in Q0.15: Newton's division, from the estimate 48/17 - 32/17 d. */
static int32_t two_over_one_plus(int32_t x) {
    enum { INTERCEPT = 23130, SLOPE = -15420, ITERATIONS = 3 };
    int32_t divisor = (x + NN_FIXED_ONE + 1) / 2;
    int32_t estimate = INTERCEPT + nn_fixed_multiply(divisor, SLOPE);
    for (int i = 0; i < ITERATIONS; i++)
        estimate +=
            4 * nn_fixed_multiply(estimate, ONE_IN_Q2_13 - nn_fixed_multiply(divisor, estimate));
    return estimate;
}

int32_t nn_fixed_sigmoid(int32_t value) {
    if (value == 0) return 1 << 14;
    int32_t of_magnitude = nn_saturate_16(2 * two_over_one_plus(exp_of_negative(abs(value), 3)));
    return value > 0 ? of_magnitude : NN_FIXED_ONE - of_magnitude;
}

int32_t nn_fixed_tanh(int32_t value, int integer_bits) {
    if (value == 0) return 0;
    /* One more integer bit doubles the value, as tanh(x) = 2 / (1 + exp(-2x)) - 1 needs. */
    int32_t quotient = two_over_one_plus(exp_of_negative(abs(value), integer_bits + 1));
    int32_t of_magnitude = nn_saturate_16(4 * (quotient - ONE_IN_Q2_13));
    return value > 0 ? of_magnitude : -of_magnitude;
}
