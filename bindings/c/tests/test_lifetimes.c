/* Freeing in any order, many threads, and fork. The sanitizer builds make these tests sharp. */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "bindings/c/tests/support.h"

enum { THREADS = 8, ROUNDS = 40, LONG_TENSOR = 1 << 16 };

static void freeing_null_does_nothing(void **state) {
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksModel_finish(NULL));
    ANeuralNetworksBurst_free(NULL);
    ANeuralNetworksCompilation_free(NULL);
    ANeuralNetworksEvent_free(NULL);
    ANeuralNetworksExecution_free(NULL);
    ANeuralNetworksMemory_free(NULL);
    ANeuralNetworksMemoryDesc_free(NULL);
    ANeuralNetworksModel_free(NULL);
    assert_string_equal(nnapid_last_error(), "model is NULL");
}

enum { MEMORY, MODEL, COMPILATION, BURST, EXECUTION, EVENT, OBJECT_KINDS };

static void free_during_a_computation(const int *order) {
    float *view;
    ANeuralNetworksMemory *memory = file_memory(32, PROT_READ | PROT_WRITE, (void **)&view);
    memcpy(view, ones_to_fours, 16);
    ANeuralNetworksModel *model = draft_offsetting(FOUR_FLOATS);
    OK(ANeuralNetworksModel_setOperandValueFromMemory(model, 3, memory, 0, 16));
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_create(finished(model), &compilation));
    OK(ANeuralNetworksCompilation_finish(compilation));
    ANeuralNetworksBurst *burst;
    OK(ANeuralNetworksBurst_create(compilation, &burst));
    ANeuralNetworksExecution *execution = new_execution(compilation);
    OK(ANeuralNetworksExecution_setInput(execution, 0, NULL, ones_to_fours, 16));
    OK(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 16, 16));
    ANeuralNetworksEvent *event;
    OK(ANeuralNetworksExecution_startCompute(execution, &event));
    for (int i = 0; i < OBJECT_KINDS; i++) {
        if (order[i] == MEMORY) ANeuralNetworksMemory_free(memory);
        if (order[i] == MODEL) ANeuralNetworksModel_free(model);
        if (order[i] == COMPILATION) ANeuralNetworksCompilation_free(compilation);
        if (order[i] == BURST) ANeuralNetworksBurst_free(burst);
        if (order[i] == EXECUTION) ANeuralNetworksExecution_free(execution);
        if (order[i] == EVENT) ANeuralNetworksEvent_free(event);
    }
    assert_multiple_of_input(view + 4, 2);
    munmap(view, 32);
}

static void objects_can_be_freed_in_every_order(void **state) {
    for (int permutation = 0; permutation < 720; permutation++) {
        int order[OBJECT_KINDS] = {0};
        for (int i = 0, digits = permutation; i < OBJECT_KINDS; digits /= ++i) {
            int place = digits % (i + 1);
            order[i] = order[place];
            order[place] = i;
        }
        free_during_a_computation(order);
    }
}

typedef enum { SYNCHRONOUS, ASYNCHRONOUS, IN_A_BURST, STYLES } style;

static int compute_in_style(ANeuralNetworksCompilation *compilation, ANeuralNetworksExecution *run,
                            style how) {
    if (how == SYNCHRONOUS) return ANeuralNetworksExecution_compute(run);
    ANeuralNetworksEvent *event = NULL;
    ANeuralNetworksBurst *burst = NULL;
    int failed = how == ASYNCHRONOUS ? ANeuralNetworksExecution_startCompute(run, &event) ||
                                           ANeuralNetworksEvent_wait(event)
                                     : ANeuralNetworksBurst_create(compilation, &burst) ||
                                           ANeuralNetworksExecution_burstCompute(run, burst);
    ANeuralNetworksEvent_free(event);
    ANeuralNetworksBurst_free(burst);
    return failed;
}

/* Asserts nothing, because cmocka's assertions belong to the main thread. */
static bool doubles(ANeuralNetworksCompilation *compilation, uint32_t length, float seed,
                    style how) {
    size_t bytes = length * sizeof(float);
    float *in = malloc(2 * bytes), *out = in + length;
    for (uint32_t i = 0; i < length; i++) in[i] = seed + (float)i;
    ANeuralNetworksExecution *run;
    bool right = !ANeuralNetworksExecution_create(compilation, &run) &&
                 !ANeuralNetworksExecution_setInput(run, 0, TENSOR(FLOAT32, length), in, bytes) &&
                 !ANeuralNetworksExecution_setOutput(run, 0, NULL, out, bytes) &&
                 !compute_in_style(compilation, run, how);
    for (uint32_t i = 0; right && i < length; i++) right = out[i] == 2 * in[i];
    ANeuralNetworksExecution_free(run);
    free(in);
    return right;
}

typedef struct shared_work {
    ANeuralNetworksCompilation *fixed, *flexible;
    ANeuralNetworksEvent *event;
    atomic_int started, right;
} shared_work;

static void *work(void *argument) {
    shared_work *shared = argument;
    int number = shared->started++;
    shared->right += ANeuralNetworksEvent_wait(shared->event) == 0;
    for (int round = 0; round < ROUNDS; round++) {
        float seed = (float)(number * ROUNDS + round);
        style how = (number + round) % STYLES;
        shared->right += round % 8 ? doubles(shared->flexible, 1 + number + round % 3, seed, how)
                                   : doubles(shared->fixed, LONG_TENSOR, seed, how);
    }
    return NULL;
}

static void eight_threads_share_compilations_and_an_event(void **state) {
    shared_work shared = {compile(draft_doubling(TENSOR(FLOAT32, LONG_TENSOR))),
                          compile(draft_doubling(TENSOR(FLOAT32, 0)))};
    ANeuralNetworksCompilation *small = compile(draft_doubling(FOUR_FLOATS));
    float out[4];
    ANeuralNetworksExecution *run = bound_execution(small, out);
    OK(ANeuralNetworksExecution_startCompute(run, &shared.event));
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &shared), 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(shared.right, THREADS * (ROUNDS + 1));
    ANeuralNetworksEvent_free(shared.event);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(small);
    ANeuralNetworksCompilation_free(shared.fixed);
    ANeuralNetworksCompilation_free(shared.flexible);
}

static bool child_can_work(ANeuralNetworksCompilation *inherited, ANeuralNetworksEvent *pending) {
    alarm(60);
    bool right = ANeuralNetworksEvent_wait(pending) == ANEURALNETWORKS_DEAD_OBJECT;
    if (is_embedded()) right &= doubles(inherited, LONG_TENSOR, 1, SYNCHRONOUS);
    ANeuralNetworksCompilation_free(inherited);
    ANeuralNetworksCompilation *own = compile(draft_doubling(TENSOR(FLOAT32, LONG_TENSOR)));
    for (style how = 0; how < STYLES; how++) right &= doubles(own, LONG_TENSOR, 2, how);
    return right;
}

static void parent_and_child_both_work_after_a_fork(void **state) {
    if (*getenv_or_empty("NNAPID_EMULATOR") || *getenv_or_empty("NNAPID_SANITIZE")) {
        print_message("Emulators and sanitizers cannot start threads in a forked child.\n");
        skip();
    }
    ANeuralNetworksCompilation *large = compile(draft_doubling(TENSOR(FLOAT32, LONG_TENSOR)));
    ANeuralNetworksCompilation *small = compile(draft_doubling(FOUR_FLOATS));
    assert_true(doubles(large, LONG_TENSOR, 0, ASYNCHRONOUS));
    float out[4];
    int descriptor = eventfd(0, EFD_CLOEXEC), status;
    ANeuralNetworksExecution *run = bound_execution(small, out);
    ANeuralNetworksEvent *fence, *pending;
    OK(ANeuralNetworksEvent_createFromSyncFenceFd(descriptor, &fence));
    OK(ANeuralNetworksExecution_startComputeWithDependencies(
        run, (const ANeuralNetworksEvent *[]){fence}, 1, 0, &pending));

    pid_t child = fork();
    if (child == 0) _exit(!child_can_work(large, pending));
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_int_equal(eventfd_write(descriptor, 1), 0);
    OK(ANeuralNetworksEvent_wait(pending));
    assert_true(doubles(large, LONG_TENSOR, 3, SYNCHRONOUS));
    close(descriptor);
    ANeuralNetworksEvent_free(fence);
    ANeuralNetworksEvent_free(pending);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(small);
    ANeuralNetworksCompilation_free(large);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(freeing_null_does_nothing),
        cmocka_unit_test(objects_can_be_freed_in_every_order),
        cmocka_unit_test(eight_threads_share_compilations_and_an_event),
        cmocka_unit_test(parent_and_child_both_work_after_a_fork),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
