/* Recurrent cells on the GEMM kernels against the reference code, on every instruction set. */
#include "runtime/tests/math_cases.h"
#include "runtime/tests/operation_checks.h"

static uint32_t operand(test_graph *graph, int32_t type, nn_shape shape, bool is_constant) {
    nn_tensor like = {type, shape, 0.2F};
    return is_constant ? graph_constant(graph, like, NULL) : graph_input(graph, like, NULL);
}

static void check_sequence(int32_t type, uint32_t steps, uint32_t features, uint32_t units,
                           uint32_t variation) {
    const int32_t activations[] = {0, 1, 2, 3, 4, 6};
    test_graph built = graph_begin(variation), *graph = &built;
    graph_result(graph, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_RNN,
                 OPERANDS(operand(graph, type, SHAPE(2, steps, features), false),
                          operand(graph, type, SHAPE(units, features), variation / 2 % 2),
                          operand(graph, type, SHAPE(units, units), variation / 4 % 2),
                          operand(graph, type, SHAPE(units), true),
                          operand(graph, type, SHAPE(2, units), false),
                          graph_int(graph, activations[variation / 2 % NN_COUNT(activations)]),
                          graph_int(graph, 0)),
                 (nn_tensor){type});
    expect_kernel(graph, type, "gemm");
}

static void basic_cells_take_weights_early_or_late_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(FLOAT_TYPES) check_sequence(type, 2, size % 7 + 1, size, turn);
    check_sequence(NN_F32, 53, 131, 70, 8);
}

static void check_lstm(int32_t type, uint32_t units, bool is_coupled) {
    enum { FEATURES = 9, PROJECTED = 5 };
    test_graph built = graph_begin(units), *graph = &built;
    uint32_t inputs[28], none = graph_omitted(graph, type);
    for (size_t i = 0; i < NN_COUNT(inputs); i++) inputs[i] = none;
    inputs[0] = operand(graph, type, SHAPE(3, 2, FEATURES), false);
    for (uint32_t gate = is_coupled; gate < 4; gate++) {
        inputs[1 + gate] = operand(graph, type, SHAPE(units, FEATURES), true);
        inputs[5 + gate] = operand(graph, type, SHAPE(units, PROJECTED), gate != 2);
        inputs[12 + gate] = operand(graph, type, SHAPE(units), true);
    }
    inputs[16] = operand(graph, type, SHAPE(PROJECTED, units), true);
    inputs[18] = operand(graph, type, SHAPE(2, PROJECTED), false);
    inputs[19] = operand(graph, type, SHAPE(2, units), false);
    inputs[20] = graph_int(graph, 4);
    inputs[21] = inputs[22] = graph_real(graph, type, 0);
    inputs[23] = graph_bool(graph, true);
    graph_result(graph, ANEURALNETWORKS_UNIDIRECTIONAL_SEQUENCE_LSTM,
                 (nn_index_list){inputs, NN_COUNT(inputs)}, (nn_tensor){type});
    expect_kernel(graph, type, "gemm");
}

static void lstm_gates_share_a_product_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(FLOAT_TYPES) check_lstm(type, size, size % 3 == 0);
}

static void svdf_keeps_either_length_of_state(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(FLOAT_TYPES) {
        test_graph built = graph_begin(turn), *graph = &built;
        uint32_t rank = 1 + size % 3, filters = rank * (uint32_t)size, memory = 2 + turn % 19;
        nn_error error;
        assert_false(graph_finish_with(
            graph, ANEURALNETWORKS_SVDF,
            OPERANDS(operand(graph, type, SHAPE(2, 7), false),
                     operand(graph, type, SHAPE(filters, 7), true),
                     operand(graph, type, SHAPE(filters, memory), true),
                     operand(graph, type, SHAPE(size), true),
                     operand(graph, type, SHAPE(2, filters * (memory - size % 2)), false),
                     graph_int(graph, (int32_t)rank), graph_int(graph, size % 4)),
            LIKE({type}, {type}), &error));
        expect_kernel(graph, type, "gemm");
    }
}

static uint32_t integers(test_graph *graph, int32_t type, nn_shape shape, float scale,
                         int32_t zero_point) {
    return graph_constant(graph, (nn_tensor){type, shape, scale, zero_point}, NULL);
}

static void check_quantized_lstm(uint32_t features, uint32_t units, uint32_t variation) {
    bool is_coupled = variation & 1, has_peepholes = variation & 2, has_norms = variation & 4,
         projects = variation & 8;
    test_graph built = graph_begin(variation), *graph = &built;
    uint32_t inputs[32], size = projects ? units / 2 + 1 : units;
    nn_tensor signal = {NN_QS8, SHAPE(2, size), 0.01F, -7};
    nn_tensor cell = {NN_QS16, SHAPE(2, units), FLOATS(0x1p-15F, 0x1p-11F, 0.0001F)[variation % 3]};
    inputs[0] = graph_input(graph, (nn_tensor){NN_QS8, SHAPE(2, features), 0.02F, 100}, NULL);
    for (uint32_t gate = 0; gate < 4; gate++) {
        bool has = gate || !is_coupled;
        inputs[1 + gate] = has ? integers(graph, NN_QS8_SYMM, SHAPE(units, features), 0.001F, 0)
                               : graph_omitted(graph, NN_QS8_SYMM);
        inputs[5 + gate] = has ? integers(graph, NN_QS8_SYMM, SHAPE(units, size), 0.002F, 0)
                               : graph_omitted(graph, NN_QS8_SYMM);
        inputs[12 + gate] =
            has ? integers(graph, NN_I32, SHAPE(units), 0, 0) : graph_omitted(graph, NN_I32);
        inputs[20 + gate] = has && has_norms ? integers(graph, NN_QS16, SHAPE(units), 0x1p-14F, 0)
                                             : graph_omitted(graph, NN_QS16);
        inputs[26 + gate] = graph_float(graph, 0.0005F);
        if (gate < 3)
            inputs[9 + gate] = has && has_peepholes
                                   ? integers(graph, NN_QS16, SHAPE(units), 0x1p-17F, 0)
                                   : graph_omitted(graph, NN_QS16);
    }
    inputs[16] = projects ? integers(graph, NN_QS8_SYMM, SHAPE(size, units), 0.002F, 0)
                          : graph_omitted(graph, NN_QS8_SYMM);
    inputs[17] =
        projects ? integers(graph, NN_I32, SHAPE(size), 0, 0) : graph_omitted(graph, NN_I32);
    inputs[18] = graph_input(graph, signal, NULL), inputs[19] = graph_input(graph, cell, NULL);
    inputs[24] = inputs[25] = graph_float(graph, 0);
    inputs[30] = graph_int(graph, 3), inputs[31] = graph_float(graph, 0.008F);
    nn_error error;
    assert_false(graph_finish_with(graph, ANEURALNETWORKS_QUANTIZED_LSTM,
                                   (nn_index_list){inputs, 32}, LIKE(signal, cell, signal),
                                   &error));
    expect_kernel(graph, NN_QS8, "q8_cell");
}

static void check_plain_quantized_lstm(uint32_t features, uint32_t units) {
    test_graph built = graph_begin(units), *graph = &built;
    nn_tensor signal = {NN_QU8, SHAPE(2, units), 0x1p-7F, 128},
              cell = {NN_QS16, SHAPE(2, units), 0x1p-11F};
    uint32_t inputs[15] = {
        graph_input(graph, (nn_tensor){NN_QU8, SHAPE(2, features), 0x1p-7F, 128}, NULL)};
    for (uint32_t gate = 0; gate < 4; gate++) {
        inputs[1 + gate] = integers(graph, NN_QU8, SHAPE(units, features), 0x1p-8F, 100);
        inputs[5 + gate] = integers(graph, NN_QU8, SHAPE(units, units), 0x1p-8F, 100);
        inputs[9 + gate] = integers(graph, NN_I32, SHAPE(units), 0x1p-15F, 0);
    }
    inputs[13] = graph_input(graph, cell, NULL), inputs[14] = graph_input(graph, signal, NULL);
    nn_error error;
    assert_false(graph_finish_with(graph, ANEURALNETWORKS_QUANTIZED_16BIT_LSTM,
                                   (nn_index_list){inputs, 15}, LIKE(cell, signal), &error));
    expect_kernel(graph, NN_QU8, "q8_cell");
}

static void quantized_cells_are_exact_in_every_form(void **state) {
    (void)state;
    for (uint32_t variation = 0; variation < 16; variation++)
        check_quantized_lstm(sweep_sizes[39 - variation], sweep_sizes[2 * variation + 9],
                             variation);
    check_quantized_lstm(1500, 101, 0);
    check_plain_quantized_lstm(3, 5);
    check_plain_quantized_lstm(1500, 67);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(basic_cells_take_weights_early_or_late_at_every_size),
        cmocka_unit_test(lstm_gates_share_a_product_at_every_size),
        cmocka_unit_test(svdf_keeps_either_length_of_state),
        cmocka_unit_test(quantized_cells_are_exact_in_every_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
