/* The kernels for compressed weights, which sum the products of bytes in 16 bits at first. */
#include "runtime/kernels/avx2/vector.h"

#define ISA "avx2"
#define VECTORS 2
#define TALL_ROWS 4
#define TALL_VECTORS 2

#include "runtime/kernels/layers/broadcast_quads.h"

typedef ints narrow_sums;

/* As one statement, or the compiler does all of a tile's multiplications first, and spills them. */
INLINE narrow_sums add_narrow_quad(narrow_sums sums, ints weights, row_step step, int quad) {
    ints products;
    __asm__ volatile("vpmaddubsw %3, %2, %1\n\tvpaddw %1, %0, %0"
                     : "+x"(sums), "=&x"(products)
                     : "x"(weights), "x"(broadcast_quad(step, quad)));
    return sums;
}

INLINE ints add_widened(ints sums, narrow_sums narrow, int32_t factor) {
    return dot_words(sums, narrow, (ints){0} + factor * 0x10001);
}

#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_avx2 = COMPRESSED_KERNELS;
