/* Conversions between FP32 and the two 16-bit float formats. Narrowing rounds to nearest, ties to
 * even, and NaN stays NaN. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t nn_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float nn_float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float nn_half_to_float(uint16_t half) {
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7FFF;
    if (magnitude < 0x400)
        return nn_float_from_bits(sign | nn_float_bits((float)magnitude * 0x1p-24F));
    uint32_t rebias = magnitude < 0x7C00 ? 127 - 15 : 255 - 31;
    return nn_float_from_bits(sign | ((magnitude << 13) + (rebias << 23)));
}

static inline uint16_t nn_half_from_float(float value) {
    uint32_t bits = nn_float_bits(value), sign = bits >> 16 & 0x8000, magnitude = bits & 0x7FFFFFFF;
    if (magnitude > 0x7F800000) return (uint16_t)(sign | 0x7E00 | (magnitude >> 13 & 0x1FF));
    if (magnitude >= nn_float_bits(65520.0F)) return (uint16_t)(sign | 0x7C00);
    /* Beside 0.5, FP32's last place is worth 2^-24, as that of a subnormal half is. */
    if (magnitude < nn_float_bits(0x1p-14F))
        return (uint16_t)(sign | (nn_float_bits(nn_float_from_bits(magnitude) + 0.5F) & 0x7FF));
    uint32_t rounded = magnitude + 0xFFF + (magnitude >> 13 & 1);
    return (uint16_t)(sign | (rounded - ((127 - 15) << 23)) >> 13);
}

static inline float nn_bfloat_to_float(uint16_t bfloat) {
    return nn_float_from_bits((uint32_t)bfloat << 16);
}

static inline uint16_t nn_bfloat_from_float(float value) {
    uint32_t bits = nn_float_bits(value);
    if ((bits & 0x7FFFFFFF) > 0x7F800000) return (uint16_t)(bits >> 16 | 0x40);
    return (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

/* An inexact float is made odd, so that narrowing it again cannot meet a tie that was not there. */
static inline float nn_round_to_odd(double value) {
    float near = (float)value;
    if (near == value || nn_float_bits(near) % 2) return near;
    return nextafterf(near, value < near ? -INFINITY : INFINITY);
}
