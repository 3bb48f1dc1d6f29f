/* FAKE_QUANTIZE_BLOCKS, in the same FP32 steps as its reference code: to reals, or to the rows of
 * bytes that compressed weights are multiplied by. */
#pragma once

#include <math.h>

#include "runtime/kernels/layers/compressed_reals.h"

typedef struct grid {
    float factor, scale, least, most;
} grid;

INLINE float greatest_lane(floats x) {
    UNROLLED for (int distance = LANES / 2; distance; distance /= 2) x =
        at_least(x, exchange_lanes(x, distance));
    return x[0];
}

INLINE int32_t sum_of_lanes(ints x) {
    UNROLLED for (int distance = LANES / 2; distance; distance /= 2) x +=
        (ints)exchange_lanes((floats)x, distance);
    return x[0];
}

typedef struct extremes {
    floats lows, highs;
    floats faults; /* NaN unless all were finite. */
} extremes;

INLINE void widen(extremes *seen, floats x) {
    *seen = (extremes){at_most(seen->lows, x), at_least(seen->highs, x),
                       multiply_add(x, splat(0), seen->faults)};
}

INLINE grid find_grid(const float *block, size_t count, bool is_symmetric) {
    extremes even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 2 * LANES <= count; i += 2 * LANES)
        widen(&even, load_floats(block + i)), widen(&odd, load_floats(block + i + LANES));
    for (; i < count; i += LANES)
        widen(&even, load_reals(block + i, false, fewer(LANES, count - i)));
    floats infinities = (floats)((even.faults != odd.faults) & (ints)splat(INFINITY));
    floats depths = -at_most(even.lows, odd.lows),
           highs = at_least(at_least(even.highs, odd.highs), infinities);
    float lowest = is_symmetric ? 0 : -greatest_lane(depths);
    float range = greatest_lane(is_symmetric ? at_least(highs, depths) : highs) - lowest;
    float steps = is_symmetric ? 127 : 255, factor = steps / range;
    if (!isfinite(range)) return (grid){0, NAN, -127, 127};
    if (!isfinite(factor)) factor = 0;
    float least = is_symmetric ? -127 : (float)round_to_ints(splat(lowest * factor))[0];
    return (grid){factor, range / steps, least, is_symmetric ? 127 : least + 255};
}

/* The bounds are whole numbers, so it makes no odds that they come before the rounding. */
INLINE ints onto_grid(floats x, const grid *onto) {
    return round_to_ints(
        at_most(at_least(x * onto->factor, splat(onto->least)), splat(onto->most)));
}

static void round_row(nn_rounding rounding, const float *row, size_t length, float *rounded) {
    for (size_t first = 0; first < length; first += rounding.block) {
        size_t end = fewer(first + rounding.block, length);
        grid onto = find_grid(row + first, end - first, rounding.is_symmetric);
        for (size_t i = first; i < end; i += LANES) {
            size_t some = fewer(LANES, end - i);
            ints steps = onto_grid(load_reals(row + i, false, some), &onto);
            store_reals(rounded + i, __builtin_convertvector(steps, floats) * onto.scale, false,
                        some);
        }
    }
}

typedef int8_t step_of_bytes __attribute__((vector_size(NN_COMPRESSED_STEP)));

/* Kernels mask the same bits out of all four bytes of a word at once. */
INLINE step_of_bytes in_order_of_words(int bits, step_of_bytes x) {
    if (bits == 4)
        return __builtin_shufflevector(x, x, 0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15);
    if (bits == 2)
        return __builtin_shufflevector(x, x, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    return x;
}

/* Writes a step of bytes from `count` reals and zeros after them, and adds the bytes to `sums`. */
INLINE void quantize_step(int bits, const float *from, size_t count, const grid *onto,
                          int32_t middle, char *to, ints *sums) {
    enum { PARTS = NN_COMPRESSED_STEP / LANES };
    const byte_packer packer = make_byte_packer((nn_byte_format){0x80, 0x80, 0, 0xFF});
    ints steps[4] = {0}, lanes;
    UNROLLED for (int i = 0; i < LANES; i++) lanes[i] = i;
    UNROLLED for (size_t part = 0; part < PARTS; part++) {
        if (part * LANES >= count) break;
        size_t some = fewer(LANES, count - part * LANES);
        ints rounded = onto_grid(load_reals(from + part * LANES, false, some), onto);
        steps[part] = wrapping_add(rounded, (ints){0} - middle) & (lanes < (int32_t)some);
        *sums = wrapping_add(*sums, steps[part]);
    }
    ints packed = pack_bytes(steps, &packer);
    step_of_bytes bytes;
    memcpy(&bytes, &packed, sizeof bytes);
    bytes = in_order_of_words(bits, bytes);
    memcpy(to, &bytes, sizeof bytes);
}

/* The same for a whole vector of bytes, which is packed at once. */
INLINE void quantize_vector(int bits, const float *from, const grid *onto, int32_t middle, char *to,
                            ints *sums) {
    const byte_packer packer = make_byte_packer((nn_byte_format){0x80, 0x80, 0, 0xFF});
    ints steps[4];
    UNROLLED for (int part = 0; part < 4; part++) steps[part] =
        wrapping_add(onto_grid(load_floats(from + part * LANES), onto), (ints){0} - middle);
    *sums = wrapping_add(
        *sums, wrapping_add(wrapping_add(steps[0], steps[1]), wrapping_add(steps[2], steps[3])));
    store_floats(to, (floats)pack_bytes(steps, &packer));
    UNROLLED for (int at = 0; at < VECTOR_BYTES; at += NN_COMPRESSED_STEP) {
        step_of_bytes *step = (step_of_bytes *)(to + at);
        *step = in_order_of_words(bits, *step);
    }
}

/* `shift` is what the kernels take from each weight before they multiply. */
INLINE nn_block_terms block_terms(const nn_compressed_layout *layout, int32_t shift, float scale,
                                  int32_t sum) {
    return layout->zero_size
               ? (nn_block_terms){scale, .sum = (float)sum}
               : (nn_block_terms){
                     scale, .start = (int32_t)((uint32_t)sum * (uint32_t)(shift - layout->zero))};
}

INLINE void quantize_row(int bits, int32_t shift, const nn_compressed_layout *layout,
                         nn_rounding rounding, const float *row, char *restrict bytes) {
    const size_t depth = layout->depth, block = layout->block_steps * NN_COMPRESSED_STEP;
    nn_block_terms *terms = (nn_block_terms *)(bytes + layout->steps * NN_COMPRESSED_STEP);
    grid onto = {0};
    int32_t middle = 0;
    for (size_t first = 0, next_grid = 0; first < depth; first += block, terms++) {
        if (first == next_grid) {
            next_grid += rounding.block;
            onto = find_grid(row + first, fewer(next_grid, depth) - first, rounding.is_symmetric);
            middle = rounding.is_symmetric ? 0 : (int32_t)onto.least + 128;
        }
        ints sums = {0};
        size_t at = first, end = fewer(first + block, depth);
        for (; at + VECTOR_BYTES <= end; at += VECTOR_BYTES)
            quantize_vector(bits, row + at, &onto, middle, bytes + at, &sums);
        for (; at + NN_COMPRESSED_STEP <= end; at += NN_COMPRESSED_STEP)
            quantize_step(bits, row + at, NN_COMPRESSED_STEP, &onto, middle, bytes + at, &sums);
        if (at < end) quantize_step(bits, row + at, end - at, &onto, middle, bytes + at, &sums);
        *terms = block_terms(layout, shift, onto.scale, sum_of_lanes(sums));
    }
    terms->scale = onto.scale * (float)middle;
}

INLINE void copy_row(int bits, int32_t shift, const nn_compressed_layout *layout,
                     nn_byte_format format, float scale, const uint8_t *row, int8_t *bytes) {
    const size_t depth = layout->depth, padded = layout->steps * NN_COMPRESSED_STEP,
                 block = layout->block_steps * NN_COMPRESSED_STEP;
    const uint8_t to_signed = format.flip ^ 0x80;
    nn_block_terms *terms = (nn_block_terms *)(bytes + padded);
    for (size_t first = 0; first < depth; first += block) {
        int32_t sum = 0;
        for (size_t i = first, end = fewer(first + block, depth); i < end; i++)
            sum += bytes[i] = (int8_t)(row[i] ^ to_signed);
        *terms++ = block_terms(layout, shift, scale, sum);
    }
    terms->scale = scale * (float)(128 - format.zero_point);
    memset(bytes + depth, 0, padded - depth);
    for (size_t at = 0; bits < 8 && at < padded; at += NN_COMPRESSED_STEP) {
        step_of_bytes *step = (step_of_bytes *)(bytes + at);
        *step = in_order_of_words(bits, *step);
    }
}
