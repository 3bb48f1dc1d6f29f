/* RNN_LAYER, GRU_LAYER and LSTM_LAYER: the part of a recurrent layer that must go step by step.
 * Their input is the gates' sums over the layer's own input, which one matrix product gives. */
#include <string.h>

#include "runtime/ops/open_sizes.h"
#include "runtime/ops/recurrent.h"

enum { MOST_FUNCTIONS = 3 };

typedef struct gate_function {
    int32_t code;
    float alpha, beta;
} gate_function;

typedef struct gated_layer {
    const nn_call *call;
    const nn_cell_math *math;
    uint32_t steps, batches, units, gates;
    gate_function functions[MOST_FUNCTIONS];
    float clip;
    bool resets_after, couples_gates;
    nn_gate_operands weights, new_weights;
    const float *peepholes, *bias;
    /* A row for each batch. `sums` has all the gates that `weights` has. */
    float *hidden, *cell, *sums, *fresh, *spare;
    int32_t *lengths;
} gated_layer;

static uint32_t gate_count(const nn_call *call) {
    int32_t code = call->definition->code;
    return code == NNAPID_LSTM_LAYER ? 4 : code == NNAPID_GRU_LAYER ? 3 : 1;
}

static int read_functions(const nn_call *call, gated_layer *layer) {
    const nn_tensor *codes = nn_input(call, "functions"), *factors = nn_input(call, "factors");
    uint32_t count = layer->gates == 1 ? 1 : layer->gates - 1;
    NN_TRY(nn_expect_shape(call, codes, (nn_shape){1, {count}}));
    NN_TRY(nn_expect_shape(call, factors, (nn_shape){2, {count, 2}}));
    for (size_t i = 0; i < count; i++) {
        int32_t code = ((const int32_t *)codes->data)[i];
        NN_REQUIRE(call, code >= 0 && code <= NNAPID_GATE_SOFTPLUS, codes,
                   "holds %d, which is no function", code);
        layer->functions[i] = (gate_function){code, factors ? (float)nn_load(factors, 2 * i) : 0,
                                              factors ? (float)nn_load(factors, 2 * i + 1) : 0};
    }
    return nn_read_clip(call, "clip", &layer->clip);
}

static uint32_t times(uint32_t count, uint32_t size) {
    return (uint64_t)count * size < NN_UNKNOWN_SIZE ? count * size : NN_UNKNOWN_SIZE;
}

static int read_shapes(const nn_call *call, gated_layer *layer) {
    const nn_tensor *sums = nn_input(call, "sums"), *weights = nn_input(call, "weights");
    uint32_t steps = sums->shape.dims[0], batches = sums->shape.dims[1];
    uint32_t units = weights->shape.dims[1], gates = gate_count(call);
    *layer =
        (gated_layer){call, .steps = steps, .batches = batches, .units = units, .gates = gates};
    const struct {
        const char *name;
        nn_shape shape;
    } expected[] = {{"sums", {3, {steps, batches, times(gates, units)}}},
                    {"weights", {2, {times(gates == 3 ? 2 : gates, units), units}}},
                    {"hidden", {2, {batches, units}}},
                    {"lengths", {1, {batches}}},
                    {"new_weights", {2, {units, units}}},
                    {"bias", {1, {times(3, units)}}},
                    {"cell", {2, {batches, units}}},
                    {"peepholes", {1, {times(3, units)}}}};
    for (size_t i = 0; i < NN_COUNT(expected); i++)
        NN_TRY(nn_expect_open_shape(call, nn_input(call, expected[i].name), expected[i].shape));
    return 0;
}

static int outline(const nn_call *call) {
    gated_layer layer;
    NN_TRY(read_shapes(call, &layer));
    call->outputs[0].shape = (nn_shape){3, {layer.steps, layer.batches, layer.units}};
    for (uint32_t i = 1; i < call->output_count; i++)
        call->outputs[i].shape = (nn_shape){2, {layer.batches, layer.units}};
    return 0;
}

static int infer(const nn_call *call) {
    NN_TRY(read_functions(call, &(gated_layer){.gates = gate_count(call)}));
    return outline(call);
}

static double rare_function(gate_function function, double x) {
    double alpha = function.alpha, beta = function.beta;
    switch ((nnapid_gate_function_code)function.code) {
    case NNAPID_GATE_AFFINE: return alpha * x + beta;
    case NNAPID_GATE_LEAKY_RELU: return x < 0 ? alpha * x : x;
    case NNAPID_GATE_THRESHOLDED_RELU: return x <= alpha ? 0 : x;
    case NNAPID_GATE_SCALED_TANH: return alpha * tanh(beta * x);
    case NNAPID_GATE_HARD_SIGMOID: return nn_clamp(alpha * x + beta, (nn_range){0, 1});
    case NNAPID_GATE_ELU: return x < 0 ? alpha * expm1(x) : x;
    case NNAPID_GATE_SOFTSIGN: return x / (1 + fabs(x));
    case NNAPID_GATE_SOFTPLUS: return fmax(x, 0) + log1p(exp(-fabs(x)));
    case NNAPID_GATE_LOGISTIC:
    case NNAPID_GATE_TANH:
    case NNAPID_GATE_RELU: break;
    }
    return x;
}

static void apply(const gated_layer *layer, size_t index, float *values, size_t count) {
    static const nn_cell_activation common[] = {[NNAPID_GATE_LOGISTIC] = NN_CELL_SIGMOID,
                                                [NNAPID_GATE_TANH] = NN_CELL_TANH,
                                                [NNAPID_GATE_RELU] = NN_CELL_RELU};
    gate_function function = layer->functions[index];
    if ((size_t)function.code < NN_COUNT(common))
        layer->math->activate(layer->math, common[function.code], values, count);
    else
        for (size_t i = 0; i < count; i++) values[i] = (float)rare_function(function, values[i]);
}

static void open_gates(const gated_layer *layer, size_t function, float *sums, size_t count) {
    for (size_t i = 0; isfinite(layer->clip) && i < count; i++)
        sums[i] = (float)nn_clamp(sums[i], (nn_range){-layer->clip, layer->clip});
    apply(layer, function, sums, count);
}

static void add_products(float *restrict sums, const float *a, const float *b, size_t count) {
    for (size_t i = 0; i < count; i++) sums[i] += a[i] * b[i];
}

static void advance_lstm(const gated_layer *layer, size_t batch) {
    size_t units = layer->units;
    float *input = layer->sums + 4 * batch * units, *output = input + units;
    float *forget = output + units, *fresh = forget + units;
    float *cell = layer->cell + batch * units, *hidden = layer->hidden + batch * units;
    if (layer->peepholes) {
        add_products(input, layer->peepholes, cell, units);
        add_products(forget, layer->peepholes + 2 * units, cell, units);
        open_gates(layer, 0, input, units);
        open_gates(layer, 0, forget, units);
    } else {
        open_gates(layer, 0, input, 3 * units);
    }
    open_gates(layer, 1, fresh, units);
    for (size_t i = 0; layer->couples_gates && i < units; i++) forget[i] = 1 - input[i];
    for (size_t i = 0; i < units; i++) cell[i] = forget[i] * cell[i] + input[i] * fresh[i];
    if (layer->peepholes) {
        add_products(output, layer->peepholes + units, cell, units);
        open_gates(layer, 0, output, units);
    }
    memcpy(hidden, cell, units * sizeof *cell);
    apply(layer, 2, hidden, units);
    for (size_t i = 0; i < units; i++) hidden[i] *= output[i];
}

/* Opens the update and reset gates, and leaves the new state's recurrent sums in `fresh`. */
static int prepare_gru(const gated_layer *layer) {
    size_t units = layer->units;
    for (size_t batch = 0; layer->bias && batch < layer->batches; batch++)
        for (size_t i = 0; i < 2 * units; i++) layer->sums[2 * batch * units + i] += layer->bias[i];
    open_gates(layer, 0, layer->sums, 2 * units * layer->batches);
    for (size_t batch = 0, at = 0; batch < layer->batches; batch++, at += units) {
        const float *reset = layer->sums + 2 * at + units;
        for (size_t i = 0; !layer->resets_after && i < units; i++)
            layer->spare[at + i] = layer->hidden[at + i] * reset[i];
        if (layer->bias)
            memcpy(layer->fresh + at, layer->bias + 2 * units, units * sizeof(float));
        else
            memset(layer->fresh + at, 0, units * sizeof(float));
    }
    return layer->math->multiply(layer->math, layer->call,
                                 layer->resets_after ? layer->hidden : layer->spare, layer->batches,
                                 &layer->new_weights, layer->fresh);
}

static void advance_gru(const gated_layer *layer, size_t batch, const float *given) {
    size_t units = layer->units;
    const float *update = layer->sums + 2 * batch * units, *reset = update + units;
    float *fresh = layer->fresh + batch * units, *hidden = layer->hidden + batch * units;
    for (size_t i = 0; layer->resets_after && i < units; i++) fresh[i] *= reset[i];
    for (size_t i = 0; i < units; i++) fresh[i] += given[2 * units + i];
    open_gates(layer, 1, fresh, units);
    for (size_t i = 0; i < units; i++)
        hidden[i] = (1 - update[i]) * fresh[i] + update[i] * hidden[i];
}

static void advance_rnn(const gated_layer *layer, size_t batch) {
    float *hidden = layer->hidden + batch * layer->units;
    memcpy(hidden, layer->sums + batch * layer->units, layer->units * sizeof *hidden);
    open_gates(layer, 0, hidden, layer->units);
}

static int take_step(const gated_layer *layer, size_t step) {
    size_t units = layer->units, width = layer->gates * units, bytes = units * sizeof(float);
    size_t summed = layer->weights.of[0]->shape.dims[0];
    const float *given = (const float *)layer->call->inputs->data + step * layer->batches * width;
    float *results = (float *)layer->call->outputs->data + step * layer->batches * units;
    for (size_t batch = 0; batch < layer->batches; batch++)
        memcpy(layer->sums + batch * summed, given + batch * width, summed * sizeof(float));
    NN_TRY(layer->math->multiply(layer->math, layer->call, layer->hidden, layer->batches,
                                 &layer->weights, layer->sums));
    if (layer->gates == 3) NN_TRY(prepare_gru(layer));
    for (size_t batch = 0; batch < layer->batches; batch++, results += units) {
        if (layer->lengths && step >= (size_t)layer->lengths[batch]) {
            memset(results, 0, bytes);
            continue;
        }
        if (layer->gates == 4) advance_lstm(layer, batch);
        if (layer->gates == 3) advance_gru(layer, batch, given + batch * width);
        if (layer->gates == 1) advance_rnn(layer, batch);
        memcpy(results, layer->hidden + batch * units, bytes);
    }
    return 0;
}

static int read_lengths(const nn_call *call, gated_layer *layer) {
    const nn_tensor *lengths = nn_input(call, "lengths");
    if (!lengths) return 0;
    layer->lengths = nn_scratch(call, layer->batches, sizeof(int32_t));
    if (!layer->lengths) return call->error->code;
    memcpy(layer->lengths, lengths->data, nn_tensor_bytes(lengths));
    for (size_t i = 0; i < layer->batches; i++)
        NN_REQUIRE(call, (uint32_t)layer->lengths[i] <= layer->steps, lengths,
                   "holds %d, but there are %u steps", layer->lengths[i], layer->steps);
    return 0;
}

static const float *floats_of(const nn_call *call, const char *name) {
    return nn_input(call, name) ? nn_input(call, name)->data : NULL;
}

static int run(const nn_call *call, const nn_cell_math *math) {
    gated_layer layer;
    NN_TRY(read_shapes(call, &layer));
    NN_TRY(read_functions(call, &layer));
    NN_TRY(read_lengths(call, &layer));
    layer.math = math;
    layer.resets_after = nn_flag(call, "resets_after");
    layer.couples_gates = nn_flag(call, "couples_gates");
    layer.weights.of[0] = nn_input(call, "weights");
    layer.new_weights.of[0] = nn_input(call, "new_weights");
    layer.peepholes = floats_of(call, "peepholes"), layer.bias = floats_of(call, "bias");
    size_t state = (size_t)layer.batches * layer.units;
    layer.hidden = nn_scratch(call, (4 + layer.gates) * state, sizeof(float));
    if (!layer.hidden) return call->error->code;
    layer.cell = layer.hidden + state, layer.fresh = layer.cell + state;
    layer.spare = layer.fresh + state, layer.sums = layer.spare + state;
    if (nn_input(call, "hidden")) nn_load_floats(nn_input(call, "hidden"), 0, state, layer.hidden);
    if (nn_input(call, "cell")) nn_load_floats(nn_input(call, "cell"), 0, state, layer.cell);
    bool backward = nn_flag(call, "backward");
    for (size_t i = 0; i < layer.steps; i++) {
        if (i % 64 == 63) NN_TRY(nn_poll(call));
        NN_TRY(take_step(&layer, backward ? layer.steps - 1 - i : i));
    }
    nn_store_floats(&call->outputs[1], 0, state, layer.hidden);
    if (call->output_count > 2) nn_store_floats(&call->outputs[2], 0, state, layer.cell);
    return 0;
}

// clang-format off
#define COMMON_INPUTS \
    {"sums", NN_T, NN_RANK(3)}, {"weights", NN_T, NN_RANK(2)}, \
    {"hidden", NN_T, NN_RANK(2), NN_OMITTABLE}, {"lengths", NN_I32, NN_RANK(1), NN_OMITTABLE}, \
    NN_PARAMETER("backward", NN_SCALAR_BOOL), {"functions", NN_I32, NN_RANK(1), NN_STEERS}, \
    {"factors", NN_F32, NN_RANK(2), NN_STEERS | NN_OMITTABLE}, NN_PARAMETER("clip", NN_SCALAR_F32)
#define COMMON_OUTPUTS {"sequence", NN_T, NN_RANK(3)}, {"hidden", NN_T, NN_RANK(2)}
// clang-format on
#define FUNCTIONS                                                                                  \
    .infer = infer, .outline = outline, .compute = nn_compute_recurrence, .variant = &recurrence

static const nn_recurrence recurrence = {run};
static const nn_type_row types[] = {{{NN_F32}}};
static const nn_operand_rule outputs[] = {COMMON_OUTPUTS};

static const nn_operand_rule rnn_inputs[] = {COMMON_INPUTS};
NN_EXTENSION_OPERATION(RNN_LAYER,
                       .summary = "Runs a plain recurrent cell along a sequence of input sums.",
                       .forms = NN_ONE_FORM(rnn_inputs, outputs, types), FUNCTIONS);

static const nn_operand_rule gru_inputs[] = {COMMON_INPUTS,
                                             {"new_weights", NN_T, NN_RANK(2)},
                                             {"bias", NN_T, NN_RANK(1), NN_OMITTABLE},
                                             NN_PARAMETER("resets_after", NN_SCALAR_BOOL)};
NN_EXTENSION_OPERATION(
    GRU_LAYER, .summary = "Runs a GRU along the input sums of its update, reset and new gates.",
    .forms = NN_ONE_FORM(gru_inputs, outputs, types), FUNCTIONS);

static const nn_operand_rule lstm_inputs[] = {COMMON_INPUTS,
                                              {"cell", NN_T, NN_RANK(2), NN_OMITTABLE},
                                              {"peepholes", NN_T, NN_RANK(1), NN_OMITTABLE},
                                              NN_PARAMETER("couples_gates", NN_SCALAR_BOOL)};
static const nn_operand_rule lstm_outputs[] = {COMMON_OUTPUTS, {"cell", NN_T, NN_RANK(2)}};
NN_EXTENSION_OPERATION(
    LSTM_LAYER,
    .summary = "Runs an LSTM along the input sums of its input, output, forget and cell gates.",
    .forms = NN_ONE_FORM(lstm_inputs, lstm_outputs, types), FUNCTIONS);
