/* The 8-bit layer kernels on AVX-512 VNNI. */
#include "runtime/kernels/avx512/vector.h"

#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) == 4 ? 6 : 8)

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/depthwise.h"
#include "runtime/kernels/layers/gemm.h"
#include "runtime/kernels/layers/staging.h"

/* Eight partial sums for each of four rows. */
INLINE void sum_four(const nn_rows *rows, const char *const *starts, size_t whole, __mmask64 rest,
                     __m512i *sums) {
    __m512i zeros = _mm512_setzero_si512();
    UNROLLED for (int i = 0; i < 4; i++) sums[i] = zeros;
    for (size_t segment = 0; segment < rows->segment_count; segment++) {
        size_t at = rows->segment_offsets[segment];
        for (size_t end = at + whole; at != end; at += 64)
            UNROLLED for (int i = 0; i < 4; i++) sums[i] +=
                _mm512_sad_epu8(_mm512_loadu_si512(starts[i] + at), zeros);
        UNROLLED for (int i = 0; i < 4; i++) sums[i] +=
            _mm512_sad_epu8(_mm512_maskz_loadu_epi8(rest, starts[i] + at), zeros);
    }
}

/* Four rows share the loops, and the additions across the vector. */
static void sum_rows(const nn_rows *given, size_t length, int32_t factor, int32_t *terms) {
    const nn_rows copy = *given, *rows = &copy; /* No store to the terms can change it. */
    size_t whole = (length - 1) / 64 * 64;
    __mmask64 rest = first_bytes(length - whole);
    row_cursor cursor = {rows->first};
    for (size_t row = 0; row < rows->count; row += 4) {
        size_t count = fewer(4, rows->count - row);
        const char *starts[4];
        if (count == 4)
            next_rows(rows, &cursor, 4, starts);
        else
            UNROLLED for (size_t i = 0; i < 4; i++) starts[i] =
                i && i >= count ? starts[0] : next_row(rows, &cursor);
        __m512i sums[4];
        sum_four(rows, starts, whole, rest, sums);
        __m512i first = sums[0] | _mm512_slli_epi64(sums[1], 32),
                second = sums[2] | _mm512_slli_epi64(sums[3], 32);
        __m512i all = _mm512_add_epi32(_mm512_unpacklo_epi64(first, second),
                                       _mm512_unpackhi_epi64(first, second));
        __m256i half =
            _mm256_add_epi32(_mm512_castsi512_si256(all), _mm512_extracti64x4_epi64(all, 1));
        __m128i totals =
            _mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
        _mm_mask_storeu_epi32(terms + row, first_lanes(count),
                              _mm_mullo_epi32(totals, _mm_set1_epi32(factor)));
    }
}

GEMM_KERNEL(gemm_dot, NN_GEMM_DOT, .name = "q8_gemm_6x64c4_avx512_vnni", .rows = NN_NUMBER_U8,
            .weights = NN_NUMBER_I8, .depth_step = 4, .stage = stage_bytes, .sum_rows = sum_rows);

/* A single row needs this many sums to fill the pipes, and asks for its weights well ahead. */
enum { THIN_VECTORS = 8, THIN_LEAD_BYTES = 1024 };

INLINE const char *add_thin_segment(int vectors, ints *sums, const char *bytes, size_t steps,
                                    const char *panel) {
    for (; steps; steps--, bytes += 4)
        UNROLLED for (int v = 0; v < vectors; v++, panel += VECTOR_BYTES) {
            __builtin_prefetch((const void *)((uintptr_t)panel + THIN_LEAD_BYTES));
            sums[v] = dot_bytes(sums[v], (ints)broadcast(bytes), load_ints(panel));
        }
    return panel;
}

#include "runtime/kernels/layers/thin_dot.h"

static const nn_gemm_kernel gemm_thin_dot = THIN_DOT_KERNEL("q8_gemm_1x128c4_avx512_vnni");
DEPTHWISE_BYTE_KERNEL(depthwise_q8, "q8_depthwise_avx512_vnni");

extern const nn_depthwise_kernel nn_vnni_depthwise_dot;

void nn_install_avx512_vnni(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_avx512_vnni;
    kernels->layers.depthwise[NN_DEPTHWISE_DOT] = &nn_vnni_depthwise_dot;
    kernels->layers.gemm[NN_GEMM_DOT] = &gemm_dot;
    kernels->layers.gemm[NN_GEMM_THIN_DOT] = &gemm_thin_dot;
    kernels->layers.depthwise[NN_DEPTHWISE_Q8] = &depthwise_q8;
}
