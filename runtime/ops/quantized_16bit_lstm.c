/* QUANTIZED_16BIT_LSTM: a plain LSTM cell whose every quantization but the weights' is fixed. */
#include "runtime/ops/fixed_cell.h"
#include "runtime/ops/fixed_point.h"
#include "runtime/ops/lstm_operands.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/recurrent.h"

enum { GATE_INTEGER_BITS = 3, STATE_INTEGER_BITS = 4, SIGNAL_ZERO_POINT = 128 };
static const float signal_scale = 0x1p-7F, state_scale = 0x1p-11F, gate_scale = 0x1p-12F;

static int expect_quantization(const nn_call *call, const nn_tensor *operand, float scale,
                               int32_t zero_point) {
    NN_REQUIRE(call,
               fabsf(operand->scale - scale) <= 1e-4F * scale && operand->zero_point == zero_point,
               operand, "must have scale %g and zero point %d, not %g and %d", scale, zero_point,
               operand->scale, operand->zero_point);
    return 0;
}

static int validate_operand(const nn_call *call, const nn_tensor *operand,
                            const nn_operand_rule *rule) {
    const nn_tensor *weights = &call->inputs[nn_input_index(call, "input_to_input_weights")];
    switch (rule->type) {
    case NN_T: return expect_quantization(call, operand, signal_scale, SIGNAL_ZERO_POINT);
    case NN_QS16: return expect_quantization(call, operand, state_scale, 0);
    case NN_I32: return expect_quantization(call, operand, signal_scale * weights->scale, 0);
    default: return expect_quantization(call, operand, weights->scale, weights->zero_point);
    }
}

static int validate(const nn_call *call) {
    for (uint32_t i = 0; i < call->input_count; i++)
        NN_TRY(validate_operand(call, &call->inputs[i], nn_input_rule(call, i)));
    for (uint32_t i = 0; i < call->output_count; i++)
        NN_TRY(validate_operand(call, &call->outputs[i], nn_output_rule(call, i)));
    return 0;
}

static int read_cell(const nn_call *call, nn_cell *cell) {
    static const nn_cell_names names = NN_LSTM_NAMES("");
    const nn_tensor *input = nn_input(call, "input");
    return nn_read_cell(call, &names, input, NULL, input->shape.dims[0], cell);
}

static int infer(const nn_call *call) {
    nn_cell cell;
    NN_TRY(read_cell(call, &cell));
    cell.final_hidden_state->shape = cell.hidden_state->shape;
    cell.final_cell_state->shape = cell.cell_state->shape;
    return 0;
}

/* One batch's working values. */
typedef struct workspace {
    const nn_call *call;
    const nn_fixed_math *math;
    nn_cell cell;
    int16_t *joined, *gates[NN_GATES];
    int64_t *sums;
} workspace;

/* The weights are joined as [recurrent, input] and the values as [input, previous output]. That is
 * not what the operands' names say, but it is what NNAPI's conformance cases and clients expect. */
static int open_gate(const workspace *work, uint32_t gate) {
    const nn_cell *cell = &work->cell;
    const nn_fixed_math *math = work->math;
    const nn_tensor *bias = cell->biases.of[gate];
    int16_t *values = work->gates[gate];
    for (size_t i = 0; i < cell->units; i++) work->sums[i] = ((const int32_t *)bias->data)[i];
    NN_TRY(math->multiply(math, work->call, work->joined, cell->recurrent_weights.of[gate],
                          work->sums));
    NN_TRY(math->multiply(math, work->call, work->joined + cell->units,
                          cell->input_weights.of[gate], work->sums));
    nn_fixed_factor factor = nn_fixed_factor_of((double)bias->scale / gate_scale);
    for (size_t i = 0; i < cell->units; i++)
        values[i] = (int16_t)nn_saturate_16(nn_fixed_scale(work->sums[i], factor));
    math->activate(math, gate == NN_CELL_GATE ? NN_GATE_TANH : NN_GATE_SIGMOID, values,
                   cell->units);
    return 0;
}

static void update_units(const workspace *work, size_t batch) {
    const nn_cell *cell = &work->cell;
    int16_t *const *gates = work->gates, *activated = gates[NN_CELL_GATE];
    const int16_t *previous = (const int16_t *)cell->cell_state->data + batch * cell->units;
    int16_t *state = (int16_t *)cell->final_cell_state->data + batch * cell->units;
    uint8_t *outputs = (uint8_t *)cell->final_hidden_state->data + batch * cell->units;
    for (size_t i = 0; i < cell->units; i++) {
        int32_t kept = nn_fixed_multiply(gates[NN_FORGET_GATE][i], previous[i]);
        int32_t admitted = nn_fixed_multiply(gates[NN_INPUT_GATE][i], gates[NN_CELL_GATE][i]);
        int32_t next = nn_saturate_16(kept + nn_shift_rounding(admitted, STATE_INTEGER_BITS));
        state[i] = (int16_t)next;
        activated[i] = (int16_t)nn_saturate_16((int64_t)next *
                                               (1 << (STATE_INTEGER_BITS - GATE_INTEGER_BITS)));
    }
    work->math->activate(work->math, NN_GATE_TANH, activated, cell->units);
    for (size_t i = 0; i < cell->units; i++) {
        int64_t output =
            nn_shift_rounding(nn_fixed_multiply(gates[NN_OUTPUT_GATE][i], activated[i]), 8);
        outputs[i] = output > INT8_MAX ? UINT8_MAX : (uint8_t)(output + SIGNAL_ZERO_POINT);
    }
}

static int run_lstm(const nn_call *call, const nn_fixed_math *math) {
    workspace work = {call, math};
    NN_TRY(read_cell(call, &work.cell));
    const nn_tensor *input = nn_input(call, "input");
    size_t features = input->shape.dims[1], units = work.cell.units;
    work.joined = nn_scratch(call, features + (1 + NN_GATES) * units, sizeof(int16_t));
    work.sums = nn_scratch(call, units, sizeof(int64_t));
    if (!work.joined || !work.sums) return call->error->code;
    for (uint32_t gate = 0; gate < NN_GATES; gate++)
        work.gates[gate] = work.joined + features + (gate + 1) * units;
    for (size_t batch = 0; batch < input->shape.dims[0]; batch++) {
        nn_center_row(input, batch, work.joined);
        nn_center_row(work.cell.hidden_state, batch, work.joined + features);
        for (uint32_t gate = 0; gate < NN_GATES; gate++) NN_TRY(open_gate(&work, gate));
        update_units(&work, batch);
        NN_TRY(nn_poll(call));
    }
    return 0;
}

static int state_integer_bits(const nn_call *call) {
    (void)call;
    return GATE_INTEGER_BITS;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    NN_GATE_OPERANDS("input_to_", "_weights", NN_QU8, 2, 0, 0),
    NN_GATE_OPERANDS("recurrent_to_", "_weights", NN_QU8, 2, 0, 0),
    NN_GATE_OPERANDS("", "_gate_bias", NN_I32, 1, 0, 0),
    {"cell_state", NN_QS16, NN_RANK(2), NN_STATE},
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE},
};
static const nn_operand_rule outputs[] = {
    {"cell_state", NN_QS16, NN_RANK(2), NN_STATE},
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE},
};
static const nn_type_row types[] = {{{NN_QU8}}};
static const nn_fixed_cell variant = {run_lstm, state_integer_bits};

NN_OPERATION(
    QUANTIZED_16BIT_LSTM,
    .summary = "Runs one time step of a plain LSTM cell with 8-bit signals and a 16-bit state.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .validate = validate, .infer = infer,
    .outline = nn_outline_by_trial, .compute = nn_compute_fixed_cell, .variant = &variant);
