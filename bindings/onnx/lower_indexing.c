/* Gathering and scattering, and the operators that work with positions. */
#include "bindings/onnx/lowerings.h"

static nb_value *from_end(nb_graph *graph) {
    return nb_int(graph, NNAPID_INDEX_FROM_END);
}

static nb_value *lower_gather(onnx_operator *op) {
    return onnx_gather(op->graph, onnx_input(op, 0), onnx_int(op, "axis", 0), onnx_input(op, 1));
}

static nb_value *gather_elements(nb_graph *graph, nb_value *x, int32_t axis, nb_value *indices) {
    return NB_EXTENSION(graph, GATHER_ELEMENTS, x, x, nb_int(graph, axis), indices,
                        from_end(graph));
}

static nb_value *lower_gather_elements(onnx_operator *op) {
    return gather_elements(op->graph, onnx_input(op, 0), onnx_int(op, "axis", 0),
                           onnx_input(op, 1));
}

static nb_value *lower_gather_nd(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    return NB_EXTENSION(graph, GATHER_ND, x, x, onnx_input(op, 1),
                        nb_int(graph, onnx_int(op, "batch_dims", 0)), from_end(graph));
}

static nb_value *combination(onnx_operator *op) {
    static const int32_t codes[] = {NNAPID_SCATTER_REPLACE, NNAPID_SCATTER_ADD,
                                    NNAPID_SCATTER_MULTIPLY, NNAPID_SCATTER_MAXIMUM,
                                    NNAPID_SCATTER_MINIMUM};
    return nb_int(op->graph,
                  codes[ONNX_CHOICE(op, "reduction", "none", "add", "mul", "max", "min")]);
}

static nb_value *lower_scatter_elements(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    return NB_EXTENSION(graph, SCATTER_ELEMENTS, x, x, nb_int(graph, onnx_int(op, "axis", 0)),
                        onnx_input(op, 1), onnx_input(op, 2), combination(op), from_end(graph));
}

static nb_value *lower_scatter_nd(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    return NB_EXTENSION(op->graph, SCATTER_ND, x, x, onnx_input(op, 1), onnx_input(op, 2),
                        combination(op), from_end(op->graph));
}

/* A list as a tensor of that rank in which it runs along one axis. */
static nb_value *along(nb_graph *graph, nb_value *list, uint32_t axis, uint32_t rank) {
    nn_shape shape = {rank};
    for (uint32_t i = 0; i < rank; i++) shape.dims[i] = i == axis ? NN_UNKNOWN_SIZE : 1;
    return nb_reshape(graph, nb_to_int32(graph, list), shape);
}

static nb_value *lower_tensor_scatter(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *cache = onnx_input(op, 0), *update = onnx_input(op, 1),
             *starts = onnx_optional_input(op, 2);
    uint32_t rank = nb_rank(graph, cache), axis = nb_axis(graph, onnx_int(op, "axis", -2), rank);
    nb_value *places = onnx_positions(graph, nb_size_of(graph, update, (int32_t)axis), axis, rank);
    if (starts) places = onnx_add(graph, places, along(graph, starts, 0, rank));
    if (ONNX_CHOICE(op, "mode", "linear", "circular"))
        places =
            NB_EXTENSION(graph, FLOOR_MOD, places, places, nb_size_of(graph, cache, (int32_t)axis));
    return NB_EXTENSION(graph, SCATTER_ELEMENTS, cache, cache, nb_int(graph, (int32_t)axis),
                        nb_broadcast(graph, places, nb_shape_of(graph, update)), update,
                        nb_int(graph, NNAPID_SCATTER_REPLACE));
}

static nb_value *lower_reverse_sequence(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    uint32_t rank = nb_rank(graph, x);
    int32_t time = onnx_int(op, "time_axis", 0), batch = onnx_int(op, "batch_axis", 1);
    if (rank < 2 || (uint32_t)time > 1 || batch != 1 - time)
        ONNX_REFUSE(op, "its axes must be 0 and 1");
    nb_value *steps = onnx_positions(graph, nb_size_of(graph, x, time), (uint32_t)time, 2);
    nb_value *items = onnx_positions(graph, nb_size_of(graph, x, batch), (uint32_t)batch, 2);
    nb_value *last = onnx_plus(graph, along(graph, onnx_input(op, 1), (uint32_t)batch, 2), -1);
    steps = nb_select(graph, NB_COMPARE(graph, GREATER, steps, last), steps,
                      onnx_subtract(graph, last, steps));
    items = nb_broadcast(graph, items, nb_sizes_of(graph, x, 0, 2));
    nb_values pair = nb_new_values(graph, 2);
    pair.items[time] = nb_expand(graph, steps, 2);
    pair.items[batch] = nb_expand(graph, items, 2);
    return nb_refine(graph, NB_EXTENSION(graph, GATHER_ND, x, x, nb_concatenate(graph, pair, 2)),
                     x->tensor.shape);
}

/* [count, rank] */
static nb_value *coordinates(nb_graph *graph, nb_value *x) {
    return NB_EXTENSION(graph, NONZERO, nb_of_type(graph, NN_I64), x);
}

static nb_value *lower_nonzero(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    nb_value *found = nb_rank(graph, x)
                          ? coordinates(graph, x)
                          : nb_slice(graph, coordinates(graph, onnx_flatten(graph, x)), 1, 0, 0);
    found = nb_refine(graph, found, (nn_shape){2, {NN_UNKNOWN_SIZE, x->tensor.shape.rank}});
    return ONNX_TRANSPOSE(graph, found, 1, 0);
}

static nb_value *lower_compress(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0);
    nb_value *kept =
        onnx_flatten(graph, coordinates(graph, onnx_with_rank(graph, onnx_input(op, 1), 1)));
    if (!onnx_find_attribute(op, "axis")) x = onnx_flatten(graph, x);
    return onnx_gather(graph, x, onnx_int(op, "axis", 0), kept);
}

static nb_value *lower_one_hot(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *indices = nb_cast(graph, onnx_input(op, 0), NN_I64), *values = onnx_input(op, 2);
    nb_value *depth = nb_cast(graph, onnx_scalar_input(op, 1), NN_I64);
    uint32_t rank = nb_rank(graph, indices) + 1,
             axis = nb_axis(graph, onnx_int(op, "axis", -1), rank);
    if (op->version >= 11)
        indices = nb_select(graph, ONNX_IS(graph, indices, LESS, 0),
                            onnx_add(graph, indices, depth), indices);
    indices = nb_expand(graph, indices, (int32_t)axis);
    nb_value *places = nb_cast(graph, onnx_positions(graph, depth, axis, rank), NN_I64);
    return nb_select(graph, NB_COMPARE(graph, EQUAL, indices, places),
                     onnx_pick(graph, values, 0, 1), onnx_pick(graph, values, 0, 0));
}

/* How far each element of a matrix lies above the diagonal. */
static nb_value *diagonals(nb_graph *graph, nb_value *x) {
    return onnx_subtract(graph, onnx_positions(graph, nb_size_of(graph, x, -1), 1, 2),
                         onnx_positions(graph, nb_size_of(graph, x, -2), 0, 2));
}

static nb_value *lower_eye_like(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_with_rank(graph, onnx_input(op, 0), 2);
    return nb_cast(graph, ONNX_IS(graph, diagonals(graph, x), EQUAL, (double)onnx_long(op, "k", 0)),
                   onnx_type_attribute(op, "dtype", x->tensor.type));
}

static nb_value *lower_triangle(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *diagonal = onnx_optional_scalar(op, 1);
    nb_value *part =
        NB_EXTENSION(graph, TRIANGULAR, x, x, nb_bool(graph, onnx_flag(op, "upper", true)),
                     diagonal ? nb_as_parameter(graph, diagonal) : nb_int(graph, 0));
    return nb_refine(graph, part, x->tensor.shape);
}

/* The sorted elements of a list, and where each came from. */
static nb_values sort(nb_graph *graph, nb_value *list) {
    nb_value *count = nb_as_parameter(graph, nb_size_of(graph, list, 0));
    return nb_emit_many(graph, NNAPID_TOPK,
                        NB_VALUES(list, count, nb_int(graph, 0), nb_bool(graph, true)),
                        NB_VALUES(list, nb_of_type(graph, NN_I64)));
}

static nb_value *lower_unique(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, 0), *index = nb_of_type(graph, NN_I64);
    if (onnx_find_attribute(op, "axis") && nb_rank(graph, x) != 1)
        ONNX_REFUSE(op, "unique slices along an axis are not supported");
    nb_values found = nb_emit_many(graph, NNAPID_UNIQUE, NB_VALUES(onnx_flatten(graph, x)),
                                   NB_VALUES(x, index, index, index));
    nb_value *values = found.items[0], *inverse = found.items[1], *firsts = found.items[2],
             *counts = found.items[3];
    if (onnx_flag(op, "sorted", true)) {
        nb_values sorted = sort(graph, values);
        nb_value *order = sorted.items[1];
        values = sorted.items[0];
        inverse = onnx_gather(graph, sort(graph, order).items[1], 0, inverse);
        firsts = onnx_gather(graph, firsts, 0, order);
        counts = onnx_gather(graph, counts, 0, order);
    }
    return onnx_set_outputs(op, NB_VALUES(values, firsts, inverse, counts));
}

const onnx_lowering onnx_indexing_lowerings[] = {
    {"Compress", lower_compress},
    {"EyeLike", lower_eye_like},
    {"Gather", lower_gather, .flags = ONNX_MOVES},
    {"GatherElements", lower_gather_elements},
    {"GatherND", lower_gather_nd},
    {"NonZero", lower_nonzero},
    {"OneHot", lower_one_hot},
    {"ReverseSequence", lower_reverse_sequence},
    {"Scatter", lower_scatter_elements},
    {"ScatterElements", lower_scatter_elements},
    {"ScatterND", lower_scatter_nd},
    {"TensorScatter", lower_tensor_scatter},
    {"Trilu", lower_triangle},
    {"Unique", lower_unique},
    {ONNX_MICROSOFT("GatherND"), lower_gather_nd},
    {ONNX_MICROSOFT("Trilu"), lower_triangle},
    {0},
};
