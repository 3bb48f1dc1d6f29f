/* NNAPI's rules for events and fences. */
#include "harness_rules.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { LONG_LENGTH = 300007, FENCE_DELAY_MICROSECONDS = 30000 };

typedef struct Waiter {
    ANeuralNetworksEvent *event;
    int code;
} Waiter;

static void *wait_for_event(void *argument) {
    Waiter *waiter = argument;
    waiter->code = ANeuralNetworksEvent_wait(waiter->event);
    return NULL;
}

static void an_event_may_be_awaited_by_many(void) {
    const TestCase *test = new_sum(LONG_LENGTH, LONG_LENGTH, 1, false);
    Trial trial = compiled_trial(test, AS_WRITTEN);
    Buffers buffers = new_buffers(test, OWN_MEMORY);
    ANeuralNetworksExecution *execution = bound_execution(trial, buffers);
    Waiter other = {start(execution)};
    pthread_t thread;
    if (pthread_create(&thread, NULL, wait_for_event, &other)) skip("cannot start a thread");
    int code = ANeuralNetworksEvent_wait(other.event);
    pthread_join(thread, NULL);
    expect_code(CODE(NO_ERROR), "ANeuralNetworksEvent_wait", NULL, code ? code : other.code);
    MUST(Event_wait, other.event);
    judge(execution, buffers);
}

static void close_descriptor(void *descriptor) {
    close(*(int *)descriptor);
}

/* Linux has no fences that a program can signal. An eventfd behaves as one when it is polled. */
static ANeuralNetworksEvent *new_fence(int *descriptor) {
    *descriptor = eventfd(0, EFD_CLOEXEC);
    if (*descriptor < 0) skip("cannot make an eventfd: %s", strerror(errno));
    defer(close_descriptor, descriptor);
    ANeuralNetworksEvent *event = NULL;
    int copy = dup(*descriptor), code = ANeuralNetworksEvent_createFromSyncFenceFd(copy, &event);
    close(copy); /* The library must have made a descriptor of its own. */
    if (code == ANEURALNETWORKS_BAD_DATA) skip("the library takes no eventfd for a fence");
    expect_code(CODE(NO_ERROR), "ANeuralNetworksEvent_createFromSyncFenceFd", NULL, code);
    OWN(Event, event);
    return event;
}

/* Writes the inputs a little later, and only then signals. It has a thread of its own because a
 * library may wait for dependencies in the call that starts a computation. */
typedef struct Producer {
    Buffers buffers;
    int fence;
    pthread_t thread;
} Producer;

static void *produce(void *argument) {
    Producer *producer = argument;
    usleep(FENCE_DELAY_MICROSECONDS);
    for (uint32_t i = 0; i < producer->buffers.input_count; i++) {
        const Buffer *input = &producer->buffers.inputs[i];
        memcpy(input->bytes, input->values.data, input->length);
    }
    eventfd_write(producer->fence, 1);
    return NULL;
}

static void join_producer(void *producer) {
    pthread_join(((Producer *)producer)->thread, NULL);
}

static void start_producer(Producer *producer) {
    for (uint32_t i = 0; i < producer->buffers.input_count; i++)
        memset(producer->buffers.inputs[i].bytes, 0, producer->buffers.inputs[i].length);
    if (pthread_create(&producer->thread, NULL, produce, producer)) skip("cannot start a thread");
    defer(join_producer, producer);
}

static Producer *new_producer(void) {
    Producer *producer = borrow(1, sizeof *producer);
    producer->buffers = new_buffers(&sum, SHARED_MEMORY);
    return producer;
}

static void a_computation_waits_for_every_fence(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    for (int late = 0; late < 2; late++) {
        during("with fence %d of two signalled late", late);
        Producer *producer = new_producer();
        int *early = borrow(1, sizeof *early);
        const ANeuralNetworksEvent *fences[2];
        fences[late] = new_fence(&producer->fence);
        fences[!late] = new_fence(early);
        eventfd_write(*early, 1);
        ANeuralNetworksExecution *execution = bound_execution(trial, producer->buffers);
        ANeuralNetworksEvent *event = NULL;
        start_producer(producer);
        MUST(Execution_startComputeWithDependencies, execution, fences, 2, 0, &event);
        MUST(Event_wait, own_event(event));
        judge(execution, producer->buffers);
    }
}

/* The second adds a vector of zeros to the first's output. */
static void a_computation_waits_for_another(void) {
    static const float zeros[SUM_LENGTH];
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    Producer *producer = new_producer();
    ANeuralNetworksEvent *fence = new_fence(&producer->fence);
    Buffers shared = producer->buffers, last = new_buffers(&sum, OWN_MEMORY);
    ANeuralNetworksExecution *first = bound_execution(trial, shared),
                             *second = new_execution(trial);
    MUST(Execution_setInputFromMemory, second, 0, NULL, shared.memory, shared.outputs[0].offset,
         SUM_BYTES);
    MUST(Execution_setInput, second, 1, NULL, zeros, SUM_BYTES);
    bind_output(second, last, 0);
    start_producer(producer);
    MUST(Event_wait, start_after(second, start_after(first, fence)));
    judge(second, last);
}

static void a_fence_can_be_awaited_and_taken_back(void) {
    Producer *producer = new_producer();
    ANeuralNetworksEvent *fence = new_fence(&producer->fence);
    int taken = -1;
    MUST(Event_getSyncFenceFd, fence, &taken);
    if (taken < 0 || taken == producer->fence || close(taken) != 0)
        fail("ANeuralNetworksEvent_getSyncFenceFd gave %d, which is no new descriptor", taken);
    start_producer(producer);
    MUST(Event_wait, fence);
    const Buffer *input = &producer->buffers.inputs[0];
    if (memcmp(input->bytes, input->values.data, input->length) != 0)
        fail("ANeuralNetworksEvent_wait returned before the fence was signalled");
}

static void fence_arguments_are_checked(void) {
    Trial trial = compiled_trial(&sum, AS_WRITTEN);
    ANeuralNetworksExecution *execution = bound_execution(trial, new_buffers(&sum, OWN_MEMORY));
    const ANeuralNetworksEvent *none = NULL;
    ANeuralNetworksEvent *event;
    int descriptor = 0;
    EXPECT(BAD_DATA, Event_createFromSyncFenceFd, -1, &event);
    EXPECT(UNEXPECTED_NULL, Event_createFromSyncFenceFd, STDERR_FILENO, NULL);
    EXPECT(UNEXPECTED_NULL, Event_getSyncFenceFd, NULL, &descriptor);
    EXPECT(UNEXPECTED_NULL, Execution_startComputeWithDependencies, NULL, NULL, 0, 0, &event);
    EXPECT(UNEXPECTED_NULL, Execution_startComputeWithDependencies, execution, NULL, 0, 0, NULL);
    EXPECT(UNEXPECTED_NULL, Execution_startComputeWithDependencies, execution, NULL, 1, 0, &event);
    EXPECT(UNEXPECTED_NULL, Execution_startComputeWithDependencies, execution, &none, 1, 0, &event);
    event = start(bound_execution(trial, new_buffers(&sum, OWN_MEMORY)));
    EXPECT(UNEXPECTED_NULL, Event_getSyncFenceFd, event, NULL);
    descriptor = 0;
    if (!EXPECT_ANY(CODE(NO_ERROR) | CODE(BAD_DATA), Event_getSyncFenceFd, event, &descriptor)) {
        if (descriptor <= STDERR_FILENO || close(descriptor) != 0)
            fail("ANeuralNetworksEvent_getSyncFenceFd succeeded, but gave no new descriptor");
    } else if (descriptor != -1) {
        fail("an event with no fence gave the descriptor %d, not -1", descriptor);
    }
    during("with an output of unknown size");
    trial = compiled_trial(&sum, HIDDEN_OUTPUT_SHAPES);
    execution = bound_execution(trial, new_buffers(&sum, OWN_MEMORY));
    if (!EXPECT_ANY(CODE(NO_ERROR) | CODE(BAD_DATA), Execution_startComputeWithDependencies,
                    execution, NULL, 0, 0, &event)) {
        own_event(event);
        fail("ANeuralNetworksExecution_startComputeWithDependencies succeeded");
    }
}

static const TestCase rules[] = {
    RULE(an_event_may_be_awaited_by_many, 1), RULE(a_computation_waits_for_every_fence, 4),
    RULE(a_computation_waits_for_another, 4), RULE(a_fence_can_be_awaited_and_taken_back, 4),
    RULE(fence_arguments_are_checked, 4),
};
REGISTER_RULES("events", rules)
