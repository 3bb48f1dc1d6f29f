/* A product of rows with packed weights: the one GEMM driver under convolution, transposed
 * convolution, fully connected layers, batched matmul and the recurrent cells. */
#pragma once

#include "runtime/compiler/recipe.h"
#include "runtime/ops/elements.h"

/* Each row has `segment_count` segments of `taps` taps of `depth` elements. */
typedef struct nn_product_shape {
    size_t columns, segment_count, taps, depth;
} nn_product_shape;

/* Immutable, so it may be part of a step's parameters. */
typedef struct nn_product {
    const nn_gemm_kernel *kernel;
    nn_product_shape shape;
    size_t padded_depth; /* Of a tap. Float taps are padded with zeros to whole steps. */
    size_t steps;        /* In a segment. */
    size_t panel_columns, panel_count, panel_bytes, weight_bytes;
    nn_finish finish;
    nn_byte_format staging; /* What the kernel's `stage` takes. */
    bool converts_rows;     /* Rows as stored do not suit the kernel. */
    uint8_t padding_byte;   /* Real zero, in staged rows. */
    int32_t row_zero_point, row_factor;
    const nn_type_traits *input_type;
    float input_scale, output_scale;
} nn_product;

/* Where the weights and the bias come from. Offsets and strides count elements. */
typedef struct nn_weight_source {
    const nn_tensor *filter, *bias; /* With data. `bias` may be NULL. */
    size_t first_channel;           /* Of the bias and the filter's scales. */
    size_t offset, column_stride, depth_stride;
    const size_t *tap_offsets; /* One for each tap of each segment; NULL if there is just one. */
} nn_weight_source;

/* Whether the filter has one zero point, and every multiplier is below 1. */
bool nn_suits_dot_product(const nn_tensor *input, const nn_tensor *filter, const nn_tensor *output);
/* The kernel for these operands, or NULL unless the weights are FP32, FP16 or 8-bit. */
const nn_gemm_kernel *nn_choose_gemm(nn_graph *graph, const nn_tensor *input, nn_value *weights,
                                     const nn_tensor *output);

nn_byte_format nn_byte_format_of(const nn_tensor *tensor, nn_range range);
nn_finish nn_finish_of(const nn_tensor *output, nn_range activation);

/* It reads only the tensors' types and quantization, and leaves results unclamped. */
nn_product nn_plan_product(const nn_gemm_kernel *kernel, nn_product_shape shape,
                           const nn_tensor *input, const nn_tensor *filter,
                           const nn_tensor *output);

/* Notes all that packed panels take from the product. */
void nn_note_product(nn_graph *graph, nn_recipe *recipe, const nn_product *product);

/* About how long one core takes for each row. */
double nn_product_row_ns(const nn_product *product);

/* What the header of a panel, or of a depthwise block, holds for each channel. */
static inline size_t nn_header_bytes(const nn_type_traits *input) {
    return input->is_float ? 4 : input->size == 1 ? 8 : 12;
}

typedef struct nn_header_source {
    const nn_type_traits *input_type;
    const nn_tensor *filter, *bias; /* `bias` may be NULL. */
    float input_scale, output_scale;
} nn_header_source;

/* Writes a channel into one of a zeroed header's `width` slots. An 8-bit kernel's sums come out
 * too large by `excess`. */
void nn_pack_header(const nn_header_source *source, uint32_t channel, uint32_t excess, void *header,
                    size_t width, size_t slot);

/* Writes panels [first, end) at `weights`, which may hold leftovers. */
void nn_pack_panels(const nn_product *product, const nn_weight_source *source, size_t first,
                    size_t end, void *weights);

/* Writes `count` stored elements, each `element_size` bytes, as the kernel reads them. */
void nn_stage_elements(const nn_product *product, void *to, const void *from, size_t count,
                       size_t element_size);

typedef struct nn_product_job {
    nn_rows rows;        /* In the kernel's format; its steps and segment count are filled in. */
    const void *weights; /* Of `first_panel`. */
    size_t first_panel, end_panel;
    void *output; /* Column 0 of the first row. */
    size_t output_stride, element_size;
    const void *residual;
    int32_t *row_terms; /* Scratch for each row, if row_factor is not 0. */
} nn_product_job;

void nn_multiply(const nn_product *product, const nn_product_job *job);

/* `count` rows of one segment. */
static inline nn_rows nn_plain_rows(const void *first, size_t count, size_t stride) {
    static const size_t no_offset = 0;
    return (nn_rows){first, count, stride, .line_length = SIZE_MAX, .segment_offsets = &no_offset};
}
