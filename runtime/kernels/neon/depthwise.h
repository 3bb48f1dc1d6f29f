/* What every NEON depthwise kernel shares: the walk over a line in strips, each of which is eight
 * channels of a few neighbouring pixels.
 *
 * The including file defines the type pixel_sums, the functions declared here, and:
 *
 *   ELEMENT_BYTES    of the input and the output
 *   HEADER_BYTES     of a block of weights
 *   WEIGHT_BYTES     what a channel takes in each tap of a block
 */
#pragma once

#include "runtime/kernels/layers/common.h"
#include "runtime/kernels/neon/neon.h"

enum { CHANNELS = 8, MOST_PIXELS = 8, MOST_TAPS = 5, TAP_BYTES = CHANNELS * WEIGHT_BYTES };

/* All constants. With no `taps`, the filter's width, stride and dilation are the job's. */
typedef struct strip {
    int variant; /* Its meaning is the including file's. */
    int pixels, taps, stride;
    bool is_inside; /* It meets no padding. */
} strip;

/* Where a strip's input lies. Addresses are integers, as those of padding are outside the input. */
typedef struct strip_input {
    size_t column, offset, channels; /* The offset is of its channels, within a pixel. */
    uint32_t inside;                 /* A bit for each of its columns that is not padding. */
} strip_input;

INLINE size_t taps_in_block(const nn_depthwise_job *job);
INLINE pixel_sums start_sums(const char *header);
INLINE void add_filter(strip shape, const nn_depthwise_job *job, pixel_sums *sums,
                       strip_input input, const char *filter);
/* Writes `count` channels of the first `wanted` pixels. */
INLINE void store_pixels(strip shape, const nn_depthwise_job *job, const char *header,
                         pixel_sums *sums, char *output, size_t wanted, size_t count);

INLINE int columns_of(strip shape) {
    return (shape.pixels - 1) * shape.stride + shape.taps;
}

INLINE bool is_padding(strip shape, strip_input input, int column) {
    return !shape.is_inside && __builtin_expect(!(input.inside >> column & 1), 0);
}

/* Whether to load each column while multiplying the last, as cores that run in order like. */
INLINE bool loads_ahead(strip shape) {
    return shape.is_inside && shape.taps == 3;
}

/* The pixel whose `tap` meets `column`, or -1. */
INLINE int pixel_meeting(strip shape, int column, int tap) {
    int pixel = (column - tap) / shape.stride;
    return column >= tap && pixel * shape.stride == column - tap && pixel < shape.pixels ? pixel
                                                                                         : -1;
}

INLINE uint32_t bits_below(ptrdiff_t end) {
    return end <= 0 ? 0 : end >= 32 ? UINT32_MAX : (1U << end) - 1;
}

/* A partial last block of channels is moved back to be whole, which leaves nonsense in the channels
 * that it borrows. It goes first, so that their own block overwrites them. */
INLINE void convolve_strip(strip shape, const nn_depthwise_job *shared, size_t x) {
    const nn_depthwise_job copy = *shared, *job = &copy; /* No store can change it. */
    size_t blocks = (job->channels + CHANNELS - 1) / CHANNELS, block = blocks - 1;
    size_t borrowed = blocks > 1 ? blocks * CHANNELS - job->channels : 0;
    size_t block_bytes = HEADER_BYTES + taps_in_block(job) * TAP_BYTES;
    ptrdiff_t column = job->origin + (ptrdiff_t)(x * job->stride);
    strip_input input = {(size_t)column, 0, shape.taps ? CHANNELS : fewer(CHANNELS, job->channels),
                         bits_below((ptrdiff_t)job->input_width - column) & ~bits_below(-column)};
    for (size_t next = 0; next < blocks; block = next++, borrowed = 0) {
        const char *weights = (const char *)job->weights + block * block_bytes,
                   *header = weights - 4 * borrowed;
        input.offset = (block * CHANNELS - borrowed) * ELEMENT_BYTES;
        pixel_sums sums[MOST_PIXELS];
        /* Each pixel loads the bias anew where it can, as a copy would take a vector pipe. */
        uintptr_t bias = (uintptr_t)header;
        UNROLLED for (int p = 0; p < shape.pixels; p++) {
            sums[p] = start_sums((const char *)bias);
            if (sizeof sums[p] > VECTOR_BYTES) bias = opaque(bias);
        }
        add_filter(shape, job, sums, input, weights + HEADER_BYTES - WEIGHT_BYTES * borrowed);
        store_pixels(shape, job, header, sums,
                     (char *)job->output + x * job->output_stride + input.offset,
                     shape.is_inside ? MOST_PIXELS : job->output_width - x, input.channels);
    }
}

typedef void strip_function(const nn_depthwise_job *job, size_t x);

typedef struct strip_functions {
    strip_function *inside, *at_edge, *half_at_edge;
} strip_functions;

/* `table` is for 3 taps at strides 1 and 2, for 5 taps likewise, and for anything else. */
static inline void convolve_line(const nn_depthwise_job *job, const strip_functions *table) {
    size_t taps = job->filter_width, reach = (MOST_PIXELS - 1) * job->stride + taps;
    bool is_common = nn_is_common_depthwise(taps, job->stride, job->dilation, job->channels);
    strip_functions chosen = table[is_common ? taps - 3 + job->stride - 1 : 4];
    for (size_t x = 0; x < job->output_width; x += MOST_PIXELS) {
        ptrdiff_t column = job->origin + (ptrdiff_t)(x * job->stride);
        size_t left = job->output_width - x;
        if (left >= MOST_PIXELS && column >= 0 && (size_t)column + reach <= job->input_width)
            chosen.inside(job, x);
        else
            (left > MOST_PIXELS / 2 ? chosen.at_edge : chosen.half_at_edge)(job, x);
    }
}

/* bench/arm_loops.py finds these functions by their names. */
#define STRIP(name, ...)                                                                           \
    static void name(const nn_depthwise_job *job, size_t x) {                                      \
        convolve_strip((strip){__VA_ARGS__}, job, x);                                              \
    }
#define STRIPS(name, variant, taps, stride)                                                        \
    STRIP(name##_inside, variant, MOST_PIXELS, taps, stride, true)                                 \
    STRIP(name##_edge, variant, MOST_PIXELS, taps, stride)                                         \
    STRIP(name##_half, variant, MOST_PIXELS / 2, taps, stride)
#define STRIPS_ENTRY(name) {name##_inside, name##_edge, name##_half}

/* Each defines `name`, a table for convolve_line. */
#define COMMON_STRIP_TABLE(name, variant, any)                                                     \
    STRIPS(name##_3s1, variant, 3, 1)                                                              \
    STRIPS(name##_3s2, variant, 3, 2)                                                              \
    STRIPS(name##_5s1, variant, 5, 1)                                                              \
    STRIPS(name##_5s2, variant, 5, 2)                                                              \
    static const strip_functions name[] = {STRIPS_ENTRY(name##_3s1),                               \
                                           STRIPS_ENTRY(name##_3s2),                               \
                                           STRIPS_ENTRY(name##_5s1),                               \
                                           STRIPS_ENTRY(name##_5s2),                               \
                                           {any, any, any}}
#define STRIP_TABLE(name, variant)                                                                 \
    STRIP(name##_any, variant, MOST_PIXELS)                                                        \
    COMMON_STRIP_TABLE(name, variant, name##_any)
