/* Turns stored elements into the rows that GEMM kernels read. */
#pragma once

#include "runtime/kernels/layers/common.h"
#include "runtime/model/half.h"

NOT_INLINED void stage_halves(void *to, const void *from, size_t count, nn_byte_format format) {
    (void)format;
    for (size_t i = 0; i < count; i += LANES) {
        size_t some = fewer(LANES, count - i);
        store_reals((float *)to + i, load_reals((const uint16_t *)from + i, true, some), false,
                    some);
    }
}

/* The rest are plain loops, which the compiler turns into vector code. */
NOT_INLINED void stage_rounded(void *restrict to, const void *restrict from, size_t count,
                               nn_byte_format format) {
    (void)format;
    for (size_t i = 0; i < count; i++)
        ((float *)to)[i] = nn_bfloat_to_float(nn_bfloat_from_float(((const float *)from)[i]));
}

/* With no BF16 instructions, the FP32 kernel `f32` multiplies the rounded values. */
#define BFLOAT_GEMM_KERNEL(text, f32)                                                              \
    {.name = (text),                                                                               \
     .multiply = f32##_multiply,                                                                   \
     .rows = NN_NUMBER_BF16_IN_F32,                                                                \
     .weights = NN_NUMBER_BF16_IN_F32,                                                             \
     .lanes = LANES,                                                                               \
     .most_vectors = MOST_VECTORS,                                                                 \
     .depth_step = 1,                                                                              \
     .stage = stage_rounded}

NOT_INLINED void stage_words(void *restrict to, const void *restrict from, size_t count,
                             nn_byte_format format) {
    for (size_t i = 0; i < count; i++)
        ((int16_t *)to)[i] =
            (int16_t)((((const uint8_t *)from)[i] ^ format.flip) - format.zero_point);
}

/* XORs with format.flip, which the caller sets to suit the kernel's rows. */
NOT_INLINED void stage_bytes(void *restrict to, const void *restrict from, size_t count,
                             nn_byte_format format) {
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i] ^ format.flip;
}
