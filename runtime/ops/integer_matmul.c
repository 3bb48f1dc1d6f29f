/* INTEGER_MATMUL. Its sums wrap in 32 bits. */
#include "runtime/ops/batch_matmul.h"
#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"
#include "runtime/ops/pace.h"

/* A zero point may vary with anything but the axis that is summed over. */
static int check_zero_points(const nn_call *call, const char *name, nn_shape shape,
                             uint32_t summed_from_end) {
    shape.dims[shape.rank - summed_from_end] = 1;
    return nn_expect_broadcast(call, nn_input(call, name), &shape);
}

static int infer(const nn_call *call) {
    NN_TRY(check_zero_points(call, "a_zero_point", nn_input(call, "a")->shape, 1));
    NN_TRY(check_zero_points(call, "b_zero_point", nn_input(call, "b")->shape, 2));
    return nn_shape_batch_matmul(call);
}

static int center(const nn_call *call, const nn_tensor *bytes, const nn_tensor *zeros,
                  int16_t **centered) {
    size_t count = nn_element_count(bytes), unpolled = 0;
    *centered = nn_scratch(call, count, sizeof(int16_t));
    if (!*centered) return call->error->code;
    nn_walk walk =
        nn_broadcast_walk(zeros ? &zeros->shape : &bytes->shape, &bytes->shape, &bytes->shape);
    for (size_t i = 0; i < count; i++) {
        NN_TRY(nn_pace(call, &unpolled, 1));
        double zero = zeros ? nn_load_raw(zeros, nn_walk_offset(&walk, 0, i)) : 0;
        (*centered)[i] = (int16_t)(nn_load_raw(bytes, i) - zero);
    }
    return 0;
}

static int compute(const nn_call *call) {
    nn_batch_matmul product;
    int16_t *a, *b;
    NN_TRY(nn_read_batch_matmul(call, &product));
    NN_TRY(center(call, product.a, nn_input(call, "a_zero_point"), &a));
    NN_TRY(center(call, product.b, nn_input(call, "b_zero_point"), &b));
    size_t rows = product.rows, depth = product.depth, columns = product.columns, unpolled = 0;
    for (size_t i = 0, count = nn_element_count(product.output) / columns; i < count; i++) {
        const int16_t *row =
            a + (nn_walk_offset(&product.batches, 0, i / rows) * rows + i % rows) * depth;
        const int16_t *matrix = b + nn_walk_offset(&product.batches, 1, i / rows) * depth * columns;
        uint32_t *sums = (uint32_t *)product.output->data + i * columns;
        for (size_t column = 0; column < columns; column++) sums[column] = 0;
        for (size_t at = 0; at < depth; at++) {
            NN_TRY(nn_pace(call, &unpolled, columns));
            for (size_t column = 0; column < columns; column++)
                sums[column] += (uint32_t)(row[at] * matrix[at * columns + column]);
        }
    }
    return 0;
}

static const nn_type_row types[] = {
    {{NN_U8, NN_U8}}, {{NN_U8, NN_I8}}, {{NN_I8, NN_U8}}, {{NN_I8, NN_I8}}};
static const nn_operand_rule inputs[] = {
    {"a", NN_T, NN_RANKS(2, NN_MAX_RANK)},
    {"b", NN_U, NN_RANKS(2, NN_MAX_RANK)},
    {"a_zero_point", NN_T, NN_ANY_RANK, NN_OMITTABLE},
    {"b_zero_point", NN_U, NN_ANY_RANK, NN_OMITTABLE},
};
static const nn_operand_rule outputs[] = {{"output", NN_I32, NN_RANKS(2, NN_MAX_RANK)}};

NN_EXTENSION_OPERATION(INTEGER_MATMUL,
                       .summary = "Multiplies batches of matrices of bytes less their zero points.",
                       .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer,
                       .outline = infer, .compute = compute);
