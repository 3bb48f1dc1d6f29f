/* What the layer kernels share, over the including instruction set's vector.h. */
#pragma once

#include <string.h>

#include "runtime/kernels/layers.h"

#ifdef NNAPID_PLAIN_KERNELS
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 32")
#endif
#define NOT_INLINED static __attribute__((noinline, unused))

enum { VECTOR_BYTES = 4 * LANES };

INLINE size_t fewer(size_t a, size_t b) {
    return a < b ? a : b;
}

INLINE floats load_floats(const void *data) {
    floats x;
    memcpy(&x, data, sizeof x);
    return x;
}

INLINE ints load_ints(const void *data) {
    return (ints)load_floats(data);
}

INLINE void store_floats(void *data, floats x) {
    memcpy(data, &x, sizeof x);
}

/* Integer sums wrap, as in the reference code. */
INLINE ints wrapping_add(ints a, ints b) {
    typedef uint32_t words __attribute__((vector_size(VECTOR_BYTES)));
    return (ints)((words)a + (words)b);
}

#if !HAS_MASKS
NOT_INLINED floats load_some_bytes(const void *data, size_t bytes) {
    floats x = {0};
    memcpy(&x, data, bytes);
    return x;
}

INLINE void store_some_bytes(void *data, floats x, size_t bytes) {
    unsigned char from[VECTOR_BYTES], *to = data;
    size_t done = 0;
    memcpy(from, &x, sizeof x);
    UNROLLED for (size_t piece = VECTOR_BYTES / 2; piece; piece /= 2) {
        if (!(bytes & piece)) continue;
        memcpy(to + done, from + done, piece);
        done += piece;
    }
}

/* Each takes the first `count` lanes, from 1 to all, of FP32 or FP16. */
INLINE floats load_reals(const void *data, bool are_halves, size_t count) {
    if (count == LANES) return are_halves ? load_halves(data) : load_floats(data);
    floats some = load_some_bytes(data, count * (are_halves ? 2 : 4));
    return are_halves ? load_halves(&some) : some;
}

INLINE void store_reals(void *data, floats x, bool are_halves, size_t count) {
    if (count == LANES) {
        are_halves ? store_halves(data, x) : store_floats(data, x);
        return;
    }
    if (are_halves) store_halves(&x, x);
    store_some_bytes(data, x, count * (are_halves ? 2 : 4));
}

INLINE ints load_widened(const void *data, bool is_signed, size_t count) {
    if (count == LANES) return widen_bytes(data, is_signed);
    floats some = load_some_bytes(data, count);
    return widen_bytes(&some, is_signed);
}

/* The first `count` bytes of the vector. */
INLINE void store_packed(void *data, ints packed, size_t count) {
    if (count == VECTOR_BYTES)
        store_floats(data, (floats)packed);
    else
        store_some_bytes(data, (floats)packed, count);
}

/* The first `count` bytes that came from one of the four vectors given to pack_bytes. */
INLINE void store_quarter(void *data, ints packed, int index, size_t count) {
    floats quarter = {0};
    memcpy(count == LANES ? data : &quarter, (const char *)&packed + index * LANES, LANES);
    if (count < LANES) store_some_bytes(data, quarter, count);
}

/* The same for two of them, and more than LANES bytes. */
INLINE void store_half(void *data, ints packed, int index, size_t count) {
    store_quarter(data, packed, 2 * index, LANES);
    store_quarter((char *)data + LANES, packed, 2 * index + 1, count - LANES);
}
#endif

INLINE floats hard_swish(floats x) {
    return x * at_most(at_least(multiply_add(x, splat(1.0F / 6), splat(0.5F)), splat(0)), splat(1));
}

/* Applies a float finish to `count` vectors, a constant. */
INLINE void finish_floats(const nn_finish *finish, floats *sums, int count) {
    if (finish->is_hard_swish) {
        UNROLLED for (int i = 0; i < count; i++) sums[i] = hard_swish(sums[i]);
    } else if (finish->clamps) {
        floats lowest = splat(finish->lowest), highest = splat(finish->highest);
        UNROLLED for (int i = 0; i < count; i++) sums[i] =
            at_most(at_least(sums[i], lowest), highest);
    }
}

/* The rounding rule, less what pack_bytes does. Below 1, no multiplier can overflow 32 bits. */
INLINE ints rescale(ints sums, floats multipliers, bool may_overflow) {
    floats scaled = __builtin_convertvector(sums, floats) * multipliers;
    return round_to_ints(may_overflow ? at_most(scaled, splat(256)) : scaled);
}

/* Where the next row lies. */
typedef struct row_cursor {
    const char *line;
    size_t column, row;
} row_cursor;

INLINE const char *next_row(const nn_rows *rows, row_cursor *cursor) {
    const char *row = cursor->line + cursor->column * rows->stride;
    cursor->row++;
    if (++cursor->column == rows->line_length)
        cursor->column = 0, cursor->line += rows->line_stride;
    return row;
}

/* The same for `count` rows, a constant. Most often they lie in one line. */
INLINE void next_rows(const nn_rows *rows, row_cursor *cursor, int count, const char **found) {
    if (cursor->column + count > rows->line_length) {
        UNROLLED for (int i = 0; i < count; i++) found[i] = next_row(rows, cursor);
        return;
    }
    const char *first = cursor->line + cursor->column * rows->stride;
    UNROLLED for (int i = 0; i < count; i++) found[i] = first + i * rows->stride;
    cursor->row += count;
    cursor->column += count;
    if (cursor->column == rows->line_length) cursor->column = 0, cursor->line += rows->line_stride;
}

/* Hides how an address came about, or the compiler would keep every multiple of a stride on the
 * stack rather than add the stride. */
INLINE uintptr_t opaque(uintptr_t address) {
    __asm__("" : "+r"(address));
    return address;
}
