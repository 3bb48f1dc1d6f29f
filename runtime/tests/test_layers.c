/* The GEMM, depthwise and Winograd kernels against the reference code, at every size around their
 * tiles, on each instruction set that this CPU has. */
#include <string.h>

#include "runtime/tests/layer_builder.h"

#define CONV ANEURALNETWORKS_CONV_2D
#define DEPTHWISE ANEURALNETWORKS_DEPTHWISE_CONV_2D
#define EACH_FORMAT(format)                                                                        \
    for (number_format format = FLOATS; (format) < NUMBER_FORMATS; (format)++)

static uint64_t next_seed = 1;

static void check(number_format format, nn_shape input, test_layer layer, const char *kernel) {
    test_graph graph = graph_begin(next_seed++);
    graph.precision = precision_of(format);
    uint32_t operand = graph_input(&graph, tensor_of(format, input), NULL);
    graph_output(&graph, add_layer(&graph, format, operand,
                                   input.dims[layer.nchw ? 1 : input.rank - 1], layer));
    graph_expect_agreement(&graph, tolerance_of(format), kernel);
    graph_end(&graph);
}

static void check_product(number_format format, uint32_t rows, uint32_t depth, uint32_t columns) {
    check(format, SHAPE(rows, depth),
          (test_layer){ANEURALNETWORKS_FULLY_CONNECTED, columns,
                       .activation = (int32_t)(columns % 4)},
          "gemm");
}

static void every_tile_of_the_gemm(void **state) {
    (void)state;
    static const uint32_t one_for_each_vector_count[] = {3, 8, 11, 16, 19, 23, 32, 47, 64};
    EACH_FORMAT(format) {
        for (size_t i = 0; i < NN_COUNT(one_for_each_vector_count); i++)
            for (uint32_t rows = 1; rows <= 13; rows++)
                check_product(format, rows, 20, one_for_each_vector_count[i]);
        for (uint32_t columns = 1; columns <= 66; columns++) check_product(format, 7, 9, columns);
        for (uint32_t depth = 1; depth <= 34; depth++) check_product(format, 5, depth, 17);
        for (uint32_t depth = 1; depth <= 70; depth += 3)
            check_product(format, 1, depth, 141 - 2 * depth);
        for (uint32_t columns = 8; columns <= 32; columns += 4)
            check_product(format, 12, 59, columns);
        check_product(format, 17, 531, 129);
        check_product(format, 131, 9, 5);
    }
    for (uint32_t columns = 1; columns <= 41; columns++) check_product(FLOATS, 9, 18, columns);
}

static void every_tile_of_the_depthwise_kernel(void **state) {
    (void)state;
    EACH_FORMAT(format) {
        for (uint32_t taps = 3; taps <= (format == MIXED_BYTES ? 7 : 5); taps += 2)
            for (uint32_t stride = 1; stride <= 2; stride++)
                for (uint32_t width = 1; width <= 25; width++) {
                    uint32_t before = taps / 2 - (stride == 2 && width % 2);
                    /* The widest vector of bytes, and part of another. */
                    uint32_t channels = format == MIXED_BYTES ? 64 + 19 : 19;
                    check(format, SHAPE(1, 3, width * stride, channels),
                          (test_layer){DEPTHWISE,
                                       channels,
                                       {taps, taps},
                                       {stride, stride},
                                       .padding = {before, taps / 2, taps / 2, taps / 2},
                                       (int32_t)(width % 4)},
                          "depthwise");
                }
        for (uint32_t channels = 2; channels <= 66; channels++)
            check(format, SHAPE(1, 3, 9, channels),
                  (test_layer){DEPTHWISE, channels, {3, 3}, .padding = {1, 1, 1, 1}}, "depthwise");
    }
    /* Floats slide along a line of few channels, in stretches, and take tiles for many. */
    for (uint32_t channels = 35; channels <= 203; channels += 168)
        for (uint32_t width = 1; width <= 73; width += 3)
            for (uint32_t stride = 1; stride <= 2; stride++)
                check(FLOATS, SHAPE(1, 4, width, channels),
                      (test_layer){DEPTHWISE,
                                   channels,
                                   {2 + width % 2, 3},
                                   {stride, stride},
                                   .padding = {width % 4, 2, 1, 2}},
                      "depthwise");
}

/* Dot-product kernels put several pixels of these in one vector. */
static void depthwise_layers_of_few_channels(void **state) {
    (void)state;
    for (uint32_t channels = 2; channels <= 32; channels *= 2)
        for (uint32_t width = 1; width <= 24; width++) {
            uint32_t taps = width % 3 ? 3 : 5, before = width < taps ? taps / 2 : width % 4;
            check(width % 2 ? SIGNED_BYTES : MIXED_BYTES, SHAPE(1, 2, width, channels),
                  (test_layer){DEPTHWISE, channels, {taps, taps}, .padding = {before, 2, 2, 1}},
                  "depthwise");
        }
}

/* Only a block of channels with a weight far from the zero point, 141, adds the filter's offset. */
static void depthwise_filters_with_one_outlier(void **state) {
    (void)state;
    enum { CHANNELS = 150, MOST_TAPS = 7 };
    test_graph dice = {.seed = 3};
    for (uint32_t taps = 3; taps <= MOST_TAPS; taps += 2)
        for (uint32_t width = 1; width <= 12; width++) {
            uint8_t weights[MOST_TAPS * MOST_TAPS * CHANNELS];
            for (size_t i = 0; i < sizeof weights; i++)
                weights[i] = (uint8_t)(13 + graph_random(&dice, 243));
            weights[graph_random(&dice, taps * taps * CHANNELS)] = width % 2 ? 12 : 0;
            uint32_t stride = 1 + width % 3 / 2, edge = taps / 2;
            check(UNSIGNED_BYTES, SHAPE(1, 4, width * stride, CHANNELS),
                  (test_layer){DEPTHWISE,
                               CHANNELS,
                               {taps, taps},
                               {stride, stride},
                               .padding = {edge, edge, edge, edge},
                               .weights = weights},
                  "depthwise");
        }
}

static test_layer random_layer(test_graph *dice, uint32_t *input_channels, uint32_t *least_size) {
    static const int32_t codes[] = {CONV,
                                    CONV,
                                    DEPTHWISE,
                                    DEPTHWISE,
                                    ANEURALNETWORKS_GROUPED_CONV_2D,
                                    ANEURALNETWORKS_TRANSPOSE_CONV_2D};
    test_layer layer = {codes[graph_random(dice, NN_COUNT(codes))],
                        1 + graph_random(dice, 20),
                        .activation = (int32_t)graph_random(dice, 4),
                        !graph_random(dice, 4),
                        !graph_random(dice, 4),
                        !graph_random(dice, 4)};
    bool is_transposed = layer.code == ANEURALNETWORKS_TRANSPOSE_CONV_2D;
    *input_channels = 1 + graph_random(dice, 18);
    if (layer.code == DEPTHWISE) layer.channels = *input_channels * (graph_random(dice, 4) ? 1 : 3);
    if (layer.code == ANEURALNETWORKS_GROUPED_CONV_2D) {
        layer.groups = 1 + graph_random(dice, 3);
        *input_channels *= layer.groups, layer.channels *= layer.groups;
    }
    for (int axis = 0; axis < 2; axis++) {
        layer.filter[axis] = 1 + graph_random(dice, 5);
        layer.stride[axis] = 1 + graph_random(dice, 3) * graph_random(dice, 2);
        layer.dilation[axis] = layer.code == CONV || layer.code == DEPTHWISE
                                   ? 1 + graph_random(dice, 3) * graph_random(dice, 2)
                                   : 1;
        least_size[axis] = is_transposed ? 1 : (layer.filter[axis] - 1) * layer.dilation[axis] + 1;
        for (int side = 0; side < 2; side++)
            layer.padding[2 * (1 - axis) + side] =
                graph_random(dice, is_transposed ? (layer.filter[axis] + 1) / 2 : 4) *
                graph_random(dice, 2);
    }
    return layer;
}

static void windows_of_every_kind(void **state) {
    (void)state;
    test_graph dice = {.seed = 7};
    for (int i = 0; i < 600; i++) {
        uint32_t channels, size[2];
        test_layer layer = random_layer(&dice, &channels, size);
        uint32_t batches = 1 + graph_random(&dice, 2), height = size[0] + graph_random(&dice, 4),
                 width = size[1] + graph_random(&dice, 9);
        check((number_format)(i % NUMBER_FORMATS),
              layer.nchw ? SHAPE(batches, channels, height, width)
                         : SHAPE(batches, height, width, channels),
              layer, "_");
    }
}

static void long_lines_and_bands_are_right_in_pieces(void **state) {
    (void)state;
    test_layer layer = {CONV, 1, {2, 125}, {1, 2}, .padding = {3, 1}};
    check(FLOATS, SHAPE(1, 2, 13000, 8), layer, "gemm");
    check(FLOATS, SHAPE(1, 5, 3400, 8), layer, "gemm");
    check(SIGNED_BYTES, SHAPE(1, 1, 17000, 2),
          (test_layer){DEPTHWISE, 2, {1, 1000}, {1, 2}, .padding = {300, 400}}, "depthwise");
}

static void winograd_at_every_edge(void **state) {
    (void)state;
    for (uint32_t extra = 0; extra < 4; extra++) {
        test_layer layer = {CONV,
                            33 + extra,
                            {3, 3},
                            .padding = {extra % 3, 1, (extra + 1) % 3, extra % 2},
                            (int32_t)extra};
        check(FLOATS, SHAPE(1 + extra % 2, 13 + extra, 22 - extra, 31 + extra), layer,
              "winograd_4x4");
    }
    check(FLOATS, SHAPE(1, 8, 10, 100), (test_layer){CONV, 91, {3, 3}, .padding = {1, 1, 1, 1}},
          "winograd");
}

static void winograd_interleaves_dilated_tiles(void **state) {
    (void)state;
    for (uint32_t extra = 0; extra < 4; extra++) {
        test_layer layer = {CONV,
                            40,
                            {3, 3},
                            .dilation = {2 + extra % 2, 1 + extra % 3},
                            .padding = {extra, 1, 3 - extra, extra % 2}};
        check(FLOATS, SHAPE(1 + extra % 2, 25 + extra, 26 - extra, 32), layer, "winograd");
    }
}

static void low_power_does_without_winograd(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t input = graph_input(&graph, tensor_of(FLOATS, SHAPE(1, 20, 20, 32)), NULL);
    graph_output(&graph, add_layer(&graph, FLOATS, input, 32, (test_layer){CONV, 32, {3, 3}}));
    test_result fast = graph_run(&graph, NULL, (nn_compile_options){0});
    test_result frugal = graph_run(&graph, NULL, (nn_compile_options){.low_power = true});
    assert_true(fast.report.winograd_bytes > 0);
    assert_int_equal(frugal.report.winograd_bytes, 0);
    assert_int_equal(frugal.report.weight_bytes,
                     fast.report.weight_bytes - fast.report.winograd_bytes);
    result_free(&fast), result_free(&frugal);
    graph_end(&graph);
}

static void multipliers_above_one_saturate(void **state) {
    (void)state;
    test_graph graph = graph_begin(1);
    uint32_t operands[] = {graph_input(&graph, (nn_tensor){NN_QS8, SHAPE(9, 40), 1e4F}, NULL),
                           graph_constant(&graph, (nn_tensor){NN_QS8, SHAPE(21, 40), 1e4F}, NULL),
                           graph_constant(&graph, (nn_tensor){NN_I32, SHAPE(21)}, NULL),
                           graph_int(&graph, 0)};
    graph_output(&graph,
                 graph_operation(&graph, ANEURALNETWORKS_FULLY_CONNECTED,
                                 (nn_index_list){operands, 4}, (nn_tensor){NN_QS8, .scale = 1}));
    graph_expect_agreement(&graph, 0, "gemm");
    graph_end(&graph);
}

static void sums_of_16_bit_inputs_outgrow_32_bits(void **state) {
    (void)state;
    enum { SIDE = 33, CHANNELS = 3, COUNT = SIDE * SIDE * CHANNELS };
    static int16_t lowest_inputs[COUNT];
    static int8_t lowest_weights[COUNT];
    for (size_t i = 0; i < COUNT; i++) lowest_inputs[i] = INT16_MIN, lowest_weights[i] = INT8_MIN;
    for (uint32_t is_depthwise = 0; is_depthwise <= 1; is_depthwise++) {
        test_graph graph = graph_begin(1);
        nn_shape shape = SHAPE(1, SIDE, SIDE, CHANNELS);
        uint32_t one = graph_int(&graph, 1);
        uint32_t operands[] = {
            graph_input(&graph, (nn_tensor){NN_QS16, shape, 1}, lowest_inputs),
            graph_constant(&graph, (nn_tensor){NN_QS8, shape, 1}, lowest_weights),
            graph_constant(&graph, (nn_tensor){NN_I64, SHAPE(is_depthwise ? CHANNELS : 1)}, NULL),
            graph_int(&graph, ANEURALNETWORKS_PADDING_VALID),
            one,
            one,
            is_depthwise ? one : graph_int(&graph, 0),
            graph_int(&graph, 0)};
        graph_output(&graph, graph_operation(&graph, is_depthwise ? DEPTHWISE : CONV,
                                             (nn_index_list){operands, 7 + is_depthwise},
                                             (nn_tensor){NN_QS16, .scale = 0x1p22F}));
        graph_expect_agreement(&graph, 0, "q16");
        test_result result = graph_run(&graph, NULL, (nn_compile_options){0});
        assert_int_equal(*(int16_t *)result.outputs[0].data, is_depthwise ? SIDE * SIDE : COUNT);
        result_free(&result);
        graph_end(&graph);
    }
}

static void check_extremes(int32_t code, nn_tensor input, nn_tensor filter, uint8_t value,
                           uint8_t weight) {
    uint8_t values[3 * 9 * 16], weights[16 * 3 * 3 * 16];
    memset(values, value, sizeof values), memset(weights, weight, sizeof weights);
    input.shape = SHAPE(1, 3, 9, 16), filter.shape = SHAPE(code == CONV ? 16 : 1, 3, 3, 16);
    test_graph graph = graph_begin(1);
    uint32_t one = graph_int(&graph, 1), none = graph_int(&graph, ANEURALNETWORKS_FUSED_NONE);
    uint32_t operands[] = {graph_input(&graph, input, values),
                           graph_constant(&graph, filter, weights),
                           graph_constant(&graph, (nn_tensor){NN_I32, SHAPE(16), 1}, NULL),
                           graph_int(&graph, ANEURALNETWORKS_PADDING_SAME),
                           one,
                           one,
                           code == CONV ? none : one,
                           none};
    nn_tensor output = {NN_QU8, .scale = code == CONV ? 8e4F : 5e3F, 128};
    graph_output(&graph, graph_operation(&graph, code,
                                         (nn_index_list){operands, code == CONV ? 7 : 8}, output));
    graph_expect_agreement(&graph, 0, "q8_");
    graph_end(&graph);
}

/* Narrow products and shifted zero points overflow only at the ends of the range. */
static void bytes_at_the_ends_of_their_range(void **state) {
    (void)state;
    static const uint8_t ends[] = {0, 1, 128, 255};
    for (uint32_t choice = 0; choice < 256; choice++)
        check_extremes(choice & 1 ? CONV : DEPTHWISE,
                       (nn_tensor){NN_QU8, .scale = 1, ends[choice >> 1 & 3]},
                       (nn_tensor){NN_QU8, .scale = 1, ends[choice >> 3 & 3]},
                       choice & 32 ? 255 : 0, ends[choice >> 6]);
}

static void a_bias_that_is_an_input_may_be_vast(void **state) {
    (void)state;
    const int32_t biases[] = {INT32_MAX, INT32_MIN, INT32_MAX - 99, INT32_MIN + 99, 0, 77, -5, 1};
    for (int tiny_multiplier = 0; tiny_multiplier <= 1; tiny_multiplier++) {
        test_graph graph = graph_begin(2);
        uint32_t operands[] = {
            graph_input(&graph, (nn_tensor){NN_QU8, SHAPE(9, 40), 1, 128}, NULL),
            graph_constant(&graph, (nn_tensor){NN_QU8, SHAPE(8, 40), 1, 128}, NULL),
            graph_input(&graph, (nn_tensor){NN_I32, SHAPE(8), 1}, biases),
            graph_int(&graph, ANEURALNETWORKS_FUSED_NONE)};
        nn_tensor output = {NN_QU8, .scale = tiny_multiplier ? 2e7F : 500, 128};
        graph_output(&graph, graph_operation(&graph, ANEURALNETWORKS_FULLY_CONNECTED,
                                             (nn_index_list){operands, 4}, output));
        graph_expect_agreement(&graph, 0, tiny_multiplier ? NULL : "q8_");
        graph_end(&graph);
    }
}

static void batched_products_in_every_orientation(void **state) {
    (void)state;
    for (number_format format = FLOATS; format <= SIGNED_BYTES; format++)
        for (uint32_t choice = 0; choice < 16; choice++) {
            bool transposes_a = choice & 1, transposes_b = choice & 2, is_constant = choice & 4;
            uint32_t rows = 5 + choice, depth = 7 + choice, columns = 70 - 3 * choice,
                     b_batches = choice & 8 ? 1 : 3;
            test_graph graph = graph_begin(next_seed++);
            nn_tensor a = tensor_of(format, transposes_a ? SHAPE(2, 3, depth, rows)
                                                         : SHAPE(2, 3, rows, depth));
            nn_tensor b = tensor_of(format, transposes_b ? SHAPE(b_batches, columns, depth)
                                                         : SHAPE(b_batches, depth, columns));
            b.scale = format <= HALVES ? 0.25F : 0.002F;
            uint32_t operands[] = {graph_input(&graph, a, NULL),
                                   (is_constant ? graph_constant : graph_input)(&graph, b, NULL),
                                   graph_bool(&graph, transposes_a),
                                   graph_bool(&graph, transposes_b)};
            graph_output(&graph, graph_operation(&graph, ANEURALNETWORKS_BATCH_MATMUL,
                                                 (nn_index_list){operands, 4},
                                                 tensor_of(format, (nn_shape){0})));
            graph_expect_agreement(&graph, tolerance_of(format), "gemm");
            graph_end(&graph);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_tile_of_the_gemm),
        cmocka_unit_test(every_tile_of_the_depthwise_kernel),
        cmocka_unit_test(depthwise_layers_of_few_channels),
        cmocka_unit_test(depthwise_filters_with_one_outlier),
        cmocka_unit_test(windows_of_every_kind),
        cmocka_unit_test(long_lines_and_bands_are_right_in_pieces),
        cmocka_unit_test(winograd_at_every_edge),
        cmocka_unit_test(winograd_interleaves_dilated_tiles),
        cmocka_unit_test(low_power_does_without_winograd),
        cmocka_unit_test(multipliers_above_one_saturate),
        cmocka_unit_test(sums_of_16_bit_inputs_outgrow_32_bits),
        cmocka_unit_test(bytes_at_the_ends_of_their_range),
        cmocka_unit_test(a_bias_that_is_an_input_may_be_vast),
        cmocka_unit_test(batched_products_in_every_orientation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
