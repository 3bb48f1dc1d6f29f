/* Products of a few FP32 rows with a matrix that is read where it lies, such as a cache of keys. */
#pragma once

#include "runtime/kernels/math/block.h"

/* A tile's sums and operands fill the 16 registers of AVX2. */
enum { THIN_ROWS = 3, THIN_WIDTH = 4 };

// NOLINTBEGIN(bugprone-macro-parentheses): it declares the name.
#define UNROLLED(index, count)                                                                     \
    _Pragma("GCC unroll 16") for (int index = 0; (index) < (count); (index)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Calls `function` on each few rows of `a`, whose count is a constant. */
#define EACH_FEW_ROWS(function, a, b, output, output_stride)                                       \
    for (size_t row = 0; row < (a)->rows; row += THIN_ROWS) {                                      \
        nn_matrix few = {(a)->data + row * (a)->stride, (a)->rows - row, (a)->columns,             \
                         (a)->stride};                                                             \
        float *results = (output) + row * (output_stride);                                         \
        if (few.rows == 1)                                                                         \
            function(1, few, *(b), results, output_stride);                                        \
        else if (few.rows == 2)                                                                    \
            function(2, few, *(b), results, output_stride);                                        \
        else                                                                                       \
            function(THIN_ROWS, few, *(b), results, output_stride);                                \
    }

INLINE floats load_vector(const float *data) {
    floats x;
    memcpy(&x, data, sizeof x);
    return x;
}

/* For matrices smaller than a vector. Element (i, j) of b is at i * down + j * across. */
static void multiply_small(const nn_matrix *a, const float *b, size_t down, nn_span across,
                           float *output, size_t output_stride) {
    for (size_t row = 0; row < a->rows; row++)
        for (size_t j = 0; j < across.count; j++) {
            float sum = 0;
            for (size_t i = 0; i < a->columns; i++)
                sum += a->data[row * a->stride + i] * b[i * down + j * across.stride];
            output[row * output_stride + j] = sum;
        }
}

INLINE void mix_tile(int rows, int vectors, nn_matrix a, const float *b, size_t b_stride,
                     float *output, size_t output_stride) {
    floats sums[THIN_ROWS][THIN_WIDTH] = {0};
    for (size_t i = 0; i < a.columns; i++, b += b_stride) UNROLLED(v, vectors) {
            floats line = in_register(load_vector(b + v * LANES));
            UNROLLED(r, rows)
            sums[r][v] = multiply_add(splat(a.data[r * a.stride + i]), line, sums[r][v]);
        }
    UNROLLED(r, rows)
    UNROLLED(v, vectors)
    memcpy(output + r * output_stride + v * LANES, &sums[r][v], sizeof(floats));
}

/* The last tile overlaps its neighbour rather than be partial. */
INLINE void mix_rows(int rows, nn_matrix a, nn_matrix b, float *output, size_t output_stride) {
    size_t at = 0;
    for (; at + THIN_WIDTH * LANES <= b.columns; at += THIN_WIDTH * LANES)
        mix_tile(rows, THIN_WIDTH, a, b.data + at, b.stride, output + at, output_stride);
    for (; at < b.columns; at += LANES) {
        size_t first = at + LANES <= b.columns ? at : b.columns - LANES;
        mix_tile(rows, 1, a, b.data + first, b.stride, output + first, output_stride);
    }
}

static void multiply_thin(const nn_matrix *a, const nn_matrix *b, float *output,
                          size_t output_stride) {
    if (b->columns < LANES)
        multiply_small(a, b->data, b->stride, (nn_span){b->columns, 1}, output, output_stride);
    else
        EACH_FEW_ROWS(mix_rows, a, b, output, output_stride)
}

/* A lane whose number has the bit `distance` adds up b's pair of lanes, and the others a's. */
INLINE floats add_pairs(floats a, floats b, int distance) {
    ints takes_b = (__builtin_convertvector(block_positions(0), ints) & distance) != 0;
    return choose(takes_b, b, a) + exchange_lanes(choose(takes_b, a, b), distance);
}

/* Lane i of each row's result has a share of the product with line i % THIN_WIDTH. */
INLINE void dot_tile(int rows, nn_matrix a, const float *const *lines, floats *shares) {
    floats sums[THIN_ROWS][THIN_WIDTH] = {0};
    size_t at = 0;
    for (; at + LANES <= a.columns; at += LANES) UNROLLED(v, THIN_WIDTH) {
            floats line = in_register(load_vector(lines[v] + at));
            UNROLLED(r, rows)
            sums[r][v] = multiply_add(load_vector(a.data + r * a.stride + at), line, sums[r][v]);
        }
    if (at < a.columns) {
        size_t last = a.columns - LANES;
        ints is_new = block_positions(0) >= (float)(int)(at - last);
        UNROLLED(v, THIN_WIDTH)
        UNROLLED(r, rows)
        sums[r][v] +=
            choose(is_new, load_vector(a.data + r * a.stride + last) * load_vector(lines[v] + last),
                   splat(0));
    }
    UNROLLED(r, rows)
    shares[r] =
        add_pairs(add_pairs(sums[r][0], sums[r][1], 1), add_pairs(sums[r][2], sums[r][3], 1), 2);
}

INLINE void dot_rows(int rows, nn_matrix a, nn_matrix b, float *output, size_t output_stride) {
    for (size_t first = 0; first < b.rows; first += THIN_WIDTH) {
        size_t count = b.rows - first < THIN_WIDTH ? b.rows - first : THIN_WIDTH;
        const float *lines[THIN_WIDTH];
        floats shares[THIN_ROWS];
        UNROLLED(v, THIN_WIDTH)
        lines[v] = b.data + (first + ((size_t)v < count ? v : 0)) * b.stride;
        dot_tile(rows, a, lines, shares);
        UNROLLED(r, rows) {
            floats total = shares[r];
            for (int distance = THIN_WIDTH; distance < LANES; distance *= 2)
                total += exchange_lanes(total, distance);
            float *results = output + r * output_stride + first;
            UNROLLED(v, THIN_WIDTH - 1)
            if (count < THIN_WIDTH && (size_t)v < count) results[v] = total[v];
            if (count == THIN_WIDTH) memcpy(results, &total, THIN_WIDTH * sizeof(float));
        }
    }
}

static void multiply_thin_transposed(const nn_matrix *a, const nn_matrix *b, float *output,
                                     size_t output_stride) {
    if (a->columns < LANES)
        multiply_small(a, b->data, 1, (nn_span){b->rows, b->stride}, output, output_stride);
    else
        EACH_FEW_ROWS(dot_rows, a, b, output, output_stride)
}
