#include "runtime/builder/shapes.h"

#include <inttypes.h>

static const char UNKNOWN_SHAPE[] = "it needs a shape that is not known until the model runs";

uint32_t nb_rank(nb_graph *graph, const nb_value *value) {
    if (value->tensor.shape.unranked)
        nb_refuse(graph->session, "it needs a rank that is not known until the model runs");
    return value->tensor.shape.rank;
}

nn_shape nb_shape(nb_graph *graph, const nb_value *value) {
    if (!nb_is_known(value)) nb_refuse(graph->session, "%s", UNKNOWN_SHAPE);
    return value->tensor.shape;
}

int32_t nb_size(nb_graph *graph, const nb_value *value, int32_t axis) {
    uint32_t size = value->tensor.shape.dims[nb_axis(graph, axis, nb_rank(graph, value))];
    if (size == NN_UNKNOWN_SIZE) nb_refuse(graph->session, "%s", UNKNOWN_SHAPE);
    return nb_narrow(graph, size);
}

uint32_t nb_axis(nb_graph *graph, int64_t axis, uint32_t rank) {
    if (axis < -(int64_t)rank || axis >= rank)
        nb_refuse(graph->session, "a tensor of rank %u has no axis %" PRId64, rank, axis);
    return (uint32_t)(axis < 0 ? axis + rank : axis);
}

int32_t nb_narrow(nb_graph *graph, int64_t number) {
    if (number < INT32_MIN || number > INT32_MAX)
        nb_refuse(graph->session, "%" PRId64 " does not fit in 32 bits", number);
    return (int32_t)number;
}

nn_shape nb_with_axis(nb_graph *graph, nn_shape shape, uint32_t axis, uint32_t size) {
    if (shape.rank == NN_MAX_RANK)
        nb_refuse(graph->session, "it needs more than %d dimensions", NN_MAX_RANK);
    for (uint32_t i = shape.rank++; i > axis; i--) shape.dims[i] = shape.dims[i - 1];
    shape.dims[axis] = size;
    return shape;
}

nn_shape nb_without_axis(nn_shape shape, uint32_t axis) {
    for (uint32_t i = axis + 1; i < shape.rank; i++) shape.dims[i - 1] = shape.dims[i];
    shape.dims[--shape.rank] = 0;
    return shape;
}

/* An unknown size reads as -1. */
static nb_value *list_of(nb_graph *graph, const nn_shape *shape) {
    return nb_int_list(graph, shape->rank, (const int32_t *)shape->dims);
}

nb_value *nb_shape_of(nb_graph *graph, nb_value *value) {
    const nn_shape *shape = &value->tensor.shape;
    if (nb_is_known(value)) return list_of(graph, shape);
    nb_value *list = NB_EXTENSION(graph, SHAPE, nb_of_type(graph, NN_I32), value);
    return shape->unranked ? list : nb_refine(graph, list, (nn_shape){1, {shape->rank}});
}

nb_value *nb_sizes_of(nb_graph *graph, nb_value *value, uint32_t first, uint32_t end) {
    if (first > end || end > nb_rank(graph, value))
        nb_refuse(graph->session, "a tensor of rank %u has no axes %u to %d",
                  value->tensor.shape.rank, first, (int32_t)(end - 1));
    nn_shape part = {0};
    for (uint32_t axis = first; axis < end; axis++)
        part.dims[part.rank++] = value->tensor.shape.dims[axis];
    if (nn_shape_is_known(&part)) return list_of(graph, &part);
    return nb_slice(graph, nb_shape_of(graph, value), 0, (int32_t)first, (int32_t)part.rank);
}

nb_value *nb_size_of(nb_graph *graph, nb_value *value, int32_t axis) {
    uint32_t index = nb_axis(graph, axis, nb_rank(graph, value));
    return nb_sizes_of(graph, value, index, index + 1);
}

nb_value *nb_span_of(nb_graph *graph, nb_value *value, uint32_t first, uint32_t end) {
    nb_value *sizes = nb_sizes_of(graph, value, first, end);
    if (end - first < 2) return first == end ? NB_INTS(graph, 1) : sizes;
    return NB_EMIT(graph, REDUCE_PROD, sizes, sizes, NB_INTS(graph, 0), nb_bool(graph, true));
}

nb_value *nb_reshape(nb_graph *graph, nb_value *value, nn_shape shape) {
    if (nb_is_known(value) && nn_shape_equal(&value->tensor.shape, &shape)) return value;
    nn_tensor view = value->tensor;
    view.shape = shape;
    if (view.data && !view.channels && nn_shape_is_known(&shape) &&
        nn_element_count(&view) == nn_element_count(&value->tensor))
        return nb_stored_constant(graph, view, value->keeper);
    return nb_refine(graph, NB_EMIT(graph, RESHAPE, value, value, list_of(graph, &shape)), shape);
}

nb_value *nb_reshape_to(nb_graph *graph, nb_value *value, nb_value *shape) {
    nb_value *reshaped = NB_EMIT(graph, RESHAPE, value, value, shape);
    if (nb_is_known(reshaped))
        return value->tensor.data && !reshaped->tensor.data
                   ? nb_reshape(graph, value, reshaped->tensor.shape)
                   : reshaped;
    if (!nb_is_known(shape) || nn_element_count(&shape->tensor) > NN_MAX_RANK) return reshaped;
    nn_shape outline = nn_open_shape((uint32_t)nn_element_count(&shape->tensor));
    const int32_t *sizes = shape->tensor.data ? nb_aligned(graph, shape).data : NULL;
    for (uint32_t axis = 0; sizes && axis < outline.rank; axis++)
        if (sizes[axis] >= 0) outline.dims[axis] = (uint32_t)sizes[axis];
    return nb_refine(graph, reshaped, outline);
}

nb_value *nb_expand(nb_graph *graph, nb_value *value, int32_t axis) {
    nn_shape shape = value->tensor.shape;
    if (!shape.unranked)
        shape = nb_with_axis(graph, shape, nb_axis(graph, axis, shape.rank + 1), 1);
    if (nb_is_known(value)) return nb_reshape(graph, value, shape);
    return nb_refine(graph, NB_EMIT(graph, EXPAND_DIMS, value, value, nb_int(graph, axis)), shape);
}

nb_value *nb_squeeze(nb_graph *graph, nb_value *value, int32_t axis) {
    nn_shape shape = value->tensor.shape;
    uint32_t index = nb_axis(graph, axis, nb_rank(graph, value)), size = shape.dims[index];
    if (size != 1 && size != NN_UNKNOWN_SIZE)
        nb_refuse(graph->session, "axis %u of shape %s is not of size 1", index,
                  nn_shape_text(&shape).text);
    shape = nb_without_axis(shape, index);
    if (nn_shape_is_known(&shape)) return nb_reshape(graph, value, shape);
    return nb_refine(graph, NB_EMIT(graph, SQUEEZE, value, value, NB_INTS(graph, axis)), shape);
}

nb_value *nb_broadcast(nb_graph *graph, nb_value *value, nb_value *shape) {
    nb_value *wide = NB_EXTENSION(graph, BROADCAST_TO, value, value, shape);
    bool is_same = nb_is_known(wide) && nn_shape_equal(&wide->tensor.shape, &value->tensor.shape);
    return is_same ? value : wide;
}

nb_value *nb_transpose(nb_graph *graph, nb_value *value, const int32_t *order) {
    uint32_t rank = nb_rank(graph, value), moved = 0;
    nn_shape shape = {rank};
    for (uint32_t axis = 0; axis < rank; axis++) {
        shape.dims[axis] = value->tensor.shape.dims[nb_axis(graph, order[axis], rank)];
        moved += order[axis] != (int32_t)axis;
    }
    if (!moved) return value;
    return nb_refine(
        graph, NB_EMIT(graph, TRANSPOSE, value, value, nb_int_list(graph, rank, order)), shape);
}

nb_value *nb_move_axis(nb_graph *graph, nb_value *value, int32_t from, int32_t to) {
    nn_shape order = {nb_rank(graph, value)};
    uint32_t source = nb_axis(graph, from, order.rank), target = nb_axis(graph, to, order.rank);
    for (uint32_t axis = 0; axis < order.rank; axis++) order.dims[axis] = axis;
    order = nb_with_axis(graph, nb_without_axis(order, source), target, source);
    return nb_transpose(graph, value, (const int32_t *)order.dims);
}

/* A list with `entry` for one axis, and `filling` for the others. */
static nb_value *at_axis(nb_graph *graph, uint32_t rank, uint32_t axis, nb_value *entry,
                         int32_t filling) {
    int32_t fillings[NN_MAX_RANK];
    for (uint32_t i = 0; i < NN_MAX_RANK; i++) fillings[i] = filling;
    return NB_JOIN(graph, nb_int_list(graph, axis, fillings), entry,
                   nb_int_list(graph, rank - axis - 1, fillings));
}

nb_value *nb_slice_at(nb_graph *graph, nb_value *value, int32_t axis, nb_value *start,
                      nb_value *size) {
    nn_shape shape = value->tensor.shape;
    uint32_t rank = nb_rank(graph, value), index = nb_axis(graph, axis, rank);
    nb_value *box = NB_EMIT(graph, SLICE, value, value, at_axis(graph, rank, index, start, 0),
                            at_axis(graph, rank, index, size, -1));
    bool is_stated = size->tensor.data && !nb_is_empty(size);
    int32_t count = is_stated ? *(const int32_t *)nb_aligned(graph, size).data : -1;
    shape.dims[index] = count < 0 ? NN_UNKNOWN_SIZE : (uint32_t)count;
    return nb_refine(graph, box, shape);
}

nb_value *nb_slice(nb_graph *graph, nb_value *value, int32_t axis, int32_t start, int32_t size) {
    return nb_slice_at(graph, value, axis, NB_INTS(graph, start), NB_INTS(graph, size));
}

nb_value *nb_pad(nb_graph *graph, nb_value *value, int32_t axis, int32_t before, int32_t after) {
    if (!before && !after) return value;
    nn_shape shape = value->tensor.shape;
    uint32_t index = nb_axis(graph, axis, nb_rank(graph, value));
    nb_value *amounts =
        nb_new_constant(graph, nb_of_type(graph, NN_I32), (nn_shape){2, {shape.rank, 2}});
    int32_t *pair = (int32_t *)amounts->tensor.data + 2 * (size_t)index;
    pair[0] = before;
    pair[1] = after;
    shape.dims[index] = NN_UNKNOWN_SIZE;
    return nb_refine(graph, NB_EMIT(graph, PAD, value, value, amounts), shape);
}

nb_value *nb_concatenate(nb_graph *graph, nb_values parts, int32_t axis) {
    if (!parts.count) nb_refuse(graph->session, "it has nothing to join");
    if (parts.count == 1) return parts.items[0];
    nb_values inputs = {0};
    for (uint32_t i = 0; i < parts.count; i++) {
        nb_append(graph, &inputs, parts.items[i]);
        if (axis < 0 && (!parts.items[i]->tensor.shape.unranked || i + 1 == parts.count))
            axis = (int32_t)nb_axis(graph, axis, nb_rank(graph, parts.items[i]));
    }
    nb_append(graph, &inputs, nb_int(graph, axis));
    return nb_emit(graph, ANEURALNETWORKS_CONCATENATION, parts.items[0], inputs);
}

nb_values nb_split(nb_graph *graph, nb_value *value, int32_t axis, int32_t count) {
    if (count < 1) nb_refuse(graph->session, "it splits a tensor into %d parts", count);
    nb_values parts = nb_new_values(graph, (uint32_t)count);
    for (int32_t i = 0; i < count; i++) parts.items[i] = value;
    if (count == 1) return parts;
    return nb_emit_many(graph, ANEURALNETWORKS_SPLIT,
                        NB_VALUES(value, nb_int(graph, axis), nb_int(graph, count)), parts);
}
