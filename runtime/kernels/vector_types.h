/* The start of every instruction set's vector.h, which defines LANES first and then these:
 *
 *   splat(x), broadcast(data)       one float, or any four bytes, in every lane
 *   multiply_add(a, b, c)           a * b + c, fused where the CPU can
 *   at_least(x, b), at_most(x, b)   bounds that keep a NaN in x
 *   load_halves, store_halves       FP16 in memory
 *   exchange_lanes(x, distance)     each lane with the one a power of two away
 *   in_register(x)                  x, loaded once however often it is used
 *   round_to_ints(x)                to nearest, ties to even; very negative if out of range below
 *   widen_bytes(data, is_signed)    a byte in each lane
 *   dot_words(sum, a, b)            adds each lane's two products of 16-bit pairs
 *   load_factors(data)              16-bit values as add_small_products takes its `b`
 *   add_small_products(sum, a, b)   sum + a * b, for values within 16 bits
 *   make_byte_packer, pack_bytes    four vectors of rounded values to stored bytes, in order
 *
 * With HAS_MASKS it also has the partial loads and stores of layers/common.h, at no cost. */
#pragma once

#include <string.h>

#include "runtime/kernels/layers.h"

#ifdef NNAPID_PLAIN_KERNELS
#define INLINE static inline
#else
#define INLINE static inline __attribute__((always_inline))
#endif

typedef float floats __attribute__((vector_size(LANES * 4)));
typedef int32_t ints __attribute__((vector_size(LANES * 4)));

INLINE int32_t load_word(const void *data) {
    int32_t word;
    memcpy(&word, data, sizeof word);
    return word;
}
