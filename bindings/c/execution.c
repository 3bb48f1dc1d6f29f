/* Creating an execution, setting its options and reading its results. */
#include "bindings/c/execution.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"

static void destroy(nn_keeper *keeper) {
    ANeuralNetworksExecution *execution = (ANeuralNetworksExecution *)keeper;
    for (uint32_t port = 0; port < nn_port_count(execution); port++) {
        ANeuralNetworksMemory_free(execution->bindings[port].memory);
        free(execution->arguments[port].grown);
    }
    nn_keeper_release(&execution->compilation->keeper);
    nnapid_state_free(execution->state);
    free(execution->profile);
    free(execution);
}

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    ANeuralNetworksExecution **execution) {
    NN_NOT_NULL(execution);
    *execution = NULL;
    NN_TRY(nn_compilation_check_usable(compilation));
    size_t ports = (size_t)compilation->input_count + compilation->output_count;
    size_t port_bytes = sizeof(nn_argument) + sizeof(nn_region *) + sizeof(nn_binding);
    ANeuralNetworksExecution *made = calloc(1, sizeof *made + ports * port_bytes);
    if (!made) return nn_out_of_memory(nn_last_error());
    made->keeper = (nn_keeper){1, destroy};
    made->compilation = compilation;
    nn_keeper_retain(&compilation->keeper);
    made->arguments = (nn_argument *)(made + 1);
    made->regions = (nn_region **)(made->arguments + ports);
    made->bindings = (nn_binding *)(made->regions + ports);
    *execution = made;
    return 0;
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution *execution) {
    if (execution) nn_keeper_release(&execution->keeper);
}

int nn_execution_check_changeable(const ANeuralNetworksExecution *execution) {
    NN_NOT_NULL(execution);
    if (atomic_load(&execution->phase) == 0) return 0;
    return NN_REFUSE(BAD_STATE, "the execution has been started and can no longer change");
}

int nn_execution_blame_port(const ANeuralNetworksExecution *execution, uint32_t port) {
    uint32_t inputs = execution->compilation->input_count;
    if (port < inputs) return nn_add_context(nn_last_error(), "input %u", port);
    return nn_add_context(nn_last_error(), "output %u", port - inputs);
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution *execution,
                                                         bool enable) {
    NN_TRY(nn_execution_check_changeable(execution));
    if (execution->set_count)
        return NN_REFUSE(BAD_STATE, "padding must be chosen before any input or output is set");
    execution->padded = enable;
    return 0;
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution *execution, bool reusable) {
    NN_TRY(nn_execution_check_changeable(execution));
    execution->reusable = reusable;
    return 0;
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution *execution, bool measure) {
    NN_TRY(nn_execution_check_changeable(execution));
    NN_TRY(nn_compilation_check_one_device(execution->compilation, "timing"));
    execution->timed = measure;
    return 0;
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution *execution, uint64_t duration) {
    NN_TRY(nn_execution_check_changeable(execution));
    NN_TRY(nn_compilation_check_one_device(execution->compilation, "a timeout"));
    execution->timeout_ns = duration;
    return 0;
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution *execution,
                                            uint64_t duration) {
    NN_TRY(nn_execution_check_changeable(execution));
    if (duration > NN_MAXIMUM_LOOP_TIMEOUT_NS) duration = NN_MAXIMUM_LOOP_TIMEOUT_NS;
    execution->loop_timeout_ns = duration ? duration : 1; /* To the runtime, 0 is the default. */
    return 0;
}

int nnapid_execution_set_profiling(ANeuralNetworksExecution *execution, bool enabled) {
    NN_TRY(nn_execution_check_changeable(execution));
    execution->profiled = enabled;
    return 0;
}

int nnapid_execution_set_state(ANeuralNetworksExecution *execution, nnapid_state *state) {
    NN_TRY(nn_execution_check_changeable(execution));
    NN_NOT_NULL(state);
    nn_keeper_retain(&state->keeper);
    nnapid_state_free(execution->state);
    execution->state = state;
    return 0;
}

static int check_completed(const ANeuralNetworksExecution *execution) {
    NN_NOT_NULL(execution);
    uint64_t phase = atomic_load(&execution->phase);
    if (phase == 0 || phase % 2) return NN_REFUSE(BAD_STATE, "the execution has not completed");
    return 0;
}

static int find_output(const ANeuralNetworksExecution *execution, int32_t index, uint32_t *port) {
    NN_TRY(check_completed(execution));
    if (execution->result && execution->result != ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE)
        return NN_REFUSE(BAD_STATE, "the execution failed, so its outputs have no shapes");
    return nn_compilation_find_port(execution->compilation, NN_OUTPUT, index, port);
}

static int check_output_fitted(const ANeuralNetworksExecution *execution, uint32_t port) {
    const nn_argument *output = &execution->arguments[port];
    size_t bytes = nn_bytes_with_shape(&execution->compilation->ports[port], &output->shape);
    if (execution->result == 0 || output->omitted || output->may_grow || bytes <= output->length)
        return 0;
    nn_fail(nn_last_error(), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE,
            "%s needs %zu bytes, but was given %zu", nn_shape_text(&output->shape).text, bytes,
            output->length);
    return nn_execution_blame_port(execution, port);
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution *execution,
                                                  int32_t index, uint32_t *rank) {
    NN_NOT_NULL(rank);
    uint32_t port;
    NN_TRY(find_output(execution, index, &port));
    *rank = execution->arguments[port].shape.rank;
    return check_output_fitted(execution, port);
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution *execution,
                                                        int32_t index, uint32_t *dimensions) {
    uint32_t port;
    int result = find_output(execution, index, &port);
    /* The array for a tensor of rank 0 is empty, and C++ callers pass that as NULL. */
    if (result || execution->arguments[port].shape.rank) NN_NOT_NULL(dimensions);
    if (result) return result;
    if (!nn_type(execution->compilation->ports[port].type)->is_tensor)
        return NN_REFUSE(BAD_DATA, "output %d is a scalar and has no dimensions", index);
    const nn_shape *shape = &execution->arguments[port].shape;
    for (uint32_t axis = 0; axis < shape->rank; axis++) dimensions[axis] = shape->dims[axis];
    return check_output_fitted(execution, port);
}

int nnapid_execution_get_grown_output(const ANeuralNetworksExecution *execution, int32_t index,
                                      const void **data, size_t *bytes) {
    NN_NOT_NULL(data);
    NN_NOT_NULL(bytes);
    uint32_t port;
    NN_TRY(find_output(execution, index, &port));
    const nn_argument *output = &execution->arguments[port];
    *data = execution->result ? NULL : output->grown;
    *bytes = nn_bytes_with_shape(&execution->compilation->ports[port], &output->shape);
    return 0;
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution *execution,
                                         int32_t durationCode, uint64_t *duration) {
    NN_NOT_NULL(execution);
    NN_NOT_NULL(duration);
    *duration = UINT64_MAX;
    if (durationCode < ANEURALNETWORKS_DURATION_ON_HARDWARE ||
        durationCode > ANEURALNETWORKS_FENCED_DURATION_IN_DRIVER)
        return NN_REFUSE(BAD_DATA, "%d is not a DurationCode", durationCode);
    NN_TRY(check_completed(execution));
    if (!execution->timed || execution->result) return 0;
    *duration = execution->compute_ns;
    if (durationCode == ANEURALNETWORKS_DURATION_IN_DRIVER) *duration += execution->waiting_ns;
    return 0;
}

int nnapid_execution_get_profile(const ANeuralNetworksExecution *execution, char **json) {
    NN_NOT_NULL(json);
    *json = NULL;
    NN_TRY(check_completed(execution));
    if (!execution->profile)
        return NN_REFUSE(BAD_STATE, "there is no profile, because %s",
                         execution->profiled ? "the execution failed" : "profiling was off");
    *json = strdup(execution->profile);
    return *json ? 0 : nn_out_of_memory(nn_last_error());
}
