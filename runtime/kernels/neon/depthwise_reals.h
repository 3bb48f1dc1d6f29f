/* The depthwise kernel in FP32 arithmetic. The including file defines ELEMENT_BYTES: 4 for floats,
 * or 2 for halves. */
#pragma once

#include "runtime/kernels/neon/vector.h"

enum { HEADER_BYTES = 32, WEIGHT_BYTES = ELEMENT_BYTES, ARE_HALVES = ELEMENT_BYTES == 2 };

typedef struct pixel_sums {
    floats low, high;
} pixel_sums, factors;

#include "runtime/kernels/neon/depthwise_rows.h"

INLINE pixel_sums start_sums(const char *header) {
    return (pixel_sums){load_floats(header), load_floats(header + VECTOR_BYTES)};
}

INLINE factors load_weights(const char *tap) {
    if (!ARE_HALVES) return start_sums(tap);
    float16x8_t halves = (float16x8_t)load_floats(tap);
    return (factors){vcvt_f32_f16(vget_low_f16(halves)), vcvt_high_f32_f16(halves)};
}

INLINE factors load_channels(strip shape, const nn_depthwise_job *job, const char *data,
                             size_t count) {
    (void)shape, (void)job;
    if (count == CHANNELS) return load_weights(data);
    return (factors){load_reals(data, ARE_HALVES, fewer(count, LANES)),
                     count > LANES
                         ? load_reals(data + LANES * ELEMENT_BYTES, ARE_HALVES, count - LANES)
                         : splat(0)};
}

INLINE pixel_sums add_products(pixel_sums sums, factors values, factors weights) {
    ACCUMULATE("fmla %0.4s, %1.4s, %2.4s", sums.low, values.low, weights.low);
    ACCUMULATE("fmla %0.4s, %1.4s, %2.4s", sums.high, values.high, weights.high);
    return sums;
}

INLINE void store_pixels(strip shape, const nn_depthwise_job *job, const char *header,
                         pixel_sums *sums, char *output, size_t wanted, size_t count) {
    (void)header;
    floats all[2 * MOST_PIXELS];
    UNROLLED for (int p = 0; p < shape.pixels; p++) all[2 * p] = sums[p].low,
                                                            all[2 * p + 1] = sums[p].high;
    finish_floats(&job->finish, all, 2 * shape.pixels);
    UNROLLED for (int p = 0; p < shape.pixels; p++, output += job->output_stride) {
        store_reals(output, all[2 * p], ARE_HALVES, fewer(count, LANES));
        if (count > LANES)
            store_reals(output + LANES * ELEMENT_BYTES, all[2 * p + 1], ARE_HALVES, count - LANES);
        if ((size_t)p + 1 == wanted) break;
    }
}

STRIP_TABLE(strip_of_reals, 0);

static void convolve(const nn_depthwise_job *job) {
    convolve_line(job, strip_of_reals);
}
