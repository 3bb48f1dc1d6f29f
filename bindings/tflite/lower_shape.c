/* Operators that describe, reshape, join, pad or rearrange tensors. */
#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"

/* Where an operator of this family has one option, it is the first field. */
enum { ONLY_OPTION };

static nb_value *option_list(const tfl_operator *op) {
    fb_vector list = fb_ints(op->options, ONLY_OPTION);
    return nb_int_list(op->graph, list.count, (const void *)fb_data(list));
}

static nb_value *lower_reshape(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *shape = tfl_optional_input(op, 1);
    if (shape && (shape->tensor.shape.rank == 1 || shape->tensor.shape.unranked) &&
        nn_type(shape->tensor.type)->is_integer)
        return nb_reshape_to(graph, input, tfl_integers(op, 1));
    shape = option_list(op);
    /* Early converters left it out, or wrote [0] for a scalar. */
    if (nb_is_empty(shape) || !*(const int32_t *)shape->tensor.data)
        return nb_reshape(graph, input, tfl_output_type(op, 0)->tensor.shape);
    return nb_reshape_to(graph, input, shape);
}

static nb_value *lower_squeeze(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *value = tfl_input(op, 0), *axes = option_list(op);
    if (nb_is_empty(axes) && !nb_is_known(value)) {
        /* A first axis of 2 stays, so that the operation need not make one up for a scalar. */
        nb_value *sizes = NB_JOIN(graph, NB_INTS(graph, 2), nb_shape_of(graph, value));
        nb_value *twice = nb_broadcast(graph, value, sizes);
        twice = NB_EMIT(graph, SQUEEZE, twice, twice, nb_omitted(graph, NN_I32));
        sizes = NB_EMIT(graph, SLICE, sizes, nb_shape_of(graph, twice), NB_INTS(graph, 1),
                        NB_INTS(graph, -1));
        return nb_reshape_to(graph, value, sizes);
    }
    uint32_t rank = nb_rank(graph, value), named = 0;
    for (size_t i = 0; i < nn_element_count(&axes->tensor); i++)
        named |= 1U << nb_axis(graph, ((const int32_t *)axes->tensor.data)[i], rank);
    for (uint32_t axis = rank; axis--;)
        if (named ? named >> axis & 1 : value->tensor.shape.dims[axis] == 1)
            value = nb_squeeze(graph, value, (int32_t)axis);
    return value;
}

static nb_value *lower_expand_dims(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *axis = tfl_input(op, 1);
    if (axis->tensor.data) return nb_expand(graph, input, nb_read_int(graph, axis, "axis"));
    return NB_EMIT(graph, EXPAND_DIMS, input, input, tfl_parameter(op, 1));
}

static nb_value *lower_shape(tfl_operator *op) {
    return nb_shape_of(op->graph, tfl_input(op, 0));
}

static nb_value *lower_rank(tfl_operator *op) {
    nb_value *shape = nb_shape_of(op->graph, tfl_input(op, 0));
    return nb_reshape(op->graph, nb_shape_of(op->graph, shape), (nn_shape){0});
}

static nb_value *lower_broadcast_to(tfl_operator *op) {
    return nb_broadcast(op->graph, tfl_input(op, 0), tfl_integers(op, 1));
}

static nb_value *lower_broadcast_args(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *a = tfl_input(op, 0), *b = tfl_input(op, 1), *one = nb_number(graph, a, 1);
    int32_t excess = nb_size(graph, a, 0) - nb_size(graph, b, 0);
    nb_value **shorter = excess > 0 ? &b : &a;
    nb_value *ones = nb_broadcast(graph, one, NB_INTS(graph, excess > 0 ? excess : -excess));
    *shorter = NB_JOIN(graph, ones, *shorter);
    return nb_select(graph, NB_COMPARE(graph, EQUAL, a, one), b, a);
}

static nb_value *lower_fill(tfl_operator *op) {
    nb_value *value = nb_reshape(op->graph, tfl_input(op, 1), (nn_shape){0});
    return nb_broadcast(op->graph, value, tfl_integers(op, 0));
}

static nb_value *lower_zeros_like(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    return nb_broadcast(op->graph, nb_number(op->graph, input, 0), nb_shape_of(op->graph, input));
}

/* LiteRT rescales only uint8, and copies the rest. */
static nb_values converted_inputs(const tfl_operator *op) {
    nb_values inputs = tfl_inputs(op), parts = nb_new_values(op->graph, inputs.count);
    nb_value *type = tfl_output_type(op, 0);
    for (uint32_t i = 0; i < parts.count; i++) {
        nb_value *part = inputs.items[i];
        if (type->tensor.type != NN_QU8) part = tfl_relabel(op->graph, part, type);
        parts.items[i] = tfl_convert(op->graph, part, type);
    }
    return parts;
}

static nb_value *lower_concatenation(tfl_operator *op) {
    enum { AXIS, ACTIVATION };
    nb_graph *graph = op->graph;
    nb_values parts = converted_inputs(op);
    /* LiteRT joins scalars into a list. */
    for (uint32_t i = 0; i < parts.count; i++)
        if (nb_is_known(parts.items[i]) && !parts.items[i]->tensor.shape.rank)
            parts.items[i] = nb_expand(graph, parts.items[i], 0);
    nb_value *joined = nb_concatenate(graph, parts, fb_int(op->options, AXIS, 0));
    return tfl_activate(graph, joined, fb_byte(op->options, ACTIVATION, 0));
}

static nb_value *lower_pack(tfl_operator *op) {
    enum { COUNT, AXIS };
    nb_values parts = converted_inputs(op);
    int32_t axis = fb_int(op->options, AXIS, 0);
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i] = nb_expand(op->graph, parts.items[i], axis);
    return nb_concatenate(op->graph, parts, axis);
}

static nb_value *lower_pad(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *amounts = tfl_integers(op, 1);
    nb_value *filling = tfl_optional_input(op, 2);
    const nn_channel_quantization *scales = tfl_note_of(input).scales;
    if (nb_is_empty(amounts)) return input;
    if (!filling && scales) filling = nb_number(graph, input, scales->zero_points[0]);
    if (!filling) return NB_EMIT(graph, PAD, input, input, amounts);
    return NB_EMIT(graph, PAD_V2, input, input, amounts, filling);
}

static nb_value *lower_mirror_pad(tfl_operator *op) {
    return NB_EMIT(op->graph, MIRROR_PAD, tfl_input(op, 0), tfl_input(op, 0), tfl_integers(op, 1),
                   nb_int(op->graph, fb_byte(op->options, ONLY_OPTION, 0)));
}

static nb_value *lower_reverse(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *value = tfl_input(op, 0);
    size_t count = nn_element_count(&tfl_input(op, 1)->tensor);
    const int32_t *axes = nb_read_ints(graph, tfl_input(op, 1), count, "axes");
    uint32_t rank = nb_rank(graph, value);
    for (size_t i = 0; i < count; i++)
        value = NB_EMIT(graph, REVERSE, value, value,
                        NB_INTS(graph, (int32_t)nb_axis(graph, axes[i], rank)));
    return value;
}

static nb_value *lower_transpose(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *order = tfl_integers(op, 1);
    if (nb_is_empty(order)) return input;
    order = NB_EXTENSION(graph, FLOOR_MOD, order, order, nb_shape_of(graph, order));
    return NB_EMIT(graph, TRANSPOSE, input, input, order);
}

static nb_value *lower_tile(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0), *counts = tfl_integers(op, 1);
    return nb_is_empty(counts) ? input : NB_EMIT(op->graph, TILE, input, input, counts);
}

static nb_value *lower_depth_blocks(tfl_operator *op) {
    nb_value *input = tfl_input(op, 0);
    nb_value *block = nb_int(op->graph, fb_int(op->options, ONLY_OPTION, 0));
    return nb_emit(op->graph, op->code, input, NB_VALUES(input, block));
}

/* A sequence counts as an image one element wide. */
static nb_value *lower_batch_blocks(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *value = tfl_input(op, 0);
    nb_value *block = tfl_integers(op, 1), *edges = tfl_integers(op, 2);
    int32_t axes = nb_rank(graph, value) == 3 ? 1 : 2;
    if (axes == 1) {
        value = nb_expand(graph, value, 2);
        block = NB_JOIN(graph, block, NB_INTS(graph, 1));
        edges = nb_pad(graph, edges, 0, 0, 1);
    }
    if (op->code == ANEURALNETWORKS_SPACE_TO_BATCH_ND) {
        value = NB_EMIT(graph, SPACE_TO_BATCH_ND, value, value, block, edges);
    } else {
        value = NB_EMIT(graph, BATCH_TO_SPACE_ND, value, value, block);
        nb_value **crops =
            nb_split(graph, nb_reshape(graph, edges, (nn_shape){1, {4}}), 0, 4).items;
        for (int32_t axis = 1; axis <= axes; axis++, crops += 2) {
            nb_value *cropped = NB_ARITHMETIC(graph, ADD, crops[0], crops[1]);
            if (cropped->tensor.data && !nb_read_int(graph, cropped, "crops")) continue;
            value = nb_slice_at(graph, value, axis, crops[0],
                                NB_ARITHMETIC(graph, SUB, nb_size_of(graph, value, axis), cropped));
        }
    }
    return axes == 1 ? nb_squeeze(graph, value, 2) : value;
}

const tfl_lowering tfl_shape_lowerings[] = {
    {TFL_RESHAPE, lower_reshape, .flags = TFL_MOVES | TFL_COPIES},
    {TFL_SQUEEZE, lower_squeeze, .flags = TFL_MOVES | TFL_COPIES},
    {TFL_EXPAND_DIMS, lower_expand_dims, .flags = TFL_MOVES | TFL_COPIES},
    {TFL_SHAPE, lower_shape, .flags = TFL_COMPLEX | TFL_AS_STORED},
    {TFL_RANK, lower_rank, .flags = TFL_COMPLEX | TFL_AS_STORED},
    {TFL_BROADCAST_TO, lower_broadcast_to, .flags = TFL_COPIES},
    {TFL_BROADCAST_ARGS, lower_broadcast_args},
    {TFL_FILL, lower_fill, .flags = TFL_COPIES},
    {TFL_ZEROS_LIKE, lower_zeros_like},
    TFL_OURS(RANGE, tfl_lower_directly),
    {TFL_CONCATENATION, lower_concatenation},
    {TFL_PACK, lower_pack, .flags = TFL_COPIES},
    {TFL_PAD, lower_pad, .flags = TFL_COPIES},
    {TFL_PADV2, lower_pad, .flags = TFL_COPIES},
    {TFL_MIRROR_PAD, lower_mirror_pad, .flags = TFL_COPIES},
    {TFL_TILE, lower_tile, .flags = TFL_COPIES},
    {TFL_REVERSE_V2, lower_reverse, .flags = TFL_COPIES},
    {TFL_TRANSPOSE, lower_transpose, .flags = TFL_MOVES | TFL_COPIES},
    TFL_SAME(SPACE_TO_DEPTH, lower_depth_blocks, TFL_COPIES),
    TFL_SAME(DEPTH_TO_SPACE, lower_depth_blocks, TFL_COPIES),
    TFL_SAME(SPACE_TO_BATCH_ND, lower_batch_blocks, TFL_COPIES),
    TFL_SAME(BATCH_TO_SPACE_ND, lower_batch_blocks, TFL_COPIES),
    {0},
};
