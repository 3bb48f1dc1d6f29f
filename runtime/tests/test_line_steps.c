/* The steps that normalize, rank, pick and count, against the reference code on every instruction
 * set. */
#include "runtime/tests/math_cases.h"
#include "runtime/tests/operation_checks.h"

static void finish(test_graph *graph, int32_t code, nn_index_list inputs, const nn_tensor *outputs,
                   size_t count) {
    nn_error error;
    if (graph_finish_with(graph, code, inputs, outputs, count, &error))
        fail_msg("%s", error.message);
}

static void lines_are_scaled_to_unit_length(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        test_graph graph = graph_begin(turn);
        uint32_t input = graph_input(&graph, numbers(&graph, type, SHAPE(2, 3, size), 5), NULL);
        for (int axis = 0; axis < 3; axis++)
            graph_result(&graph, ANEURALNETWORKS_L2_NORMALIZATION,
                         OPERANDS(input, graph_int(&graph, axis)),
                         numbers(&graph, type, SHAPE(1), 1));
        graph_result(&graph, ANEURALNETWORKS_L2_NORMALIZATION,
                     OPERANDS(input, graph_int(&graph, 1), graph_float(&graph, 4)),
                     numbers(&graph, type, SHAPE(1), 1));
        expect_kernel(&graph, type, "_norm_");
    }
}

static void lengths_outside_fp32_do_no_harm(void **state) {
    (void)state;
    test_graph graph = graph_begin(0);
    uint32_t input = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(5, 2)},
                                 FLOATS(0, 0, 3e30F, 4e30F, 3e-40F, 0, INFINITY, 1, NAN, 1));
    graph_result(&graph, ANEURALNETWORKS_L2_NORMALIZATION, OPERANDS(input), (nn_tensor){NN_F32});
    expect_kernel(&graph, NN_F32, "_norm_");
}

static void images_are_normalized_in_either_layout(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(FLOAT_TYPES) {
        test_graph graph = graph_begin(turn);
        nn_tensor like = numbers(&graph, type, SHAPE(2, 5, 7, size), 5);
        uint32_t input = graph_input(&graph, like, NULL), half = graph_real(&graph, type, 0.5F);
        for (int nchw = 0; nchw < 2; nchw++) {
            graph_result(&graph, ANEURALNETWORKS_INSTANCE_NORMALIZATION,
                         OPERANDS(input, graph_real(&graph, type, 2), half,
                                  graph_real(&graph, type, 0.001F), graph_bool(&graph, nchw)),
                         like);
            graph_result(&graph, ANEURALNETWORKS_LOCAL_RESPONSE_NORMALIZATION,
                         OPERANDS(input, graph_int(&graph, size % 7),
                                  graph_real(&graph, type, 1.5F), half,
                                  graph_real(&graph, type, FLOATS(0.5F, 0.75F, 1.25F)[size % 3]),
                                  graph_int(&graph, nchw ? 1 : 3)),
                         like);
        }
        expect_kernel(&graph, type, "_response_");
    }
}

static void check_top_k(test_graph *graph, nn_tensor like, const void *data, int32_t k,
                        size_t variation) {
    uint32_t inputs[] = {graph_input(graph, like, data), graph_int(graph, k),
                         graph_int(graph, variation % 4 == 3 ? 0 : -1),
                         graph_bool(graph, variation % 4 == 2)};
    bool is_plain = variation % 4 == 0;
    finish(graph, is_plain ? ANEURALNETWORKS_TOPK_V2 : NNAPID_TOPK,
           (nn_index_list){inputs, is_plain ? 2 : 4},
           LIKE(of_any_shape(like), {is_plain ? NN_I32 : NN_I64}));
    graph_expect_agreement(graph, 0, "top_k");
    graph_end(graph);
}

static void ties_and_odd_numbers_rank_as_in_the_reference(void **state) {
    (void)state;
    const int32_t types[] = {NN_F32, NN_F16, NN_QU8, NN_QS8, NN_QS16, NN_I32};
    for (size_t turn = 0; turn < 4 * NN_COUNT(types); turn++) {
        test_graph graph = graph_begin(turn);
        check_top_k(&graph, numbers(&graph, types[turn / 4], SHAPE(9, 1021), 3), NULL,
                    1 + (int32_t)turn % 9, turn);
    }
    for (size_t turn = 0; turn < 48; turn++) {
        test_graph graph = graph_begin(turn);
        float values[40 * 70];
        for (size_t i = 0; i < NN_COUNT(values); i++)
            values[i] = FLOATS(-INFINITY, 0, -0.F, INFINITY, NAN,
                               1)[(turn / 4 + graph_random(&graph, 40) / 17) % 6];
        check_top_k(&graph, (nn_tensor){NN_F32, SHAPE(40, 70)}, values,
                    1 + (int32_t)graph_random(&graph, 40), turn);
    }
}

static void detectors_keep_the_same_boxes(void **state) {
    (void)state;
    enum { ANCHORS = 400, CLASSES = 21 };
    static float scores[2 * ANCHORS * CLASSES], anchors[4 * ANCHORS];
    for (uint32_t turn = 0; turn < 12; turn++) {
        test_graph built = graph_begin(turn), *graph = &built;
        for (size_t i = 0; i < NN_COUNT(scores); i++)
            scores[i] =
                graph_random(graph, 300) ? (float)graph_random(graph, 200) / 100 - 1.5F : NAN;
        for (size_t i = 0; i < NN_COUNT(anchors); i++)
            anchors[i] = 0.2F + (float)graph_random(graph, 50) / 100;
        uint32_t ten = graph_float(graph, 10), five = graph_float(graph, 5);
        finish(graph, ANEURALNETWORKS_DETECTION_POSTPROCESSING,
               OPERANDS(
                   graph_input(graph, (nn_tensor){NN_F32, SHAPE(2, ANCHORS, CLASSES)}, scores),
                   graph_input(graph, (nn_tensor){NN_F32, SHAPE(2, ANCHORS, 4)}, NULL),
                   graph_constant(graph, (nn_tensor){NN_F32, SHAPE(ANCHORS, 4)}, anchors), ten, ten,
                   five, five, graph_bool(graph, turn % 2), graph_int(graph, turn < 6 ? 10 : 500),
                   graph_int(graph, 1 + (int32_t)turn % 3), graph_int(graph, 30),
                   graph_float(graph, FLOATS(-2, 0, 0.49F)[turn % 3]), graph_float(graph, 0.4F),
                   graph_bool(graph, false), graph_bool(graph, turn / 2 % 2)),
               LIKE({NN_F32}, {NN_F32}, {NN_I32}, {NN_I32}));
        graph_expect_agreement(graph, 0, "_detection_");
        graph_end(graph);
    }
}

static void long_gathers_are_shared_out(void **state) {
    (void)state;
    int64_t indexes[2 * 501];
    for (int32_t turn = 0; turn < 4; turn++) {
        test_graph graph = graph_begin((uint64_t)turn);
        for (size_t i = 0; i < NN_COUNT(indexes); i++)
            indexes[i] = (int64_t)graph_random(&graph, 41) - 2;
        nn_tensor like = {NN_F32, SHAPE(2, 3, 37, turn < 2 ? 1 : 33)};
        graph_result(
            &graph, ANEURALNETWORKS_GATHER,
            OPERANDS(graph_input(&graph, like, NULL), graph_int(&graph, 2),
                     graph_input(&graph, (nn_tensor){NN_I64, SHAPE(2, 501)}, indexes),
                     graph_int(&graph, turn % 2),
                     graph_int(&graph, turn % 2 ? NNAPID_INDEX_CLAMPED : NNAPID_INDEX_SKIPPED)),
            like);
        expect_kernel(&graph, NN_F32, "gather");
    }
}

/* Every pair of the numbers at which integer arithmetic goes wrong. */
static void integer_steps_wrap_and_round_as_the_reference_does(void **state) {
    (void)state;
    const int32_t codes[] = {NNAPID_FLOOR_DIV,    NNAPID_TRUNCATE_DIV,       NNAPID_FLOOR_MOD,
                             NNAPID_TRUNCATE_MOD, NNAPID_SQUARED_DIFFERENCE, NNAPID_BITWISE_AND,
                             NNAPID_BITWISE_OR,   NNAPID_BITWISE_XOR};
    const int32_t narrow[] = {INT32_MIN, INT32_MIN + 1, -7,       -2, -1, 0, 1, 2, 3,
                              46341,     INT32_MAX - 1, INT32_MAX};
    const int64_t wide[] = {INT64_MIN, INT64_MIN + 1, -7,       -2, -1, 0, 1, 2, 3,
                            46341,     INT64_MAX - 1, INT64_MAX};
    for (int turn = 0; turn < 6; turn++) {
        test_graph graph = graph_begin(0);
        int32_t type = turn % 2 ? NN_I64 : NN_I32;
        const void *data = turn % 2 ? (const void *)wide : narrow;
        uint32_t a = graph_input(&graph, (nn_tensor){type, SHAPE(NN_COUNT(wide), 1)}, data);
        uint32_t b = graph_input(&graph, (nn_tensor){type, SHAPE(NN_COUNT(wide))}, data);
        for (size_t i = 0; turn < 2 && i < NN_COUNT(codes); i++)
            graph_result(&graph, codes[i], OPERANDS(a, b), (nn_tensor){type});
        if (turn >= 2) {
            uint32_t quotients =
                graph_operation(&graph, ANEURALNETWORKS_DIV, OPERANDS(b, a, graph_int(&graph, 0)),
                                (nn_tensor){type});
            uint32_t axes = INT_LIST(&graph, turn / 4), keeps = graph_bool(&graph, false);
            graph_result(&graph, ANEURALNETWORKS_ABS, OPERANDS(quotients), (nn_tensor){type});
            graph_result(&graph, ANEURALNETWORKS_NEG, OPERANDS(quotients), (nn_tensor){type});
            graph_result(&graph, ANEURALNETWORKS_REDUCE_SUM, OPERANDS(quotients, axes, keeps),
                         (nn_tensor){type});
            graph_result(&graph, ANEURALNETWORKS_REDUCE_MAX, OPERANDS(quotients, axes, keeps),
                         (nn_tensor){type});
            graph_result(&graph, ANEURALNETWORKS_REDUCE_MIN, OPERANDS(quotients, axes, keeps),
                         (nn_tensor){type});
        }
        expect_kernel(&graph, type, "_binary");
    }
}

static void searches_give_64_bit_indexes(void **state) {
    (void)state;
    EACH_TYPE_AND_SIZE(ALL_TYPES) {
        test_graph graph = graph_begin(turn);
        nn_tensor like = numbers(&graph, type, SHAPE(1, 3, size, 5), 2);
        uint32_t input = graph_input(&graph, like, NULL);
        graph_result(&graph, ANEURALNETWORKS_ARGMIN,
                     OPERANDS(input, graph_int(&graph, 1 + size % 3)), (nn_tensor){NN_I64});
        if (nn_type(type)->is_quantized) {
            uint32_t resized = graph_operation(
                &graph, ANEURALNETWORKS_RESIZE_BILINEAR,
                OPERANDS(input, graph_int(&graph, 19), graph_int(&graph, 7)), of_any_shape(like));
            graph_result(&graph, ANEURALNETWORKS_ARGMAX, OPERANDS(resized, graph_int(&graph, 3)),
                         (nn_tensor){NN_I64});
        }
        expect_kernel(&graph, type, nn_type(type)->is_quantized ? "bilinear_search" : "_search_");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_scaled_to_unit_length),
        cmocka_unit_test(lengths_outside_fp32_do_no_harm),
        cmocka_unit_test(images_are_normalized_in_either_layout),
        cmocka_unit_test(ties_and_odd_numbers_rank_as_in_the_reference),
        cmocka_unit_test(detectors_keep_the_same_boxes),
        cmocka_unit_test(long_gathers_are_shared_out),
        cmocka_unit_test(integer_steps_wrap_and_round_as_the_reference_does),
        cmocka_unit_test(searches_give_64_bit_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
