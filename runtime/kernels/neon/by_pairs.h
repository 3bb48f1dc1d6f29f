/* The GEMM tile for matrix instructions, which multiply eight bytes of two rows by those of two
 * columns, giving a square of four sums.
 *
 * The including file defines FORMAT, and the INSTRUCTION for ACCUMULATE. */
#pragma once

/* Pairing rows takes turns in the multiply pipes, so the tile is wide rather than tall. */
#define MOST_VECTORS 6
#define ROWS_FOR(vectors) ((vectors) > 3 ? 4 : 6)

#include "runtime/kernels/neon/tiles.h"

enum { STEP_BYTES = 8, MOST_PAIRS = MOST_ROWS / 2 };

typedef struct squares {
    ints of[MOST_PAIRS][2 * MOST_VECTORS];
} squares;

INLINE ints low_halves(ints a, ints b) {
    return (ints)vzip1q_s64((int64x2_t)a, (int64x2_t)b);
}

INLINE ints high_halves(ints a, ints b) {
    return (ints)vzip2q_s64((int64x2_t)a, (int64x2_t)b);
}

/* An odd last row pairs with itself. */
INLINE int partner(gemm_tile tile, int row) {
    return row + 1 < tile.rows ? row + 1 : row;
}

INLINE const char *add_step(gemm_tile tile, squares *sums, const ints *pairs, const char *panel) {
    int bytes = 2 * tile.vectors * VECTOR_BYTES;
    ints weights[2 * MOST_VECTORS];
    UNROLLED for (int c = 0; c < 2 * tile.vectors; c++) {
        if (c % 2 == 0) load_two(weights, panel, c, bytes);
        UNROLLED for (int r = 0; r < tile.rows; r += 2)
            ACCUMULATE(INSTRUCTION, sums->of[r / 2][c], pairs[r / 2], weights[c]);
    }
    return panel + bytes;
}

INLINE const char *add_steps(gemm_tile tile, squares *sums, const char *const *rows, size_t offset,
                             size_t steps, const char *panel) {
    ints first[MOST_PAIRS], second[MOST_PAIRS];
    for (size_t end = offset + steps / 2 * VECTOR_BYTES; offset != end; offset += VECTOR_BYTES) {
        UNROLLED for (int r = 0; r < tile.rows; r += 2) {
            ints upper = load_ints(rows[r] + offset),
                 lower = load_ints(rows[partner(tile, r)] + offset);
            first[r / 2] = low_halves(upper, lower), second[r / 2] = high_halves(upper, lower);
        }
        panel = add_step(tile, sums, second, add_step(tile, sums, first, panel));
    }
    if (steps % 2 == 0) return panel;
    UNROLLED for (int r = 0; r < tile.rows; r += 2) first[r / 2] =
        (ints)vcombine_u8(vld1_u8((const uint8_t *)rows[r] + offset),
                          vld1_u8((const uint8_t *)rows[partner(tile, r)] + offset));
    return add_step(tile, sums, first, panel);
}

INLINE void multiply_tile(gemm_tile tile, const nn_gemm_job *job, const char *const *rows,
                          size_t row) {
    ints by_rows[MOST_ROWS * MOST_VECTORS];
    squares sums;
    const char *panel = start_tile(tile, by_rows, job, row);
    UNROLLED for (int r = 0; r < tile.rows; r += 2) {
        UNROLLED for (int v = 0; v < tile.vectors; v++) {
            ints upper = by_rows[r * tile.vectors + v],
                 lower = by_rows[partner(tile, r) * tile.vectors + v];
            sums.of[r / 2][2 * v] = low_halves(upper, lower);
            sums.of[r / 2][2 * v + 1] = high_halves(upper, lower);
        }
    }
    const size_t *segment = job->rows.segment_offsets, *last = segment + job->rows.segment_count;
    do panel = add_steps(tile, &sums, rows, *segment, job->rows.steps, panel);
    while (++segment != last);
    UNROLLED for (int r = 0; r < tile.rows; r++) {
        UNROLLED for (int v = 0; v < tile.vectors; v++) {
            ints left = sums.of[r / 2][2 * v], right = sums.of[r / 2][2 * v + 1];
            by_rows[r * tile.vectors + v] =
                r % 2 ? high_halves(left, right) : low_halves(left, right);
        }
    }
    store_tile(tile, by_rows, job, row);
}
