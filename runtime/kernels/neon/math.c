/* The kernels of runtime/kernels/math.h, and what they need beyond this vector layer. */
#include "runtime/kernels/math.h"
#include "runtime/kernels/neon/vector.h"

INLINE floats square_root(floats x) {
    return vsqrtq_f32(x);
}
INLINE floats number_at_least(floats x, floats bound) {
    return vmaxnmq_f32(x, bound);
}
INLINE floats larger(floats a, floats b) {
    return vmaxq_f32(a, b);
}
INLINE floats smaller(floats a, floats b) {
    return vminq_f32(a, b);
}

INLINE void load_bytes(const void *data, uint8_t flip, ints *parts) {
    uint8x16_t bytes = vld1q_u8(data) ^ vdupq_n_u8(flip);
    uint16x8_t low = vmovl_u8(vget_low_u8(bytes)), high = vmovl_high_u8(bytes);
    parts[0] = (ints)vmovl_u16(vget_low_u16(low));
    parts[1] = (ints)vmovl_high_u16(low);
    parts[2] = (ints)vmovl_u16(vget_low_u16(high));
    parts[3] = (ints)vmovl_high_u16(high);
}

INLINE void store_bytes(void *data, uint8_t flip, const ints *parts) {
    uint16x8_t low = vuzp1q_u16((uint16x8_t)parts[0], (uint16x8_t)parts[1]);
    uint16x8_t high = vuzp1q_u16((uint16x8_t)parts[2], (uint16x8_t)parts[3]);
    vst1q_u8(data, vuzp1q_u8((uint8x16_t)low, (uint8x16_t)high) ^ vdupq_n_u8(flip));
}

typedef uint8_t octets __attribute__((vector_size(sizeof(floats))));

INLINE octets larger_bytes(octets a, octets b) {
    return vmaxq_u8(a, b);
}

enum { LOOK_UP_WIDTH = 16 };

INLINE void look_up_bytes(const uint8_t *table, const void *input, void *output) {
    uint8x16_t bytes = vld1q_u8(input), found = vqtbl4q_u8(vld1q_u8_x4(table), bytes);
    found = vqtbx4q_u8(found, vld1q_u8_x4(table + 64), bytes - 64);
    found = vqtbx4q_u8(found, vld1q_u8_x4(table + 128), bytes - 128);
    vst1q_u8(output, vqtbx4q_u8(found, vld1q_u8_x4(table + 192), bytes - 192));
}

#include "runtime/kernels/math/staging.h"

#include "runtime/kernels/math/all.h"

MATH_KERNELS(neon);
