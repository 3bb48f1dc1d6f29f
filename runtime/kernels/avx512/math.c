/* The kernels of runtime/kernels/math.h, and what they need beyond this vector layer. */
#include "runtime/kernels/math.h"
#include "runtime/kernels/avx512/vector.h"

INLINE floats square_root(floats x) {
    return _mm512_sqrt_ps(x);
}

/* Where either is NaN, these instructions give their second operand. */
INLINE floats number_at_least(floats x, floats bound) {
    return _mm512_max_ps(x, bound);
}
INLINE floats larger(floats a, floats b) {
    return _mm512_mask_max_ps(b, _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q), b, a);
}
INLINE floats smaller(floats a, floats b) {
    return _mm512_mask_min_ps(b, _mm512_cmp_ps_mask(b, b, _CMP_ORD_Q), b, a);
}

INLINE void load_bytes(const void *data, uint8_t flip, ints *parts) {
    parts[0] = (ints)_mm512_cvtepu8_epi32(_mm_loadu_si128(data) ^ _mm_set1_epi8((char)flip));
}

INLINE void store_bytes(void *data, uint8_t flip, const ints *parts) {
    _mm_storeu_si128(data, _mm512_cvtepi32_epi8((__m512i)parts[0]) ^ _mm_set1_epi8((char)flip));
}

typedef uint8_t octets __attribute__((vector_size(sizeof(floats))));

INLINE octets larger_bytes(octets a, octets b) {
    return (octets)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

enum { LOOK_UP_WIDTH = 64 };

/* Finds the pair of entries that holds each byte's, as the widest permutation is of words. */
INLINE __m512i look_up_pairs(const uint8_t *table, __m512i halved) {
    __m512i low = _mm512_permutex2var_epi16(_mm512_loadu_si512(table), halved,
                                            _mm512_loadu_si512(table + 64));
    __m512i high = _mm512_permutex2var_epi16(_mm512_loadu_si512(table + 128), halved,
                                             _mm512_loadu_si512(table + 192));
    return _mm512_mask_blend_epi16(_mm512_test_epi16_mask(halved, _mm512_set1_epi16(64)), low,
                                   high);
}

INLINE void look_up_bytes(const uint8_t *table, const void *input, void *output) {
    __m512i bytes = _mm512_loadu_si512(input);
    __m512i even = look_up_pairs(table, _mm512_srli_epi16(bytes, 1));
    __m512i odd = look_up_pairs(table, _mm512_srli_epi16(bytes, 9));
    even =
        _mm512_mask_srli_epi16(even, _mm512_test_epi16_mask(bytes, _mm512_set1_epi16(1)), even, 8);
    odd =
        _mm512_mask_slli_epi16(odd, _mm512_testn_epi16_mask(bytes, _mm512_set1_epi16(256)), odd, 8);
    _mm512_storeu_si512(output, _mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, even, odd));
}

INLINE void stage_in(void *to, const void *from, size_t bytes) {
    _mm512_storeu_si512(to, _mm512_maskz_loadu_epi8((UINT64_C(1) << bytes) - 1, from));
}

INLINE void stage_out(void *to, const void *from, size_t bytes) {
    __mmask64 mask = (UINT64_C(1) << bytes) - 1;
    /* Reading wider than the store that filled the buffer would stall. */
    __m512i staged = bytes < 16   ? _mm512_castsi128_si512(_mm_loadu_si128(from))
                     : bytes < 32 ? _mm512_castsi256_si512(_mm256_loadu_si256(from))
                                  : _mm512_loadu_si512(from);
    _mm512_mask_storeu_epi8(to, mask, staged);
}

#include "runtime/kernels/math/all.h"

MATH_KERNELS(avx512);
