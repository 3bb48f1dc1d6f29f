/* Reduces a copy between two views to the fewest loops around the longest contiguous runs. */
#include <stdlib.h>
#include <string.h>

#include "runtime/ops/view.h"

typedef struct loop {
    size_t count;
    ptrdiff_t to, from;
} loop;

/* loops[0] is the innermost. The first two always exist and make up a plane. */
typedef struct loop_nest {
    size_t run; /* Bytes that are contiguous on both sides. */
    uint32_t depth;
    loop loops[2 * NN_MAX_RANK];
} loop_nest;

enum {
    SHORT_LOOP = 8,
    /* A square tile of this side keeps the cache lines of a transposed plane's both sides live. */
    TILE_SIDE = 32,
    LONG_ROW_BYTES = 64,
    /* Repeats are copied from no further back than this, so that the source stays in cache. */
    REPEAT_WINDOW_BYTES = 8192,
};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static void swap_loops(loop *a, loop *b) {
    loop kept = *a;
    *a = *b;
    *b = kept;
}

static void order_by_destination(loop_nest *nest) {
    loop *loops = nest->loops;
    for (uint32_t next = 1; next < nest->depth; next++)
        for (uint32_t i = next; i > 0 && labs(loops[i].to) < labs(loops[i - 1].to); i--)
            swap_loops(&loops[i], &loops[i - 1]);
}

static void merge_contiguous_loops(loop_nest *nest) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < nest->depth; i++) {
        loop outer = nest->loops[i];
        loop inner = kept ? nest->loops[kept - 1] : (loop){nest->run, 1, 1};
        ptrdiff_t count = (ptrdiff_t)inner.count;
        if (outer.to != inner.to * count || outer.from != inner.from * count)
            nest->loops[kept++] = outer;
        else if (kept)
            nest->loops[kept - 1].count *= outer.count;
        else
            nest->run *= outer.count;
    }
    nest->depth = kept;
    while (nest->depth < 2) nest->loops[nest->depth++] = (loop){1, 0, 0};
}

/* Brings the loop that reads contiguously into the plane, beside the one that writes so. */
static void choose_plane(loop_nest *nest) {
    for (uint32_t i = 2; i < nest->depth; i++)
        if (nest->loops[i].from == (ptrdiff_t)nest->run)
            swap_loops(&nest->loops[1], &nest->loops[i]);
}

/* Inlined so that each constant `run` becomes plain loads and stores. */
static inline __attribute__((always_inline)) void copy_runs(char *to, const char *from, loop rows,
                                                            loop columns, size_t run) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row++)
        for (ptrdiff_t column = 0; column < (ptrdiff_t)columns.count; column++)
            memcpy(to + row * rows.to + column * columns.to,
                   from + row * rows.from + column * columns.from, run);
}

static void copy_tile(char *to, const char *from, loop rows, loop columns, size_t run) {
    if (columns.count < SHORT_LOOP && rows.count > columns.count) swap_loops(&rows, &columns);
    switch (run) {
    case 1: copy_runs(to, from, rows, columns, 1); break;
    case 2: copy_runs(to, from, rows, columns, 2); break;
    case 4: copy_runs(to, from, rows, columns, 4); break;
    case 8: copy_runs(to, from, rows, columns, 8); break;
    case 16: copy_runs(to, from, rows, columns, 16); break;
    case 32: copy_runs(to, from, rows, columns, 32); break;
    default: copy_runs(to, from, rows, columns, run);
    }
}

typedef uint32_t four_words __attribute__((vector_size(16), aligned(1)));

/* A tile of 4-byte runs whose sides are multiples of 4, transposed in registers. */
static void transpose_words(char *to, const char *from, loop rows, loop columns) {
    for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row += 4) {
        for (ptrdiff_t column = 0; column < (ptrdiff_t)columns.count; column += 4) {
            const char *source = from + row * rows.from + column * columns.from;
            four_words a = *(const four_words *)source;
            four_words b = *(const four_words *)(source + columns.from);
            four_words c = *(const four_words *)(source + 2 * columns.from);
            four_words d = *(const four_words *)(source + 3 * columns.from);
            four_words ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
            four_words ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
            four_words cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
            four_words cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
            char *target = to + row * rows.to + column * columns.to;
            *(four_words *)target = __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5);
            *(four_words *)(target + rows.to) = __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7);
            target += 2 * rows.to;
            *(four_words *)target = __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5);
            *(four_words *)(target + rows.to) =
                __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7);
        }
    }
}

/* Three planes of 4-byte runs, whose length is a multiple of 4, woven into one: NCHW colours. */
static void interleave_three_words(four_words *to, const char *from, size_t length,
                                   ptrdiff_t plane) {
    for (size_t done = 0; done < length; done += 4, from += sizeof(four_words)) {
        four_words a = *(const four_words *)from, b = *(const four_words *)(from + plane);
        four_words c = *(const four_words *)(from + 2 * plane);
        four_words ab = __builtin_shufflevector(a, b, 0, 2, 4, 6);
        four_words bc = __builtin_shufflevector(b, c, 1, 3, 5, 7);
        four_words ca = __builtin_shufflevector(c, a, 0, 2, 5, 7);
        *to++ = __builtin_shufflevector(ab, ca, 0, 2, 4, 6);
        *to++ = __builtin_shufflevector(bc, ab, 0, 2, 5, 7);
        *to++ = __builtin_shufflevector(ca, bc, 1, 3, 5, 7);
    }
}

static void copy_in_tiles(char *to, const char *from, loop rows, loop columns, size_t run) {
    bool transposes_words = run == 4 && columns.to == 4 && rows.from == 4;
    size_t height = columns.count < SHORT_LOOP ? SHORT_LOOP * TILE_SIDE : TILE_SIDE;
    size_t width = rows.count < SHORT_LOOP ? SHORT_LOOP * TILE_SIDE : TILE_SIDE;
    for (size_t row = 0; row < rows.count; row += height) {
        for (size_t column = 0; column < columns.count; column += width) {
            loop down = {smaller(height, rows.count - row), rows.to, rows.from};
            loop across = {smaller(width, columns.count - column), columns.to, columns.from};
            char *target = to + (ptrdiff_t)row * rows.to + (ptrdiff_t)column * columns.to;
            const char *source =
                from + (ptrdiff_t)row * rows.from + (ptrdiff_t)column * columns.from;
            if (transposes_words && down.count % 4 == 0 && across.count % 4 == 0)
                transpose_words(target, source, down, across);
            else if (transposes_words && down.count % 4 == 0 && across.count == 3 && down.to == 12)
                interleave_three_words((four_words *)target, source, down.count, across.from);
            else
                copy_tile(target, source, down, across, run);
        }
    }
}

static void repeat_run(char *to, const char *from, size_t run, size_t bytes) {
    if (memcmp(from, from + 1, run - 1) == 0) {
        memset(to, *from, bytes);
        return;
    }
    memcpy(to, from, run);
    for (size_t done = run, window = run; done < bytes;) {
        size_t length = smaller(window, bytes - done);
        memcpy(to + done, to, length);
        done += length;
        if (window < REPEAT_WINDOW_BYTES) window = done;
    }
}

static void copy_plane(char *to, const char *from, loop rows, loop columns, size_t run) {
    size_t row_bytes = columns.count * run;
    if (columns.from == 0 && columns.to == (ptrdiff_t)run && row_bytes >= LONG_ROW_BYTES) {
        for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row++)
            repeat_run(to + row * rows.to, from + row * rows.from, run, row_bytes);
    } else if (rows.count > 1 && run < LONG_ROW_BYTES) {
        copy_in_tiles(to, from, rows, columns, run);
    } else {
        copy_tile(to, from, rows, columns, run);
    }
}

static void run_loops(const loop_nest *nest, uint32_t level, char *to, const char *from) {
    loop outer = nest->loops[level];
    if (level == 1) {
        copy_plane(to, from, outer, nest->loops[0], nest->run);
        return;
    }
    for (ptrdiff_t i = 0; i < (ptrdiff_t)outer.count; i++)
        run_loops(nest, level - 1, to + i * outer.to, from + i * outer.from);
}

void nn_copy_view(const nn_view *to, const nn_view *from) {
    loop_nest nest = {.run = to->element_size};
    for (uint32_t axis = to->rank; axis-- > 0;) {
        loop along = {to->axes[axis].count, to->axes[axis].stride, from->axes[axis].stride};
        if (along.count == 0) return;
        if (along.count > 1) nest.loops[nest.depth++] = along;
    }
    order_by_destination(&nest);
    merge_contiguous_loops(&nest);
    choose_plane(&nest);
    run_loops(&nest, nest.depth - 1, to->data + to->offset, from->data + from->offset);
}
