/* Table look-ups on AVX-512 VBMI, whose permutations take 128 bytes at once. */
#include <pthread.h>

#include "runtime/kernels/avx512/vector.h"
#include "runtime/kernels/kernels.h"
#include "runtime/kernels/math.h"

INLINE __m512i look_up_vector(const __m512i *table, __m512i bytes) {
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(bytes),
                                  _mm512_permutex2var_epi8(table[0], bytes, table[1]),
                                  _mm512_permutex2var_epi8(table[2], bytes, table[3]));
}

static void look_up(const uint8_t table[256], size_t count, const uint8_t *input, uint8_t *output) {
    __m512i entries[4];
    memcpy(entries, table, sizeof entries);
    for (; count >= 64; count -= 64, input += 64, output += 64)
        _mm512_storeu_si512(output, look_up_vector(entries, _mm512_loadu_si512(input)));
    if (count)
        _mm512_mask_storeu_epi8(
            output, first_bytes(count),
            look_up_vector(entries, _mm512_maskz_loadu_epi8(first_bytes(count), input)));
}

static nn_math_kernels math;

static void fill_table(void) {
    math = nn_math_kernels_avx512;
    math.look_up = look_up;
}

void nn_install_avx512_vbmi(nn_kernels *kernels) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    kernels->math = &math;
}
