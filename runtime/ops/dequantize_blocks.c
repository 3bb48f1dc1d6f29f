#include "runtime/ops/dequantize_blocks.h"

#include "runtime/ops/number_types.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"

static int read_shape(const nn_call *call, nn_shape *shape) {
    const nn_tensor *sizes = nn_input(call, "shape");
    shape->rank = sizes->shape.dims[0];
    NN_REQUIRE(call, shape->rank >= 1 && shape->rank <= NN_MAX_RANK, sizes,
               "must have 1 to %d sizes, not %u", NN_MAX_RANK, shape->rank);
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        int32_t size = ((const int32_t *)sizes->data)[axis];
        NN_REQUIRE(call, size >= 0, sizes, "is %d for axis %u, but may not be negative", size,
                   axis);
        shape->dims[axis] = (uint32_t)size;
    }
    NN_REQUIRE(call, nn_shape_span(shape, 0, shape->rank) <= NN_MAX_TENSOR_BYTES, sizes,
               "is %s, which is too large for a tensor", nn_shape_text(shape).text);
    return 0;
}

static int read_rows(const nn_call *call, nn_quantized_blocks *blocks) {
    const nn_shape *stored = &blocks->values->shape;
    size_t rows = nn_shape_span(&blocks->shape, 0, blocks->shape.rank - 1);
    blocks->row_length = blocks->shape.dims[blocks->shape.rank - 1];
    blocks->row_bits = blocks->row_length * blocks->bits;
    if (stored->rank == 1)
        return nn_expect_shape(call, blocks->values,
                               (nn_shape){1, {(uint32_t)((rows * blocks->row_bits + 7) / 8)}});
    NN_REQUIRE(call, stored->dims[0] == rows && (size_t)stored->dims[1] * 8 >= blocks->row_bits,
               blocks->values, "must have %zu rows of at least %zu bytes, not the shape %s", rows,
               (blocks->row_bits + 7) / 8, nn_shape_text(stored).text);
    blocks->row_bits = (size_t)stored->dims[1] * 8;
    return 0;
}

static int read_scales(const nn_call *call, nn_quantized_blocks *blocks) {
    const nn_tensor *axis = nn_input(call, "axis"), *block = nn_input(call, "block_size");
    int32_t block_size = nn_int(call, "block_size");
    nn_shape expected = blocks->shape;
    NN_TRY(nn_resolve_axis(call, axis, nn_int(call, "axis"), expected.rank, &blocks->axis));
    NN_REQUIRE(call, block_size >= 0, block, "is %d, but may not be negative", block_size);
    blocks->length = expected.dims[blocks->axis];
    blocks->inner = nn_shape_span(&expected, blocks->axis + 1, expected.rank);
    blocks->block = block_size ? (size_t)block_size : 1;
    if (block_size) {
        size_t count = (blocks->length + blocks->block - 1) / blocks->block;
        expected.dims[blocks->axis] = (uint32_t)count;
        blocks->outer_stride = count * blocks->inner;
        blocks->block_stride = blocks->inner;
        blocks->inner_stride = 1;
    } else if (nn_element_count(blocks->scales) == 1) {
        expected = blocks->scales->shape;
    } else {
        expected = (nn_shape){1, {(uint32_t)blocks->length}};
        blocks->block_stride = 1;
    }
    NN_TRY(nn_expect_shape(call, blocks->scales, expected));
    if (!blocks->zero_points || nn_element_count(blocks->zero_points) == 1) return 0;
    return nn_expect_shape(call, blocks->zero_points, expected);
}

int nn_read_quantized_blocks(const nn_call *call, nn_quantized_blocks *blocks) {
    int32_t bits = nn_int(call, "bits");
    NN_REQUIRE(call, bits == 8 || bits == 4 || bits == 2, nn_input(call, "bits"),
               "must be 8, 4 or 2, not %d", bits);
    *blocks = (nn_quantized_blocks){.values = nn_input(call, "values"),
                                    .scales = nn_input(call, "scales"),
                                    .zero_points = nn_input(call, "zero_points"),
                                    .bits = (uint32_t)bits};
    blocks->is_signed = nn_type(blocks->values->type)->lowest < 0;
    NN_TRY(read_shape(call, &blocks->shape));
    NN_TRY(read_rows(call, blocks));
    return read_scales(call, blocks);
}

static float zero_point_of(const nn_quantized_blocks *blocks, size_t scale_index) {
    const nn_tensor *zero_points = blocks->zero_points;
    if (!zero_points) return 0;
    return (float)nn_load_raw(zero_points, nn_element_count(zero_points) == 1 ? 0 : scale_index);
}

static int infer(const nn_call *call) {
    nn_quantized_blocks blocks;
    NN_TRY(nn_read_quantized_blocks(call, &blocks));
    call->outputs->shape = blocks.shape;
    return 0;
}

static int compute(const nn_call *call) {
    nn_quantized_blocks blocks;
    NN_TRY(nn_read_quantized_blocks(call, &blocks));
    size_t count = nn_element_count(call->outputs), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        size_t scale = nn_block_scale_index(&blocks, i);
        int32_t stored = nn_block_integer(&blocks, i / blocks.row_length, i % blocks.row_length);
        float centered = (float)stored - zero_point_of(&blocks, scale);
        nn_store(call->outputs, i, centered * (float)nn_load(blocks.scales, scale));
    }
    return 0;
}

/* T holds the integers and gives their sign, U the scales, V the zero points and W the result. */
// clang-format off
#define TO_REALS(...) {{__VA_ARGS__, NN_F32}}, {{__VA_ARGS__, NN_F16}}
#define ROWS_OF(bytes) \
    TO_REALS(bytes, NN_F32, bytes), TO_REALS(bytes, NN_F32, NN_F32), \
    TO_REALS(bytes, NN_F16, bytes), TO_REALS(bytes, NN_F16, NN_F16)
// clang-format on

static const nn_type_row types[] = {ROWS_OF(NN_U8), ROWS_OF(NN_I8)};
static const nn_operand_rule inputs[] = {
    {"values", NN_T, NN_RANKS(1, 2)},
    {"shape", NN_I32, NN_RANK(1), NN_STEERS},
    NN_PARAMETER("bits", NN_SCALAR_I32),
    {"scales", NN_U, NN_ANY_RANK},
    NN_PARAMETER("axis", NN_SCALAR_I32),
    NN_PARAMETER("block_size", NN_SCALAR_I32),
    {"zero_points", NN_V, NN_ANY_RANK, NN_MAY_END_BEFORE | NN_OMITTABLE},
};
static const nn_operand_rule outputs[] = {{"output", NN_W, NN_RANKS(1, NN_MAX_RANK)}};

NN_EXTENSION_OPERATION(DEQUANTIZE_BLOCKS,
                       .summary = "Gives (integer - zero point) x scale for packed integers of 8, "
                                  "4 or 2 bits, with scales by tensor, channel or block.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
                       .outline = nn_outline_listed_shape, .compute = compute);
