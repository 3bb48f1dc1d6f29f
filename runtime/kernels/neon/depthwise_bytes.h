/* How the 8-bit depthwise kernels start and end a strip. */
#pragma once

#include "runtime/kernels/neon/requantize.h"

enum { ELEMENT_BYTES = 1, HEADER_BYTES = 64, MULTIPLIERS = HEADER_BYTES / 2 };

typedef struct pixel_sums {
    int32x4_t low, high;
} pixel_sums;

#include "runtime/kernels/neon/depthwise.h"

INLINE pixel_sums start_sums(const char *header) {
    return (pixel_sums){load_ints(header), load_ints(header + VECTOR_BYTES)};
}

INLINE void store_channels(char *output, uint8x8_t bytes, size_t count) {
    if (count == CHANNELS)
        vst1_u8((uint8_t *)output, bytes);
    else
        store_some_bytes(output, (floats)vcombine_u8(bytes, bytes), count);
}

INLINE void store_pairs(strip shape, const nn_depthwise_job *job, const char *header,
                        const pixel_sums *sums, char *output, size_t wanted, size_t count,
                        bool is_plain) {
    floats low = load_floats(header + MULTIPLIERS),
           high = load_floats(header + MULTIPLIERS + VECTOR_BYTES);
    requantizer how = requantizer_of(job->finish.bytes, is_plain);
    UNROLLED for (int p = 0; p < shape.pixels; p += 2, output += 2 * job->output_stride) {
        ints pair[] = {sums[p].low, sums[p].high, sums[p + 1].low, sums[p + 1].high};
        uint8x16_t bytes = requantize(&how, pair, (floats[]){low, high, low, high}, 4);
        store_channels(output, vget_low_u8(bytes), count);
        if ((size_t)p + 1 == wanted) break;
        store_channels(output + job->output_stride, vget_high_u8(bytes), count);
        if ((size_t)p + 2 == wanted) break;
    }
}

INLINE void store_pixels(strip shape, const nn_depthwise_job *job, const char *header,
                         pixel_sums *sums, char *output, size_t wanted, size_t count) {
    if (is_plain_signed(job->finish.bytes))
        store_pairs(shape, job, header, sums, output, wanted, count, true);
    else
        store_pairs(shape, job, header, sums, output, wanted, count, false);
}
