/* The quads of compressed.h, for instruction sets that broadcast four bytes as they load them. */
#pragma once

typedef const char *row_step;

INLINE row_step load_step(const char *bytes) {
    return bytes;
}

INLINE ints broadcast_quad(row_step step, int quad) {
    return (ints)broadcast(step + 4 * quad);
}

#ifdef HAS_DOT_BYTES
#define HAS_WIDE_QUADS 1
#define WEIGHT_SHIFT 0

INLINE ints add_quad(ints sums, ints weights, row_step step, int quad) {
    return dot_bytes(sums, weights, broadcast_quad(step, quad));
}
#endif
