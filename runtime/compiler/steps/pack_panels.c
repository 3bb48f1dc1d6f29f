/* Rearranges weights into the panels that GEMM kernels read. */
#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/matrix_product.h"
#include "runtime/compiler/steps/sum_bound.h"
#include "runtime/model/half.h"
#include "runtime/ops/convolution.h"

/* A piece of each of a few columns is converted into a block that stays in the nearest cache, and
 * the block is then written out transposed. */
enum { BLOCK_COLUMNS = 16, PIECE_BYTES = 512 };

typedef struct packer {
    const nn_product *product;
    const nn_weight_source *source;
    nn_element stored;
    size_t stored_size, size; /* Of a weight, before and after. */
} packer;

/* What turns a column's stored bytes into the kernel's weights. */
typedef struct byte_shift {
    uint8_t flip;
    int32_t zero_point;
} byte_shift;

static inline __attribute__((always_inline)) void
convert_strided(const packer *pack, void *restrict to, const void *restrict from, size_t stride,
                size_t count, byte_shift shift) {
    const uint8_t *bytes = from;
    switch (pack->product->kernel->weights) {
    case NN_NUMBER_F32:
        for (size_t i = 0; i < count; i++) ((float *)to)[i] = ((const float *)from)[i * stride];
        break;
    case NN_NUMBER_BF16_IN_F32:
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] =
                nn_bfloat_to_float(nn_bfloat_from_float(((const float *)from)[i * stride]));
        break;
    case NN_NUMBER_F16:
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = ((const uint16_t *)from)[i * stride];
        break;
    case NN_NUMBER_BF16:
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)to)[i] = nn_bfloat_from_float(((const float *)from)[i * stride]);
        break;
    case NN_NUMBER_I16:
        for (size_t i = 0; i < count; i++)
            ((int16_t *)to)[i] = (int16_t)((bytes[i * stride] ^ shift.flip) - shift.zero_point);
        break;
    case NN_NUMBER_U8:
    case NN_NUMBER_I8:
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)to)[i] = bytes[i * stride] ^ shift.flip ^ 0x80;
    }
}

static void convert(const packer *pack, void *to, size_t offset, size_t stride, size_t count,
                    byte_shift shift) {
    const char *from = (const char *)pack->source->filter->data + offset * pack->stored_size;
    nn_number weights = pack->product->kernel->weights;
    if (stride == 1 && (weights == NN_NUMBER_F32 || weights == NN_NUMBER_F16))
        memcpy(to, from, count * pack->size);
    else if (stride == 1)
        convert_strided(pack, to, from, 1, count, shift);
    else
        convert_strided(pack, to, from, stride, count, shift);
}

/* Elements [start, start + count) of one column's segment, with zeros for padding. */
static void read_piece(const packer *pack, char *to, size_t column, size_t segment, size_t start,
                       size_t count) {
    const nn_weight_source *source = pack->source;
    const nn_product *product = pack->product;
    uint8_t flip = pack->stored == NN_ELEMENT_I8 ? 0x80 : 0;
    byte_shift shift = {
        flip,
        nn_filter_zero_point(source->filter, (uint32_t)(source->first_channel + column)) + flip};
    size_t tap = start / product->padded_depth, depth = start % product->padded_depth;
    for (; count; tap++, depth = 0) {
        size_t length = nn_min(count, product->padded_depth - depth), real = 0;
        if (tap < product->shape.taps && depth < product->shape.depth) {
            size_t offset =
                source->offset + column * source->column_stride + depth * source->depth_stride;
            if (source->tap_offsets)
                offset += source->tap_offsets[segment * product->shape.taps + tap];
            real = nn_min(length, product->shape.depth - depth);
            convert(pack, to, offset, source->depth_stride, real, shift);
        }
        if (real < length) memset(to + real * pack->size, 0, (length - real) * pack->size);
        to += length * pack->size, count -= length;
    }
}

typedef uint32_t four_words __attribute__((vector_size(16), aligned(1)));

static inline void transpose_four(char *to, size_t to_stride, const char *from, size_t stride) {
    four_words rows[4], pairs[4];
    for (int i = 0; i < 4; i++) rows[i] = *(const four_words *)(from + i * stride);
    for (int i = 0; i < 4; i += 2) {
        pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 4, 1, 5);
        pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 6, 3, 7);
    }
    for (int i = 0; i < 2; i++) {
        *(four_words *)(to + 2 * i * to_stride) =
            __builtin_shufflevector(pairs[i], pairs[i + 2], 0, 1, 4, 5);
        *(four_words *)(to + (2 * i + 1) * to_stride) =
            __builtin_shufflevector(pairs[i], pairs[i + 2], 2, 3, 6, 7);
    }
}

static inline __attribute__((always_inline)) void transpose_units(char *to, size_t to_stride,
                                                                  const char *block, size_t columns,
                                                                  size_t steps, size_t unit) {
    size_t step = 0;
    for (; unit == 4 && columns % 4 == 0 && step + 4 <= steps; step += 4)
        for (size_t column = 0; column < columns; column += 4)
            transpose_four(to + step * to_stride + column * unit, to_stride,
                           block + column * PIECE_BYTES + step * unit, PIECE_BYTES);
    for (; step < steps; step++)
        for (size_t column = 0; column < columns; column++)
            memcpy(to + step * to_stride + column * unit,
                   block + column * PIECE_BYTES + step * unit, unit);
}

static void transpose_block(char *to, size_t to_stride, const char *block, size_t columns,
                            size_t steps, size_t unit) {
    switch (unit) {
    case 2: transpose_units(to, to_stride, block, columns, steps, 2); break;
    case 4: transpose_units(to, to_stride, block, columns, steps, 4); break;
    default: transpose_units(to, to_stride, block, columns, steps, 8);
    }
}

static uint32_t sum_bytes(const int8_t *bytes, size_t count) {
    int32_t sum = 0;
    for (size_t i = 0; i < count; i++) sum += bytes[i];
    return (uint32_t)sum;
}

/* Plain rows of floats, such as attention's keys, are transposed from where they lie. */
static bool pack_plain_columns(const packer *pack, char *to, size_t to_stride, size_t first) {
    const nn_product *product = pack->product;
    const nn_weight_source *source = pack->source;
    if (product->kernel->weights != NN_NUMBER_F32 || product->kernel->depth_step != 1 ||
        source->depth_stride != 1 || product->shape.segment_count * product->shape.taps != 1 ||
        product->steps % 4)
        return false;
    size_t stride = source->column_stride;
    size_t start =
        source->offset + first * stride + (source->tap_offsets ? *source->tap_offsets : 0);
    const float *from = (const float *)source->filter->data + start;
    for (size_t step = 0; step < product->steps; step += 4, to += 4 * to_stride)
        for (size_t i = 0; i < BLOCK_COLUMNS; i += 4)
            transpose_four(to + i * sizeof(float), to_stride,
                           (const char *)(from + i * stride + step), stride * sizeof(float));
    return true;
}

/* Packs `width` columns from `first`, of which only `real` exist, and sums their 8-bit weights. */
static void pack_columns(const packer *pack, char *to, size_t to_stride, size_t first, size_t real,
                         size_t width, uint32_t *sums) {
    const nn_product *product = pack->product;
    size_t depth_step = product->kernel->depth_step, unit = depth_step * pack->size;
    if (real == BLOCK_COLUMNS && pack_plain_columns(pack, to, to_stride, first)) return;
    _Alignas(NN_ALIGNMENT) char block[BLOCK_COLUMNS * PIECE_BYTES];
    memset(block + real * PIECE_BYTES, 0, (width - real) * PIECE_BYTES);
    for (size_t segment = 0; segment < product->shape.segment_count; segment++)
        for (size_t step = 0, steps; step < product->steps;
             step += steps, to += steps * to_stride) {
            steps = nn_min(PIECE_BYTES / unit, product->steps - step);
            for (size_t i = 0; i < real; i++) {
                char *piece = block + i * PIECE_BYTES;
                read_piece(pack, piece, first + i, segment, step * depth_step, steps * depth_step);
                if (pack->size == 1)
                    sums[i] += sum_bytes((const int8_t *)piece, steps * depth_step);
            }
            transpose_block(to, to_stride, block, width, steps, unit);
        }
}

void nn_pack_header(const nn_header_source *source, uint32_t channel, uint32_t excess, void *header,
                    size_t width, size_t slot) {
    const nn_tensor *bias = source->bias;
    if (source->input_type->is_float) {
        if (bias) ((float *)header)[slot] = (float)nn_load_raw(bias, channel);
        return;
    }
    int64_t sum = !bias                  ? 0
                  : bias->type == NN_I64 ? ((const int64_t *)bias->data)[channel]
                                         : ((const int32_t *)bias->data)[channel];
    size_t bias_bytes = nn_header_bytes(source->input_type) - sizeof(float);
    float multiplier = nn_product_multiplier(
        source->input_scale, nn_filter_scale(source->filter, channel), source->output_scale);
    if (bias_bytes == sizeof sum)
        ((int64_t *)header)[slot] = sum;
    else
        ((uint32_t *)header)[slot] = (uint32_t)nn_bounded_bias(sum, multiplier) - excess;
    ((float *)((char *)header + width * bias_bytes))[slot] = multiplier;
}

/* Dot-product kernels multiply the stored rows, so the bias takes out their zero point's share. */
static void pack_header(const packer *pack, char *panel, size_t width, size_t slot, size_t column,
                        uint32_t sum) {
    const nn_product *product = pack->product;
    const nn_weight_source *source = pack->source;
    nn_product_shape shape = product->shape;
    sum +=
        (uint32_t)product->row_factor * (uint32_t)(shape.segment_count * shape.taps * shape.depth);
    nn_pack_header(&(nn_header_source){product->input_type, source->filter, source->bias,
                                       product->input_scale, product->output_scale},
                   (uint32_t)(source->first_channel + column),
                   (uint32_t)product->row_zero_point * sum, panel, width, slot);
}

/* A step of one float whose columns are consecutive in the source needs no transposing. */
static void pack_by_steps(const packer *pack, char *to, size_t first, size_t real, size_t width) {
    const nn_weight_source *source = pack->source;
    for (size_t step = 0; step < pack->product->steps; step++, to += width * pack->size) {
        convert(pack, to, source->offset + first + step * source->depth_stride, 1, real,
                (byte_shift){0});
        if (real < width) memset(to + real * pack->size, 0, (width - real) * pack->size);
    }
}

static void pack_panel(const packer *pack, size_t first, char *panel) {
    const nn_product *product = pack->product;
    const nn_gemm_kernel *kernel = product->kernel;
    size_t real = nn_min(product->panel_columns, product->shape.columns - first);
    size_t width = nn_round_up(real, kernel->lanes), unit = kernel->depth_step * pack->size;
    size_t header = width * nn_header_bytes(product->input_type);
    bool is_by_steps = nn_number_is_float(kernel->weights) && kernel->depth_step == 1 &&
                       pack->source->column_stride == 1 && !pack->source->tap_offsets;
    bool has_header = pack->source->bias || !product->input_type->is_float;
    memset(panel, 0, header);
    if (is_by_steps) pack_by_steps(pack, panel + header, first, real, width);
    for (size_t slot = 0; slot < width; slot += BLOCK_COLUMNS) {
        uint32_t sums[BLOCK_COLUMNS] = {0};
        size_t some = slot < real ? nn_min(BLOCK_COLUMNS, real - slot) : 0;
        if (!is_by_steps)
            pack_columns(pack, panel + header + slot * unit, width * unit, first + slot, some,
                         nn_min(BLOCK_COLUMNS, width - slot), sums);
        for (size_t i = 0; has_header && i < some; i++)
            pack_header(pack, panel, width, slot + i, first + slot + i, sums[i]);
    }
}

void nn_pack_panels(const nn_product *product, const nn_weight_source *source, size_t first,
                    size_t end, void *weights) {
    const nn_type_traits *type = nn_type(source->filter->type);
    packer pack = {product, source, type->element, type->size,
                   nn_number_size(product->kernel->weights)};
    for (size_t i = first; i < end; i++)
        pack_panel(&pack, i * product->panel_columns,
                   (char *)weights + (i - first) * product->panel_bytes);
}
