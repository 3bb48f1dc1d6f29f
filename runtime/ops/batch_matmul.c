#include "runtime/ops/batch_matmul.h"

#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"

/* Only extensions let batches broadcast. */
static bool join_batches(const nn_call *call, const nn_shape *a, const nn_shape *b,
                         nn_shape *joined) {
    *joined = (nn_shape){a->rank > b->rank ? a->rank : b->rank};
    for (uint32_t i = 1; i <= joined->rank; i++) {
        uint32_t left = i <= a->rank ? a->dims[a->rank - i] : 1;
        uint32_t right = i <= b->rank ? b->dims[b->rank - i] : 1;
        if (!nn_sizes_agree(left, right) && !(call->extended && (left == 1 || right == 1)))
            return false;
        joined->dims[joined->rank - i] =
            left == 1 || (left == NN_UNKNOWN_SIZE && right != 1) ? right : left;
    }
    return call->extended || a->rank == b->rank;
}

static nn_shape batches_of(const nn_tensor *matrices) {
    nn_shape batches = matrices->shape;
    batches.rank -= 2;
    return batches;
}

static int read_sizes(const nn_call *call, nn_batch_matmul *product) {
    const nn_tensor *a = nn_input(call, "a"), *b = nn_input(call, "b");
    bool transpose_a = nn_flag(call, "transpose_a"), transpose_b = nn_flag(call, "transpose_b");
    nn_shape a_batches = batches_of(a), b_batches = batches_of(b);
    const uint32_t *a_dims = a->shape.dims + a_batches.rank;
    const uint32_t *b_dims = b->shape.dims + b_batches.rank;
    *product = (nn_batch_matmul){.a = a,
                                 .b = b,
                                 .output = nn_output(call, "output"),
                                 .rows = a_dims[transpose_a],
                                 .depth = a_dims[!transpose_a],
                                 .columns = b_dims[!transpose_b],
                                 .transpose_a = transpose_a,
                                 .transpose_b = transpose_b};
    NN_REQUIRE(call, nn_sizes_agree(b_dims[transpose_b], product->depth), b,
               "has shape %s, so its sums have %u terms where those of %s have %u",
               nn_shape_text(&b->shape).text, b_dims[transpose_b], nn_shape_text(&a->shape).text,
               product->depth);
    NN_REQUIRE(call, join_batches(call, &a_batches, &b_batches, &product->batch_shape), b,
               "has shape %s, whose batches differ from those of %s", nn_shape_text(&b->shape).text,
               nn_shape_text(&a->shape).text);
    return 0;
}

int nn_read_batch_matmul(const nn_call *call, nn_batch_matmul *product) {
    NN_TRY(read_sizes(call, product));
    nn_shape a_batches = batches_of(product->a), b_batches = batches_of(product->b);
    product->batches = nn_broadcast_walk(&a_batches, &b_batches, &product->batch_shape);
    return 0;
}

int nn_shape_batch_matmul(const nn_call *call) {
    nn_batch_matmul product;
    if (!nn_parameters_are_known(call)) return 0;
    NN_TRY(read_sizes(call, &product));
    nn_shape shape = product.batch_shape;
    shape.dims[shape.rank++] = product.rows;
    shape.dims[shape.rank++] = product.columns;
    product.output->shape = shape;
    return 0;
}

static void compute_element(const nn_batch_matmul *product, size_t index,
                            nn_quantized_bounds bounds) {
    const nn_tensor *a = product->a, *b = product->b, *output = product->output;
    size_t rows = product->rows, depth = product->depth, columns = product->columns;
    size_t column = index % columns, row = index / columns % rows, batch = index / columns / rows;
    size_t in_a = nn_walk_offset(&product->batches, 0, batch) * rows * depth +
                  (product->transpose_a ? row : row * depth);
    size_t in_b = nn_walk_offset(&product->batches, 1, batch) * depth * columns +
                  (product->transpose_b ? column * depth : column);
    const nn_type_traits *type = nn_type(a->type);
    int64_t a_zero = type->is_quantized ? a->zero_point : 0;
    int64_t b_zero = type->is_quantized ? b->zero_point : 0;

    double real = 0;
    uint64_t integer = 0;
    for (size_t i = 0; i < depth; i++) {
        size_t x = in_a + i * (product->transpose_a ? rows : 1);
        size_t y = in_b + i * (product->transpose_b ? 1 : columns);
        if (type->is_float)
            real += nn_load_raw(a, x) * nn_load_raw(b, y);
        else
            integer += (uint64_t)nn_wrapping_product(nn_load_integer(a, x) - a_zero,
                                                     nn_load_integer(b, y) - b_zero);
    }
    if (nn_is_quantized(output)) {
        float sum = (float)(int64_t)integer;
        float multiplier = nn_product_multiplier(a->scale, b->scale, output->scale);
        nn_store_scaled(output, index, sum * multiplier, bounds);
    } else if (type->is_float) {
        nn_store_raw(output, index, real);
    } else {
        nn_store_integer(output, index, integer);
    }
}

static int compute(const nn_call *call) {
    nn_batch_matmul product;
    NN_TRY(nn_read_batch_matmul(call, &product));
    nn_quantized_bounds bounds = nn_bounds_of(product.output, NN_UNBOUNDED);
    size_t count = nn_element_count(product.output), unpolled = 0;
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, product.depth));
        compute_element(&product, i, bounds);
    }
    return 0;
}

static const nn_type_row types[] = {
    NN_NUMBER_ROWS, {{NN_QS8}}, NN_EXTENDED_ROW(NN_QU8), NN_EXTENDED_ROW(NN_QS16)};
static const nn_operand_rule inputs[] = {
    {"a", NN_T, {2, 4, true}},
    {"b", NN_T, {2, 4, true}},
    NN_OPTIONAL_PARAMETER("transpose_a", NN_SCALAR_BOOL),
    NN_OPTIONAL_PARAMETER("transpose_b", NN_SCALAR_BOOL),
};
static const nn_operand_rule outputs[] = {{"output", NN_T, {2, 4, true}}};
/* The sums of narrow integers, less their zero points, may be kept whole. */
static const nn_type_row narrow_types[] = {NN_EXTENDED_ROW(NN_I8), NN_EXTENDED_ROW(NN_U8),
                                           NN_EXTENDED_ROW(NN_I16), NN_EXTENDED_QUANTIZED_ROWS};
static const nn_operand_rule sums[] = {{"output", NN_I32, {2, 4, true}}};
static const nn_form forms[] = {
    {NN_LIST(inputs), NN_LIST(outputs), NN_LIST(types)},
    {NN_LIST(inputs), NN_LIST(sums), NN_LIST(narrow_types)},
};

NN_OPERATION(BATCH_MATMUL, .summary = "Multiplies batches of matrices, either one transposed.",
             .forms = NN_LIST(forms), .infer = nn_shape_batch_matmul,
             .outline = nn_shape_batch_matmul, .compute = compute);
