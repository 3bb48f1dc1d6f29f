/* Operations that move elements to places known beforehand. */
#include <inttypes.h>

#include "bindings/webnn/method.h"

static void check_part_count(const webnn_call *call, uint32_t count) {
    if (!count || count > WEBNN_MAX_PARTS)
        WEBNN_REFUSE(call, "it must have from 1 to %d parts, not %u", WEBNN_MAX_PARTS, count);
}

static nb_value *concat(webnn_call *call) {
    nb_values parts = webnn_operands(call, "inputs");
    check_part_count(call, parts.count);
    return nb_concatenate(call->graph, parts, webnn_axis(call, parts.items[0], -1));
}

static nb_values split_by_sizes(const webnn_call *call, nb_value *input, int32_t axis) {
    uint32_t count, whole = input->tensor.shape.dims[axis];
    webnn_list(call, "splits", &count);
    check_part_count(call, count);
    const int32_t *sizes = webnn_integers(call, "splits", count, 1);
    int64_t sum = 0;
    for (uint32_t i = 0; i < count; i++) sum += sizes[i];
    if (sum != whole)
        WEBNN_REFUSE(call, "splits add up to %" PRId64 ", but the axis has size %u", sum, whole);
    nb_values parts = nb_new_values(call->graph, count);
    for (int32_t i = 0, start = 0; i < (int32_t)count; start += sizes[i++])
        parts.items[i] = nb_slice(call->graph, input, axis, start, sizes[i]);
    return parts;
}

static nb_value *split(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    int32_t axis = webnn_axis(call, input, 0);
    nb_values parts;
    if (json_object_is_type(webnn_argument(call, "splits"), json_type_array)) {
        parts = split_by_sizes(call, input, axis);
    } else {
        int32_t count = webnn_integer(call, "splits");
        check_part_count(call, (uint32_t)count);
        parts = nb_split(call->graph, input, axis, count);
    }
    call->more_results = (nb_values){parts.items + 1, parts.count - 1};
    return parts.items[0];
}

static nb_value *reshape(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    return nb_reshape(call->graph, input, webnn_shape(call, "newShape", webnn_operand_type(input)));
}

static nb_value *expand(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    nn_shape shape = webnn_shape(call, "newShape", webnn_operand_type(input));
    return nb_broadcast(call->graph, input,
                        nb_int_list(call->graph, shape.rank, (const int32_t *)shape.dims));
}

static nb_value *transpose(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    uint32_t rank = input->tensor.shape.rank;
    int32_t *order = webnn_integers_or_least(call, "permutation", rank, 0);
    for (uint32_t i = 0; i < rank && !webnn_argument(call, "permutation"); i++)
        order[i] = (int32_t)(rank - 1 - i);
    return nb_transpose(call->graph, input, order);
}

static nb_value *reverse(webnn_call *call) {
    nb_value *value = webnn_operand(call, "input");
    const nn_tensor *axes = &webnn_axes(call, value, 0)->tensor;
    for (size_t i = 0; i < nn_element_count(axes); i++)
        value = NB_EMIT(call->graph, REVERSE, value, value,
                        NB_INTS(call->graph, ((const int32_t *)axes->data)[i]));
    return value;
}

static nb_value *tile(webnn_call *call) {
    nb_value *input = webnn_operand(call, "input");
    uint32_t rank = input->tensor.shape.rank;
    return NB_EMIT(call->graph, TILE, input, input,
                   nb_int_list(call->graph, rank, webnn_integers(call, "repetitions", rank, 1)));
}

static nb_value *slice(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    const nn_shape *shape = &input->tensor.shape;
    const int32_t *starts = webnn_integers(call, "starts", shape->rank, 0);
    const int32_t *sizes = webnn_integers(call, "sizes", shape->rank, 1);
    const int32_t *strides = webnn_integers_or_least(call, "strides", shape->rank, 1);
    int32_t ends[WEBNN_MAX_RANK];
    bool skips = false;
    for (uint32_t axis = 0; axis < shape->rank; axis++) {
        if ((int64_t)starts[axis] + sizes[axis] > shape->dims[axis])
            WEBNN_REFUSE(call, "%d elements from %d on do not fit axis %u of %s", sizes[axis],
                         starts[axis], axis, nn_shape_text(shape).text);
        ends[axis] = starts[axis] + sizes[axis];
        skips |= strides[axis] > 1;
    }
    nb_value *begin = nb_int_list(graph, shape->rank, starts), *no_mask = nb_int(graph, 0);
    if (!skips)
        return NB_EMIT(graph, SLICE, input, input, begin, nb_int_list(graph, shape->rank, sizes));
    return NB_EMIT(graph, STRIDED_SLICE, input, input, begin, nb_int_list(graph, shape->rank, ends),
                   nb_int_list(graph, shape->rank, strides), no_mask, no_mask, no_mask);
}

static bool is_all_zero_bits(const nb_value *number) {
    const unsigned char *bytes = number->tensor.data;
    for (size_t i = 0; i < nn_tensor_bytes(&number->tensor); i++)
        if (bytes[i]) return false;
    return true;
}

static nb_value *pad(webnn_call *call) {
    enum { CONSTANT, EDGE, REFLECTION };
    int mode = WEBNN_CHOICE(call, "mode", "constant", "edge", "reflection");
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    const nn_shape *shape = &input->tensor.shape;
    const int32_t *sides[] = {webnn_integers(call, "beginningPadding", shape->rank, 0),
                              webnn_integers(call, "endingPadding", shape->rank, 0)};
    if (!shape->rank) return input;
    nb_value *amounts =
        nb_new_constant(graph, nb_of_type(graph, NN_I32), (nn_shape){2, {shape->rank, 2}});
    for (uint32_t i = 0; i < 2 * shape->rank; i++) {
        int32_t amount = ((int32_t *)amounts->tensor.data)[i] = sides[i % 2][i / 2];
        if (mode == REFLECTION && (uint32_t)amount >= shape->dims[i / 2])
            WEBNN_REFUSE(call, "axis %u of %s is too short to reflect %d elements", i / 2,
                         nn_shape_text(shape).text, amount);
    }
    if (mode != CONSTANT)
        return NB_EMIT(graph, MIRROR_PAD, input, input, amounts,
                       nb_int(graph, mode == EDGE ? NNAPID_PAD_EDGE : NNAPID_PAD_REFLECT));
    nb_value *value = webnn_number(call, "value", input->tensor.type);
    /* A convolution that follows takes a plain PAD into itself. */
    if (!value || is_all_zero_bits(value)) return NB_EMIT(graph, PAD, input, input, amounts);
    return NB_EMIT(graph, PAD_V2, input, input, amounts, value);
}

static nb_value *triangular(webnn_call *call) {
    nb_graph *graph = call->graph;
    nb_value *input = webnn_operand(call, "input");
    return NB_EXTENSION(graph, TRIANGULAR, input, input,
                        nb_bool(graph, webnn_flag(call, "upper", true)),
                        nb_int(graph, webnn_integer_or(call, "diagonal", 0)));
}

static const webnn_rule CONCAT[] = {
    {"inputs", WEBNN_RANK_FROM(1)}, {"output", WEBNN_RANK_FROM(1)}, {0}};
static const webnn_rule SPLIT[] = {
    {"input", WEBNN_RANK_FROM(1)}, {"outputs", WEBNN_RANK_FROM(1)}, {0}};
static const webnn_rule MATRICES[] = {
    {"input", WEBNN_RANK_FROM(2)}, {"output", WEBNN_RANK_FROM(2)}, {0}};

const webnn_method webnn_movement_methods[] = {
    {"concat", CONCAT, WEBNN_ANY, concat},
    {"split", SPLIT, WEBNN_ANY, split},
    {"reshape", webnn_single_input, WEBNN_ANY, reshape},
    {"expand", webnn_single_input, WEBNN_ANY, expand},
    {"transpose", webnn_single_input, WEBNN_ANY, transpose},
    {"reverse", webnn_single_input, WEBNN_ANY, reverse},
    {"tile", webnn_single_input, WEBNN_ANY, tile},
    {"slice", webnn_single_input, WEBNN_ANY, slice},
    {"pad", webnn_single_input, WEBNN_ANY, pad},
    {"triangular", MATRICES, WEBNN_ANY, triangular},
    {0},
};
