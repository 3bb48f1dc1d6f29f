/* The kernels of the layers that sum products: GEMM, depthwise and Winograd's transforms. They are
 * written once, in layers/. Strides and offsets are in bytes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum nn_number {
    NN_NUMBER_F32,
    NN_NUMBER_BF16_IN_F32, /* An FP32 value rounded to BF16. */
    NN_NUMBER_F16,
    NN_NUMBER_BF16,
    NN_NUMBER_U8,
    NN_NUMBER_I8,
    NN_NUMBER_I16, /* A 16-bit value, or an 8-bit one less its zero point. */
} nn_number;

static inline size_t nn_number_size(nn_number number) {
    return number <= NN_NUMBER_BF16_IN_F32                    ? 4
           : number == NN_NUMBER_U8 || number == NN_NUMBER_I8 ? 1
                                                              : 2;
}

static inline bool nn_number_is_float(nn_number number) {
    return number <= NN_NUMBER_BF16;
}

/* How 8-bit values are stored. XOR with `flip` makes them unsigned, keeping their order, and the
 * other fields are of those unsigned values. */
typedef struct nn_byte_format {
    uint8_t flip, zero_point, lowest, highest;
} nn_byte_format;

/* What happens to a sum on its way out. */
typedef struct nn_finish {
    bool clamps, is_hard_swish; /* For floats. */
    float lowest, highest;      /* Real values; for 16-bit results, stored ones. */
    nn_byte_format bytes;
    bool keeps_sums; /* NN_GEMM_WIDE stores them as they are, in 32 bits. */
} nn_finish;

/* The left side of a product, wherever it lies in an image. Rows come in lines, and each row is in
 * segments, one for each piece of the filter that meets consecutive input. */
typedef struct nn_rows {
    const void *first;
    size_t count, stride;
    size_t line_length, line_stride;
    const size_t *segment_offsets;
    size_t segment_count;
    size_t steps; /* Of depth_step elements, in each segment. */
} nn_rows;

/* A panel is the weights of `columns`, rounded up to `width`, a multiple of the kernel's lanes:
 * a header, then weights[step][width][depth_step]. The header is bias[width], in 32 bits or for
 * 16-bit inputs in 64, and then for quantized inputs FP32 multipliers[width]. */
typedef struct nn_gemm_job {
    nn_rows rows;
    const void *panel;
    size_t columns;
    void *output;
    size_t output_stride;
    const void
        *residual; /* NULL, or floats to add, laid out as the output. It may be the output. */
    const int32_t *row_terms; /* NULL, or what to add to each row's 8-bit sums. */
    nn_finish finish;
} nn_gemm_job;

typedef struct nn_gemm_kernel {
    const char *name;
    void (*multiply)(const nn_gemm_job *job);
    nn_number rows, weights;
    uint8_t lanes, most_vectors, depth_step;
    /* Turns `count` stored elements into `rows`. NULL where only a copy is ever needed. */
    void (*stage)(void *to, const void *from, size_t count, nn_byte_format format);
    /* For U8 and I8 rows: terms[i] = factor * the sum of the first `length` bytes of each of row
     * i's segments. These kernels also need every multiplier to be below 1. */
    void (*sum_rows)(const nn_rows *rows, size_t length, int32_t factor, int32_t *terms);
    bool needs_symmetric_weights; /* None may be -128. */
} nn_gemm_kernel;

/* No more products than this are summed in FP16. */
enum { NN_LONGEST_HALF_SUM = 64 };

typedef enum nn_gemm_format {
    NN_GEMM_F32,
    NN_GEMM_F16,       /* Input, weights and output are stored as halves. */
    NN_GEMM_BF16,      /* FP32 input, rounded as it is staged, and FP32 output. */
    NN_GEMM_WIDE,      /* 8 bits, widened to 16: any zero points and multipliers. */
    NN_GEMM_DOT,       /* 8 bits, multiplied as bytes. NULL where that is no faster. */
    NN_GEMM_HALF_SUMS, /* As F16, but sums short runs in FP16. NULL without such arithmetic. */
    NN_GEMM_THIN_BF16, /* As BF16, for a single row or little depth. NULL where that serves. */
    NN_GEMM_LONG_SUMS, /* 16-bit input and output, 8-bit weights. */
    NN_GEMM_PAIRS,     /* As F32, for few columns and an even depth. NULL where that serves. */
    NN_GEMM_THIN_DOT,  /* As DOT, for a single row. NULL where that serves. */
    NN_GEMM_FORMATS,
} nn_gemm_format;

/* One output line. Weights come in blocks of the kernel's lanes: a header as a panel's, then
 * weights[filter_height][filter_width][lanes].
 *
 * I8 weights are [rows / zipped_lines][filter_width + 1][lanes][4], with the lanes in zipped order,
 * and too few channels for one block are repeated to fill it. The last tap is added to all the
 * others: it is the `weight_offset`, or 0 in a block that fits bytes without. A line of padding is
 * NULL, except that kernels with I8 weights get one written out. */
typedef struct nn_depthwise_job {
    const void *const *lines; /* The input line under each filter row. */
    size_t filter_height, filter_width, stride, dilation;
    ptrdiff_t origin; /* The input column under the first output's first tap. */
    size_t input_width, output_width, channels;
    size_t input_stride, output_stride; /* Between pixels. */
    const void *weights;
    void *output;
    nn_byte_format input_bytes;
    nn_finish finish;
    int32_t weight_offset; /* What I8 weights lack, as their zero point is not in the middle. */
} nn_depthwise_job;

typedef struct nn_depthwise_kernel {
    const char *name;
    void (*convolve)(const nn_depthwise_job *job);
    nn_number weights;
    uint8_t lanes;
    nn_number input;      /* For I8 weights: U8 or I8, whichever it reads the quicker. */
    uint8_t zipped_lines; /* For I8 weights: the filter rows in each word. */
    bool needs_common_shape;
} nn_depthwise_kernel;

static inline bool nn_is_common_depthwise(size_t filter_width, size_t stride, size_t dilation,
                                          size_t channels) {
    return (filter_width == 3 || filter_width == 5) && stride <= 2 && dilation == 1 &&
           channels >= 8;
}

typedef enum nn_depthwise_format {
    NN_DEPTHWISE_F32,
    NN_DEPTHWISE_F16,
    NN_DEPTHWISE_Q8,
    NN_DEPTHWISE_HALF_SUMS, /* As F16, but sums in FP16. NULL without such arithmetic. */
    NN_DEPTHWISE_DOT, /* For weights that fit signed bytes and multipliers below 1. May be NULL. */
    NN_DEPTHWISE_LONG_SUMS,
    NN_DEPTHWISE_FORMATS,
} nn_depthwise_format;

/* A square of FP32 pixels and its transform, which has `channels` floats at each position. */
typedef struct nn_winograd_tile {
    size_t side; /* Of the output square: 2 or 4. The input square and the transform are 2 wider. */
    size_t channels, pixel_stride, line_stride;
    /* The part of the square that lies inside the image. `pixels` is that part's first. */
    size_t first_row, end_row, first_column, end_column;
    void *pixels;
    void *transform; /* Padded to whole vectors. */
    size_t position_stride;
} nn_winograd_tile;

typedef struct nn_winograd_kernels {
    const char *isa;
    /* From taps[9][width] to `width` floats at each position. `width` is in whole vectors. */
    void (*transform_filter)(size_t side, size_t width, const float *taps, void *transform,
                             size_t position_stride);
    void (*transform_input)(const nn_winograd_tile *tile);
    /* `bias` is padded to whole vectors; `residual`, if not NULL, is laid out as the pixels. */
    void (*transform_output)(const nn_winograd_tile *tile, const float *bias, const void *residual,
                             const nn_finish *finish);
} nn_winograd_kernels;

typedef struct nn_layer_kernels {
    const nn_gemm_kernel *gemm[NN_GEMM_FORMATS];
    const nn_depthwise_kernel *depthwise[NN_DEPTHWISE_FORMATS];
    const nn_winograd_kernels *winograd;
} nn_layer_kernels;
