/* Reads and writes elements of any type, so that reference code is written once for all of them,
 * and states the one rounding rule of quantized arithmetic. */
#pragma once

#include <float.h>
#include <math.h>

#include "runtime/model/call.h"

/* The stored number, ignoring quantization. A bool reads as 0 or 1. */
double nn_load_raw(const nn_tensor *tensor, size_t index);
/* Rounds to nearest, ties to even, and saturates; NaN becomes integer 0. */
void nn_store_raw(const nn_tensor *tensor, size_t index, double value);

/* The real number: dequantized, per channel too. TENSOR_INT32 and TENSOR_INT64 read unscaled. */
double nn_load(const nn_tensor *tensor, size_t index);
/* Quantizes as round(value / scale) + zero point. */
void nn_store(const nn_tensor *tensor, size_t index, double value);

/* Copies `count` elements between tensors of one type, bit for bit. */
void nn_copy_elements(const nn_tensor *to, size_t to_index, const nn_tensor *from,
                      size_t from_index, size_t count);

/* The rounding rule. A quantized result is an FP32 value in units of the output's scale, made by
 * single FP32 multiplications and additions (never fused), then rounded by this function. Every
 * vector kernel takes the same steps, which is why results are bit-identical everywhere. */
static inline int32_t nn_round_quantized(float scaled, int32_t zero_point, int32_t lowest,
                                         int32_t highest) {
    float clamped =
        fminf(fmaxf(scaled, (float)(lowest - zero_point)), (float)(highest - zero_point));
    return (int32_t)lrintf(clamped) + zero_point;
}

/* What a sum of products of quantized values is multiplied by, as (float)sum * multiplier. */
static inline float nn_product_multiplier(float a_scale, float b_scale, float output_scale) {
    return (float)fmin((double)a_scale * b_scale / output_scale, FLT_MAX);
}

/* The bounds that a fused activation puts on a real value. */
typedef struct nn_range {
    float lowest, highest;
} nn_range;

/* For a valid FuseCode. */
nn_range nn_activation_range(int32_t code);

/* Reads and checks the FuseCode input named "activation"; no bounds if the form has none. */
int nn_read_activation(const nn_call *call, nn_range *range);

/* `range` in the stored integers of a quantized tensor, within those of its type. */
void nn_quantize_range(nn_range range, const nn_tensor *tensor, int32_t *lowest, int32_t *highest);

/* Keeps NaN. */
static inline double nn_clamp(double value, nn_range range) {
    return value < range.lowest ? range.lowest : value > range.highest ? range.highest : value;
}
