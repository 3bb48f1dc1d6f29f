/* The signatures of the floating-point LSTM operations. */
#include "runtime/ops/lstm_operands.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/recurrent.h"

// clang-format off
#define PARAMETERS(prefix) NN_LSTM_PARAMETERS(prefix, NN_T, NN_T, NN_T)
#define STATES(prefix, flags) \
    {prefix "hidden_state", NN_T, NN_RANK(2), NN_STATE | (flags)}, \
    {prefix "cell_state", NN_T, NN_RANK(2), NN_STATE}
#define AUXILIARY_WEIGHTS(prefix) \
    NN_GATE_OPERANDS(prefix "auxiliary_to_", "_weights", NN_T, 2, NN_OMITTABLE, NN_OMITTABLE)
#define ACTIVATION_AND_CLIPS \
    NN_PARAMETER("cell_activation", NN_SCALAR_I32), NN_PARAMETER("cell_clip", NN_U), \
    NN_PARAMETER("projection_clip", NN_U)
// clang-format on

static const nn_type_row types[] = {NN_FLOAT_ROWS};
static const nn_recurrence one_cell = {nn_run_recurrent_layer, 1, {NN_LSTM_NAMES("")}};
static const nn_recurrence two_cells = {
    nn_run_recurrent_layer, 2, {NN_LSTM_NAMES("forward_"), NN_LSTM_NAMES("backward_")}};

static const nn_operand_rule step_inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    PARAMETERS(""),
    STATES("", 0),
    ACTIVATION_AND_CLIPS,
    NN_LSTM_NORMS("", NN_T, NN_MAY_END_BEFORE),
};
static const nn_operand_rule step_outputs[] = {
    {"scratch", NN_T, NN_RANK(2)},
    STATES("", 0),
    {"output", NN_T, NN_RANK(2)},
};

NN_OPERATION(LSTM, .summary = "Runs one time step of a long short-term memory cell.",
             .forms = NN_ONE_FORM(step_inputs, step_outputs, types),
             .infer = nn_infer_recurrent_layer, .outline = nn_outline_by_trial,
             .compute = nn_compute_recurrence, .variant = &one_cell);

static const nn_operand_rule sequence_inputs[] = {
    {"input", NN_T, NN_RANK(3)},
    PARAMETERS(""),
    STATES("", 0),
    ACTIVATION_AND_CLIPS,
    NN_PARAMETER("time_major", NN_SCALAR_BOOL),
    NN_LSTM_NORMS("", NN_T, 0),
};
static const nn_operand_rule sequence_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    STATES("", NN_MAY_END_BEFORE),
};

NN_OPERATION(UNIDIRECTIONAL_SEQUENCE_LSTM, .summary = "Runs an LSTM cell over a sequence.",
             .forms = NN_ONE_FORM(sequence_inputs, sequence_outputs, types),
             .infer = nn_infer_recurrent_layer, .outline = nn_outline_by_trial,
             .compute = nn_compute_recurrence, .variant = &one_cell);

static const nn_operand_rule bidirectional_inputs[] = {
    {"input", NN_T, NN_RANK(3)},
    PARAMETERS("forward_"),
    PARAMETERS("backward_"),
    STATES("forward_", 0),
    STATES("backward_", 0),
    {"auxiliary_input", NN_T, NN_RANK(3), NN_OMITTABLE},
    AUXILIARY_WEIGHTS("forward_"),
    AUXILIARY_WEIGHTS("backward_"),
    ACTIVATION_AND_CLIPS,
    NN_PARAMETER("merge_outputs", NN_SCALAR_BOOL),
    NN_PARAMETER("time_major", NN_SCALAR_BOOL),
    NN_LSTM_NORMS("forward_", NN_T, 0),
    NN_LSTM_NORMS("backward_", NN_T, 0),
};
static const nn_operand_rule separate_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    {"backward_output", NN_T, NN_RANK(3)},
    STATES("forward_", NN_MAY_END_BEFORE),
    STATES("backward_", 0),
};
static const nn_operand_rule merged_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    STATES("forward_", NN_MAY_END_BEFORE),
    STATES("backward_", 0),
};
static const nn_form bidirectional_forms[] = {
    {NN_LIST(bidirectional_inputs), NN_LIST(separate_outputs), NN_LIST(types)},
    {NN_LIST(bidirectional_inputs), NN_LIST(merged_outputs), NN_LIST(types)},
};

NN_OPERATION(BIDIRECTIONAL_SEQUENCE_LSTM,
             .summary = "Runs one LSTM cell forward over a sequence and another backward.",
             .forms = NN_LIST(bidirectional_forms), .infer = nn_infer_recurrent_layer,
             .outline = nn_outline_by_trial, .compute = nn_compute_recurrence,
             .variant = &two_cells);
