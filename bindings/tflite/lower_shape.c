/* Operators that describe, reshape, join, pad or rearrange tensors. */
#include <string.h>

#include "bindings/tflite/import.h"
#include "runtime/ops/elements.h"

/* Where an operator of this family has one option, it is the first field. */
enum { ONLY_OPTION };

static tfl_value *option_list(const tfl_operator *op) {
    fb_vector list = fb_ints(op->options, ONLY_OPTION);
    return tfl_int_list(op->graph, list.count, (const void *)fb_data(list));
}

static bool is_empty(const tfl_value *value) {
    return !value->dynamic && !nn_element_count(&value->tensor);
}

/* An empty shape stands for one element. */
static tfl_value *as_shape(tfl_graph *graph, tfl_value *list) {
    return is_empty(list) ? TFL_INTS(graph, 1) : list;
}

/* A file made for one batch size has that size in its shapes. */
static tfl_value *open_first_size(tfl_graph *graph, tfl_value *shape) {
    uint32_t rank = shape->tensor.shape.dims[0];
    const int32_t *sizes = tfl_read_ints(graph, shape, rank, "shape");
    for (uint32_t i = 0; i < rank; i++)
        if (sizes[i] < 0) return shape;
    shape = tfl_int_list(graph, rank, sizes);
    *(int32_t *)shape->tensor.data = -1;
    return shape;
}

static tfl_value *lower_reshape(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *shape = tfl_optional_input(op, 1);
    if (!shape || shape->tensor.shape.rank > 1 || shape->tensor.type != NN_I32) {
        shape = option_list(op);
        /* Early converters left it out, or wrote [0] for a scalar. */
        if (is_empty(shape) || !*(const int32_t *)shape->tensor.data)
            shape = tfl_shape_list(graph, tfl_output_type(op, 0)->tensor.shape);
    }
    shape = as_shape(graph, shape);
    if (op->import->batch_size && shape->tensor.data) shape = open_first_size(graph, shape);
    return TFL_EMIT(graph, RESHAPE, input, input, shape);
}

static tfl_value *lower_squeeze(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *axes = option_list(op);
    if (is_empty(axes)) axes->tensor = (nn_tensor){.type = NN_I32, .omitted = true};
    return TFL_EMIT(graph, SQUEEZE, input, input, axes);
}

static tfl_value *lower_expand_dims(tfl_operator *op) {
    tfl_value *input = tfl_input(op, 0);
    if (op->is_scalar[0]) return input;
    return tfl_expand(op->graph, input, tfl_read_int(op->graph, tfl_input(op, 1), "axis"));
}

static tfl_value *lower_shape(tfl_operator *op) {
    tfl_value *input = tfl_input(op, 0);
    return op->is_scalar[0] ? tfl_int_list(op->graph, 0, NULL) : tfl_shape_of(op->graph, input);
}

static tfl_value *lower_rank(tfl_operator *op) {
    uint32_t rank = tfl_rank(op->graph, tfl_input(op, 0));
    return TFL_INTS(op->graph, op->is_scalar[0] ? 0 : (int32_t)rank);
}

static tfl_value *lower_broadcast_to(tfl_operator *op) {
    return tfl_broadcast(op->graph, tfl_input(op, 0), as_shape(op->graph, tfl_input(op, 1)));
}

static tfl_value *lower_broadcast_args(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *a = tfl_input(op, 0), *b = tfl_input(op, 1), *one = TFL_INTS(graph, 1);
    if (is_empty(a) || is_empty(b)) return is_empty(a) ? b : a;
    int32_t excess = tfl_size(graph, a, 0) - tfl_size(graph, b, 0);
    tfl_value **shorter = excess > 0 ? &b : &a;
    tfl_value *ones = tfl_broadcast(graph, one, TFL_INTS(graph, excess > 0 ? excess : -excess));
    *shorter = tfl_concatenate(graph, one, TFL_VALUES(ones, *shorter), 0);
    return tfl_select(graph, TFL_COMPARE(graph, EQUAL, a, one), b, a);
}

static tfl_value *lower_fill(tfl_operator *op) {
    return tfl_broadcast(op->graph, tfl_input(op, 1), as_shape(op->graph, tfl_input(op, 0)));
}

static tfl_value *lower_zeros_like(tfl_operator *op) {
    tfl_value *input = tfl_input(op, 0);
    return tfl_broadcast(op->graph, tfl_number(op->graph, input, 0),
                         tfl_shape_of(op->graph, input));
}

static double read_number(tfl_graph *graph, const tfl_value *value, const char *what) {
    if (!value->tensor.data || nn_element_count(&value->tensor) != 1)
        tfl_refuse(graph->session, "its %s must be one constant number", what);
    return nn_load(&value->tensor, 0);
}

static tfl_value *lower_concatenation(tfl_operator *op) {
    enum { AXIS, ACTIVATION };
    tfl_value *joined = tfl_concatenate(op->graph, tfl_output_type(op, 0), tfl_inputs(op),
                                        fb_int(op->options, AXIS, 0));
    return tfl_activate(op->graph, joined, fb_byte(op->options, ACTIVATION, 0));
}

static tfl_value *lower_pack(tfl_operator *op) {
    enum { COUNT, AXIS };
    tfl_graph *graph = op->graph;
    tfl_values inputs = tfl_inputs(op), parts = tfl_new_values(graph, inputs.count);
    tfl_value *type = tfl_output_type(op, 0);
    if (op->is_scalar[0]) return tfl_concatenate(graph, type, inputs, 0);
    int32_t axis = (int32_t)tfl_axis(graph, fb_int(op->options, AXIS, 0),
                                     tfl_rank(graph, inputs.items[0]) + 1);
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i] = tfl_expand(graph, inputs.items[i], axis);
    return tfl_concatenate(graph, type, parts, axis);
}

static tfl_value *lower_pad(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *amounts = tfl_input(op, 1);
    if (!tfl_optional_input(op, 2)) return TFL_EMIT(graph, PAD, input, input, amounts);
    double filling = read_number(graph, tfl_input(op, 2), "value");
    tfl_value *value = tfl_float(graph, (float)filling);
    if (!nn_type(input->tensor.type)->is_float)
        value = tfl_int(graph, (int32_t)nn_load_raw(&tfl_number(graph, input, filling)->tensor, 0));
    return TFL_EMIT(graph, PAD_V2, input, input, amounts, value);
}

static tfl_value *lower_mirror_pad(tfl_operator *op) {
    return TFL_EMIT(op->graph, MIRROR_PAD, tfl_input(op, 0), tfl_input(op, 0), tfl_input(op, 1),
                    tfl_int(op->graph, fb_byte(op->options, ONLY_OPTION, 0)));
}

static tfl_value *lower_reverse(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *value = tfl_input(op, 0);
    size_t count = nn_element_count(&tfl_input(op, 1)->tensor);
    const int32_t *axes = tfl_read_ints(graph, tfl_input(op, 1), count, "axes");
    uint32_t rank = tfl_rank(graph, value);
    for (size_t i = 0; i < count; i++)
        value = TFL_EMIT(graph, REVERSE, value, value,
                         TFL_INTS(graph, (int32_t)tfl_axis(graph, axes[i], rank)));
    return value;
}

static tfl_value *lower_transpose(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *order = tfl_input(op, 1);
    if (op->is_scalar[0]) return input;
    if (order->tensor.data) {
        uint32_t rank = tfl_rank(graph, input);
        order = tfl_int_list(graph, rank, tfl_read_ints(graph, order, rank, "permutation"));
        int32_t *axes = order->tensor.data;
        for (uint32_t i = 0; i < rank; i++) axes[i] = (int32_t)tfl_axis(graph, axes[i], rank);
    }
    return TFL_EMIT(graph, TRANSPOSE, input, input, order);
}

static tfl_value *lower_depth_blocks(tfl_operator *op) {
    tfl_value *input = tfl_input(op, 0);
    tfl_value *block = tfl_int(op->graph, fb_int(op->options, ONLY_OPTION, 0));
    return tfl_emit(op->graph, op->code, input, TFL_VALUES(input, block));
}

/* A sequence counts as an image one element wide. */
static tfl_value *lower_batch_blocks(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *value = tfl_input(op, 0);
    size_t axes = tfl_rank(graph, value) == 3 ? 1 : 2;
    int32_t block[2] = {1, 1}, edges[4] = {0};
    memcpy(block, tfl_read_ints(graph, tfl_input(op, 1), axes, "block"), axes * sizeof *block);
    memcpy(edges, tfl_read_ints(graph, tfl_input(op, 2), 2 * axes, "edges"),
           2 * axes * sizeof *edges);
    if (axes == 1) value = tfl_expand(graph, value, 2);
    if (op->code == ANEURALNETWORKS_SPACE_TO_BATCH_ND) {
        tfl_value *amounts =
            tfl_reshape(graph, tfl_int_list(graph, 4, edges), (nn_shape){2, {2, 2}});
        value = TFL_EMIT(graph, SPACE_TO_BATCH_ND, value, value, tfl_int_list(graph, 2, block),
                         amounts);
    } else {
        value = TFL_EMIT(graph, BATCH_TO_SPACE_ND, value, value, tfl_int_list(graph, 2, block));
        for (size_t i = 0; i < axes; i++) {
            int64_t cropped = (int64_t)edges[2 * i] + edges[2 * i + 1];
            if (!cropped) continue;
            int32_t kept = tfl_narrow(graph, tfl_size(graph, value, (int32_t)i + 1) - cropped);
            value = tfl_slice(graph, value, (uint32_t)i + 1, edges[2 * i], kept);
        }
    }
    return axes == 1 ? tfl_squeeze(graph, value, 2) : value;
}

const tfl_lowering tfl_shape_lowerings[] = {
    {TFL_RESHAPE, lower_reshape, .flags = TFL_MOVES},
    {TFL_SQUEEZE, lower_squeeze, .flags = TFL_MOVES},
    {TFL_EXPAND_DIMS, lower_expand_dims, .flags = TFL_MOVES},
    {TFL_SHAPE, lower_shape, .flags = TFL_COMPLEX},
    {TFL_RANK, lower_rank, .flags = TFL_COMPLEX},
    {TFL_BROADCAST_TO, lower_broadcast_to},
    {TFL_BROADCAST_ARGS, lower_broadcast_args},
    {TFL_FILL, lower_fill},
    {TFL_ZEROS_LIKE, lower_zeros_like},
    {TFL_RANGE, tfl_lower_directly, NNAPID_RANGE},
    {TFL_CONCATENATION, lower_concatenation},
    {TFL_PACK, lower_pack},
    {TFL_PAD, lower_pad},
    {TFL_PADV2, lower_pad},
    {TFL_MIRROR_PAD, lower_mirror_pad},
    TFL_SAME(TILE, tfl_lower_keeping_type),
    {TFL_REVERSE_V2, lower_reverse},
    {TFL_TRANSPOSE, lower_transpose, .flags = TFL_MOVES},
    TFL_SAME(SPACE_TO_DEPTH, lower_depth_blocks),
    TFL_SAME(DEPTH_TO_SPACE, lower_depth_blocks),
    TFL_SAME(SPACE_TO_BATCH_ND, lower_batch_blocks),
    TFL_SAME(BATCH_TO_SPACE_ND, lower_batch_blocks),
    {0},
};
