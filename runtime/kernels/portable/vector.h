/* The vector layer in the compiler's generic vectors, for any CPU. */
#pragma once

#include <math.h>

#include "runtime/model/half.h"

enum { LANES = 4 };
#define HAS_MASKS 0

#include "runtime/kernels/vector_types.h"

/* Work done a lane at a time gains nothing from being inlined into every tile. */
#define LANE_BY_LANE static __attribute__((noinline, unused))

INLINE floats splat(float x) {
    return (floats){x, x, x, x};
}
INLINE floats broadcast(const void *data) {
    return (floats)((ints){0} + load_word(data));
}
INLINE floats multiply_add(floats a, floats b, floats c) {
    return a * b + c;
}
INLINE floats first_if(ints condition, floats first, floats second) {
    return (floats)((condition & (ints)first) | (~condition & (ints)second));
}
INLINE floats at_least(floats x, floats bound) {
    return first_if(bound > x, bound, x);
}
INLINE floats at_most(floats x, floats bound) {
    return first_if(bound < x, bound, x);
}
LANE_BY_LANE floats load_halves(const void *data) {
    floats x = {0};
    for (int i = 0; i < LANES; i++) x[i] = nn_half_to_float(((const uint16_t *)data)[i]);
    return x;
}
LANE_BY_LANE void store_halves(void *data, floats x) {
    for (int i = 0; i < LANES; i++) ((uint16_t *)data)[i] = nn_half_from_float(x[i]);
}
INLINE floats exchange_lanes(floats x, int distance) {
    return (floats){x[distance], x[1 ^ distance], x[2 ^ distance], x[3 ^ distance]};
}
INLINE floats in_register(floats x) {
    return x;
}
/* Beside 1.5 * 2^23, FP32's last place is worth 1. */
INLINE ints round_to_ints(floats x) {
    floats shift = splat(0x1.8p23F);
    return (ints)(at_least(at_most(x, splat(0x1p20F)), splat(-0x1p20F)) + shift) - (ints)shift;
}
LANE_BY_LANE ints widen_bytes(const void *data, bool is_signed) {
    ints x = {0};
    for (int i = 0; i < LANES; i++)
        x[i] = is_signed ? ((const int8_t *)data)[i] : ((const uint8_t *)data)[i];
    return x;
}
INLINE ints load_factors(const void *data) {
    const int16_t *factors = data;
    return (ints){factors[0], factors[1], factors[2], factors[3]};
}
INLINE ints add_small_products(ints sum, ints a, ints b) {
    typedef uint32_t words __attribute__((vector_size(sizeof(ints))));
    return (ints)((words)sum + (words)(a * b));
}
INLINE ints lower_words(ints pairs) {
    return ((pairs & 0xFFFF) ^ 0x8000) - 0x8000;
}
INLINE ints dot_words(ints sum, ints a, ints b) {
    return add_small_products(add_small_products(sum, lower_words(a), lower_words(b)), a >> 16,
                              b >> 16);
}

typedef nn_byte_format byte_packer;

INLINE byte_packer make_byte_packer(nn_byte_format format) {
    return format;
}
LANE_BY_LANE ints pack_bytes(const ints *rounded, const byte_packer *packer) {
    ints packed;
    for (int i = 0; i < 4 * LANES; i++) {
        int32_t value = rounded[i / LANES][i % LANES] + packer->zero_point;
        value = value < packer->lowest    ? packer->lowest
                : value > packer->highest ? packer->highest
                                          : value;
        ((uint8_t *)&packed)[i] = (uint8_t)(value ^ packer->flip);
    }
    return packed;
}
