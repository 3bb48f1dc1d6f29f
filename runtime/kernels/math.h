/* The kernels outside the GEMM and depthwise family. They are written once, in math/, and each
 * instruction set builds them into a table. Any thread may call them.
 *
 * Arithmetic is FP32 whatever the storage. Counts and strides are in elements. No kernel touches
 * memory beyond the elements that it is given, and an element-wise one may work in place. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/kernels/unary_kernels.h"

/* Kernels work on this many elements at a time, on every instruction set. */
enum { NN_BLOCK = 16 };

typedef enum nn_encoding {
    NN_STORED_F32,
    NN_STORED_F16,
    NN_STORED_Q8,
    NN_STORED_Q16,
    NN_STORED_I32
} nn_encoding;

/* How numbers lie in memory. Quantized ones load less their zero point, and store by the rounding
 * rule; INT32 ones store truncated, and only conversions take them. */
typedef struct nn_format {
    nn_encoding storage;
    uint8_t flip;          /* 0x80 for signed bytes: it makes them unsigned, in the same order. */
    int32_t zero_point;    /* Of the flipped bytes. */
    float lowest, highest; /* What a stored result is clamped to, before the zero point is added. */
} nn_format;

static inline size_t nn_encoded_size(nn_encoding storage) {
    return storage == NN_STORED_Q8                                ? 1
           : storage == NN_STORED_F16 || storage == NN_STORED_Q16 ? 2
                                                                  : 4;
}

static inline bool nn_is_scaled(nn_encoding storage) {
    return storage == NN_STORED_Q8 || storage == NN_STORED_Q16;
}

typedef enum nn_binary_function {
    NN_BINARY_ADD,
    NN_BINARY_SUBTRACT,
    NN_BINARY_MULTIPLY,
    NN_BINARY_MAXIMUM,
    NN_BINARY_MINIMUM,
    NN_BINARY_PRELU,
    NN_BINARY_DIVIDE,
    NN_BINARY_SQUARED_DIFFERENCE,
} nn_binary_function;

/* All three formats have one storage. The factors are those of runtime/ops/binary.h. */
typedef struct nn_binary_parameters {
    nn_binary_function function;
    nn_format a, b, output;
    float a_ratio, b_ratio, product_multiplier;
} nn_binary_parameters;

typedef struct nn_binary_source {
    const void *data;
    size_t row_stride;
    bool repeats; /* Each row is one element, repeated. */
} nn_binary_source;

#define NN_NAME_KERNEL(name, cost, formula) NN_UNARY_##name,
typedef enum nn_unary_function { NN_UNARY_KERNELS(NN_NAME_KERNEL) } nn_unary_function;
#undef NN_NAME_KERNEL

/* For floats. */
typedef struct nn_unary_parameters {
    nn_unary_function function;
    nn_format format;
    float alpha, beta;
} nn_unary_parameters;

/* For 16 bits. In FP64, as the reference code: x * input_scale * slope / output_scale. */
typedef struct nn_slope_parameters {
    nn_format input, output;
    double input_scale, output_scale;
    float negative_slope, positive_slope;
} nn_slope_parameters;

typedef struct nn_conversion_parameters {
    nn_format input, output;
    float factor;
    bool divides; /* By the factor, instead of multiplying. */
} nn_conversion_parameters;

typedef enum nn_fold {
    NN_FOLD_SUM,
    NN_FOLD_MAXIMUM,
    NN_FOLD_MINIMUM,
    NN_FOLD_PRODUCT,         /* Floats only. */
    NN_FOLD_ROOT_OF_SQUARES, /* Floats only; the root is taken after dividing. */
} nn_fold;

/* Both formats have one storage. A quantized sum may have up to nn_most_terms terms. */
typedef struct nn_fold_parameters {
    nn_fold fold;
    nn_format input, output;
    float multiplier; /* Of a quantized result. */
    float divisor;    /* Of a float sum. */
} nn_fold_parameters;

static inline size_t nn_most_terms(nn_encoding storage) {
    return INT32_MAX / (storage == NN_STORED_Q16 ? UINT16_MAX : UINT8_MAX);
}

typedef struct nn_span {
    size_t count, stride;
} nn_span;

/* Evenly spaced windows of pixels, each folded into one pixel of a dense output. */
typedef struct nn_windows {
    nn_span windows, rows, columns;
    size_t channels;
} nn_windows;

/* `count` lines of `length` elements. With a stride of 1 they lie one after another; otherwise they
 * lie side by side, and `stride` parts the neighbours on a line. */
typedef struct nn_line_set {
    size_t count, length, stride;
} nn_line_set;

/* Positions on a line are counted in FP32. */
enum { NN_LONGEST_SEARCHED_LINE = 1 << 24 };

typedef struct nn_softmax_parameters {
    nn_format input, output;
    float beta;
    bool logarithmic;        /* Floats only. */
    const uint32_t *weights; /* If quantized: by steps below a line's largest, for every step. */
    float output_scale;      /* If quantized. */
} nn_softmax_parameters;

enum { NN_LONGEST_SHORT_ROW = 256 };

/* As many as stay in the nearest cache. */
static inline size_t nn_softmax_rows_together(size_t length) {
    return length <= NN_LONGEST_SHORT_ROW ? NN_BLOCK : 1;
}

/* For floats. `gamma` and `beta` are FP32, padded to whole blocks. */
typedef struct nn_normalization_parameters {
    nn_format format;
    float epsilon;
    bool centers; /* Otherwise the mean is taken to be 0. */
    const float *gamma, *beta;
} nn_normalization_parameters;

/* Gives each line the length 1, or else the mean `beta` and the deviation `gamma`, which is for
 * floats only. Sums are in FP64. */
typedef struct nn_norm_parameters {
    nn_format input, output;
    bool standardizes;
    double epsilon, gamma, beta;
    double input_scale, output_scale; /* If quantized. */
} nn_norm_parameters;

/* For floats. The three factors are positive. */
typedef struct nn_response_parameters {
    nn_format format;
    size_t radius;
    float bias, alpha, beta;
} nn_response_parameters;

/* No sum of this many products of 9-bit numbers overflows 32 bits. */
enum { NN_DEEPEST_BYTE_PRODUCT = INT32_MAX / (UINT8_MAX * UINT8_MAX) };

/* Rows of weights as a model stores them. */
typedef struct nn_byte_matrix {
    const uint8_t *first;
    size_t rows, depth;
    uint8_t flip; /* As a format's, and so is the zero point. */
    int16_t zero_point;
} nn_byte_matrix;

/* A result lies `fraction` of the way from position `first` to `second`. */
typedef struct nn_blend {
    uint32_t first, second;
    float fraction;
} nn_blend;

/* FP32 rows, `stride` elements apart. */
typedef struct nn_matrix {
    float *data;
    size_t rows, columns, stride;
} nn_matrix;

/* For floats. The first `pairs` pairs of a row turn: neighbours, or an element from each half. */
typedef struct nn_rotation_parameters {
    nn_format format;
    size_t length, pairs;
    bool interleaved;
} nn_rotation_parameters;

typedef struct nn_math_kernels {
    const char *isa;
    /* The output's rows are dense. */
    void (*binary)(const nn_binary_parameters *parameters, size_t rows, size_t length,
                   nn_binary_source a, nn_binary_source b, void *output);
    void (*unary)(const nn_unary_parameters *parameters, size_t count, const void *input,
                  void *output);
    void (*look_up)(const uint8_t table[256], size_t count, const uint8_t *input, uint8_t *output);
    void (*convert)(const nn_conversion_parameters *parameters, size_t count, const void *input,
                    void *output);
    void (*fold_windows)(const nn_fold_parameters *parameters, const nn_windows *windows,
                         const void *input, void *output);
    /* Folds each of `rows` dense rows into one element. It may work in place. */
    void (*fold_rows)(const nn_fold_parameters *parameters, size_t rows, size_t length,
                      const void *input, void *output);
    void (*find_extreme)(const nn_format *format, bool largest, nn_line_set lines,
                         const void *input, int32_t *indexes);
    /* `scratch` holds nn_softmax_rows_together lines of FP32, and a block more. */
    void (*softmax)(const nn_softmax_parameters *parameters, nn_line_set lines, const void *input,
                    void *output, float *scratch);
    void (*normalize_rows)(const nn_normalization_parameters *parameters, size_t rows,
                           size_t length, const void *input, void *output);
    /* One row, which may be its own output. */
    void (*rotate)(const nn_rotation_parameters *parameters, const void *input, const void *cosines,
                   const void *sines, void *output);

    /* a * b and a * b', for an `a` of so few rows that packing `b` would not pay. */
    void (*multiply_thin)(const nn_matrix *a, const nn_matrix *b, float *output,
                          size_t output_stride);
    void (*multiply_thin_transposed)(const nn_matrix *a, const nn_matrix *b, float *output,
                                     size_t output_stride);
    /* A softmax short of its division: each x becomes exp(x - its row's largest), or 0 if that is
     * -infinity. The rows must be padded to whole blocks. */
    void (*exponentiate)(const nn_matrix *scores, float *largest, float *sums);
    /* For attention's rows, which are too short to repay a general kernel's setting up. */
    void (*scale_row)(float factor, size_t length, const float *input, float *output);
    void (*add_to_row)(size_t length, const float *terms, float *row);

    void (*apply_slopes)(const nn_slope_parameters *parameters, size_t count, const void *input,
                         void *output);
    void (*scale_to_norm)(const nn_norm_parameters *parameters, nn_line_set lines,
                          const void *input, void *output);
    /* `scratch` holds a line of FP32, twice the radius and a block more. It does not work in place.
     */
    void (*normalize_responses)(const nn_response_parameters *parameters, nn_line_set lines,
                                const void *input, void *output, float *scratch);
    /* Lists the positions where sign * element is not below `least`, and gives their number. */
    size_t (*find_contenders)(const nn_format *format, float sign, float least, size_t count,
                              const void *input, uint32_t *positions);
    /* Adds to each sum a row of the matrix times `vector`, whose numbers have 9 bits. */
    void (*multiply_bytes)(const nn_byte_matrix *matrix, const int16_t *vector, int64_t *sums);

    /* The passes of a bilinear resize. Their FP32 rows are the caller's scratch, and each must be
     * followed by NN_BLOCK elements of padding. */
    void (*blend_pixels)(size_t count, const nn_blend *blends, size_t channels, const float *input,
                         size_t output_stride, float *output);
    void (*blend_rows)(const nn_format *format, size_t count, const float *top, const float *bottom,
                       float fraction, void *output);
    /* The same for `rows` output rows, each at its blend's fraction, keeping only the index of each
     * pixel's largest channel. Here `top` and `bottom` hold a plane of `count` for each channel. */
    void (*blend_rows_to_largest)(const nn_format *format, size_t count, nn_span channels,
                                  const float *top, const float *bottom, size_t rows,
                                  const nn_blend *blends, int32_t *indexes);
} nn_math_kernels;

extern const nn_math_kernels nn_math_kernels_portable, nn_math_kernels_neon, nn_math_kernels_avx2,
    nn_math_kernels_avx512;
