/* What the specification forbids of arithmetic operations is refused, in words that say why. */
#include <string.h>

#include "runtime/ops/table.h"
#include "runtime/tests/math_cases.h"

static test_graph graph;

#define INT(value) graph_int(&graph, value)
#define BOOL(value) graph_bool(&graph, value)
#define REAL(value) graph_float(&graph, value)
#define LIST(...) graph_list(&graph, OPERANDS(__VA_ARGS__))
#define INPUT(...) graph_input(&graph, (nn_tensor){__VA_ARGS__}, NULL)
#define FLOATS(...) INPUT(NN_F32, SHAPE(__VA_ARGS__))
#define BYTES(...) INPUT(NN_QU8, SHAPE(__VA_ARGS__), 0.5F)
#define TO_FLOATS ((nn_tensor){NN_F32})
#define TO_BYTES(scale) ((nn_tensor){NN_QU8, {0}, scale})
#define SAME INT(ANEURALNETWORKS_PADDING_SAME)
#define VALID INT(ANEURALNETWORKS_PADDING_VALID)

static void expect_refusal(const char *words, int32_t code, nn_tensor like, nn_index_list inputs) {
    const nn_definition *definition = nn_find_operation(code);
    uint32_t output = graph_operand(&graph, like);
    test_result result = {0};
    result.code = nn_model_add_operation(graph.model, definition, inputs.count, inputs.items, 1,
                                         &output, &result.error);
    if (!result.code) {
        graph_output(&graph, output);
        result = graph_run(&graph, NULL, (nn_compile_options){0});
    }
    const char *message = result.code ? result.error.message : "success";
    if (!strstr(message, words) || !strstr(message, definition->name))
        fail_msg("%s: expected \"%s\", but got \"%s\"", definition->name, words, message);
    assert_int_equal(result.code, ANEURALNETWORKS_BAD_DATA);
    result_free(&result);
    graph_end(&graph);
}

#define REFUSES(words, name, output, ...)                                                          \
    do {                                                                                           \
        graph = graph_begin(0);                                                                    \
        graph.model->extended = false;                                                             \
        expect_refusal(words, ANEURALNETWORKS_##name, output, OPERANDS(__VA_ARGS__));              \
    } while (0)

#define CONVOLVED FLOATS(1, 4, 4, 2), FLOATS(3, 3, 3, 2), FLOATS(3)

static void convolution_parameters(void **state) {
    (void)state;
    REFUSES("(stride_width) must be at least 1, not 0", CONV_2D, TO_FLOATS, CONVOLVED, SAME, INT(0),
            INT(1), INT(0));
    REFUSES("(padding) must be PADDING_SAME", CONV_2D, TO_FLOATS, CONVOLVED, INT(3), INT(1), INT(1),
            INT(0));
    REFUSES("(activation) must be a FuseCode", CONV_2D, TO_FLOATS, CONVOLVED, SAME, INT(1), INT(1),
            INT(4));
    REFUSES("(padding_top) must be at least 0, not -1", CONV_2D, TO_FLOATS, CONVOLVED, INT(0),
            INT(0), INT(-1), INT(0), INT(1), INT(1), INT(0));
    REFUSES("padded width of 4, less than the filter's 5", CONV_2D, TO_FLOATS, CONVOLVED, VALID,
            INT(1), INT(1), INT(0), BOOL(false), INT(2), INT(1));
    REFUSES("is too large", CONV_2D, TO_FLOATS, CONVOLVED, SAME, INT(1), INT(1), INT(0),
            BOOL(false), INT(INT32_MAX), INT(1));
    REFUSES("would have a width of 4294967296", CONV_2D, TO_FLOATS, CONVOLVED, INT(INT32_MAX),
            INT(INT32_MAX), INT(0), INT(0), INT(1), INT(1), INT(0));
    REFUSES("(output_shape) asks for a height of 9", TRANSPOSE_CONV_2D, TO_FLOATS, CONVOLVED,
            LIST(1, 9, 8, 3), SAME, INT(2), INT(2), INT(0), BOOL(false));
    REFUSES("3 output channels", TRANSPOSE_CONV_2D, TO_FLOATS, CONVOLVED, LIST(1, 8, 8, 4), SAME,
            INT(2), INT(2), INT(0), BOOL(false));
    REFUSES("would have a width of 0", TRANSPOSE_CONV_2D, TO_FLOATS, CONVOLVED, INT(3), INT(3),
            INT(0), INT(0), INT(1), INT(1), INT(0), BOOL(false));
}

static void convolution_operands(void **state) {
    (void)state;
    REFUSES("(filter) has depth 2, but the input has 4", CONV_2D, TO_FLOATS, FLOATS(1, 4, 4, 4),
            FLOATS(2, 1, 1, 2), FLOATS(2), SAME, INT(1), INT(1), INT(0));
    REFUSES("do not divide into 2 groups", GROUPED_CONV_2D, TO_FLOATS, FLOATS(1, 4, 4, 4),
            FLOATS(3, 1, 1, 2), FLOATS(3), SAME, INT(1), INT(1), INT(2), INT(0), BOOL(false));
    REFUSES("times the depth multiplier 3", DEPTHWISE_CONV_2D, TO_FLOATS, FLOATS(1, 4, 4, 2),
            FLOATS(1, 3, 3, 4), FLOATS(4), SAME, INT(1), INT(1), INT(3), INT(0));
    REFUSES("(bias)", FULLY_CONNECTED, TO_FLOATS, FLOATS(2, 4), FLOATS(3, 4), FLOATS(4), INT(0));
    REFUSES("does not divide into rows", FULLY_CONNECTED, TO_FLOATS, FLOATS(2, 5), FLOATS(3, 4),
            FLOATS(3), INT(0));
    REFUSES("(bias) must have scale 0.25", FULLY_CONNECTED, TO_BYTES(1), BYTES(2, 4), BYTES(3, 4),
            INPUT(NN_I32, SHAPE(3), 0.5F), INT(0));
    const nn_channel_quantization across = {3, 2, (float[]){1, 2}};
    REFUSES("(filter) must be quantized along dimension 0", CONV_2D, TO_BYTES(1), BYTES(1, 4, 4, 2),
            INPUT(NN_QS8_CHANNELS, SHAPE(2, 1, 1, 2), .channels = &across), INPUT(NN_I32, SHAPE(2)),
            SAME, INT(1), INT(1), INT(0));
    REFUSES("sums have 2 terms", BATCH_MATMUL, TO_FLOATS, FLOATS(2, 3), FLOATS(2, 3));
    REFUSES("batches differ", BATCH_MATMUL, TO_FLOATS, FLOATS(2, 2, 3), FLOATS(1, 3, 2));
}

static void pools_and_resizes(void **state) {
    (void)state;
    REFUSES("window would hold none", AVERAGE_POOL_2D, TO_FLOATS, FLOATS(1, 4, 4, 1), INT(2),
            INT(0), INT(0), INT(0), INT(1), INT(1), INT(2), INT(2), INT(0));
    REFUSES("(filter_width) must be at least 1", MAX_POOL_2D, TO_FLOATS, FLOATS(1, 4, 4, 1), SAME,
            INT(1), INT(1), INT(0), INT(2), INT(0));
    REFUSES("(output)", MAX_POOL_2D, TO_BYTES(1), BYTES(1, 4, 4, 1), SAME, INT(1), INT(1), INT(2),
            INT(2), INT(0));
    REFUSES("(output_height) must be at least 1", RESIZE_BILINEAR, TO_FLOATS, FLOATS(1, 4, 4, 1),
            INT(2), INT(-2));
    REFUSES("turns 4 pixels into 0", RESIZE_BILINEAR, TO_FLOATS, FLOATS(1, 4, 4, 1), REAL(0.1F),
            REAL(1));
    REFUSES("(width_scale) is nan", RESIZE_BILINEAR, TO_FLOATS, FLOATS(1, 4, 4, 1), REAL(NAN),
            REAL(1));
    REFUSES("together with align_corners", RESIZE_NEAREST_NEIGHBOR, TO_FLOATS, FLOATS(1, 4, 4, 1),
            INT(2), INT(2), BOOL(false), BOOL(true), BOOL(true));
}

static void element_wise_operations(void **state) {
    (void)state;
    REFUSES("(b) has shape [4], which does not broadcast with [2, 3]", ADD, TO_FLOATS, FLOATS(2, 3),
            FLOATS(4), INT(0));
    REFUSES("must be FUSED_NONE", SUB, (nn_tensor){NN_I32}, INPUT(NN_I32, SHAPE(2)),
            INPUT(NN_I32, SHAPE(2)), INT(1));
    REFUSES("scale above the product", MUL, TO_BYTES(0.25F), BYTES(2), BYTES(2), INT(0));
    REFUSES("(a)", SELECT, TO_FLOATS, INPUT(NN_BOOL8, SHAPE(2)), FLOATS(1), FLOATS(2));
    REFUSES("(output) must have scale 0.5", RELU, TO_BYTES(1), BYTES(2));
    REFUSES("(output) must have scale 0.00390625", LOGISTIC, TO_BYTES(1), BYTES(2));
    REFUSES("zero point 128", TANH, TO_BYTES(1.F / 128), BYTES(2));
}

static void operations_along_axes(void **state) {
    (void)state;
    REFUSES("(beta) must be positive", SOFTMAX, TO_FLOATS, FLOATS(2, 3), REAL(0));
    REFUSES("(axis)", LOG_SOFTMAX, TO_FLOATS, FLOATS(2, 3), REAL(1), INT(2));
    REFUSES("(axis)", ARGMAX, (nn_tensor){NN_I32}, FLOATS(2, 3), INT(-3));
    REFUSES("(axes)", REDUCE_SUM, TO_FLOATS, FLOATS(2, 3), LIST(0, 2), BOOL(false));
    REFUSES("(output) must have scale 0.5", MEAN, TO_BYTES(1), BYTES(2, 3), LIST(0), INT(0));
    REFUSES("(radius) must be at least 0", LOCAL_RESPONSE_NORMALIZATION, TO_FLOATS, FLOATS(2, 3),
            INT(-1), REAL(1), REAL(1), REAL(1));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolution_parameters), cmocka_unit_test(convolution_operands),
        cmocka_unit_test(pools_and_resizes),      cmocka_unit_test(element_wise_operations),
        cmocka_unit_test(operations_along_axes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
