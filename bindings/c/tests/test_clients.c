/* What PyTorch, LiteRT's delegate and Android's conformance suite really do. */
#include <dlfcn.h>
#include <stdio.h>

#include "bindings/c/tests/support.h"

static void run_once(ANeuralNetworksCompilation *compilation, const void *input, size_t input_size,
                     void *output, size_t output_size) {
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInput(run, 0, NULL, input, input_size));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, output, output_size));
    OK(ANeuralNetworksExecution_compute(run));
    ANeuralNetworksExecution_free(run);
}

static void pytorch_leaves_operands_unused_and_makes_an_execution_each_time(void **state) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    OK(ANeuralNetworksModel_addOperand(model, TENSOR(FLOAT32, 7)));
    OK(ANeuralNetworksModel_addOperand(model, FOUR_FLOATS));
    OK(ANeuralNetworksModel_setOperandValue(model, 4, ones_to_fours, 16));
    ANeuralNetworksCompilation *compilation = compile(model);
    float values[2][4] = {{1, 2, 3, 4}};
    for (int i = 0; i < 100; i++) run_once(compilation, values[i % 2], 16, values[1 - i % 2], 16);
    assert_multiple_of_input(values[0], 0x1p100F);
    ANeuralNetworksCompilation_free(compilation);
}

static void pytorch_uses_tensors_of_rank_0(void **state) {
    ANeuralNetworksModel *model = draft_offsetting(RANKLESS(TENSOR_FLOAT32));
    OK(ANeuralNetworksModel_setOperandValue(model, 3, &(float){10}, 4));
    ANeuralNetworksCompilation *compilation = compile(model);
    ANeuralNetworksExecution *run = new_execution(compilation);
    float out;
    uint32_t rank;
    EXPECT(BAD_DATA, ANeuralNetworksExecution_setInput(run, 0, NULL, ones_to_fours, 16));
    OK(ANeuralNetworksExecution_setInput(run, 0, RANKLESS(TENSOR_FLOAT32), ones_to_fours, 4));
    OK(ANeuralNetworksExecution_setOutput(run, 0, RANKLESS(TENSOR_FLOAT32), &out, 4));
    OK(ANeuralNetworksExecution_compute(run));
    OK(ANeuralNetworksExecution_getOutputOperandRank(run, 0, &rank));
    OK(ANeuralNetworksExecution_getOutputOperandDimensions(run, 0, NULL));
    assert_true(out == 11 && rank == 0);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void pytorch_sets_the_nchw_flag(void **state) {
    ANeuralNetworksModel *model;
    OK(ANeuralNetworksModel_create(&model));
    OK(ANeuralNetworksModel_addOperand(model, TENSOR(FLOAT32, 1, 2, 1, 2)));
    OK(ANeuralNetworksModel_addOperand(model, TENSOR(FLOAT32, 1, 2, 1, 1)));
    for (int32_t value = 0; value < 3; value++) {
        OK(ANeuralNetworksModel_addOperand(model, RANKLESS(INT32)));
        OK(ANeuralNetworksModel_setOperandValue(model, 2 + value, &value, sizeof value));
    }
    OK(ANeuralNetworksModel_addOperand(model, RANKLESS(BOOL)));
    OK(ANeuralNetworksModel_setOperandValue(model, 5, &(bool){true}, 1));
    enum { ZERO = 2, ONE, TWO, NCHW };
    OK(ANeuralNetworksModel_addOperation(
        model, ANEURALNETWORKS_MAX_POOL_2D,
        INDEXES(0, ZERO, ZERO, ZERO, ZERO, ONE, ONE, TWO, ONE, ZERO, NCHW), INDEXES(1)));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(1)));
    ANeuralNetworksCompilation *compilation = compile(model);
    float out[2];
    run_once(compilation, ones_to_fours, 16, out, sizeof out);
    assert_true(out[0] == 2 && out[1] == 4);
    ANeuralNetworksCompilation_free(compilation);
}

static void pytorch_may_send_a_graph_with_no_operation(void **state) {
    ANeuralNetworksModel *model;
    OK(ANeuralNetworksModel_create(&model));
    OK(ANeuralNetworksModel_addOperand(model, FOUR_FLOATS));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(0)));
    ANeuralNetworksCompilation *compilation = compile(model);
    float out[4];
    run_once(compilation, ones_to_fours, 16, out, 16);
    assert_multiple_of_input(out, 1);
    ANeuralNetworksCompilation_free(compilation);
}

static void litert_infers_the_level_from_symbols_and_needs_a_second_device(void **state) {
    void *library = dlopen("libneuralnetworks.so.1", RTLD_LAZY | RTLD_NOLOAD);
    assert_non_null(library);
    const char *const first_of_each_level[] = {
        "ANeuralNetworksModel_create", "ANeuralNetworksModel_relaxComputationFloat32toFloat16",
        "ANeuralNetworks_getDeviceCount", "ANeuralNetworksCompilation_setTimeout",
        "ANeuralNetworks_getRuntimeFeatureLevel"};
    for (size_t i = 0; i < COUNT(first_of_each_level); i++)
        assert_non_null(dlsym(library, first_of_each_level[i]));
    dlclose(library);
    const char *name;
    OK(ANeuralNetworksDevice_getName(device_at(0), &name));
    assert_string_not_equal(name, "nnapi-reference");
    assert_non_null(device_at(1));
}

static void descriptors_may_be_unsealable_and_closed_before_the_data_is_written(void **state) {
    float *view;
    ANeuralNetworksMemory *memory = file_memory(48, PROT_READ | PROT_WRITE, (void **)&view);
    memcpy(view, ones_to_fours, 16);
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    OK(ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 0, 16));
    ANeuralNetworksCompilation *compilation = compile(model);
    ANeuralNetworksExecution *run = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInputFromMemory(run, 0, NULL, memory, 16, 16));
    OK(ANeuralNetworksExecution_setOutputFromMemory(run, 0, NULL, memory, 32, 16));
    memcpy(view + 4, ones_to_fours, 16);
    OK(ANeuralNetworksExecution_compute(run));
    assert_multiple_of_input(view + 8, 2);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksMemory_free(memory);
    munmap(view, 48);
}

static void expect_offset(const char *directory, float offset) {
    enum { LENGTH = 4096 };
    static const uint8_t zero_token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN];
    static float constant[LENGTH], in[LENGTH], out[LENGTH];
    constant[LENGTH / 2] = offset;
    ANeuralNetworksModel *model = draft_offsetting(TENSOR(FLOAT32, LENGTH));
    OK(ANeuralNetworksModel_setOperandValue(model, 3, constant, sizeof constant));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(finished(model), &compilation));
    OK(ANeuralNetworksCompilation_setCaching(compilation, directory, zero_token));
    OK(ANeuralNetworksCompilation_finish(compilation));
    run_once(compilation, in, sizeof in, out, sizeof out);
    assert_true(out[LENGTH / 2] == offset);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void one_cache_token_for_all_models_never_picks_the_wrong_one(void **state) {
    char directory[] = "/tmp/nnapid-test-XXXXXX";
    assert_non_null(mkdtemp(directory));
    expect_offset(directory, 1);
    expect_offset(directory, 2);
    assert_int_equal(rmdir(directory), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pytorch_leaves_operands_unused_and_makes_an_execution_each_time),
        cmocka_unit_test(pytorch_uses_tensors_of_rank_0),
        cmocka_unit_test(pytorch_sets_the_nchw_flag),
        cmocka_unit_test(pytorch_may_send_a_graph_with_no_operation),
        cmocka_unit_test(litert_infers_the_level_from_symbols_and_needs_a_second_device),
        cmocka_unit_test(descriptors_may_be_unsealable_and_closed_before_the_data_is_written),
        cmocka_unit_test(one_cache_token_for_all_models_never_picks_the_wrong_one),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
