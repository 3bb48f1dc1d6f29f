/* Operators that pick or place elements by index. */
#include <float.h>

#include "bindings/tflite/import.h"

static uint32_t span(tfl_graph *graph, const nn_shape *shape, uint32_t first, uint32_t end) {
    size_t count = nn_shape_span(shape, first, end);
    return (uint32_t)tfl_narrow(graph, count > INT32_MAX ? INT64_MAX : (int64_t)count);
}

/* The batches go end to end on the gathered axis, and each one's indexes move to its part. */
static tfl_value *gather_batches(tfl_operator *op, uint32_t axis, uint32_t batch_rank) {
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    nn_shape from = tfl_shape(graph, input), by = tfl_true_shape(op, 1);
    if (batch_rank > axis || batch_rank > by.rank)
        tfl_refuse(graph->session, "its batch dimensions go past its axis");
    uint32_t batches = span(graph, &from, 0, batch_rank),
             outer = span(graph, &from, batch_rank, axis);
    uint32_t size = from.dims[axis], inner = span(graph, &from, axis + 1, from.rank);
    tfl_value *swap = TFL_INTS(graph, 1, 0, 2, 3);

    tfl_value *starts =
        TFL_ARITHMETIC(graph, MUL, tfl_count_up(graph, batches), TFL_INTS(graph, (int32_t)size));
    tfl_value *indexes = tfl_reshape(
        graph, tfl_input(op, 1), (nn_shape){2, {batches, span(graph, &by, batch_rank, by.rank)}});
    indexes = TFL_ARITHMETIC(graph, ADD, indexes, tfl_expand(graph, starts, 1));
    tfl_value *value = tfl_reshape(graph, input, (nn_shape){4, {batches, outer, size, inner}});
    if (outer > 1) value = TFL_EMIT(graph, TRANSPOSE, value, value, swap);
    value = tfl_reshape(graph, value, (nn_shape){3, {outer, batches * size, inner}});
    value = TFL_EMIT(graph, GATHER, value, value, tfl_int(graph, 1), indexes);
    if (outer > 1) value = TFL_EMIT(graph, TRANSPOSE, value, value, swap);

    nn_shape shape = tfl_without_axis(from, axis);
    for (uint32_t i = by.rank; i > batch_rank; i--)
        shape = tfl_with_axis(graph, shape, axis, by.dims[i - 1]);
    return tfl_reshape(graph, value, shape);
}

static tfl_value *lower_gather(tfl_operator *op) {
    enum { AXIS, BATCH_DIMENSIONS };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0), *indexes = tfl_input(op, 1);
    uint32_t axis = tfl_axis(graph, fb_int(op->options, AXIS, 0), tfl_rank(graph, input));
    int64_t batch_rank = fb_int(op->options, BATCH_DIMENSIONS, 0);
    if (batch_rank < 0) batch_rank += tfl_rank(graph, indexes);
    if (batch_rank) return gather_batches(op, axis, (uint32_t)batch_rank);
    tfl_value *picked =
        TFL_EMIT(graph, GATHER, input, input, tfl_int(graph, (int32_t)axis), indexes);
    return op->is_scalar[1] ? tfl_squeeze(graph, picked, (int32_t)axis) : picked;
}

static tfl_value *lower_embedding(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *table = tfl_input(op, 1);
    if (tfl_output_type(op, 0)->tensor.type == NN_F32) table = tfl_hybrid_weights(graph, table);
    return TFL_EMIT(graph, GATHER, table, table, tfl_int(graph, 0), tfl_input(op, 0));
}

static tfl_value *lower_hashtable(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *values = tfl_input(op, 2);
    bool is_list = tfl_rank(graph, values) == 1;
    tfl_values found = tfl_emit_many(
        graph, ANEURALNETWORKS_HASHTABLE_LOOKUP,
        TFL_VALUES(tfl_input(op, 0), tfl_input(op, 1),
                   is_list ? tfl_expand(graph, values, 1) : values),
        TFL_VALUES(values, tfl_new_value(graph, (nn_tensor){.type = NN_QU8, .scale = 1})));
    if (is_list) found.items[0] = tfl_squeeze(graph, found.items[0], 1);
    return tfl_set_outputs(op, found);
}

static tfl_value *lower_lsh_projection(tfl_operator *op) {
    enum { TYPE };
    enum { SPARSE = 1, NNAPI_SPARSE_WITH_OFFSETS = 3 };
    tfl_graph *graph = op->graph;
    tfl_value *weights = tfl_optional_input(op, 2);
    int32_t type = fb_byte(op->options, TYPE, 0);
    return TFL_EMIT(graph, LSH_PROJECTION, tfl_output_type(op, 0), tfl_input(op, 0),
                    tfl_input(op, 1), weights ? weights : tfl_omitted(graph),
                    tfl_int(graph, type == SPARSE ? NNAPI_SPARSE_WITH_OFFSETS : type));
}

/* 0, 1, .. along one axis of a tensor that has `trailing` more after it. */
static tfl_value *positions(tfl_graph *graph, int32_t count, uint32_t trailing) {
    if (count < 1) tfl_refuse(graph->session, "it has an axis of size %d", count);
    tfl_value *value = tfl_count_up(graph, (uint32_t)count);
    for (uint32_t i = 0; i < trailing; i++) value = tfl_expand(graph, value, -1);
    return value;
}

static tfl_value *lower_one_hot(tfl_operator *op) {
    enum { AXIS };
    tfl_graph *graph = op->graph;
    tfl_value *indexes = tfl_input(op, 0);
    uint32_t rank = op->is_scalar[0] ? 0 : tfl_rank(graph, indexes);
    uint32_t axis = tfl_axis(graph, fb_int(op->options, AXIS, 0), rank + 1);
    tfl_value *classes =
        positions(graph, tfl_read_int(graph, tfl_input(op, 1), "depth"), rank - axis);
    if (rank) indexes = tfl_expand(graph, indexes, (int32_t)axis);
    return tfl_select(graph, TFL_COMPARE(graph, EQUAL, indexes, classes), tfl_input(op, 2),
                      tfl_input(op, 3));
}

/* op->code says whether a matrix is given, or zeros are meant. */
static tfl_value *lower_diagonal(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    bool sets = op->code == TFL_MATRIX_SET_DIAG;
    tfl_value *diagonal = tfl_input(op, sets);
    tfl_value *rest = sets ? tfl_input(op, 0) : tfl_number(graph, diagonal, 0);
    int32_t length = tfl_size(graph, diagonal, -1);
    int32_t rows = sets ? tfl_size(graph, rest, -2) : length;
    int32_t columns = sets ? tfl_size(graph, rest, -1) : length;
    tfl_value *on_diagonal =
        TFL_COMPARE(graph, EQUAL, positions(graph, rows, 1), positions(graph, columns, 0));
    return tfl_select(graph, on_diagonal, tfl_expand(graph, diagonal, length == rows ? -1 : -2),
                      rest);
}

static tfl_value *lower_reverse_sequence(tfl_operator *op) {
    enum { SEQUENCE_AXIS, BATCH_AXIS };
    tfl_graph *graph = op->graph;
    tfl_value *input = tfl_input(op, 0);
    uint32_t rank = tfl_rank(graph, input);
    int32_t time = (int32_t)tfl_axis(graph, fb_int(op->options, SEQUENCE_AXIS, 0), rank);
    int32_t batch = (int32_t)tfl_axis(graph, fb_int(op->options, BATCH_AXIS, 0), rank);
    if (time == batch) tfl_refuse(graph->session, "its two axes are the same");
    int32_t order[NN_MAX_RANK] = {batch, time}, back[NN_MAX_RANK], placed = 2;
    for (int32_t axis = 0; axis < (int32_t)rank; axis++)
        if (axis != batch && axis != time) order[placed++] = axis;
    for (int32_t i = 0; i < placed; i++) back[order[i]] = i;

    tfl_value *steps = positions(graph, tfl_size(graph, input, time), 1);
    tfl_value *rows = positions(graph, tfl_size(graph, input, batch), 2);
    tfl_value *lengths = tfl_reshape(graph, tfl_input(op, 1), rows->tensor.shape);
    tfl_value *mirrored =
        TFL_ARITHMETIC(graph, SUB, TFL_ARITHMETIC(graph, SUB, lengths, TFL_INTS(graph, 1)), steps);
    tfl_value *sources =
        tfl_select(graph, TFL_COMPARE(graph, LESS, steps, lengths), mirrored, steps);
    rows = tfl_broadcast(graph, rows, tfl_shape_of(graph, sources));
    tfl_value *coordinates = tfl_concatenate(graph, rows, TFL_VALUES(rows, sources), 2);
    tfl_value *value = TFL_EMIT(graph, TRANSPOSE, input, input, tfl_int_list(graph, rank, order));
    value = tfl_emit(graph, NNAPID_GATHER_ND, value, TFL_VALUES(value, coordinates));
    return TFL_EMIT(graph, TRANSPOSE, value, value, tfl_int_list(graph, rank, back));
}

static tfl_value *scatter(tfl_graph *graph, tfl_value *filling, tfl_value *shape,
                          tfl_value *indexes, tfl_value *updates, int32_t combination) {
    return tfl_emit(graph, NNAPID_SCATTER_ND, updates,
                    TFL_VALUES(tfl_broadcast(graph, filling, shape), indexes, updates,
                               tfl_int(graph, combination)));
}

static tfl_value *lower_scatter(tfl_operator *op) {
    tfl_value *updates = tfl_input(op, 1);
    return scatter(op->graph, tfl_number(op->graph, updates, 0), tfl_input(op, 2), tfl_input(op, 0),
                   updates, NNAPID_SCATTER_ADD);
}

static tfl_value *lower_sparse_to_dense(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *indexes = tfl_input(op, 0);
    tfl_value *count = tfl_slice(graph, tfl_shape_of(graph, indexes), 0, 0, 1);
    if (tfl_rank(graph, indexes) == 1) indexes = tfl_expand(graph, indexes, 1);
    return scatter(graph, tfl_input(op, 3), tfl_input(op, 1), indexes,
                   tfl_broadcast(graph, tfl_input(op, 2), count), NNAPID_SCATTER_REPLACE);
}

/* op->code is how a segment's rows combine. */
static tfl_value *lower_segments(tfl_operator *op) {
    tfl_graph *graph = op->graph;
    tfl_value *data = tfl_input(op, 0), *ids = tfl_input(op, 1), *shape = tfl_optional_input(op, 2);
    uint32_t id_rank = tfl_rank(graph, ids);
    if (!shape) {
        tfl_value *last =
            TFL_EMIT(graph, REDUCE_MAX, ids, ids, TFL_INTS(graph, 0), tfl_bool(graph, true));
        shape = TFL_ARITHMETIC(graph, ADD, last, TFL_INTS(graph, 1));
    }
    if (tfl_rank(graph, data) > id_rank) {
        tfl_value *row = tfl_slice(graph, tfl_shape_of(graph, data), 0, (int32_t)id_rank, -1);
        shape = tfl_concatenate(graph, shape, TFL_VALUES(shape, row), 0);
    }
    /* What an empty segment holds. Integers saturate to their own limits. */
    static const double neutral[] = {[NNAPID_SCATTER_MULTIPLY] = 1,
                                     [NNAPID_SCATTER_MAXIMUM] = -FLT_MAX,
                                     [NNAPID_SCATTER_MINIMUM] = FLT_MAX};
    return scatter(graph, tfl_number(graph, data, neutral[op->code]), shape,
                   tfl_expand(graph, ids, -1), data, op->code);
}

const tfl_lowering tfl_indexing_lowerings[] = {
    {TFL_WHERE, tfl_lower_directly, NNAPID_NONZERO},
    {TFL_SCATTER_ND, lower_scatter},
    {TFL_SPARSE_TO_DENSE, lower_sparse_to_dense},
    {TFL_SEGMENT_SUM, lower_segments, NNAPID_SCATTER_ADD},
    {TFL_UNSORTED_SEGMENT_SUM, lower_segments, NNAPID_SCATTER_ADD},
    {TFL_UNSORTED_SEGMENT_PROD, lower_segments, NNAPID_SCATTER_MULTIPLY},
    {TFL_UNSORTED_SEGMENT_MAX, lower_segments, NNAPID_SCATTER_MAXIMUM},
    {TFL_UNSORTED_SEGMENT_MIN, lower_segments, NNAPID_SCATTER_MINIMUM},
    {TFL_GATHER, lower_gather},
    {TFL_GATHER_ND, tfl_lower_keeping_type, NNAPID_GATHER_ND},
    {TFL_EMBEDDING_LOOKUP, lower_embedding},
    {TFL_HASHTABLE_LOOKUP, lower_hashtable},
    {TFL_LSH_PROJECTION, lower_lsh_projection},
    {TFL_ONE_HOT, lower_one_hot},
    {TFL_MATRIX_DIAG, lower_diagonal, TFL_MATRIX_DIAG},
    {TFL_MATRIX_SET_DIAG, lower_diagonal, TFL_MATRIX_SET_DIAG},
    {TFL_REVERSE_SEQUENCE, lower_reverse_sequence},
    {0},
};
