/* The kernels that work along axes against the reference code, on every instruction set. */
#include "runtime/tests/math_cases.h"

static void add_reductions(test_graph *graph, nn_tensor like, nn_index_list axis_list) {
    uint32_t input = graph_input(graph, like, NULL), axes = graph_list(graph, axis_list);
    uint32_t keep = graph_bool(graph, graph_random(graph, 2));
    graph_result(graph, ANEURALNETWORKS_MEAN, OPERANDS(input, axes, graph_int(graph, 1)),
                 numbers(graph, like.type, like.shape, 0.05F));
    graph_result(graph, ANEURALNETWORKS_REDUCE_MAX, OPERANDS(input, axes, keep), like);
    graph_result(graph, ANEURALNETWORKS_REDUCE_MIN, OPERANDS(input, axes, keep), like);
    graph_result(graph, ANEURALNETWORKS_REDUCE_SUM, OPERANDS(input, axes, keep),
                 numbers(graph, like.type, like.shape, 1));
    if (nn_type(like.type)->is_float)
        graph_result(graph, ANEURALNETWORKS_REDUCE_PROD, OPERANDS(input, axes, keep), like);
}

static void reductions_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        const nn_index_list choices[] = {OPERANDS(3), OPERANDS(1, 2), OPERANDS(0, 2),
                                         OPERANDS(1, 3)};
        for (size_t i = 0; i < NN_COUNT(choices); i++) {
            test_graph graph = graph_begin(turn);
            add_reductions(&graph, numbers(&graph, type, SHAPE(2, 3, 3, size), 0.5F), choices[i]);
            expect_kernel(&graph, type, "_reduce_");
        }
    }
}

static void long_reductions_are_shared_among_threads(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * (size_t)ALL_TYPES; i++) {
        test_graph graph = graph_begin(i);
        nn_tensor like = numbers(&graph, number_types[i / 2], SHAPE(70, 1043), 0.05F);
        add_reductions(&graph, like, OPERANDS(i % 2));
        expect_kernel(&graph, like.type, "_reduce_");
    }
}

static void an_8_bit_sum_stays_exact_beyond_fp32(void **state) {
    (void)state;
    test_graph graph = graph_begin(0);
    nn_tensor like = {NN_QU8, SHAPE(300001), 1, 0};
    uint32_t input = graph_input(&graph, like, NULL);
    graph_result(&graph, ANEURALNETWORKS_MEAN,
                 OPERANDS(input, graph_list(&graph, OPERANDS(0)), graph_int(&graph, 0)), like);
    expect_kernel(&graph, NN_QU8, "_reduce_");
}

static void check_lines(uint64_t seed, int32_t type, nn_shape shape) {
    test_graph graph = graph_begin(seed);
    uint32_t input = graph_input(&graph, numbers(&graph, type, shape, 4), NULL);
    uint32_t beta = graph_real(&graph, type, 0.75F);
    nn_tensor probabilities = {type, shape, 1.F / 256, type == NN_QS8 ? -128 : 0};
    for (int32_t position = 1; position <= 2; position++) {
        uint32_t axis = graph_int(&graph, position);
        graph_result(&graph, ANEURALNETWORKS_SOFTMAX, OPERANDS(input, beta, axis), probabilities);
        graph_result(&graph, ANEURALNETWORKS_ARGMAX, OPERANDS(input, axis), (nn_tensor){NN_I32});
        graph_result(&graph, ANEURALNETWORKS_ARGMIN, OPERANDS(input, axis), (nn_tensor){NN_I32});
        if (nn_type(type)->is_float)
            graph_result(&graph, ANEURALNETWORKS_LOG_SOFTMAX, OPERANDS(input, beta, axis),
                         probabilities);
    }
    expect_kernel(&graph, type, "_softmax_");
}

static void softmax_and_searches_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) check_lines(turn, type, SHAPE(2, 5, size));
    for (size_t i = 0; i < ALL_TYPES; i++) check_lines(i, number_types[i], SHAPE(1, 67, 1043));
}

static void lines_may_hold_infinities_and_not_a_number(void **state) {
    (void)state;
    const float values[4][3] = {
        {-INFINITY, 2, -1e30F}, {NAN, 1, 2}, {-INFINITY, -INFINITY, -INFINITY}, {1, INFINITY, 1}};
    test_graph graph = graph_begin(0);
    nn_tensor like = {NN_F32, SHAPE(4, 3)};
    uint32_t input = graph_input(&graph, like, values), beta = graph_float(&graph, 1);
    for (int32_t position = 0; position < 2; position++) {
        uint32_t axis = graph_int(&graph, position);
        graph_result(&graph, ANEURALNETWORKS_SOFTMAX, OPERANDS(input, beta, axis), like);
        graph_result(&graph, ANEURALNETWORKS_ARGMAX, OPERANDS(input, axis), (nn_tensor){NN_I32});
        graph_result(&graph, ANEURALNETWORKS_ARGMIN, OPERANDS(input, axis), (nn_tensor){NN_I32});
        graph_result(&graph, ANEURALNETWORKS_REDUCE_MAX,
                     OPERANDS(input, graph_list(&graph, OPERANDS(position)), graph_bool(&graph, 0)),
                     like);
    }
    expect_kernel(&graph, NN_F32, "_search_");
}

typedef enum spelling { TENSORFLOW, BY_DIVISION, BY_RSQRT, ALONG_COLUMNS, WITH_RELU } spelling;

static test_graph layer_normalization(int32_t type, uint32_t length, spelling spelled) {
    test_graph built = graph_begin(length), *graph = &built;
    nn_tensor any = {type}, row = {type, SHAPE(length)};
    uint32_t x = graph_input(graph, (nn_tensor){type, SHAPE(3, length), 2}, NULL);
    uint32_t gamma = graph_constant(graph, row, NULL), beta = graph_constant(graph, row, NULL);
    const void *quarter = type == NN_F32 ? (void *)&(float){0.25F} : &(uint16_t){0x3400};
    uint32_t epsilon = graph_constant(graph, (nn_tensor){type, SHAPE(1)}, quarter);
    uint32_t axes = graph_list(graph, OPERANDS(spelled != ALONG_COLUMNS));
    uint32_t none = graph_int(graph, 0), keep = graph_int(graph, 1);
#define DO(name, ...) graph_operation(graph, ANEURALNETWORKS_##name, OPERANDS(__VA_ARGS__), any)
    uint32_t mean = DO(MEAN, x, axes, keep), result;
    if (spelled == TENSORFLOW) {
        uint32_t squares =
            graph_operation(graph, NNAPID_SQUARED_DIFFERENCE, OPERANDS(x, mean), any);
        uint32_t padded = DO(ADD, DO(MEAN, squares, axes, keep), epsilon, none);
        uint32_t gain = DO(MUL, DO(RSQRT, padded), gamma, none);
        uint32_t shift = DO(SUB, beta, DO(MUL, mean, gain, none), none);
        result = DO(ADD, DO(MUL, x, gain, none), shift, none);
    } else {
        uint32_t centered = DO(SUB, x, mean, graph_int(graph, spelled == WITH_RELU));
        uint32_t padded =
            DO(ADD, epsilon, DO(MEAN, DO(MUL, centered, centered, none), axes, keep), none);
        result = spelled == BY_DIVISION ? DO(DIV, centered, DO(SQRT, padded), none)
                                        : DO(MUL, DO(RSQRT, padded), centered, none);
        if (spelled == BY_DIVISION)
            result = DO(ADD, DO(MUL, gamma, result, none), beta, none);
        else
            graph_output(graph, mean);
    }
#undef DO
    graph_output(graph, result);
    return built;
}

static void layer_normalization_becomes_one_step(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(FLOAT_TYPES) {
        for (spelling spelled = TENSORFLOW; spelled <= BY_RSQRT; spelled++) {
            test_graph graph = layer_normalization(type, size, spelled);
            /* In FP16 the reference rounds each of its ten intermediate results. */
            graph_expect_agreement(&graph, type == NN_F16 ? 5e-3 : 2e-6, "LAYER_NORMALIZATION");
            graph_end(&graph);
        }
    }
}

static void lookalikes_of_layer_normalization_keep_their_meaning(void **state) {
    (void)state;
    for (spelling spelled = ALONG_COLUMNS; spelled <= WITH_RELU; spelled++) {
        test_graph graph = layer_normalization(NN_F32, 3, spelled);
        expect_kernel(&graph, NN_F32, spelled == ALONG_COLUMNS ? "TRANSPOSE" : "SUB");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reductions_at_every_size),
        cmocka_unit_test(long_reductions_are_shared_among_threads),
        cmocka_unit_test(an_8_bit_sum_stays_exact_beyond_fp32),
        cmocka_unit_test(softmax_and_searches_at_every_size),
        cmocka_unit_test(lines_may_hold_infinities_and_not_a_number),
        cmocka_unit_test(layer_normalization_becomes_one_step),
        cmocka_unit_test(lookalikes_of_layer_normalization_keep_their_meaning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
