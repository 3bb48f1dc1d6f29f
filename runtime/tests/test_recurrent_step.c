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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(basic_cells_take_weights_early_or_late_at_every_size),
        cmocka_unit_test(lstm_gates_share_a_product_at_every_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
