/* The kernels for compressed weights on the baseline, which sums products in 16 bits at first. */
#include "runtime/kernels/neon/vector.h"

#define ISA "neon"
#define VECTORS 4
#define TALL_ROWS 4
#define TALL_VECTORS 2

typedef const char *row_step;

INLINE row_step load_step(const char *bytes) {
    return bytes;
}

/* A lane for each byte of the weights. */
typedef struct narrow_sums {
    int16x8_t low, high;
} narrow_sums;

INLINE narrow_sums add_narrow_quad(narrow_sums sums, ints weights, row_step step, int quad) {
    floats left = broadcast(step + 4 * quad);
    ACCUMULATE("smlal %0.8h, %1.8b, %2.8b", sums.low, weights, left);
    ACCUMULATE("smlal2 %0.8h, %1.16b, %2.16b", sums.high, weights, left);
    return sums;
}

INLINE ints add_widened(ints sums, narrow_sums narrow, int32_t factor) {
    int16x8_t pairs = vpaddq_s16(narrow.low, narrow.high);
    return factor == 1 ? vpadalq_s16(sums, pairs) : vmlaq_n_s32(sums, vpaddlq_s16(pairs), factor);
}

#include "runtime/kernels/layers/compressed.h"

const nn_compressed_kernels nn_compressed_neon = COMPRESSED_KERNELS;
