/* Compressed weights as real numbers: for a single row they are expanded in registers, and for more
 * into a panel that stays in the cache. The including file defines VECTORS, those of a panel. */
#pragma once

#include "runtime/kernels/compressed.h"
#include "runtime/kernels/layers/common.h"

enum { STEP = NN_COMPRESSED_STEP, WIDTH = VECTORS * LANES, WORDS_BYTES = 4 * WIDTH };
/* A single row reads weights as fast as memory gives them, so it asks for them this far ahead. */
enum { READ_AHEAD = 4096, LINE_BYTES = 64 };

#ifdef HAS_SIGNED_WEIGHTS
#define WEIGHT_SHIFT(bits) ((bits) == 8 ? 128 : 0)
#else
#define WEIGHT_SHIFT(bits) 0
#endif

typedef uint32_t unsigned_ints __attribute__((vector_size(VECTOR_BYTES)));

INLINE size_t step_bytes(int bits) {
    return (size_t)bits * STEP / 8 * WIDTH;
}

INLINE void read_ahead(const char *data, size_t size) {
    UNROLLED for (size_t i = 0; i < size; i += LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)data + READ_AHEAD + i));
}

INLINE floats load_sized(const char *numbers, size_t size, int vector) {
    return size == 2 ? load_halves(numbers + vector * VECTOR_BYTES / 2)
                     : load_floats(numbers + vector * VECTOR_BYTES);
}

/* One block of a panel. */
typedef struct block_view {
    const char *scales, *zeros, *words;
    size_t first_step, end_step;
} block_view;

INLINE const char *first_block(int bits, const nn_compressed_job *job) {
    return (const char *)job->panel + (bits == 16 ? 0 : WORDS_BYTES);
}

/* Moves `*cursor` on to the next block. */
INLINE block_view take_block(int bits, const nn_compressed_layout *layout, const char **cursor,
                             size_t first_step) {
    block_view block = {.scales = *cursor, .zeros = *cursor + layout->scale_size * WIDTH};
    block.words = block.zeros + layout->zero_size * WIDTH;
    block.first_step = first_step;
    block.end_step = fewer(first_step + layout->block_steps, layout->steps);
    *cursor = block.words + layout->block_steps * step_bytes(bits);
    return block;
}

INLINE floats zeros_of(const nn_compressed_layout *layout, const block_view *block, int vector) {
    return layout->zero_size ? load_sized(block->zeros, layout->zero_size, vector)
                             : splat((float)layout->zero);
}

/* The weights at one depth of a step, less their zeros but not yet scaled. */
INLINE floats centered(int bits, const char *words, int depth, int vector, floats zeros) {
    if (bits == 16) return load_halves(words + 2 * (depth * WIDTH + vector * LANES));
    int per_word = 32 / bits, shift = depth % per_word * bits;
    unsigned_ints word =
        (unsigned_ints)load_ints(words + depth / per_word * WORDS_BYTES + vector * VECTOR_BYTES);
    word ^= WEIGHT_SHIFT(bits) * 0x01010101U;
    return __builtin_convertvector((ints)(word >> shift & ((1U << bits) - 1)), floats) - zeros;
}

/* Adds the bias and the residual to `count` vectors from `first` on, and stores those that exist.
 */
INLINE void store_sums(const nn_compressed_job *job, size_t row, const floats *sums, int first,
                       int count) {
    size_t column = (size_t)first * LANES,
           offset = row * job->output_stride / sizeof(float) + column;
    const float *bias = job->bias, *residual = job->residual;
    float *output = job->output + offset;
    if (column + (size_t)count * LANES <= job->columns) {
        floats whole[VECTORS];
        UNROLLED for (int v = 0; v < count; v++) whole[v] = sums[v];
        if (bias)
            UNROLLED for (int v = 0; v < count; v++) whole[v] +=
                load_floats(bias + column + v * LANES);
        if (residual)
            UNROLLED for (int v = 0; v < count; v++) whole[v] +=
                load_floats(residual + offset + v * LANES);
        finish_floats(&job->finish, whole, count);
        UNROLLED for (int v = 0; v < count; v++) store_floats(output + v * LANES, whole[v]);
        return;
    }
    for (size_t at = 0; at < (size_t)count * LANES && column + at < job->columns; at += LANES) {
        size_t some = fewer(LANES, job->columns - column - at);
        floats sum = sums[at / LANES];
        if (bias) sum += load_reals(bias + column + at, false, some);
        if (residual) sum += load_reals(residual + offset + at, false, some);
        finish_floats(&job->finish, &sum, 1);
        store_reals(output + at, sum, false, some);
    }
}

INLINE void multiply_row(int bits, const nn_compressed_job *job) {
    enum { CHAINS = VECTORS > 2 ? 2 : 3 }; /* Of additions for each vector, to fill the pipes. */
    const nn_compressed_layout layout = *job->layout;
    const char *cursor = first_block(bits, job);
    const float *row = job->rows;
    floats totals[VECTORS] = {0};
    for (size_t step = 0; step < layout.steps;) {
        block_view block = take_block(bits, &layout, &cursor, step);
        read_ahead(block.scales, WORDS_BYTES);
        floats sums[CHAINS][VECTORS] = {0}, zeros[VECTORS];
        UNROLLED for (int v = 0; v < VECTORS; v++) zeros[v] = zeros_of(&layout, &block, v);
        for (; step < block.end_step; step++, block.words += step_bytes(bits), row += STEP) {
            read_ahead(block.words, step_bytes(bits));
            UNROLLED for (int i = 0; i < STEP; i++) {
                floats left = broadcast(row + i);
                UNROLLED for (int v = 0; v < VECTORS; v++) sums[i % CHAINS][v] =
                    in_register(multiply_add(left, centered(bits, block.words, i, v, zeros[v]),
                                             sums[i % CHAINS][v]));
                __asm__ volatile("" :); /* Or gcc unpacks all of the step first, and spills. */
            }
        }
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            UNROLLED for (int i = 1; i < CHAINS; i++) sums[0][v] += sums[i][v];
            totals[v] = bits == 16 ? sums[0][v]
                                   : multiply_add(sums[0][v],
                                                  load_sized(block.scales, layout.scale_size, v),
                                                  totals[v]);
        }
    }
    store_sums(job, 0, totals, 0, VECTORS);
}

INLINE void expand(int bits, const nn_compressed_job *job, float *panel) {
    const nn_compressed_layout layout = *job->layout;
    const char *cursor = first_block(bits, job);
    size_t vectors = (job->columns + LANES - 1) / LANES, width = vectors * LANES;
    memset(panel, 0, width * sizeof *panel);
    if (job->bias) memcpy(panel, job->bias, job->columns * sizeof *panel);
    for (size_t step = 0; step < layout.steps;) {
        block_view block = take_block(bits, &layout, &cursor, step);
        for (; step < block.end_step; step++, block.words += step_bytes(bits)) {
            read_ahead(block.words, step_bytes(bits));
            for (int v = 0; v < (int)vectors; v++) {
                floats zeros = zeros_of(&layout, &block, v);
                floats scales = bits == 16 ? zeros : load_sized(block.scales, layout.scale_size, v);
                float *to = panel + (1 + step * STEP) * width + (size_t)v * LANES;
                UNROLLED for (int i = 0; i < STEP; i++, to += width) {
                    floats weights = centered(bits, block.words, i, v, zeros);
                    store_floats(to, bits == 16 ? weights : weights * scales);
                }
            }
        }
    }
}
