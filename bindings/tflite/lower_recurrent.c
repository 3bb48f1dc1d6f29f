/* Recurrent layers. They run in FP32 however their weights and state are stored. */
#include "bindings/tflite/import.h"
#include "bindings/tflite/layers.h"

enum { LSTM_OUTPUT_STATE = 18, LSTM_CELL_STATE, LSTM_NORMALIZATION, LSTM_INPUTS = 24 };
enum { LSTM_ACTIVATION, LSTM_CELL_CLIP, LSTM_PROJECTION_CLIP };
enum { RNN_STATE = 4, RNN_INPUTS };

/* Appends the operator's inputs first .. end - 1, which NNAPI numbers alike. */
static void pass_inputs(const tfl_operator *op, nb_values *list, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        nb_value *input = tfl_optional_input(op, i);
        bool is_absent = !input || (input->tensor.data && !nn_element_count(&input->tensor));
        if (!is_absent) tfl_require_plain(op->graph, input);
        nb_append(op->graph, list, is_absent ? nb_omitted(op->graph, NN_F32) : input);
    }
}

static void pass_lstm_options(const tfl_operator *op, nb_values *list) {
    nb_graph *graph = op->graph;
    nb_append(graph, list, nb_int(graph, fb_byte(op->options, LSTM_ACTIVATION, 0)));
    nb_append(graph, list, nb_float(graph, fb_float(op->options, LSTM_CELL_CLIP)));
    nb_append(graph, list, nb_float(graph, fb_float(op->options, LSTM_PROJECTION_CLIP)));
}

static nb_value **emit_layer(const tfl_operator *op, nb_values inputs, uint32_t output_count) {
    nb_values types = nb_new_values(op->graph, output_count);
    for (uint32_t i = 0; i < output_count; i++) types.items[i] = nb_of_type(op->graph, NN_F32);
    return nb_emit_many(op->graph, op->code, inputs, types).items;
}

static void update(tfl_operator *op, uint32_t input, nb_value *value) {
    tfl_input(op, input);
    op->updates.items[input] = value;
}

static nb_value *product(nb_graph *graph, nb_value *gate, nb_value *value) {
    return NB_ARITHMETIC(graph, MUL, NB_EMIT(graph, LOGISTIC, gate, gate), value);
}

/* The cell with one weight matrix for all gates, whose state is passed in and out. */
static nb_value *lower_basic_lstm(tfl_operator *op) {
    enum { INPUT, PREVIOUS_OUTPUT, WEIGHTS, BIAS, PREVIOUS_STATE };
    enum { INPUT_GATE, CANDIDATE, FORGET_GATE, OUTPUT_GATE, GATE_COUNT };
    nb_graph *graph = op->graph;
    nb_value *input = tfl_input(op, INPUT);
    tfl_require_plain(graph, input);
    nb_value *joined = nb_concatenate(graph, NB_VALUES(input, tfl_input(op, PREVIOUS_OUTPUT)), -1);
    nb_value *weights = tfl_input(op, WEIGHTS);
    nb_value *sums = tfl_dense(graph, input, joined, weights, tfl_input(op, BIAS), TFL_FUSED_NONE);
    sums = tfl_with_rows_of(graph, sums, input, weights);
    nb_value **gates = nb_split(graph, sums, -1, GATE_COUNT).items;
    nb_value *added =
        product(graph, gates[INPUT_GATE], tfl_activate(graph, gates[CANDIDATE], TFL_FUSED_TANH));
    nb_value *state = NB_ARITHMETIC(
        graph, ADD, added, product(graph, gates[FORGET_GATE], tfl_input(op, PREVIOUS_STATE)));
    nb_value *output =
        product(graph, gates[OUTPUT_GATE], tfl_activate(graph, state, TFL_FUSED_TANH));
    return tfl_set_outputs(op, NB_VALUES(output, state, joined, sums));
}

static nb_value *lower_lstm(tfl_operator *op) {
    enum { IS_BASIC = 3 };
    if (fb_flag(op->options, IS_BASIC)) return lower_basic_lstm(op);
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, LSTM_NORMALIZATION);
    pass_lstm_options(op, &inputs);
    pass_inputs(op, &inputs, LSTM_NORMALIZATION, LSTM_INPUTS);
    nb_value **outputs = emit_layer(op, inputs, 4);
    update(op, LSTM_OUTPUT_STATE, outputs[1]);
    update(op, LSTM_CELL_STATE, outputs[2]);
    return outputs[3];
}

static nb_value *lower_sequence_lstm(tfl_operator *op) {
    enum { TIME_MAJOR = 3, DIAGONAL_RECURRENCE = 5 };
    if (fb_flag(op->options, DIAGONAL_RECURRENCE))
        nb_refuse(op->graph->session, "diagonal recurrent weights are not supported");
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, LSTM_NORMALIZATION);
    pass_lstm_options(op, &inputs);
    nb_append(op->graph, &inputs, nb_bool(op->graph, fb_flag(op->options, TIME_MAJOR)));
    pass_inputs(op, &inputs, LSTM_NORMALIZATION, LSTM_INPUTS);
    nb_value **outputs = emit_layer(op, inputs, 3);
    update(op, LSTM_OUTPUT_STATE, outputs[1]);
    update(op, LSTM_CELL_STATE, outputs[2]);
    return outputs[0];
}

static nb_value *give_directions(tfl_operator *op, nb_value **outputs, bool merged) {
    nb_values both = {outputs, 2};
    return merged ? nb_concatenate(op->graph, both, 2) : tfl_set_outputs(op, both);
}

static nb_value *lower_bidirectional_lstm(tfl_operator *op) {
    enum { MERGE_OUTPUTS = 3, TIME_MAJOR };
    enum { FIRST_STATE = 35, STATES = 4, INPUTS = 48, NORMALIZATION_WEIGHTS = 8 };
    nb_graph *graph = op->graph;
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, INPUTS);
    pass_lstm_options(op, &inputs);
    nb_append(graph, &inputs, nb_bool(graph, false));
    nb_append(graph, &inputs, nb_bool(graph, fb_byte(op->options, TIME_MAJOR, 1)));
    pass_inputs(op, &inputs, INPUTS, INPUTS + NORMALIZATION_WEIGHTS);
    nb_value **outputs = emit_layer(op, inputs, 2 + STATES);
    for (uint32_t i = 0; i < STATES; i++) update(op, FIRST_STATE + i, outputs[2 + i]);
    return give_directions(op, outputs, fb_flag(op->options, MERGE_OUTPUTS));
}

static nb_value *lower_rnn(tfl_operator *op) {
    enum { ACTIVATION };
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, RNN_INPUTS);
    nb_append(op->graph, &inputs, nb_int(op->graph, fb_byte(op->options, ACTIVATION, 0)));
    nb_value **outputs = emit_layer(op, inputs, 2);
    update(op, RNN_STATE, outputs[0]);
    return outputs[1];
}

enum { RNN_TIME_MAJOR, RNN_ACTIVATION, RNN_MERGE_OUTPUTS };

static nb_value *lower_sequence_rnn(tfl_operator *op) {
    nb_graph *graph = op->graph;
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, RNN_INPUTS);
    nb_append(graph, &inputs, nb_int(graph, fb_byte(op->options, RNN_ACTIVATION, 0)));
    nb_append(graph, &inputs, nb_int(graph, fb_flag(op->options, RNN_TIME_MAJOR)));
    nb_value **outputs = emit_layer(op, inputs, 2);
    update(op, RNN_STATE, outputs[1]);
    return outputs[0];
}

static nb_value *lower_bidirectional_rnn(tfl_operator *op) {
    enum { BACKWARD_STATE = 8, INPUTS = 12 };
    nb_graph *graph = op->graph;
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, INPUTS);
    nb_append(graph, &inputs, nb_int(graph, fb_byte(op->options, RNN_ACTIVATION, 0)));
    nb_append(graph, &inputs, nb_bool(graph, fb_flag(op->options, RNN_TIME_MAJOR)));
    nb_append(graph, &inputs, nb_bool(graph, false));
    nb_value **outputs = emit_layer(op, inputs, 4);
    update(op, RNN_STATE, outputs[2]);
    update(op, BACKWARD_STATE, outputs[3]);
    return give_directions(op, outputs, fb_flag(op->options, RNN_MERGE_OUTPUTS));
}

static nb_value *lower_svdf(tfl_operator *op) {
    enum { RANK, ACTIVATION };
    nb_graph *graph = op->graph;
    int32_t activation = fb_byte(op->options, ACTIVATION, 0);
    /* Integer models name RELU, yet TensorFlow Lite clamps them only to the output's range. */
    if (op->is_widened_from_integers) activation = TFL_FUSED_NONE;
    nb_values inputs = {0};
    pass_inputs(op, &inputs, 0, RNN_INPUTS);
    nb_append(graph, &inputs, nb_int(graph, fb_int(op->options, RANK, 0)));
    nb_append(graph, &inputs, tfl_fuse_code(graph, activation));
    nb_value **outputs = emit_layer(op, inputs, 2);
    update(op, RNN_STATE, outputs[0]);
    return tfl_after_fusing(graph, outputs[1], activation);
}

const tfl_lowering tfl_recurrent_lowerings[] = {
    TFL_SAME(LSTM, lower_lstm, TFL_OLD_HYBRID),
    TFL_SAME(UNIDIRECTIONAL_SEQUENCE_LSTM, lower_sequence_lstm, TFL_OLD_HYBRID),
    TFL_SAME(BIDIRECTIONAL_SEQUENCE_LSTM, lower_bidirectional_lstm, TFL_OLD_HYBRID),
    TFL_SAME(RNN, lower_rnn, TFL_OLD_HYBRID),
    TFL_SAME(UNIDIRECTIONAL_SEQUENCE_RNN, lower_sequence_rnn, TFL_OLD_HYBRID),
    TFL_SAME(BIDIRECTIONAL_SEQUENCE_RNN, lower_bidirectional_rnn, TFL_OLD_HYBRID),
    TFL_SAME(SVDF, lower_svdf, TFL_OLD_HYBRID),
    {0},
};
