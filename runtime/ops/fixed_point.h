/* The 16-bit fixed-point arithmetic of quantized LSTM cells.
 *
 * These functions are several units off the real ones, while conformance allows a cell state an
 * error of one. So each rounding here is part of the result, and better accuracy would be a fault.
 * Qm.n has m integer and n fraction bits. */
#pragma once

#include <stdint.h>

enum { NN_FIXED_ONE = INT16_MAX /* As near as Q0.15 gets. */ };

static inline int32_t nn_saturate_16(int64_t value) {
    return value < INT16_MIN ? INT16_MIN : value > INT16_MAX ? INT16_MAX : (int32_t)value;
}

/* value / 2^shift, with halves rounded away from zero. */
static inline int64_t nn_shift_rounding(int64_t value, int shift) {
    return shift ? (value + (INT64_C(1) << (shift - 1)) - (value < 0)) >> shift : value;
}

/* The product has the integer bits of both factors together. */
static inline int32_t nn_fixed_multiply(int32_t a, int32_t b) {
    return (a * b + (1 << 14)) >> 15;
}

/* The factor fraction / 2^31 / 2^shift. */
typedef struct nn_fixed_factor {
    int64_t fraction;
    int shift;
} nn_fixed_factor;

/* For any positive factor; one too large or too small to matter is brought into range. */
nn_fixed_factor nn_fixed_factor_of(double factor);

/* Rounds twice: after the fraction, and after the shift. `value` saturates at 32 bits first. */
static inline int64_t nn_fixed_scale(int64_t value, nn_fixed_factor factor) {
    value = value < INT32_MIN ? INT32_MIN : value > INT32_MAX ? INT32_MAX : value;
    int fraction_bits = factor.shift < 0 ? 31 + factor.shift : 31;
    int64_t product =
        (value * factor.fraction + (INT64_C(1) << (fraction_bits - 1))) >> fraction_bits;
    return factor.shift > 0 ? nn_shift_rounding(product, factor.shift) : product;
}

/* Q3.12 to Q0.15. */
int32_t nn_fixed_sigmoid(int32_t value);
/* From a format of 0 to 6 integer bits to Q0.15. */
int32_t nn_fixed_tanh(int32_t value, int integer_bits);
