#include "runtime/kernels/portable/vector.h"

#define ISA "portable"
#define VECTORS 2
#define TALL_ROWS 4
#define TALL_VECTORS 2

#include "runtime/kernels/layers/broadcast_quads.h"

typedef int16_t narrow_sums __attribute__((vector_size(sizeof(ints))));

INLINE narrow_sums add_narrow_quad(narrow_sums sums, ints weights, row_step step, int quad) {
    narrow_sums left = (narrow_sums)broadcast_quad(step, quad), right = (narrow_sums)weights;
    return sums + (((left & 0xFF) ^ 0x80) - 0x80) * (right & 0xFF) + (left >> 8) * (right >> 8);
}

INLINE ints add_widened(ints sums, narrow_sums narrow, int32_t factor) {
    return dot_words(sums, (ints)narrow, (ints){0} + factor * 0x10001);
}

#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_portable = COMPRESSED_KERNELS;
