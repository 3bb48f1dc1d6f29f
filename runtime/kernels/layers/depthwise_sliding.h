/* The FP32 depthwise kernel for filters of three columns and up to three rows. One vector of
 * channels keeps its weights in registers and slides along the line, so each input is loaded once
 * and the line's ends need no tiles of their own. */
#pragma once

#include "runtime/kernels/layers/common.h"

enum { SLIDING_TAPS = 3 };

/* The filter's rows that meet no padding. */
typedef struct sliding_rows {
    const char *lines[SLIDING_TAPS];
    size_t filter_offsets[SLIDING_TAPS];
} sliding_rows;

typedef struct sliding_window {
    int rows;
    floats weights[SLIDING_TAPS][SLIDING_TAPS], values[SLIDING_TAPS];
    const char *lines[SLIDING_TAPS];
    size_t offset, stride, line_bytes; /* An offset in the padding wraps or passes line_bytes. */
    size_t channels;
} sliding_window;

INLINE void read_next_column(sliding_window *window) {
    if (__builtin_expect(window->offset < window->line_bytes, 1)) {
        UNROLLED for (int r = 0; r < window->rows; r++) window->values[r] =
            in_register(load_reals(window->lines[r] + window->offset, false, window->channels));
    } else {
        UNROLLED for (int r = 0; r < window->rows; r++) window->values[r] = splat(0);
    }
    window->offset += window->stride;
}

INLINE floats add_column(const sliding_window *window, int tap, floats sum) {
    UNROLLED for (int r = 0; r < window->rows; r++) sum =
        multiply_add(window->values[r], window->weights[r][tap], sum);
    return sum;
}

INLINE void slide(sliding_window *window, int stride, floats bias, const nn_finish *finish,
                  char *output, size_t output_stride, size_t count) {
    read_next_column(window);
    floats sum = add_column(window, 0, bias), next_sum = bias;
    if (stride == 1) {
        read_next_column(window);
        sum = add_column(window, 1, sum);
        next_sum = add_column(window, 0, bias);
    }
    for (; count; count--, output += output_stride) {
        read_next_column(window);
        if (stride == 2) {
            sum = add_column(window, 1, sum);
            read_next_column(window);
        }
        floats result = add_column(window, 2, sum);
        sum = stride == 1 ? add_column(window, 1, next_sum) : add_column(window, 0, bias);
        next_sum = add_column(window, 0, bias);
        finish_floats(finish, &result, 1);
        store_reals(output, result, false, window->channels);
    }
}

/* Outputs [x, x + count) of channels [first, end). Without masks, those are whole vectors. */
INLINE void slide_channels(int rows, int stride, const nn_depthwise_job *shared, sliding_rows found,
                           size_t x, size_t count, size_t first, size_t end) {
    const nn_depthwise_job job = *shared; /* No store to the output can change a copy. */
    size_t block_bytes = (1 + job.filter_height * SLIDING_TAPS) * VECTOR_BYTES;
    const char *block = (const char *)job.weights + first / LANES * block_bytes;
    for (size_t channel = first; channel < end; channel += LANES, block += block_bytes) {
        sliding_window window = {
            rows, .offset = ((size_t)job.origin + x * stride) * job.input_stride,
            .stride = job.input_stride, .line_bytes = job.input_width * job.input_stride,
            .channels = HAS_MASKS ? fewer(LANES, end - channel) : LANES};
        UNROLLED for (int r = 0; r < rows; r++) {
            window.lines[r] = found.lines[r] + channel * sizeof(float);
            UNROLLED for (int t = 0; t < SLIDING_TAPS; t++) window.weights[r][t] =
                load_floats(block + found.filter_offsets[r] + t * VECTOR_BYTES);
        }
        slide(&window, stride, load_floats(block), &job.finish,
              (char *)job.output + x * job.output_stride + channel * sizeof(float),
              job.output_stride, count);
    }
}

/* False if the job is not of that kind, or has channels enough to repay setting up tiles. */
static inline bool slide_line(const nn_depthwise_job *job, size_t first, size_t end) {
    if (job->filter_width != SLIDING_TAPS || job->filter_height > SLIDING_TAPS ||
        end - first > (HAS_MASKS ? 12 : 8) * LANES)
        return false;
    sliding_rows found = {0};
    int rows = 0;
    for (size_t r = 0; r < job->filter_height; r++) {
        found.lines[rows] = job->lines[r];
        found.filter_offsets[rows] = (1 + r * SLIDING_TAPS) * VECTOR_BYTES;
        rows += job->lines[r] != NULL;
    }
    if (rows < 2) return false;
    /* A stretch stays in the nearest cache until every vector of channels has passed over it. */
    const size_t stretch_bytes = 4096, shortest = 14;
    size_t stretch = stretch_bytes / job->input_stride;
    stretch = stretch < shortest ? shortest : stretch;
    for (size_t x = 0; x < job->output_width; x += stretch) {
        size_t count = fewer(stretch, job->output_width - x);
        if (job->stride == 1 && rows == 3) slide_channels(3, 1, job, found, x, count, first, end);
        if (job->stride == 1 && rows == 2) slide_channels(2, 1, job, found, x, count, first, end);
        if (job->stride == 2 && rows == 3) slide_channels(3, 2, job, found, x, count, first, end);
        if (job->stride == 2 && rows == 2) slide_channels(2, 2, job, found, x, count, first, end);
    }
    return true;
}
