/* The parameters of QUANTIZE_LINEAR and DEQUANTIZE_LINEAR, and the rule of QUANTIZE_DYNAMICALLY. */
#pragma once

#include "runtime/ops/number_types.h"

/* What is rounded is value / scale in FP32. */
typedef struct nn_linear_quantization {
    const nn_tensor *input, *scale, *zero_point; /* `zero_point` is NULL if omitted. */
    nn_tensor *output;
    uint32_t blocks[NN_MAX_RANK]; /* How many positions of each axis share a scale. */
    double lowest, highest;       /* Of the integers. */
} nn_linear_quantization;

enum { NN_LINEAR_INPUT, NN_LINEAR_SCALE, NN_LINEAR_ZERO_POINT };

int nn_read_linear_quantization(const nn_call *call, nn_linear_quantization *linear);

/* Which scale an element has, and how many elements from it on have that one too. */
size_t nn_scale_index(const nn_linear_quantization *linear, size_t element, size_t *run);

typedef struct nn_byte_scale {
    float scale;
    int32_t zero_point;
} nn_byte_scale;

/* Spreads the range, widened to take in 0, over the unsigned bytes. */
static inline nn_byte_scale nn_scale_for_range(float lowest, float highest) {
    lowest = fminf(lowest, 0), highest = fmaxf(highest, 0);
    float scale = highest == lowest ? 1 : (highest - lowest) / UINT8_MAX;
    return (nn_byte_scale){scale, nn_round_quantized(-lowest / scale, 0, 0, UINT8_MAX)};
}
