/* Plans for other shapes, entries and clients find their weights already packed, and only those
 * that are truly the same. */
#include <math.h>
#include <sys/mman.h>

#include "runtime/tests/encoder.h"
#include "runtime/tests/graph_builder.h"

enum { WIDTH = 96, LONGEST = 100, MATRICES = 6, TABLES = 2 };

static nn_engine *new_engine(void) {
    nn_engine *engine;
    nn_error error;
    assert_int_equal(nn_engine_create(&(nn_engine_options){.threads = 1}, &engine, &error), 0);
    return engine;
}

static nn_compilation *compile(nn_engine *engine, const nn_model *model,
                               nn_compile_options options) {
    nn_compilation *compilation;
    nn_error error;
    if (nn_compile(engine, model, &options, NULL, &compilation, &error))
        fail_msg("%s", error.message);
    return compilation;
}

static void execute(nn_compilation *compilation, nn_argument *inputs, uint32_t count, void *output,
                    size_t room) {
    nn_error error;
    if (nn_execute(compilation, &(nn_request){inputs, &(nn_argument){output, room}, count, 1},
                   &error))
        fail_msg("%s", error.message);
}

static void encode(nn_compilation *compilation, uint32_t length, float *output) {
    int32_t tokens[LONGEST], mask[LONGEST];
    for (uint32_t i = 0; i < length; i++) tokens[i] = (int32_t)(i * 7 % 100), mask[i] = 1;
    nn_shape shape = SHAPE(1, length);
    nn_argument inputs[] = {{tokens, sizeof tokens, .shape = shape},
                            {mask, sizeof mask, .shape = shape}};
    execute(compilation, inputs, 2, output, sizeof(float[LONGEST][WIDTH]));
}

static void protect_large_constants(const nn_model *model, int protection) {
    const uintptr_t page = 64 << 10;
    for (const nn_operand *each = model->operands; each < model->operands + model->operand_count;
         each++) {
        uintptr_t first = (uintptr_t)each->tensor.data, start = (first + page - 1) / page * page;
        uintptr_t end = (first + nn_tensor_bytes(&each->tensor)) / page * page;
        if (first && start < end)
            assert_int_equal(mprotect((void *)start, end - start, protection), 0);
    }
}

static void a_hundred_lengths_and_two_entries_pack_each_weight_once(void **state) {
    (void)state;
    static float output[LONGEST * WIDTH], expected[LONGEST * WIDTH];
    for (int halves = 0; halves <= 1; halves++) {
        nn_engine *engine = new_engine();
        nn_allowance allowance = {.limit = SIZE_MAX};
        const nn_model *models[2];
        nn_compilation *entries[2];
        for (int i = 0; i < 2; i++) {
            models[i] = encoder_create((encoder_design){1, WIDTH, 3, 8000, halves, i});
            entries[i] = compile(engine, models[i], (nn_compile_options){.allowance = &allowance});
            encode(entries[i], 1, output);
            /* From here on, so much as reading the weights' source would crash. */
            protect_large_constants(models[i], PROT_NONE);
        }
        for (uint32_t length = 2; length <= LONGEST; length++)
            for (int i = 0; i < 2; i++) encode(entries[i], length, output);
        nn_engine_report report = nn_engine_describe(engine);
        /* Weights that stay in FP16 are packed apart from their bias, of which one is large. */
        size_t packings = MATRICES + TABLES + halves;
        assert_int_equal(report.cache_misses, packings);
        assert_int_equal(report.cache_hits + report.cache_misses, 2 * LONGEST * packings);
        assert_in_range(allowance.used, report.weight_bytes, report.weight_bytes * 3 / 2);

        for (int i = 0; i < 2; i++) protect_large_constants(models[i], PROT_READ | PROT_WRITE);
        nn_compilation *oracle =
            compile(engine, models[0], (nn_compile_options){.device = NN_DEVICE_REFERENCE});
        encode(oracle, 9, expected);
        encode(entries[0], 9, output);
        for (size_t i = 0; i < 9 * WIDTH; i++) assert_true(fabsf(output[i] - expected[i]) < 1e-4F);
        nn_compilation_release(oracle);
        for (int i = 0; i < 2; i++) nn_compilation_release(entries[i]), nn_model_release(models[i]);
        assert_int_equal(allowance.used + nn_engine_describe(engine).weight_bytes, 0);
        nn_engine_destroy(engine);
    }
}

/* A convolution of a transposed filter with a batch normalization, then the sum of a slice of that
 * filter: large and small results of large constants. Each variant changes one thing. */
enum { SIDE = 3, CHANNELS = 48, FILTER = CHANNELS * CHANNELS * 4 };
enum { PLAIN, OTHER_WEIGHT, OTHER_FACTOR, OTHER_ORDER, OTHER_SLICE, OTHER_STRIDE, VARIANTS };

static test_graph derived_filter(int variant) {
    static float weights[FILTER], factors[CHANNELS];
    for (size_t i = 0; i < FILTER; i++) weights[i] = (float)(i * 37 % 19) / 16 - 0.5F;
    for (size_t i = 0; i < CHANNELS; i++) factors[i] = (float)(i % 5);
    weights[FILTER - 1] += variant == OTHER_WEIGHT, factors[7] += variant == OTHER_FACTOR;
    const nn_tensor floats = {NN_F32}, list = {NN_I32, SHAPE(4)}, row = {NN_F32, SHAPE(CHANNELS)};
    test_graph graph = graph_begin(1);
    uint32_t x = graph_input(&graph, (nn_tensor){NN_F32, SHAPE(1, SIDE, SIDE, CHANNELS)}, NULL);
    uint32_t stored =
        graph_constant(&graph, (nn_tensor){NN_F32, SHAPE(CHANNELS, CHANNELS, 2, 2)}, weights);
    uint32_t order = graph_constant(
        &graph, list, variant == OTHER_ORDER ? (int32_t[]){1, 2, 3, 0} : (int32_t[]){0, 2, 3, 1});
    uint32_t filter =
        graph_operation(&graph, ANEURALNETWORKS_TRANSPOSE, OPERANDS(stored, order), floats);
    uint32_t none = graph_int(&graph, 0), stride = graph_int(&graph, 1 + (variant == OTHER_STRIDE));
    uint32_t start = graph_constant(&graph, list, (int32_t[]){variant == OTHER_SLICE, 0, 0, 0});
    uint32_t size = graph_constant(&graph, list, (int32_t[]){1, 1, 1, 1});
    uint32_t piece =
        graph_operation(&graph, ANEURALNETWORKS_SLICE, OPERANDS(stored, start, size), floats);
    x = graph_operation(&graph, ANEURALNETWORKS_CONV_2D,
                        OPERANDS(x, filter, graph_constant(&graph, row, NULL),
                                 graph_int(&graph, ANEURALNETWORKS_PADDING_SAME), stride, stride,
                                 none),
                        floats);
    x = graph_operation(&graph, ANEURALNETWORKS_MUL,
                        OPERANDS(x, graph_constant(&graph, row, factors), none), floats);
    graph_output(&graph,
                 graph_operation(&graph, ANEURALNETWORKS_ADD, OPERANDS(x, piece, none), floats));
    return graph;
}

static void derived_constants_are_shared_only_when_all_that_made_them_is_equal(void **state) {
    (void)state;
    nn_engine *engine = new_engine();
    nn_compilation *kept[2 * VARIANTS];
    for (int i = 0; i < 2 * VARIANTS; i++) {
        test_graph graph = derived_filter(i % VARIANTS);
        test_result oracle =
            graph_run(&graph, NULL, (nn_compile_options){.device = NN_DEVICE_REFERENCE});
        kept[i] = compile(engine, graph.model, (nn_compile_options){0});
        bool is_known = i >= VARIANTS || i == OTHER_STRIDE;
        assert_int_equal(nn_compilation_describe(kept[i], NULL, NULL).cache,
                         is_known ? NN_CACHE_HIT : NN_CACHE_MISS);
        float output[SIDE * SIDE * CHANNELS];
        execute(kept[i], &(nn_argument){graph.input_data[0], sizeof output}, 1, output,
                sizeof output);
        for (size_t j = 0; j < nn_element_count(oracle.outputs); j++)
            assert_true(fabsf(output[j] - ((const float *)oracle.outputs->data)[j]) < 1e-3F);
        result_free(&oracle);
        graph_end(&graph);
    }
    for (int i = 0; i < 2 * VARIANTS; i++) nn_compilation_release(kept[i]);
    nn_engine_destroy(engine);
}

/* A packed 8-bit filter has its neighbours' scales and zero points worked into it. */
static void equal_bytes_under_other_quantization_are_packed_anew(void **state) {
    (void)state;
    nn_engine *engine = new_engine();
    nn_compilation *kept[10];
    for (int i = 0; i < 10; i++) {
        int change = i / 2,
            code = i % 2 ? ANEURALNETWORKS_DEPTHWISE_CONV_2D : ANEURALNETWORKS_CONV_2D;
        test_graph graph = graph_begin(1);
        nn_tensor input = {NN_QU8, SHAPE(1, 3, 3, 16), change == 1 ? 0.25F : 0.5F,
                           9 + (change == 2)};
        nn_tensor filter = {NN_QU8, SHAPE(i % 2 ? 1 : 16, 3, 3, 16), 0.01F, 128 - (change == 3)};
        uint32_t one = graph_int(&graph, 1), none = graph_int(&graph, 0);
        uint32_t operands[] = {
            graph_input(&graph, input, NULL),
            graph_constant(&graph, filter, NULL),
            graph_constant(&graph, (nn_tensor){NN_I32, SHAPE(16), input.scale * 0.01F}, NULL),
            graph_int(&graph, ANEURALNETWORKS_PADDING_VALID),
            one,
            one,
            i % 2 ? one : none,
            none};
        graph_output(&graph,
                     graph_operation(&graph, code, (nn_index_list){operands, 7 + i % 2},
                                     (nn_tensor){NN_QU8, .scale = change == 4 ? 5 : 4, 128}));
        test_result oracle =
            graph_run(&graph, NULL, (nn_compile_options){.device = NN_DEVICE_REFERENCE});
        kept[i] = compile(engine, graph.model, (nn_compile_options){0});
        uint8_t output[16];
        execute(kept[i], &(nn_argument){graph.input_data[0], 9 * 16}, 1, output, sizeof output);
        assert_memory_equal(output, oracle.outputs->data, sizeof output);
        result_free(&oracle);
        graph_end(&graph);
    }
    for (int i = 0; i < 10; i++) nn_compilation_release(kept[i]);
    nn_engine_destroy(engine);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hundred_lengths_and_two_entries_pack_each_weight_once),
        cmocka_unit_test(derived_constants_are_shared_only_when_all_that_made_them_is_equal),
        cmocka_unit_test(equal_bytes_under_other_quantization_are_packed_anew),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
