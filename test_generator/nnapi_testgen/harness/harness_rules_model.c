/* NNAPI's rules for devices, models and compilations. */
#include "harness_rules.h"

#include <sys/mman.h>

static const uint8_t token[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {1};
static const uint32_t inputs[] = {SUM_A, SUM_B, SUM_ACTIVATION}, output = SUM_RESULT;

static void library_has_its_stated_level(void) {
    if (!ANeuralNetworks_getRuntimeFeatureLevel) skip("the library states no feature level");
    int level = stated_feature_level();
    if (!level) fail("ANeuralNetworks_getRuntimeFeatureLevel gave no feature level");
    if (missing_function(level))
        fail("it states feature level %d, but lacks %s", level, missing_function(level));
}

static void describe_device(Device device) {
    const char *version = NULL;
    int32_t type = -1;
    int64_t level = 0;
    during("%s", device_name(device));
    if (!*device_name(device)) fail("a device has an empty name");
    MUST(Device_getVersion, device, &version);
    MUST(Device_getType, device, &type);
    MUST(Device_getFeatureLevel, device, &level);
    if (!version) fail("its version is NULL");
    if (type < ANEURALNETWORKS_DEVICE_UNKNOWN || type > ANEURALNETWORKS_DEVICE_ACCELERATOR)
        fail("%d is no type of device", type);
    if (level < ANEURALNETWORKS_FEATURE_LEVEL_1) fail("%jd is no feature level", (intmax_t)level);
    if (feature_level() >= 4) MUST(Device_wait, device);
}

static void devices_describe_themselves(void) {
    Devices devices = devices_under_test(), again = devices_under_test();
    if (!devices.count) fail("there is no device");
    if (again.count != devices.count) fail("the number of devices has changed");
    for (uint32_t i = 0; i < devices.count; i++) {
        describe_device(devices.items[i]);
        if (again.items[i] != devices.items[i]) fail("its handle has changed");
        for (uint32_t other = 0; other < i; other++)
            if (strcmp(device_name(devices.items[i]), device_name(devices.items[other])) == 0)
                fail("two devices have this name");
    }
}

static void device_arguments_are_checked(void) {
    uint32_t count;
    ANeuralNetworksDevice *device;
    const char *text;
    int32_t type;
    int64_t level;
    MUST(_getDeviceCount, &count);
    EXPECT(UNEXPECTED_NULL, _getDeviceCount, NULL);
    EXPECT(BAD_DATA, _getDevice, count, &device);
    EXPECT(UNEXPECTED_NULL, _getDevice, 0, NULL);
    MUST(_getDevice, 0, &device);
    EXPECT(UNEXPECTED_NULL, Device_getName, NULL, &text);
    EXPECT(UNEXPECTED_NULL, Device_getName, device, NULL);
    EXPECT(UNEXPECTED_NULL, Device_getVersion, NULL, &text);
    EXPECT(UNEXPECTED_NULL, Device_getVersion, device, NULL);
    EXPECT(UNEXPECTED_NULL, Device_getType, NULL, &type);
    EXPECT(UNEXPECTED_NULL, Device_getType, device, NULL);
    EXPECT(UNEXPECTED_NULL, Device_getFeatureLevel, NULL, &level);
    EXPECT(UNEXPECTED_NULL, Device_getFeatureLevel, device, NULL);
    if (feature_level() >= 4) EXPECT(UNEXPECTED_NULL, Device_wait, NULL);
}

static void device_lists_are_checked(void) {
    ANeuralNetworksModel *model = supported_model(&sum, AS_WRITTEN);
    ANeuralNetworksModel *unfinished = describe_model(&sum, AS_WRITTEN);
    ANeuralNetworksCompilation *made;
    Device device = devices_under_test().items[0], twice[] = {device, device}, none = NULL;
    bool flag;
    EXPECT(UNEXPECTED_NULL, Model_getSupportedOperationsForDevices, NULL, &device, 1, &flag);
    EXPECT(UNEXPECTED_NULL, Model_getSupportedOperationsForDevices, model, NULL, 1, &flag);
    EXPECT(UNEXPECTED_NULL, Model_getSupportedOperationsForDevices, model, &none, 1, &flag);
    EXPECT(UNEXPECTED_NULL, Model_getSupportedOperationsForDevices, model, &device, 1, NULL);
    EXPECT(BAD_DATA, Model_getSupportedOperationsForDevices, model, &device, 0, &flag);
    EXPECT(BAD_DATA, Model_getSupportedOperationsForDevices, model, twice, 2, &flag);
    EXPECT(BAD_STATE, Model_getSupportedOperationsForDevices, unfinished, &device, 1, &flag);
    EXPECT(UNEXPECTED_NULL, Compilation_createForDevices, NULL, &device, 1, &made);
    EXPECT(UNEXPECTED_NULL, Compilation_createForDevices, model, NULL, 1, &made);
    EXPECT(UNEXPECTED_NULL, Compilation_createForDevices, model, &none, 1, &made);
    EXPECT(UNEXPECTED_NULL, Compilation_createForDevices, model, &device, 1, NULL);
    EXPECT(BAD_DATA, Compilation_createForDevices, model, &device, 0, &made);
    EXPECT(BAD_DATA, Compilation_createForDevices, model, twice, 2, &made);
    EXPECT(BAD_STATE, Compilation_createForDevices, unfinished, &device, 1, &made);
}

static void all_devices_compile_together(void) {
    Trial trial = {&sum, AS_WRITTEN, supported_model(&sum, AS_WRITTEN)};
    Devices devices = devices_under_test();
    MUST(Compilation_createForDevices, trial.model, devices.items, devices.count,
         &trial.compilation);
    OWN(Compilation, trial.compilation);
    MUST(Compilation_finish, trial.compilation);
    run_once(trial, new_buffers(&sum, OWN_MEMORY));
    if (devices.count == 1) return;
    ANeuralNetworksExecution *execution = new_execution(trial);
    EXPECT(BAD_DATA, Execution_setMeasureTiming, execution, true);
}

static void null_may_be_freed(void) {
    ANeuralNetworksModel_free(NULL);
    ANeuralNetworksCompilation_free(NULL);
    ANeuralNetworksExecution_free(NULL);
    ANeuralNetworksEvent_free(NULL);
    ANeuralNetworksMemory_free(NULL);
    if (feature_level() >= 3) ANeuralNetworksBurst_free(NULL);
    if (feature_level() >= 4) ANeuralNetworksMemoryDesc_free(NULL);
}

static ANeuralNetworksModel *model_with(ANeuralNetworksOperandType type) {
    ANeuralNetworksModel *model = new_model();
    MUST(Model_addOperand, model, &type);
    return model;
}

static void model_arguments_are_checked(void) {
    Pool pool = new_pool(SUM_BYTES, PROT_READ);
    ANeuralNetworksModel *model = model_with(sum_vector);
    ANeuralNetworksMemory *memory = pool.memory;
    EXPECT(UNEXPECTED_NULL, Model_create, NULL);
    EXPECT(UNEXPECTED_NULL, Model_addOperand, NULL, &sum_vector);
    EXPECT(UNEXPECTED_NULL, Model_addOperand, model, NULL);
    EXPECT(UNEXPECTED_NULL, Model_setOperandValue, NULL, 0, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Model_setOperandValue, model, 0, NULL, SUM_BYTES);
    EXPECT(BAD_DATA, Model_setOperandValue, model, 1, pool.bytes, SUM_BYTES);
    EXPECT(BAD_DATA, Model_setOperandValue, model, -1, pool.bytes, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Model_setOperandValueFromMemory, NULL, 0, memory, 0, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Model_setOperandValueFromMemory, model, 0, NULL, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, 1, memory, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, -1, memory, 0, SUM_BYTES);
    EXPECT(BAD_DATA, Model_setOperandValueFromMemory, model, 0, memory, SUM_BYTES, SUM_BYTES);
    EXPECT(UNEXPECTED_NULL, Model_addOperation, NULL, ANEURALNETWORKS_ADD, 3, inputs, 1, &output);
    EXPECT(UNEXPECTED_NULL, Model_addOperation, model, ANEURALNETWORKS_ADD, 3, NULL, 1, &output);
    EXPECT(UNEXPECTED_NULL, Model_addOperation, model, ANEURALNETWORKS_ADD, 3, inputs, 1, NULL);
    EXPECT(UNEXPECTED_NULL, Model_identifyInputsAndOutputs, NULL, 2, inputs, 1, &output);
    EXPECT(UNEXPECTED_NULL, Model_identifyInputsAndOutputs, model, 2, NULL, 1, &output);
    EXPECT(UNEXPECTED_NULL, Model_identifyInputsAndOutputs, model, 2, inputs, 1, NULL);
    EXPECT(UNEXPECTED_NULL, Model_finish, NULL);
    if (feature_level() < 2) return;
    EXPECT(UNEXPECTED_NULL, Model_relaxComputationFloat32toFloat16, NULL, true);
    if (feature_level() < 3) return;
    ANeuralNetworksSymmPerChannelQuantParams scales = {0, SUM_LENGTH, (float[]){1, 1, 1, 1}};
    EXPECT(UNEXPECTED_NULL, Model_setOperandSymmPerChannelQuantParams, NULL, 0, &scales);
    EXPECT(UNEXPECTED_NULL, Model_setOperandSymmPerChannelQuantParams, model, 0, NULL);
    EXPECT(BAD_DATA, Model_setOperandSymmPerChannelQuantParams, model, 1, &scales);
    during("on an FP32 tensor");
    EXPECT(BAD_DATA, Model_setOperandSymmPerChannelQuantParams, model, 0, &scales);
    during("on a tensor of unknown size");
    model = model_with((ANeuralNetworksOperandType){sum_vector.type, 1, (uint32_t[]){0}});
    EXPECT(BAD_DATA, Model_setOperandValue, model, 0, pool.bytes, SUM_BYTES);
}

static void referenced_models_are_checked(void) {
    ANeuralNetworksModel *finished = supported_model(&sum, AS_WRITTEN);
    ANeuralNetworksModel *unfinished = describe_model(&sum, AS_WRITTEN);
    ANeuralNetworksModel *model = model_with((ANeuralNetworksOperandType){ANEURALNETWORKS_MODEL});
    EXPECT(UNEXPECTED_NULL, Model_setOperandValueFromModel, NULL, 0, finished);
    EXPECT(UNEXPECTED_NULL, Model_setOperandValueFromModel, model, 0, NULL);
    EXPECT(BAD_DATA, Model_setOperandValueFromModel, model, 1, finished);
    EXPECT(BAD_STATE, Model_setOperandValueFromModel, model, 0, unfinished);
}

static void finished_model_cannot_change(void) {
    Pool pool = new_pool(SUM_BYTES, PROT_READ);
    ANeuralNetworksModel *other = supported_model(&sum, AS_WRITTEN);
    Trial trial = {&sum, AS_WRITTEN, supported_model(&sum, AS_WRITTEN)};
    ANeuralNetworksModel *model = trial.model;
    int32_t relu6 = ANEURALNETWORKS_FUSED_RELU6;
    EXPECT(BAD_STATE, Model_finish, model);
    EXPECT(BAD_STATE, Model_addOperand, model, &sum_vector);
    EXPECT(BAD_STATE, Model_setOperandValue, model, SUM_ACTIVATION, &relu6, sizeof relu6);
    EXPECT(BAD_STATE, Model_setOperandValueFromMemory, model, SUM_ACTIVATION, pool.memory, 0, 4);
    EXPECT(BAD_STATE, Model_addOperation, model, ANEURALNETWORKS_ADD, 3, inputs, 1, &output);
    EXPECT(BAD_STATE, Model_identifyInputsAndOutputs, model, 2, inputs, 1, &output);
    if (feature_level() >= 2)
        EXPECT(BAD_STATE, Model_relaxComputationFloat32toFloat16, model, true);
    /* These two have a wrong operand as well. */
    Codes either = CODE(BAD_STATE) | CODE(BAD_DATA);
    ANeuralNetworksSymmPerChannelQuantParams scales = {0, SUM_LENGTH, (float[]){1, 1, 1, 1}};
    if (feature_level() >= 3)
        EXPECT_ANY(either, Model_setOperandSymmPerChannelQuantParams, model, SUM_A, &scales);
    if (feature_level() >= 4)
        EXPECT_ANY(either, Model_setOperandValueFromModel, model, SUM_A, other);
    during("after the refused changes");
    trial = reopen_trial(trial, NULL);
    MUST(Compilation_finish, trial.compilation);
    run_once(trial, new_buffers(&sum, OWN_MEMORY));
}

static void unfinished_objects_cannot_be_used(void) {
    ANeuralNetworksModel *model = describe_model(&sum, AS_WRITTEN);
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksExecution *execution;
    ANeuralNetworksBurst *burst;
    EXPECT(BAD_STATE, Compilation_create, model, &compilation);
    compilation = open_trial(&sum, AS_WRITTEN).compilation;
    EXPECT(BAD_STATE, Execution_create, compilation, &execution);
    if (feature_level() >= 3) EXPECT(BAD_STATE, Burst_create, compilation, &burst);
}

static void operations_may_come_in_any_order(void) {
    /* (a + b) + zero, with the second addition described first. */
    enum { ZERO = SUM_OPERAND_COUNT, PARTIAL };
    static const float zeros[SUM_LENGTH];
    Operand operands[PARTIAL + 1];
    memcpy(operands, sum.graphs.items->operands.items, SUM_OPERAND_COUNT * sizeof(Operand));
    operands[ZERO] = operands[PARTIAL] = operands[SUM_A];
    operands[ZERO].lifetime = CONSTANT_COPY;
    operands[ZERO].value = zeros;
    operands[ZERO].length = sizeof zeros;
    operands[PARTIAL].lifetime = TEMPORARY_VARIABLE;
    Operation operations[] = {
        {ANEURALNETWORKS_ADD, INDEXES(PARTIAL, ZERO, SUM_ACTIVATION), INDEXES(SUM_RESULT), "ADD"},
        {ANEURALNETWORKS_ADD, INDEXES(SUM_A, SUM_B, SUM_ACTIVATION), INDEXES(PARTIAL), "ADD"},
    };
    Graph graph = {{operands, PARTIAL + 1}, {operations, 2}, {inputs, 2}, {&output, 1}};
    TestCase test = sum;
    test.graphs.items = &graph;
    Trial trial = compiled_trial(&test, AS_WRITTEN);
    run_once(trial, new_buffers(&test, OWN_MEMORY));
}

static void compilation_arguments_are_checked(void) {
    Trial trial = open_trial(&sum, AS_WRITTEN);
    ANeuralNetworksCompilation *compilation = trial.compilation, *made;
    EXPECT(UNEXPECTED_NULL, Compilation_create, NULL, &made);
    EXPECT(UNEXPECTED_NULL, Compilation_create, trial.model, NULL);
    EXPECT(UNEXPECTED_NULL, Compilation_finish, NULL);
    EXPECT(UNEXPECTED_NULL, Compilation_setPreference, NULL, ANEURALNETWORKS_PREFER_LOW_POWER);
    EXPECT(BAD_DATA, Compilation_setPreference, compilation, 40);
    if (feature_level() < 3) return;
    EXPECT(UNEXPECTED_NULL, Compilation_setCaching, NULL, settings.cache_folder, token);
    EXPECT(UNEXPECTED_NULL, Compilation_setCaching, compilation, NULL, token);
    EXPECT(UNEXPECTED_NULL, Compilation_setCaching, compilation, settings.cache_folder, NULL);
    if (feature_level() < 4) return;
    EXPECT(UNEXPECTED_NULL, Compilation_setPriority, NULL, ANEURALNETWORKS_PRIORITY_LOW);
    EXPECT(BAD_DATA, Compilation_setPriority, compilation, 0);
    EXPECT(BAD_DATA, Compilation_setPriority, compilation, ANEURALNETWORKS_PRIORITY_LOW + 1);
    EXPECT(UNEXPECTED_NULL, Compilation_setTimeout, NULL, 1);
}

static void finished_compilation_cannot_change(void) {
    Trial trial = feature_level() >= 3 ? open_on_one_device(&sum) : open_trial(&sum, AS_WRITTEN);
    ANeuralNetworksCompilation *compilation = trial.compilation;
    MUST(Compilation_finish, compilation);
    EXPECT(BAD_STATE, Compilation_finish, compilation);
    EXPECT(BAD_STATE, Compilation_setPreference, compilation, ANEURALNETWORKS_PREFER_LOW_POWER);
    if (feature_level() >= 3)
        EXPECT(BAD_STATE, Compilation_setCaching, compilation, settings.cache_folder, token);
    if (feature_level() >= 4) {
        EXPECT(BAD_STATE, Compilation_setPriority, compilation, ANEURALNETWORKS_PRIORITY_LOW);
        EXPECT(BAD_STATE, Compilation_setTimeout, compilation, 1);
    }
    during("after the refused changes");
    run_once(trial, new_buffers(&sum, OWN_MEMORY));
}

static void compilations_are_independent(void) {
    Trial first = compiled_trial(&sum, AS_WRITTEN);
    size_t mark = mark_deferred();
    Trial second = reopen_trial(first, NULL);
    MUST(Compilation_finish, second.compilation);
    const TestCase *other = new_sum(SUM_LENGTH, SUM_LENGTH, 1, true);
    Trial third = compiled_trial(other, AS_WRITTEN);
    during("beside other compilations");
    run_once(first, new_buffers(&sum, OWN_MEMORY));
    run_once(second, new_buffers(&sum, OWN_MEMORY));
    run_once(third, new_buffers(other, OWN_MEMORY));
    release_since(mark);
    during("after other compilations were freed");
    run_once(first, new_buffers(&sum, OWN_MEMORY));
}

/* The models differ only in a constant, and their tokens in one byte. */
static void every_byte_of_a_cache_token_counts(void) {
    enum { LENGTH = 40, TOKEN_SIZE = ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN };
    for (int round = 0; round < 2 * TOKEN_SIZE; round++) {
        int byte = round % TOKEN_SIZE;
        during("with a token that differs in byte %d", byte);
        uint8_t own_token[TOKEN_SIZE];
        memset(own_token, 0xEE, sizeof own_token);
        own_token[byte] = 0;
        size_t mark = mark_deferred();
        Trial trial = open_trial(new_sum(LENGTH, LENGTH, byte, true), AS_WRITTEN);
        MUST(Compilation_setCaching, trial.compilation, settings.cache_folder, own_token);
        MUST(Compilation_finish, trial.compilation);
        run_once(trial, new_buffers(trial.test, OWN_MEMORY));
        release_since(mark);
    }
}

#define CHECK_PREFERENCE(function, count)                                                          \
    EXPECT(BAD_STATE, function, unfinished, 0, &answer);                                           \
    EXPECT(UNEXPECTED_NULL, function, NULL, 0, &answer);                                           \
    EXPECT(UNEXPECTED_NULL, function, finished, 0, NULL);                                          \
    EXPECT(BAD_DATA, function, finished, count, &answer)

static void memory_preferences_are_checked(void) {
    ANeuralNetworksCompilation *unfinished = open_trial(&sum, AS_WRITTEN).compilation;
    ANeuralNetworksCompilation *finished = compiled_trial(&sum, AS_WRITTEN).compilation;
    uint32_t answer;
    CHECK_PREFERENCE(Compilation_getPreferredMemoryAlignmentForInput, 2);
    CHECK_PREFERENCE(Compilation_getPreferredMemoryPaddingForInput, 2);
    CHECK_PREFERENCE(Compilation_getPreferredMemoryAlignmentForOutput, 1);
    CHECK_PREFERENCE(Compilation_getPreferredMemoryPaddingForOutput, 1);
}

static const TestCase rules[] = {
    RULE(library_has_its_stated_level, 1),       RULE(devices_describe_themselves, 3),
    RULE(device_arguments_are_checked, 3),       RULE(device_lists_are_checked, 3),
    RULE(all_devices_compile_together, 3),       RULE(null_may_be_freed, 1),
    RULE(model_arguments_are_checked, 1),        RULE(referenced_models_are_checked, 4),
    RULE(finished_model_cannot_change, 1),       RULE(unfinished_objects_cannot_be_used, 1),
    RULE(operations_may_come_in_any_order, 1),   RULE(compilation_arguments_are_checked, 1),
    RULE(finished_compilation_cannot_change, 1), RULE(compilations_are_independent, 1),
    RULE(every_byte_of_a_cache_token_counts, 3), RULE(memory_preferences_are_checked, 5),
};
REGISTER_RULES("models", rules)
