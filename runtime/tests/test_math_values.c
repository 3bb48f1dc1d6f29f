/* Results that must be exact, where the conformance cases allow an error of 1 or have no case. */
#include <stdlib.h>
#include <string.h>

#include "runtime/tests/math_cases.h"

#define EXPECT(graph, ...)                                                                         \
    expect_exactly(graph, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))
#define FLOATS(graph, shape, ...)                                                                  \
    graph_input(graph, (nn_tensor){NN_F32, shape}, (float[]){__VA_ARGS__})
#define WEIGHTS(graph, shape, ...)                                                                 \
    graph_constant(graph, (nn_tensor){NN_F32, shape}, (float[]){__VA_ARGS__})

static test_graph on_integers(int32_t code) {
    test_graph graph = graph_begin(0);
    nn_tensor like = {NN_I32, SHAPE(6)};
    uint32_t a = graph_input(&graph, like, (int32_t[]){5, -5, 5, 7, INT32_MIN, INT32_MAX});
    uint32_t b = graph_input(&graph, like, (int32_t[]){2, 2, -2, 0, -1, INT32_MAX});
    graph_result(&graph, code, OPERANDS(a, b, graph_int(&graph, 0)), like);
    return graph;
}

static void integer_division_floors_and_never_traps(void **state) {
    (void)state;
    test_graph graph = on_integers(ANEURALNETWORKS_DIV);
    EXPECT(&graph, 2, -3, -3, 0, INT32_MIN, 1);
}

static void integer_sums_and_products_wrap(void **state) {
    (void)state;
    test_graph graph = on_integers(ANEURALNETWORKS_ADD);
    EXPECT(&graph, 7, -3, 3, 7, INT32_MAX, -2);
    graph = on_integers(ANEURALNETWORKS_MUL);
    EXPECT(&graph, 10, -10, -10, 0, INT32_MIN, 1);
}

static test_graph search(int32_t code, int32_t type, int32_t axis) {
    const double values[] = {3, 9, 9, 1, 3, 0, 9, 0, 8, 0, 2, 9};
    int32_t data[NN_COUNT(values)];
    nn_tensor like = {type, SHAPE(3, 4), nn_type(type)->is_quantized, .data = data};
    for (size_t i = 0; i < NN_COUNT(values); i++) nn_store_raw(&like, i, values[i]);
    test_graph graph = graph_begin(0);
    graph_result(&graph, code, OPERANDS(graph_input(&graph, like, data), graph_int(&graph, axis)),
                 (nn_tensor){NN_I32});
    return graph;
}

static void searches_give_the_first_of_equal_extremes(void **state) {
    (void)state;
    const int32_t types[] = {NN_F32, NN_F16, NN_I32, NN_QU8, NN_QS8};
    for (size_t i = 0; i < NN_COUNT(types); i++) {
        test_graph graph = search(ANEURALNETWORKS_ARGMAX, types[i], -1);
        EXPECT(&graph, 1, 2, 3);
        graph = search(ANEURALNETWORKS_ARGMAX, types[i], 0);
        EXPECT(&graph, 2, 0, 0, 2);
        graph = search(ANEURALNETWORKS_ARGMIN, types[i], 1);
        EXPECT(&graph, 3, 1, 1);
        graph = search(ANEURALNETWORKS_ARGMIN, types[i], -2);
        EXPECT(&graph, 0, 1, 2, 1);
    }
}

static test_graph transposed_row(int32_t stride) {
    test_graph built = graph_begin(0), *graph = &built;
    graph->model->extended = false;
    graph_result(graph, ANEURALNETWORKS_TRANSPOSE_CONV_2D,
                 OPERANDS(FLOATS(graph, SHAPE(1, 1, 2, 1), 1, 2),
                          WEIGHTS(graph, SHAPE(1, 1, 3, 1), 1, 10, 100),
                          WEIGHTS(graph, SHAPE(1), 0),
                          graph_list(graph, OPERANDS(1, 1, 2 * stride, 1)),
                          graph_int(graph, ANEURALNETWORKS_PADDING_SAME), graph_int(graph, stride),
                          graph_int(graph, 1), graph_int(graph, 0), graph_bool(graph, false)),
                 (nn_tensor){NN_F32});
    return built;
}

static void same_padding_crops_the_end_of_a_transposed_convolution(void **state) {
    (void)state;
    test_graph graph = transposed_row(2);
    EXPECT(&graph, 1, 10, 102, 20);
}

static void a_stride_may_exceed_the_filter(void **state) {
    (void)state;
    test_graph built = transposed_row(4), *graph = &built;
    EXPECT(graph, 1, 10, 100, 0, 2, 20, 200, 0);

    for (int pools = 0; pools < 2; pools++) {
        built = graph_begin(0);
        uint32_t input = FLOATS(graph, SHAPE(1, 1, 7, 1), 1, 2, 3, 4, 5, 6, 7);
        uint32_t same = graph_int(graph, ANEURALNETWORKS_PADDING_SAME), none = graph_int(graph, 0);
        uint32_t stride = graph_int(graph, 4), two = graph_int(graph, 2);
        if (pools)
            graph_result(graph, ANEURALNETWORKS_AVERAGE_POOL_2D,
                         OPERANDS(input, same, stride, stride, two, two, none),
                         (nn_tensor){NN_F32});
        else
            graph_result(graph, ANEURALNETWORKS_CONV_2D,
                         OPERANDS(input, WEIGHTS(graph, SHAPE(1, 1, 2, 1), 0.5F, 0.5F),
                                  WEIGHTS(graph, SHAPE(1), 0), same, stride, stride, none),
                         (nn_tensor){NN_F32});
        EXPECT(graph, 1.5, 5.5);
    }
}

static void the_mean_of_70528_ones_is_1(void **state) {
    (void)state;
    for (size_t i = 0; i < 2 * (size_t)FLOAT_TYPES; i++) {
        nn_tensor like = {number_types[i / 2], SHAPE(1, 152, 464, 1), .data = calloc(70528, 4)};
        for (size_t j = 0; j < 70528; j++) nn_store(&like, j, 1);
        test_graph graph = graph_begin(0);
        uint32_t input = graph_input(&graph, like, like.data), one = graph_int(&graph, 1);
        uint32_t valid = graph_int(&graph, ANEURALNETWORKS_PADDING_VALID);
        if (i % 2)
            graph_result(&graph, ANEURALNETWORKS_MEAN,
                         OPERANDS(input, graph_list(&graph, OPERANDS(1, 2)), one), like);
        else
            graph_result(&graph, ANEURALNETWORKS_AVERAGE_POOL_2D,
                         OPERANDS(input, valid, one, one, graph_int(&graph, 464),
                                  graph_int(&graph, 152), graph_int(&graph, 0)),
                         like);
        free(like.data);
        EXPECT(&graph, 1);
    }
}

static void a_16_bit_sum_has_64_bits(void **state) {
    (void)state;
    test_graph built = graph_begin(0), *graph = &built;
    graph->model->extended = false;
    const int16_t lowest[] = {INT16_MIN, INT16_MIN, INT16_MIN, INT16_MIN};
    nn_tensor row = {NN_QS16, SHAPE(1, 4), 1};
    graph_result(
        graph, ANEURALNETWORKS_FULLY_CONNECTED,
        OPERANDS(graph_input(graph, row, lowest), graph_constant(graph, row, lowest),
                 graph_constant(graph, (nn_tensor){NN_I64, SHAPE(1)}, &(int64_t){1LL << 33}),
                 graph_int(graph, 0)),
        (nn_tensor){NN_QS16, {0}, 0x1p20F});
    EXPECT(graph, 0x3p32);
}

static void a_sum_of_bytes_may_pass_32_bits(void **state) {
    (void)state;
    enum { DEPTH = 1 << 17 };
    static int8_t lowest[DEPTH];
    memset(lowest, INT8_MIN, DEPTH);
    const nn_tensor output = {NN_QS8, {0}, 0x1p26F};
    /* By its depth alone, and by its bias. */
    for (uint32_t depth = DEPTH; depth >= DEPTH / 8; depth /= 8) {
        test_graph built = graph_begin(0), *graph = &built;
        nn_tensor row = {NN_QS8, SHAPE(1, depth), 1};
        int32_t bias = (int32_t)(DEPTH - depth) << 14;
        graph_result(graph, ANEURALNETWORKS_FULLY_CONNECTED,
                     OPERANDS(graph_input(graph, row, lowest), graph_constant(graph, row, lowest),
                              graph_constant(graph, (nn_tensor){NN_I32, SHAPE(1)}, &bias),
                              graph_int(graph, 0)),
                     output);
        EXPECT(graph, 0x1p31);
    }
    test_graph graph = graph_begin(0);
    graph_result(&graph, ANEURALNETWORKS_BATCH_MATMUL,
                 OPERANDS(graph_input(&graph, (nn_tensor){NN_QS8, SHAPE(1, DEPTH), 1}, lowest),
                          graph_input(&graph, (nn_tensor){NN_QS8, SHAPE(DEPTH, 1), 1}, lowest)),
                 output);
    EXPECT(&graph, 0x1p31);
}

static void a_long_sum_is_as_accurate_as_a_short_one(void **state) {
    (void)state;
    enum { TERMS = 1 << 18 };
    static float tenths[2 * TERMS];
    for (size_t i = 0; i < NN_COUNT(tenths); i++) tenths[i] = 0.1F;
    for (uint32_t axis = 0; axis < 2; axis++) {
        tenths[0] = axis ? INFINITY : 0.1F;
        test_graph graph = graph_begin(0);
        nn_tensor like = {NN_F32, axis ? SHAPE(2, TERMS) : SHAPE(TERMS, 2)};
        graph_result(&graph, ANEURALNETWORKS_REDUCE_SUM,
                     OPERANDS(graph_input(&graph, like, tenths), graph_list(&graph, OPERANDS(axis)),
                              graph_bool(&graph, false)),
                     like);
        expect_kernel(&graph, NN_F32, "reduce");
    }
}

static test_graph converted(int32_t code, nn_tensor like) {
    test_graph graph = graph_begin(0);
    graph_result(&graph, code,
                 OPERANDS(FLOATS(&graph, SHAPE(6), 0.5F, 1.5F, 2.9F, -1.9F, 3e9F, -3e9F)), like);
    return graph;
}

static void quantizing_rounds_to_even_and_casting_truncates(void **state) {
    (void)state;
    test_graph graph = converted(ANEURALNETWORKS_QUANTIZE, (nn_tensor){NN_QS8, {0}, 1, 1});
    EXPECT(&graph, 0, 2, 3, -2, 126, -129);
    graph = converted(ANEURALNETWORKS_CAST, (nn_tensor){NN_I32});
    EXPECT(&graph, 0, 1, 2, -1, INT32_MAX, INT32_MIN);
    graph = converted(ANEURALNETWORKS_CAST, (nn_tensor){NN_QU8, {0}, 1});
    EXPECT(&graph, 0, 1, 2, 0, 255, 0);
}

static void three_planes_interleave_into_pixels(void **state) {
    (void)state;
    test_graph graph = graph_begin(0);
    uint32_t planes = FLOATS(&graph, SHAPE(1, 3, 2, 2), 0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23);
    graph_result(&graph, ANEURALNETWORKS_TRANSPOSE,
                 OPERANDS(planes, graph_list(&graph, OPERANDS(0, 2, 3, 1))), (nn_tensor){NN_F32});
    EXPECT(&graph, 0, 10, 20, 1, 11, 21, 2, 12, 22, 3, 13, 23);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_division_floors_and_never_traps),
        cmocka_unit_test(integer_sums_and_products_wrap),
        cmocka_unit_test(searches_give_the_first_of_equal_extremes),
        cmocka_unit_test(same_padding_crops_the_end_of_a_transposed_convolution),
        cmocka_unit_test(a_stride_may_exceed_the_filter),
        cmocka_unit_test(the_mean_of_70528_ones_is_1),
        cmocka_unit_test(a_16_bit_sum_has_64_bits),
        cmocka_unit_test(a_sum_of_bytes_may_pass_32_bits),
        cmocka_unit_test(a_long_sum_is_as_accurate_as_a_short_one),
        cmocka_unit_test(quantizing_rounds_to_even_and_casting_truncates),
        cmocka_unit_test(three_planes_interleave_into_pixels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
