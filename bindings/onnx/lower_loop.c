/* Loop and Scan. Each turn gives new carried values, and a row of each stacked output.
 *
 * Rows go into room that is made beforehand, so that every turn has the same shapes and one plan.
 * Where the number of turns is not known, an outer WHILE doubles that room. */
#include "bindings/onnx/import.h"
#include "bindings/onnx/pile.h"
#include "runtime/builder/control.h"

enum { FIRST_ROOM = 32 };

typedef struct turn {
    nb_value *goes_on;
    nb_values carried, rows;
} turn;

typedef struct loop {
    onnx_operator *op;
    nb_values initial;
    onnx_pile *piles;    /* For each value that the file carries. */
    nb_values scanned;   /* Scan's inputs, with their steps on axis 0. */
    nb_value *limit;     /* INT64; may be NULL. */
    nb_value *condition; /* NULL if only the limit ends the loop. */
    turn trial;          /* The first turn, in a graph that is thrown away. */
    bool *is_fixed;      /* The body hands the value on as it is, so it need not be carried. */
    nb_value *end;       /* The turn at which the inner WHILE stops; may be NULL. */
} loop;

/* A WHILE's values: these two, the carried values that change, and the room for the rows. */
enum { INDEX, GOES_ON, FIRST_CARRIED };

static nb_values part_of(nb_values values, uint32_t first, uint32_t count) {
    return (nb_values){values.items + first, count};
}

static nb_values rooms_in(const loop *self, nb_values state) {
    return part_of(state, state.count - self->trial.rows.count, self->trial.rows.count);
}

static nb_values require_plain(const loop *self, nb_values values) {
    for (uint32_t i = 0; i < values.count; i++) {
        onnx_note note = onnx_note_of(values.items[i]);
        if (note.bits) ONNX_REFUSE(self->op, "it cannot carry narrow integers");
        if (note.is_sequence) ONNX_REFUSE(self->op, "it cannot stack sequences");
    }
    return values;
}

/* Some bodies take their turn's number, or the condition, as a list of one. */
static nb_value *as_declared(const loop *self, nb_graph *graph, uint32_t index, nb_value *scalar) {
    onnx_bytes body =
        onnx_part(ONNX_ATTRIBUTE(self->op, ONNX_LOOP_BODY, GRAPH), ONNX_TAG(AttributeProto, g));
    onnx_parts inputs = onnx_all_parts(body, ONNX_TAG(GraphProto, input));
    if (index >= inputs.count) return scalar;
    onnx_bytes type = onnx_part(onnx_part(inputs.items[index], ONNX_TAG(ValueInfoProto, type)),
                                ONNX_TAG(TypeProto, tensor_type));
    onnx_bytes shape = onnx_part(type, ONNX_TAG(TypeProto_Tensor, shape));
    return onnx_all_parts(shape, ONNX_TAG(TensorShapeProto, dim)).count
               ? nb_expand(graph, scalar, 0)
               : scalar;
}

static turn lower_turn(const loop *self, nb_graph *graph, nb_value *index, nb_value *goes_on,
                       nb_values carried) {
    bool is_scan = self->scanned.count > 0;
    nb_values inputs = {0};
    carried = onnx_gather_sequences(graph, carried, self->piles);
    if (!is_scan) {
        nb_append(graph, &inputs, as_declared(self, graph, INDEX, index));
        nb_append(graph, &inputs, as_declared(self, graph, GOES_ON, goes_on));
    }
    for (uint32_t i = 0; i < carried.count; i++) nb_append(graph, &inputs, carried.items[i]);
    for (uint32_t i = 0; i < self->scanned.count; i++)
        nb_append(graph, &inputs, onnx_gather(graph, self->scanned.items[i], 0, index));
    nb_values outputs = onnx_lower_subgraph(self->op, ONNX_LOOP_BODY, graph, inputs);
    uint32_t first_row = !is_scan + carried.count;
    if (outputs.count < first_row) ONNX_REFUSE(self->op, "its body has too few outputs");
    carried =
        onnx_spread_sequences(graph, part_of(outputs, !is_scan, carried.count), self->piles, false);
    return (turn){is_scan ? goes_on : nb_reshape(graph, outputs.items[0], ONNX_SCALAR),
                  require_plain(self, carried),
                  require_plain(self, part_of(outputs, first_row, outputs.count - first_row))};
}

static nb_value *truth(nb_graph *graph, bool value) {
    return onnx_scalar(graph, NN_BOOL8, value);
}

static nb_value *first_index(nb_graph *graph) {
    return onnx_scalar(graph, NN_I64, 0);
}

/* Finds what the rows are like, and what never changes. */
static void try_first_turn(loop *self) {
    nb_graph *graph = self->op->graph, *scratch = nb_new_graph(graph->session);
    nb_values carried = nb_new_values(graph, self->initial.count);
    for (uint32_t i = 0; i < carried.count; i++)
        carried.items[i] = nb_input(scratch, &self->initial.items[i]->tensor);
    self->trial = lower_turn(self, scratch, nb_input(scratch, &first_index(graph)->tensor),
                             truth(graph, true), carried);
    self->is_fixed = nb_allocate(graph->session, carried.count, sizeof(bool));
    for (uint32_t i = 0; i < carried.count; i++)
        self->is_fixed[i] = self->trial.carried.items[i] == carried.items[i];
}

static nb_value *goes_on_before(nb_graph *graph, nb_values state, nb_value *end) {
    nb_value *goes_on = state.items[GOES_ON];
    return end ? onnx_both(graph, goes_on, NB_COMPARE(graph, LESS, state.items[INDEX], end))
               : goes_on;
}

static nb_values list_of_one(nb_graph *graph, nb_value *value) {
    nb_values list = nb_new_values(graph, 1);
    list.items[0] = value;
    return list;
}

static nb_values test_end(nb_graph *graph, nb_values state, void *context) {
    return list_of_one(graph, goes_on_before(graph, state, ((loop *)context)->end));
}

static nb_values test_limit(nb_graph *graph, nb_values state, void *context) {
    return list_of_one(graph, goes_on_before(graph, state, ((loop *)context)->limit));
}

static nb_values carried_in(const loop *self, nb_graph *graph, nb_values state) {
    nb_values carried = nb_new_values(graph, self->initial.count);
    for (uint32_t i = 0, next = FIRST_CARRIED; i < carried.count; i++)
        carried.items[i] = self->is_fixed[i] ? self->initial.items[i] : state.items[next++];
    return carried;
}

static nb_value *put_row(nb_graph *graph, nb_value *room, nb_value *row, nb_value *index) {
    nb_value *zeros = nb_new_constant(graph, index, (nn_shape){1, {nb_rank(graph, room) - 1}});
    nb_value *starts = NB_JOIN(graph, nb_expand(graph, index, 0), zeros);
    /* Every row must have the first one's shape. */
    row = ONNX_RESHAPE(graph, row, NB_INTS(graph, 1),
                       nb_sizes_of(graph, room, 1, nb_rank(graph, room)));
    return nb_refine(graph, NB_EXTENSION(graph, UPDATE_SLICE, room, room, row, starts),
                     room->tensor.shape);
}

static nb_values step(nb_graph *graph, nb_values state, void *context) {
    const loop *self = context;
    nb_value *index = state.items[INDEX];
    turn now = lower_turn(self, graph, index, truth(graph, true), carried_in(self, graph, state));
    nb_values next = {0}, rooms = rooms_in(self, state);
    if (now.rows.count != rooms.count) ONNX_REFUSE(self->op, "its body changes its outputs");
    nb_append(graph, &next, onnx_plus(graph, index, 1));
    nb_append(graph, &next, self->condition ? now.goes_on : state.items[GOES_ON]);
    for (uint32_t i = 0; i < now.carried.count; i++) {
        if (!self->is_fixed[i])
            nb_append(graph, &next, now.carried.items[i]);
        else if (now.carried.items[i] != self->initial.items[i])
            ONNX_REFUSE(self->op, "its value %u changes only after the first turn", i);
    }
    for (uint32_t i = 0; i < rooms.count; i++)
        nb_append(graph, &next, put_row(graph, rooms.items[i], now.rows.items[i], index));
    return next;
}

static nb_values grow_and_run(nb_graph *graph, nb_values state, void *context) {
    loop *self = context;
    state.items = nb_duplicate(graph->session, state.items, state.count, sizeof(nb_value *));
    nb_values rooms = rooms_in(self, state);
    nb_value *length = nb_size_of(graph, rooms.items[0], 0);
    nb_value *longer = onnx_at_least(graph, onnx_times(graph, length, 2), FIRST_ROOM);
    if (self->limit)
        longer = NB_EMIT(graph, MINIMUM, longer, longer, nb_to_int32(graph, self->limit));
    for (uint32_t i = 0; i < rooms.count; i++)
        rooms.items[i] =
            onnx_extend(graph, rooms.items[i], 0, onnx_subtract(graph, longer, length), 0);
    self->end = nb_cast(graph, longer, NN_I64);
    return nb_while(graph, state, test_end, step, self);
}

static nb_values measure_rows(nb_graph *graph, nb_values none, void *context) {
    (void)none;
    const loop *self = context;
    nb_values rows =
        lower_turn(self, graph, first_index(graph), truth(graph, true), self->initial).rows;
    for (uint32_t i = 0; i < rows.count; i++) rows.items[i] = nb_shape_of(graph, rows.items[i]);
    return rows;
}

/* With no turn to tell, an open size is 0. */
static nb_values state_rows(nb_graph *graph, nb_values none, void *context) {
    (void)none;
    nb_values rows = ((loop *)context)->trial.rows, shapes = nb_new_values(graph, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        nb_value *stated = nb_int_list(graph, nb_rank(graph, rows.items[i]),
                                       (const int32_t *)rows.items[i]->tensor.shape.dims);
        shapes.items[i] = onnx_at_least(graph, stated, 0);
    }
    return shapes;
}

/* The carried values at the end, and then the stacked rows. */
static nb_values run(loop *self) {
    nb_graph *graph = self->op->graph;
    self->piles = nb_allocate(graph->session, self->initial.count, sizeof *self->piles);
    self->initial =
        require_plain(self, onnx_spread_sequences(graph, self->initial, self->piles, true));
    try_first_turn(self);
    nb_values state = {0}, rows = self->trial.rows;
    nb_append(graph, &state, first_index(graph));
    nb_append(graph, &state, self->condition ? self->condition : truth(graph, true));
    for (uint32_t i = 0; i < self->initial.count; i++)
        if (!self->is_fixed[i]) nb_append(graph, &state, self->initial.items[i]);

    bool are_known = true;
    for (uint32_t i = 0; i < rows.count; i++) are_known &= nb_is_known(rows.items[i]);
    nb_value *needs_measuring =
        are_known ? truth(graph, false) : goes_on_before(graph, state, self->limit);
    nb_values shapes = nb_if(graph, needs_measuring, measure_rows, state_rows, self);
    bool grows = rows.count && (self->condition || !self->limit);
    nb_value *length =
        grows || !rows.count
            ? NB_INTS(graph, 0)
            : onnx_at_least(graph, onnx_flatten(graph, nb_to_int32(graph, self->limit)), 0);
    for (uint32_t i = 0; i < rows.count; i++) {
        nb_value *room =
            onnx_full(graph, rows.items[i], NB_JOIN(graph, length, shapes.items[i]), 0);
        nb_append(graph, &state,
                  nb_refine(graph, room,
                            nb_with_axis(graph, rows.items[i]->tensor.shape, 0, NN_UNKNOWN_SIZE)));
    }

    state = nb_while(graph, state, test_limit, grows ? grow_and_run : step, self);
    nb_values results = onnx_gather_sequences(graph, carried_in(self, graph, state), self->piles);
    nb_values rooms = rooms_in(self, state);
    nb_value *count = onnx_flatten(graph, nb_to_int32(graph, state.items[INDEX]));
    for (uint32_t i = 0; i < rooms.count; i++)
        nb_append(graph, &results,
                  grows ? nb_slice_at(graph, rooms.items[i], 0, NB_INTS(graph, 0), count)
                        : rooms.items[i]);
    return results;
}

static nb_value *lower_loop(onnx_operator *op) {
    loop self = {op, onnx_inputs_from(op, 2), .limit = onnx_optional_scalar(op, 0),
                 .condition = onnx_optional_scalar(op, 1)};
    return onnx_set_outputs(op, run(&self));
}

/* An entry of a list that may be left out for zeros. */
static int32_t entry_of(onnx_operator *op, const char *name, uint32_t index, uint32_t count) {
    nb_value *list = onnx_ints(op, name);
    return list ? nb_read_ints(op->graph, list, count, name)[index] : 0;
}

static nb_value *reverse_if(nb_graph *graph, nb_value *x, bool reverses) {
    return reverses
               ? nb_refine(graph, NB_EMIT(graph, REVERSE, x, x, NB_INTS(graph, 0)), x->tensor.shape)
               : x;
}

static nb_value *lower_scan(onnx_operator *op) {
    nb_graph *graph = op->graph;
    if (op->version < 9) ONNX_REFUSE(op, "its form before operator set 9 is not supported");
    nb_values inputs = onnx_inputs_from(op, 0);
    uint32_t count = (uint32_t)onnx_count(op, "num_scan_inputs");
    if (count > inputs.count) ONNX_REFUSE(op, "it has too few inputs");
    loop self = {op, part_of(inputs, 0, inputs.count - count),
                 .scanned = part_of(inputs, inputs.count - count, count)};
    nb_value *steps = NULL;
    for (uint32_t i = 0; i < count; i++) {
        nb_value *x = nb_move_axis(graph, self.scanned.items[i],
                                   entry_of(op, "scan_input_axes", i, count), 0);
        self.scanned.items[i] =
            reverse_if(graph, x, entry_of(op, "scan_input_directions", i, count));
        /* If they differ, taking from the shorter one fails. */
        steps = steps ? NB_EMIT(graph, MAXIMUM, steps, steps, nb_size_of(graph, x, 0))
                      : nb_size_of(graph, x, 0);
    }
    self.limit = nb_reshape(graph, nb_cast(graph, steps, NN_I64), ONNX_SCALAR);
    nb_values results = run(&self), stacked = rooms_in(&self, results);
    onnx_find_attribute(op, "scan_output_directions");
    onnx_find_attribute(op, "scan_output_axes");
    for (uint32_t i = 0; i < stacked.count; i++) {
        nb_value *y = reverse_if(graph, stacked.items[i],
                                 entry_of(op, "scan_output_directions", i, stacked.count));
        stacked.items[i] =
            nb_move_axis(graph, y, 0, entry_of(op, "scan_output_axes", i, stacked.count));
    }
    return onnx_set_outputs(op, results);
}

const onnx_lowering onnx_loop_lowerings[] = {
    {"Loop", lower_loop, .flags = ONNX_SEQUENCES},
    {"Scan", lower_scan},
    {0},
};
