/* The operators that read a shape, or give elements another. */
#include "bindings/onnx/lowerings.h"
#include "runtime/ops/elements.h"

static uint32_t clamp_axis(int64_t axis, uint32_t rank) {
    if (axis < 0) axis += rank;
    return axis < 0 ? 0 : axis > rank ? rank : (uint32_t)axis;
}

static nb_value *lower_shape(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    int64_t start = onnx_long(op, "start", 0), stop = onnx_long(op, "end", INT64_MAX);
    if (x->tensor.shape.unranked && !start && stop == INT64_MAX)
        return nb_cast(graph, nb_shape_of(graph, x), NN_I64);
    uint32_t rank = nb_rank(graph, x), first = clamp_axis(start, rank),
             end = clamp_axis(stop, rank);
    if (end < first) end = first;
    nb_value *sizes = nb_cast(graph, nb_sizes_of(graph, x, first, end), NN_I64);
    if (sizes->tensor.data) return sizes;
    nb_value *stated = nb_new_constant(graph, sizes, (nn_shape){1, {end - first}});
    for (uint32_t axis = first; axis < end; axis++) {
        uint32_t size = x->tensor.shape.dims[axis];
        ((int64_t *)stated->tensor.data)[axis - first] =
            size == NN_UNKNOWN_SIZE ? ONNX_OPEN : (int64_t)size;
    }
    return onnx_annotate(graph, sizes, (onnx_note){.stated = stated});
}

static nb_value *lower_size(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *sizes = nb_cast(graph, nb_shape_of(graph, onnx_input(op, 0)), NN_I64);
    if (nb_is_empty(sizes)) return nb_number(graph, sizes, 1);
    return nb_reduce(graph, ANEURALNETWORKS_REDUCE_PROD, sizes, sizes, NB_INTS(graph, 0), false);
}

/* What a list of sizes states: those of its entries that are known to be at least `least`. */
static nn_shape stated_shape(nb_graph *graph, const nb_value *list, int32_t least) {
    size_t count = nn_element_count(&list->tensor);
    if (!nb_is_known(list) || count > NN_MAX_RANK) return NN_UNRANKED;
    nn_shape shape = nn_open_shape((uint32_t)count);
    const nb_value *stated = list->tensor.data ? list : onnx_note_of(list).stated;
    if (!stated) return shape;
    nn_tensor sizes = nb_aligned(graph, stated);
    for (uint32_t axis = 0; axis < count; axis++) {
        double size = nn_load(&sizes, axis);
        if (size >= least && size <= INT32_MAX) shape.dims[axis] = (uint32_t)size;
    }
    return shape;
}

/* The first `count` sizes of a tensor, and zeros where it has no more. */
static nb_value *leading_sizes(nb_graph *graph, nb_value *x, nb_value *count) {
    if (count->tensor.data && (uint32_t)nb_read_int(graph, count, "rank") <= x->tensor.shape.rank &&
        !x->tensor.shape.unranked)
        return nb_sizes_of(graph, x, 0, (uint32_t)nb_read_int(graph, count, "rank"));
    nb_value *zeros = nb_new_constant(graph, count, (nn_shape){1, {NN_MAX_RANK}});
    return nb_slice_at(graph, NB_JOIN(graph, nb_shape_of(graph, x), zeros), 0, NB_INTS(graph, 0),
                       count);
}

static nb_value *lower_reshape(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *sizes = onnx_list(op, 1, "shape");
    nn_shape shape = stated_shape(graph, onnx_input(op, 1), 0);
    if (onnx_flag(op, "allowzero", false))
        return nb_refine(graph, nb_reshape_to(graph, x, sizes), shape);
    /* A 0 stands for the input's own size there. */
    bool may_copy = !sizes->tensor.data;
    for (uint32_t axis = 0; axis < shape.rank; axis++) {
        if (shape.dims[axis]) continue;
        may_copy = true;
        shape.dims[axis] =
            axis < x->tensor.shape.rank ? x->tensor.shape.dims[axis] : NN_UNKNOWN_SIZE;
    }
    if (may_copy)
        sizes = nb_select(graph, ONNX_IS(graph, sizes, EQUAL, 0),
                          leading_sizes(graph, x, nb_size_of(graph, sizes, 0)), sizes);
    return nb_refine(graph, nb_reshape_to(graph, x, sizes), shape);
}

static nb_value *lower_flatten(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    uint32_t rank = nb_rank(graph, x);
    int32_t axis = onnx_int(op, "axis", 1);
    uint32_t first = axis == (int32_t)rank ? rank : nb_axis(graph, axis, rank);
    return ONNX_RESHAPE(graph, x, nb_span_of(graph, x, 0, first),
                        nb_span_of(graph, x, first, rank));
}

/* A bit for each axis that a constant list names. */
static uint32_t axes_named(nb_graph *graph, nb_value *axes, uint32_t rank) {
    size_t count = nn_element_count(&axes->tensor);
    const int32_t *listed = nb_read_ints(graph, axes, count, "axes");
    uint32_t named = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t bit = 1U << nb_axis(graph, listed[i], rank);
        if (named & bit) nb_refuse(graph->session, "it names an axis twice");
        named |= bit;
    }
    return named;
}

/* For when only a run tells which axes go. SQUEEZE would leave one, so it is asked about an empty
 * tensor with one more. */
static nb_value *squeeze_later(nb_graph *graph, nb_value *x, nb_value *axes) {
    nb_value *probe =
        onnx_full(graph, x, NB_JOIN(graph, NB_INTS(graph, 0), nb_shape_of(graph, x)), 0);
    if (axes)
        axes = nb_select(graph, ONNX_IS(graph, axes, LESS, 0), axes, onnx_plus(graph, axes, 1));
    probe = NB_EMIT(graph, SQUEEZE, x, probe, axes ? axes : nb_omitted(graph, NN_I32));
    nb_value *result =
        nb_reshape_to(graph, x, nb_slice(graph, nb_shape_of(graph, probe), 0, 1, -1));
    uint32_t rank = x->tensor.shape.rank;
    if (!axes || !nb_is_known(axes) || nn_element_count(&axes->tensor) > rank) return result;
    return nb_refine(graph, result,
                     nn_open_shape(rank - (uint32_t)nn_element_count(&axes->tensor)));
}

static nb_value *lower_squeeze(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axes = onnx_optional_list(op, 1, "axes");
    if (axes && nb_is_empty(axes)) axes = NULL;
    const nn_shape shape = x->tensor.shape;
    if (axes ? shape.unranked || !axes->tensor.data : !nb_is_known(x))
        return squeeze_later(graph, x, axes);
    uint32_t named = axes ? axes_named(graph, axes, shape.rank) : 0;
    for (uint32_t axis = shape.rank; axis-- > 0;)
        if (axes ? named >> axis & 1 : shape.dims[axis] == 1)
            x = nb_squeeze(graph, x, (int32_t)axis);
    return x;
}

static nb_value *unsqueeze_later(nb_graph *graph, nb_value *x, nb_value *axes) {
    nb_value *rank = onnx_add(graph, onnx_rank_of(graph, x), nb_size_of(graph, axes, 0));
    nb_value *ones = onnx_full(graph, axes, rank, 1), *first = nb_int(graph, 0);
    nb_value *is_old =
        NB_EXTENSION(graph, SCATTER_ELEMENTS, ones, ones, first, axes, onnx_times(graph, axes, 0),
                     nb_int(graph, NNAPID_SCATTER_REPLACE), nb_int(graph, NNAPID_INDEX_FROM_END));
    /* Each axis finds its size after a 1, which is where the new ones look. */
    nb_value *places =
        onnx_multiply(graph, is_old, NB_EXTENSION(graph, CUMSUM, ones, is_old, first));
    nb_value *sizes =
        onnx_gather(graph, NB_JOIN(graph, NB_INTS(graph, 1), nb_shape_of(graph, x)), 0, places);
    return nb_reshape_to(graph, x, nb_refine(graph, sizes, ones->tensor.shape));
}

static nb_value *lower_unsqueeze(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axes = onnx_list(op, 1, "axes");
    if (!axes->tensor.data || x->tensor.shape.unranked) return unsqueeze_later(graph, x, axes);
    size_t rank = x->tensor.shape.rank + nn_element_count(&axes->tensor);
    if (rank > NN_MAX_RANK) ONNX_REFUSE(op, "it needs more than %d dimensions", NN_MAX_RANK);
    uint32_t named = axes_named(graph, axes, (uint32_t)rank);
    for (uint32_t axis = 0; axis < rank; axis++)
        if (named >> axis & 1) x = nb_expand(graph, x, (int32_t)axis);
    return x;
}

static nb_value *lower_transpose(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *order = onnx_ints(op, "perm");
    if (!order && nb_rank(graph, x) < 2) return x;
    if (!order) return NB_EMIT(graph, TRANSPOSE, x, x, nb_omitted(graph, NN_I32));
    uint32_t rank = (uint32_t)nb_size(graph, order, 0);
    return nb_transpose(graph, onnx_with_rank(graph, x, rank),
                        nb_read_ints(graph, order, rank, "perm"));
}

/* With ones in front, to `count` entries. */
static nb_value *lengthen(nb_graph *graph, nb_value *sizes, nb_value *count) {
    nb_value *missing = onnx_subtract(graph, count, nb_size_of(graph, sizes, 0));
    nb_value *ones = onnx_full(graph, sizes, missing, 1);
    return nb_is_empty(ones) ? sizes : NB_JOIN(graph, ones, sizes);
}

/* Unlike BROADCAST_TO, it keeps the input's size where the shape has 1 or nothing. */
static nb_value *lower_expand(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *asked = onnx_list(op, 1, "shape");
    nb_value *rank =
        NB_EMIT(graph, MAXIMUM, asked, onnx_rank_of(graph, x), nb_size_of(graph, asked, 0));
    nb_value *own = lengthen(graph, nb_shape_of(graph, x), rank);
    asked = lengthen(graph, asked, rank);
    nb_value *wide =
        nb_broadcast(graph, x, nb_select(graph, ONNX_IS(graph, asked, EQUAL, 1), own, asked));
    nn_shape stated = stated_shape(graph, onnx_input(op, 1), 2);
    while (!stated.unranked && stated.rank < x->tensor.shape.rank)
        stated = nb_with_axis(graph, stated, 0, NN_UNKNOWN_SIZE);
    return x->tensor.shape.unranked ? wide : nb_refine(graph, wide, stated);
}

static nb_value *lower_constant_of_shape(onnx_operator *op) {
    nb_graph *graph = op->graph;
    onnx_bytes stored = onnx_part(ONNX_ATTRIBUTE(op, "value", TENSOR), ONNX_TAG(AttributeProto, t));
    nb_value *value =
        stored.data ? onnx_read_tensor(graph, op->storage, stored) : onnx_scalar(graph, NN_F32, 0);
    if (onnx_note_of(value).bits) ONNX_REFUSE(op, "narrow integers are not supported here");
    nb_value *full =
        nb_broadcast(graph, nb_reshape(graph, value, ONNX_SCALAR), onnx_list(op, 0, "shape"));
    return nb_refine(graph, full, stated_shape(graph, onnx_input(op, 0), 0));
}

static nb_value *lower_tile(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0), *repeats = onnx_list(op, 1, "repeats");
    if (nb_is_empty(repeats)) return onnx_with_rank(op->graph, x, 0);
    return onnx_rank_like(op->graph, NB_EMIT(op->graph, TILE, x, x, repeats), x);
}

static nb_value *lower_depth_to_space(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_with_rank(graph, onnx_input(op, 0), 4);
    int32_t size = onnx_count(op, "blocksize");
    if (!ONNX_CHOICE(op, "mode", "DCR", "CRD"))
        return NB_EMIT(graph, DEPTH_TO_SPACE, x, x, nb_int(graph, size), nb_bool(graph, true));
    nb_value *batch = nb_size_of(graph, x, 0), *area = nb_sizes_of(graph, x, 2, 4);
    nb_value *depth = onnx_over(graph, nb_size_of(graph, x, 1), (double)size * size);
    x = ONNX_RESHAPE(graph, x, batch, depth, NB_INTS(graph, size, size), area);
    return ONNX_RESHAPE(graph, ONNX_TRANSPOSE(graph, x, 0, 1, 4, 2, 5, 3), batch, depth,
                        onnx_times(graph, area, size));
}

static nb_value *lower_space_to_depth(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_with_rank(graph, onnx_input(op, 0), 4);
    int32_t size = onnx_count(op, "blocksize");
    if (!ONNX_CHOICE(op, "mode", "DCR", "CRD"))
        return NB_EMIT(graph, SPACE_TO_DEPTH, x, x, nb_int(graph, size), nb_bool(graph, true));
    nb_value *batch = nb_size_of(graph, x, 0), *depth = nb_size_of(graph, x, 1),
             *block = NB_INTS(graph, size);
    nb_value *rows = onnx_over(graph, nb_size_of(graph, x, 2), size);
    nb_value *columns = onnx_over(graph, nb_size_of(graph, x, 3), size);
    x = ONNX_TRANSPOSE(graph, ONNX_RESHAPE(graph, x, batch, depth, rows, block, columns, block), 0,
                       1, 3, 5, 2, 4);
    return ONNX_RESHAPE(graph, x, batch, onnx_times(graph, depth, (double)size * size), rows,
                        columns);
}

static nb_value *lower_identity(onnx_operator *op) {
    return onnx_input(op, 0);
}

static nb_value *lower_dropout(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *is_training = onnx_optional_scalar(op, 2);
    if (is_training && nb_read_number(graph, is_training, "training mode") != 0)
        ONNX_REFUSE(op, "training is not supported");
    onnx_optional_input(op, 1);
    onnx_find_attribute(op, "ratio");
    onnx_find_attribute(op, "seed");
    nb_value *mask_type = op->version < 10 ? x : nb_of_type(graph, NN_BOOL8);
    if (onnx_wants_output(op, 1))
        onnx_set_output(op, 1, onnx_full(graph, mask_type, nb_shape_of(graph, x), 1));
    return x;
}

const onnx_lowering onnx_shape_lowerings[] = {
    {"ConstantOfShape", lower_constant_of_shape},
    {"DepthToSpace", lower_depth_to_space},
    {"Dropout", lower_dropout},
    {"Expand", lower_expand},
    {"Flatten", lower_flatten, .flags = ONNX_MOVES},
    {"Identity", lower_identity, .flags = ONNX_NARROW | ONNX_SEQUENCES},
    {"Reshape", lower_reshape, .flags = ONNX_MOVES},
    {"Shape", lower_shape, .flags = ONNX_NARROW},
    {"Size", lower_size, .flags = ONNX_NARROW},
    {"SpaceToDepth", lower_space_to_depth},
    {"Squeeze", lower_squeeze, .flags = ONNX_MOVES},
    {"Tile", lower_tile},
    {"Transpose", lower_transpose, .flags = ONNX_MOVES},
    {"Unsqueeze", lower_unsqueeze, .flags = ONNX_MOVES},
    {0},
};
