#include "bindings/c/compute.h"

#include <stdlib.h>
#include <string.h>

#include "bindings/c/last_error.h"
#include "bindings/c/region.h"

static int check_all_set(const ANeuralNetworksExecution *execution) {
    if (execution->set_count == nn_port_count(execution)) return 0;
    uint32_t port = 0;
    while (execution->bindings[port].is_set) port++;
    nn_fail(nn_last_error(), ANEURALNETWORKS_BAD_DATA, "it has not been set");
    return nn_execution_blame_port(execution, port);
}

int nn_computation_begin(ANeuralNetworksExecution *execution, uint64_t *phase) {
    uint_fast64_t current = atomic_load(&execution->phase);
    if (current && current % 2 == 0 && !execution->reusable)
        return NN_REFUSE(BAD_STATE, "the execution has already run, and is not reusable");
    NN_TRY(check_all_set(execution));
    if (current % 2 || !atomic_compare_exchange_strong(&execution->phase, &current, current + 1))
        return NN_REFUSE(BAD_STATE, "the execution's last computation has not been waited for");
    *phase = current + 1;
    execution->control.deadline_ns = nn_deadline_after(execution->timeout_ns);
    execution->waiting_ns = 0;
    free(execution->profile);
    execution->profile = NULL;
    return 0;
}

/* Such memory has a size and a shape only when the computation starts. NULL for any other. */
static ANeuralNetworksMemory *role_memory(const ANeuralNetworksExecution *execution,
                                          uint32_t port) {
    ANeuralNetworksMemory *memory = execution->bindings[port].memory;
    return memory && memory->description ? memory : NULL;
}

static int take_input_shape(const ANeuralNetworksMemory *memory, nn_shape *shape) {
    if (!memory->initialized) return NN_REFUSE(OP_FAILED, "its memory has not been written yet");
    if (!nn_shape_satisfies(&memory->shape, shape))
        return NN_REFUSE(OP_FAILED, "the dimensions are %s, but its memory holds %s",
                         nn_shape_text(shape).text, nn_shape_text(&memory->shape).text);
    *shape = memory->shape;
    return 0;
}

static int prepare_argument(ANeuralNetworksExecution *execution, uint32_t port) {
    nn_argument *argument = &execution->arguments[port];
    free(argument->grown);
    argument->grown = NULL;
    nn_shape shape = execution->bindings[port].shape;
    argument->shape =
        nn_shape_is_known(&execution->bindings[port].shape) ? shape : nn_shape_to_nnapi(&shape);
    ANeuralNetworksMemory *memory = role_memory(execution, port);
    if (!memory) {
        const nn_region *region = execution->regions[port];
        return region ? nn_region_check_file(region, nn_last_error()) : 0;
    }
    if (port < execution->compilation->input_count)
        NN_TRY(take_input_shape(memory, &shape));
    else
        NN_TRY(nn_memory_reserve(memory, &argument->shape));
    argument->shape = nn_shape_to_nnapi(&shape);
    argument->data = memory->region->data;
    argument->length = memory->region->size;
    execution->regions[port] = memory->region;
    return 0;
}

static int submit(ANeuralNetworksExecution *execution, nn_backend_burst *burst) {
    for (uint32_t port = 0; port < nn_port_count(execution); port++)
        if (prepare_argument(execution, port)) return nn_execution_blame_port(execution, port);
    nn_error *error = nn_last_error();
    NN_TRY(nn_control_check(&execution->control, error));
    const ANeuralNetworksCompilation *compilation = execution->compilation;
    nn_backend_request request = {
        .request = {.inputs = execution->arguments,
                    .outputs = execution->arguments + compilation->input_count,
                    .input_count = compilation->input_count,
                    .output_count = compilation->output_count,
                    .loop_timeout_ns = execution->loop_timeout_ns,
                    .control = &execution->control},
        .regions = execution->regions,
        .burst = burst,
        .is_timed = execution->timed,
        .profile_json = execution->profiled ? &execution->profile : NULL,
    };
    nn_backend_compilation *compiled = compilation->compiled;
    int result = execution->state ? nn_execute_on_state(execution->state, compiled, &request, error)
                                  : compiled->backend->execute(compiled, &request, error);
    execution->compute_ns = request.compute_ns;
    return result;
}

static int move_to_role_memory(ANeuralNetworksExecution *execution, uint32_t port) {
    ANeuralNetworksMemory *memory = role_memory(execution, port);
    nn_argument *output = &execution->arguments[port];
    if (!memory || !output->grown) return 0;
    NN_TRY(nn_memory_reserve(memory, &output->shape));
    memcpy(memory->region->data, output->grown,
           nn_bytes_with_shape(&execution->compilation->ports[port], &output->shape));
    free(output->grown);
    output->grown = NULL;
    return 0;
}

int nn_computation_run(ANeuralNetworksExecution *execution, nn_backend_burst *burst) {
    int result = submit(execution, burst);
    for (uint32_t port = 0; !result && port < nn_port_count(execution); port++) {
        result = move_to_role_memory(execution, port);
        if (result && execution->state) nnapid_state_undo(execution->state);
    }
    /* To NNAPI, BAD_DATA is a wrong argument of the call itself. */
    if (result != ANEURALNETWORKS_BAD_DATA || !execution->compilation->follows_nnapi) return result;
    return nn_last_error()->code = ANEURALNETWORKS_OP_FAILED;
}

void nn_computation_record(ANeuralNetworksExecution *execution, int result) {
    execution->result = result;
    atomic_store_explicit(&execution->control.cancelled, false, memory_order_relaxed);
    for (uint32_t port = execution->compilation->input_count; port < nn_port_count(execution);
         port++) {
        ANeuralNetworksMemory *memory = role_memory(execution, port);
        if (!memory) continue;
        memory->initialized = result == 0;
        memory->shape = execution->arguments[port].shape;
    }
}

void nn_computation_complete(ANeuralNetworksExecution *execution, uint64_t phase) {
    uint_fast64_t expected = phase;
    atomic_compare_exchange_strong(&execution->phase, &expected, phase + 1);
}

int nn_compute_here(ANeuralNetworksExecution *execution, nn_backend_burst *burst) {
    uint64_t phase;
    NN_TRY(nn_computation_begin(execution, &phase));
    int result = nn_computation_run(execution, burst);
    nn_computation_record(execution, result);
    nn_computation_complete(execution, phase);
    return result;
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution *execution) {
    NN_NOT_NULL(execution);
    return nn_compute_here(execution, NULL);
}

int nnapid_execution_cancel(ANeuralNetworksExecution *execution) {
    NN_NOT_NULL(execution);
    atomic_store(&execution->control.cancelled, true);
    nn_backend_compilation *compiled = execution->compilation->compiled;
    compiled->backend->cancel(compiled, &execution->control);
    return 0;
}
