/* The vector layer on AVX-512 F, BW, DQ and VL, and on VNNI where the file is built for it. */
#pragma once

#include <immintrin.h>

enum { LANES = 16 };
#define HAS_MASKS 1

#include "runtime/kernels/vector_types.h"

INLINE floats splat(float x) {
    return _mm512_set1_ps(x);
}
INLINE floats broadcast(const void *data) {
    return (floats)_mm512_set1_epi32(load_word(data));
}
INLINE floats multiply_add(floats a, floats b, floats c) {
    return _mm512_fmadd_ps(a, b, c);
}
/* Where either is NaN, these instructions give their second operand. */
INLINE floats at_least(floats x, floats bound) {
    return _mm512_max_ps(bound, x);
}
INLINE floats at_most(floats x, floats bound) {
    return _mm512_min_ps(bound, x);
}
INLINE floats load_halves(const void *data) {
    return _mm512_cvtph_ps(_mm256_loadu_si256(data));
}
INLINE void store_halves(void *data, floats x) {
    _mm256_storeu_si256(data, _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
}
INLINE floats exchange_lanes(floats x, int distance) {
    ints lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return _mm512_permutexvar_ps((__m512i)(lanes ^ distance), x);
}
INLINE floats in_register(floats x) {
    __asm__("" : "+v"(x));
    return x;
}
INLINE ints round_to_ints(floats x) {
    return (ints)_mm512_cvtps_epi32(x);
}

#ifdef __AVX512VNNI__
#define HAS_DOT_BYTES 1
/* In assembly because gcc 12 copies the sum before and after each of these intrinsics. */
INLINE ints dot_bytes(ints sum, ints unsigned_bytes, ints signed_bytes) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(unsigned_bytes), "v"(signed_bytes));
    return sum;
}
INLINE ints dot_words(ints sum, ints a, ints b) {
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}
#else
INLINE ints dot_words(ints sum, ints a, ints b) {
    return (ints)_mm512_add_epi32((__m512i)sum, _mm512_madd_epi16((__m512i)a, (__m512i)b));
}
#endif

/* With zeros in their upper halves, the second product of each pair drops out. */
INLINE ints load_factors(const void *data) {
    return (ints)_mm512_cvtepu16_epi32(_mm256_loadu_si256(data));
}
INLINE ints add_small_products(ints sum, ints a, ints b) {
    return dot_words(sum, a, b);
}

INLINE __mmask16 first_lanes(size_t count) {
    return (__mmask16)((1U << count) - 1);
}
INLINE __mmask64 first_bytes(size_t count) {
    return ~UINT64_C(0) >> (64 - count);
}
INLINE floats load_reals(const void *data, bool are_halves, size_t count) {
    if (are_halves) return _mm512_cvtph_ps(_mm256_maskz_loadu_epi16(first_lanes(count), data));
    return _mm512_maskz_loadu_ps(first_lanes(count), data);
}
INLINE void store_reals(void *data, floats x, bool are_halves, size_t count) {
    if (are_halves)
        _mm256_mask_storeu_epi16(data, first_lanes(count),
                                 _mm512_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT));
    else
        _mm512_mask_storeu_ps(data, first_lanes(count), x);
}
INLINE ints load_widened(const void *data, bool is_signed, size_t count) {
    return (ints)(is_signed ? _mm512_cvtepi8_epi32(_mm_maskz_loadu_epi8(first_lanes(count), data))
                            : _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(first_lanes(count), data)));
}
INLINE void store_packed(void *data, ints packed, size_t count) {
    _mm512_mask_storeu_epi8(data, first_bytes(count), (__m512i)packed);
}

typedef struct byte_packer {
    __m512i zero_point, lowest, highest, flip;
} byte_packer;

INLINE byte_packer make_byte_packer(nn_byte_format format) {
    return (byte_packer){
        _mm512_set1_epi16(format.zero_point), _mm512_set1_epi8((char)format.lowest),
        _mm512_set1_epi8((char)format.highest), _mm512_set1_epi8((char)format.flip)};
}
/* Each 128-bit lane of the result holds that lane of all four vectors. */
INLINE __m512i pack_within_lanes(const ints *rounded, const byte_packer *packer) {
    __m512i low = _mm512_packs_epi32((__m512i)rounded[0], (__m512i)rounded[1]);
    __m512i high = _mm512_packs_epi32((__m512i)rounded[2], (__m512i)rounded[3]);
    __m512i bytes = _mm512_packus_epi16(_mm512_adds_epi16(low, packer->zero_point),
                                        _mm512_adds_epi16(high, packer->zero_point));
    return _mm512_min_epu8(_mm512_max_epu8(bytes, packer->lowest), packer->highest) ^ packer->flip;
}
INLINE ints pack_bytes(const ints *rounded, const byte_packer *packer) {
    const ints order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    return (ints)_mm512_permutexvar_epi32((__m512i)order, pack_within_lanes(rounded, packer));
}
INLINE void store_quarter(void *data, ints packed, int index, size_t count) {
    __m512i all = (__m512i)packed;
    __m128i quarter = index == 0   ? _mm512_castsi512_si128(all)
                      : index == 1 ? _mm512_extracti32x4_epi32(all, 1)
                      : index == 2 ? _mm512_extracti32x4_epi32(all, 2)
                                   : _mm512_extracti32x4_epi32(all, 3);
    _mm_mask_storeu_epi8(data, first_lanes(count), quarter);
}
INLINE void store_half(void *data, ints packed, int index, size_t count) {
    __m512i all = (__m512i)packed;
    _mm256_mask_storeu_epi8(data, (__mmask32)first_bytes(count),
                            index ? _mm512_extracti64x4_epi64(all, 1)
                                  : _mm512_castsi512_si256(all));
}
