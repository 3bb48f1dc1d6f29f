/* RNN, GRU and LSTM. */
#include <strings.h>

#include "bindings/onnx/lowerings.h"
#include "runtime/builder/quantization.h"
#include "runtime/builder/recurrent.h"

static const struct {
    const char *name;
    nb_gate_function function; /* With its default parameters. */
    uint32_t parameter_count;
} gate_functions[] = {
    {"Sigmoid", {NNAPID_GATE_LOGISTIC}},
    {"Tanh", {NNAPID_GATE_TANH}},
    {"Relu", {NNAPID_GATE_RELU}},
    {"Affine", {NNAPID_GATE_AFFINE, 1, 0}, 2},
    {"LeakyRelu", {NNAPID_GATE_LEAKY_RELU, 0.01F}, 1},
    {"ThresholdedRelu", {NNAPID_GATE_THRESHOLDED_RELU, 1}, 1},
    {"ScaledTanh", {NNAPID_GATE_SCALED_TANH, 1, 1}, 2},
    {"HardSigmoid", {NNAPID_GATE_HARD_SIGMOID, 0.2F, 0.5F}, 2},
    {"Elu", {NNAPID_GATE_ELU, 1}, 1},
    {"Softsign", {NNAPID_GATE_SOFTSIGN}},
    {"Softplus", {NNAPID_GATE_SOFTPLUS}},
};

/* The functions that have a parameter take theirs from the list in turn. */
static void take_parameter(const nb_value *list, size_t *taken, float *parameter) {
    if (list && *taken < nn_element_count(&list->tensor))
        *parameter = ((const float *)list->tensor.data)[(*taken)++];
}

static void read_functions(onnx_operator *op, nb_recurrence *options) {
    onnx_parts names = onnx_all_parts(ONNX_ATTRIBUTE(op, "activations", STRINGS),
                                      ONNX_TAG(AttributeProto, strings));
    const nb_value *alphas = onnx_floats(op, "activation_alpha"),
                   *betas = onnx_floats(op, "activation_beta");
    nb_gate_function *functions = nb_allocate(op->graph->session, names.count, sizeof *functions);
    size_t alpha_count = 0, beta_count = 0;
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = onnx_as_text(names.items[i]);
        size_t row = 0;
        while (strcasecmp(name, gate_functions[row].name) != 0)
            if (++row == NN_COUNT(gate_functions))
                ONNX_REFUSE(op, "the activation \"%s\" is not supported", name);
        functions[i] = gate_functions[row].function;
        if (gate_functions[row].parameter_count > 0)
            take_parameter(alphas, &alpha_count, &functions[i].alpha);
        if (gate_functions[row].parameter_count > 1)
            take_parameter(betas, &beta_count, &functions[i].beta);
    }
    options->functions = names.count ? functions : NULL;
    /* RNN's default names two, even for one direction. */
    bool has_spare =
        options->kind == NB_RNN && options->direction != NNAPID_BOTH_DIRECTIONS && names.count == 2;
    options->function_count = names.count - has_spare;
}

static nb_value *optional_state(onnx_operator *op, uint32_t index) {
    nb_value *state = onnx_optional_input(op, index);
    return state ? onnx_with_rank(op->graph, state, 3) : NULL;
}

static nb_value *recur(onnx_operator *op, nb_value *weights, nb_value *recurrent_weights) {
    static const nnapid_direction_code directions[] = {NNAPID_FORWARD, NNAPID_BACKWARD,
                                                       NNAPID_BOTH_DIRECTIONS};
    nb_graph *graph = op->graph;
    nb_recurrence options = {
        (nb_cell_kind)op->code,
        weights,
        recurrent_weights,
        .hidden = optional_state(op, 5),
        .lengths = onnx_optional_input(op, 4),
        .direction =
            directions[ONNX_CHOICE(op, "direction", "forward", "reverse", "bidirectional")],
        .batch_first = onnx_flag(op, "layout", false),
        .clip = onnx_float(op, "clip", 0)};
    onnx_find_attribute(op, "hidden_size"); /* The weights have it too. */
    read_functions(op, &options);
    nb_value *biases = onnx_optional_input(op, 3);
    if (biases) {
        nb_values halves = nb_split(graph, biases, 1, 2);
        options.bias = halves.items[0];
        options.recurrent_bias = halves.items[1];
    }
    if (options.kind == NB_GRU) options.resets_after = onnx_flag(op, "linear_before_reset", false);
    if (options.kind == NB_LSTM) {
        options.cell = optional_state(op, 6);
        options.peepholes = onnx_optional_input(op, 7);
        options.couples_gates = onnx_flag(op, "input_forget", false);
    }
    nb_recurrent_results results =
        nb_recur(graph, onnx_with_rank(graph, onnx_input(op, 0), 3), options);
    return onnx_set_outputs(op, NB_VALUES(results.sequence, results.hidden, results.cell));
}

static nb_value *lower_recurrent(onnx_operator *op) {
    return recur(op, onnx_input(op, 1), onnx_input(op, 2));
}

/* They are stored [directions, inputs, gates], with a scale for each direction or each gate. */
static nb_value *real_weights(onnx_operator *op, uint32_t index, uint32_t scale_index) {
    nb_graph *graph = op->graph;
    nb_quantization options = {onnx_input(op, scale_index), onnx_input(op, scale_index + 1)};
    if (nb_rank(graph, options.scale) == 2) {
        options.scale = nb_expand(graph, options.scale, 1);
        options.zero_point = nb_expand(graph, options.zero_point, 1);
    }
    return ONNX_TRANSPOSE(graph, nb_dequantize(graph, onnx_input(op, index), options), 0, 2, 1);
}

static nb_value *lower_quantized_lstm(onnx_operator *op) {
    return recur(op, real_weights(op, 1, 8), real_weights(op, 2, 10));
}

const onnx_lowering onnx_recurrent_lowerings[] = {
    {"GRU", lower_recurrent, NB_GRU},
    {"LSTM", lower_recurrent, NB_LSTM},
    {"RNN", lower_recurrent, NB_RNN},
    {ONNX_MICROSOFT("DynamicQuantizeLSTM"), lower_quantized_lstm, NB_LSTM},
    {0},
};
