#include "runtime/compiler/steps/compressed_matrix.h"

#include <string.h>

#include "runtime/compiler/constants.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/compressed_source.h"
#include "runtime/model/half.h"
#include "runtime/ops/elements.h"

enum { STEP = NN_COMPRESSED_STEP };
/* A longer block's sum of products could overflow 32 bits, so it is cut up. */
enum { LONGEST_BLOCK = 1 << 15 };

typedef struct packer {
    nn_compressed_matrix matrix;
    nn_compressed_source source;
    nn_graph *graph;
} packer;

/* Signed integers are stored with this added. */
static int32_t bias_of(const nn_quantized_blocks *blocks) {
    return blocks->is_signed ? 1 << (blocks->bits - 1) : 0;
}

static size_t words_bytes(const nn_compressed_matrix *matrix, size_t steps) {
    return steps * STEP * matrix->layout.bits / 8 * matrix->width;
}

static size_t block_offset(const nn_compressed_matrix *matrix, size_t block) {
    const nn_compressed_layout *layout = &matrix->layout;
    size_t header = (layout->scale_size + layout->zero_size) * matrix->width;
    return matrix->width * sizeof(float) +
           block * (header + words_bytes(matrix, layout->block_steps));
}

static float read_sized(const void *numbers, size_t size, size_t slot) {
    return size == 2 ? nn_half_to_float(((const uint16_t *)numbers)[slot])
                     : ((const float *)numbers)[slot];
}

static void write_sized(char *numbers, size_t size, size_t slot, float value) {
    if (size == 2)
        ((uint16_t *)numbers)[slot] = nn_half_from_float(value);
    else
        ((float *)numbers)[slot] = value;
}

static void pack_halves(const packer *pack, const uint16_t *values, size_t first, size_t count,
                        uint16_t *panel) {
    const nn_compressed_source *source = &pack->source;
    for (size_t at = 0; at < pack->matrix.layout.depth; at++, panel += pack->matrix.width)
        for (size_t i = 0; i < count; i++)
            panel[i] = values[(first + i) * source->column_step + at * source->depth_step];
}

/* Packs weights [start, end) of one column. */
static void pack_words(const packer *pack, const uint8_t *values, size_t column, size_t start,
                       size_t end, uint32_t *words) {
    const nn_compressed_source *source = &pack->source;
    const size_t bits = source->blocks.bits, width = pack->matrix.width,
                 stride = source->depth_bits;
    const uint32_t mask = (1U << bits) - 1,
                   bias = (uint32_t)bias_of(&source->blocks) ^ pack->matrix.format->flip;
    const uint32_t biases = UINT32_MAX / mask * bias;
    size_t bit = column * source->column_bits + start * stride, left = (end - start) * bits;
    if (stride == bits && bit % 8 == 0)
        for (; left >= 32; left -= 32, bit += 32) {
            memcpy(words, values + bit / 8, sizeof *words);
            *words ^= biases;
            words += width;
        }
    if (bits == 8)
        for (const size_t next = stride / 8; left >= 32;
             left -= 32, bit += 4 * stride, words += width) {
            const uint8_t *from = values + bit / 8;
            *words = (from[0] | from[next] << 8 | from[2 * next] << 16 |
                      (uint32_t)from[3 * next] << 24) ^
                     biases;
        }
    for (; left; words += width) {
        uint32_t word = 0;
        for (size_t shift = 0; shift < 32 && left; shift += bits, left -= bits, bit += stride)
            word |= ((values[bit / 8] >> bit % 8 & mask) ^ bias) << shift;
        *words = word;
    }
}

static void pack_column(const packer *pack, const void *const *parts, size_t column, char *panel) {
    const nn_compressed_matrix *matrix = &pack->matrix;
    const nn_compressed_layout *layout = &matrix->layout;
    const nn_compressed_source *source = &pack->source;
    nn_tensor zero_points = source->parts[NN_STORED_ZERO_POINTS]->tensor;
    zero_points.data = (void *)parts[NN_STORED_ZERO_POINTS];
    size_t slot = column % matrix->width, block = layout->block_steps * STEP;
    size_t index = nn_block_scale_index(&source->blocks, column * source->column_step);
    size_t next = source->block < layout->depth ? source->blocks.block_stride : 0;
    size_t stored_scale_size = nn_type(source->parts[NN_STORED_SCALES]->tensor.type)->size;
    bool has_one_zero = nn_element_count(&zero_points) == 1;
    for (size_t start = 0, i = 0; start < layout->depth; start += block, i++, index += next) {
        char *scales = panel + block_offset(matrix, i);
        char *zeros = scales + layout->scale_size * matrix->width;
        write_sized(scales, layout->scale_size, slot,
                    read_sized(parts[NN_STORED_SCALES], stored_scale_size, index));
        if (layout->zero_size) {
            float zero = (float)nn_load_raw(&zero_points, has_one_zero ? 0 : index) +
                         (float)bias_of(&source->blocks);
            write_sized(zeros, layout->zero_size, slot, zero);
        }
        pack_words(pack, parts[NN_STORED_VALUES], column, start,
                   nn_min(start + block, layout->depth),
                   (uint32_t *)(zeros + layout->zero_size * matrix->width) + slot);
    }
}

static void pack_panels(const void *context, const void *const *parts, void *weights) {
    const packer *pack = context;
    const nn_compressed_matrix *matrix = &pack->matrix;
    const nn_compressed_layout *layout = &matrix->layout;
    float *ones = nn_graph_allocate(pack->graph, layout->steps * STEP, sizeof *ones);
    for (size_t i = 0; i < layout->depth; i++) ones[i] = 1;
    char *panel = weights;
    for (size_t first = 0; first < matrix->columns; first += matrix->width) {
        size_t count = nn_min(matrix->width, matrix->columns - first);
        if (layout->bits == 16) {
            pack_halves(pack, parts[NN_STORED_VALUES], first, count, (uint16_t *)panel);
        } else {
            for (size_t i = 0; i < count; i++) pack_column(pack, parts, first + i, panel);
            matrix->format->multiply_row(&(nn_compressed_job){
                layout, panel, count, .rows = ones, .row_count = 1, .output = (float *)panel});
        }
        panel += layout->panel_bytes;
    }
}

static void choose_zeros(const nn_compressed_source *source, nn_compressed_layout *layout) {
    const nn_tensor *zero_points = &source->parts[NN_STORED_ZERO_POINTS]->tensor;
    layout->zero = bias_of(&source->blocks);
    if (zero_points->omitted) return;
    bool are_reals = nn_type(zero_points->type)->is_float;
    if (!are_reals && nn_element_count(zero_points) == 1) {
        int32_t zero = layout->zero + (int32_t)nn_load_raw(zero_points, 0);
        layout->zero = zero;
        if (zero >= 0 && zero <= UINT8_MAX) return;
    }
    /* Halves hold any byte exactly, and themselves if nothing is added. */
    bool fit_halves = !are_reals || (zero_points->type == NN_F16 && !source->blocks.is_signed);
    layout->zero_size = fit_halves ? 2 : 4;
}

static bool are_exact_in_halves(const nn_tensor *floats) {
    const float *values = floats->data;
    for (size_t i = 0, count = nn_element_count(floats); i < count; i++)
        if (nn_half_to_float(nn_half_from_float(values[i])) != values[i]) return false;
    return true;
}

/* A model that was trained in 16 bits often has such scales, though it stores them in FP32. */
static size_t choose_scale_size(nn_graph *graph, nn_value *scales, size_t blocks) {
    bool fit = scales->tensor.type == NN_F16 ||
               (blocks > 1 && !nn_is_small(scales) &&
                nn_constant_satisfies(graph, scales, are_exact_in_halves));
    return fit ? 2 : 4;
}

static bool lay_out(nn_graph *graph, const nn_compressed_source *source, size_t depth,
                    nn_compressed_matrix *matrix) {
    nn_compressed_layout *layout = &matrix->layout;
    bool is_whole = source->block == depth;
    if (!is_whole && (source->block % STEP || source->block > LONGEST_BLOCK)) return false;
    *layout = (nn_compressed_layout){source->blocks.bits, depth, nn_divide_up(depth, STEP)};
    layout->block_steps = layout->steps;
    layout->blocks = 1;
    layout->panel_bytes = words_bytes(matrix, layout->steps);
    if (layout->bits < 16) {
        layout->block_steps = nn_divide_up(nn_min(source->block, LONGEST_BLOCK), STEP);
        layout->blocks = nn_divide_up(layout->steps, layout->block_steps);
        layout->scale_size =
            choose_scale_size(graph, source->parts[NN_STORED_SCALES], layout->blocks);
        choose_zeros(source, layout);
        layout->panel_bytes +=
            matrix->width *
            (sizeof(float) + layout->blocks * (layout->scale_size + layout->zero_size));
    }
    /* Padding can make a thin matrix larger than its reals. */
    return matrix->panel_count * layout->panel_bytes < matrix->columns * depth * sizeof(float);
}

bool nn_find_compressed_matrix(nn_graph *graph, const nn_value *value, size_t columns,
                               nn_compressed_matrix *matrix) {
    const nn_compressed_kernels *kernels = graph->target.kernels->compressed;
    nn_compressed_source source;
    if (!nn_constant_operation(value) || !nn_trace_compressed(graph, value, columns, &source))
        return false;
    *matrix = (nn_compressed_matrix){kernels->formats, .columns = columns, kernels->width,
                                     nn_divide_up(columns, kernels->width)};
    while (matrix->format->bits != source.blocks.bits) matrix->format++;
    if (!lay_out(graph, &source, nn_element_count(&value->tensor) / columns, matrix)) return false;
    packer *pack = nn_graph_allocate(graph, 1, sizeof *pack);
    *pack = (packer){*matrix, source, graph};
    const nn_quantized_blocks *blocks = &source.blocks;
    nn_recipe *recipe =
        nn_recipe_create(graph, pack_panels, pack, matrix->panel_count * matrix->layout.panel_bytes,
                         source.parts, NN_STORED_PARTS);
    NN_NOTE(graph, recipe, (uintptr_t)matrix->format, columns, matrix->layout.depth, source.block,
            source.column_step, source.column_bits, source.depth_bits, blocks->is_signed,
            blocks->length, blocks->inner, blocks->block, blocks->outer_stride,
            blocks->block_stride, blocks->inner_stride);
    matrix->recipe = recipe;
    return true;
}

/* In two passes, so that the compiler can vectorize the second where `bits` is a constant. */
static inline void read_words(size_t bits, const nn_compressed_matrix *matrix,
                              const uint32_t *words, size_t count, float zero, float scale,
                              float *restrict to) {
    enum { WORDS = 64 };
    const size_t per_byte = 8 / bits, mask = (1U << bits) - 1;
    uint32_t gathered[WORDS];
    const uint8_t *bytes = (const uint8_t *)gathered;
    for (size_t some; count; count -= some, to += some) {
        some = nn_min(count, sizeof gathered * per_byte);
        for (size_t i = 0; i * 4 * per_byte < some; i++, words += matrix->width)
            gathered[i] = *words ^ matrix->format->flip * 0x01010101U;
        for (size_t i = 0; i < some / per_byte; i++)
            for (size_t j = 0; j < per_byte; j++)
                to[i * per_byte + j] =
                    ((float)(int32_t)(bytes[i] >> j * bits & mask) - zero) * scale;
        for (size_t i = some / per_byte * per_byte; i < some; i++)
            to[i] = ((float)(int32_t)(bytes[i / per_byte] >> i % per_byte * bits & mask) - zero) *
                    scale;
    }
}

void nn_read_compressed_column(const nn_compressed_matrix *matrix, const void *panels,
                               size_t column, float *weights) {
    const nn_compressed_layout *layout = &matrix->layout;
    const char *panel = (const char *)panels + column / matrix->width * layout->panel_bytes;
    const size_t width = matrix->width, slot = column % width, bits = layout->bits;
    if (bits == 16) {
        for (size_t i = 0; i < layout->depth; i++)
            weights[i] = read_sized(panel, 2, i * width + slot);
        return;
    }
    for (size_t block = 0, at = 0; block < layout->blocks; block++) {
        const char *scales = panel + block_offset(matrix, block);
        const char *zeros = scales + layout->scale_size * width;
        const uint32_t *words = (const uint32_t *)(zeros + layout->zero_size * width) + slot;
        float scale = read_sized(scales, layout->scale_size, slot);
        float zero =
            layout->zero_size ? read_sized(zeros, layout->zero_size, slot) : (float)layout->zero;
        size_t count = nn_min(layout->block_steps * STEP, layout->depth - at);
        if (bits == 8) read_words(8, matrix, words, count, zero, scale, weights + at);
        if (bits == 4) read_words(4, matrix, words, count, zero, scale, weights + at);
        if (bits == 2) read_words(2, matrix, words, count, zero, scale, weights + at);
        at += count;
    }
}
