/* The signatures of the operations on basic recurrent cells. */
#include "runtime/ops/outlines.h"
#include "runtime/ops/recurrent.h"

// clang-format off
#define CELL(prefix) \
    {prefix "input_weights", NN_T, NN_RANK(2)}, {prefix "recurrent_weights", NN_T, NN_RANK(2)}, \
    {prefix "bias", NN_T, NN_RANK(1)}, {prefix "hidden_state", NN_T, NN_RANK(2), NN_STATE}
#define NAMES(prefix) \
    {prefix "input_weights", prefix "auxiliary_weights", prefix "recurrent_weights", \
     prefix "bias", prefix "hidden_state"}
// clang-format on

static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};
static const nn_recurrence one_cell = {nn_run_recurrent_layer, 1, {NAMES("")}};
static const nn_recurrence two_cells = {
    nn_run_recurrent_layer, 2, {NAMES("forward_"), NAMES("backward_")}};

static const nn_operand_rule step_inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    CELL(""),
    {"cell_activation", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE},
};
static const nn_operand_rule step_outputs[] = {
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE},
    {"output", NN_T, NN_RANK(2)},
};

NN_OPERATION(RNN, .summary = "Runs one time step of a basic recurrent cell.",
             .forms = NN_ONE_FORM(step_inputs, step_outputs, types),
             .infer = nn_infer_recurrent_layer, .outline = nn_outline_by_trial,
             .compute = nn_compute_recurrence, .variant = &one_cell);

static const nn_operand_rule sequence_inputs[] = {
    {"input", NN_T, NN_RANK(3)},
    CELL(""),
    NN_PARAMETER("cell_activation", NN_SCALAR_I32),
    NN_PARAMETER("time_major", NN_SCALAR_I32),
};
static const nn_operand_rule sequence_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE | NN_MAY_END_BEFORE},
};

NN_OPERATION(UNIDIRECTIONAL_SEQUENCE_RNN, .summary = "Runs a basic recurrent cell over a sequence.",
             .forms = NN_ONE_FORM(sequence_inputs, sequence_outputs, types),
             .infer = nn_infer_recurrent_layer, .outline = nn_outline_by_trial,
             .compute = nn_compute_recurrence, .variant = &one_cell);

static const nn_operand_rule bidirectional_inputs[] = {
    {"input", NN_T, NN_RANK(3)},
    CELL("forward_"),
    CELL("backward_"),
    {"auxiliary_input", NN_T, NN_RANK(3), NN_OMITTABLE},
    {"forward_auxiliary_weights", NN_T, NN_RANK(2), NN_OMITTABLE},
    {"backward_auxiliary_weights", NN_T, NN_RANK(2), NN_OMITTABLE},
    NN_PARAMETER("cell_activation", NN_SCALAR_I32),
    NN_PARAMETER("time_major", NN_SCALAR_BOOL),
    NN_PARAMETER("merge_outputs", NN_SCALAR_BOOL),
};
static const nn_operand_rule separate_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    {"backward_output", NN_T, NN_RANK(3)},
    {"forward_hidden_state", NN_T, NN_RANK(2), NN_STATE | NN_MAY_END_BEFORE},
    {"backward_hidden_state", NN_T, NN_RANK(2), NN_STATE},
};
static const nn_operand_rule merged_outputs[] = {
    {"output", NN_T, NN_RANK(3)},
    {"forward_hidden_state", NN_T, NN_RANK(2), NN_STATE | NN_MAY_END_BEFORE},
    {"backward_hidden_state", NN_T, NN_RANK(2), NN_STATE},
};
static const nn_form bidirectional_forms[] = {
    {NN_LIST(bidirectional_inputs), NN_LIST(separate_outputs), NN_LIST(types)},
    {NN_LIST(bidirectional_inputs), NN_LIST(merged_outputs), NN_LIST(types)},
};

NN_OPERATION(
    BIDIRECTIONAL_SEQUENCE_RNN,
    .summary = "Runs one basic recurrent cell forward over a sequence and another backward.",
    .forms = NN_LIST(bidirectional_forms), .infer = nn_infer_recurrent_layer,
    .outline = nn_outline_by_trial, .compute = nn_compute_recurrence, .variant = &two_cells);
