/* Turns 32-bit sums into stored bytes. */
#pragma once

#include "runtime/kernels/neon/vector.h"

#include "runtime/kernels/layers/common.h"

/* Most layers write signed bytes over their whole range, for which saturating is clamp enough. */
INLINE bool is_plain_signed(nn_byte_format format) {
    return format.flip && format.lowest == 0 && format.highest == UINT8_MAX;
}

typedef struct requantizer {
    bool is_plain; /* A constant. */
    byte_packer packer;
} requantizer;

INLINE requantizer requantizer_of(nn_byte_format format, bool is_plain) {
    requantizer made = {is_plain, make_byte_packer(format)};
    if (is_plain) made.packer.zero_point = vdupq_n_s16((int16_t)(format.zero_point - 0x80));
    return made;
}

/* Of `count` vectors of sums, up to four. NEON's conversion saturates, so nothing can overflow. */
INLINE uint8x16_t requantize(const requantizer *how, const ints *sums, const floats *multipliers,
                             int count) {
    int16x8_t words[2];
    UNROLLED for (int i = 0; i < count; i += 2) {
        int16x4_t low = vqmovn_s32(rescale(sums[i], multipliers[i], false));
        int16x8_t both = i + 1 < count
                             ? vqmovn_high_s32(low, rescale(sums[i + 1], multipliers[i + 1], false))
                             : vcombine_s16(low, vdup_n_s16(0));
        words[i / 2] = vqaddq_s16(both, how->packer.zero_point);
    }
    if (how->is_plain)
        return (uint8x16_t)(count > 2 ? vqmovn_high_s16(vqmovn_s16(words[0]), words[1])
                                      : vcombine_s8(vqmovn_s16(words[0]), vdup_n_s8(0)));
    uint8x16_t bytes = count > 2 ? vqmovun_high_s16(vqmovun_s16(words[0]), words[1])
                                 : vcombine_u8(vqmovun_s16(words[0]), vdup_n_u8(0));
    return vminq_u8(vmaxq_u8(bytes, how->packer.lowest), how->packer.highest) ^ how->packer.flip;
}
