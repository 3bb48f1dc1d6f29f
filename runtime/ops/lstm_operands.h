/* The groups of operands that the signatures of LSTM operations share. `prefix` is "", or tells the
 * two cells of a bidirectional one apart. */
#pragma once

// clang-format off
#define NN_GATE_OPERANDS(prefix, suffix, type, rank, input_gate_flags, flags) \
    {prefix "input" suffix, type, NN_RANK(rank), input_gate_flags}, \
    {prefix "forget" suffix, type, NN_RANK(rank), flags}, \
    {prefix "cell" suffix, type, NN_RANK(rank), flags}, \
    {prefix "output" suffix, type, NN_RANK(rank), flags}

#define NN_LSTM_PARAMETERS(prefix, weights_type, peephole_type, bias_type) \
    NN_GATE_OPERANDS(prefix "input_to_", "_weights", weights_type, 2, NN_OMITTABLE, 0), \
    NN_GATE_OPERANDS(prefix "recurrent_to_", "_weights", weights_type, 2, NN_OMITTABLE, 0), \
    {prefix "cell_to_input_weights", peephole_type, NN_RANK(1), NN_OMITTABLE}, \
    {prefix "cell_to_forget_weights", peephole_type, NN_RANK(1), NN_OMITTABLE}, \
    {prefix "cell_to_output_weights", peephole_type, NN_RANK(1), NN_OMITTABLE}, \
    NN_GATE_OPERANDS(prefix, "_gate_bias", bias_type, 1, NN_OMITTABLE, 0), \
    {prefix "projection_weights", weights_type, NN_RANK(2), NN_OMITTABLE}, \
    {prefix "projection_bias", bias_type, NN_RANK(1), NN_OMITTABLE}

#define NN_LSTM_NORMS(prefix, type, flags) \
    NN_GATE_OPERANDS(prefix, "_norm_weights", type, 1, NN_OMITTABLE | (flags), NN_OMITTABLE)

#define NN_LSTM_NAMES(prefix) { \
    .input_weights = prefix "input_to_input_weights", \
    .auxiliary_weights = prefix "auxiliary_to_input_weights", \
    .recurrent_weights = prefix "recurrent_to_input_weights", \
    .biases = prefix "input_gate_bias", \
    .hidden_state = prefix "hidden_state", \
    .peepholes = prefix "cell_to_input_weights", \
    .norms = prefix "input_norm_weights", \
    .projection = prefix "projection_weights", \
    .projection_bias = prefix "projection_bias", \
    .cell_state = prefix "cell_state"}
// clang-format on
