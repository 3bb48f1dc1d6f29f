/* Rounding to 16 bits, and the passes that run FP32 graphs in BF16 and FP16. */
#include <stdlib.h>
#include <string.h>

#include "runtime/kernels/kernels.h"
#include "runtime/tests/layer_builder.h"
#include "runtime/tests/math_cases.h"

#define CONV ANEURALNETWORKS_CONV_2D
#define DEPTHWISE ANEURALNETWORKS_DEPTHWISE_CONV_2D
#define SAME_3X3 {3, 3}, .padding = {1, 1, 1, 1}

static const nn_compile_options in_bf16 = {.precision = NNAPID_PRECISION_BF16},
                                in_fp16 = {.precision = NNAPID_PRECISION_FP16};

static const struct {
    uint32_t bits;
    uint16_t rounded;
} figures[] = {{0x40733333, 0x4073}, {0x707ADC3C, 0x707B}, {0x307B7FFF, 0x307B},
               {0xBF800000, 0xBF80}, {0x00000000, 0x0000}, {0x3F808000, 0x3F80},
               {0x3F818000, 0x3F82}};

static bool is_nan(uint32_t bits) {
    return (bits & 0x7FFFFFFF) > 0x7F800000;
}

/* Holds the packer's conversion, and that of each instruction set, to `expected`. */
static void expect_rounding(const uint32_t *bits, const uint16_t *expected, size_t count) {
    uint32_t *staged = malloc(count * sizeof *staged);
    const char *isa;
    for (size_t set = 0; (isa = test_isa(set)); set++) {
        nn_kernels kernels;
        assert_true(nn_choose_kernels(isa, &kernels));
        const nn_gemm_kernel *kernel = kernels.layers.gemm[NN_GEMM_BF16];
        kernel->stage(staged, bits, count, (nn_byte_format){0});
        for (size_t i = 0; i < count; i++) {
            uint32_t results[] = {(uint32_t)nn_bfloat_from_float(nn_float_from_bits(bits[i])) << 16,
                                  kernel->rows == NN_NUMBER_BF16
                                      ? (uint32_t)((uint16_t *)staged)[i] << 16
                                      : staged[i]};
            for (size_t j = 0; j < NN_COUNT(results); j++)
                if (is_nan(bits[i]) ? !is_nan(results[j])
                                    : results[j] != (uint32_t)expected[i] << 16)
                    fail_msg("%s rounds %08X to %08X", j ? isa : "packing", bits[i], results[j]);
        }
    }
    free(staged);
}

static void bf16_rounds_to_the_listed_figures(void **state) {
    (void)state;
    enum { LONGEST = 70 };
    uint32_t bits[LONGEST];
    uint16_t expected[LONGEST];
    for (size_t i = 0; i < LONGEST; i++) {
        uint32_t sign = i / NN_COUNT(figures) % 2;
        bits[i] = figures[i % NN_COUNT(figures)].bits ^ sign << 31;
        expected[i] = figures[i % NN_COUNT(figures)].rounded ^ sign << 15;
        expect_rounding(bits, expected, i + 1);
    }
}

/* The sweep takes in subnormal numbers, overflow to infinity, and NaNs whose upper half is not. */
static void bf16_rounds_every_tie_to_even(void **state) {
    (void)state;
    static const uint16_t lower_halves[] = {0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF};
    static uint32_t bits[1 << 16];
    static uint16_t expected[1 << 16];
    for (size_t i = 0; i < NN_COUNT(lower_halves); i++) {
        uint16_t lower = lower_halves[i];
        for (uint32_t upper = 0; upper < NN_COUNT(bits); upper++) {
            bits[upper] = upper << 16 | lower;
            expected[upper] = upper + (lower == 0x8000 ? upper % 2 : lower > 0x8000);
        }
        expect_rounding(bits, expected, NN_COUNT(bits));
    }
}

static uint32_t fully_connected(test_graph *graph, uint32_t input, uint32_t filter, uint32_t bias) {
    return graph_operation(graph, ANEURALNETWORKS_FULLY_CONNECTED,
                           OPERANDS(input, filter, bias, graph_int(graph, 0)), (nn_tensor){NN_F32});
}

/* The product of a column and a row, in which each figure meets a 1 on either side. */
static void bf16_rounds_inputs_and_weights_but_not_bias_or_output(void **state) {
    (void)state;
    enum { COUNT = NN_COUNT(figures) + 2, ONE = COUNT - 2, NOT_A_NUMBER = COUNT - 1 };
    float values[COUNT] = {[ONE] = 1, nn_float_from_bits(0x7F800001)};
    float rounded[COUNT] = {[ONE] = 1}, bias[COUNT] = {[0] = 0x1p-20F};
    for (size_t i = 0; i < NN_COUNT(figures); i++)
        values[i] = nn_float_from_bits(figures[i].bits),
        rounded[i] = nn_bfloat_to_float(figures[i].rounded);
    test_graph graph = graph_begin(1);
    nn_tensor column = {NN_F32, SHAPE(COUNT, 1)};
    uint32_t input = graph_input(&graph, column, values);
    graph_output(&graph,
                 fully_connected(&graph, input, graph_constant(&graph, column, values),
                                 graph_constant(&graph, (nn_tensor){NN_F32, SHAPE(COUNT)}, bias)));
    const char *isa;
    for (size_t set = 0; (isa = test_isa(set)); set++) {
        test_result result = graph_run(&graph, isa, in_bf16);
        assert_non_null(strstr(result.steps, "TO_BF16+FULLY_CONNECTED bf16_gemm"));
        const float(*products)[COUNT] = result.outputs[0].data;
        for (size_t i = 0; i < NOT_A_NUMBER; i++) {
            assert_true(products[i][ONE] == rounded[i]);
            assert_true(products[ONE][i] == rounded[i] + bias[i]);
            assert_true(isnan(products[i][NOT_A_NUMBER]) && isnan(products[NOT_A_NUMBER][i]));
        }
        result_free(&result);
    }
    graph_end(&graph);
}

/* Ends the graph. */
static void expect_no_change(test_graph *graph, nn_compile_options options) {
    test_result plain = graph_run(graph, NULL, (nn_compile_options){0}),
                other = graph_run(graph, NULL, options);
    assert_int_equal(other.code, 0);
    assert_string_equal(other.steps, plain.steps);
    assert_memory_equal(other.outputs[0].data, plain.outputs[0].data,
                        nn_tensor_bytes(plain.outputs));
    result_free(&plain), result_free(&other);
    graph_end(graph);
}

static void bf16_leaves_other_operations_alone(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(1, 5, 5, 8), 1000}, NULL);
    x = graph_operation(&graph, ANEURALNETWORKS_FLOOR, OPERANDS(x), (nn_tensor){NN_F32});
    x = add_layer(&graph, FLOATS, x, 8, (test_layer){DEPTHWISE, 8, SAME_3X3});
    graph_output(&graph, add_layer(&graph, FLOATS, x, 8,
                                   (test_layer){ANEURALNETWORKS_TRANSPOSE_CONV_2D, 4, {2, 2}}));
    expect_no_change(&graph, in_bf16);
}

static void neither_mode_touches_quantized_layers(void **state) {
    (void)state;
    for (int halves = 0; halves < 2; halves++) {
        test_graph graph = graph_begin(1);
        uint32_t x = graph_input(&graph, tensor_of(SIGNED_BYTES, SHAPE(1, 5, 5, 8)), NULL);
        graph_output(&graph,
                     add_layer(&graph, SIGNED_BYTES, x, 8, (test_layer){CONV, 8, SAME_3X3}));
        expect_no_change(&graph, halves ? in_fp16 : in_bf16);
    }
}

/* Large enough for relaxed mode to find halves worth while, where the CPU computes in them. */
static test_graph small_network(bool nchw) {
    test_graph graph = graph_begin(1);
    nn_shape picture = nchw ? SHAPE(1, 3, 12, 12) : SHAPE(1, 12, 12, 3);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, picture), NULL);
    x = add_layer(&graph, FLOATS, x, 3, (test_layer){CONV, 48, SAME_3X3, .nchw = nchw});
    x = add_layer(&graph, FLOATS, x, 48, (test_layer){DEPTHWISE, 48, SAME_3X3, .nchw = nchw});
    x = graph_operation(&graph, ANEURALNETWORKS_TANH, OPERANDS(x), (nn_tensor){NN_F32});
    x = add_layer(&graph, FLOATS, x, 48, (test_layer){CONV, 48, .nchw = nchw});
    graph_output(&graph, add_layer(&graph, FLOATS, x, 48, (test_layer){CONV, 2, .nchw = nchw}));
    return graph;
}

static void fp16_halves_the_arena_and_the_weights(void **state) {
    (void)state;
    for (int nchw = 0; nchw < 2; nchw++) {
        test_graph graph = small_network(nchw);
        test_result whole = graph_run(&graph, NULL, (nn_compile_options){0}),
                    half = graph_run(&graph, NULL, in_fp16);
        assert_null(strstr(half.steps, " f32_gemm"));
        assert_in_range(half.report.arena_bytes, 1, whole.report.arena_bytes * 55 / 100);
        assert_in_range(half.report.weight_bytes, 1, whole.report.weight_bytes * 60 / 100);
        result_free(&whole), result_free(&half);
        graph.precision = NNAPID_PRECISION_FP16;
        graph_expect_agreement(&graph, tolerance_of(HALVES), "f16_depthwise");
        graph_end(&graph);
    }
}

static void fp16_keeps_fp32_where_a_constant_would_overflow(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, tensor_of(FLOATS, SHAPE(9)), NULL);
    uint32_t large = graph_constant(&graph, tensor_of(FLOATS, SHAPE(1)), &(float){65520});
    graph_result(&graph, ANEURALNETWORKS_MUL, OPERANDS(x, large, graph_int(&graph, 0)),
                 (nn_tensor){NN_F32});
    expect_no_change(&graph, in_fp16);
}

/* A sum kept in FP16 would stop growing at 2,048. */
static void fp16_carries_long_sums_in_fp32(void **state) {
    (void)state;
    enum { DEPTH = 5000 };
    static float ones[DEPTH];
    for (size_t i = 0; i < DEPTH; i++) ones[i] = 1;
    test_graph graph = graph_begin(1);
    nn_tensor row = {NN_F32, SHAPE(1, DEPTH)};
    uint32_t input = graph_input(&graph, row, ones);
    graph_output(&graph, fully_connected(
                             &graph, input, graph_constant(&graph, row, ones),
                             graph_constant(&graph, (nn_tensor){NN_F32, SHAPE(1)}, &(float){4})));
    graph.precision = NNAPID_PRECISION_FP16;
    graph_expect_agreement(&graph, 0, "f16_gemm");
    graph_end(&graph);
}

static void relaxed_mode_takes_fp16_only_with_its_arithmetic_and_never_bf16(void **state) {
    (void)state;
    test_graph graph = small_network(false);
    graph.model->relaxed = true;
    const char *isa;
    for (size_t set = 0; (isa = test_isa(set)); set++) {
        nn_kernels kernels;
        assert_true(nn_choose_kernels(isa, &kernels));
        test_result result = graph_run(&graph, isa, (nn_compile_options){0});
        bool has_arithmetic = kernels.layers.gemm[NN_GEMM_HALF_SUMS];
        assert_non_null(strstr(result.steps, has_arithmetic ? " f16_gemm" : " f32_gemm"));
        assert_null(strstr(result.steps, "bf16_gemm"));
        result_free(&result);
    }
    graph_expect_agreement(&graph, tolerance_of(HALVES), "gemm");
    graph_end(&graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bf16_rounds_to_the_listed_figures),
        cmocka_unit_test(bf16_rounds_every_tie_to_even),
        cmocka_unit_test(bf16_rounds_inputs_and_weights_but_not_bias_or_output),
        cmocka_unit_test(bf16_leaves_other_operations_alone),
        cmocka_unit_test(neither_mode_touches_quantized_layers),
        cmocka_unit_test(fp16_halves_the_arena_and_the_weights),
        cmocka_unit_test(fp16_keeps_fp32_where_a_constant_would_overflow),
        cmocka_unit_test(fp16_carries_long_sums_in_fp32),
        cmocka_unit_test(relaxed_mode_takes_fp16_only_with_its_arithmetic_and_never_bf16),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
