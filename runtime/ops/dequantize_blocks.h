/* Integers of 8, 4 or 2 bits that stand for real numbers, as DEQUANTIZE_BLOCKS reads them. */
#pragma once

#include "runtime/model/call.h"

/* The real tensor is seen as [outer, length, inner], where `length` lies along the axis. */
typedef struct nn_quantized_blocks {
    const nn_tensor *values, *scales, *zero_points; /* The last may be NULL. */
    nn_shape shape;
    uint32_t bits, axis;
    bool is_signed;
    size_t length, inner;
    /* So many places along the axis share a scale, which lies at the sum of each position times
     * its stride. */
    size_t block, outer_stride, block_stride, inner_stride;
    size_t row_length, row_bits; /* Of the last axis, and from one of its rows to the next. */
} nn_quantized_blocks;

/* Reads and checks the call's parameters. The result points at its tensors. */
int nn_read_quantized_blocks(const nn_call *call, nn_quantized_blocks *blocks);

/* The stored integer at a place along the last axis. */
static inline int32_t nn_block_integer(const nn_quantized_blocks *blocks, size_t row,
                                       size_t column) {
    size_t bit = row * blocks->row_bits + column * blocks->bits;
    int32_t byte = ((const uint8_t *)blocks->values->data)[bit / 8];
    int32_t sign = blocks->is_signed ? 1 << (blocks->bits - 1) : 0;
    return (((byte >> bit % 8) & ((1 << blocks->bits) - 1)) ^ sign) - sign;
}

/* Which of the scales belongs to an element of the real tensor. */
static inline size_t nn_block_scale_index(const nn_quantized_blocks *blocks, size_t element) {
    size_t line = element / blocks->inner;
    return line / blocks->length * blocks->outer_stride +
           line % blocks->length / blocks->block * blocks->block_stride +
           element % blocks->inner * blocks->inner_stride;
}
