/* The 8-bit layer kernels on AVX-VNNI, for CPUs that have dot products but no AVX-512. */
#include "runtime/kernels/avx2/vector.h"

#define MOST_VECTORS 2
#define ROWS_FOR(vectors) ((vectors) == 2 ? 6 : 8)

#include "runtime/kernels/kernels.h"
#include "runtime/kernels/layers/depthwise.h"
#include "runtime/kernels/layers/gemm.h"
#include "runtime/kernels/layers/staging.h"

INLINE uint32_t sum_row(const nn_rows *rows, const char *row, size_t length) {
    __m128i sums = _mm_setzero_si128(), zeros = sums;
    uint32_t rest = 0;
    for (size_t i = 0; i < rows->segment_count; i++) {
        const uint8_t *bytes = (const uint8_t *)row + rows->segment_offsets[i];
        size_t at = 0;
        for (; at + 16 <= length; at += 16)
            sums += _mm_sad_epu8(_mm_loadu_si128((const void *)(bytes + at)), zeros);
        if (length & 8) sums += _mm_sad_epu8(_mm_loadl_epi64((const void *)(bytes + at)), zeros);
        for (at += length & 8; at < length; at++) rest += bytes[at];
    }
    return (uint32_t)(sums[0] + sums[1]) + rest;
}

static void sum_rows(const nn_rows *rows, size_t length, int32_t factor, int32_t *terms) {
    row_cursor cursor = {rows->first};
    for (size_t row = 0; row < rows->count; row++)
        terms[row] = (int32_t)(sum_row(rows, next_row(rows, &cursor), length) * (uint32_t)factor);
}

GEMM_KERNEL(gemm_dot, NN_GEMM_DOT, .name = "q8_gemm_6x16c4_avx2_vnni", .rows = NN_NUMBER_U8,
            .weights = NN_NUMBER_I8, .depth_step = 4, .stage = stage_bytes, .sum_rows = sum_rows);
DEPTHWISE_BYTE_KERNEL(depthwise_q8, "q8_depthwise_avx2_vnni");

void nn_install_avx2_vnni(nn_kernels *kernels) {
    kernels->compressed = &nn_compressed_avx2_vnni;
    kernels->layers.gemm[NN_GEMM_DOT] = &gemm_dot;
    kernels->layers.depthwise[NN_DEPTHWISE_Q8] = &depthwise_q8;
}
