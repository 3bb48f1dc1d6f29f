/* QUANTIZED_16BIT_LSTM: a plain LSTM cell whose every quantization but the weights' is fixed. */
#include "runtime/ops/fixed_point.h"
#include "runtime/ops/lstm_operands.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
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

/* Element i of one row of `first` followed by the same row of `second`, less its zero point. */
static int32_t joined(const nn_tensor *first, const nn_tensor *second, size_t row, size_t i) {
    const nn_tensor *part = i < first->shape.dims[1] ? first : second;
    if (i >= first->shape.dims[1]) i -= first->shape.dims[1];
    return ((const uint8_t *)part->data)[row * part->shape.dims[1] + i] - part->zero_point;
}

/* The weights are joined as [recurrent, input] and the values as [input, previous output]. That is
 * not what the operands' names say, but it is what NNAPI's conformance cases and clients expect. */
static int32_t gate_sum(const nn_cell *cell, const nn_tensor *input, uint32_t gate, size_t batch,
                        size_t unit) {
    const nn_tensor *bias = cell->biases.of[gate];
    int64_t sum = ((const int32_t *)bias->data)[unit];
    for (size_t i = 0; i < (size_t)input->shape.dims[1] + cell->units; i++)
        sum += joined(input, cell->hidden_state, batch, i) *
               joined(cell->recurrent_weights.of[gate], cell->input_weights.of[gate], unit, i);
    return nn_saturate_16(
        nn_fixed_scale(sum, nn_fixed_factor_of((double)bias->scale / gate_scale)));
}

static void update_unit(const nn_cell *cell, const nn_tensor *input, size_t batch, size_t unit) {
    int32_t gates[NN_GATES];
    for (uint32_t gate = 0; gate < NN_GATES; gate++) {
        int32_t sum = gate_sum(cell, input, gate, batch, unit);
        gates[gate] =
            gate == NN_CELL_GATE ? nn_fixed_tanh(sum, GATE_INTEGER_BITS) : nn_fixed_sigmoid(sum);
    }
    size_t index = batch * cell->units + unit;
    int32_t kept =
        nn_fixed_multiply(gates[NN_FORGET_GATE], ((const int16_t *)cell->cell_state->data)[index]);
    int32_t admitted = nn_fixed_multiply(gates[NN_INPUT_GATE], gates[NN_CELL_GATE]);
    int32_t state = nn_saturate_16(kept + nn_shift_rounding(admitted, STATE_INTEGER_BITS));
    int32_t activated = nn_fixed_tanh(
        nn_saturate_16(state * (1 << (STATE_INTEGER_BITS - GATE_INTEGER_BITS))), GATE_INTEGER_BITS);
    int64_t output = nn_shift_rounding(nn_fixed_multiply(gates[NN_OUTPUT_GATE], activated), 8);
    nn_store_raw(cell->final_cell_state, index, state);
    nn_store_raw(cell->final_hidden_state, index, (double)(output + SIGNAL_ZERO_POINT));
}

static int compute(const nn_call *call) {
    nn_cell cell;
    NN_TRY(read_cell(call, &cell));
    const nn_tensor *input = nn_input(call, "input");
    size_t unpolled = 0;
    for (size_t batch = 0; batch < input->shape.dims[0]; batch++) {
        for (size_t unit = 0; unit < cell.units; unit++) {
            NN_TRY(
                nn_pace(call, &unpolled, NN_GATES * ((size_t)input->shape.dims[1] + cell.units)));
            update_unit(&cell, input, batch, unit);
        }
    }
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    NN_GATE_OPERANDS("input_to_", "_weights", NN_QU8, 2, 0, 0),
    NN_GATE_OPERANDS("recurrent_to_", "_weights", NN_QU8, 2, 0, 0),
    NN_GATE_OPERANDS("", "_gate_bias", NN_I32, 1, 0, 0),
    {"cell_state", NN_QS16, NN_RANK(2)},
    {"hidden_state", NN_T, NN_RANK(2)},
};
static const nn_operand_rule outputs[] = {
    {"cell_state", NN_QS16, NN_RANK(2)},
    {"hidden_state", NN_T, NN_RANK(2)},
};
static const nn_type_row types[] = {{{NN_QU8}}};

NN_OPERATION(
    QUANTIZED_16BIT_LSTM,
    .summary = "Runs one time step of a plain LSTM cell with 8-bit signals and a 16-bit state.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .validate = validate, .infer = infer,
    .outline = nn_outline_by_trial, .compute = compute);
