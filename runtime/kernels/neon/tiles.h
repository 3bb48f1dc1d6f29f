/* What every NEON GEMM shares: the walk over a job's rows, and the table of its tiles.
 *
 * The including file defines FORMAT, MOST_VECTORS, ROWS_FOR(vectors) and then multiply_tile.
 * With HAS_SPLIT_TILES, its full tiles have a second form for the smallest cores. */
#pragma once

#include "runtime/kernels/neon/vector.h"

#include "runtime/kernels/math/staging.h"
#include "runtime/kernels/neon/cores.h"
#include "runtime/kernels/neon/neon.h"
#include "runtime/kernels/neon/tile_ends.h"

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

#ifndef HAS_SPLIT_TILES
#define HAS_SPLIT_TILES 0
#endif
#define HAS_SPLIT_TILE(vectors) (HAS_SPLIT_TILES && (vectors) > 1)

/* bench/arm_loops.py finds these functions by their names. */
#define TILE_FUNCTION(name, rows, vectors, splits)                                                 \
    static void name##_of_##vectors(const nn_gemm_job *job, row_cursor *position, size_t count) {  \
        if ((vectors) <= MOST_VECTORS && (!(splits) || HAS_SPLIT_TILE(vectors)))                   \
            multiply_tiles((gemm_tile){rows, fewer(vectors, MOST_VECTORS), splits}, job, position, \
                           count);                                                                 \
    }
#define TILE_FUNCTIONS(vectors)                                                                    \
    TILE_FUNCTION(tile, ROWS_FOR(vectors), vectors, false)                                         \
    TILE_FUNCTION(split_tile, ROWS_FOR(vectors), vectors, true)                                    \
    TILE_FUNCTION(pair, 2, vectors, false) TILE_FUNCTION(row, 1, vectors, false)
#define TILE_ENTRY(vectors)                                                                        \
    {{tile_of_##vectors, split_tile_of_##vectors}, pair_of_##vectors, row_of_##vectors},
#define EACH_WIDTH(X) X(1) X(2) X(3) X(4) X(5) X(6)

EACH_WIDTH(TILE_FUNCTIONS)

typedef void tiles_function(const nn_gemm_job *job, row_cursor *position, size_t count);

/* Two rows are enough to fill the pipes, so the few left over need no tiles of other heights. */
static void multiply_rows(const nn_gemm_job *job, size_t vectors, row_cursor *cursor,
                          size_t count) {
    static const struct {
        tiles_function *tiles[2], *pairs, *row;
    } table[] = {EACH_WIDTH(TILE_ENTRY)};
    size_t rows = ROWS_FOR(vectors), left = count % rows;
    if (count >= rows)
        table[vectors - 1].tiles[HAS_SPLIT_TILE(vectors) && nn_neon_splits_loads()](job, cursor,
                                                                                    count / rows);
    if (left >= 2) table[vectors - 1].pairs(job, cursor, left / 2);
    if (left % 2) table[vectors - 1].row(job, cursor, 1);
}

static void copy_rows(char *to, size_t to_stride, const char *from, size_t from_stride, size_t rows,
                      size_t bytes) {
    for (; rows; rows--, to += to_stride, from += from_stride)
        if (bytes <= 64)
            stage_out(to, from, bytes);
        else
            memcpy(to, from, bytes);
}

/* Tiles write whole vectors, so a panel that ends within one goes through a buffer. */
static void multiply_partial(const nn_gemm_job *job, size_t vectors) {
    enum { ROWS = 60, STRIDE = MOST_VECTORS * VECTOR_BYTES }; /* Every tile's height divides it. */
    _Alignas(VECTOR_BYTES) char buffer[ROWS * STRIDE];
    nn_gemm_job part = *job;
    part.output = buffer, part.output_stride = STRIDE;
    if (job->residual) part.residual = memset(buffer, 0, fewer(ROWS, job->rows.count) * STRIDE);
    row_cursor cursor = {job->rows.first};
    for (size_t row = 0; row < job->rows.count; row += ROWS, cursor.row = 0) {
        size_t count = fewer(ROWS, job->rows.count - row), offset = row * job->output_stride,
               bytes = job->columns * (keeps_sums(job) ? sizeof(int32_t) : OUTPUT_BYTES);
        if (job->row_terms) part.row_terms = job->row_terms + row;
        if (job->residual)
            copy_rows(buffer, STRIDE, (const char *)job->residual + offset, job->output_stride,
                      count, bytes);
        multiply_rows(&part, vectors, &cursor, count);
        copy_rows((char *)job->output + offset, job->output_stride, buffer, STRIDE, count, bytes);
    }
}

static void multiply(const nn_gemm_job *job) {
    size_t whole = job->columns / COLUMNS_PER_VECTOR;
    if (job->columns % COLUMNS_PER_VECTOR)
        multiply_partial(job, whole + 1);
    else
        multiply_rows(job, whole, &(row_cursor){job->rows.first}, job->rows.count);
}

/* An nn_gemm_kernel's initializer; the arguments are more of its fields. */
#define TILED_KERNEL(...)                                                                          \
    {.multiply = multiply, .lanes = COLUMNS_PER_VECTOR, .most_vectors = MOST_VECTORS, __VA_ARGS__}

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

/* Sixteen bytes, or the first eight. Like the multiplications, it stays where it is written. */
INLINE ints load_in_order(const void *base, size_t offset, bool only_half) {
    ints loaded;
    if (only_half)
        __asm__ volatile("ldr %d0, [%1, %2]" : "=w"(loaded) : "r"(base), "ri"(offset));
    else
        __asm__ volatile("ldr %q0, [%1, %2]" : "=w"(loaded) : "r"(base), "ri"(offset));
    return loaded;
}

/* Vectors `index` and the next, likewise. */
INLINE void load_two_in_order(const char *base, int index, ints *first, ints *second) {
#ifdef NNAPID_PLAIN_KERNELS
    *first = load_ints(base + index * VECTOR_BYTES),
    *second = load_ints(base + (index + 1) * VECTOR_BYTES);
#else
    __asm__ volatile("ldp %q0, %q1, [%2, %3]"
                     : "=w"(*first), "=w"(*second)
                     : "r"(base), "i"(index * VECTOR_BYTES));
#endif
}
