#include "runtime/builder/recurrent.h"

#include <string.h>

#include "runtime/builder/numbers.h"

typedef struct cell_traits {
    int32_t code;
    const char *gates; /* In the order of the table's row. */
    uint32_t function_count;
    nnapid_gate_function_code functions[3];
} cell_traits;

static const cell_traits CELLS[] = {
    [NB_RNN] = {NNAPID_RNN_LAYER, "h", 1, {NNAPID_GATE_TANH}},
    [NB_GRU] = {NNAPID_GRU_LAYER, "zrn", 2, {NNAPID_GATE_LOGISTIC, NNAPID_GATE_TANH}},
    [NB_LSTM] = {NNAPID_LSTM_LAYER,
                 "iofg",
                 3,
                 {NNAPID_GATE_LOGISTIC, NNAPID_GATE_TANH, NNAPID_GATE_TANH}},
};

/* One direction of a layer. */
typedef struct pass {
    nb_graph *graph;
    const nb_recurrence *options;
    const cell_traits *cell;
    int32_t type, direction, directions, units;
} pass;

/* The direction's part of an operand that must have `shape` after its first axis, in FP32. */
static nb_value *own_part(const pass *self, nb_value *value, nn_shape shape) {
    nb_graph *graph = self->graph;
    if (!value) return NULL;
    if (value->tensor.type != self->type) nb_refuse(graph->session, "its operands differ in type");
    nb_refine(graph, value, nb_with_axis(graph, shape, 0, (uint32_t)self->directions));
    if (self->directions > 1) value = nb_slice(graph, value, 0, self->direction, 1);
    return nb_cast(graph, nb_squeeze(graph, value, 0), NN_F32);
}

/* The same for one that stacks the gates, each of `columns` (0 for a list). */
static nb_value *own_gates(const pass *self, nb_value *value, uint32_t columns) {
    const char *given = self->options->gate_order, *wanted = self->cell->gates;
    uint32_t count = (uint32_t)strlen(wanted);
    uint32_t rows = (uint32_t)nb_narrow(self->graph, (int64_t)count * self->units);
    value = own_part(self, value, columns ? (nn_shape){2, {rows, columns}} : (nn_shape){1, {rows}});
    if (!value || !given || strcmp(given, wanted) == 0) return value;
    nb_values gates = nb_new_values(self->graph, count);
    for (uint32_t i = 0; i < count; i++) {
        const char *letter = strchr(given, wanted[i]);
        if (!letter || strlen(given) != count)
            nb_refuse(self->graph->session, "it has no gates in the order %s", given);
        gates.items[i] =
            nb_slice(self->graph, value, 0, (int32_t)(letter - given) * self->units, self->units);
    }
    return nb_concatenate(self->graph, gates, 0);
}

static nb_value *own_state(const pass *self, nb_value *state, uint32_t batches) {
    if (state && self->options->batch_first) state = nb_move_axis(self->graph, state, 1, 0);
    return nb_optional(self->graph, own_part(self, state, (nn_shape){2, {batches, self->units}}),
                       NN_F32);
}

static void append_functions(const pass *self, nb_values *operands) {
    nb_graph *graph = self->graph;
    uint32_t count = self->cell->function_count, given = self->options->function_count;
    if (given && given != count && given != count * (uint32_t)self->directions)
        nb_refuse(graph->session, "it takes %u functions for each direction, not %u in all", count,
                  given);
    int32_t codes[3];
    nb_value *factors =
        nb_new_constant(graph, nb_of_type(graph, NN_F32), (nn_shape){2, {count, 2}});
    float *factor = factors->tensor.data;
    for (uint32_t i = 0; i < count; i++) {
        nb_gate_function function =
            given ? self->options->functions[(self->direction * count + i) % given]
                  : (nb_gate_function){self->cell->functions[i]};
        codes[i] = function.code;
        *factor++ = function.alpha;
        *factor++ = function.beta;
    }
    nb_append(graph, operands, nb_int_list(graph, count, codes));
    nb_append(graph, operands, factors);
    nb_append(graph, operands, nb_float(graph, self->options->clip));
}

/* Gives the sequence and the last states. */
static nb_values run_pass(const pass *self, nb_value *input) {
    nb_graph *graph = self->graph;
    const nb_recurrence *options = self->options;
    int32_t units = self->units;
    uint32_t batches = input->tensor.shape.dims[1];
    nb_value *weights = own_gates(self, options->weights, input->tensor.shape.dims[2]);
    nb_value *recurrent = own_gates(self, options->recurrent_weights, (uint32_t)units);
    nb_value *bias = own_gates(self, options->bias, 0);
    nb_value *more_bias = own_gates(self, options->recurrent_bias, 0);
    if (more_bias && options->kind != NB_GRU)
        bias = bias ? NB_ARITHMETIC(graph, ADD, bias, more_bias) : more_bias;
    nb_value *sums = NB_EMIT(graph, BATCH_MATMUL, input, input, weights, nb_bool(graph, false),
                             nb_bool(graph, true));

    nb_values operands = {0};
    nb_append(graph, &operands, bias ? NB_ARITHMETIC(graph, ADD, sums, bias) : sums);
    nb_append(graph, &operands,
              options->kind == NB_GRU ? nb_slice(graph, recurrent, 0, 0, 2 * units) : recurrent);
    nb_append(graph, &operands, own_state(self, options->hidden, batches));
    nb_append(graph, &operands,
              options->lengths ? nb_to_int32(graph, options->lengths) : nb_omitted(graph, NN_I32));
    nb_append(graph, &operands,
              nb_bool(graph, self->direction || options->direction == NNAPID_BACKWARD));
    append_functions(self, &operands);
    if (options->kind == NB_GRU) {
        nb_append(graph, &operands, nb_slice(graph, recurrent, 0, 2 * units, units));
        nb_append(graph, &operands, nb_optional(graph, more_bias, NN_F32));
        nb_append(graph, &operands, nb_bool(graph, options->resets_after));
    } else if (options->kind == NB_LSTM) {
        nb_value *peepholes = own_part(self, options->peepholes, (nn_shape){1, {3 * units}});
        nb_append(graph, &operands, own_state(self, options->cell, batches));
        nb_append(graph, &operands, nb_optional(graph, peepholes, NN_F32));
        nb_append(graph, &operands, nb_bool(graph, options->couples_gates));
    }
    nb_values like = NB_VALUES(input, input, input);
    like.count -= options->kind != NB_LSTM;
    return nb_emit_many(graph, self->cell->code, operands, like);
}

nb_recurrent_results nb_recur(nb_graph *graph, nb_value *input, nb_recurrence options) {
    pass self = {graph,
                 &options,
                 &CELLS[options.kind],
                 input->tensor.type,
                 .directions = options.direction == NNAPID_BOTH_DIRECTIONS ? 2 : 1,
                 .units = nb_size(graph, options.recurrent_weights, -1)};
    if (nb_rank(graph, input) != 3 || (self.type != NN_F32 && self.type != NN_F16))
        nb_refuse(graph->session, "its input must be FP32 or FP16, of rank 3");
    input = nb_cast(graph, options.batch_first ? nb_move_axis(graph, input, 1, 0) : input, NN_F32);
    nb_values parts[3] = {{0}};
    for (; self.direction < self.directions; self.direction++) {
        nb_values results = run_pass(&self, input);
        for (uint32_t i = 0; i < results.count; i++)
            nb_append(graph, &parts[i], nb_expand(graph, results.items[i], i == 0));
    }
    nb_value *joined[3] = {NULL};
    for (int32_t i = 0; i < 3 && parts[i].count; i++) {
        joined[i] = nb_cast(graph, nb_concatenate(graph, parts[i], i == 0), self.type);
        if (options.batch_first) joined[i] = nb_move_axis(graph, joined[i], -2, 0);
    }
    return (nb_recurrent_results){joined[0], joined[1], joined[2]};
}

nb_recurrent_results nb_recur_once(nb_graph *graph, nb_value *input, nb_recurrence options) {
    nb_value **operands[] = {&input,        &options.weights,        &options.recurrent_weights,
                             &options.bias, &options.recurrent_bias, &options.hidden,
                             &options.cell, &options.peepholes};
    for (size_t i = 0; i < NN_COUNT(operands); i++)
        if (*operands[i]) *operands[i] = nb_expand(graph, *operands[i], 0);
    options.direction = NNAPID_FORWARD, options.batch_first = false;
    nb_recurrent_results results = nb_recur(graph, input, options);
    return (nb_recurrent_results){NULL, nb_squeeze(graph, results.hidden, 0),
                                  results.cell ? nb_squeeze(graph, results.cell, 0) : NULL};
}
