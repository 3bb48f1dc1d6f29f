/* The FP32 GEMM for few columns. A vector holds two steps of eight columns, so less of it is
 * wasted and each broadcast serves twice the multiplications. */
#include "runtime/kernels/avx512/vector.h"

#define HAS_PAIRS 1
#define MOST_VECTORS 3
#define ROWS_FOR(vectors) 8

INLINE floats broadcast_pair(const void *data) {
    double pair;
    memcpy(&pair, data, sizeof pair);
    return (floats)_mm512_set1_pd(pair);
}

/* Each of eight floats, followed by a zero. */
INLINE floats load_into_pairs(const void *data) {
    return (floats)_mm512_cvtepu32_epi64(_mm256_loadu_si256(data));
}

INLINE floats add_pairs(floats a, floats b) {
    const ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return _mm512_permutex2var_ps(a, (__m512i)even, b) +
           _mm512_permutex2var_ps(a, (__m512i)(even + 1), b);
}

#include "runtime/kernels/avx512/pairs.h"
#include "runtime/kernels/layers/gemm.h"

GEMM_KERNEL(gemm_pairs, NN_GEMM_PAIRS, .name = "f32_gemm_8x24c2_avx512", .rows = NN_NUMBER_F32,
            .weights = NN_NUMBER_F32, .depth_step = 2);

const nn_gemm_kernel *const nn_gemm_pairs_avx512 = &gemm_pairs;
