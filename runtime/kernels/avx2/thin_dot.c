/* A single row is bound by reading the weights, so they stay bytes. The row's bytes are taken in
 * two halves of four bits, whose products cannot saturate VPMADDUBSW and can be summed in 16 bits.
 */
#include "runtime/kernels/avx2/thin_dot.h"

#include "runtime/kernels/avx2/row_sums.h"
#include "runtime/kernels/layers/common.h"

enum { THIN_VECTORS = 4, LONGEST_RUN = -INT16_MIN / (2 * 15 * 128) };

INLINE __m256i add_products(__m256i sums, __m256i halves, __m256i weights) {
    sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(halves, weights));
    return (__m256i)in_register((floats)sums);
}

INLINE const char *add_run(int vectors, ints *sums, const char *row, size_t steps,
                           const char *panel) {
    const __m256i mask = _mm256_set1_epi8(15);
    __m256i low[THIN_VECTORS] = {0}, high[THIN_VECTORS] = {0};
    for (; steps; steps--, row += 4) {
        __m256i bytes = (__m256i)broadcast(row);
        UNROLLED for (int v = 0; v < vectors; v++, panel += VECTOR_BYTES) {
            __m256i weights = (__m256i)in_register(load_floats(panel));
            low[v] = add_products(low[v], bytes & mask, weights);
            high[v] = add_products(high[v], _mm256_srli_epi16(bytes, 4) & mask, weights);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        sums[v] = dot_words(sums[v], (ints)low[v], (ints)_mm256_set1_epi16(1));
        sums[v] = dot_words(sums[v], (ints)high[v], (ints)_mm256_set1_epi16(16));
    }
    return panel;
}

INLINE const char *add_thin_segment(int vectors, ints *sums, const char *bytes, size_t steps,
                                    const char *panel) {
    for (size_t step = 0; step < steps; step += LONGEST_RUN)
        panel = add_run(vectors, sums, bytes + 4 * step, fewer(LONGEST_RUN, steps - step), panel);
    return panel;
}

#include "runtime/kernels/layers/thin_dot.h"

const nn_gemm_kernel nn_gemm_thin_dot_avx2 = THIN_DOT_KERNEL("q8_gemm_1x32c4_avx2");
