#include "harness_run.h"

enum { ENDLESS_LOOP_NANOSECONDS = 1000000, MOST_RANK = 64 };

Trial reopen_trial(Trial trial, Device device) {
    if (!device && settings.device_name) device = devices_under_test().items[0];
    trial.compilation = NULL;
    if (device)
        MUST(Compilation_createForDevices, trial.model, &device, 1, &trial.compilation);
    else
        MUST(Compilation_create, trial.model, &trial.compilation);
    OWN(Compilation, trial.compilation);
    if (trial.test->precision)
        expect_code(CODE(NO_ERROR), "nnapid_compilation_set_precision", NULL,
                    trial.test->extensions->setPrecision(trial.compilation, trial.test->precision));
    return trial;
}

Trial open_trial(const TestCase *test, Form form) {
    return reopen_trial((Trial){test, form, supported_model(test, form)}, NULL);
}

Trial compiled_trial(const TestCase *test, Form form) {
    Trial trial = open_trial(test, form);
    MUST(Compilation_finish, trial.compilation);
    return trial;
}

bool device_supports(Trial trial, Device device) {
    return !unsupported_operation(trial.model, trial.test->graphs.items, (Devices){&device, 1});
}

ANeuralNetworksExecution *new_execution(Trial trial) {
    ANeuralNetworksExecution *execution = NULL;
    MUST(Execution_create, trial.compilation, &execution);
    OWN(Execution, execution);
    if (trial.test->loopsForever)
        MUST(Execution_setLoopTimeout, execution, ENDLESS_LOOP_NANOSECONDS);
    return execution;
}

void bind_input(Trial trial, ANeuralNetworksExecution *execution, Buffers buffers, uint32_t index) {
    const Buffer *buffer = &buffers.inputs[index];
    const Operand *operand = input_operand(trial.test, index);
    const Indexes *shape = buffer->values.dimensions;
    ANeuralNetworksOperandType whole = type_of(operand), *type = NULL;
    if (buffer->length && shape && shape->count &&
        (!has_fixed_shape(operand) || hides_input_shape(trial.test, index, trial.form))) {
        whole.dimensions = shape->items;
        type = &whole;
    }
    int32_t at = (int32_t)index;
    if (buffer->opaque)
        MUST(Execution_setInputFromMemory, execution, at, type, buffer->opaque, 0, 0);
    else if (buffers.memory && buffer->length)
        MUST(Execution_setInputFromMemory, execution, at, type, buffers.memory, buffer->offset,
             buffer->length);
    else
        MUST(Execution_setInput, execution, at, type, buffer->length ? buffer->bytes : NULL,
             buffer->length);
}

void bind_output(ANeuralNetworksExecution *execution, Buffers buffers, uint32_t index) {
    const Buffer *buffer = &buffers.outputs[index];
    int32_t at = (int32_t)index;
    if (buffer->opaque)
        MUST(Execution_setOutputFromMemory, execution, at, NULL, buffer->opaque, 0, 0);
    else if (buffers.memory)
        MUST(Execution_setOutputFromMemory, execution, at, NULL, buffers.memory, buffer->offset,
             buffer->length);
    else
        MUST(Execution_setOutput, execution, at, NULL, buffer->bytes, buffer->length);
}

void bind_buffers(Trial trial, ANeuralNetworksExecution *execution, Buffers buffers) {
    for (uint32_t i = 0; i < buffers.input_count; i++) bind_input(trial, execution, buffers, i);
    for (uint32_t i = 0; i < buffers.output_count; i++) bind_output(execution, buffers, i);
}

ANeuralNetworksExecution *bound_execution(Trial trial, Buffers buffers) {
    ANeuralNetworksExecution *execution = new_execution(trial);
    bind_buffers(trial, execution, buffers);
    return execution;
}

ANeuralNetworksBurst *new_burst(Trial trial) {
    ANeuralNetworksBurst *burst = NULL;
    MUST(Burst_create, trial.compilation, &burst);
    OWN(Burst, burst);
    return burst;
}

static void finish_event(void *event) {
    ANeuralNetworksEvent_wait(event);
    ANeuralNetworksEvent_free(event);
}

ANeuralNetworksEvent *own_event(ANeuralNetworksEvent *event) {
    if (!event) fail("the computation has started, but there is no event");
    defer(finish_event, event);
    return event;
}

ANeuralNetworksEvent *start(ANeuralNetworksExecution *execution) {
    ANeuralNetworksEvent *event = NULL;
    MUST(Execution_startCompute, execution, &event);
    return own_event(event);
}

ANeuralNetworksEvent *start_after(ANeuralNetworksExecution *execution,
                                  const ANeuralNetworksEvent *dependency) {
    ANeuralNetworksEvent *event = NULL;
    MUST(Execution_startComputeWithDependencies, execution, dependency ? &dependency : NULL,
         dependency != NULL, 0, &event);
    return own_event(event);
}

void compute_expecting(Codes allowed, ANeuralNetworksExecution *execution) {
    const char *arguments = allowed == CODE(NO_ERROR) ? NULL : "execution";
    if (ANeuralNetworksExecution_compute) {
        expect_code(allowed, "ANeuralNetworksExecution_compute", arguments,
                    ANeuralNetworksExecution_compute(execution));
        return;
    }
    ANeuralNetworksEvent *event = NULL;
    if (!expect_code(allowed | CODE(NO_ERROR), "ANeuralNetworksExecution_startCompute", arguments,
                     ANeuralNetworksExecution_startCompute(execution, &event)))
        expect_code(allowed, "ANeuralNetworksEvent_wait", arguments ? "event" : NULL,
                    ANeuralNetworksEvent_wait(own_event(event)));
}

void compute(ANeuralNetworksExecution *execution) {
    compute_expecting(CODE(NO_ERROR), execution);
}

void check_reported_shape(const TestCase *test, ANeuralNetworksExecution *execution,
                          uint32_t output, int code) {
    if (!ANeuralNetworksExecution_getOutputOperandRank ||
        !ANeuralNetworksExecution_getOutputOperandDimensions)
        return;
    uint32_t rank = UINT32_MAX, sizes[MOST_RANK];
    memset(sizes, 0xFF, sizeof sizes);
    int32_t index = (int32_t)output;
    EXPECT_ANY((Codes)1 << code, Execution_getOutputOperandRank, execution, index, &rank);
    if (rank >= MOST_RANK) fail("output %u is said to have the rank %u", output, rank);
    if (rank)
        EXPECT_ANY((Codes)1 << code, Execution_getOutputOperandDimensions, execution, index, sizes);
    if (sizes[rank] != UINT32_MAX) fail("output %u has more dimensions than its rank", output);
    check_shape(test, output, (Indexes){sizes, rank});
}

void judge(ANeuralNetworksExecution *execution, Buffers buffers) {
    const TestCase *test = buffers.test;
    if (test->expectsFailure) fail("it ran, but an error was expected");
    check_bounds(&buffers);
    for (uint32_t i = 0; i < buffers.output_count; i++) {
        if (!test->checks[i].isIgnored)
            check_reported_shape(test, execution, i, ANEURALNETWORKS_NO_ERROR);
        check_values(test, i, buffers.outputs[i].bytes);
    }
}

void run_once(Trial trial, Buffers buffers) {
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    compute(execution);
    judge(execution, buffers);
}

bool has_fixed_outputs(const TestCase *test) {
    for (uint32_t i = 0; i < test->graphs.items->outputs.count; i++)
        if (!has_fixed_shape(output_operand(test, i))) return false;
    return !test->hasDynamicOutputs;
}

/* NNAPI lets a library find the fault at any of these stages. */
static Codes refusals_of(const TestCase *test, const char *function) {
    bool computes = strcasestr(function, "compute") || strstr(function, "Event_wait");
    if (test->loopsForever) return computes ? MISSED_DEADLINE : 0;
    if (computes || strstr(function, "Compilation_")) return CODE(BAD_DATA) | CODE(OP_FAILED);
    return strcasestr(function, "model_") ? CODE(BAD_DATA) : 0;
}

void expect_refusal(void (*check)(const void *), const TestCase *test) {
    Outcome outcome;
    uint64_t started = nanoseconds_now();
    attempt(check, test, &outcome);
    if (!outcome.code) pass_on(&outcome);
    Codes allowed = refusals_of(test, outcome.function);
    if (!allowed) fail("%s", outcome.text);
    expect_code(allowed, outcome.function, "...", outcome.code);
    if (test->loopsForever &&
        nanoseconds_now() - started >= ANeuralNetworks_getDefaultLoopTimeout())
        fail("a loop with a limit of 1 ms ran for as long as the default limit");
}
