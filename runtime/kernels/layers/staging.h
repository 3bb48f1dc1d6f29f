/* Turns stored elements into the rows that GEMM kernels read. */
#pragma once

#include "runtime/kernels/layers/common.h"

NOT_INLINED void stage_halves(void *to, const void *from, size_t count, nn_byte_format format) {
    (void)format;
    for (size_t i = 0; i < count; i += LANES) {
        size_t some = fewer(LANES, count - i);
        store_reals((float *)to + i, load_reals((const uint16_t *)from + i, true, some), false,
                    some);
    }
}

/* The next two are plain loops, which the compiler turns into vector code. */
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
