/* A single row is bound by reading the weights, so they stay bytes. The row's bytes are taken in
 * two halves of four bits, whose products cannot saturate VPMADDUBSW and can be summed in 16 bits.
 */
#include "runtime/kernels/avx2/thin_dot.h"

#include "runtime/kernels/avx2/row_sums.h"
#include "runtime/kernels/layers/staging.h"

enum { MOST_VECTORS = 4, LONGEST_RUN = -INT16_MIN / (2 * 15 * 128) };

INLINE __m256i add_products(__m256i sums, __m256i halves, __m256i weights) {
    sums = _mm256_add_epi16(sums, _mm256_maddubs_epi16(halves, weights));
    return (__m256i)in_register((floats)sums);
}

INLINE const char *add_run(int vectors, ints *sums, const char *row, size_t steps,
                           const char *panel) {
    const __m256i mask = _mm256_set1_epi8(15);
    __m256i low[MOST_VECTORS] = {0}, high[MOST_VECTORS] = {0};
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

INLINE void multiply_row(int vectors, const nn_gemm_job *job, const char *row, size_t index) {
    const char *header = job->panel, *panel = header + 2 * vectors * VECTOR_BYTES;
    ints sums[MOST_VECTORS], term = (ints){0} + (job->row_terms ? job->row_terms[index] : 0);
    UNROLLED for (int v = 0; v < vectors; v++) sums[v] =
        wrapping_add(load_ints(header + v * VECTOR_BYTES), term);
    for (size_t segment = 0; segment < job->rows.segment_count; segment++)
        for (size_t step = 0; step < job->rows.steps; step += LONGEST_RUN)
            panel = add_run(vectors, sums, row + job->rows.segment_offsets[segment] + 4 * step,
                            fewer(LONGEST_RUN, job->rows.steps - step), panel);
    UNROLLED for (int v = 0; v < MOST_VECTORS; v++) sums[v] =
        v < vectors ? rescale(sums[v], load_floats(header + (vectors + v) * VECTOR_BYTES), false)
                    : sums[0];
    byte_packer packer = make_byte_packer(job->finish.bytes);
    store_packed((char *)job->output + index * job->output_stride, pack_bytes(sums, &packer),
                 job->columns);
}

static void multiply(const nn_gemm_job *job) {
    for (row_cursor cursor = {job->rows.first}; cursor.row < job->rows.count;) {
        size_t index = cursor.row;
        const char *row = next_row(&job->rows, &cursor);
        switch ((job->columns + LANES - 1) / LANES) {
        case 1: multiply_row(1, job, row, index); break;
        case 2: multiply_row(2, job, row, index); break;
        case 3: multiply_row(3, job, row, index); break;
        default: multiply_row(MOST_VECTORS, job, row, index);
        }
    }
}

const nn_gemm_kernel nn_gemm_thin_dot_avx2 = {.name = "q8_gemm_1x32c4_avx2",
                                              .multiply = multiply,
                                              .rows = NN_NUMBER_U8,
                                              .weights = NN_NUMBER_I8,
                                              .lanes = LANES,
                                              .most_vectors = MOST_VECTORS,
                                              .depth_step = 4,
                                              .stage = stage_bytes,
                                              .sum_rows = sum_rows};
