/* The kernels of runtime/kernels/math.h, and what they need beyond this vector layer. */
#include "runtime/kernels/math.h"
#include "runtime/kernels/avx2/vector.h"

INLINE floats square_root(floats x) {
    return _mm256_sqrt_ps(x);
}

/* Where either is NaN, these instructions give their second operand. */
INLINE floats number_at_least(floats x, floats bound) {
    return _mm256_max_ps(x, bound);
}
INLINE floats larger(floats a, floats b) {
    return _mm256_or_ps(_mm256_max_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q));
}
INLINE floats smaller(floats a, floats b) {
    return _mm256_or_ps(_mm256_min_ps(b, a), _mm256_cmp_ps(b, b, _CMP_UNORD_Q));
}

INLINE void load_bytes(const void *data, uint8_t flip, ints *parts) {
    parts[0] = (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64(data)) ^ flip;
    parts[1] =
        (ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)((const char *)data + 8))) ^ flip;
}

INLINE void store_bytes(void *data, uint8_t flip, const ints *parts) {
    __m256i words = _mm256_packs_epi32((__m256i)parts[0], (__m256i)parts[1]);
    __m128i bytes =
        _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
    _mm_storeu_si128(data,
                     _mm_shuffle_epi32(bytes, _MM_SHUFFLE(3, 1, 2, 0)) ^ _mm_set1_epi8((char)flip));
}

typedef uint8_t octets __attribute__((vector_size(sizeof(floats))));

INLINE octets larger_bytes(octets a, octets b) {
    return (octets)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

enum { LOOK_UP_WIDTH = 32 };

INLINE void look_up_bytes(const uint8_t *table, const void *input, void *output) {
    __m256i bytes = _mm256_loadu_si256(input), found = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (int first = 0; first < 256; first += 16) {
        __m256i entries =
            _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(table + first)));
        /* A byte outside these 16 entries gains its top bit, for which the shuffle gives 0. */
        found |= _mm256_shuffle_epi8(entries, _mm256_adds_epu8(bytes, _mm256_set1_epi8(0x70)));
        bytes = _mm256_sub_epi8(bytes, _mm256_set1_epi8(16));
    }
    _mm256_storeu_si256(output, found);
}

#include "runtime/kernels/math/staging.h"

#include "runtime/kernels/math/all.h"

MATH_KERNELS(avx2);
