/* The kernels for compressed weights on SMMLA, and on SDOT for the few rows that are left over. */
#include "runtime/kernels/neon/dot_quads.h"

#define ISA "neon_i8mm"
#define VECTORS 4
#define TALL_ROWS 8
#define TALL_VECTORS 2
#define HAS_TALL_STEPS 1

#include "runtime/kernels/layers/compressed.h"

enum { ROW_PAIRS = TALL_ROWS / 2, COLUMN_PAIRS = 2 * TALL_VECTORS };

/* Each of the instruction's sums is a square of two rows by two columns. This turns two vectors of
 * rows into two such squares, and back. */
INLINE void swap_halves(ints first, ints second, ints *low, ints *high) {
    *low = (ints)vzip1q_s64((int64x2_t)first, (int64x2_t)second);
    *high = (ints)vzip2q_s64((int64x2_t)first, (int64x2_t)second);
}

INLINE void add_half_step(int bits, ints squares[][COLUMN_PAIRS], const char *words,
                          const char *const *rows, size_t at, int half) {
    ints columns[COLUMN_PAIRS];
    UNROLLED for (int v = 0; v < TALL_VECTORS; v++) {
        ints early = quad_of(bits, words, 2 * half, v);
        ints late = quad_of(bits, words, 2 * half + 1, v);
        columns[2 * v] = vzip1q_s32(early, late);
        columns[2 * v + 1] = vzip2q_s32(early, late);
    }
    UNROLLED for (int r = 0; r < ROW_PAIRS; r++) {
        int8x16_t pair = vcombine_s8(vld1_s8((const int8_t *)rows[2 * r] + at + 8 * half),
                                     vld1_s8((const int8_t *)rows[2 * r + 1] + at + 8 * half));
        UNROLLED for (int c = 0; c < COLUMN_PAIRS; c++)
            ACCUMULATE("smmla %0.4s, %1.16b, %2.16b", squares[r][c], pair, columns[c]);
    }
}

INLINE void add_tall_steps(int bits, ints *sums, const char *words, const char *const *rows,
                           size_t first, size_t end) {
    ints squares[ROW_PAIRS][COLUMN_PAIRS];
    UNROLLED for (int i = 0; i < ROW_PAIRS * TALL_VECTORS; i++) {
        int r = i / TALL_VECTORS, v = i % TALL_VECTORS;
        swap_halves(sums[2 * r * TALL_VECTORS + v], sums[(2 * r + 1) * TALL_VECTORS + v],
                    &squares[r][2 * v], &squares[r][2 * v + 1]);
    }
    do {
        UNROLLED for (int half = 0; half < 2; half++)
            add_half_step(bits, squares, words, rows, first * STEP, half);
        words += step_bytes(bits);
    } while (++first < end);
    UNROLLED for (int i = 0; i < ROW_PAIRS * TALL_VECTORS; i++) {
        int r = i / TALL_VECTORS, v = i % TALL_VECTORS;
        swap_halves(squares[r][2 * v], squares[r][2 * v + 1], &sums[2 * r * TALL_VECTORS + v],
                    &sums[(2 * r + 1) * TALL_VECTORS + v]);
    }
}

const nn_compressed_kernels nn_compressed_neon_i8mm = COMPRESSED_KERNELS;
