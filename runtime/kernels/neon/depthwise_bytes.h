/* How the 8-bit depthwise kernels start and end a strip. */
#pragma once

#include "runtime/kernels/neon/vector.h"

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

/* NEON's conversion saturates, so rescale need not guard against overflow. */
INLINE void store_pixels(strip shape, const nn_depthwise_job *job, const char *header,
                         pixel_sums *sums, char *output, size_t wanted, size_t count) {
    floats low = load_floats(header + MULTIPLIERS),
           high = load_floats(header + MULTIPLIERS + VECTOR_BYTES);
    byte_packer packer = make_byte_packer(job->finish.bytes);
    UNROLLED for (int p = 0; p < shape.pixels; p += 2, output += 2 * job->output_stride) {
        ints rounded[] = {rescale(sums[p].low, low, false), rescale(sums[p].high, high, false),
                          rescale(sums[p + 1].low, low, false),
                          rescale(sums[p + 1].high, high, false)};
        uint8x16_t bytes = (uint8x16_t)pack_bytes(rounded, &packer);
        store_channels(output, vget_low_u8(bytes), count);
        if ((size_t)p + 1 == wanted) break;
        store_channels(output + job->output_stride, vget_high_u8(bytes), count);
        if ((size_t)p + 2 == wanted) break;
    }
}
