/* QUANTIZED_LSTM: 8-bit inputs and weights, with gates and cell state in 16-bit fixed point. */
#include <string.h>

#include "runtime/ops/fixed_cell.h"
#include "runtime/ops/fixed_point.h"
#include "runtime/ops/lstm_operands.h"
#include "runtime/ops/outlines.h"
#include "runtime/ops/recurrent.h"

enum { NORM_FRACTION_BITS = 10 };
static const double gate_scale = 0x1p-12;

typedef struct gate_factors {
    nn_fixed_factor input, recurrent, peephole, norm;
} gate_factors;

typedef struct quantized_lstm {
    const nn_call *call;
    const nn_tensor *input;
    const nn_fixed_math *math;
    nn_cell cell;
    gate_factors gates[NN_GATES];
    double state_scale;
    int32_t state_bound, hidden_zero_point, lowest_output, highest_output;
    nn_fixed_factor to_state, to_state_format, to_hidden, to_output;
} quantized_lstm;

static int read_scale(const nn_call *call, const nn_tensor *operand, double *scale) {
    *scale = nn_load_raw(operand, 0);
    NN_REQUIRE(call, *scale > 0 && isfinite(*scale), operand, "is %g, but must be positive",
               *scale);
    return 0;
}

static int read_gate(const nn_call *call, quantized_lstm *lstm, uint32_t gate) {
    const nn_cell *cell = &lstm->cell;
    const nn_tensor *peephole = cell->peepholes.of[gate], *norm = cell->norms.of[gate];
    double scale = gate_scale;
    if (norm) NN_TRY(read_scale(call, nn_input(call, "input_sum_scale") + gate, &scale));
    lstm->gates[gate] = (gate_factors){
        nn_fixed_factor_of((double)lstm->input->scale * cell->input_weights.of[gate]->scale /
                           scale),
        nn_fixed_factor_of((double)cell->hidden_state->scale *
                           cell->recurrent_weights.of[gate]->scale / scale),
        nn_fixed_factor_of(peephole ? lstm->state_scale * peephole->scale / scale : 1),
        nn_fixed_factor_of(norm ? norm->scale / gate_scale : 1),
    };
    return 0;
}

/* Models state the power of two that they mean to a few digits. */
static double state_exponent(const nn_call *call) {
    double exponent = log2((double)nn_input(call, "cell_state")->scale);
    return fabs(exponent - round(exponent)) < 1e-3 ? round(exponent) : exponent;
}

static int state_integer_bits(const nn_call *call) {
    return (int)fmin(fmax(ceil(state_exponent(call)) + 15, 0), 6);
}

static int read_state_format(const nn_call *call, quantized_lstm *lstm) {
    lstm->state_scale = exp2(state_exponent(call));
    lstm->to_state = nn_fixed_factor_of(0x1p-30 / lstm->state_scale);
    lstm->to_state_format =
        nn_fixed_factor_of(ldexp(lstm->state_scale, 15 - state_integer_bits(call)));
    float clip;
    NN_TRY(nn_read_clip(call, "cell_clip", &clip));
    lstm->state_bound = (int32_t)fmin(clip / lstm->state_scale, -INT16_MIN);
    return 0;
}

static int read_output_format(const nn_call *call, quantized_lstm *lstm) {
    const nn_tensor *projection = lstm->cell.projection, *output = lstm->cell.hidden_state;
    double hidden_scale;
    NN_TRY(read_scale(call, nn_input(call, "hidden_scale"), &hidden_scale));
    int32_t zero_point = lstm->hidden_zero_point = nn_int(call, "hidden_zero_point");
    NN_REQUIRE(call, zero_point >= INT8_MIN && zero_point <= INT8_MAX,
               nn_input(call, "hidden_zero_point"), "is %d, but must be from -128 to 127",
               zero_point);
    lstm->to_hidden = nn_fixed_factor_of(0x1p-30 / hidden_scale);
    lstm->to_output =
        nn_fixed_factor_of(projection ? hidden_scale * projection->scale / output->scale : 1);
    float clip;
    NN_TRY(nn_read_clip(call, "projection_clip", &clip));
    nn_quantize_range((nn_range){-clip, clip}, output, &lstm->lowest_output, &lstm->highest_output);
    return 0;
}

static int read_lstm(const nn_call *call, quantized_lstm *lstm) {
    static const nn_cell_names names = NN_LSTM_NAMES("");
    *lstm = (quantized_lstm){call, nn_input(call, "input")};
    NN_TRY(nn_read_cell(call, &names, lstm->input, NULL, lstm->input->shape.dims[0], &lstm->cell));
    NN_TRY(read_state_format(call, lstm));
    for (uint32_t gate = NN_GATES - lstm->cell.gate_count; gate < NN_GATES; gate++)
        NN_TRY(read_gate(call, lstm, gate));
    return read_output_format(call, lstm);
}

static int validate(const nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++) {
        const nn_tensor *output = &call->outputs[i];
        const nn_tensor *state =
            nn_input(call, output->type == NN_QS16 ? "cell_state" : "hidden_state");
        NN_REQUIRE(
            call,
            !state || (output->scale == state->scale && output->zero_point == state->zero_point),
            output, "must have the incoming state's scale %g and zero point %d, not %g and %d",
            state->scale, state->zero_point, output->scale, output->zero_point);
    }
    return 0;
}

static int infer(const nn_call *call) {
    quantized_lstm lstm;
    NN_TRY(read_lstm(call, &lstm));
    nn_output(call, "output")->shape = lstm.cell.hidden_state->shape;
    lstm.cell.final_hidden_state->shape = lstm.cell.hidden_state->shape;
    lstm.cell.final_cell_state->shape = lstm.cell.cell_state->shape;
    return 0;
}

/* One batch's working values. Rows are held less their zero points. */
typedef struct workspace {
    int16_t *input, *previous, *hidden, *state, *gates[NN_GATES];
    int64_t *sums;
} workspace;

/* Leaves bias + weights x row in the workspace's sums. `bias` may be NULL. */
static int multiply(const quantized_lstm *lstm, const int16_t *row, const nn_tensor *weights,
                    const nn_tensor *bias, workspace *work) {
    for (size_t i = 0; i < weights->shape.dims[0]; i++)
        work->sums[i] = bias ? ((const int32_t *)bias->data)[i] : 0;
    return lstm->math->multiply(lstm->math, lstm->call, row, weights, work->sums);
}

/* 1 / sqrt(variance), with a guard bit for each two bits by which the variance exceeds six. */
static nn_fixed_factor inverse_deviation(int64_t variance) {
    if (variance < 1) variance = 1;
    int bits = 64 - __builtin_clzll(variance), shift = bits > 6 ? (bits - 6) / 2 : 0;
    return (nn_fixed_factor){llround(ldexp(1 / sqrt((double)variance), 31 + shift)), shift};
}

/* Here a bias is in units of the norm weights' scale, over 2^NORM_FRACTION_BITS. */
static void normalize(const quantized_lstm *lstm, uint32_t gate, int16_t *values) {
    const int16_t *weights = lstm->cell.norms.of[gate]->data;
    const int32_t *bias = lstm->cell.biases.of[gate]->data;
    const int64_t one = 1 << NORM_FRACTION_BITS, units = lstm->cell.units;
    int64_t sum = 0, squares = 0;
    for (int64_t i = 0; i < units; i++) {
        sum += values[i];
        squares += values[i] * values[i];
    }
    int64_t mean = sum * one / units;
    int64_t mean_square = squares / units * one * one + squares % units * one * one / units;
    nn_fixed_factor to_normal = inverse_deviation((mean_square - mean * mean) / (one * one));
    for (int64_t i = 0; i < units; i++) {
        int64_t normal = nn_fixed_scale(values[i] * one - mean, to_normal);
        int64_t weighted = nn_shift_rounding(normal * weights[i] + bias[i], NORM_FRACTION_BITS);
        values[i] = (int16_t)nn_saturate_16(nn_fixed_scale(weighted, lstm->gates[gate].norm));
    }
}

static int open_gate(const quantized_lstm *lstm, uint32_t gate, workspace *work) {
    const nn_cell *cell = &lstm->cell;
    const gate_factors *factors = &lstm->gates[gate];
    const nn_tensor *peephole = cell->peepholes.of[gate], *norm = cell->norms.of[gate];
    int16_t *values = work->gates[gate];
    NN_TRY(multiply(lstm, work->input, cell->input_weights.of[gate],
                    norm ? NULL : cell->biases.of[gate], work));
    for (size_t i = 0; i < cell->units; i++)
        values[i] = (int16_t)nn_saturate_16(nn_fixed_scale(work->sums[i], factors->input));
    NN_TRY(multiply(lstm, work->previous, cell->recurrent_weights.of[gate], NULL, work));
    for (size_t i = 0; i < cell->units; i++)
        values[i] =
            (int16_t)nn_saturate_16(values[i] + nn_fixed_scale(work->sums[i], factors->recurrent));
    for (size_t i = 0; peephole && i < cell->units; i++) {
        int32_t product = work->state[i] * ((const int16_t *)peephole->data)[i];
        values[i] = (int16_t)nn_saturate_16(values[i] + nn_fixed_scale(product, factors->peephole));
    }
    if (norm) normalize(lstm, gate, values);
    lstm->math->activate(lstm->math, gate == NN_CELL_GATE ? NN_GATE_TANH : NN_GATE_SIGMOID, values,
                         cell->units);
    return 0;
}

static int32_t clamp(int64_t value, int32_t lowest, int32_t highest) {
    return value < lowest ? lowest : value > highest ? highest : (int32_t)value;
}

static int update_state(const quantized_lstm *lstm, workspace *work) {
    bool coupled = lstm->cell.gate_count < NN_GATES;
    for (uint32_t gate = coupled ? NN_FORGET_GATE : NN_INPUT_GATE; gate < NN_OUTPUT_GATE; gate++)
        NN_TRY(open_gate(lstm, gate, work));
    for (size_t i = 0; i < lstm->cell.units; i++) {
        int32_t forget = work->gates[NN_FORGET_GATE][i];
        int32_t admit = coupled ? NN_FIXED_ONE - forget : work->gates[NN_INPUT_GATE][i];
        int64_t state = nn_shift_rounding(forget * work->state[i], 15) +
                        nn_fixed_scale(admit * work->gates[NN_CELL_GATE][i], lstm->to_state);
        work->state[i] =
            (int16_t)clamp(nn_saturate_16(state), -lstm->state_bound, lstm->state_bound);
    }
    return 0;
}

static int update_hidden(const quantized_lstm *lstm, workspace *work) {
    NN_TRY(open_gate(lstm, NN_OUTPUT_GATE, work));
    for (size_t i = 0; i < lstm->cell.units; i++)
        work->hidden[i] =
            (int16_t)nn_saturate_16(nn_fixed_scale(work->state[i], lstm->to_state_format));
    lstm->math->activate(lstm->math, NN_STATE_TANH, work->hidden, lstm->cell.units);
    for (size_t i = 0; i < lstm->cell.units; i++) {
        int32_t product = work->gates[NN_OUTPUT_GATE][i] * work->hidden[i];
        work->hidden[i] =
            (int16_t)clamp(nn_fixed_scale(product, lstm->to_hidden),
                           INT8_MIN - lstm->hidden_zero_point, INT8_MAX - lstm->hidden_zero_point);
    }
    return 0;
}

/* With no projection, the stored hidden values are the output, whatever scale that declares. */
static int8_t output_value(const quantized_lstm *lstm, const workspace *work, size_t i) {
    const nn_cell *cell = &lstm->cell;
    if (!cell->projection) return (int8_t)(work->hidden[i] + lstm->hidden_zero_point);
    return (int8_t)clamp(nn_fixed_scale(work->sums[i], lstm->to_output) +
                             cell->hidden_state->zero_point,
                         lstm->lowest_output, lstm->highest_output);
}

static int run_batch(const quantized_lstm *lstm, size_t batch, workspace *work) {
    const nn_cell *cell = &lstm->cell;
    size_t units = cell->units, size = cell->output_size;
    nn_center_row(lstm->input, batch, work->input);
    nn_center_row(cell->hidden_state, batch, work->previous);
    memcpy(work->state, (const int16_t *)cell->cell_state->data + batch * units,
           units * sizeof(int16_t));
    NN_TRY(update_state(lstm, work));
    NN_TRY(update_hidden(lstm, work));
    memcpy((int16_t *)cell->final_cell_state->data + batch * units, work->state,
           units * sizeof(int16_t));
    int8_t *output = nn_output(lstm->call, "output")->data, *next = cell->final_hidden_state->data;
    if (cell->projection)
        NN_TRY(multiply(lstm, work->hidden, cell->projection, cell->projection_bias, work));
    for (size_t i = 0; i < size; i++)
        output[batch * size + i] = next[batch * size + i] = output_value(lstm, work, i);
    return nn_poll(lstm->call);
}

static int run_lstm(const nn_call *call, const nn_fixed_math *math) {
    quantized_lstm lstm;
    NN_TRY(read_lstm(call, &lstm));
    lstm.math = math;
    size_t units = lstm.cell.units;
    workspace work = {
        .input = nn_scratch(call, lstm.input->shape.dims[1], sizeof(int16_t)),
        .previous = nn_scratch(call, lstm.cell.output_size, sizeof(int16_t)),
        .hidden = nn_scratch(call, (2 + NN_GATES) * units, sizeof(int16_t)),
        .sums = nn_scratch(call, units + lstm.cell.output_size, sizeof(int64_t)),
    };
    if (!work.input || !work.previous || !work.hidden || !work.sums) return call->error->code;
    work.state = work.hidden + units;
    for (uint32_t gate = 0; gate < NN_GATES; gate++)
        work.gates[gate] = work.state + (gate + 1) * units;
    for (size_t batch = 0; batch < lstm.input->shape.dims[0]; batch++)
        NN_TRY(run_batch(&lstm, batch, &work));
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    NN_LSTM_PARAMETERS("", NN_QS8_SYMM, NN_QS16, NN_I32),
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE},
    {"cell_state", NN_QS16, NN_RANK(2), NN_STATE},
    NN_LSTM_NORMS("", NN_QS16, 0),
    {"cell_clip", NN_SCALAR_F32, NN_NO_RANK, NN_OMITTABLE},
    {"projection_clip", NN_SCALAR_F32, NN_NO_RANK, NN_OMITTABLE},
    NN_GATE_OPERANDS("", "_sum_scale", NN_SCALAR_F32, 0, 0, 0),
    NN_PARAMETER("hidden_zero_point", NN_SCALAR_I32),
    NN_PARAMETER("hidden_scale", NN_SCALAR_F32),
};
static const nn_operand_rule outputs[] = {
    {"hidden_state", NN_T, NN_RANK(2), NN_STATE},
    {"cell_state", NN_QS16, NN_RANK(2), NN_STATE},
    {"output", NN_T, NN_RANK(2)},
};
static const nn_type_row types[] = {{{NN_QS8}}};
static const nn_fixed_cell variant = {run_lstm, state_integer_bits};

NN_OPERATION(QUANTIZED_LSTM,
             .summary = "Runs one time step of an LSTM cell in 8- and 16-bit fixed point.",
             .forms = NN_ONE_FORM(inputs, outputs, types), .validate = validate, .infer = infer,
             .outline = nn_outline_by_trial, .compute = nn_compute_fixed_cell, .variant = &variant);
