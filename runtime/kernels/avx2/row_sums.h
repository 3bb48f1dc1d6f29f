/* The `sum_rows` of the kernels that multiply unsigned bytes. */
#pragma once

#include "runtime/kernels/avx2/vector.h"

#include "runtime/kernels/layers/common.h"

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
