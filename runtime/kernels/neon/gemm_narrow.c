/* The baseline's 8-bit GEMM. Bytes multiply twice as fast as 16-bit values, and two of their
 * products fit in 16 bits unless a weight is -128. */
#include "runtime/kernels/neon/vector.h"

#define FORMAT NN_GEMM_DOT
#define MOST_VECTORS 4
#define ROWS_FOR(vectors) ((vectors) > 2 ? 4 : 6)

#include "runtime/kernels/layers/staging.h"
#include "runtime/kernels/neon/row_sums.h"

enum { STEP_BYTES = 2, WEIGHT_BYTES = LANES * STEP_BYTES };

/* Multiplies the weights that lie `at` bytes in, to start `products` or add to them. */
INLINE void multiply_bytes(ints *products, bool starts, const ints *weights, int at, ints pair) {
    ints factors = weights[at / VECTOR_BYTES];
    if (starts && at % VECTOR_BYTES)
        __asm__ volatile("smull2 %0.8h, %1.16b, %2.16b"
                         : "=w"(*products)
                         : "w"(factors), "w"(pair));
    else if (starts)
        __asm__ volatile("smull %0.8h, %1.8b, %2.8b" : "=w"(*products) : "w"(factors), "w"(pair));
    else if (at % VECTOR_BYTES)
        ACCUMULATE("smlal2 %0.8h, %1.16b, %2.16b", *products, factors, pair);
    else
        ACCUMULATE("smlal %0.8h, %1.8b, %2.8b", *products, factors, pair);
}

/* One step of a row, in every lane. */
INLINE ints next_pair(const char **row) {
    ints pair;
    __asm__ volatile("ld1r {%0.8h}, [%1], 2" : "=w"(pair), "+r"(*row) : : "memory");
    return pair;
}

INLINE void widen_into(gemm_tile tile, ints *sums, const ints *products) {
    UNROLLED for (int v = 0; v < tile.vectors;
                  v++) __asm__ volatile("sadalp %0.4s, %1.8h" : "+w"(sums[v]) : "w"(products[v]));
}

/* `steps` is 1 or 2. Each row's products are added amid the next row's, so that nothing waits. */
INLINE const char *add_steps(gemm_tile tile, ints *sums, const char **rows, int steps,
                             const char *panel) {
    int bytes = steps * tile.vectors * WEIGHT_BYTES;
    ints weights[MOST_VECTORS], products[MOST_ROWS][MOST_VECTORS], pairs[2];
    load_two(weights, panel, 0, bytes), load_two(weights, panel, 2, bytes);
    UNROLLED for (int step = 0; step < steps; step++) pairs[step] = next_pair(&rows[0]);
    UNROLLED for (int r = 0; r < tile.rows; r++) {
        UNROLLED for (int step = 0; step < steps; step++) {
            UNROLLED for (int v = 0; v < tile.vectors; v++)
                multiply_bytes(&products[r][v], step == 0, weights,
                               (step * tile.vectors + v) * WEIGHT_BYTES, pairs[step]);
            if (r + 1 < tile.rows) pairs[step] = next_pair(&rows[r + 1]);
            if (r && !step) widen_into(tile, sums + (r - 1) * tile.vectors, products[r - 1]);
        }
    }
    widen_into(tile, sums + (tile.rows - 1) * tile.vectors, products[tile.rows - 1]);
    return panel + bytes;
}

INLINE void multiply_tile(gemm_tile tile, const nn_gemm_job *job, const char *const *rows,
                          size_t row) {
    ints sums[MOST_ROWS * MOST_VECTORS];
    const char *panel = start_tile(tile, sums, job, row);
    const size_t *segment = job->rows.segment_offsets, *last = segment + job->rows.segment_count;
    do {
        const char *next[MOST_ROWS];
        UNROLLED for (int r = 0; r < tile.rows; r++) next[r] = rows[r] + *segment;
        for (size_t left = job->rows.steps / 2; left; left--)
            panel = add_steps(tile, sums, next, 2, panel);
        if (job->rows.steps % 2) panel = add_steps(tile, sums, next, 1, panel);
    } while (++segment != last);
    store_tile(tile, sums, job, row);
}

const nn_gemm_kernel nn_neon_gemm_narrow =
    TILED_KERNEL(.name = "q8_gemm_4x16c2_neon", .rows = NN_NUMBER_I8, .weights = NN_NUMBER_I8,
                 .depth_step = 2, .stage = stage_bytes, .sum_rows = sum_rows,
                 .needs_symmetric_weights = true);
