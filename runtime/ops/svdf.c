#include "runtime/ops/outlines.h"
#include "runtime/ops/pace.h"
#include "runtime/ops/recurrent.h"

typedef struct svdf {
    const nn_tensor *input, *feature_weights, *time_weights, *bias, *state;
    uint32_t batches, filters, rank, units, memory;
    /* The state's entries per filter. NNAPI documents memory - 1, and Android's own models add one
     * that is never read and is written as 0. */
    uint32_t slots;
    nn_cell_activation activation;
} svdf;

static int read_svdf(const nn_call *call, svdf *layer) {
    *layer =
        (svdf){nn_input(call, "input"), nn_input(call, "feature_weights"),
               nn_input(call, "time_weights"), nn_input(call, "bias"), nn_input(call, "state")};
    NN_REQUIRE(call, nn_element_count(layer->feature_weights) > 0, layer->feature_weights,
               "may not be empty");
    NN_REQUIRE(call, nn_element_count(layer->time_weights) > 0, layer->time_weights,
               "may not be empty");
    uint32_t filters = layer->filters = layer->feature_weights->shape.dims[0];
    int32_t rank = nn_int(call, "rank");
    NN_REQUIRE(call, rank > 0 && filters % rank == 0, nn_input(call, "rank"),
               "is %d, but must be a positive divisor of the %u filters", rank, filters);
    layer->rank = rank;
    layer->units = filters / rank;
    layer->batches = layer->input->shape.dims[0];
    layer->memory = layer->time_weights->shape.dims[1];
    NN_TRY(nn_expect_shape(call, layer->feature_weights,
                           (nn_shape){2, {filters, layer->input->shape.dims[1]}}));
    NN_TRY(nn_expect_shape(call, layer->time_weights, (nn_shape){2, {filters, layer->memory}}));
    NN_TRY(nn_expect_shape(call, layer->bias, (nn_shape){1, {layer->units}}));
    layer->slots = layer->memory - (layer->state->shape.dims[1] < filters * layer->memory);
    NN_TRY(nn_expect_shape(call, layer->state,
                           (nn_shape){2, {layer->batches, filters * layer->slots}}));
    return nn_read_cell_activation(call, &layer->activation);
}

static int infer_svdf(const nn_call *call) {
    svdf layer;
    NN_TRY(read_svdf(call, &layer));
    nn_output(call, "state")->shape = layer.state->shape;
    nn_output(call, "output")->shape = (nn_shape){2, {layer.batches, layer.units}};
    return 0;
}

/* Puts one batch's newest features at the end of each filter's `history`, and stores the state that
 * follows from it. There is room for one more element after the last filter's. */
static void remember(const svdf *layer, const nn_tensor *next_state, size_t batch,
                     const float *features, float *history) {
    size_t filters = layer->filters, memory = layer->memory, slots = layer->slots;
    size_t first = batch * filters * slots;
    if (slots < memory) {
        for (size_t i = 0; i < filters; i++, history += memory, first += slots) {
            nn_load_floats(layer->state, first, slots, history);
            history[slots] = features[i];
            nn_store_floats(next_state, first, slots, history + 1);
        }
        return;
    }
    nn_load_floats(layer->state, first, filters * memory, history);
    for (size_t i = 0; i < filters; i++) history[(i + 1) * memory - 1] = features[i];
    nn_store_floats(next_state, first, filters * memory, history + 1);
    /* Each filter's unused entry has just taken the next one's oldest. */
    for (size_t last = first + memory - 1; last < first + filters * memory; last += memory) {
        if (next_state->type == NN_F32)
            ((float *)next_state->data)[last] = 0;
        else
            ((uint16_t *)next_state->data)[last] = 0;
    }
}

static int run_svdf(const nn_call *call, const nn_cell_math *math) {
    svdf layer;
    NN_TRY(read_svdf(call, &layer));
    float *input = layer.input->data, *time_weights = layer.time_weights->data;
    if (layer.input->type != NN_F32) {
        NN_TRY(nn_copy_floats(call, layer.input, &input));
        NN_TRY(nn_copy_floats(call, layer.time_weights, &time_weights));
    }
    size_t filters = layer.filters, units = layer.units, memory = layer.memory, unpolled = 0;
    float *features = nn_scratch(call, layer.batches, filters * sizeof *features);
    float *sums = nn_scratch(call, layer.batches, units * sizeof *sums);
    float *history = nn_scratch(call, filters * memory + 1, sizeof *history);
    if (!features || !sums || !history) return call->error->code;
    NN_TRY(math->multiply(math, call, input, layer.batches,
                          &(nn_gate_operands){{layer.feature_weights}}, features));
    const nn_tensor *next_state = nn_output(call, "state");
    for (size_t batch = 0; batch < layer.batches; batch++) {
        NN_TRY(nn_pace(call, &unpolled, filters * memory));
        remember(&layer, next_state, batch, features + batch * filters, history);
        if (layer.bias) nn_load_floats(layer.bias, 0, units, sums + batch * units);
        math->weigh(history, time_weights, units, layer.rank * memory, sums + batch * units);
    }
    math->activate(math, layer.activation, sums, layer.batches * units);
    nn_store_floats(nn_output(call, "output"), 0, layer.batches * units, sums);
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    {"feature_weights", NN_T, NN_RANK(2)},
    {"time_weights", NN_T, NN_RANK(2)},
    {"bias", NN_T, NN_RANK(1), NN_OMITTABLE},
    {"state", NN_T, NN_RANK(2), NN_STATE},
    NN_PARAMETER("rank", NN_SCALAR_I32),
    {"cell_activation", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE},
};
static const nn_operand_rule outputs[] = {{"state", NN_T, NN_RANK(2), NN_STATE},
                                          {"output", NN_T, NN_RANK(2)}};
static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};
static const nn_recurrence variant = {run_svdf};

NN_OPERATION(
    SVDF,
    .summary = "Filters features, then a memory of them over time, as a low-rank dense layer.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer_svdf,
    .outline = nn_outline_by_trial, .compute = nn_compute_recurrence, .variant = &variant);
