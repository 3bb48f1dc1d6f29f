/* What every NEON GEMM shares: the walk over a job's rows, and the table of its tiles.
 *
 * The including file defines FORMAT, MOST_VECTORS, ROWS_FOR(vectors) and then multiply_tile. */
#pragma once

#include "runtime/kernels/neon/vector.h"

#include "runtime/kernels/layers/gemm.h"
#include "runtime/kernels/neon/neon.h"

enum { COLUMNS_PER_VECTOR = FORMAT == NN_GEMM_HALF_SUMS ? 2 * LANES : LANES };

/* Computes and stores the tile of `rows`, the first of which is the job's row number `row`. */
INLINE void multiply_tile(gemm_tile tile, const nn_gemm_job *job, const char *const *rows,
                          size_t row);

INLINE void multiply_tiles(gemm_tile tile, const nn_gemm_job *job, row_cursor *position,
                           size_t count) {
    row_cursor cursor = *position;
    for (; count; count--) {
        const char *rows[MOST_ROWS];
        size_t row = cursor.row;
        next_rows(&job->rows, &cursor, tile.rows, rows);
        multiply_tile(tile, job, rows, row);
    }
    *position = cursor;
}

/* bench/arm_loops.py finds these functions by their names. */
#define TILE_FUNCTION(name, rows, vectors)                                                         \
    static void name##_of_##vectors(const nn_gemm_job *job, row_cursor *position, size_t count) {  \
        if ((vectors) <= MOST_VECTORS)                                                             \
            multiply_tiles((gemm_tile){FORMAT, rows, fewer(vectors, MOST_VECTORS)}, job, position, \
                           count);                                                                 \
    }
#define TILE_FUNCTIONS(vectors)                                                                    \
    TILE_FUNCTION(tile, ROWS_FOR(vectors), vectors)                                                \
    TILE_FUNCTION(pair, 2, vectors) TILE_FUNCTION(row, 1, vectors)
#define TILE_ENTRY(vectors) {tile_of_##vectors, pair_of_##vectors, row_of_##vectors},
#define EACH_WIDTH(X) X(1) X(2) X(3) X(4) X(5) X(6)

EACH_WIDTH(TILE_FUNCTIONS)

/* Two rows are enough to fill the pipes, so the few left over need no tiles of other heights. */
static void multiply(const nn_gemm_job *job) {
    static const struct {
        gemm_tiles_function *tiles, *pairs, *row;
    } table[] = {EACH_WIDTH(TILE_ENTRY)};
    size_t vectors = (job->columns + COLUMNS_PER_VECTOR - 1) / COLUMNS_PER_VECTOR;
    size_t rows = ROWS_FOR(vectors), left = job->rows.count % rows;
    row_cursor cursor = {job->rows.first};
    if (job->rows.count >= rows) table[vectors - 1].tiles(job, &cursor, job->rows.count / rows);
    if (left >= 2) table[vectors - 1].pairs(job, &cursor, left / 2);
    if (left % 2) table[vectors - 1].row(job, &cursor, 1);
}

/* An nn_gemm_kernel's initializer; the arguments are more of its fields. */
#define TILED_KERNEL(...)                                                                          \
    {.multiply = multiply, .lanes = COLUMNS_PER_VECTOR, .most_vectors = MOST_VECTORS, __VA_ARGS__}

/* These two start and end a tile with 32-bit sums of either kind, as plain bits. */
INLINE const char *start_tile(gemm_tile tile, ints *sums, const nn_gemm_job *job, size_t row) {
    gemm_sums start;
    const char *weights = gemm_start(tile, &start, job, row);
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums[i] = start.integers[i];
    return weights;
}

INLINE void store_tile(gemm_tile tile, const ints *sums, const nn_gemm_job *job, size_t row) {
    if (is_quantized(tile.format)) {
        gemm_store_bytes(tile, sums, job, row);
        return;
    }
    floats reals[MOST_ROWS * MOST_VECTORS];
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) reals[i] = (floats)sums[i];
    gemm_store_floats(tile, reals, job, row);
}

/* Vectors `index` and the next, of the `bytes` at `panel`, as far as those reach. */
INLINE void load_two(ints *weights, const char *panel, int index, int bytes) {
    UNROLLED for (int i = index; i < index + 2; i++) {
        const uint8_t *data = (const uint8_t *)panel + i * VECTOR_BYTES;
        if ((i + 1) * VECTOR_BYTES <= bytes)
            weights[i] = load_ints(data);
        else if (i * VECTOR_BYTES < bytes)
            weights[i] = load_low_half(data);
    }
}
