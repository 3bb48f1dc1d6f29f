/* The vector layer on baseline AArch64 NEON. */
#pragma once

#include <arm_neon.h>

enum { LANES = 4 };
#define HAS_MASKS 0

#include "runtime/kernels/vector_types.h"

INLINE floats splat(float x) {
    return vdupq_n_f32(x);
}
INLINE floats broadcast(const void *data) {
    return (floats)vdupq_n_s32(load_word(data));
}
INLINE floats multiply_add(floats a, floats b, floats c) {
    return vfmaq_f32(c, a, b);
}
INLINE floats at_least(floats x, floats bound) {
    return vmaxq_f32(x, bound);
}
INLINE floats at_most(floats x, floats bound) {
    return vminq_f32(x, bound);
}
INLINE floats load_halves(const void *data) {
    return vcvt_f32_f16((float16x4_t)vld1_u16(data));
}
INLINE void store_halves(void *data, floats x) {
    vst1_u16(data, (uint16x4_t)vcvt_f16_f32(x));
}
INLINE floats exchange_lanes(floats x, int distance) {
    return distance == 1 ? vrev64q_f32(x) : vextq_f32(x, x, 2);
}
INLINE floats in_register(floats x) {
    return x;
}
INLINE ints round_to_ints(floats x) {
    return vcvtnq_s32_f32(x);
}
INLINE ints widen_bytes(const void *data, bool is_signed) {
    int32x2_t bytes = vdup_n_s32(load_word(data));
    return vmovl_s16(vget_low_s16(is_signed ? vmovl_s8((int8x8_t)bytes)
                                            : (int16x8_t)vmovl_u8((uint8x8_t)bytes)));
}
INLINE ints dot_words(ints sum, ints a, ints b) {
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return (ints)vaddq_u32((uint32x4_t)sum,
                           (uint32x4_t)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b)));
}
INLINE ints load_factors(const void *data) {
    return vmovl_s16(vld1_s16(data));
}
INLINE ints add_small_products(ints sum, ints a, ints b) {
    return vmlaq_s32(sum, a, b);
}

/* Eight bytes. The compilers' own ways spend a vector instruction on the other half. */
INLINE ints load_low_half(const void *data) {
    typedef uint64_t eight_bytes __attribute__((aligned(1)));
    ints bytes;
    __asm__("ldr %d0, %1" : "=w"(bytes) : "m"(*(const eight_bytes *)data));
    return bytes;
}

typedef struct byte_packer {
    int16x8_t zero_point;
    uint8x16_t lowest, highest, flip;
} byte_packer;

INLINE byte_packer make_byte_packer(nn_byte_format format) {
    return (byte_packer){vdupq_n_s16(format.zero_point), vdupq_n_u8(format.lowest),
                         vdupq_n_u8(format.highest), vdupq_n_u8(format.flip)};
}
INLINE ints pack_bytes(const ints *rounded, const byte_packer *packer) {
    int16x8_t low =
        vqaddq_s16(vqmovn_high_s32(vqmovn_s32(rounded[0]), rounded[1]), packer->zero_point);
    int16x8_t high =
        vqaddq_s16(vqmovn_high_s32(vqmovn_s32(rounded[2]), rounded[3]), packer->zero_point);
    uint8x16_t bytes = vqmovun_high_s16(vqmovun_s16(low), high);
    return (ints)(vminq_u8(vmaxq_u8(bytes, packer->lowest), packer->highest) ^ packer->flip);
}

/* Adds products to `sum` by one instruction, whose operands are %0 to %2. Such statements also keep
 * the loads around them in the order written, which suits cores that run in order. With intrinsics,
 * both compilers load too early, copy sums between registers, and spill. */
// NOLINTBEGIN(bugprone-macro-parentheses): an asm statement takes only a bare string.
#define ACCUMULATE(instruction, sum, a, b)                                                         \
    __asm__ volatile(instruction : "+w"(sum) : "w"(a), "w"(b))
// NOLINTEND(bugprone-macro-parentheses)
