/* The vector layer on AVX2, FMA and F16C. */
#pragma once

#include <immintrin.h>

enum { LANES = 8 };
#define HAS_MASKS 0

#include "runtime/kernels/vector_types.h"

INLINE floats splat(float x) {
    return _mm256_set1_ps(x);
}
INLINE floats broadcast(const void *data) {
    return (floats)_mm256_set1_epi32(load_word(data));
}
INLINE floats multiply_add(floats a, floats b, floats c) {
    return _mm256_fmadd_ps(a, b, c);
}
/* Where either is NaN, these instructions give their second operand. */
INLINE floats at_least(floats x, floats bound) {
    return _mm256_max_ps(bound, x);
}
INLINE floats at_most(floats x, floats bound) {
    return _mm256_min_ps(bound, x);
}
INLINE floats load_halves(const void *data) {
    return _mm256_cvtph_ps(_mm_loadu_si128(data));
}
INLINE void store_halves(void *data, floats x) {
    _mm_storeu_si128(data, _mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
INLINE floats exchange_lanes(floats x, int distance) {
    return _mm256_permutevar8x32_ps(x, (__m256i)((ints){0, 1, 2, 3, 4, 5, 6, 7} ^ distance));
}
INLINE floats in_register(floats x) {
    __asm__("" : "+x"(x));
    return x;
}
INLINE ints round_to_ints(floats x) {
    return (ints)_mm256_cvtps_epi32(x);
}
INLINE ints widen_bytes(const void *data, bool is_signed) {
    __m128i bytes = _mm_loadl_epi64(data);
    return (ints)(is_signed ? _mm256_cvtepi8_epi32(bytes) : _mm256_cvtepu8_epi32(bytes));
}
#ifdef __AVXVNNI__
#define HAS_DOT_BYTES 1
/* In assembly because gcc 12 copies the sum before and after each of these intrinsics. */
INLINE ints dot_bytes(ints sum, ints unsigned_bytes, ints signed_bytes) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(unsigned_bytes), "x"(signed_bytes));
    return sum;
}
INLINE ints dot_words(ints sum, ints a, ints b) {
    __asm__("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}
#else
INLINE ints dot_words(ints sum, ints a, ints b) {
    /* As one statement, or the compiler does all of a tile's multiplications first, and spills
     * them. */
    ints products;
    __asm__("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
            : "+x"(sum), "=x"(products)
            : "x"(a), "x"(b));
    return sum;
}
#endif
/* With zeros in their upper halves, the second product of each pair drops out. */
INLINE ints load_factors(const void *data) {
    return (ints)_mm256_cvtepu16_epi32(_mm_loadu_si128(data));
}
INLINE ints add_small_products(ints sum, ints a, ints b) {
    return dot_words(sum, a, b);
}

typedef struct byte_packer {
    __m256i zero_point, lowest, highest, flip;
} byte_packer;

INLINE byte_packer make_byte_packer(nn_byte_format format) {
    return (byte_packer){
        _mm256_set1_epi16(format.zero_point), _mm256_set1_epi8((char)format.lowest),
        _mm256_set1_epi8((char)format.highest), _mm256_set1_epi8((char)format.flip)};
}
INLINE ints pack_bytes(const ints *rounded, const byte_packer *packer) {
    const ints order = {0, 4, 1, 5, 2, 6, 3, 7};
    __m256i low = _mm256_packs_epi32((__m256i)rounded[0], (__m256i)rounded[1]);
    __m256i high = _mm256_packs_epi32((__m256i)rounded[2], (__m256i)rounded[3]);
    __m256i bytes = _mm256_packus_epi16(_mm256_adds_epi16(low, packer->zero_point),
                                        _mm256_adds_epi16(high, packer->zero_point));
    bytes = _mm256_min_epu8(_mm256_max_epu8(bytes, packer->lowest), packer->highest);
    return (ints)_mm256_permutevar8x32_epi32(bytes ^ packer->flip, (__m256i)order);
}
