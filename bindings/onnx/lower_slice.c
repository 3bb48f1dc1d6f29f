/* Joining, cutting and padding. */
#include "bindings/onnx/lowerings.h"

static nb_value *lower_concatenate(onnx_operator *op) {
    return nb_concatenate(op->graph, onnx_inputs_from(op, 0), onnx_required_int(op, "axis"));
}

static nb_value *lower_split(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *sizes = onnx_optional_list(op, 1, "split");
    int32_t axis = onnx_int(op, "axis", 0), count = nb_narrow(graph, op->outputs.count);
    bool may_be_uneven = onnx_find_attribute(op, "num_outputs");
    if (!count || onnx_int(op, "num_outputs", count) != count)
        ONNX_REFUSE(op, "it has another number of outputs than it states");
    if (sizes && nb_is_empty(sizes)) sizes = NULL;
    if (!sizes && !may_be_uneven) return onnx_set_outputs(op, nb_split(graph, x, axis, count));
    nb_value *length = nb_size_of(graph, x, axis), *start = NB_INTS(graph, 0);
    nb_value *share = onnx_over(graph, onnx_plus(graph, length, count - 1), count);
    if (sizes) sizes = nb_reshape(graph, sizes, (nn_shape){1, {(uint32_t)count}});
    for (int32_t i = 0; i < count; i++) {
        nb_value *size =
            sizes ? nb_slice(graph, sizes, 0, i, 1)
                  : NB_EMIT(graph, MINIMUM, share, share, onnx_subtract(graph, length, start));
        op->outputs.items[i] = nb_slice_at(graph, x, axis, start, size);
        start = onnx_add(graph, start, size);
    }
    if (start->tensor.data && length->tensor.data &&
        nb_read_int(graph, start, "sizes") != nb_read_int(graph, length, "sizes"))
        ONNX_REFUSE(op, "its parts do not add up to the whole");
    return op->outputs.items[0];
}

static bool may_be_negative(nb_graph *graph, nb_value *list) {
    if (!list->tensor.data) return true;
    size_t count = nn_element_count(&list->tensor);
    const int32_t *numbers = nb_read_ints(graph, list, count, "list");
    for (size_t i = 0; i < count; i++)
        if (numbers[i] < 0) return true;
    return false;
}

/* States that only the sizes of `axes` differ between `x` and `result`. */
static nb_value *changed_along(nb_graph *graph, nb_value *result, nb_value *x, nb_value *axes) {
    nn_shape shape = x->tensor.shape;
    if (shape.unranked || !axes->tensor.data) return onnx_rank_like(graph, result, x);
    size_t count = nn_element_count(&axes->tensor);
    const int32_t *listed = nb_read_ints(graph, axes, count, "axes");
    for (size_t i = 0; i < count; i++)
        shape.dims[nb_axis(graph, listed[i], shape.rank)] = NN_UNKNOWN_SIZE;
    return nb_refine(graph, result, shape);
}

static nb_value *lower_slice(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *starts = onnx_list(op, 1, "starts");
    nb_value *axes = onnx_optional_list(op, 3, "axes"), *steps = onnx_optional_list(op, 4, "steps");
    if (!axes || nb_is_empty(axes)) axes = nb_count_up(graph, nb_size_of(graph, starts, 0));
    if (!steps || nb_is_empty(steps)) steps = onnx_full(graph, axes, nb_shape_of(graph, axes), 1);
    nb_value *begin = onnx_for_axes(graph, x, axes, starts, 0), *no_axes = nb_int(graph, 0);
    /* A walk backwards from before the first element still takes that one. */
    if (may_be_negative(graph, steps) && may_be_negative(graph, starts))
        begin = NB_EMIT(graph, MAXIMUM, begin, begin, onnx_times(graph, nb_shape_of(graph, x), -1));
    nb_value *part = NB_EMIT(graph, STRIDED_SLICE, x, x, begin,
                             onnx_for_axes(graph, x, axes, onnx_list(op, 2, "ends"), INT32_MAX),
                             onnx_for_axes(graph, x, axes, steps, 1), no_axes, no_axes, no_axes);
    return changed_along(graph, part, x, axes);
}

/* `before` and `after` have an entry for each axis, and a negative one cuts. */
static nb_value *pad(nb_graph *graph, nb_value *x, nb_value *before, nb_value *after, int32_t mode,
                     nb_value *filling) {
    nb_value *padded = x;
    if (may_be_negative(graph, before) || may_be_negative(graph, after)) {
        nb_value *shape = nb_shape_of(graph, x),
                 *total = onnx_add(graph, onnx_add(graph, shape, before), after);
        nb_value *first = onnx_at_least(graph, onnx_times(graph, before, -1), 0);
        nb_value *end = onnx_add(graph, shape, onnx_at_most(graph, after, 0));
        nb_value *sizes = onnx_at_least(graph, onnx_subtract(graph, end, first), 0);
        first = NB_EMIT(graph, MINIMUM, first, first, shape);
        padded = onnx_rank_like(graph, NB_EMIT(graph, SLICE, x, x, first, sizes), x);
        /* A cut that passes the other end goes on into the padding there. */
        before = NB_EMIT(graph, MINIMUM, before, onnx_at_least(graph, before, 0), total);
        after = onnx_subtract(graph, onnx_subtract(graph, total, before), sizes);
    }
    nb_value *pairs = nb_concatenate(
        graph, NB_VALUES(nb_expand(graph, before, 1), nb_expand(graph, after, 1)), 1);
    if (mode >= 0)
        padded = NB_EMIT(graph, MIRROR_PAD, x, padded, pairs, nb_int(graph, mode));
    else if (filling)
        padded = NB_EMIT(graph, PAD_V2, x, padded, pairs, filling);
    else
        padded = NB_EMIT(graph, PAD, x, padded, pairs);
    return onnx_rank_like(graph, padded, x);
}

static nb_value *lower_pad(onnx_operator *op) {
    static const int32_t modes[] = {-1, NNAPID_PAD_REFLECT, NNAPID_PAD_EDGE, NNAPID_PAD_WRAP};
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axes = onnx_optional_list(op, 3, "axes");
    nb_value *filling = onnx_optional_scalar(op, 2), *amounts = onnx_list(op, 1, "pads");
    int32_t mode = modes[ONNX_CHOICE(op, "mode", "constant", "reflect", "edge", "wrap")];
    if (op->version < 11) filling = nb_number(graph, x, onnx_float(op, "value", 0));
    if (filling && filling->tensor.data && nb_read_number(graph, filling, "value") == 0)
        filling = NULL;
    if (nb_is_empty(amounts)) return x;
    nb_values ends = nb_split(graph, amounts, 0, 2);
    for (uint32_t i = 0; axes && i < 2; i++)
        ends.items[i] = onnx_for_axes(graph, x, axes, ends.items[i], 0);
    return pad(graph, x, ends.items[0], ends.items[1], mode, filling);
}

static nb_value *lower_center_crop_pad(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *axes = onnx_ints(op, "axes");
    if (!axes) axes = nb_count_up(graph, onnx_rank_of(graph, x));
    nb_value *growth = onnx_subtract(graph, onnx_list(op, 1, "shape"),
                                     onnx_gather(graph, nb_shape_of(graph, x), 0, axes));
    growth = onnx_for_axes(graph, x, axes, growth, 0);
    nb_value *before =
        NB_EXTENSION(graph, TRUNCATE_DIV, growth, growth, nb_number(graph, growth, 2));
    return pad(graph, x, before, onnx_subtract(graph, growth, before), -1, NULL);
}

const onnx_lowering onnx_slice_lowerings[] = {
    {"CenterCropPad", lower_center_crop_pad},
    {"Concat", lower_concatenate, .flags = ONNX_JOINS},
    {"Pad", lower_pad},
    {"Slice", lower_slice, .flags = ONNX_MOVES},
    {"Split", lower_split},
    {0},
};
