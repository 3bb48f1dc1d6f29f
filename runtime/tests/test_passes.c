/* Each graph pass fires where it should, and changes no result. */
#include <string.h>

#include "runtime/tests/layer_builder.h"

#define CONV ANEURALNETWORKS_CONV_2D
#define DEPTHWISE ANEURALNETWORKS_DEPTHWISE_CONV_2D
#define SAME_3X3 {3, 3}, .padding = {1, 1, 1, 1}

static uint32_t unary(test_graph *graph, number_format format, int32_t code, uint32_t input) {
    return graph_operation(graph, code, OPERANDS(input), tensor_of(format, (nn_shape){0}));
}

static uint32_t binary(test_graph *graph, number_format format, int32_t code, uint32_t a,
                       uint32_t b) {
    return graph_operation(graph, code, OPERANDS(a, b, graph_int(graph, 0)),
                           tensor_of(format, (nn_shape){0}));
}

static uint32_t with_list(test_graph *graph, number_format format, int32_t code, uint32_t input,
                          nn_shape shape, const int32_t *list) {
    return graph_operation(graph, code,
                           OPERANDS(input, graph_constant(graph, (nn_tensor){NN_I32, shape}, list)),
                           tensor_of(format, (nn_shape){0}));
}

static size_t occurrences(const char *text, const char *word) {
    size_t count = 0;
    for (; (text = strstr(text, word)); text++) count++;
    return count;
}

/* Ends the graph, and gives what its plan is like. */
static test_result check(test_graph *graph, number_format format, const char *step,
                         size_t step_count) {
    graph_expect_agreement(graph, tolerance_of(format), step);
    test_result result = graph_run(graph, NULL, (nn_compile_options){0});
    if (occurrences(result.steps, "\n") != step_count)
        fail_msg("not %zu steps:\n%s", step_count, result.steps);
    result_free(&result);
    graph_end(graph);
    return result;
}

static void padding_and_activation_join_a_convolution(void **state) {
    (void)state;
    for (number_format format = FLOATS; format <= SIGNED_BYTES; format++) {
        test_graph graph = graph_begin(format);
        uint32_t x = graph_input(&graph, tensor_of(format, SHAPE(2, 6, 7, 5)), NULL);
        x = with_list(&graph, format, ANEURALNETWORKS_PAD, x, SHAPE(4, 2),
                      (int32_t[]){0, 0, 1, 2, 3, 0, 0, 0});
        x = add_layer(&graph, format, x, 5, (test_layer){CONV, 9, {3, 3}, {2, 1}});
        graph_output(&graph, unary(&graph, format, ANEURALNETWORKS_RELU1, x));
        check(&graph, format, "PAD+CONV_2D+RELU1", 1);
    }
}

static uint32_t swish(test_graph *graph, number_format format, uint32_t x) {
    return binary(graph, format, ANEURALNETWORKS_MUL, x,
                  unary(graph, format, ANEURALNETWORKS_LOGISTIC, x));
}

static void swish_is_one_step(void **state) {
    (void)state;
    for (number_format format = FLOATS; format <= SIGNED_BYTES; format++) {
        test_graph graph = graph_begin(format);
        uint32_t x = graph_input(&graph, tensor_of(format, SHAPE(1, 9, 7, 21)), NULL);
        x = add_layer(&graph, format, swish(&graph, format, x), 21,
                      (test_layer){DEPTHWISE, 21, SAME_3X3});
        graph_output(
            &graph, add_layer(&graph, format, swish(&graph, format, x), 21, (test_layer){CONV, 5}));
        check(&graph, format, "LOGISTIC+MUL", 4);
    }
}

static void a_chain_from_bytes_to_bytes_is_one_table(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(SIGNED_BYTES, SHAPE(40, 50)), NULL);
    uint32_t real = unary(&graph, FLOATS, ANEURALNETWORKS_DEQUANTIZE, x);
    uint32_t y = binary(&graph, FLOATS, ANEURALNETWORKS_MUL,
                        unary(&graph, FLOATS, ANEURALNETWORKS_SIN, real),
                        graph_constant(&graph, tensor_of(FLOATS, SHAPE(1, 1, 1)), NULL));
    y = binary(&graph, FLOATS, ANEURALNETWORKS_ADD, y, real);
    graph_output(&graph, unary(&graph, UNSIGNED_BYTES, ANEURALNETWORKS_QUANTIZE, y));
    check(&graph, UNSIGNED_BYTES, "QUANTIZE q8_table", 1);
}

static void a_chain_ends_where_other_data_joins(void **state) {
    (void)state;
    for (int is_constant = 0; is_constant <= 1; is_constant++) {
        test_graph graph = graph_begin(1);
        nn_tensor like = tensor_of(SIGNED_BYTES, SHAPE(300));
        uint32_t x = swish(&graph, SIGNED_BYTES, graph_input(&graph, like, NULL));
        x = binary(&graph, SIGNED_BYTES, ANEURALNETWORKS_ADD, x,
                   (is_constant ? graph_constant : graph_input)(&graph, like, NULL));
        graph_output(&graph, swish(&graph, SIGNED_BYTES, x));
        check(&graph, SIGNED_BYTES, "ADD q8_binary", 3);
    }
}

static void only_a_positive_factor_joins_a_softmax(void **state) {
    (void)state;
    for (int is_positive = 0; is_positive <= 1; is_positive++) {
        test_graph graph = graph_begin(1);
        float factor = is_positive ? 3 : -3;
        uint32_t x = binary(&graph, FLOATS, ANEURALNETWORKS_MUL,
                            graph_input(&graph, tensor_of(FLOATS, SHAPE(5, 23)), NULL),
                            graph_constant(&graph, tensor_of(FLOATS, SHAPE(1)), &factor));
        graph_output(&graph, graph_operation(&graph, ANEURALNETWORKS_SOFTMAX,
                                             OPERANDS(x, graph_float(&graph, 0.5F)),
                                             tensor_of(FLOATS, (nn_shape){0})));
        check(&graph, FLOATS, "SOFTMAX", is_positive ? 1 : 2);
    }
}

static void stored_weights_widen_exactly(void **state) {
    (void)state;
    static const float scales[] = {0.3F, 7e-3F, 11};
    static const int32_t zero_points[] = {0, 255, 99}, zeros[3];
    const nn_shape shape = SHAPE(3, 3, 19, 3);
    const nn_tensor kinds[] = {
        {NN_F16, shape},
        {NN_QU8, shape, 0.7F, 3},
        {NN_QS8, shape, 0.1F, -100},
        {NN_QS8_CHANNELS, shape, .channels = &(nn_channel_quantization){0, 3, scales, zeros}},
        {NN_QS8_CHANNELS, shape, .channels = &(nn_channel_quantization){3, 3, scales, zeros}},
        {NN_QU8_CHANNELS, shape,
         .channels = &(nn_channel_quantization){1, 3, scales, zero_points}}};
    for (size_t i = 0; i < NN_COUNT(kinds); i++) {
        test_graph graph = graph_begin(i);
        graph_output(&graph,
                     unary(&graph, FLOATS, i ? ANEURALNETWORKS_DEQUANTIZE : ANEURALNETWORKS_CAST,
                           graph_constant(&graph, kinds[i], NULL)));
        graph_expect_agreement(&graph, 0, "copy");
        graph_end(&graph);
    }
}

static void a_result_with_other_readers_is_kept(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, SHAPE(1, 4, 4, 6)), NULL);
    uint32_t sum = add_layer(&graph, FLOATS, x, 6, (test_layer){CONV, 6});
    graph_output(&graph, sum);
    graph_output(&graph, binary(&graph, FLOATS, ANEURALNETWORKS_ADD,
                                unary(&graph, FLOATS, ANEURALNETWORKS_RELU, sum), sum));
    check(&graph, FLOATS, "CONV_2D f32", 3);
}

static void a_pytorch_graph_runs_in_nhwc_with_everything_fused(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, SHAPE(2, 3, 9, 8)), NULL);
    x = add_layer(&graph, FLOATS, x, 3, (test_layer){CONV, 10, SAME_3X3, .nchw = true});
    x = binary(&graph, FLOATS, ANEURALNETWORKS_MUL, x,
               graph_constant(&graph, tensor_of(FLOATS, SHAPE(10, 1, 1)), NULL));
    x = binary(&graph, FLOATS, ANEURALNETWORKS_ADD, x,
               graph_constant(&graph, tensor_of(FLOATS, SHAPE(1, 10, 1, 1)), NULL));
    x = unary(&graph, FLOATS, ANEURALNETWORKS_RELU6, x);
    uint32_t branch =
        add_layer(&graph, FLOATS, x, 10, (test_layer){CONV, 10, SAME_3X3, .nchw = true});
    x = unary(&graph, FLOATS, ANEURALNETWORKS_RELU,
              binary(&graph, FLOATS, ANEURALNETWORKS_ADD, branch, x));
    uint32_t axes = graph_constant(&graph, (nn_tensor){NN_I32, SHAPE(2)}, (int32_t[]){2, -1});
    graph_output(&graph, graph_operation(&graph, ANEURALNETWORKS_MEAN,
                                         OPERANDS(x, axes, graph_int(&graph, 1)),
                                         tensor_of(FLOATS, (nn_shape){0})));
    test_result plan = check(&graph, FLOATS, "CONV_2D+MUL+ADD+RELU6", 4);
    assert_int_equal(occurrences(plan.steps, "TRANSPOSE"), 1);
    assert_int_equal(occurrences(plan.steps, "CONV_2D+ADD+RELU "), 1);
}

static void a_block_keeps_its_wide_tensors_out_of_the_arena(void **state) {
    (void)state;
    for (number_format format = FLOATS; format <= SIGNED_BYTES; format++) {
        uint32_t stride = format == FLOATS ? 2 : 1, dilation = format == SIGNED_BYTES ? 2 : 1,
                 wide = 104;
        test_graph graph = graph_begin(format);
        uint32_t x = graph_input(&graph, tensor_of(format, SHAPE(1, 47, 45, 3)), NULL);
        x = add_layer(&graph, format, x, 3,
                      (test_layer){CONV, wide, .activation = ANEURALNETWORKS_FUSED_RELU6});
        x = add_layer(&graph, format, x, wide,
                      (test_layer){DEPTHWISE,
                                   wide,
                                   {3, 3},
                                   {stride, stride},
                                   {dilation, dilation},
                                   .padding = {1, 2, 2, 1}});
        graph_output(&graph, add_layer(&graph, format, x, wide, (test_layer){CONV, 5}));
        assert_int_equal(
            check(&graph, format, "CONV_2D+DEPTHWISE_CONV_2D+CONV_2D", 1).report.arena_bytes, 0);
    }
}

static void transpositions_fold_into_a_batched_product(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t q = graph_input(&graph, tensor_of(FLOATS, SHAPE(2, 7, 3, 5)), NULL),
             k = graph_input(&graph, tensor_of(FLOATS, SHAPE(2, 9, 3, 5)), NULL);
    q = with_list(&graph, FLOATS, ANEURALNETWORKS_TRANSPOSE, q, SHAPE(4), (int32_t[]){0, 2, 1, 3});
    k = with_list(&graph, FLOATS, ANEURALNETWORKS_TRANSPOSE, k, SHAPE(4), (int32_t[]){0, 2, 3, 1});
    uint32_t scores = graph_operation(&graph, ANEURALNETWORKS_BATCH_MATMUL, OPERANDS(q, k),
                                      tensor_of(FLOATS, (nn_shape){0}));
    graph_output(&graph, with_list(&graph, FLOATS, ANEURALNETWORKS_TRANSPOSE, scores, SHAPE(4),
                                   (int32_t[]){0, 2, 1, 3}));
    check(&graph, FLOATS, "BATCH_MATMUL+TRANSPOSE", 1);
}

static void constants_fold_and_views_cost_nothing(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, SHAPE(4, 6)), NULL);
    uint32_t constant = unary(&graph, FLOATS, ANEURALNETWORKS_EXP,
                              graph_constant(&graph, tensor_of(FLOATS, SHAPE(3)), NULL));
    x = with_list(&graph, FLOATS, ANEURALNETWORKS_RESHAPE, x, SHAPE(2), (int32_t[]){-1, 3});
    x = binary(&graph, FLOATS, ANEURALNETWORKS_ADD, x, constant);
    graph_output(&graph,
                 with_list(&graph, FLOATS, ANEURALNETWORKS_RESHAPE, x, SHAPE(1), (int32_t[]){24}));
    assert_int_equal(check(&graph, FLOATS, "ADD", 1).report.arena_bytes, 0);
}

static void layers_with_one_filter_share_its_packed_form(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, SHAPE(2, 64)), NULL);
    uint32_t filter = graph_constant(&graph, (nn_tensor){NN_F32, SHAPE(64, 64), 0.1F}, NULL);
    uint32_t bias = graph_constant(&graph, tensor_of(FLOATS, SHAPE(64)), NULL);
    for (int i = 0; i < 10; i++)
        x = graph_operation(&graph, ANEURALNETWORKS_FULLY_CONNECTED,
                            OPERANDS(x, filter, bias, graph_int(&graph, 0)),
                            tensor_of(FLOATS, (nn_shape){0}));
    graph_output(&graph, x);
    assert_int_equal(check(&graph, FLOATS, "gemm", 10).report.weight_bytes,
                     65 * 64 * sizeof(float));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(padding_and_activation_join_a_convolution),
        cmocka_unit_test(swish_is_one_step),
        cmocka_unit_test(stored_weights_widen_exactly),
        cmocka_unit_test(a_chain_from_bytes_to_bytes_is_one_table),
        cmocka_unit_test(a_chain_ends_where_other_data_joins),
        cmocka_unit_test(only_a_positive_factor_joins_a_softmax),
        cmocka_unit_test(a_result_with_other_readers_is_kept),
        cmocka_unit_test(a_pytorch_graph_runs_in_nhwc_with_everything_fused),
        cmocka_unit_test(a_block_keeps_its_wide_tensors_out_of_the_arena),
        cmocka_unit_test(transpositions_fold_into_a_batched_product),
        cmocka_unit_test(constants_fold_and_views_cost_nothing),
        cmocka_unit_test(layers_with_one_filter_share_its_packed_form),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
