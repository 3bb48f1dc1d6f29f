/* The depthwise kernels that take one filter row at a time.
 *
 * The including file also defines the type `factors`, and the functions declared here. */
#pragma once

#include "runtime/kernels/neon/depthwise.h"

INLINE factors load_weights(const char *tap);
/* `count` channels of a pixel. */
INLINE factors load_channels(strip shape, const nn_depthwise_job *job, const char *data,
                             size_t count);
INLINE pixel_sums add_products(pixel_sums sums, factors values, factors weights);

INLINE size_t taps_in_block(const nn_depthwise_job *job) {
    return job->filter_height * job->filter_width;
}

/* Each input pixel is loaded once, for all the taps that meet it. */
INLINE void add_row(strip shape, const nn_depthwise_job *job, pixel_sums *sums, uintptr_t line,
                    strip_input input, const char *filter) {
    factors weights[MOST_TAPS];
    UNROLLED for (int t = 0; t < shape.taps; t++) weights[t] = load_weights(filter + t * TAP_BYTES);
    uintptr_t address = line + input.column * job->input_stride;
    factors next = {0};
    if (loads_ahead(shape)) next = load_channels(shape, job, (const char *)address, CHANNELS);
    UNROLLED for (int c = 0; c < columns_of(shape); c++) {
        const char *pixel = (const char *)address;
        address = opaque(address + job->input_stride);
        if (is_padding(shape, input, c)) continue;
        factors values = loads_ahead(shape) ? next : load_channels(shape, job, pixel, CHANNELS);
        if (loads_ahead(shape) && c + 1 < columns_of(shape))
            next = load_channels(shape, job, (const char *)address, CHANNELS);
        UNROLLED for (int t = 0; t < shape.taps; t++) {
            int p = pixel_meeting(shape, c, t);
            if (p >= 0) sums[p] = add_products(sums[p], values, weights[t]);
        }
    }
}

INLINE void add_any_row(strip shape, const nn_depthwise_job *job, pixel_sums *sums, uintptr_t line,
                        strip_input input, const char *filter) {
    for (size_t t = 0; t < job->filter_width; t++) {
        factors weights = load_weights(filter + t * TAP_BYTES);
        size_t at = input.column + t * job->dilation;
        UNROLLED for (int p = 0; p < shape.pixels; p++, at += job->stride) {
            if (at >= job->input_width) continue;
            const char *pixel = (const char *)(line + at * job->input_stride);
            sums[p] =
                add_products(sums[p], load_channels(shape, job, pixel, input.channels), weights);
        }
    }
}

INLINE void add_filter(strip shape, const nn_depthwise_job *job, pixel_sums *sums,
                       strip_input input, const char *filter) {
    size_t row = 0, row_bytes = (shape.taps ? (size_t)shape.taps : job->filter_width) * TAP_BYTES;
    do {
        uintptr_t line = (uintptr_t)job->lines[row];
        if (line && shape.taps) add_row(shape, job, sums, line + input.offset, input, filter);
        if (line && !shape.taps) add_any_row(shape, job, sums, line + input.offset, input, filter);
        filter += row_bytes;
    } while (++row < job->filter_height);
}
