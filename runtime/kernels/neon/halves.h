/* Vectors of eight halves, for the files that are built with FP16 arithmetic. */
#pragma once

#include "runtime/kernels/neon/vector.h"

#include "runtime/kernels/layers/common.h"

typedef float16x8_t halves;
enum { HALF_LANES = 8 };

INLINE halves splat_half(float x) {
    return vdupq_n_f16((float16_t)x);
}

INLINE halves narrow(floats low, floats high) {
    return vcvt_high_f16_f32(vcvt_f16_f32(low), high);
}

/* Each takes the first `count` lanes, from 1 to all. */
INLINE halves load_some_halves(const void *data, size_t count) {
    return (halves)(count == HALF_LANES ? load_floats(data) : load_some_bytes(data, 2 * count));
}

INLINE void store_some_halves(void *data, halves x, size_t count) {
    store_packed(data, (ints)x, 2 * count);
}

/* Keeps NaN. */
INLINE halves clamp_halves(halves x, halves lowest, halves highest) {
    return vminq_f16(vmaxq_f16(x, lowest), highest);
}

INLINE halves hard_swish_halves(halves x) {
    halves gate = vfmaq_f16(splat_half(0.5F), x, splat_half(1.0F / 6));
    return vmulq_f16(x, clamp_halves(gate, splat_half(0), splat_half(1)));
}

/* As finish_floats. */
INLINE void finish_halves(const nn_finish *finish, halves *sums, int count) {
    if (finish->is_hard_swish) {
        UNROLLED for (int i = 0; i < count; i++) sums[i] = hard_swish_halves(sums[i]);
    } else if (finish->clamps) {
        halves lowest = splat_half(finish->lowest), highest = splat_half(finish->highest);
        UNROLLED for (int i = 0; i < count; i++) sums[i] = clamp_halves(sums[i], lowest, highest);
    }
}
