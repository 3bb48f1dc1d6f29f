/* GRUs and LSTMs, over a sequence or for one step. */
#include "runtime/builder/recurrent.h"

#include "bindings/webnn/method.h"

static void read_activations(const webnn_call *call, nb_recurrence *options) {
    static const char *const words[] = {[NNAPID_GATE_LOGISTIC] = "sigmoid",
                                        [NNAPID_GATE_TANH] = "tanh",
                                        [NNAPID_GATE_RELU] = "relu",
                                        NULL};
    if (!webnn_argument(call, "activations")) return;
    uint32_t count = options->kind == NB_LSTM ? 3 : 2;
    json_object *list = webnn_list_of(call, "activations", count);
    nb_gate_function *functions = nb_allocate(call->graph->session, count, sizeof *functions);
    for (uint32_t i = 0; i < count; i++)
        functions[i].code = webnn_find_word(call, json_object_array_get_idx(list, i), words);
    options->functions = functions;
    options->function_count = count;
}

static nb_recurrence read_recurrence(const webnn_call *call) {
    static const char *const gru_orders[] = {"zrn", "rzn", NULL};
    static const char *const lstm_orders[] = {"iofg", "ifgo", NULL};
    const char *const *orders = call->code == NB_LSTM ? lstm_orders : gru_orders;
    nn_shape shape = nn_open_shape(webnn_operand(call, "recurrentWeight")->tensor.shape.rank);
    shape.dims[shape.rank - 1] = (uint32_t)webnn_integer(call, "hiddenSize");
    nb_recurrence options = {
        .kind = call->code,
        .weights = webnn_operand(call, "weight"),
        .recurrent_weights = webnn_operand_shaped(call, "recurrentWeight", shape),
        .bias = webnn_operand(call, "bias"),
        .recurrent_bias = webnn_operand(call, "recurrentBias"),
        .peepholes = webnn_operand(call, "peepholeWeight"),
        .gate_order = orders[webnn_find_word(call, webnn_argument(call, "layout"), orders)],
        .resets_after = call->code == NB_GRU && webnn_flag(call, "resetAfter", true)};
    read_activations(call, &options);
    return options;
}

static nb_value *over_sequence(webnn_call *call) {
    static const char *const directions[] = {[NNAPID_FORWARD] = "forward",
                                             [NNAPID_BACKWARD] = "backward",
                                             [NNAPID_BOTH_DIRECTIONS] = "both",
                                             NULL};
    nn_shape shape = nn_open_shape(3);
    shape.dims[0] = (uint32_t)webnn_integer(call, "steps");
    nb_value *input = webnn_operand_shaped(call, "input", shape);
    nb_recurrence options = read_recurrence(call);
    options.hidden = webnn_operand(call, "initialHiddenState");
    options.cell = webnn_operand(call, "initialCellState");
    options.direction = webnn_find_word(call, webnn_argument(call, "direction"), directions);
    nb_recurrent_results results = nb_recur(call->graph, input, options);
    if (results.cell) nb_append(call->graph, &call->more_results, results.cell);
    if (webnn_flag(call, "returnSequence", false))
        nb_append(call->graph, &call->more_results, results.sequence);
    return results.hidden;
}

static nb_value *one_step(webnn_call *call) {
    nb_recurrence options = read_recurrence(call);
    options.hidden = webnn_operand(call, "hiddenState");
    options.cell = webnn_operand(call, "cellState");
    nb_recurrent_results results =
        nb_recur_once(call->graph, webnn_operand(call, "input"), options);
    if (results.cell) nb_append(call->graph, &call->more_results, results.cell);
    return results.hidden;
}

// clang-format off
#define INPUT_AND_WEIGHTS(rank) \
    {"input", WEBNN_RANK(rank)}, {"weight", WEBNN_RANK(rank)}, \
    {"recurrentWeight", WEBNN_RANK(rank)}, {"bias", WEBNN_RANK((rank) - 1), .is_option = true}, \
    {"recurrentBias", WEBNN_RANK((rank) - 1), .is_option = true}
// clang-format on

static const webnn_rule GRU[] = {INPUT_AND_WEIGHTS(3),
                                 {"initialHiddenState", WEBNN_RANK(3), .is_option = true},
                                 {"output0", WEBNN_RANK(3)},
                                 {"output1", WEBNN_RANK(4)},
                                 {0}};
static const webnn_rule GRU_CELL[] = {
    INPUT_AND_WEIGHTS(2), {"hiddenState", WEBNN_RANK(2)}, {"output", WEBNN_RANK(2)}, {0}};
static const webnn_rule LSTM[] = {INPUT_AND_WEIGHTS(3),
                                  {"peepholeWeight", WEBNN_RANK(2), .is_option = true},
                                  {"initialHiddenState", WEBNN_RANK(3), .is_option = true},
                                  {"initialCellState", WEBNN_RANK(3), .is_option = true},
                                  {"output0", WEBNN_RANK(3)},
                                  {"output1", WEBNN_RANK(3)},
                                  {"output2", WEBNN_RANK(4)},
                                  {0}};
static const webnn_rule LSTM_CELL[] = {INPUT_AND_WEIGHTS(2),
                                       {"hiddenState", WEBNN_RANK(2)},
                                       {"cellState", WEBNN_RANK(2)},
                                       {"peepholeWeight", WEBNN_RANK(1), .is_option = true},
                                       {"output0", WEBNN_RANK(2)},
                                       {"output1", WEBNN_RANK(2)},
                                       {0}};

const webnn_method webnn_recurrent_methods[] = {
    {"gru", GRU, WEBNN_FLOATS, over_sequence, NB_GRU},
    {"gruCell", GRU_CELL, WEBNN_FLOATS, one_step, NB_GRU},
    {"lstm", LSTM, WEBNN_FLOATS, over_sequence, NB_LSTM},
    {"lstmCell", LSTM_CELL, WEBNN_FLOATS, one_step, NB_LSTM},
    {0},
};
