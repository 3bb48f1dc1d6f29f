/* Operators that place elements by index. */
#include <float.h>

#include "bindings/tflite/import.h"

static nb_value *scatter(nb_graph *graph, nb_value *base, nb_value *indexes, nb_value *updates,
                         int32_t combination, int32_t index_mode) {
    return NB_EXTENSION(graph, SCATTER_ND, updates, base, indexes, updates,
                        nb_int(graph, combination), nb_int(graph, index_mode));
}

/* LiteRT adds the stored numbers, and for booleans that is their maximum. */
static nb_value *lower_scatter(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *updates = tfl_stored_numbers(graph, tfl_input(op, 1));
    nb_value *zeros = nb_broadcast(graph, nb_number(graph, updates, 0), tfl_integers(op, 2));
    return scatter(graph, zeros, tfl_input(op, 0), updates,
                   updates->tensor.type == NN_BOOL8 ? NNAPID_SCATTER_MAXIMUM : NNAPID_SCATTER_ADD,
                   NNAPID_INDEX_CHECKED);
}

static nb_value *lower_sparse_to_dense(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *indexes = tfl_input(op, 0);
    while (nb_rank(graph, indexes) < 2) indexes = nb_expand(graph, indexes, -1);
    nb_value *updates = nb_broadcast(graph, tfl_input(op, 2), nb_size_of(graph, indexes, 0));
    return scatter(graph, nb_broadcast(graph, tfl_input(op, 3), tfl_integers(op, 1)), indexes,
                   updates, NNAPID_SCATTER_REPLACE, NNAPID_INDEX_CHECKED);
}

/* op->code is how a segment's rows combine. A row with a negative id belongs to none. */
static nb_value *lower_segments(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *data = tfl_input(op, 0), *ids = tfl_integers(op, 1), *count;
    if (tfl_optional_input(op, 2)) {
        count = nb_reshape(graph, tfl_integers(op, 2), (nn_shape){1, {1}});
    } else {
        count = nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, ids,
                          NB_JOIN(graph, ids, NB_INTS(graph, -1)), NB_INTS(graph, 0), true);
        count = NB_ARITHMETIC(graph, ADD, count, NB_INTS(graph, 1));
    }
    nb_value *shape =
        NB_JOIN(graph, count, nb_sizes_of(graph, data, nb_rank(graph, ids), nb_rank(graph, data)));
    /* What an empty segment holds. Integers saturate to their own limits. */
    static const double neutral[] = {[NNAPID_SCATTER_MULTIPLY] = 1,
                                     [NNAPID_SCATTER_MAXIMUM] = -FLT_MAX,
                                     [NNAPID_SCATTER_MINIMUM] = FLT_MAX};
    return scatter(graph, nb_broadcast(graph, nb_number(graph, data, neutral[op->code]), shape),
                   nb_expand(graph, ids, -1), data, op->code, NNAPID_INDEX_SKIPPED);
}

/* The computation is a subgraph of one operator, or of none to take the update. */
static int32_t combination_of(const tfl_operator *op, fb_table subgraph) {
    fb_vector operators = fb_tables(subgraph, TFL_SUBGRAPH_OPERATORS);
    if (!operators.count) return NNAPID_SCATTER_REPLACE;
    const char *name;
    switch (operators.count == 1 ? tfl_builtin_of(op->import, fb_table_item(operators, 0), &name)
                                 : -1) {
    case TFL_STABLEHLO_ADD: return NNAPID_SCATTER_ADD;
    case TFL_STABLEHLO_MULTIPLY: return NNAPID_SCATTER_MULTIPLY;
    case TFL_STABLEHLO_MAXIMUM: return NNAPID_SCATTER_MAXIMUM;
    case TFL_STABLEHLO_MINIMUM: return NNAPID_SCATTER_MINIMUM;
    default:
        nb_refuse(op->graph->session,
                  "it must replace, add, multiply, or take a maximum or minimum");
    }
}

static uint32_t mask_of(nb_graph *graph, fb_vector axes, uint32_t rank) {
    uint32_t mask = 0;
    for (uint32_t i = 0; i < axes.count; i++)
        mask |= 1U << nb_axis(graph, fb_signed_item(axes, i), rank);
    return mask;
}

/* Each element of the updates gets its whole position: where its window starts, plus its place in
 * that window. Those that fall outside are dropped. */
static nb_value *lower_general_scatter(tfl_operator *op) {
    enum { WINDOW_AXES = 1, INSERTED_AXES, START_AXES, VECTOR_AXIS, IS_UNIQUE, COMPUTATION };
    nb_graph *graph = op->graph;
    fb_table options = fb_child(op->table, TFL_OPERATOR_OPTIONS_2);
    nb_value *operand = tfl_input(op, 0), *starts = tfl_integers(op, 1),
             *updates = tfl_input(op, 2);
    uint32_t rank = nb_rank(graph, operand), update_rank = nb_rank(graph, updates);
    uint32_t window = mask_of(graph, fb_list(options, WINDOW_AXES, sizeof(int64_t)), update_rank);
    uint32_t inserted = mask_of(graph, fb_list(options, INSERTED_AXES, sizeof(int64_t)), rank);
    if ((uint32_t)__builtin_popcount(window) + (uint32_t)__builtin_popcount(inserted) != rank)
        nb_refuse(graph->session, "its windows do not have its operand's rank");

    int32_t vector_axis = nb_narrow(graph, (int64_t)fb_long(options, VECTOR_AXIS));
    if ((uint32_t)vector_axis == nb_rank(graph, starts)) starts = nb_expand(graph, starts, -1);
    starts = nb_move_axis(graph, starts, vector_axis, -1);
    nb_values places = nb_new_values(graph, rank);
    uint32_t next = 0;
    for (uint32_t axis = 0; axis < update_rank; axis++) {
        if (!(window >> axis & 1)) continue;
        starts = nb_expand(graph, starts, (int32_t)axis);
        while (inserted >> next & 1) next++;
        nb_value *place = nb_count_up(graph, nb_size_of(graph, updates, (int32_t)axis));
        for (uint32_t later = axis; later < update_rank; later++)
            place = nb_expand(graph, place, -1);
        places.items[next++] = place;
    }
    fb_vector start_axes = fb_list(options, START_AXES, sizeof(int64_t));
    for (uint32_t i = 0; i < start_axes.count; i++) {
        nb_value **place = &places.items[nb_axis(graph, fb_signed_item(start_axes, i), rank)];
        nb_value *start = nb_slice(graph, starts, -1, (int32_t)i, 1);
        *place = *place ? NB_ARITHMETIC(graph, ADD, start, *place) : start;
    }
    nb_value *shape = NB_JOIN(graph, nb_shape_of(graph, updates), NB_INTS(graph, 1));
    for (uint32_t axis = 0; axis < rank; axis++)
        places.items[axis] =
            nb_broadcast(graph, places.items[axis] ? places.items[axis] : NB_INTS(graph, 0), shape);
    fb_table computation = tfl_subgraph(op->import, fb_int(options, COMPUTATION, 0));
    return scatter(graph, operand, nb_concatenate(graph, places, -1), updates,
                   combination_of(op, computation), NNAPID_INDEX_SKIPPED);
}

const tfl_lowering tfl_scatter_lowerings[] = {
    {TFL_STABLEHLO_SCATTER, lower_general_scatter},
    {TFL_SCATTER_ND, lower_scatter, .flags = TFL_COPIES},
    {TFL_SPARSE_TO_DENSE, lower_sparse_to_dense, .flags = TFL_COPIES},
    {TFL_SEGMENT_SUM, lower_segments, NNAPID_SCATTER_ADD},
    {TFL_UNSORTED_SEGMENT_SUM, lower_segments, NNAPID_SCATTER_ADD},
    {TFL_UNSORTED_SEGMENT_PROD, lower_segments, NNAPID_SCATTER_MULTIPLY},
    {TFL_UNSORTED_SEGMENT_MAX, lower_segments, NNAPID_SCATTER_MAXIMUM},
    {TFL_UNSORTED_SEGMENT_MIN, lower_segments, NNAPID_SCATTER_MINIMUM},
    {0},
};
