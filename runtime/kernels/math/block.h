/* Blocks of NN_BLOCK numbers in FP32 registers, and their loads and stores in every format.
 *
 * Kernels are inlined with a constant storage, so the switches here cost nothing. */
#pragma once

#include <math.h>
#include <string.h>

#include "runtime/kernels/math.h"

enum { PARTS = NN_BLOCK / LANES };

typedef struct block {
    floats part[PARTS];
} block;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name.
#define EACH_PART(index) _Pragma("GCC unroll 4") for (int index = 0; (index) < PARTS; (index)++)

/* Runs the statement on each block of `total` elements, with `at` its start and `count` its size.
 * It is expanded twice so that whole blocks have a constant size. */
#define EACH_BLOCK(total, ...)                                                                     \
    do {                                                                                           \
        size_t at = 0;                                                                             \
        for (; at + NN_BLOCK <= (total); at += NN_BLOCK) {                                         \
            const size_t count = NN_BLOCK;                                                         \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
        if (at < (total)) {                                                                        \
            const size_t count = (total) % NN_BLOCK;                                               \
            __VA_ARGS__;                                                                           \
        }                                                                                          \
    } while (0)

/* Calls `function` with a constant for `storage` as its first argument. */
#define WITH_FLOAT_STORAGE(storage, function, ...)                                                 \
    ((storage) == NN_STORED_F32 ? function(NN_STORED_F32, __VA_ARGS__)                             \
                                : function(NN_STORED_F16, __VA_ARGS__))
#define WITH_SCALED_STORAGE(storage, function, ...)                                                \
    ((storage) == NN_STORED_Q8 ? function(NN_STORED_Q8, __VA_ARGS__)                               \
                               : function(NN_STORED_Q16, __VA_ARGS__))
#define WITH_STORAGE(storage, function, ...)                                                       \
    (nn_is_scaled(storage) ? WITH_SCALED_STORAGE(storage, function, __VA_ARGS__)                   \
                           : WITH_FLOAT_STORAGE(storage, function, __VA_ARGS__))

typedef int16_t shorts __attribute__((vector_size(sizeof(floats) / 2)));

/* A format in registers. */
typedef struct codec {
    nn_encoding storage;
    uint8_t flip;
    int32_t zero_point;
    floats lowest, highest;
} codec;

INLINE codec codec_of(nn_encoding storage, const nn_format *format) {
    return (codec){storage, format->flip, format->zero_point, splat(format->lowest),
                   splat(format->highest)};
}

INLINE char *element_at(nn_encoding storage, const void *data, size_t index) {
    return (char *)data + index * nn_encoded_size(storage);
}

INLINE block splat_block(float value) {
    block result;
    EACH_PART(i) result.part[i] = splat(value);
    return result;
}

INLINE floats choose(ints condition, floats if_true, floats if_false) {
    return (floats)((condition & (ints)if_true) | (~condition & (ints)if_false));
}

INLINE floats to_floats(ints values) {
    return __builtin_convertvector(values, floats);
}

/* Adding this to a number below 2^22 rounds it, ties to even, into the low bits of the sum. */
#define ROUNDER 0x1.8p23F
enum { ROUNDER_BITS = 0x4B400000 };

/* Twice as wide as a register, and so never passed to a function by value. */
typedef double doubles __attribute__((vector_size(2 * sizeof(floats))));
#define TO_DOUBLES(values) __builtin_convertvector(values, doubles)
#define TO_FLOATS(values) __builtin_convertvector(values, floats)
/* Rounds before narrowing, which could make a tie. Numbers past 2^51 only stay huge. */
#define TO_WHOLE_FLOATS(values) TO_FLOATS((values) + 0x1.8p52 - 0x1.8p52)

/* 0, 1, 2 and so on. */
INLINE floats block_positions(int part) {
    static const float positions[NN_BLOCK] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    floats result;
    memcpy(&result, positions + part * LANES, sizeof result);
    return result;
}

/* Replaces the elements from `count` on. */
INLINE block pad_block(block values, size_t count, float padding) {
    if (count == NN_BLOCK) return values;
    EACH_PART(i)
    values.part[i] = choose(block_positions(i) < (float)(int)count, values.part[i], splat(padding));
    return values;
}

INLINE block load_floats(const void *data) {
    block result;
    EACH_PART(i) memcpy(&result.part[i], (const char *)data + i * sizeof(floats), sizeof(floats));
    return result;
}

INLINE void store_floats(void *data, block values) {
    EACH_PART(i) memcpy((char *)data + i * sizeof(floats), &values.part[i], sizeof(floats));
}

/* Elements from `count` on are arbitrary. */
INLINE block load_block(codec from, const void *data, size_t index, size_t count) {
    const char *source = element_at(from.storage, data, index);
    _Alignas(64) char staged[NN_BLOCK * sizeof(float)];
    if (count < NN_BLOCK) {
        stage_in(staged, source, count * nn_encoded_size(from.storage));
        source = staged;
    }
    block result;
    if (from.storage == NN_STORED_Q8) {
        ints widened[PARTS];
        load_bytes(source, from.flip, widened);
        EACH_PART(i) result.part[i] = to_floats(widened[i] - from.zero_point);
    } else if (from.storage == NN_STORED_Q16) {
        EACH_PART(i) {
            shorts stored;
            memcpy(&stored, source + i * sizeof stored, sizeof stored);
            result.part[i] = to_floats(__builtin_convertvector(stored, ints) - from.zero_point);
        }
    } else if (from.storage == NN_STORED_F16) {
        EACH_PART(i) result.part[i] = load_halves(source + i * LANES * sizeof(uint16_t));
    } else {
        result = load_floats(source);
        if (from.storage == NN_STORED_I32)
            EACH_PART(i) result.part[i] = to_floats((ints)result.part[i]);
    }
    return result;
}

INLINE block load_repeated(codec from, const void *data) {
    if (from.storage == NN_STORED_F32) return splat_block(*(const float *)data);
    if (from.storage == NN_STORED_Q8)
        return splat_block((float)((*(const uint8_t *)data ^ from.flip) - from.zero_point));
    return splat_block(load_block(from, data, 0, 1).part[0][0]);
}

/* The rounding rule, but for the zero point, with ROUNDER still added. */
INLINE floats round_quantized(codec to, floats values) {
    return at_most(number_at_least(values, to.lowest), to.highest) + ROUNDER;
}

/* Saturates, and turns NaN into 0. */
INLINE ints truncate_to_ints(floats values) {
    floats fitting = at_most(at_least(values, splat(-0x1p31F)), splat(0x1.fffffep30F));
    // NOLINTNEXTLINE(misc-redundant-expression): only NaN differs from itself.
    ints truncated = __builtin_convertvector(choose(values == values, fitting, splat(0)), ints);
    return truncated | ((values >= 0x1p31F) & INT32_MAX);
}

INLINE void store_block(codec to, void *data, size_t index, size_t count, block values) {
    char *destination = element_at(to.storage, data, index);
    _Alignas(64) char staged[NN_BLOCK * sizeof(float)];
    char *target = count < NN_BLOCK ? staged : destination;
    if (nn_is_scaled(to.storage)) {
        ints rounded[PARTS];
        EACH_PART(i)
        rounded[i] = (ints)round_quantized(to, values.part[i]) + (to.zero_point - ROUNDER_BITS);
        if (to.storage == NN_STORED_Q8)
            store_bytes(target, to.flip, rounded);
        else
            EACH_PART(i) {
                shorts stored = __builtin_convertvector(rounded[i], shorts);
                memcpy(target + i * sizeof stored, &stored, sizeof stored);
            }
    } else if (to.storage == NN_STORED_I32) {
        EACH_PART(i) values.part[i] = (floats)truncate_to_ints(values.part[i]);
        store_floats(target, values);
    } else {
        EACH_PART(i) values.part[i] = at_most(at_least(values.part[i], to.lowest), to.highest);
        if (to.storage == NN_STORED_F32)
            store_floats(target, values);
        else
            EACH_PART(i) store_halves(target + i * LANES * sizeof(uint16_t), values.part[i]);
    }
    if (count < NN_BLOCK) stage_out(destination, staged, count * nn_encoded_size(to.storage));
}

INLINE void store_indexes(int32_t *indexes, size_t count, block positions) {
    _Alignas(64) ints staged[PARTS];
    EACH_PART(i) staged[i] = __builtin_convertvector(positions.part[i], ints);
    if (count < NN_BLOCK)
        stage_out(indexes, staged, count * sizeof(int32_t));
    else
        memcpy(indexes, staged, sizeof staged);
}

/* Defines a function that combines a block's elements into every lane. */
#define ACROSS_BLOCK(name, combine)                                                                \
    INLINE floats name(block values) {                                                             \
        floats total = values.part[0];                                                             \
        EACH_PART(i) if (i) total = combine(total, values.part[i]);                                \
        _Pragma("GCC unroll 4") for (int distance = LANES / 2; distance; distance /= 2) total =    \
            combine(total, exchange_lanes(total, distance));                                       \
        return total;                                                                              \
    }

INLINE floats plus(floats a, floats b) {
    return a + b;
}

INLINE floats times(floats a, floats b) {
    return a * b;
}

ACROSS_BLOCK(block_sum, plus)
ACROSS_BLOCK(block_product, times)
ACROSS_BLOCK(block_largest, larger)
ACROSS_BLOCK(block_smallest, smaller)
