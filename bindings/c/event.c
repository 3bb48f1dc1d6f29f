/* Events, and the asynchronous computations that signal them. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bindings/c/compute.h"
#include "bindings/c/last_error.h"
#include "bindings/c/workers.h"

enum { PENDING, AWAITED, SIGNALLED };
enum { FOREVER = -1, STILL_PENDING = -1 };
/* How often a computation that waits for a dependency or a worker looks at its deadline. */
enum { WAITING_SLICE_MS = 20 };

struct ANeuralNetworksEvent {
    nn_keeper keeper;
    int fence; /* -1 for a computation's event, to which the rest belongs. */
    atomic_int state;
    nn_error outcome;
    nn_task task;
    ANeuralNetworksExecution *execution;
    uint64_t phase;
    uint64_t started_ns;
    uint64_t timeout_after_dependencies_ns;
    uint32_t dependency_count;
    ANeuralNetworksEvent *dependencies[];
};

static void release_dependencies(ANeuralNetworksEvent *event) {
    while (event->dependency_count)
        nn_keeper_release(&event->dependencies[--event->dependency_count]->keeper);
}

static void destroy(nn_keeper *keeper) {
    ANeuralNetworksEvent *event = (ANeuralNetworksEvent *)keeper;
    release_dependencies(event);
    ANeuralNetworksExecution_free(event->execution);
    if (event->fence >= 0) close(event->fence);
    free(event);
}

static ANeuralNetworksEvent *new_event(uint32_t dependency_room) {
    ANeuralNetworksEvent *event = malloc(sizeof *event + dependency_room * sizeof(void *));
    if (event) *event = (ANeuralNetworksEvent){.keeper = {1, destroy}, .fence = -1};
    return event;
}

static int poll_fence(int fence, int timeout_ms) {
    struct pollfd watched = {.fd = fence, .events = POLLIN};
    int ready = poll(&watched, 1, timeout_ms);
    if (ready == 0 || (ready < 0 && errno == EINTR)) return STILL_PENDING;
    struct sync_file_info info = {0};
    if (!(watched.revents & POLLIN) ||
        (ioctl(fence, SYNC_IOC_FILE_INFO, &info) == 0 && info.status < 0))
        return NN_REFUSE(OP_FAILED, "the fence ended in an error");
    return 0;
}

static int poll_computation(ANeuralNetworksEvent *event, int timeout_ms) {
    int state = atomic_load(&event->state);
    if (state != SIGNALLED && nn_workers_lost(&event->task))
        return NN_REFUSE(DEAD_OBJECT, "the computation was started before this process forked");
    if (state != SIGNALLED && timeout_ms != 0) {
        state = PENDING;
        atomic_compare_exchange_strong(&event->state, &state, AWAITED);
        struct timespec timeout = {.tv_nsec = timeout_ms * 1000000L};
        syscall(SYS_futex, &event->state, FUTEX_WAIT_PRIVATE, AWAITED,
                timeout_ms == FOREVER ? NULL : &timeout);
        state = atomic_load(&event->state);
    }
    if (state != SIGNALLED) return STILL_PENDING;
    if (event->outcome.code) *nn_last_error() = event->outcome;
    return event->outcome.code;
}

/* The event's result, or STILL_PENDING. A timeout is FOREVER or under a second. */
static int poll_event(ANeuralNetworksEvent *event, int timeout_ms) {
    return event->fence >= 0 ? poll_fence(event->fence, timeout_ms)
                             : poll_computation(event, timeout_ms);
}

static int await_dependency(ANeuralNetworksEvent *dependency, const nn_control *control) {
    int result = poll_event(dependency, 0);
    if (result != STILL_PENDING) return result;
    nn_workers_begin_waiting();
    while (result == STILL_PENDING) {
        result = nn_control_check(control, nn_last_error());
        if (result == 0) result = poll_event(dependency, WAITING_SLICE_MS);
    }
    nn_workers_end_waiting();
    return result;
}

static int run_after_dependencies(ANeuralNetworksEvent *event) {
    ANeuralNetworksExecution *execution = event->execution;
    nn_control *control = &execution->control;
    for (uint32_t i = 0; i < event->dependency_count; i++) {
        if (await_dependency(event->dependencies[i], control) == 0) continue;
        NN_TRY(nn_control_check(control, nn_last_error()));
        return NN_REFUSE(OP_FAILED, "dependency %u failed", i);
    }
    if (event->dependency_count) execution->waiting_ns = nn_now_ns() - event->started_ns;
    uint64_t deadline_ns = nn_deadline_after(event->timeout_after_dependencies_ns);
    if (deadline_ns && (!control->deadline_ns || deadline_ns < control->deadline_ns))
        control->deadline_ns = deadline_ns;
    return nn_computation_run(execution, NULL);
}

static void run_and_signal(nn_task *task) {
    ANeuralNetworksEvent *event = (void *)((char *)task - offsetof(ANeuralNetworksEvent, task));
    int result = run_after_dependencies(event);
    if (result) event->outcome = *nn_last_error();
    event->outcome.code = result;
    nn_computation_record(event->execution, result);
    release_dependencies(event);
    /* Freeing an event waits for this store, so the task holds no reference. The wake-up may find
     * the address reused, which futex users must take as a spurious one. */
    if (atomic_exchange(&event->state, SIGNALLED) == AWAITED)
        syscall(SYS_futex, &event->state, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static int start(ANeuralNetworksExecution *execution, ANeuralNetworksEvent *const *dependencies,
                 uint32_t count, uint64_t timeout_ns, ANeuralNetworksEvent **started) {
    ANeuralNetworksEvent *event = new_event(count);
    if (!event) return nn_out_of_memory(nn_last_error());
    nn_keeper_retain(&execution->keeper);
    event->execution = execution;
    event->task = (nn_task){run_and_signal, &execution->control};
    event->timeout_after_dependencies_ns = timeout_ns;
    event->started_ns = count ? nn_now_ns() : 0;
    event->dependency_count = count;
    for (uint32_t i = 0; i < count; i++) {
        nn_keeper_retain(&dependencies[i]->keeper);
        event->dependencies[i] = dependencies[i];
    }
    int result = nn_computation_begin(execution, &event->phase);
    if (result == 0) {
        result = nn_workers_submit(&event->task, nn_last_error());
        if (result == 0) {
            *started = event;
            return 0;
        }
        nn_computation_record(execution, result);
        nn_computation_complete(execution, event->phase);
    }
    destroy(&event->keeper);
    return result;
}

int ANeuralNetworksExecution_startCompute(ANeuralNetworksExecution *execution,
                                          ANeuralNetworksEvent **event) {
    NN_NOT_NULL(event);
    *event = NULL;
    NN_NOT_NULL(execution);
    return start(execution, NULL, 0, 0, event);
}

static int check_outputs_specified(const ANeuralNetworksExecution *execution) {
    for (uint32_t port = execution->compilation->input_count; port < nn_port_count(execution);
         port++) {
        const nn_binding *binding = &execution->bindings[port];
        if (!binding->is_set || binding->is_specified) continue;
        nn_fail(nn_last_error(), ANEURALNETWORKS_BAD_DATA,
                "the dimensions %s must all be known to compute with dependencies",
                nn_shape_text(&binding->shape).text);
        return nn_execution_blame_port(execution, port);
    }
    return 0;
}

int ANeuralNetworksExecution_startComputeWithDependencies(
    ANeuralNetworksExecution *execution, const ANeuralNetworksEvent *const *dependencies,
    uint32_t num_dependencies, uint64_t duration, ANeuralNetworksEvent **event) {
    NN_NOT_NULL(event);
    *event = NULL;
    NN_NOT_NULL(execution);
    if (num_dependencies) NN_NOT_NULL(dependencies);
    ANeuralNetworksEvent *const *awaited = (ANeuralNetworksEvent *const *)dependencies;
    for (uint32_t i = 0; i < num_dependencies; i++) {
        if (!awaited[i]) return NN_REFUSE(UNEXPECTED_NULL, "dependency %u is NULL", i);
        if (poll_event(awaited[i], 0) > 0)
            return NN_REFUSE(OP_FAILED, "dependency %u has already failed", i);
    }
    if (duration) NN_TRY(nn_compilation_check_one_device(execution->compilation, "a timeout"));
    NN_TRY(check_outputs_specified(execution));
    return start(execution, awaited, num_dependencies, duration, event);
}

int ANeuralNetworksEvent_wait(ANeuralNetworksEvent *event) {
    NN_NOT_NULL(event);
    int result = poll_event(event, 0);
    while (result == STILL_PENDING) {
        /* Running it here saves two wake-ups, and keeps a deadline when every worker is taken. */
        nn_task_place place = nn_workers_withdraw(&event->task);
        if (place == NN_TASK_WITHDRAWN) run_and_signal(&event->task);
        result = poll_event(event, place == NN_TASK_QUEUED ? WAITING_SLICE_MS : FOREVER);
    }
    if (event->execution) nn_computation_complete(event->execution, event->phase);
    return result;
}

void ANeuralNetworksEvent_free(ANeuralNetworksEvent *event) {
    if (!event) return;
    /* The caller may free the computation's buffers next. */
    if (event->execution) ANeuralNetworksEvent_wait(event);
    nn_keeper_release(&event->keeper);
}

static int duplicate(int descriptor, int *copy) {
    *copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (*copy >= 0) return 0;
    if (errno == EBADF) return NN_REFUSE(BAD_DATA, "descriptor %d is not open", descriptor);
    return NN_REFUSE(RESOURCE_EXHAUSTED_TRANSIENT, "cannot duplicate descriptor %d: %s", descriptor,
                     strerror(errno));
}

int ANeuralNetworksEvent_createFromSyncFenceFd(int sync_fence_fd, ANeuralNetworksEvent **event) {
    NN_NOT_NULL(event);
    *event = NULL;
    int fence;
    NN_TRY(duplicate(sync_fence_fd, &fence));
    *event = new_event(0);
    if (!*event) {
        close(fence);
        return nn_out_of_memory(nn_last_error());
    }
    (*event)->fence = fence;
    return 0;
}

int ANeuralNetworksEvent_getSyncFenceFd(const ANeuralNetworksEvent *event, int *sync_fence_fd) {
    NN_NOT_NULL(sync_fence_fd);
    *sync_fence_fd = -1;
    NN_NOT_NULL(event);
    if (event->fence < 0) return NN_REFUSE(BAD_DATA, "the event is not backed by a fence");
    return duplicate(event->fence, sync_fence_fd);
}
