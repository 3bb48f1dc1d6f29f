/* How a GEMM tile starts from its panel's header, and how its sums are stored. Sums of any kind are
 * held as plain bits. */
#pragma once

#include <math.h>

#include "runtime/kernels/neon/requantize.h"

// NOLINTBEGIN(misc-redundant-expression): FORMAT differs between the including files.
enum {
    MOST_ROWS = 6,
    COLUMNS_PER_VECTOR = FORMAT == NN_GEMM_HALF_SUMS ? 2 * LANES : LANES,
    TAKES_ROW_TERMS = FORMAT == NN_GEMM_DOT,
    IS_QUANTIZED = FORMAT == NN_GEMM_WIDE || FORMAT == NN_GEMM_DOT,
    STORES_HALVES = FORMAT == NN_GEMM_F16 || FORMAT == NN_GEMM_HALF_SUMS,
    OUTPUT_BYTES = IS_QUANTIZED    ? 1
                   : STORES_HALVES ? 2
                                   : 4,
};
// NOLINTEND(misc-redundant-expression)

/* All constants. */
typedef struct gemm_tile {
    int rows, vectors;
    bool splits_loads; /* See cores.h. */
} gemm_tile;

/* Ends the work on a row's sums, before the compiler starts more than it has registers for. */
INLINE void settle_row(gemm_tile tile, ints *row) {
    UNROLLED for (int v = 0; v < tile.vectors; v++) __asm__ volatile("" : "+w"(row[v]));
}

/* Returns the panel's weights. Each row loads the bias anew, as a copy would take a vector pipe. */
INLINE const char *start_tile(gemm_tile tile, ints *sums, const nn_gemm_job *job, size_t row) {
    uintptr_t bias = (uintptr_t)job->panel;
    UNROLLED for (int r = 0; r < tile.rows; r++, bias = opaque(bias)) {
        UNROLLED for (int v = 0; v < tile.vectors; v++) sums[r * tile.vectors + v] =
            load_ints((const char *)bias + v * VECTOR_BYTES);
    }
    if (TAKES_ROW_TERMS && job->row_terms) {
        UNROLLED for (int r = 0; r < tile.rows; r++) {
            ints term = vld1q_dup_s32(job->row_terms + row + r), *line = sums + r * tile.vectors;
            UNROLLED for (int v = 0; v < tile.vectors; v++) line[v] = wrapping_add(line[v], term);
            settle_row(tile, line);
        }
    }
    return (const char *)job->panel + (IS_QUANTIZED ? 2 : 1) * tile.vectors * VECTOR_BYTES;
}

INLINE void store_byte_rows(gemm_tile tile, const ints *sums, const nn_gemm_job *job, size_t row,
                            bool is_plain) {
    const char *header = (const char *)job->panel + tile.vectors * VECTOR_BYTES;
    size_t stride = job->output_stride;
    uint8_t *output = (uint8_t *)job->output + row * stride;
    requantizer how = requantizer_of(job->finish.bytes, is_plain);
    UNROLLED for (int r = 0; r < tile.rows; r++, output += stride) {
        UNROLLED for (int first = 0; first < tile.vectors; first += 4) {
            int count = tile.vectors - first < 4 ? tile.vectors - first : 4;
            floats multipliers[4];
            UNROLLED for (int i = 0; i < count; i++) multipliers[i] =
                load_floats(header + (first + i) * VECTOR_BYTES);
            uint8x16_t bytes =
                requantize(&how, sums + r * tile.vectors + first, multipliers, count);
            uint8_t *to = output + first * LANES;
            if (count == 4) vst1q_u8(to, bytes);
            if (count & 2) vst1_u8(to, vget_low_u8(bytes));
            if (count & 1)
                memcpy(to + (count - 1) * LANES, &(int32_t){((ints)bytes)[count - 1]}, LANES);
        }
    }
}

/* Replaces each of the tile's sums, `x`, with `result`, which may use its row `r` and vector `v`.
 */
#define UPDATE_SUMS(type, result)                                                                  \
    UNROLLED for (int r = 0; r < tile.rows; r++) {                                                 \
        UNROLLED for (int v = 0; v < tile.vectors; v++) {                                          \
            type x = (type)sums[r * tile.vectors + v];                                             \
            sums[r * tile.vectors + v] = (ints)(result);                                           \
        }                                                                                          \
        settle_row(tile, sums + r * tile.vectors);                                                 \
    }

INLINE void store_real_rows(gemm_tile tile, ints *sums, const nn_gemm_job *job, size_t row) {
    size_t stride = job->output_stride, vector_bytes = (size_t)LANES * OUTPUT_BYTES;
    if (job->residual) {
        const char *residual = (const char *)job->residual + row * stride;
        UPDATE_SUMS(floats,
                    x + load_reals(residual + r * stride + v * vector_bytes, STORES_HALVES, LANES))
    }
    if (job->finish.is_hard_swish) {
        UPDATE_SUMS(floats, hard_swish(x))
    } else if (job->finish.clamps) {
        floats lowest = splat(job->finish.lowest), highest = splat(job->finish.highest);
        UPDATE_SUMS(floats, at_least(x, lowest))
        if (highest[0] != INFINITY) UPDATE_SUMS(floats, at_most(x, highest))
    }
    char *output = (char *)job->output + row * stride;
    UNROLLED for (int r = 0; r < tile.rows; r++, output += stride) {
        UNROLLED for (int v = 0; v < tile.vectors; v++) {
            if (STORES_HALVES)
                store_halves(output + v * vector_bytes, (floats)sums[r * tile.vectors + v]);
            else
                vst1q_u8((uint8_t *)output + v * vector_bytes,
                         (uint8x16_t)sums[r * tile.vectors + v]);
        }
    }
}

INLINE bool keeps_sums(const nn_gemm_job *job) {
    return IS_QUANTIZED && !TAKES_ROW_TERMS && job->finish.keeps_sums;
}

INLINE void store_sum_rows(gemm_tile tile, const ints *sums, const nn_gemm_job *job, size_t row) {
    char *output = (char *)job->output + row * job->output_stride;
    UNROLLED for (int r = 0; r < tile.rows; r++, output += job->output_stride) {
        UNROLLED for (int v = 0; v < tile.vectors; v++)
            store_floats(output + v * VECTOR_BYTES, (floats)sums[r * tile.vectors + v]);
    }
}

/* It writes whole vectors. */
INLINE void store_tile(gemm_tile tile, ints *sums, const nn_gemm_job *job, size_t row) {
    if (!IS_QUANTIZED)
        store_real_rows(tile, sums, job, row);
    else if (keeps_sums(job))
        store_sum_rows(tile, sums, job, row);
    else if (is_plain_signed(job->finish.bytes))
        store_byte_rows(tile, sums, job, row, true);
    else
        store_byte_rows(tile, sums, job, row, false);
}
