/* The kernels of runtime/kernels/math.h, and what they need beyond this vector layer. */
#include "runtime/kernels/math.h"
#include "runtime/kernels/portable/vector.h"

INLINE floats square_root(floats x) {
    return (floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE floats number_at_least(floats x, floats bound) {
    return first_if(x > bound, x, bound);
}
// NOLINTBEGIN(misc-redundant-expression): only NaN differs from itself.
INLINE floats larger(floats a, floats b) {
    return first_if((a > b) | (a != a), a, b);
}
INLINE floats smaller(floats a, floats b) {
    return first_if((a < b) | (a != a), a, b);
}
// NOLINTEND(misc-redundant-expression)

static void load_bytes(const void *data, uint8_t flip, ints *parts) {
    for (int i = 0; i < NN_BLOCK; i++) ((int32_t *)parts)[i] = ((const uint8_t *)data)[i] ^ flip;
}

static void store_bytes(void *data, uint8_t flip, const ints *parts) {
    for (int i = 0; i < NN_BLOCK; i++) ((uint8_t *)data)[i] = ((const int32_t *)parts)[i] ^ flip;
}

typedef uint8_t octets __attribute__((vector_size(sizeof(floats))));

INLINE octets larger_bytes(octets a, octets b) {
    return ((octets)(a > b) & a) | ((octets)(a <= b) & b);
}

enum { LOOK_UP_WIDTH = 1 };

INLINE void look_up_bytes(const uint8_t *table, const uint8_t *input, uint8_t *output) {
    *output = table[*input];
}

#include "runtime/kernels/math/staging.h"

#include "runtime/kernels/math/all.h"

MATH_KERNELS(portable);
