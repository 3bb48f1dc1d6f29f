#include "bindings/c/tests/support.h"

#include <signal.h>
#include <stdio.h>

#include "bindings/c/tests/daemon_process.h"

const float ones_to_fours[4] = {1, 2, 3, 4};

void expect_result(int expected, int actual, const char *call, const char *file, int line) {
    if (actual == expected && (actual == 0 || *nnapid_last_error())) return;
    print_error("%s gave %s (%s), not %s\n", call, nnapid_result_name(actual), nnapid_last_error(),
                nnapid_result_name(expected));
    _fail(file, line);
}

void assert_error_mentions(const char *words) {
    if (!strstr(nnapid_last_error(), words))
        fail_msg("\"%s\" does not mention \"%s\"", nnapid_last_error(), words);
}

void assert_multiple_of_input(const float *output, float factor) {
    for (int i = 0; i < 4; i++) assert_true(output[i] == factor * ones_to_fours[i]);
}

const char *getenv_or_empty(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool is_embedded(void) {
    return strcmp(getenv_or_empty("NNAPID_ADDRESS"), "embedded") == 0;
}

int run_on_both_back_ends(const struct CMUnitTest *tests, size_t count) {
    setenv("NNAPID_ADDRESS", "embedded", 1);
    int failures = _cmocka_run_group_tests("embedded", tests, count, NULL, NULL);
    daemon_process server = {0};
    daemon_start(&server, (const char *[]){NULL});
    failures += _cmocka_run_group_tests("through a daemon", tests, count, NULL, NULL);
    return daemon_stop(&server, SIGTERM) || failures;
}

static ANeuralNetworksModel *model_with(const ANeuralNetworksOperandType *type, int count) {
    ANeuralNetworksModel *model;
    OK(ANeuralNetworksModel_create(&model));
    while (count--) OK(ANeuralNetworksModel_addOperand(model, type));
    return model;
}

static ANeuralNetworksModel *draft_sum(const ANeuralNetworksOperandType *type, uint32_t addend) {
    ANeuralNetworksModel *model = model_with(type, 2);
    OK(ANeuralNetworksModel_addOperand(model, RANKLESS(INT32)));
    OK(ANeuralNetworksModel_setOperandValue(model, 2, &(int32_t){0}, sizeof(int32_t)));
    if (addend) OK(ANeuralNetworksModel_addOperand(model, type));
    OK(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, INDEXES(0, addend, 2),
                                         INDEXES(1)));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(1)));
    return model;
}

ANeuralNetworksModel *draft_doubling(const ANeuralNetworksOperandType *type) {
    return draft_sum(type, 0);
}

ANeuralNetworksModel *draft_offsetting(const ANeuralNetworksOperandType *type) {
    return draft_sum(type, 3);
}

ANeuralNetworksModel *finished(ANeuralNetworksModel *model) {
    OK(ANeuralNetworksModel_finish(model));
    return model;
}

ANeuralNetworksDevice *device_at(uint32_t index) {
    ANeuralNetworksDevice *device;
    OK(ANeuralNetworks_getDevice(index, &device));
    return device;
}

ANeuralNetworksCompilation *compile(ANeuralNetworksModel *model) {
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(finished(model), &compilation));
    ANeuralNetworksModel_free(model);
    OK(ANeuralNetworksCompilation_finish(compilation));
    return compilation;
}

ANeuralNetworksCompilation *compile_for_one_device(ANeuralNetworksModel *model) {
    const ANeuralNetworksDevice *device = device_at(0);
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_createForDevices(finished(model), &device, 1, &compilation));
    ANeuralNetworksModel_free(model);
    OK(ANeuralNetworksCompilation_finish(compilation));
    return compilation;
}

static ANeuralNetworksModel *always_true(void) {
    ANeuralNetworksModel *model = model_with(FOUR_FLOATS, 1);
    for (int i = 0; i < 2; i++) OK(ANeuralNetworksModel_addOperand(model, TENSOR(BOOL8, 1)));
    OK(ANeuralNetworksModel_setOperandValue(model, 1, &(bool){false}, 1));
    OK(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_LOGICAL_NOT, INDEXES(1),
                                         INDEXES(2)));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(2)));
    return model;
}

ANeuralNetworksCompilation *compile_endless_loop(void) {
    ANeuralNetworksModel *parts[] = {always_true(), draft_doubling(FOUR_FLOATS)};
    ANeuralNetworksModel *model = model_with(FOUR_FLOATS, 2);
    for (int i = 0; i < 2; i++) {
        OK(ANeuralNetworksModel_addOperand(model, RANKLESS(MODEL)));
        OK(ANeuralNetworksModel_setOperandValueFromModel(model, 2 + i, finished(parts[i])));
        ANeuralNetworksModel_free(parts[i]);
    }
    OK(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_WHILE, INDEXES(2, 3, 0),
                                         INDEXES(1)));
    OK(ANeuralNetworksModel_identifyInputsAndOutputs(model, INDEXES(0), INDEXES(1)));
    return compile_for_one_device(model);
}

ANeuralNetworksExecution *new_execution(ANeuralNetworksCompilation *compilation) {
    ANeuralNetworksExecution *execution;
    OK(ANeuralNetworksExecution_create(compilation, &execution));
    return execution;
}

ANeuralNetworksExecution *bound_execution(ANeuralNetworksCompilation *compilation, float *output) {
    ANeuralNetworksExecution *execution = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInput(execution, 0, NULL, ones_to_fours, sizeof ones_to_fours));
    OK(ANeuralNetworksExecution_setOutput(execution, 0, NULL, output, sizeof ones_to_fours));
    return execution;
}

ANeuralNetworksMemory *file_memory(size_t size, int protection, void **view) {
    FILE *file = tmpfile();
    assert_non_null(file);
    assert_int_equal(ftruncate(fileno(file), (off_t)size), 0);
    *view = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    ANeuralNetworksMemory *memory;
    OK(ANeuralNetworksMemory_createFromFd(size, protection, fileno(file), 0, &memory));
    fclose(file);
    return memory;
}

json_object *take_json(char *text) {
    json_object *parsed = json_tokener_parse(text);
    assert_non_null(parsed);
    free(text);
    return parsed;
}
