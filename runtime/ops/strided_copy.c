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

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

enum {
    VECTOR_BYTES = 16,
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
INLINE void copy_runs(char *to, const char *from, loop rows, loop columns, size_t run) {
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

typedef uint8_t sixteen_bytes __attribute__((vector_size(VECTOR_BYTES), aligned(1)));
typedef uint16_t eight_halves __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t four_words __attribute__((vector_size(VECTOR_BYTES), aligned(1)));

/* Takes runs from `a` and `b` in turn, into two vectors. */
INLINE void zip(sixteen_bytes a, sixteen_bytes b, size_t run, sixteen_bytes *zipped) {
#define ZIP(type, ...) (sixteen_bytes) __builtin_shufflevector((type)a, (type)b, __VA_ARGS__)
    if (run == 4) {
        zipped[0] = ZIP(four_words, 0, 4, 1, 5);
        zipped[1] = ZIP(four_words, 2, 6, 3, 7);
    } else if (run == 2) {
        zipped[0] = ZIP(eight_halves, 0, 8, 1, 9, 2, 10, 3, 11);
        zipped[1] = ZIP(eight_halves, 4, 12, 5, 13, 6, 14, 7, 15);
    } else {
        zipped[0] = ZIP(sixteen_bytes, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        zipped[1] =
            ZIP(sixteen_bytes, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
#undef ZIP
}

/* Transposes a vector's worth of rows of `width` columns, a power of 2, by zipping them over and
 * over. Where a row is shorter than a vector, the rows must follow each other. */
INLINE void transpose_block(char *to, const char *from, loop rows, loop columns, size_t run,
                            size_t width) {
    sixteen_bytes vectors[VECTOR_BYTES], zipped[VECTOR_BYTES];
    UNROLLED for (size_t i = 0; i < width; i++) vectors[i] =
        *(const sixteen_bytes *)(from + (ptrdiff_t)i * columns.from);
    UNROLLED for (int round = 0; round < __builtin_ctzl(width); round++) {
        UNROLLED for (size_t i = 0; i < width / 2; i++)
            zip(vectors[i], vectors[i + width / 2], run, zipped + 2 * i);
        UNROLLED for (size_t i = 0; i < width; i++) vectors[i] = zipped[i];
    }
    UNROLLED for (size_t i = 0; i < width; i++) *
        (sixteen_bytes *)(to + (ptrdiff_t)(i * (VECTOR_BYTES / run / width)) * rows.to) =
        vectors[i];
}

/* The last block of each side overlaps its neighbour rather than be partial. */
INLINE void transpose_blocks(char *to, const char *from, loop rows, loop columns, size_t run,
                             size_t width) {
    size_t height = VECTOR_BYTES / run;
    for (size_t y = 0; y < rows.count; y += height)
        for (size_t x = 0; x < columns.count; x += width) {
            ptrdiff_t row = (ptrdiff_t)smaller(y, rows.count - height);
            ptrdiff_t column = (ptrdiff_t)smaller(x, columns.count - width);
            transpose_block(to + row * rows.to + column * columns.to,
                            from + row * rows.from + column * columns.from, rows, columns, run,
                            width);
        }
}

/* False if the tile has no shape that vectors serve. */
INLINE bool transpose_runs(char *to, const char *from, loop rows, loop columns, size_t run) {
    if (rows.count < VECTOR_BYTES / run) return false;
    if (columns.count >= VECTOR_BYTES / run)
        transpose_blocks(to, from, rows, columns, run, VECTOR_BYTES / run);
    else if (columns.count == 2 && rows.to == 2 * (ptrdiff_t)run)
        transpose_blocks(to, from, rows, columns, run, 2);
    else
        return false;
    return true;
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

/* The same for bytes and a multiple of 16. Not every baseline CPU can shuffle bytes freely, so
 * pixels are zipped to four bytes, and each pair is then closed up to six. */
static void interleave_three_bytes(char *to, const char *from, size_t length, ptrdiff_t plane) {
    typedef uint64_t two_pairs __attribute__((vector_size(VECTOR_BYTES)));
    enum { PAIRS = VECTOR_BYTES / 2, PAIR_BYTES = 6 };
    for (size_t done = 0; done < length; done += VECTOR_BYTES, from += VECTOR_BYTES) {
        sixteen_bytes ab[2], c[2], pixels[4];
        zip(*(const sixteen_bytes *)from, *(const sixteen_bytes *)(from + plane), 1, ab);
        zip(*(const sixteen_bytes *)(from + 2 * plane), (sixteen_bytes){0}, 1, c);
        zip(ab[0], c[0], 2, pixels);
        zip(ab[1], c[1], 2, pixels + 2);
        UNROLLED for (size_t i = 0; i < PAIRS; i++, to += PAIR_BYTES) {
            two_pairs wide = (two_pairs)pixels[i / 2];
            uint64_t pair = ((wide & UINT32_MAX) | wide >> 32 << 24)[i % 2];
            memcpy(to, &pair, i + 1 < PAIRS ? sizeof pair : PAIR_BYTES);
        }
    }
}

static bool transpose_tile(char *to, const char *from, loop rows, loop columns, size_t run) {
    if (columns.to != (ptrdiff_t)run || rows.from != (ptrdiff_t)run) return false;
    if (run == 4 && rows.count % 4 == 0 && columns.count == 3 && rows.to == 12) {
        interleave_three_words((four_words *)to, from, rows.count, columns.from);
        return true;
    }
    if (run == 1 && rows.count % VECTOR_BYTES == 0 && columns.count == 3 && rows.to == 3) {
        interleave_three_bytes(to, from, rows.count, columns.from);
        return true;
    }
    switch (run) {
    case 1: return transpose_runs(to, from, rows, columns, 1);
    case 2: return transpose_runs(to, from, rows, columns, 2);
    case 4: return transpose_runs(to, from, rows, columns, 4);
    default: return false;
    }
}

static void copy_in_tiles(char *to, const char *from, loop rows, loop columns, size_t run) {
    size_t height = columns.count < SHORT_LOOP ? SHORT_LOOP * TILE_SIDE : TILE_SIDE;
    size_t width = rows.count < SHORT_LOOP ? SHORT_LOOP * TILE_SIDE : TILE_SIDE;
    for (size_t row = 0; row < rows.count; row += height) {
        for (size_t column = 0; column < columns.count; column += width) {
            loop down = {smaller(height, rows.count - row), rows.to, rows.from};
            loop across = {smaller(width, columns.count - column), columns.to, columns.from};
            char *target = to + (ptrdiff_t)row * rows.to + (ptrdiff_t)column * columns.to;
            const char *source =
                from + (ptrdiff_t)row * rows.from + (ptrdiff_t)column * columns.from;
            if (!transpose_tile(target, source, down, across, run))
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
