#include "bindings/onnx/compose.h"

nb_value *onnx_flatten(nb_graph *graph, nb_value *x) {
    return x->tensor.shape.rank == 1 ? x : nb_reshape_to(graph, x, NB_INTS(graph, -1));
}

nb_value *onnx_rank_of(nb_graph *graph, nb_value *x) {
    if (!x->tensor.shape.unranked) return NB_INTS(graph, (int32_t)x->tensor.shape.rank);
    return nb_shape_of(graph, nb_refine(graph, nb_shape_of(graph, x), nn_open_shape(1)));
}

nb_value *onnx_with_rank(nb_graph *graph, nb_value *x, uint32_t rank) {
    const nn_shape *shape = &x->tensor.shape;
    /* `x` itself is left alone: a branch that does not come here may see it with another rank. */
    if (shape->unranked)
        return nb_reshape_to(graph, x,
                             nb_reshape(graph, nb_shape_of(graph, x), (nn_shape){1, {rank}}));
    if (shape->rank != rank)
        nb_refuse(graph->session, "it needs a tensor of rank %u, not of shape %s", rank,
                  nn_shape_text(shape).text);
    return x;
}

nb_value *onnx_rank_like(nb_graph *graph, nb_value *result, const nb_value *x) {
    const nn_shape *shape = &x->tensor.shape;
    return shape->unranked ? result : nb_refine(graph, result, nn_open_shape(shape->rank));
}

nb_value *onnx_axes_between(nb_graph *graph, uint32_t first, uint32_t end) {
    int32_t axes[NN_MAX_RANK];
    uint32_t count = 0;
    for (; first + count < end && count < NN_MAX_RANK; count++)
        axes[count] = (int32_t)(first + count);
    return nb_int_list(graph, count, axes);
}

nb_value *onnx_positions(nb_graph *graph, nb_value *count, uint32_t axis, uint32_t rank) {
    nn_shape shape = {rank};
    for (uint32_t i = 0; i < rank; i++) shape.dims[i] = i == axis ? NN_UNKNOWN_SIZE : 1;
    return nb_reshape(graph, nb_count_up(graph, count), shape);
}

nb_value *onnx_for_axes(nb_graph *graph, nb_value *x, nb_value *axes, nb_value *entries,
                        int32_t others) {
    nb_value *list = onnx_full(graph, entries, onnx_rank_of(graph, x), others);
    nb_value *filled =
        NB_EXTENSION(graph, SCATTER_ELEMENTS, list, list, nb_int(graph, 0), axes, entries,
                     nb_int(graph, NNAPID_SCATTER_REPLACE), nb_int(graph, NNAPID_INDEX_FROM_END));
    return nb_refine(graph, filled, list->tensor.shape);
}

nb_value *onnx_gather(nb_graph *graph, nb_value *x, int32_t axis, nb_value *indices) {
    return NB_EMIT(graph, GATHER, x, x, nb_int(graph, axis), indices, nb_int(graph, 0),
                   nb_int(graph, NNAPID_INDEX_FROM_END));
}

nb_value *onnx_pick(nb_graph *graph, nb_value *x, int32_t axis, int32_t index) {
    return nb_squeeze(graph, nb_slice(graph, x, axis, index, 1), axis);
}

nb_value *onnx_extend(nb_graph *graph, nb_value *x, int32_t axis, nb_value *count, double filling) {
    if (count->tensor.data && !nb_read_int(graph, count, "length")) return x;
    uint32_t rank = nb_rank(graph, x), index = nb_axis(graph, axis, rank);
    nb_value *shape = NB_JOIN(graph, nb_sizes_of(graph, x, 0, index), count,
                              nb_sizes_of(graph, x, index + 1, rank));
    return nb_concatenate(graph, NB_VALUES(x, onnx_full(graph, x, shape, filling)), axis);
}

nb_value *onnx_softmax(nb_graph *graph, int32_t code, nb_value *x, int32_t axis) {
    nb_value *result =
        nb_emit(graph, code, x, NB_VALUES(x, nb_float(graph, 1), nb_int(graph, axis)));
    return nb_refine(graph, result, x->tensor.shape);
}

nb_value *onnx_reshape(nb_graph *graph, nb_value *x, nb_values sizes) {
    nn_shape known = {0};
    for (uint32_t i = 0; i < sizes.count; i++) {
        nb_value *list = sizes.items[i];
        uint32_t count = (uint32_t)nb_size(graph, list, 0);
        const int32_t *stated =
            list->tensor.data ? nb_read_ints(graph, list, count, "sizes") : NULL;
        for (uint32_t j = 0; j < count; j++)
            known = nb_with_axis(graph, known, known.rank,
                                 stated && stated[j] >= 0 ? (uint32_t)stated[j] : NN_UNKNOWN_SIZE);
    }
    return nb_refine(graph, nb_reshape_to(graph, x, nb_concatenate(graph, sizes, 0)), known);
}
