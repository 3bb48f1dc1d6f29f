/* The kernels that multiply by weights as they are stored: integers of a few bits with scales, or
 * halves. They are written once, in layers/. Strides are in bytes. */
#pragma once

#include "runtime/kernels/layers.h"

/* A row is a code, a name for profiles, and the bits of a weight, of which 16 make a half. */
#define NN_WEIGHT_FORMATS(ROW)                                                                     \
    ROW(NN_WEIGHTS_F16, "f16", 16)                                                                 \
    ROW(NN_WEIGHTS_8_BITS, "i8", 8)                                                                \
    ROW(NN_WEIGHTS_4_BITS, "i4", 4)                                                                \
    ROW(NN_WEIGHTS_2_BITS, "i2", 2)

#define NN_WEIGHT_FORMAT_CODE(code, name, bits) code,
enum { NN_WEIGHT_FORMATS(NN_WEIGHT_FORMAT_CODE) NN_WEIGHT_FORMAT_COUNT };

/* Depth is padded to whole steps, and blocks are made of them. */
enum { NN_COMPRESSED_STEP = 16 };

/* A panel is the weights of the kernels' `width` columns. One of halves is weights[depth][width].
 *
 * One of integers starts with each column's sum, in FP32. Each block then has scales[width], then
 * zeros[width] if it has any, and then words[][width] of 32 bits. A word has consecutive weights of
 * one column, unsigned and low bits first. A weight is (integer - zero) * scale. */
typedef struct nn_compressed_layout {
    uint32_t bits;
    size_t depth, steps, block_steps, blocks;
    size_t scale_size, zero_size; /* 2 or 4; with a `zero_size` of 0, all have the one `zero`. */
    int32_t zero;
    size_t panel_bytes;
} nn_compressed_layout;

/* A row of bytes has its steps, then one of these for each block, then a float that every element
 * lacks. Within a step the bytes are in the order in which the kernels take weights from words. */
typedef struct nn_block_terms {
    float scale;
    union {
        float sum;     /* Of the bytes, if blocks have zeros. */
        int32_t start; /* Otherwise what the one zero takes from each sum of products. */
    };
} nn_block_terms;

static inline size_t nn_byte_row_size(const nn_compressed_layout *layout) {
    return layout->steps * NN_COMPRESSED_STEP + layout->blocks * sizeof(nn_block_terms) +
           NN_COMPRESSED_STEP;
}

/* FAKE_QUANTIZE_BLOCKS's parameters. */
typedef struct nn_rounding {
    size_t block;
    bool is_symmetric;
} nn_rounding;

typedef struct nn_compressed_job {
    const nn_compressed_layout *layout;
    const void *panel;
    size_t columns;
    const float *bias; /* NULL, or one for each of the columns. */
    const void *rows;
    size_t row_count, row_stride;
    float *output;
    size_t output_stride;
    const float *residual; /* NULL, or laid out as the output. It may be the output. */
    nn_finish finish;
    bool has_one_scale; /* In each row of bytes, all blocks have the same. */
} nn_compressed_job;

typedef struct nn_compressed_format {
    uint32_t bits;
    uint8_t flip; /* Each weight is XORed with this, for kernels that multiply signed bytes. */
    const char *row_name, *expand_name, *bytes_name;
    /* For one row of FP32, padded with zeros to whole steps. */
    void (*multiply_row)(const nn_compressed_job *job);
    /* Writes the panel and the bias as the FP32 GEMM kernel's panel, of whole steps. */
    void (*expand)(const nn_compressed_job *job, float *panel);
    /* For rows from `quantize_row`; not for halves. */
    void (*multiply_bytes)(const nn_compressed_job *job);
    /* The rounding's blocks must be made of the layout's, and unless it is symmetric be the row. */
    void (*quantize_row)(const nn_compressed_layout *layout, nn_rounding rounding, const float *row,
                         void *bytes);
    /* The same for a row that already is bytes, each worth `scale`. */
    void (*copy_row)(const nn_compressed_layout *layout, nn_byte_format format, float scale,
                     const uint8_t *row, void *bytes);
} nn_compressed_format;

typedef struct nn_compressed_kernels {
    size_t width; /* That of the FP32 GEMM kernel's widest panel. */
    nn_compressed_format formats[NN_WEIGHT_FORMAT_COUNT];
    /* FAKE_QUANTIZE_BLOCKS alone, for one row. */
    void (*round_row)(nn_rounding rounding, const float *row, size_t length, float *rounded);
} nn_compressed_kernels;

/* Each instruction set that has kernels of its own defines one. */
extern const nn_compressed_kernels nn_compressed_portable, nn_compressed_avx2,
    nn_compressed_avx2_vnni, nn_compressed_avx512, nn_compressed_avx512_vnni, nn_compressed_neon,
    nn_compressed_neon_dot, nn_compressed_neon_i8mm;
