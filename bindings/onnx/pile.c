#include "bindings/onnx/pile.h"

#include "bindings/onnx/compose.h"
#include "runtime/builder/control.h"

nb_value *onnx_sequence_of(nb_graph *graph, int32_t type, nb_values elements) {
    return onnx_annotate(graph, nb_of_type(graph, type),
                         (onnx_note){.is_sequence = true, .elements = elements});
}

nb_value *onnx_sequence_of_pile(nb_graph *graph, onnx_pile pile) {
    return onnx_annotate(graph, nb_of_type(graph, pile.lists[ONNX_PILE_DATA]->tensor.type),
                         (onnx_note){.is_sequence = true,
                                     .pile = nb_duplicate(graph->session, &pile, 1, sizeof pile)});
}

onnx_pile onnx_as_pile(nb_graph *graph, const nb_value *sequence) {
    onnx_note note = onnx_note_of(sequence);
    if (note.pile) return *note.pile;
    nb_value *none = nb_int_list(graph, 0, (int32_t[1]){0});
    onnx_pile pile = {{nb_new_constant(graph, sequence, (nn_shape){1, {0}}), none, none},
                      ONNX_NO_RANK};
    for (uint32_t i = 0; i < note.elements.count; i++)
        pile = onnx_add_to_pile(graph, pile, note.elements.items[i]);
    return pile;
}

nb_values onnx_spread_sequences(nb_graph *graph, nb_values values, onnx_pile *piles,
                                bool is_first) {
    nb_values lists = {0};
    for (uint32_t i = 0; i < values.count; i++) {
        onnx_pile pile = onnx_note_of(values.items[i]).is_sequence
                             ? onnx_as_pile(graph, values.items[i])
                             : (onnx_pile){0};
        if (is_first) piles[i] = pile;
        if (piles[i].rank == ONNX_NO_RANK) piles[i].rank = pile.rank;
        if (!*pile.lists != !*piles[i].lists || pile.front != piles[i].front ||
            (pile.rank != piles[i].rank && pile.rank != ONNX_NO_RANK))
            nb_refuse(graph->session, "its value %u changes its kind from turn to turn", i);
        if (!*pile.lists) nb_append(graph, &lists, values.items[i]);
        for (size_t j = 0; *pile.lists && j < ONNX_PILE_LISTS; j++)
            nb_append(graph, &lists, pile.lists[j]);
    }
    return lists;
}

nb_values onnx_gather_sequences(nb_graph *graph, nb_values lists, const onnx_pile *piles) {
    nb_values values = {0};
    for (nb_value **next = lists.items; next < lists.items + lists.count; piles++) {
        onnx_pile pile = *piles;
        for (size_t j = 0; *pile.lists && j < ONNX_PILE_LISTS; j++) pile.lists[j] = *next++;
        nb_append(graph, &values, *pile.lists ? onnx_sequence_of_pile(graph, pile) : *next++);
    }
    return values;
}

static nb_value *with_front_first(nb_graph *graph, nb_value *x, int32_t front) {
    return front ? nb_move_axis(graph, x, front, 0) : x;
}

onnx_pile onnx_add_to_pile(nb_graph *graph, onnx_pile pile, nb_value *x) {
    if (pile.rank == ONNX_NO_RANK) pile.rank = (int32_t)nb_rank(graph, x);
    x = with_front_first(graph, onnx_with_rank(graph, x, (uint32_t)pile.rank), pile.front);
    nb_value *more[] = {onnx_flatten(graph, x), nb_size_of(graph, pile.lists[ONNX_PILE_DATA], 0),
                        nb_shape_of(graph, x)};
    for (size_t i = 0; i < NN_COUNT(more); i++)
        pile.lists[i] = NB_JOIN(graph, pile.lists[i], more[i]);
    return pile;
}

onnx_pile onnx_pile_of_parts(nb_graph *graph, nb_value *x, int32_t axis, nb_value *sizes) {
    uint32_t rank = nb_rank(graph, x);
    int32_t front = (int32_t)nb_axis(graph, axis, rank);
    x = with_front_first(graph, x, front);
    nb_value *count = nb_size_of(graph, sizes ? sizes : x, 0);
    nb_value *shapes = nb_broadcast(graph, nb_sizes_of(graph, x, 1, rank),
                                    NB_JOIN(graph, count, NB_INTS(graph, (int32_t)rank - 1)));
    nb_value *starts =
        sizes ? NB_EXTENSION(graph, CUMSUM, sizes, sizes, nb_int(graph, 0), nb_bool(graph, true))
              : nb_count_up(graph, count);
    if (sizes)
        shapes = nb_concatenate(
            graph, NB_VALUES(nb_expand(graph, sizes, 1), onnx_with_rank(graph, shapes, 2)), 1);
    starts = onnx_multiply(graph, starts, nb_span_of(graph, x, 1, rank));
    return (onnx_pile){
        {onnx_flatten(graph, x), onnx_flatten(graph, starts), onnx_flatten(graph, shapes)},
        (int32_t)rank - !sizes,
        sizes ? front : 0};
}

nb_value *onnx_pile_length(nb_graph *graph, const onnx_pile *pile) {
    return nb_size_of(graph, pile->lists[ONNX_PILE_STARTS], 0);
}

/* [tensors, rank], as they are stored. */
static nb_value *shapes_of(nb_graph *graph, const onnx_pile *pile) {
    if (pile->rank == ONNX_NO_RANK)
        nb_refuse(graph->session, "nothing has been put in its sequence");
    return ONNX_RESHAPE(graph, pile->lists[ONNX_PILE_SIZES], onnx_pile_length(graph, pile),
                        NB_INTS(graph, pile->rank));
}

static nb_value *shape_at(nb_graph *graph, const onnx_pile *pile, nb_value *position) {
    return onnx_gather(graph, shapes_of(graph, pile), 0, nb_reshape(graph, position, ONNX_SCALAR));
}

nb_value *onnx_take_from_pile(nb_graph *graph, const onnx_pile *pile, nb_value *position) {
    nb_value *shape = shape_at(graph, pile, position);
    nb_value *start = onnx_gather(graph, pile->lists[ONNX_PILE_STARTS], 0,
                                  nb_reshape(graph, position, (nn_shape){1, {1}}));
    nb_value *count =
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_PROD, shape, shape, NB_INTS(graph, 0), true);
    nb_value *x = ONNX_RESHAPE(
        graph, nb_slice_at(graph, pile->lists[ONNX_PILE_DATA], 0, start, count), shape);
    return pile->front ? nb_move_axis(graph, x, 0, pile->front) : x;
}

/* A loop that joins them one by one. Its values are the next position and the result so far. */
typedef struct joining {
    const onnx_pile *pile;
    int32_t axis;
} joining;

static nb_values has_more(nb_graph *graph, nb_values state, void *context) {
    nb_values answer = nb_new_values(graph, 1);
    answer.items[0] = NB_COMPARE(graph, LESS, state.items[0],
                                 onnx_pile_length(graph, ((joining *)context)->pile));
    return answer;
}

static nb_values join_next(nb_graph *graph, nb_values state, void *context) {
    const joining *self = context;
    nb_values next = nb_new_values(graph, 2);
    next.items[0] = onnx_plus(graph, state.items[0], 1);
    next.items[1] = nb_concatenate(
        graph, NB_VALUES(state.items[1], onnx_take_from_pile(graph, self->pile, state.items[0])),
        self->axis);
    return next;
}

nb_value *onnx_join_pile(nb_graph *graph, const onnx_pile *pile, int32_t axis, bool is_new) {
    nb_value *data = pile->lists[ONNX_PILE_DATA], *zero = NB_INTS(graph, 0),
             *first = shape_at(graph, pile, zero);
    if (is_new) {
        nb_value *stack = ONNX_RESHAPE(graph, data, onnx_pile_length(graph, pile), first);
        return nb_move_axis(
            graph, pile->front ? nb_move_axis(graph, stack, 1, 1 + pile->front) : stack, 0, axis);
    }
    if ((int32_t)nb_axis(graph, axis, (uint32_t)pile->rank) != pile->front) {
        nb_values state = NB_VALUES(NB_INTS(graph, 1), onnx_take_from_pile(graph, pile, zero));
        return nb_while(graph, state, has_more, join_next, &(joining){pile, axis}).items[1];
    }
    nb_value *lengths = onnx_pick(graph, shapes_of(graph, pile), 1, 0);
    nb_value *total = nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, lengths, lengths, zero, true);
    nb_value *joined =
        ONNX_RESHAPE(graph, data, total, nb_slice(graph, first, 0, 1, pile->rank - 1));
    return pile->front ? nb_move_axis(graph, joined, 0, pile->front) : joined;
}
