/* Pools, resizes and rearrangements against the reference code, on every instruction set. */
#include "runtime/tests/math_cases.h"

static uint32_t random_int(test_graph *graph, int32_t least, int32_t most) {
    return graph_int(graph, least + (int32_t)graph_random(graph, most - least + 1));
}

static void check_pools(uint64_t seed, int32_t type, nn_shape shape, int32_t filter) {
    const int32_t codes[] = {ANEURALNETWORKS_AVERAGE_POOL_2D, ANEURALNETWORKS_MAX_POOL_2D,
                             ANEURALNETWORKS_L2_POOL_2D};
    test_graph built = graph_begin(seed), *graph = &built;
    nn_tensor like = numbers(graph, type, shape, 7);
    uint32_t input = graph_input(graph, like, NULL), side = graph_int(graph, filter);
    for (size_t i = 0; i < (nn_type(type)->is_float ? 3 : 2); i++) {
        uint32_t left = random_int(graph, 0, 2), right = random_int(graph, 0, 2);
        uint32_t top = random_int(graph, 0, 2), stride = random_int(graph, 1, 4);
        uint32_t activation = random_int(graph, 0, 3), two = graph_int(graph, 2);
        graph_result(graph, codes[i],
                     OPERANDS(input, left, right, top, left, stride, two, side, side, activation),
                     like);
        uint32_t same = graph_int(graph, ANEURALNETWORKS_PADDING_SAME);
        graph_result(graph, codes[i],
                     OPERANDS(input, same, two, stride, two, side, activation,
                              graph_bool(graph, seed % 5 == 0)),
                     like);
    }
    expect_kernel(graph, type, "_pool_");
}

static void pools_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) check_pools(turn, type, SHAPE(2, 4, 6, size), 3);
    for (size_t i = 0; i < ALL_TYPES; i++)
        check_pools(i + 1, number_types[i], SHAPE(1, 21, 23, 19), 9);
}

static uint32_t add_resize(test_graph *graph, int32_t code, uint32_t input, nn_tensor like,
                           int32_t width, int32_t height, int mode) {
    return graph_operation(graph, code,
                           OPERANDS(input, graph_int(graph, width), graph_int(graph, height),
                                    graph_bool(graph, mode == 3), graph_bool(graph, mode == 1),
                                    graph_bool(graph, mode == 2)),
                           of_any_shape(like));
}

static void resizes_are_exact_at_every_size(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        test_graph graph = graph_begin(turn);
        nn_tensor like = numbers(&graph, type, SHAPE(2, 3, 4, size), 5);
        uint32_t input = graph_input(&graph, like, NULL);
        for (int i = 0; i < 8; i++) {
            int32_t code =
                i % 2 ? ANEURALNETWORKS_RESIZE_BILINEAR : ANEURALNETWORKS_RESIZE_NEAREST_NEIGHBOR;
            int32_t width = 1 + (int32_t)graph_random(&graph, 9);
            int32_t height = 1 + (int32_t)graph_random(&graph, 7);
            graph_output(&graph, add_resize(&graph, code, input, like, width, height, i / 2));
        }
        graph_expect_agreement(&graph, 0, "_bilinear_");
        graph_end(&graph);
    }
}

static void check_resized_search(uint64_t seed, int32_t type, uint32_t channels, int32_t width,
                                 int32_t height) {
    test_graph graph = graph_begin(seed);
    nn_tensor like = numbers(&graph, type, SHAPE(2, 3, 5, channels), 5);
    uint32_t resized =
        add_resize(&graph, ANEURALNETWORKS_RESIZE_BILINEAR, graph_input(&graph, like, NULL), like,
                   width, height, (int)(seed % 3));
    graph_result(&graph, ANEURALNETWORKS_ARGMAX, OPERANDS(resized, graph_int(&graph, -1)),
                 (nn_tensor){NN_I32});
    expect_kernel(&graph, type, "RESIZE_BILINEAR+ARGMAX");
}

static void a_resize_and_its_argmax_become_one_step(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES)
    check_resized_search(turn, type, size % 23 + 1, (int32_t)size + 7, 5);
    for (size_t i = 0; i < ALL_TYPES; i++) check_resized_search(i, number_types[i], 21, 65, 33);
}

static void check_rearrangements(int32_t type, nn_shape shape) {
    test_graph built = graph_begin(0), *graph = &built;
    nn_tensor like = numbers(graph, type, shape, 1);
    uint32_t a = graph_input(graph, like, NULL), b = graph_input(graph, like, NULL);
    const nn_index_list orders[] = {OPERANDS(0, 3, 1, 2), OPERANDS(0, 2, 3, 1),
                                    OPERANDS(1, 0, 2, 3)};
    for (size_t i = 0; i < NN_COUNT(orders); i++) {
        graph_result(graph, ANEURALNETWORKS_TRANSPOSE, OPERANDS(a, graph_list(graph, orders[i])),
                     like);
        graph_result(graph, ANEURALNETWORKS_CONCATENATION,
                     OPERANDS(a, b, a, graph_int(graph, i ? 2 * (int32_t)i - 1 : 0)), like);
    }
    uint32_t paddings = graph_constant(graph, (nn_tensor){NN_I32, SHAPE(4, 2)},
                                       (int32_t[]){0, 1, 9, 2, 0, 0, 1, 3});
    uint32_t value = nn_type(type)->is_float ? graph_real(graph, type, 1.5F) : graph_int(graph, 9);
    graph_result(graph, ANEURALNETWORKS_PAD, OPERANDS(a, paddings), like);
    graph_result(graph, ANEURALNETWORKS_PAD_V2, OPERANDS(b, paddings, value), like);
    graph_expect_agreement(graph, 0, "strided_copy");
    graph_end(graph);
}

static void rearrangements_are_exact_however_they_are_shared_out(void **state) {
    (void)state;
    for (size_t i = 0; i < ALL_TYPES; i++) {
        check_rearrangements(number_types[i], SHAPE(2, 3, 1, 5));
        check_rearrangements(number_types[i], SHAPE(1, 37, 41, 43));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pools_at_every_size),
        cmocka_unit_test(resizes_are_exact_at_every_size),
        cmocka_unit_test(a_resize_and_its_argmax_become_one_step),
        cmocka_unit_test(rearrangements_are_exact_however_they_are_shared_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
