/* The quads of compressed.h, for instruction sets that broadcast four bytes as they load them. */
#pragma once

typedef const char *row_step;

INLINE row_step load_step(const char *bytes) {
    return bytes;
}

INLINE ints broadcast_quad(row_step step, int quad) {
    return (ints)broadcast(step + 4 * quad);
}

/* The including file may name an instruction for unsigned weights by signed bytes. */
#ifdef DOT_BYTES
#define HAS_WIDE_QUADS 1

INLINE ints add_quad(ints sums, ints weights, row_step step, int quad) {
    /* Volatile, to keep the order written: gcc would unpack all of a step first, and spill sums. */
    __asm__ volatile(DOT_BYTES " %2, %1, %0"
                     : "+v"(sums)
                     : "v"(weights), "v"(broadcast_quad(step, quad)));
    return sums;
}
#endif
