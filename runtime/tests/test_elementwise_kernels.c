/* The element-wise kernels against the reference code, on every instruction set. */
#include <string.h>

#include "runtime/tests/math_cases.h"

static void add_binary_operations(test_graph *graph, int32_t type, nn_shape a_shape,
                                  nn_shape b_shape) {
    uint32_t a = graph_input(graph, numbers(graph, type, a_shape, 3), NULL);
    uint32_t b = graph_input(graph, numbers(graph, type, b_shape, 3), NULL);
    const int32_t fused[] = {ANEURALNETWORKS_ADD, ANEURALNETWORKS_SUB, ANEURALNETWORKS_MUL};
    const int32_t plain[] = {ANEURALNETWORKS_MAXIMUM, ANEURALNETWORKS_MINIMUM,
                             ANEURALNETWORKS_PRELU};
    for (size_t i = 0; i < NN_COUNT(fused); i++) {
        uint32_t activation = graph_int(graph, (int32_t)graph_random(graph, 4));
        graph_result(graph, fused[i], OPERANDS(a, b, activation), numbers(graph, type, a_shape, 4));
        graph_result(graph, plain[i], OPERANDS(a, b), numbers(graph, type, a_shape, 2));
    }
    graph_result(graph, ANEURALNETWORKS_DIV, OPERANDS(a, b, graph_int(graph, 0)),
                 numbers(graph, type, a_shape, 4));
    graph_result(graph, NNAPID_SQUARED_DIFFERENCE, OPERANDS(a, b),
                 numbers(graph, type, a_shape, 8));
}

static void binary_operations_broadcast_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        const nn_shape pairs[][2] = {{SHAPE(size), SHAPE(size)},
                                     {SHAPE(3, 1), SHAPE(2, 1, size)},
                                     {SHAPE(2, size), SHAPE(1)},
                                     {SHAPE(2, 17, size), SHAPE(2, 1, size)}};
        for (size_t i = 0; i < NN_COUNT(pairs); i++) {
            test_graph graph = graph_begin(turn);
            bool swaps = size % 2;
            add_binary_operations(&graph, type, pairs[i][swaps], pairs[i][!swaps]);
            expect_kernel(&graph, type, "_binary_");
        }
    }
}

static void constant_powers_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(1) {
        test_graph graph = graph_begin(turn);
        nn_tensor like = numbers(&graph, type, SHAPE(size), 4);
        float power = (const float[]){2, 3, 1, -1, 0.5F, -0.5F}[size % 6];
        graph_result(&graph, ANEURALNETWORKS_POW,
                     OPERANDS(graph_input(&graph, like, NULL),
                              graph_constant(&graph, (nn_tensor){NN_F32, SHAPE(1, 1)}, &power)),
                     like);
        expect_kernel(&graph, type, "_unary_");
    }
}

/* Few values are drawn, so that many pairs are equal. */
static uint32_t comparable(test_graph *graph, int32_t type, nn_shape shape) {
    static const float reals[] = {-INFINITY, -1, -0.F, 0, 2, NAN};
    static const int32_t integers[] = {INT32_MIN, -1, 0, 1 << 24, (1 << 24) + 1, INT32_MAX};
    int32_t data[2 * 3 * 129];
    nn_tensor like = {type, shape};
    for (size_t i = 0; i < nn_element_count(&like); i++)
        memcpy(&data[i],
               (type == NN_F32 ? (const int32_t *)reals : integers) + graph_random(graph, 6), 4);
    return graph_input(graph, like, data);
}

static void masks_broadcast_every_way(void **state) {
    (void)state;
    static const int32_t codes[] = {ANEURALNETWORKS_EQUAL,   ANEURALNETWORKS_NOT_EQUAL,
                                    ANEURALNETWORKS_LESS,    ANEURALNETWORKS_LESS_EQUAL,
                                    ANEURALNETWORKS_GREATER, ANEURALNETWORKS_GREATER_EQUAL};
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        const nn_shape shapes[] = {SHAPE(2, 3, size), SHAPE(2, 1, size), SHAPE(3, 1), SHAPE(1)};
        test_graph graph = graph_begin(turn);
        uint32_t operands[4];
        nn_tensor like = numbers(&graph, type, SHAPE(1), 1);
        for (int i = 0; i < 4; i++) {
            like.shape = shapes[graph_random(&graph, NN_COUNT(shapes))];
            operands[i] = i < 2 ? comparable(&graph, turn % 2 ? NN_F32 : NN_I32, like.shape)
                                : graph_input(&graph, like, NULL);
        }
        uint32_t mask = graph_operation(&graph, codes[size % NN_COUNT(codes)],
                                        (nn_index_list){operands, 2}, (nn_tensor){NN_BOOL8});
        graph_output(&graph, mask);
        graph_result(&graph, ANEURALNETWORKS_SELECT, OPERANDS(mask, operands[2], operands[3]),
                     like);
        graph_expect_agreement(&graph, 0, "select");
        graph_end(&graph);
    }
}

static const int32_t unary_codes[] = {ANEURALNETWORKS_ABS,
                                      ANEURALNETWORKS_NEG,
                                      ANEURALNETWORKS_FLOOR,
                                      ANEURALNETWORKS_EXP,
                                      ANEURALNETWORKS_LOG,
                                      ANEURALNETWORKS_SIN,
                                      ANEURALNETWORKS_SQRT,
                                      ANEURALNETWORKS_RSQRT,
                                      ANEURALNETWORKS_RELU,
                                      ANEURALNETWORKS_RELU1,
                                      ANEURALNETWORKS_RELU6,
                                      NNAPID_GELU,
                                      ANEURALNETWORKS_LOGISTIC,
                                      ANEURALNETWORKS_TANH,
                                      ANEURALNETWORKS_HARD_SWISH,
                                      NNAPID_SIGN,
                                      NNAPID_CEIL,
                                      NNAPID_ROUND,
                                      NNAPID_COS,
                                      NNAPID_ERF,
                                      NNAPID_RECIPROCAL,
                                      NNAPID_SOFTPLUS,
                                      NNAPID_SOFTSIGN};

enum { UNARY_GROUPS = 4 };

/* A graph has too few outputs for all of them at once. */
static void add_unary_operations(test_graph *graph, int32_t type, uint32_t input, size_t group) {
    nn_tensor like = numbers(graph, type, SHAPE(1), 4);
    for (size_t i = group; i < NN_COUNT(unary_codes); i += UNARY_GROUPS)
        graph_result(graph, unary_codes[i], OPERANDS(input), like);
    if (group == 0)
        graph_result(graph, NNAPID_GELU, OPERANDS(input, graph_bool(graph, true)), like);
    if (group == 1)
        graph_result(graph, ANEURALNETWORKS_ELU, OPERANDS(input, graph_real(graph, type, 1.5F)),
                     like);
    if (group == 2)
        graph_result(graph, NNAPID_LEAKY_RELU, OPERANDS(input, graph_float(graph, -0.3F)), like);
    if (group == 3)
        graph_result(graph, NNAPID_HARD_SIGMOID,
                     OPERANDS(input, graph_float(graph, 0.2F), graph_float(graph, 0.5F)), like);
}

static void unary_operations_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(TYPES_TO_8_BITS) {
        for (size_t group = 0; group < UNARY_GROUPS; group++) {
            test_graph graph = graph_begin(turn);
            uint32_t input = graph_input(&graph, numbers(&graph, type, SHAPE(size), 8), NULL);
            add_unary_operations(&graph, type, input, group);
            expect_kernel(&graph, type, nn_type(type)->is_float ? "_unary_" : "_table_");
        }
    }
}

static void unary_functions_are_exact_on_16_bits(void **state) {
    (void)state;
    for (size_t group = 0; group < UNARY_GROUPS; group++) {
        test_graph graph = graph_begin(group);
        nn_tensor like = numbers(&graph, NN_QS16, SHAPE(1001), 8);
        /* Folding a constant must do without the table. */
        uint32_t folded = graph_operation(&graph, ANEURALNETWORKS_TANH,
                                          OPERANDS(graph_constant(&graph, like, NULL)), like);
        uint32_t sum = graph_operation(
            &graph, ANEURALNETWORKS_ADD,
            OPERANDS(graph_input(&graph, like, NULL), folded, graph_int(&graph, 0)), like);
        add_unary_operations(&graph, NN_QS16, sum, group);
        expect_kernel(&graph, NN_QS16, "q16_table_");
    }
}

static void slopes_round_every_16_bit_number_as_the_reference_does(void **state) {
    (void)state;
    static int16_t every[UINT16_MAX + 4];
    for (size_t i = 0; i < NN_COUNT(every); i++) every[i] = (int16_t)i;
    test_graph graph = graph_begin(0);
    nn_tensor like = {NN_QS16, SHAPE(NN_COUNT(every)), 0.0003F},
              halved = {NN_QS16, .scale = 0.0006F};
    uint32_t input = graph_input(&graph, like, every);
    graph_result(&graph, NNAPID_LEAKY_RELU, OPERANDS(input, graph_float(&graph, 0.3F)), like);
    graph_result(&graph, NNAPID_LEAKY_RELU, OPERANDS(input, graph_float(&graph, -INFINITY)),
                 halved);
    graph_result(&graph, ANEURALNETWORKS_RELU6, OPERANDS(input), halved);
    graph_result(&graph, ANEURALNETWORKS_NEG, OPERANDS(input),
                 (nn_tensor){NN_QS16, .scale = 1e-30F});
    graph_result(&graph, NNAPID_CLAMP,
                 OPERANDS(input, graph_constant(&graph, (nn_tensor){NN_QS16, SHAPE(1), 0.0003F},
                                                &(int16_t){-77})),
                 halved);
    expect_kernel(&graph, NN_QS16, "q16_slopes_");
}

static void unary_functions_hold_over_all_of_fp32(void **state) {
    (void)state;
    enum { STEPS = 4096 };
    float values[STEPS + 12] = {0,     -0.F,   INFINITY, -INFINITY, NAN,    88.7F,
                                88.8F, -87.4F, -103.F,   8191.5F,   1e-45F, -8388607.5F};
    for (uint32_t i = 0; i < STEPS; i++) values[12 + i] = nn_float_from_bits(i * 0x100003U);
    for (size_t group = 0; group < UNARY_GROUPS; group++) {
        test_graph graph = graph_begin(0);
        uint32_t input = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(NN_COUNT(values))}, values);
        add_unary_operations(&graph, NN_F32, input, group);
        expect_kernel(&graph, NN_F32, "_unary_");
    }
}

static void not_a_number_passes_through_binary_operations(void **state) {
    (void)state;
    test_graph graph = graph_begin(0);
    nn_tensor like = {NN_F32, SHAPE(4)};
    uint32_t a = graph_input(&graph, like, (float[]){NAN, 1, INFINITY, NAN});
    uint32_t b = graph_input(&graph, like, (float[]){1, NAN, -INFINITY, NAN});
    graph_result(&graph, ANEURALNETWORKS_MAXIMUM, OPERANDS(a, b), like);
    graph_result(&graph, ANEURALNETWORKS_MINIMUM, OPERANDS(a, b), like);
    graph_result(&graph, ANEURALNETWORKS_ADD,
                 OPERANDS(a, b, graph_int(&graph, ANEURALNETWORKS_FUSED_RELU6)), like);
    expect_kernel(&graph, NN_F32, "_binary_");
}

static void add_conversions(test_graph *graph, int32_t type, uint32_t input) {
    for (size_t i = 0; i < ALL_TYPES; i++) {
        nn_tensor like = numbers(graph, number_types[i], SHAPE(1), 100);
        if (i >= FLOAT_TYPES && type != NN_I32)
            graph_result(graph, ANEURALNETWORKS_QUANTIZE, OPERANDS(input), like);
        if (i < FLOAT_TYPES && nn_type(type)->is_quantized)
            graph_result(graph, ANEURALNETWORKS_DEQUANTIZE, OPERANDS(input), like);
        if (i < FLOAT_TYPES || type == NN_I32)
            graph_result(graph, ANEURALNETWORKS_CAST, OPERANDS(input), like);
    }
    graph_result(graph, ANEURALNETWORKS_CAST, OPERANDS(input), (nn_tensor){NN_I32});
}

static void conversions_are_exact_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        const int32_t sources[] = {(int32_t)type, NN_I32};
        for (size_t i = 0; i < (type == NN_F32 ? 2 : 1); i++) {
            test_graph graph = graph_begin(turn);
            add_conversions(
                &graph, sources[i],
                graph_input(&graph, numbers(&graph, sources[i], SHAPE(size), 150), NULL));
            graph_expect_agreement(&graph, 0, "_convert_");
            graph_end(&graph);
        }
    }
}

static void conversions_agree_on_ties_and_extremes(void **state) {
    (void)state;
    const float values[] = {0.5F, 1.5F,  2.5F,    -0.5F,    -1.5F,  NAN,    INFINITY, -INFINITY,
                            3e9F, -3e9F, 0x1p31F, -0x1p31F, 65519., 65520., 6e-8F,    2049};
    test_graph graph = graph_begin(0);
    uint32_t input = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(NN_COUNT(values))}, values);
    add_conversions(&graph, NN_F32, input);
    graph_result(&graph, ANEURALNETWORKS_QUANTIZE, OPERANDS(input), (nn_tensor){NN_QU8, {0}, 1, 7});
    graph_expect_agreement(&graph, 0, "_convert_");
    graph_end(&graph);
}

static void a_long_chain_runs_in_place_on_several_threads(void **state) {
    (void)state;
    for (size_t i = 0; i < ALL_TYPES; i++) {
        test_graph graph = graph_begin(i);
        nn_tensor like = numbers(&graph, number_types[i], SHAPE(2, 40009), 1);
        uint32_t none = graph_int(&graph, 0), input = graph_input(&graph, like, NULL);
        uint32_t value = graph_operation(&graph, ANEURALNETWORKS_ABS, OPERANDS(input), like);
        value = graph_operation(&graph, ANEURALNETWORKS_MUL, OPERANDS(value, value, none), like);
        value = graph_operation(&graph, ANEURALNETWORKS_NEG, OPERANDS(value), like);
        graph_result(&graph, ANEURALNETWORKS_SUB,
                     OPERANDS(graph_input(&graph, like, NULL), value, none), like);
        expect_kernel(&graph, like.type, "_binary_");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(binary_operations_broadcast_at_every_size),
        cmocka_unit_test(constant_powers_at_every_size),
        cmocka_unit_test(masks_broadcast_every_way),
        cmocka_unit_test(unary_operations_at_every_size),
        cmocka_unit_test(unary_functions_are_exact_on_16_bits),
        cmocka_unit_test(slopes_round_every_16_bit_number_as_the_reference_does),
        cmocka_unit_test(unary_functions_hold_over_all_of_fp32),
        cmocka_unit_test(not_a_number_passes_through_binary_operations),
        cmocka_unit_test(conversions_are_exact_at_every_size),
        cmocka_unit_test(conversions_agree_on_ties_and_extremes),
        cmocka_unit_test(a_long_chain_runs_in_place_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
