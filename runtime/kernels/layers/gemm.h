/* The GEMM kernel. A tile of sums stays in registers while each step broadcasts four bytes of every
 * row and multiplies them with a vector of weights: one float, two 16-bit values or four bytes.
 *
 * The including file defines MOST_VECTORS and ROWS_FOR(vectors), and then uses GEMM_KERNEL. */
#pragma once

#include "runtime/kernels/layers/common.h"

enum { MOST_ROWS = 8 };

#define COLUMNS_IN_VECTOR(format) ((format) == NN_GEMM_PAIRS ? LANES / 2 : LANES)

/* Which half is used depends on the format, a constant, and the compiler drops the other. */
typedef struct gemm_sums {
    floats reals[MOST_ROWS * MOST_VECTORS];
    ints integers[MOST_ROWS * MOST_VECTORS];
} gemm_sums;

typedef struct gemm_tile {
    nn_gemm_format format;
    int rows, vectors;
} gemm_tile;

INLINE bool is_quantized(nn_gemm_format format) {
    return format == NN_GEMM_WIDE || format == NN_GEMM_DOT;
}

INLINE size_t weight_vector_bytes(nn_gemm_format format) {
    return format == NN_GEMM_F16 ? VECTOR_BYTES / 2 : VECTOR_BYTES;
}

INLINE void gemm_step(gemm_tile tile, gemm_sums *sums, const char *const *rows, size_t offset,
                      const char *panel) {
    floats weights[MOST_VECTORS];
    UNROLLED for (int v = 0; v < tile.vectors; v++) {
        const char *data = panel + v * weight_vector_bytes(tile.format);
        weights[v] = tile.format == NN_GEMM_F16 ? load_halves(data) : load_floats(data);
    }
    UNROLLED for (int r = 0; r < tile.rows; r++) {
#ifdef HAS_PAIRS
        floats left = broadcast_pair(rows[r] + offset);
#else
        floats left = broadcast(rows[r] + offset);
#endif
        UNROLLED for (int v = 0; v < tile.vectors; v++) {
            floats *real = &sums->reals[r * tile.vectors + v];
            ints *integer = &sums->integers[r * tile.vectors + v];
            switch (tile.format) {
            case NN_GEMM_WIDE: *integer = dot_words(*integer, (ints)left, (ints)weights[v]); break;
#ifdef HAS_DOT_BYTES
            case NN_GEMM_DOT: *integer = dot_bytes(*integer, (ints)left, (ints)weights[v]); break;
#endif
#ifdef HAS_DOT_BFLOATS
            case NN_GEMM_BF16: *real = dot_bfloats(*real, left, weights[v]); break;
#endif
            default: *real = multiply_add(left, weights[v], *real);
            }
        }
    }
}

INLINE const char *gemm_start(gemm_tile tile, gemm_sums *sums, const nn_gemm_job *job, size_t row) {
    const char *panel = job->panel;
#ifdef HAS_PAIRS
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums->reals[i] =
        load_into_pairs(panel + i % tile.vectors * VECTOR_BYTES / 2);
    return panel + tile.vectors * VECTOR_BYTES / 2;
#endif
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) {
        sums->reals[i] = load_floats(panel + i % tile.vectors * VECTOR_BYTES);
        sums->integers[i] = load_ints(panel + i % tile.vectors * VECTOR_BYTES);
    }
    if (tile.format == NN_GEMM_DOT && job->row_terms) {
        UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums->integers[i] =
            wrapping_add(sums->integers[i],
                         (ints)broadcast(job->row_terms + row + i / tile.vectors));
    }
    return panel + (is_quantized(tile.format) ? 2 : 1) * tile.vectors * VECTOR_BYTES;
}

INLINE void gemm_store_floats(gemm_tile tile, floats *sums, const nn_gemm_job *job, size_t row) {
#ifdef HAS_PAIRS
    int whole = (tile.vectors + 1) / 2;
    UNROLLED for (int i = 0; i < tile.rows * whole; i++) {
        const floats *first = sums + i / whole * tile.vectors + i % whole * 2;
        sums[i] = add_pairs(first[0], first[i % whole * 2 + 1 < tile.vectors]);
    }
    tile.vectors = whole;
#endif
    bool are_halves = tile.format == NN_GEMM_F16;
    size_t stride = job->output_stride, last = job->columns - (size_t)(tile.vectors - 1) * LANES;
    size_t vector_bytes = weight_vector_bytes(tile.format);
    if (job->residual) {
        const char *residual = (const char *)job->residual + row * stride;
        UNROLLED for (int r = 0; r < tile.rows; r++, residual += stride) {
            UNROLLED for (int v = 0; v < tile.vectors; v++) sums[r * tile.vectors + v] +=
                load_reals(residual + v * vector_bytes, are_halves,
                           v + 1 < tile.vectors ? LANES : last);
        }
    }
    finish_floats(&job->finish, sums, tile.rows * tile.vectors);
    char *output = (char *)job->output + row * stride;
    UNROLLED for (int r = 0; r < tile.rows; r++, output += stride) {
        UNROLLED for (int v = 0; v < tile.vectors; v++)
            store_reals(output + v * vector_bytes, sums[r * tile.vectors + v], are_halves,
                        v + 1 < tile.vectors ? LANES : last);
    }
}

/* Rows of one or two vectors share the work of packing four. */
INLINE void gemm_store_short_rows(gemm_tile tile, const ints *sums, const nn_gemm_job *job,
                                  char *output, const byte_packer *packer) {
    const char *multipliers = (const char *)job->panel + tile.vectors * VECTOR_BYTES;
    size_t stride = job->output_stride, last = job->columns - (size_t)(tile.vectors - 1) * LANES;
    UNROLLED for (int first = 0; first < tile.rows * tile.vectors; first += 4) {
        int count = (int)fewer(4, (size_t)(tile.rows * tile.vectors - first));
        ints rounded[4];
        UNROLLED for (int i = 0; i < 4; i++) rounded[i] =
            i < count ? rescale(sums[first + i],
                                load_floats(multipliers + i % tile.vectors * VECTOR_BYTES),
                                tile.format == NN_GEMM_WIDE)
                      : rounded[0];
        ints packed = pack_bytes(rounded, packer);
        UNROLLED for (int i = 0; i < count; i += tile.vectors, output += stride) {
            if (tile.vectors == 1)
                store_quarter(output, packed, i, last);
            else
                store_half(output, packed, i / 2, LANES + last);
        }
    }
}

INLINE void gemm_store_bytes(gemm_tile tile, const ints *sums, const nn_gemm_job *job, size_t row) {
    const char *multipliers = (const char *)job->panel + tile.vectors * VECTOR_BYTES;
    size_t stride = job->output_stride, columns = job->columns;
    char *output = (char *)job->output + row * stride;
    byte_packer packer = make_byte_packer(job->finish.bytes);
    if (tile.vectors <= 2) {
        gemm_store_short_rows(tile, sums, job, output, &packer);
        return;
    }
    UNROLLED for (int r = 0; r < tile.rows; r++, output += stride) {
        UNROLLED for (int first = 0; first < tile.vectors; first += 4) {
            ints rounded[4];
            UNROLLED for (int i = 0, v = first; i < 4; i++, v++) rounded[i] =
                v >= tile.vectors ? rounded[i > 1 ? i - 2 : 0]
                                  : rescale(sums[r * tile.vectors + v],
                                            load_floats(multipliers + v * VECTOR_BYTES),
                                            tile.format == NN_GEMM_WIDE);
            store_packed(output + first * LANES, pack_bytes(rounded, &packer),
                         first + 4 < tile.vectors ? VECTOR_BYTES : columns - first * LANES);
        }
    }
}

INLINE void gemm_store_sums(gemm_tile tile, const ints *sums, const nn_gemm_job *job, size_t row) {
    size_t last = job->columns - (size_t)(tile.vectors - 1) * LANES;
    char *output = (char *)job->output + row * job->output_stride;
    UNROLLED for (int r = 0; r < tile.rows; r++, output += job->output_stride) {
        UNROLLED for (int v = 0; v < tile.vectors; v++)
            store_reals(output + v * VECTOR_BYTES, (floats)sums[r * tile.vectors + v], false,
                        v + 1 < tile.vectors ? LANES : last);
    }
}

/* Moves the finished sums to memory. With few registers, the compiler would otherwise find room for
 * the stores' needs by keeping sums in memory all through the loop. */
INLINE void set_aside(gemm_tile tile, const gemm_sums *sums, gemm_sums *kept) {
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) {
        if (is_quantized(tile.format))
            kept->integers[i] = sums->integers[i];
        else
            kept->reals[i] = sums->reals[i];
    }
    __asm__("" : "+m"(*kept));
}

INLINE void gemm_tiles(gemm_tile tile, const nn_gemm_job *job, row_cursor *position, size_t count) {
    row_cursor cursor = *position;
    /* Weights lie in the order of their use, so each step asks for its share of the next panel. */
    size_t step_bytes = tile.vectors * weight_vector_bytes(tile.format);
    size_t panel_bytes = (job->rows.segment_count * job->rows.steps + 1) * step_bytes;
    size_t row_step = VECTOR_BYTES / COLUMNS_IN_VECTOR(tile.format);
    size_t share = fewer(64, (step_bytes * tile.rows - 1) / job->rows.count + 1);
    uintptr_t upcoming =
        (uintptr_t)job->panel + panel_bytes + panel_bytes * cursor.row / job->rows.count;
    for (; count; count--) {
        const char *rows[MOST_ROWS];
        size_t row = cursor.row;
        gemm_sums sums;
        next_rows(&job->rows, &cursor, tile.rows, rows);
        const char *panel = gemm_start(tile, &sums, job, row);
        const size_t *segment = job->rows.segment_offsets,
                     *last = segment + job->rows.segment_count;
        do {
            size_t offset = *segment, end = offset + row_step * job->rows.steps;
            do {
                gemm_step(tile, &sums, rows, offset, panel);
                panel += step_bytes;
                if (tile.vectors > 1 && tile.rows > 1)
                    __builtin_prefetch((const void *)(upcoming += share), 0, 2);
            } while ((offset += row_step) != end);
        } while (++segment != last);
        gemm_sums kept;
        if (!HAS_MASKS) set_aside(tile, &sums, &kept);
        gemm_sums *done = HAS_MASKS ? &sums : &kept;
        if (tile.format == NN_GEMM_WIDE && job->finish.keeps_sums)
            gemm_store_sums(tile, done->integers, job, row);
        else if (is_quantized(tile.format))
            gemm_store_bytes(tile, done->integers, job, row);
        else
            gemm_store_floats(tile, done->reals, job, row);
    }
    *position = cursor;
}

typedef void gemm_tiles_function(const nn_gemm_job *job, row_cursor *position, size_t count);

/* Shares the rows evenly among the fewest tiles, as a short last tile would starve the pipes. */
static inline void gemm_multiply(const nn_gemm_job *job, size_t lanes,
                                 gemm_tiles_function *const table[][MOST_ROWS]) {
    size_t vectors = (job->columns + lanes - 1) / lanes, count = job->rows.count;
    row_cursor cursor = {job->rows.first};
    /* The divisions below would be much of a single row's time. */
    if (count == 1) {
        table[vectors - 1][0](job, &cursor, 1);
        return;
    }
    size_t most = ROWS_FOR(vectors), tiles = (count + most - 1) / most;
    size_t rows = count / tiles, longer = count % tiles;
    if (longer) table[vectors - 1][rows](job, &cursor, longer);
    table[vectors - 1][rows - 1](job, &cursor, tiles - longer);
}

#define GEMM_TILE_FITS(rows, vectors) ((vectors) <= MOST_VECTORS && (rows) <= ROWS_FOR(vectors))
#define GEMM_TILE(name, format, rows, vectors)                                                     \
    NOT_INLINED void name##_##rows##x##vectors(const nn_gemm_job *job, row_cursor *position,       \
                                               size_t count) {                                     \
        if (GEMM_TILE_FITS(rows, vectors))                                                         \
            gemm_tiles((gemm_tile){format, rows, (vectors) <= MOST_VECTORS ? (vectors) : 1}, job,  \
                       position, count);                                                           \
    }
#define GEMM_ENTRY(name, format, rows, vectors)                                                    \
    [(vectors) - 1][(rows) - 1] = name##_##rows##x##vectors,
// clang-format off
#define GEMM_EACH_HEIGHT(X, name, format, v) \
    X(name, format, 1, v) X(name, format, 2, v) X(name, format, 3, v) X(name, format, 4, v) \
    X(name, format, 5, v) X(name, format, 6, v) X(name, format, 7, v) X(name, format, 8, v)
#define GEMM_EACH_TILE(X, name, format) \
    GEMM_EACH_HEIGHT(X, name, format, 1) GEMM_EACH_HEIGHT(X, name, format, 2) \
    GEMM_EACH_HEIGHT(X, name, format, 3) GEMM_EACH_HEIGHT(X, name, format, 4)
// clang-format on

/* Defines the nn_gemm_kernel `kernel`; the remaining arguments are more of its fields. */
#define GEMM_KERNEL(kernel, format, ...)                                                           \
    GEMM_EACH_TILE(GEMM_TILE, kernel, format)                                                      \
    static void kernel##_multiply(const nn_gemm_job *job) {                                        \
        static gemm_tiles_function *const table[][MOST_ROWS] = {                                   \
            GEMM_EACH_TILE(GEMM_ENTRY, kernel, format)};                                           \
        gemm_multiply(job, COLUMNS_IN_VECTOR(format), table);                                      \
    }                                                                                              \
    static const nn_gemm_kernel kernel = {.multiply = kernel##_multiply,                           \
                                          .lanes = COLUMNS_IN_VECTOR(format),                      \
                                          .most_vectors = MOST_VECTORS,                            \
                                          __VA_ARGS__}
