/* The sums of signed rows, by which an 8-bit GEMM allows for the filter's zero point. */
#pragma once

#include "runtime/kernels/neon/tiles.h"

INLINE int32x4_t add_bytes(int32x4_t sums, int8x16_t bytes) {
#ifdef __ARM_FEATURE_DOTPROD
    return vdotq_s32(sums, bytes, vdupq_n_s8(1));
#else
    return vpadalq_s16(sums, vpaddlq_s8(bytes));
#endif
}

/* Four partial sums. The last load overlaps those before it, and `tail` keeps only what is new. */
INLINE int32x4_t sum_segment(int32x4_t sums, const int8_t *bytes, size_t length, int8x16_t tail) {
    if (length >= 16) {
        for (size_t at = 0; at + 16 < length; at += 16)
            sums = add_bytes(sums, vld1q_s8(bytes + at));
        return add_bytes(sums, vld1q_s8(bytes + length - 16) & tail);
    }
    if (length >= 8)
        return add_bytes(sums, vcombine_s8(vld1_s8(bytes), vld1_s8(bytes + length - 8)) & tail);
    int32_t sum = 0;
    for (size_t i = 0; i < length; i++) sum += bytes[i];
    return wrapping_add(sums, (ints){sum});
}

static void sum_rows(const nn_rows *rows, size_t length, int32_t factor, int32_t *terms) {
    const uint8x16_t positions = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    uint8_t first_repeated = length < 16 ? 8 : 0, repeated = -length % 16;
    int8x16_t tail = (int8x16_t)vcgeq_u8(positions - first_repeated, vdupq_n_u8(repeated));
    const nn_rows copy = *rows;
    row_cursor cursor = {copy.first};
    for (size_t i = 0; i < copy.count; i++) {
        const int8_t *row = (const int8_t *)next_row(&copy, &cursor);
        int32x4_t sums = {0};
        for (size_t segment = 0; segment < copy.segment_count; segment++)
            sums = sum_segment(sums, row + copy.segment_offsets[segment], length, tail);
        terms[i] = (int32_t)(vaddvq_u32((uint32x4_t)sums) * (uint32_t)factor);
    }
}
