/* Compressed weights times rows of bytes, and the table of all the compressed kernels.
 *
 * The including file defines ISA, its name; VECTORS, those of a panel; TALL_ROWS and TALL_VECTORS,
 * the largest tile; and how to multiply a quad, which is four bytes in each lane:
 *
 *   row_step, load_step(bytes)     a step of a row
 *   with HAS_WIDE_QUADS:
 *     add_quad(sums, weights, step, quad)          adds to 32 bits
 *     HAS_SIGNED_WEIGHTS                           if it takes its 8-bit weights signed
 *   otherwise:
 *     add_narrow_quad(sums, weights, step, quad)   adds to narrow_sums: 8 quads, weights below 16
 *     add_widened(sums, narrow, factor)            adds those to 32 bits
 *
 * With HAS_TALL_STEPS it defines add_tall_steps after this file, for the largest tile. */
#pragma once

#include "runtime/kernels/layers/rounding.h"

typedef struct byte_tile {
    int bits, rows, vectors;
} byte_tile;

enum { MOST_CELLS = TALL_ROWS * TALL_VECTORS };
enum { TALL_PREFETCH_BYTES = (WORDS_BYTES / 2 + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES };
_Static_assert(MOST_CELLS / VECTORS > 1, "A pair of rows must fit the largest tile.");

/* Of each byte of a word: `bits` bits from `shift` on. */
INLINE ints field_of(const char *word, int shift, int bits) {
    typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
    if (shift + bits == 8) return (ints)((bytes)load_ints(word) >> shift);
    return (ints)((unsigned_ints)load_ints(word) >> shift & ((1U << bits) - 1) * 0x01010101U);
}

INLINE ints quad_of(int bits, const char *words, int quad, int vector) {
    int planes = 8 / bits;
    return field_of(words + quad / planes * WORDS_BYTES + vector * VECTOR_BYTES,
                    quad % planes * bits, bits);
}

/* A few rows stream their panel from memory. Many pass over it in tall tiles, each of which asks
 * for a part of the next panel as it goes. */
INLINE void prefetch_step(byte_tile tile, const char *words, uintptr_t *next_panel) {
    if (tile.rows < TALL_ROWS) {
        read_ahead(words, step_bytes(tile.bits));
        return;
    }
    UNROLLED for (size_t i = 0; i < TALL_PREFETCH_BYTES; i += LINE_BYTES)
        __builtin_prefetch((const void *)(*next_panel + i), 0, 2);
    *next_panel += TALL_PREFETCH_BYTES;
}

#ifdef HAS_WIDE_QUADS
INLINE void add_step(byte_tile tile, ints *sums, const char *words, const char *const *rows,
                     size_t at) {
    row_step steps[TALL_ROWS];
    UNROLLED for (int r = 0; r < tile.rows; r++) steps[r] = load_step(rows[r] + at);
    UNROLLED for (int quad = 0; quad < 4; quad++) {
        ints weights[VECTORS];
        UNROLLED for (int v = 0; v < tile.vectors; v++) weights[v] =
            quad_of(tile.bits, words, quad, v);
        UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums[i] =
            add_quad(sums[i], weights[i % tile.vectors], steps[i / tile.vectors], quad);
    }
}

#ifdef HAS_TALL_STEPS
INLINE void add_tall_steps(int bits, ints *sums, const char *words, const char *const *rows,
                           size_t first, size_t end);
#endif

INLINE void add_steps(byte_tile tile, ints *sums, const char *words, const char *const *rows,
                      size_t first, size_t end, uintptr_t *ahead) {
#ifdef HAS_TALL_STEPS
    if (tile.rows == TALL_ROWS) {
        add_tall_steps(tile.bits, sums, words, rows, first, end);
        return;
    }
#endif
    do {
        prefetch_step(tile, words, ahead);
        add_step(tile, sums, words, rows, first * STEP);
        words += step_bytes(tile.bits);
    } while (++first < end);
}
#else
/* A weight of 8 bits is multiplied as two of 4, as its products would overflow the narrow sums. */
INLINE void add_narrow_step(byte_tile tile, narrow_sums *sums, const char *words, int half,
                            const char *const *rows, size_t at) {
    row_step steps[TALL_ROWS];
    UNROLLED for (int r = 0; r < tile.rows; r++) steps[r] = load_step(rows[r] + at);
    UNROLLED for (int quad = 0; quad < 4; quad++) {
        ints weights[VECTORS];
        UNROLLED for (int v = 0; v < tile.vectors; v++) weights[v] =
            tile.bits == 8 ? field_of(words + quad * WORDS_BYTES + v * VECTOR_BYTES, 4 * half, 4)
                           : quad_of(tile.bits, words, quad, v);
        UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums[i] =
            add_narrow_quad(sums[i], weights[i % tile.vectors], steps[i / tile.vectors], quad);
    }
}

INLINE void add_steps(byte_tile tile, ints *sums, const char *words, const char *const *rows,
                      size_t first, size_t end, uintptr_t *ahead) {
    do {
        bool is_pair = first + 1 < end;
        prefetch_step(tile, words, ahead);
        prefetch_step(tile, words + step_bytes(tile.bits), ahead);
        UNROLLED for (int half = 0; half <= tile.bits / 8; half++) {
            narrow_sums narrow[MOST_CELLS] = {0};
            /* Hidden, or the compiler would keep the first half's loads for the second. */
            size_t at = opaque(first * STEP);
            const char *own = (const char *)opaque((uintptr_t)words);
            add_narrow_step(tile, narrow, own, half, rows, at);
            if (__builtin_expect(is_pair, true))
                add_narrow_step(tile, narrow, own + step_bytes(tile.bits), half, rows, at + STEP);
            UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums[i] =
                add_widened(sums[i], narrow[i], half ? 16 : 1);
        }
        words += 2 * step_bytes(tile.bits);
    } while ((first += 2) < end);
}
#endif

INLINE const nn_block_terms *terms_of(const nn_compressed_layout *layout, const char *row) {
    return (const nn_block_terms *)(row + layout->steps * STEP);
}

/* Adds a block's sums to the totals, in units of the rows' scales unless `scales_rows`. */
INLINE void add_block(byte_tile tile, bool has_zeros, bool scales_rows,
                      const nn_compressed_layout *layout, const block_view *block,
                      const nn_block_terms *const *terms, int first, const ints *sums,
                      floats *totals) {
    UNROLLED for (int v = 0; v < tile.vectors; v++) {
        floats scales = load_sized(block->scales, layout->scale_size, first + v), gaps = {0};
        if (has_zeros)
            gaps = (float)WEIGHT_SHIFT(tile.bits) -
                   load_sized(block->zeros, layout->zero_size, first + v);
        UNROLLED for (int r = 0; r < tile.rows; r++) {
            floats sum = __builtin_convertvector(sums[r * tile.vectors + v], floats);
            if (has_zeros) sum = multiply_add(gaps, broadcast(&terms[r]->sum), sum);
            if (scales_rows) sum *= broadcast(&terms[r]->scale);
            floats *total = &totals[r * tile.vectors + v];
            *total = multiply_add(sum, scales, *total);
        }
    }
}

INLINE void multiply_tile(byte_tile tile, bool has_zeros, const nn_compressed_job *job, size_t row,
                          int first) {
    const nn_compressed_layout layout = *job->layout;
    const char *cursor = first_block(tile.bits, job), *rows[TALL_ROWS];
    size_t asked = row / TALL_ROWS * layout.steps * TALL_PREFETCH_BYTES;
    uintptr_t ahead = (uintptr_t)job->panel + layout.panel_bytes + fewer(asked, layout.panel_bytes);
    floats room[MOST_CELLS], *totals = room;
    UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) totals[i] = splat(0);
    UNROLLED for (int r = 0; r < tile.rows; r++) rows[r] =
        (const char *)job->rows + (row + r) * job->row_stride;
    for (size_t index = 0; index < layout.blocks; index++) {
        block_view block = take_block(tile.bits, &layout, &cursor, index * layout.block_steps);
        if (tile.rows < TALL_ROWS) read_ahead(block.scales, WORDS_BYTES);
        const nn_block_terms *terms[TALL_ROWS];
        ints sums[MOST_CELLS];
        UNROLLED for (int r = 0; r < tile.rows; r++) terms[r] = terms_of(&layout, rows[r]) + index;
        UNROLLED for (int i = 0; i < tile.rows * tile.vectors; i++) sums[i] =
            has_zeros ? (ints){0} : (ints)broadcast(&terms[i / tile.vectors]->start);
        add_steps(tile, sums, block.words + first * VECTOR_BYTES, rows, block.first_step,
                  block.end_step, &ahead);
        /* In memory, the totals leave the registers to the sums. */
        if (tile.rows == TALL_ROWS) totals = (floats *)opaque((uintptr_t)totals);
        if (job->has_one_scale)
            add_block(tile, has_zeros, false, &layout, &block, terms, first, sums, totals);
        else
            add_block(tile, has_zeros, true, &layout, &block, terms, first, sums, totals);
    }
    for (int r = 0; r < tile.rows; r++) {
        const nn_block_terms *terms =
            terms_of(&layout, (const char *)job->rows + (row + r) * job->row_stride);
        floats scale = splat(job->has_one_scale ? terms->scale : 1),
               lacking = splat(terms[layout.blocks].scale), results[VECTORS];
        UNROLLED for (int v = 0; v < tile.vectors; v++) results[v] = multiply_add(
            totals[r * tile.vectors + v], scale, lacking * load_sized(job->panel, 4, first + v));
        store_sums(job, row + r, results, first, tile.vectors);
    }
}

INLINE void multiply_rows(byte_tile tile, bool has_zeros, const nn_compressed_job *job,
                          size_t row) {
    int first = 0;
    do multiply_tile(tile, has_zeros, job, row, first);
    while ((first += tile.vectors) < VECTORS && (size_t)first * LANES < job->columns);
}

typedef void tile_function(const nn_compressed_job *job, size_t row);

INLINE void multiply_bytes(const nn_compressed_job *job, tile_function *tall, tile_function *pair,
                           tile_function *single) {
    size_t row = 0;
    for (; row + TALL_ROWS <= job->row_count; row += TALL_ROWS) tall(job, row);
    for (; row + 2 <= job->row_count; row += 2) pair(job, row);
    if (row < job->row_count) single(job, row);
}

/* bench/arm_loops.py finds these functions by their names. */
#define TILE_FUNCTION(name, bits, has_zeros, rows, vectors)                                        \
    NOT_INLINED void name(const nn_compressed_job *job, size_t row) {                              \
        if ((bits) < 16)                                                                           \
            multiply_rows((byte_tile){(bits) < 16 ? (bits) : 8, rows, vectors}, has_zeros, job,    \
                          row);                                                                    \
    }
#define TILE_FUNCTIONS(suffix, bits, has_zeros)                                                    \
    TILE_FUNCTION(tall_##suffix, bits, has_zeros, TALL_ROWS, TALL_VECTORS)                         \
    TILE_FUNCTION(pair_##suffix, bits, has_zeros, 2, VECTORS)                                      \
    TILE_FUNCTION(single_##suffix, bits, has_zeros, 1, VECTORS)

#define FORMAT_FUNCTIONS(code, name, bits)                                                         \
    TILE_FUNCTIONS(bits, bits, false)                                                              \
    TILE_FUNCTIONS(bits##_with_zeros, bits, true)                                                  \
    static void multiply_bytes_##bits(const nn_compressed_job *job) {                              \
        if (job->layout->zero_size)                                                                \
            multiply_bytes(job, tall_##bits##_with_zeros, pair_##bits##_with_zeros,                \
                           single_##bits##_with_zeros);                                            \
        else                                                                                       \
            multiply_bytes(job, tall_##bits, pair_##bits, single_##bits);                          \
    }                                                                                              \
    static void quantize_row_##bits(const nn_compressed_layout *layout, nn_rounding rounding,      \
                                    const float *row, void *bytes) {                               \
        if ((bits) < 16) quantize_row(bits, WEIGHT_SHIFT(bits), layout, rounding, row, bytes);     \
    }                                                                                              \
    static void copy_row_##bits(const nn_compressed_layout *layout, nn_byte_format format,         \
                                float scale, const uint8_t *row, void *bytes) {                    \
        if ((bits) < 16) copy_row(bits, WEIGHT_SHIFT(bits), layout, format, scale, row, bytes);    \
    }                                                                                              \
    static void multiply_row_##bits(const nn_compressed_job *job) {                                \
        multiply_row(bits, job);                                                                   \
    }                                                                                              \
    static void expand_##bits(const nn_compressed_job *job, float *panel) {                        \
        expand(bits, job, panel);                                                                  \
    }
NN_WEIGHT_FORMATS(FORMAT_FUNCTIONS)

#define FORMAT_ENTRY(code, name, bits)                                                             \
    [code] = {bits,                                                                                \
              WEIGHT_SHIFT(bits),                                                                  \
              "f32_by_" name "_row_" ISA,                                                          \
              "f32_by_" name "_gemm_" ISA,                                                         \
              "q8_by_" name "_gemm_" ISA,                                                          \
              multiply_row_##bits,                                                                 \
              expand_##bits,                                                                       \
              multiply_bytes_##bits,                                                               \
              quantize_row_##bits,                                                                 \
              copy_row_##bits},

/* The initializer of the instruction set's nn_compressed_kernels. */
#define COMPRESSED_KERNELS {WIDTH, {NN_WEIGHT_FORMATS(FORMAT_ENTRY)}, round_row}
