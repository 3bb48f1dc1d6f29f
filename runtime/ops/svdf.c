#include "runtime/ops/outlines.h"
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

static int run_svdf(const nn_call *call, const nn_cell_math *math) {
    svdf layer;
    NN_TRY(read_svdf(call, &layer));
    float *input, *time_weights, *bias;
    NN_TRY(nn_copy_floats(call, layer.input, &input));
    NN_TRY(nn_copy_floats(call, layer.time_weights, &time_weights));
    NN_TRY(nn_copy_floats(call, layer.bias, &bias));
    size_t results = (size_t)layer.batches * layer.units, memory = layer.memory;
    float *features = nn_scratch(call, results, layer.rank * sizeof *features);
    float *sums = nn_scratch(call, results, sizeof *sums);
    float *history = nn_scratch(call, memory + 1, sizeof *history);
    if (!features || !sums || !history) return call->error->code;
    NN_TRY(math->multiply(math, call, input, layer.batches,
                          &(nn_gate_operands){{layer.feature_weights}}, features));
    const nn_tensor *next_state = nn_output(call, "state");
    for (size_t result = 0; result < results; result++) {
        double sum = bias ? bias[result % layer.units] : 0;
        for (size_t filter = result * layer.rank; filter < (result + 1) * layer.rank; filter++) {
            nn_load_floats(layer.state, filter * layer.slots, memory - 1, history);
            history[memory - 1] = features[filter];
            const float *weights = time_weights + filter % layer.filters * memory;
            for (size_t i = 0; i < memory; i++) sum += (double)history[i] * weights[i];
            nn_store_floats(next_state, filter * layer.slots, layer.slots, history + 1);
        }
        sums[result] = (float)sum;
    }
    math->activate(math, layer.activation, sums, results);
    nn_store_floats(nn_output(call, "output"), 0, results, sums);
    return 0;
}

static const nn_operand_rule inputs[] = {
    {"input", NN_T, NN_RANK(2)},
    {"feature_weights", NN_T, NN_RANK(2)},
    {"time_weights", NN_T, NN_RANK(2)},
    {"bias", NN_T, NN_RANK(1), NN_OMITTABLE},
    {"state", NN_T, NN_RANK(2)},
    NN_PARAMETER("rank", NN_SCALAR_I32),
    {"cell_activation", NN_SCALAR_I32, NN_NO_RANK, NN_OMITTABLE},
};
static const nn_operand_rule outputs[] = {{"state", NN_T, NN_RANK(2)},
                                          {"output", NN_T, NN_RANK(2)}};
static const nn_type_row types[] = {{{NN_F32}}, {{NN_F16}}};
static const nn_recurrence variant = {run_svdf};

NN_OPERATION(
    SVDF,
    .summary = "Filters features, then a memory of them over time, as a low-rank dense layer.",
    .forms = NN_ONE_FORM(inputs, outputs, types), .infer = infer_svdf,
    .outline = nn_outline_by_trial, .compute = nn_compute_recurrence, .variant = &variant);
