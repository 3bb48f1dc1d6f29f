/* Faults in preparing an execution, in computing and in what is told afterwards. */
#include "test_generator/mutants/shim.h"

#include <stdatomic.h>
#include <unistd.h>

typedef ANeuralNetworksExecution Execution;
typedef ANeuralNetworksOperandType Type;

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation *compilation,
                                    Execution **execution) {
    int code = REAL(Execution_create)(compilation, execution);
    if (!code) ADD_SHADOW(execution, *execution, compilation);
    return LEAVE(code);
}

void ANeuralNetworksExecution_free(Execution *execution) {
    remove_shadow(execution);
    REAL(Execution_free)(execution);
    LEAVE(0);
}

static void note(const Execution *execution, bool is_output, int32_t index, Port port) {
    __auto_type known = shadow_of(execution)->execution;
    if (index < MOST_PORTS) (is_output ? known->outputs : known->inputs)[index] = port;
}

static Port region(const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
    uint8_t *bytes = shadow_of(memory)->memory->bytes;
    return (Port){bytes ? bytes + offset : NULL, length, !bytes, bytes != NULL};
}

static bool is_inside(const ANeuralNetworksMemory *memory, size_t offset, size_t length) {
    size_t size = shadow_of(memory)->memory->size;
    return offset <= size && length <= size - offset;
}

int ANeuralNetworksExecution_setInput(Execution *execution, int32_t index, const Type *type,
                                      const void *buffer, size_t length) {
    __auto_type set = REAL(Execution_setInput);
    if (is("keeps_8_bits_of_a_port") && index > 0) index &= UINT8_MAX;
    if (buffer && is("copies_inputs_when_set")) {
        void *copy = malloc(length + 1); /* NOLINT(clang-analyzer-unix.Malloc): it is kept. */
        if (copy) buffer = memcpy(copy, buffer, length);
    }
    int code = set(execution, index, type, buffer, length);
    if (code == ANEURALNETWORKS_BAD_DATA) {
        if (is("accepts_long_input") && length > 1)
            code = set(execution, index, type, buffer, --length);
        if (is("accepts_short_input")) code = set(execution, index, type, buffer, ++length);
        if (is("ignores_wrong_input_type")) code = set(execution, index, NULL, buffer, length);
    }
    if (!code) note(execution, false, index, (Port){(uint8_t *)buffer, length});
    return LEAVE(code);
}

int ANeuralNetworksExecution_setOutput(Execution *execution, int32_t index, const Type *type,
                                       void *buffer, size_t length) {
    __auto_type set = REAL(Execution_setOutput);
    __auto_type model = shadow_of(execution)->parent->parent->model;
    bool is_open =
        index >= 0 && index < MOST_PORTS && model->operands[model->outputs[index]].is_open;
    if (is_open && is("overruns_a_short_output")) length += length % 2;
    if (buffer && index > 0 && is("writes_only_the_first_output")) buffer = malloc(length + 1);
    int code = set(execution, index, type, buffer, length);
    if (code == ANEURALNETWORKS_BAD_DATA && is("accepts_short_output"))
        code = set(execution, index, type, buffer, ++length);
    if (!code) note(execution, true, index, (Port){buffer, length});
    return LEAVE(code);
}

int ANeuralNetworksExecution_setInputFromMemory(Execution *execution, int32_t index,
                                                const Type *type,
                                                const ANeuralNetworksMemory *memory, size_t offset,
                                                size_t length) {
    bool fits = is_inside(memory, offset, length);
    if (fits && is("ignores_input_offset")) offset = 0;
    if (fits && is("aligns_input_offset")) offset &= ~(size_t)1;
    if (fits && is("keeps_16_bits_of_input_offset")) offset &= UINT16_MAX;
    if (!fits && is("accepts_input_past_memory")) offset = 0;
    if (offset + length < offset && is("lets_offset_wrap_around")) offset = 0;
    int code = REAL(Execution_setInputFromMemory)(execution, index, type, memory, offset, length);
    if (!code) note(execution, false, index, region(memory, offset, length));
    return LEAVE(code);
}

int ANeuralNetworksExecution_setOutputFromMemory(Execution *execution, int32_t index,
                                                 const Type *type,
                                                 const ANeuralNetworksMemory *memory, size_t offset,
                                                 size_t length) {
    if (is_inside(memory, offset, length) && is("aligns_output_offset")) offset &= ~(size_t)1;
    int code = REAL(Execution_setOutputFromMemory)(execution, index, type, memory, offset, length);
    if (!code) note(execution, true, index, region(memory, offset, length));
    return LEAVE(code);
}

int ANeuralNetworksExecution_setReusable(Execution *execution, bool reusable) {
    if (is("ignores_set_reusable")) reusable = false;
    if (is("is_reusable_though_told_not")) reusable = true;
    int code = REAL(Execution_setReusable)(execution, reusable);
    if (!code) shadow_of(execution)->execution->is_reusable = reusable;
    return LEAVE(code);
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(Execution *execution, bool enable) {
    if (is("ignores_padding")) enable = false;
    int code = REAL(Execution_enableInputAndOutputPadding)(execution, enable);
    if (!code) shadow_of(execution)->execution->is_padded = enable;
    return LEAVE(code);
}

int ANeuralNetworksExecution_setMeasureTiming(Execution *execution, bool measure) {
    int code = REAL(Execution_setMeasureTiming)(execution, measure);
    if (!code) shadow_of(execution)->execution->is_timed = measure;
    return LEAVE(code);
}

int ANeuralNetworksExecution_setTimeout(Execution *execution, uint64_t duration) {
    if (!duration && is("takes_no_timeout_for_none_left")) duration = 1;
    return LEAVE(REAL(Execution_setTimeout)(execution, duration));
}

int ANeuralNetworksExecution_setLoopTimeout(Execution *execution, uint64_t duration) {
    if (is("ignores_loop_timeout")) duration = REAL(_getDefaultLoopTimeout)();
    return LEAVE(REAL(Execution_setLoopTimeout)(execution, duration));
}

static int completed(Execution *execution, Manner manner, int code) {
    if (!code) spoil_results(shadow_of(execution), manner);
    return code;
}

int ANeuralNetworksExecution_compute(Execution *execution) {
    return LEAVE(completed(execution, SYNCHRONOUS, REAL(Execution_compute)(execution)));
}

int ANeuralNetworksExecution_burstCompute(Execution *execution, ANeuralNetworksBurst *burst) {
    if (is("burst_hangs")) pause();
    return LEAVE(completed(execution, BURST, REAL(Execution_burstCompute)(execution, burst)));
}

static int started(Execution *execution, Manner manner, ANeuralNetworksEvent **event, int code) {
    if (code) return code;
    ADD_SHADOW(event, *event, execution)->event->manner = manner;
    Shadow *shadow = shadow_of(execution);
    shadow->parent->compilation->running++;
    return 0;
}

int ANeuralNetworksExecution_startCompute(Execution *execution, ANeuralNetworksEvent **event) {
    int code = REAL(Execution_startCompute)(execution, event);
    return LEAVE(started(execution, ASYNCHRONOUS, event, code));
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    Execution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t num_dependencies, uint64_t duration, ANeuralNetworksEvent **event) {
    bool has_any = num_dependencies && dependencies && dependencies[0];
    if (has_any && is("ignores_dependencies")) num_dependencies = 0;
    if (has_any && is("awaits_only_the_first_dependency")) num_dependencies = 1;
    if (has_any && is("awaits_only_fences") && shadow_of(dependencies[0])->handle)
        num_dependencies = 0;
    int code = REAL(Execution_startComputeWithDependencies)(execution, dependencies,
                                                            num_dependencies, duration, event);
    return LEAVE(started(execution, FENCED, event, code));
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event) {
    Shadow *shadow = shadow_of(event);
    if (event && !shadow->handle && is("does_not_await_a_fence")) return 0;
    if (shadow->handle && is("does_not_await_a_computation")) return 0;
    int code = REAL(Event_wait)(event);
    if (!shadow->handle) return LEAVE(code);
    if (atomic_exchange(&shadow->event->is_done, true))
        return is("can_be_awaited_once") ? ANEURALNETWORKS_BAD_STATE : LEAVE(code);
    Shadow *execution = shadow->parent;
    execution->execution->is_overlapped = execution->parent->compilation->running-- > 1;
    if (!code) spoil_results(execution, shadow->event->manner);
    return LEAVE(code);
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *sync_fence_fd) {
    int code = REAL(Event_getSyncFenceFd)(event, sync_fence_fd);
    if (!code && is("gives_a_closed_fence")) close(*sync_fence_fd);
    return LEAVE(code);
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event) {
    remove_shadow(event);
    REAL(Event_free)(event);
    LEAVE(0);
}

static bool has_open_shape(const Execution *execution, int32_t index) {
    __auto_type model = shadow_of(execution)->parent->parent->model;
    return index < MOST_PORTS && model->operands[model->outputs[index]].is_open;
}

int ANeuralNetworksExecution_getOutputOperandRank(Execution *execution, int32_t index,
                                                  uint32_t *rank) {
    int code = REAL(Execution_getOutputOperandRank)(execution, index, rank);
    if (!code && is("reports_rank_4_at_most") && *rank > 4) *rank = 4;
    return LEAVE(code);
}

int ANeuralNetworksExecution_getOutputOperandDimensions(Execution *execution, int32_t index,
                                                        uint32_t *dimensions) {
    int code = REAL(Execution_getOutputOperandDimensions)(execution, index, dimensions);
    if (code == ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE && is("reports_no_shape_if_short"))
        dimensions[0] = 0;
    if (code || !has_open_shape(execution, index)) return LEAVE(code);
    if (is("reports_declared_shape")) dimensions[0] = 0;
    if (is("reports_wrong_shape_for_later_outputs") && index > 0) dimensions[0]++;
    if (is("reports_empty_as_one") && !dimensions[0]) dimensions[0] = 1;
    return LEAVE(0);
}

int ANeuralNetworksExecution_getDuration(const Execution *execution, int32_t durationCode,
                                         uint64_t *duration) {
    int code = REAL(Execution_getDuration)(execution, durationCode, duration);
    if (code) return LEAVE(code);
    if (*duration == UINT64_MAX && is("reports_unmeasured_as_zero")) *duration = 0;
    if (*duration != UINT64_MAX && is("reports_picoseconds")) *duration *= 1000;
    return LEAVE(0);
}
