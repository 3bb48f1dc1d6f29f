#include <stdlib.h>

#include "runtime/ops/fixed_point.h"
#include "runtime/ops/recurrent.h"
#include "runtime/tests/operation_checks.h"

enum { BATCHES = 2, FEATURES = 19, UNITS = 21, PROJECTED = 5 };
enum { COUPLED = 1, PEEPHOLES = 2, PROJECTION = 4, NORMS = 8, ALL_OPTIONS = 16 };
/* Positions among the inputs of every LSTM operation with one cell. */
enum {
    INPUT_WEIGHTS = 1,
    RECURRENT_WEIGHTS = 5,
    PEEPHOLE = 9,
    BIAS = 12,
    PROJECTION_WEIGHTS = 16,
    PROJECTION_BIAS,
    HIDDEN,
    STATE,
    REST
};

static const float signal_scale = 0x1p-7F, weight_scale = 0x1p-9F, wide_scale = 0x1p-15F;

/* Builds the same random cell quantized or in floats. */
typedef struct cell_builder {
    test_graph *graph;
    unsigned options;
    bool quantized;
    float state_scale;
    uint32_t inputs[32];
} cell_builder;

static uint32_t parameter(cell_builder *b, bool present, nn_tensor like) {
    if (!present) return graph_omitted(b->graph, b->quantized ? like.type : NN_F32);
    size_t count = nn_element_count(&like);
    nn_tensor values = b->quantized ? like : (nn_tensor){NN_F32, like.shape};
    values.data = calloc(count, sizeof(float));
    for (size_t i = 0; i < count; i++) {
        double real = graph_random(b->graph, 1 << 16) * 0x1p-15 - 1;
        double stored =
            round(real * (nn_type(like.type)->size == 1 ? 100 : fmin(0.9 / like.scale, 1e8)));
        nn_store_raw(&values, i, b->quantized ? stored + like.zero_point : stored * like.scale);
    }
    uint32_t index = graph_constant(b->graph, values, values.data);
    free(values.data);
    return index;
}

static nn_tensor signal_like(nn_shape shape) {
    return (nn_tensor){NN_QS8, shape, signal_scale, 3};
}

/* Fills the inputs before REST, and the norm weights from `first_norm` on. */
static void add_cell(cell_builder *b, nn_shape input, size_t first_norm) {
    uint32_t size = b->options & PROJECTION ? PROJECTED : UNITS, *inputs = b->inputs;
    nn_tensor wide = {NN_QS16, SHAPE(UNITS), wide_scale};
    float bias_scale = b->options & NORMS ? wide_scale / 1024 : signal_scale * weight_scale;
    inputs[0] = parameter(b, true, signal_like(input));
    for (uint32_t gate = 0; gate < NN_GATES; gate++) {
        bool present = gate != NN_INPUT_GATE || !(b->options & COUPLED);
        inputs[INPUT_WEIGHTS + gate] =
            parameter(b, present, (nn_tensor){NN_QS8_SYMM, SHAPE(UNITS, FEATURES), weight_scale});
        inputs[RECURRENT_WEIGHTS + gate] =
            parameter(b, present, (nn_tensor){NN_QS8_SYMM, SHAPE(UNITS, size), weight_scale});
        inputs[BIAS + gate] = parameter(b, present, (nn_tensor){NN_I32, SHAPE(UNITS), bias_scale});
        inputs[first_norm + gate] = parameter(b, present && b->options & NORMS, wide);
        if (gate != NN_CELL_GATE)
            inputs[PEEPHOLE + gate - (gate == NN_OUTPUT_GATE)] =
                parameter(b, present && b->options & PEEPHOLES, wide);
    }
    inputs[PROJECTION_WEIGHTS] = parameter(
        b, b->options & PROJECTION, (nn_tensor){NN_QS8_SYMM, SHAPE(size, UNITS), weight_scale});
    inputs[PROJECTION_BIAS] = parameter(
        b, b->options & PROJECTION, (nn_tensor){NN_I32, SHAPE(size), signal_scale * weight_scale});
    inputs[HIDDEN] = parameter(b, true, signal_like(SHAPE(BATCHES, size)));
    inputs[STATE] = parameter(b, true, (nn_tensor){NN_QS16, SHAPE(BATCHES, UNITS), b->state_scale});
}

static const float cell_clip = 0.75F, projection_clip = 0.5F;

static nn_index_list float_inputs(cell_builder *b, nn_shape input, bool time_major) {
    size_t first_norm = input.rank == 3 ? REST + 4 : REST + 3;
    b->inputs[REST] = graph_int(b->graph, NN_CELL_TANH);
    b->inputs[REST + 1] = graph_float(b->graph, cell_clip);
    b->inputs[REST + 2] = graph_float(b->graph, projection_clip);
    b->inputs[REST + 3] = graph_bool(b->graph, time_major);
    add_cell(b, input, first_norm);
    return (nn_index_list){b->inputs, first_norm + NN_GATES};
}

static test_result run_quantized(cell_builder *b) {
    test_graph *g = b->graph;
    add_cell(b, SHAPE(BATCHES, FEATURES), REST);
    uint32_t *next = b->inputs + REST + NN_GATES;
    *next++ = graph_float(g, cell_clip);
    *next++ = graph_float(g, projection_clip);
    for (uint32_t gate = 0; gate < NN_GATES; gate++) *next++ = graph_float(g, 0.0003F);
    *next++ = graph_int(g, 3);
    *next = graph_float(g, signal_scale);
    nn_tensor signal = signal_like((nn_shape){0});
    return run_operation(g, ANEURALNETWORKS_QUANTIZED_LSTM, (nn_index_list){b->inputs, 32},
                         LIKE(signal, {NN_QS16, .scale = b->state_scale}, signal));
}

static void expect_close(const nn_tensor *actual, const nn_tensor *expected, double tolerance) {
    assert_true(nn_shape_equal(&actual->shape, &expected->shape));
    for (size_t i = 0; i < nn_element_count(actual); i++)
        assert_near(nn_load(actual, i), nn_load(expected, i), tolerance);
}

static void quantized_cells_follow_float_cells_in_every_form(void **state) {
    for (unsigned options = 0; options < ALL_OPTIONS; options++) {
        float state_scale = FLOATS(0x1p-15F, 0x1p-11F, 0.0001F)[options % 3];
        test_graph other = graph_begin(((test_graph *)*state)->seed);
        cell_builder real = {*state, options, false, state_scale};
        test_result expected = run_operation(*state, ANEURALNETWORKS_LSTM,
                                             float_inputs(&real, SHAPE(BATCHES, FEATURES), false),
                                             LIKE({NN_F32}, {NN_F32}, {NN_F32}, {NN_F32}));
        test_result actual = run_quantized(&(cell_builder){&other, options, true, state_scale});
        expect_close(&actual.outputs[1], &expected.outputs[2], 0.002);
        expect_close(&actual.outputs[2], &expected.outputs[3], 1.5 * signal_scale);
        result_free(&actual);
        graph_end(&other);
        next_case(*state, &expected);
    }
}

static void fixed_point_activations_stay_near_the_real_ones(void **state) {
    (void)state;
    for (int32_t value = INT16_MIN; value <= INT16_MAX; value++) {
        assert_near(nn_fixed_sigmoid(value), (32768 / (1 + exp(-value / 4096.0))), 8);
        for (int bits = 0; bits <= 6; bits++)
            assert_near(nn_fixed_tanh(value, bits), (32768 * tanh(ldexp(value, bits - 15))), 16);
    }
}

static void expect_lstm_refusal(test_graph *g, unsigned options, size_t position,
                                uint32_t replacement, const char *words) {
    cell_builder b = {g, options, false, wide_scale};
    nn_index_list inputs = float_inputs(&b, SHAPE(BATCHES, FEATURES), false);
    inputs.items[position] = replacement;
    expect_refusal(g, words, ANEURALNETWORKS_LSTM, inputs,
                   LIKE({NN_F32}, {NN_F32}, {NN_F32}, {NN_F32}));
}

static uint32_t floats(test_graph *g, nn_shape shape, const float *values) {
    return graph_constant(g, (nn_tensor){NN_F32, shape}, values);
}

static void refuses_cells_with_parts_missing_or_misshapen(void **state) {
    test_graph *g = *state;
    expect_lstm_refusal(g, 0, BIAS, graph_omitted(g, NN_F32),
                        "input 12 (input_gate_bias) must be given");
    expect_lstm_refusal(g, COUPLED, BIAS, floats(g, SHAPE(UNITS), NULL), "must be omitted");
    expect_lstm_refusal(g, PEEPHOLES, PEEPHOLE + 2, graph_omitted(g, NN_F32),
                        "(cell_to_output_weights) must be given");
    expect_lstm_refusal(g, 0, PROJECTION_BIAS, floats(g, SHAPE(UNITS), NULL),
                        "(projection_bias) must be omitted");
    expect_lstm_refusal(g, PROJECTION, HIDDEN, floats(g, SHAPE(BATCHES, UNITS), NULL),
                        "must have shape [2, 5]");
    expect_lstm_refusal(g, 0, REST, graph_int(g, 5), "(cell_activation) is 5");
    expect_lstm_refusal(g, 0, REST + 1, graph_float(g, -1), "(cell_clip) is -1");
}

static void svdf_takes_a_state_of_either_length(void **state) {
    test_graph *g = *state;
    for (uint32_t slots = 2; slots <= 3; slots++) {
        test_result result = run_operation(
            g, ANEURALNETWORKS_SVDF,
            OPERANDS(floats(g, SHAPE(1, 1), FLOATS(2)), floats(g, SHAPE(1, 1), FLOATS(3)),
                     floats(g, SHAPE(1, 3), FLOATS(100, 10, 1)), graph_omitted(g, NN_F32),
                     floats(g, SHAPE(1, slots), FLOATS(4, 5, 9)), graph_int(g, 1), graph_int(g, 0)),
            LIKE({NN_F32}, {NN_F32}));
        expect_values(&result.outputs[0], (const double[]){5, 6, 0}, slots, 0);
        EXPECT_VALUES(&result.outputs[1], 456);
        next_case(g, &result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(quantized_cells_follow_float_cells_in_every_form),
        cmocka_unit_test(fixed_point_activations_stay_near_the_real_ones),
        GRAPH_TEST(refuses_cells_with_parts_missing_or_misshapen),
        GRAPH_TEST(svdf_takes_a_state_of_either_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
