/* The quads of layers/compressed.h on SDOT, whose weights are signed. */
#pragma once

#include "runtime/kernels/neon/vector.h"

#define HAS_WIDE_QUADS 1
#define HAS_SIGNED_WEIGHTS 1

typedef int8x16_t row_step;

INLINE row_step load_step(const char *bytes) {
    return vld1q_s8((const int8_t *)bytes);
}

INLINE ints add_quad(ints sums, ints weights, row_step step, int quad) {
    if (quad == 0) ACCUMULATE("sdot %0.4s, %1.16b, %2.4b[0]", sums, weights, step);
    if (quad == 1) ACCUMULATE("sdot %0.4s, %1.16b, %2.4b[1]", sums, weights, step);
    if (quad == 2) ACCUMULATE("sdot %0.4s, %1.16b, %2.4b[2]", sums, weights, step);
    if (quad == 3) ACCUMULATE("sdot %0.4s, %1.16b, %2.4b[3]", sums, weights, step);
    return sums;
}
