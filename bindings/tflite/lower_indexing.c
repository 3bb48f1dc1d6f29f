/* Operators that pick elements by index. */
#include "bindings/tflite/import.h"

static nb_value *lower_where(tfl_operator *op) {
    return NB_EXTENSION(op->graph, NONZERO, tfl_output_type(op, 0),
                        tfl_stored_numbers(op->graph, tfl_input(op, 0)));
}

static nb_value *lower_gather(tfl_operator *op) {
    enum { AXIS, BATCH_DIMENSIONS };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *indexes = tfl_input(op, 1);
    int64_t batch_rank = fb_int(op->options, BATCH_DIMENSIONS, 0);
    if (batch_rank < 0) batch_rank += nb_rank(graph, indexes);
    return NB_EMIT(graph, GATHER, input, input, nb_int(graph, fb_int(op->options, AXIS, 0)),
                   indexes, nb_int(graph, (int32_t)batch_rank));
}

static nb_value *lower_embedding(tfl_operator *op) {
    nb_value *table = tfl_input(op, 1);
    return NB_EMIT(op->graph, GATHER, table, table, nb_int(op->graph, 0), tfl_input(op, 0));
}

static nb_value *lower_hashtable(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *values = tfl_input(op, 2);
    bool is_list = nb_rank(graph, values) == 1;
    nb_values found = nb_emit_many(
        graph, ANEURALNETWORKS_HASHTABLE_LOOKUP,
        NB_VALUES(tfl_input(op, 0), tfl_input(op, 1),
                  is_list ? nb_expand(graph, values, 1) : values),
        NB_VALUES(values, nb_new_value(graph, (nn_tensor){.type = NN_QU8, .scale = 1})));
    found.items[1] = tfl_relabel(graph, found.items[1], tfl_output_type(op, 1));
    if (is_list) found.items[0] = nb_squeeze(graph, found.items[0], 1);
    return tfl_set_outputs(op, found);
}

static nb_value *lower_lsh_projection(tfl_operator *op) {
    enum { TYPE };
    enum { SPARSE = 1, NNAPI_SPARSE_WITH_OFFSETS = 3 };
    nb_graph *graph = op->graph;
    nb_value *weights = tfl_optional_input(op, 2);
    int32_t type = fb_byte(op->options, TYPE, 0);
    return NB_EMIT(graph, LSH_PROJECTION, tfl_output_type(op, 0), tfl_input(op, 0),
                   tfl_input(op, 1), weights ? weights : nb_omitted(graph, NN_F32),
                   nb_int(graph, type == SPARSE ? NNAPI_SPARSE_WITH_OFFSETS : type));
}

/* 0, 1, .. along one axis of a tensor that has `trailing` more after it. */
static nb_value *positions(nb_graph *graph, nb_value *count, uint32_t trailing) {
    nb_value *value = nb_count_up(graph, count);
    for (uint32_t i = 0; i < trailing; i++) value = nb_expand(graph, value, -1);
    return value;
}

static nb_value *lower_one_hot(tfl_operator *op) {
    enum { AXIS };
    nb_graph *graph = op->graph;
    nb_value *indexes = tfl_integers(op, 0);
    uint32_t rank = nb_rank(graph, indexes);
    uint32_t axis = nb_axis(graph, fb_int(op->options, AXIS, 0), rank + 1);
    nb_value *is_hot = NB_COMPARE(graph, EQUAL, nb_expand(graph, indexes, (int32_t)axis),
                                  positions(graph, tfl_input(op, 1), rank - axis));
    return nb_select(graph, is_hot, nb_reshape(graph, tfl_input(op, 2), (nn_shape){0}),
                     nb_reshape(graph, tfl_input(op, 3), (nn_shape){0}));
}

/* op->code says whether a matrix is given, or stored zeros are meant. */
static nb_value *lower_diagonal(tfl_operator *op) {
    nb_graph *graph = op->graph;
    bool sets = op->code == TFL_MATRIX_SET_DIAG;
    nb_value *diagonal = tfl_input(op, sets);
    nb_value *rest = sets ? tfl_input(op, 0) : nb_new_constant(graph, diagonal, (nn_shape){0});
    nb_value *rows = sets ? nb_size_of(graph, rest, -2) : nb_size_of(graph, diagonal, -1);
    nb_value *columns = sets ? nb_size_of(graph, rest, -1) : rows;
    nb_value *column = positions(graph, columns, 0);
    nb_value *by_column = NB_EMIT(graph, GATHER, diagonal, diagonal, nb_int(graph, -1), column,
                                  nb_int(graph, 0), nb_int(graph, NNAPID_INDEX_CLAMPED));
    return nb_select(graph, NB_COMPARE(graph, EQUAL, positions(graph, rows, 1), column),
                     nb_expand(graph, by_column, -2), rest);
}

static nb_value *lower_reverse_sequence(tfl_operator *op) {
    enum { SEQUENCE_AXIS, BATCH_AXIS };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, 0), *lengths = tfl_integers(op, 1);
    uint32_t rank = nb_rank(graph, input);
    uint32_t time = nb_axis(graph, fb_int(op->options, SEQUENCE_AXIS, 0), rank);
    uint32_t batch = nb_axis(graph, fb_int(op->options, BATCH_AXIS, 0), rank);
    if (time == batch) nb_refuse(graph->session, "its two axes are the same");
    nb_value *steps = positions(graph, nb_size_of(graph, input, (int32_t)time), rank - 1 - time);
    for (uint32_t axis = batch + 1; axis < rank; axis++) lengths = nb_expand(graph, lengths, -1);
    nb_value *last = NB_ARITHMETIC(graph, SUB, lengths, NB_INTS(graph, 1));
    nb_value *sources = nb_select(graph, NB_COMPARE(graph, LESS, steps, lengths),
                                  NB_ARITHMETIC(graph, SUB, last, steps), steps);
    return NB_EXTENSION(graph, GATHER_ELEMENTS, input, input, nb_int(graph, (int32_t)time),
                        nb_broadcast(graph, sources, nb_shape_of(graph, input)));
}

const tfl_lowering tfl_indexing_lowerings[] = {
    {TFL_WHERE, lower_where, .flags = TFL_AS_STORED},
    {TFL_GATHER, lower_gather, .flags = TFL_MAY_BE_HYBRID | TFL_COPIES},
    {TFL_GATHER_ND, tfl_lower_keeping_type, NNAPID_GATHER_ND, TFL_COPIES},
    {TFL_EMBEDDING_LOOKUP, lower_embedding, .flags = TFL_OLD_HYBRID | TFL_COPIES},
    {TFL_HASHTABLE_LOOKUP, lower_hashtable},
    {TFL_LSH_PROJECTION, lower_lsh_projection},
    {TFL_ONE_HOT, lower_one_hot, .flags = TFL_COPIES},
    {TFL_MATRIX_DIAG, lower_diagonal, TFL_MATRIX_DIAG, TFL_COPIES},
    {TFL_MATRIX_SET_DIAG, lower_diagonal, TFL_MATRIX_SET_DIAG, TFL_COPIES},
    {TFL_REVERSE_SEQUENCE, lower_reverse_sequence, .flags = TFL_COPIES},
    {0},
};
