/* The GEMM and depthwise kernels for 16-bit inputs. Runs of products are summed in 32 bits, and
 * the runs in 64. */
#pragma once

#include "runtime/kernels/layers/common.h"

/* No sum of this many products of 16-bit inputs and 9-bit weights overflows 32 bits. */
enum { LONGEST_RUN = 256, LONG_ROWS = 8, LONG_HEADER_BYTES = 3 * VECTOR_BYTES };

typedef int64_t longs __attribute__((vector_size(2 * VECTOR_BYTES), aligned(1)));
typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES / 2)));

INLINE void end_run(longs *total, ints *run) {
    *total += __builtin_convertvector(*run, longs);
    *run = (ints){0};
}

INLINE void store_long_sums(const longs *total, const char *header, const nn_finish *finish,
                            void *output, size_t count) {
    floats scaled = __builtin_convertvector(*total, floats) * load_floats(header + sizeof(longs));
    ints rounded =
        round_to_ints(at_most(at_least(scaled, splat(finish->lowest)), splat(finish->highest)));
    shorts narrowed = __builtin_convertvector(rounded, shorts);
    memcpy(output, &narrowed, count == LANES ? sizeof narrowed : count * sizeof(int16_t));
}

/* A last tile with too few rows repeats one. */
static inline void long_sums_tile(const nn_gemm_job *job, row_cursor *cursor, size_t count) {
    const char *rows[LONG_ROWS], *weights = (const char *)job->panel + LONG_HEADER_BYTES;
    char *output = (char *)job->output + cursor->row * job->output_stride;
    longs totals[LONG_ROWS];
    ints runs[LONG_ROWS] = {0};
    UNROLLED for (size_t r = 0; r < LONG_ROWS; r++) {
        rows[r] = r < count ? next_row(&job->rows, cursor) : rows[0];
        totals[r] = *(const longs *)job->panel;
    }
    size_t room = LONGEST_RUN / 2;
    for (size_t segment = 0; segment < job->rows.segment_count; segment++) {
        size_t offset = job->rows.segment_offsets[segment], end = offset + 4 * job->rows.steps;
        for (; offset != end; offset += 4, weights += VECTOR_BYTES) {
            UNROLLED for (int r = 0; r < LONG_ROWS; r++) runs[r] =
                dot_words(runs[r], (ints)broadcast(rows[r] + offset), load_ints(weights));
            if (__builtin_expect(--room > 0, 1)) continue;
            UNROLLED for (int r = 0; r < LONG_ROWS; r++) end_run(&totals[r], &runs[r]);
            room = LONGEST_RUN / 2;
        }
    }
    UNROLLED for (int r = 0; r < LONG_ROWS; r++) end_run(&totals[r], &runs[r]);
    for (size_t r = 0; r < count; r++)
        store_long_sums(&totals[r], job->panel, &job->finish, output + r * job->output_stride,
                        job->columns);
}

static void multiply_long_sums(const nn_gemm_job *job) {
    for (row_cursor cursor = {job->rows.first}; cursor.row < job->rows.count;)
        long_sums_tile(job, &cursor, fewer(LONG_ROWS, job->rows.count - cursor.row));
}

INLINE void long_sums_vector(const nn_depthwise_job *job, size_t x, size_t channel, size_t count,
                             const char *block) {
    const char *weights = block + LONG_HEADER_BYTES;
    longs total = *(const longs *)block;
    ints run = {0};
    for (size_t row = 0, taps = 0; row < job->filter_height; row++)
        for (size_t tap = 0; tap < job->filter_width; tap++, weights += sizeof(shorts)) {
            size_t column = (size_t)job->origin + x * job->stride + tap * job->dilation;
            if (!job->lines[row] || column >= job->input_width) continue;
            shorts values = {0};
            memcpy(&values,
                   (const char *)job->lines[row] + column * job->input_stride +
                       channel * sizeof(int16_t),
                   count * sizeof(int16_t));
            run = add_small_products(run, __builtin_convertvector(values, ints),
                                     load_factors(weights));
            if (++taps % LONGEST_RUN == 0) end_run(&total, &run);
        }
    end_run(&total, &run);
    store_long_sums(&total, block, &job->finish,
                    (char *)job->output + x * job->output_stride + channel * sizeof(int16_t),
                    count);
}

static void convolve_long_sums(const nn_depthwise_job *job) {
    size_t block_bytes =
        LONG_HEADER_BYTES + job->filter_height * job->filter_width * sizeof(shorts);
    for (size_t x = 0; x < job->output_width; x++) {
        const char *block = job->weights;
        size_t channel = 0;
        for (; channel + LANES <= job->channels; channel += LANES, block += block_bytes)
            long_sums_vector(job, x, channel, LANES, block);
        if (channel < job->channels)
            long_sums_vector(job, x, channel, job->channels % LANES, block);
    }
}

/* The including file defines ISA, its name. */
static void install_long_sums(nn_layer_kernels *kernels) {
    static const nn_gemm_kernel gemm = {.name = "q16_gemm_" ISA,
                                        .multiply = multiply_long_sums,
                                        .rows = NN_NUMBER_I16,
                                        .weights = NN_NUMBER_I16,
                                        .lanes = LANES,
                                        .most_vectors = 1,
                                        .depth_step = 2};
    static const nn_depthwise_kernel depthwise = {"q16_depthwise_" ISA, convolve_long_sums,
                                                  NN_NUMBER_I16, LANES};
    kernels->gemm[NN_GEMM_LONG_SUMS] = &gemm;
    kernels->depthwise[NN_DEPTHWISE_LONG_SUMS] = &depthwise;
}
