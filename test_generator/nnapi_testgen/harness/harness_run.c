/* Compiles and executes one case, and judges the result. */
#include <stdlib.h>
#include <string.h>

#include "harness_internal.h"

#pragma weak ANeuralNetworks_getDevice
#pragma weak ANeuralNetworks_getDeviceCount
#pragma weak ANeuralNetworksCompilation_createForDevices
#pragma weak ANeuralNetworksDevice_getName
#pragma weak ANeuralNetworksExecution_compute
#pragma weak ANeuralNetworksExecution_getOutputOperandDimensions
#pragma weak ANeuralNetworksExecution_getOutputOperandRank
#pragma weak ANeuralNetworksExecution_setLoopTimeout

enum { GUARD_SIZE = 64, GUARD_BYTE = 0xA5, ENDLESS_LOOP_NANOSECONDS = 1000000 };

typedef struct Trial {
    const TestCase *test;
    const Graph *graph;
    Failure *failure;
    Models models;
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksExecution *execution;
    uint8_t **outputs;
} Trial;

/* Whether the call that has just failed was meant to. A library that is gone refuses nothing. */
static bool was_expected(const Trial *trial) {
    int code = trial->failure->code;
    if (trial->test->loopsForever)
        return code == ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT ||
               code == ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT;
    return trial->test->expectsFailure && code && code != ANEURALNETWORKS_DEAD_OBJECT &&
           code != ANEURALNETWORKS_UNAVAILABLE_DEVICE;
}

static bool find_device(const char *wanted, ANeuralNetworksDevice **device, Failure *failure) {
    uint32_t count;
    if (!CALL_IF_PRESENT(failure, ANeuralNetworks_getDeviceCount, &count)) return false;
    for (uint32_t i = 0; i < count; i++) {
        const char *name;
        if (!CALL_IF_PRESENT(failure, ANeuralNetworks_getDevice, i, device) ||
            !CALL_IF_PRESENT(failure, ANeuralNetworksDevice_getName, *device, &name))
            return false;
        if (strcmp(name, wanted) == 0) return true;
    }
    return fail(failure, "the library has no device named %s", wanted);
}

static bool compile(Trial *trial, const ANeuralNetworksDevice *device) {
    ANeuralNetworksModel *model = trial->models.models[0];
    bool created =
        device
            ? CALL_IF_PRESENT(trial->failure, ANeuralNetworksCompilation_createForDevices, model,
                              &device, 1, &trial->compilation)
            : CALL(trial->failure, ANeuralNetworksCompilation_create, model, &trial->compilation);
    if (created && trial->test->precision)
        created = CALL(trial->failure, trial->test->extensions->setPrecision, trial->compilation,
                       trial->test->precision);
    return created && CALL(trial->failure, ANeuralNetworksCompilation_finish, trial->compilation);
}

static bool set_input(Trial *trial, uint32_t index) {
    const Operand *operand = &trial->graph->operands.items[trial->graph->inputs.items[index]];
    Values input = values_at(&trial->test->inputs, index);
    ANeuralNetworksOperandType type = {operand->type, 0, NULL, operand->scale, operand->zeroPoint};
    for (uint32_t i = 0; input.count && input.dimensions && i < input.dimensions->count; i++) {
        if (operand->dimensions.items[i]) continue;
        type.dimensionCount = input.dimensions->count;
        type.dimensions = input.dimensions->items;
    }
    return CALL(trial->failure, ANeuralNetworksExecution_setInput, trial->execution, (int32_t)index,
                type.dimensions ? &type : NULL, input.data, input.bytes);
}

/* A zero-sized output gets one byte, because no room at all would mean that it is not wanted. */
static size_t room_for(Values expected) {
    return expected.bytes ? expected.bytes : 1;
}

static bool set_output(Trial *trial, uint32_t index) {
    Values expected = values_at(&trial->test->expected, index);
    uint8_t *buffer = trial->outputs[index] = allocate(room_for(expected) + GUARD_SIZE, 1);
    fill_with_wrong_values(buffer, expected);
    memset(buffer + room_for(expected), GUARD_BYTE, GUARD_SIZE);
    return CALL(trial->failure, ANeuralNetworksExecution_setOutput, trial->execution,
                (int32_t)index, NULL, buffer, room_for(expected));
}

static bool prepare_execution(Trial *trial) {
    bool ok = CALL(trial->failure, ANeuralNetworksExecution_create, trial->compilation,
                   &trial->execution);
    if (ok && trial->test->loopsForever)
        ok = CALL_IF_PRESENT(trial->failure, ANeuralNetworksExecution_setLoopTimeout,
                             trial->execution, ENDLESS_LOOP_NANOSECONDS);
    for (uint32_t i = 0; ok && i < trial->graph->inputs.count; i++) ok = set_input(trial, i);
    for (uint32_t i = 0; ok && i < trial->graph->outputs.count; i++) ok = set_output(trial, i);
    return ok;
}

static bool compute(Trial *trial) {
    if (ANeuralNetworksExecution_compute)
        return CALL(trial->failure, ANeuralNetworksExecution_compute, trial->execution);
    ANeuralNetworksEvent *event = NULL;
    bool ok =
        CALL(trial->failure, ANeuralNetworksExecution_startCompute, trial->execution, &event) &&
        CALL(trial->failure, ANeuralNetworksEvent_wait, event);
    ANeuralNetworksEvent_free(event);
    return ok;
}

typedef struct ShapeText {
    char text[200];
} ShapeText;

static ShapeText shape_text(const uint32_t *dimensions, uint32_t rank) {
    ShapeText shape = {""};
    for (uint32_t i = 0; i < rank; i++) {
        size_t used = strlen(shape.text);
        snprintf(shape.text + used, sizeof shape.text - used, i ? ", %u" : "%u", dimensions[i]);
    }
    return shape;
}

static bool check_shape(const uint32_t *actual, uint32_t rank, Values expected, Failure *failure) {
    const Indexes *wanted = expected.dimensions;
    if (wanted && wanted->count == rank &&
        (!rank || memcmp(wanted->items, actual, rank * sizeof *actual) == 0))
        return true;
    if (wanted)
        return fail(failure, "expected the dimensions [%s], actual [%s]",
                    shape_text(wanted->items, wanted->count).text, shape_text(actual, rank).text);
    size_t count = 1;
    for (uint32_t i = 0; i < rank; i++) count *= actual[i];
    return count == expected.count || fail(failure, "expected %zu values, actual dimensions [%s]",
                                           expected.count, shape_text(actual, rank).text);
}

static bool check_dimensions(Trial *trial, int32_t index, Values expected, Failure *failure) {
    if (!ANeuralNetworksExecution_getOutputOperandRank) return true; /* It cannot tell. */
    uint32_t rank;
    if (!CALL(failure, ANeuralNetworksExecution_getOutputOperandRank, trial->execution, index,
              &rank))
        return false;
    uint32_t *actual = allocate(rank, sizeof *actual);
    bool ok =
        (!rank || CALL_IF_PRESENT(failure, ANeuralNetworksExecution_getOutputOperandDimensions,
                                  trial->execution, index, actual)) &&
        check_shape(actual, rank, expected, failure);
    free(actual);
    return ok;
}

static bool check_output(Trial *trial, uint32_t index, Failure *failure) {
    Values expected = values_at(&trial->test->expected, index), actual = expected;
    actual.data = trial->outputs[index];
    for (size_t i = 0; i < GUARD_SIZE; i++)
        if (trial->outputs[index][room_for(expected) + i] != GUARD_BYTE)
            return fail(failure, "written past the end of its buffer");
    if (trial->test->multinomialTolerance > 0)
        return check_distribution(trial->test, actual, failure);
    OutputCheck check = trial->test->checks[index];
    return check.isIgnored || (check_dimensions(trial, (int32_t)index, expected, failure) &&
                               check_values(expected, actual.data, check, failure));
}

static bool run(Trial *trial, const char *device_name) {
    Failure *failure = trial->failure;
    ANeuralNetworksDevice *device = NULL;
    if (!build_models(trial->test, &trial->models, failure))
        return trial->models.main_was_refused && was_expected(trial);
    if (device_name && !find_device(device_name, &device, failure)) return false;
    if (!compile(trial, device)) return was_expected(trial);
    if (!prepare_execution(trial)) return false;
    if (!compute(trial)) return was_expected(trial);
    if (trial->test->expectsFailure) return fail(failure, "it ran, but an error was expected");
    for (uint32_t i = 0; i < trial->graph->outputs.count; i++) {
        Failure cause;
        const char *name = trial->graph->operands.items[trial->graph->outputs.items[i]].name;
        if (!check_output(trial, i, &cause))
            return fail(failure, "output %u (%s), %s", i, name, cause.text);
    }
    return true;
}

bool run_case(const TestCase *test, const char *device_name, Failure *failure) {
    Trial trial = {.test = test, .graph = &test->graphs.items[0], .failure = failure};
    trial.outputs = allocate(trial.graph->outputs.count, sizeof(uint8_t *));
    bool passed = run(&trial, device_name);
    ANeuralNetworksExecution_free(trial.execution);
    ANeuralNetworksCompilation_free(trial.compilation);
    release_models(test, &trial.models);
    for (uint32_t i = 0; i < trial.graph->outputs.count; i++) free(trial.outputs[i]);
    free((void *)trial.outputs);
    return passed;
}
