/* Devices, models and compilations: their answers, and their codes for wrong calls. */
#include "bindings/c/tests/support.h"

#define DEVICES(...) ((const ANeuralNetworksDevice *[]){__VA_ARGS__})

static const uint8_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN];

static void devices_describe_themselves(void **state) {
    uint32_t count;
    OK(ANeuralNetworks_getDeviceCount(&count));
    assert_int_equal(count, 2);
    for (uint32_t i = 0; i < count; i++) {
        const char *text;
        int32_t type;
        int64_t level;
        OK(ANeuralNetworksDevice_getName(device_at(i), &text));
        assert_string_equal(text, i ? "nnapi-reference" : "nnapid-cpu");
        OK(ANeuralNetworksDevice_getVersion(device_at(i), &text));
        assert_string_equal(text, nnapid_version());
        OK(ANeuralNetworksDevice_getType(device_at(i), &type));
        assert_int_equal(type, ANEURALNETWORKS_DEVICE_CPU);
        OK(ANeuralNetworksDevice_getFeatureLevel(device_at(i), &level));
        assert_int_equal(level, ANEURALNETWORKS_FEATURE_LEVEL_8);
        OK(ANeuralNetworksDevice_wait(device_at(i)));
    }
    assert_int_equal(ANeuralNetworks_getRuntimeFeatureLevel(), ANEURALNETWORKS_FEATURE_LEVEL_8);
    assert_int_equal(ANeuralNetworks_getDefaultLoopTimeout(), 2 * SECOND);
    assert_int_equal(ANeuralNetworks_getMaximumLoopTimeout(), 15 * SECOND);
}

static void wrong_device_calls(void **state) {
    ANeuralNetworksDevice *device = device_at(0);
    const char *text;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworks_getDeviceCount(NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworks_getDevice(0, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getName(NULL, &text));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getName(device, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getVersion(NULL, &text));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getVersion(device, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getType(NULL, &(int32_t){0}));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getType(device, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getFeatureLevel(NULL, &(int64_t){0}));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_getFeatureLevel(device, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksDevice_wait(NULL));
    EXPECT(BAD_DATA, ANeuralNetworksDevice_getName((ANeuralNetworksDevice *)&text, &text));
    EXPECT(BAD_DATA, ANeuralNetworks_getDevice(2, &device));
}

static void null_arguments_to_a_model(void **state) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    ANeuralNetworksSymmPerChannelQuantParams channels = {0, 1, ones_to_fours};
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_create(NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_addOperand(NULL, FOUR_FLOATS));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_addOperand(model, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValue(NULL, 2, token, 4));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValue(model, 2, NULL, 4));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValueFromMemory(model, 2, NULL, 0, 4));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValueFromModel(NULL, 2, model));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_setOperandValueFromModel(model, 2, NULL));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(NULL, 0, &channels));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_model_set_channel_quantization(model, 0, NULL, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_addOperation(NULL, 0, INDEXES(0), INDEXES(1)));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_addOperation(model, 0, 1, NULL, INDEXES(1)));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_addOperation(model, 0, INDEXES(0), 1, NULL));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_identifyInputsAndOutputs(NULL, INDEXES(0), INDEXES(1)));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, NULL, INDEXES(1)));
    EXPECT(UNEXPECTED_NULL,
           ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), 1, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_relaxComputationFloat32toFloat16(NULL, true));
    EXPECT(UNEXPECTED_NULL, nnapid_model_fail_early(NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_model_allow_extensions(NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_finish(NULL));
    ANeuralNetworksModel_free(model);
}

static void a_model_refuses_bad_data_and_stays_usable(void **state) {
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    ANeuralNetworksModel *other = draft_doubling(FOUR_FLOATS);
    ANeuralNetworksSymmPerChannelQuantParams channels = {0, 4, ones_to_fours};
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperand(model, &(ANeuralNetworksOperandType){99}));
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperand(model, TENSOR(QUANT8_ASYMM, 4)));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValue(model, -1, ones_to_fours, 16));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValue(model, 4, ones_to_fours, 16));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValue(model, 3, ones_to_fours, 12));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 3, &channels));
    EXPECT(BAD_STATE, ANeuralNetworksModel_setOperandValueFromModel(model, 3, other));
    EXPECT(BAD_DATA, ANeuralNetworksModel_setOperandValueFromModel(model, 3, finished(other)));
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperation(model, 999, INDEXES(0), INDEXES(1)));
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperation(model, 0, INDEXES(0, 9, 2), INDEXES(1)));
    EXPECT(BAD_DATA, ANeuralNetworksModel_addOperation(model, 0, INDEXES(0, 2, 2), INDEXES(1)));
    assert_error_mentions("ADD");
    OK(nnapid_model_fail_early(model));
    EXPECT(BAD_DATA, ANeuralNetworksModel_finish(model));
    assert_error_mentions("operand 3");

    OK(ANeuralNetworksModel_setOperandValue(model, 3, ones_to_fours, 16));
    ANeuralNetworksCompilation_free(compile(model));
    ANeuralNetworksModel_free(other);
}

static void a_finished_model_cannot_change(void **state) {
    ANeuralNetworksModel *model = finished(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksSymmPerChannelQuantParams channels = {0, 4, ones_to_fours};
    void *view;
    ANeuralNetworksMemory *memory = file_memory(16, PROT_READ, &view);
    EXPECT(BAD_STATE, ANeuralNetworksModel_addOperand(model, FOUR_FLOATS));
    EXPECT(BAD_STATE, ANeuralNetworksModel_setOperandValue(model, 2, token, 4));
    EXPECT(BAD_STATE, ANeuralNetworksModel_setOperandValueFromMemory(model, 2, memory, 0, 4));
    EXPECT(BAD_STATE, ANeuralNetworksModel_setOperandValueFromModel(model, 2, model));
    EXPECT(BAD_STATE,
           ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(model, 0, &channels));
    EXPECT(BAD_STATE, ANeuralNetworksModel_addOperation(model, 0, INDEXES(0, 0, 2), INDEXES(1)));
    EXPECT(BAD_STATE, ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(1)));
    EXPECT(BAD_STATE, ANeuralNetworksModel_relaxComputationFloat32toFloat16(model, true));
    EXPECT(BAD_STATE, nnapid_model_allow_extensions(model));
    EXPECT(BAD_STATE, ANeuralNetworksModel_finish(model));
    ANeuralNetworksMemory_free(memory);
    munmap(view, 16);
    ANeuralNetworksModel_free(model);
}

static void supported_operations(void **state) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    const ANeuralNetworksDevice **both = DEVICES(device_at(0), device_at(1));
    bool supported[2] = {false, false};
#define ASK(...) ANeuralNetworksModel_getSupportedOperationsForDevices(__VA_ARGS__)
    EXPECT(BAD_STATE, ASK(model, both, 2, supported));
    finished(model);
    EXPECT(UNEXPECTED_NULL, ASK(NULL, both, 2, supported));
    EXPECT(UNEXPECTED_NULL, ASK(model, NULL, 2, supported));
    EXPECT(UNEXPECTED_NULL, ASK(model, both, 2, NULL));
    EXPECT(UNEXPECTED_NULL, ASK(model, DEVICES(NULL), 1, supported));
    EXPECT(BAD_DATA, ASK(model, both, 0, supported));
    EXPECT(BAD_DATA, ASK(model, DEVICES(both[0], both[0]), 2, supported));
    OK(ASK(model, both, 2, supported));
    assert_true(supported[0] && !supported[1]);
    ANeuralNetworksModel_free(model);
}

static void wrong_ways_to_create_a_compilation(void **state) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    const ANeuralNetworksDevice **twice = DEVICES(device_at(0), device_at(0));
    ANeuralNetworksCompilation *made = (ANeuralNetworksCompilation *)model;
    EXPECT(BAD_STATE, ANeuralNetworksCompilation_create(model, &made));
    assert_null(made);
    EXPECT(BAD_STATE, ANeuralNetworksCompilation_createForDevices(model, twice, 1, &made));
    finished(model);
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_create(NULL, &made));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_create(model, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_createForDevices(NULL, twice, 1, &made));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_createForDevices(model, NULL, 1, &made));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_createForDevices(model, twice, 1, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_createForDevices(model, twice, 0, &made));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_createForDevices(model, twice, 2, &made));
    ANeuralNetworksModel_free(model);
}

static void expect_from_every_setter(int code, ANeuralNetworksCompilation *compilation) {
    assert_int_equal(ANeuralNetworksCompilation_setPreference(compilation, 0), code);
    assert_int_equal(ANeuralNetworksCompilation_setPriority(compilation, 110), code);
    assert_int_equal(ANeuralNetworksCompilation_setTimeout(compilation, 60 * SECOND), code);
    assert_int_equal(ANeuralNetworksCompilation_setCaching(compilation, "", token), code);
    assert_int_equal(nnapid_compilation_set_precision(compilation, NNAPID_PRECISION_FP16), code);
    assert_int_equal(nnapid_compilation_set_threads(compilation, 1), code);
    assert_int_equal(ANeuralNetworksCompilation_finish(compilation), code);
}

static void compilation_settings(void **state) {
    ANeuralNetworksModel *model = finished(draft_doubling(FOUR_FLOATS));
    const ANeuralNetworksDevice **both = DEVICES(device_at(1), device_at(0));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_createForDevices(model, both, 2, &compilation));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_setPreference(compilation, 3));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_setPriority(compilation, 95));
    EXPECT(BAD_DATA, ANeuralNetworksCompilation_setTimeout(compilation, SECOND));
    EXPECT(BAD_DATA, nnapid_compilation_set_precision(compilation, 3));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_setCaching(compilation, NULL, token));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksCompilation_setCaching(compilation, "", NULL));
    ANeuralNetworksCompilation_free(compilation);

    OK(ANeuralNetworksCompilation_createForDevices(model, both, 1, &compilation));
    expect_from_every_setter(ANEURALNETWORKS_UNEXPECTED_NULL, NULL);
    expect_from_every_setter(ANEURALNETWORKS_NO_ERROR, compilation);
    expect_from_every_setter(ANEURALNETWORKS_BAD_STATE, compilation);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void memory_preferences(void **state) {
    int (*const queries[])(const ANeuralNetworksCompilation *, uint32_t, uint32_t *) = {
        ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput,
        ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput,
        ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput,
        ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput,
    };
    ANeuralNetworksModel *model = finished(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *compilation;
    uint32_t bytes;
    OK(ANeuralNetworksCompilation_create(model, &compilation));
    for (size_t i = 0; i < COUNT(queries); i++)
        EXPECT(BAD_STATE, queries[i](compilation, 0, &bytes));
    OK(ANeuralNetworksCompilation_finish(compilation));
    for (size_t i = 0; i < COUNT(queries); i++) {
        EXPECT(UNEXPECTED_NULL, queries[i](NULL, 0, &bytes));
        EXPECT(UNEXPECTED_NULL, queries[i](compilation, 0, NULL));
        EXPECT(BAD_DATA, queries[i](compilation, 1, &bytes));
        OK(queries[i](compilation, 0, &bytes));
        assert_int_equal(__builtin_popcount(bytes), 1);
    }
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void expect_from_every_user(int code, ANeuralNetworksCompilation *compilation) {
    ANeuralNetworksExecution *execution;
    ANeuralNetworksBurst *burst;
    char *json;
    assert_int_equal(ANeuralNetworksExecution_create(compilation, &execution), code);
    assert_int_equal(ANeuralNetworksBurst_create(compilation, &burst), code);
    assert_int_equal(nnapid_compilation_describe(compilation, &json), code);
    assert_true(!execution && !burst && !json);
}

static void a_named_address_that_does_not_answer_fails_the_compilation(void **state) {
    ANeuralNetworksModel *model = finished(draft_doubling(FOUR_FLOATS));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(model, &compilation));
    expect_from_every_user(ANEURALNETWORKS_UNEXPECTED_NULL, NULL);
    expect_from_every_user(ANEURALNETWORKS_BAD_STATE, compilation);

    char *address = strdup(getenv("NNAPID_ADDRESS"));
    setenv("NNAPID_ADDRESS", "unix:/nonexistent/socket", 1);
    int result = ANeuralNetworksCompilation_finish(compilation);
    setenv("NNAPID_ADDRESS", address, 1);
    free(address);
    EXPECT(UNAVAILABLE_DEVICE, result);
    assert_error_mentions("/nonexistent/socket");
    expect_from_every_user(ANEURALNETWORKS_BAD_DATA, compilation);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
}

static void reports_are_json(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    char *text;
    json_object *value;
    OK(nnapid_compilation_describe(compilation, &text));
    json_object *report = take_json(text);
    assert_int_equal(json_pointer_get(report, "/steps/0/operation", &value), 0);
    assert_string_equal(json_object_get_string(value), "ADD");
    json_object_put(report);

    OK(nnapid_status(&text));
    report = take_json(text);
    assert_int_equal(json_pointer_get(report, "/mode", &value), 0);
    assert_string_equal(json_object_get_string(value), is_embedded() ? "embedded" : "daemon");
    assert_int_equal(json_pointer_get(report, "/engine/threads", &value), 0);
    assert_true(json_object_get_int(value) > 0);
    json_object_put(report);
    EXPECT(UNEXPECTED_NULL, nnapid_status(NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_capabilities(NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_compilation_describe(compilation, NULL));
    ANeuralNetworksCompilation_free(compilation);
}

static void a_finished_model_describes_itself(void **state) {
    ANeuralNetworksModel *model = draft_doubling(FOUR_FLOATS);
    char *text;
    EXPECT(UNEXPECTED_NULL, nnapid_model_describe(NULL, &text));
    EXPECT(UNEXPECTED_NULL, nnapid_model_describe(model, NULL));
    EXPECT(BAD_STATE, nnapid_model_describe(model, &text));
    OK(nnapid_model_describe(finished(model), &text));
    assert_non_null(strstr(text, "{\"inputs\":[0,0,2],\"outputs\":[1],\"operation\":\"ADD\"}"));
    assert_non_null(strstr(text, "{\"type\":\"TENSOR_FLOAT32\",\"shape\":[4]}"));
    free(text);
    ANeuralNetworksModel_free(model);
}

static void a_part_of_a_model_outlives_it(void **state) {
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS), *part;
    nnapid_operand operand;
    OK(ANeuralNetworksModel_setOperandValue(model, 3, ones_to_fours, sizeof ones_to_fours));
    EXPECT(BAD_STATE, nnapid_model_get_operand(model, 3, &operand));
    EXPECT(BAD_STATE, nnapid_model_extract(model, INDEXES(0), INDEXES(1), false, &part));
    OK(nnapid_model_get_operand(finished(model), 3, &operand));
    assert_int_equal(operand.length, sizeof ones_to_fours);
    assert_memory_equal(operand.value, ones_to_fours, sizeof ones_to_fours);
    EXPECT(BAD_DATA, nnapid_model_get_operand(model, 4, &operand));
    EXPECT(UNEXPECTED_NULL, nnapid_model_get_operand(model, 0, NULL));
    EXPECT(UNEXPECTED_NULL, nnapid_model_extract(NULL, INDEXES(0), INDEXES(1), false, &part));
    EXPECT(BAD_DATA, nnapid_model_extract(model, INDEXES(0), INDEXES(9), false, &part));
    EXPECT(BAD_DATA, nnapid_model_extract(model, INDEXES(0, 0), INDEXES(1), false, &part));
    EXPECT(BAD_DATA, nnapid_model_extract(model, INDEXES(3), INDEXES(1), false, &part));
    assert_error_mentions("depend on operand 0");
    assert_null(part);

    OK(nnapid_model_extract(model, INDEXES(0), INDEXES(1), false, &part));
    ANeuralNetworksModel_free(model);
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(part, &compilation));
    OK(ANeuralNetworksCompilation_finish(compilation));
    float sum[4];
    ANeuralNetworksExecution *execution = bound_execution(compilation, sum);
    OK(ANeuralNetworksExecution_compute(execution));
    assert_multiple_of_input(sum, 2);
    ANeuralNetworksExecution_free(execution);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(part);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_describe_themselves),
        cmocka_unit_test(wrong_device_calls),
        cmocka_unit_test(null_arguments_to_a_model),
        cmocka_unit_test(a_model_refuses_bad_data_and_stays_usable),
        cmocka_unit_test(a_finished_model_cannot_change),
        cmocka_unit_test(supported_operations),
        cmocka_unit_test(wrong_ways_to_create_a_compilation),
        cmocka_unit_test(compilation_settings),
        cmocka_unit_test(memory_preferences),
        cmocka_unit_test(a_named_address_that_does_not_answer_fails_the_compilation),
        cmocka_unit_test(reports_are_json),
        cmocka_unit_test(a_finished_model_describes_itself),
        cmocka_unit_test(a_part_of_a_model_outlives_it),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
