/* Asynchronous executions, dependencies and fences. An eventfd stands in for a sync fence. */
#include <sys/eventfd.h>

#include "bindings/c/tests/support.h"

#define START_AFTER ANeuralNetworksExecution_startComputeWithDependencies
#define EVENTS(...) ((const ANeuralNetworksEvent *[]){__VA_ARGS__})

static ANeuralNetworksEvent *fence_event(int *descriptor) {
    ANeuralNetworksEvent *event;
    *descriptor = eventfd(0, EFD_CLOEXEC);
    OK(ANeuralNetworksEvent_createFromSyncFenceFd(*descriptor, &event));
    return event;
}

static void wrong_event_calls(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(TENSOR(FLOAT32, 0)));
    ANeuralNetworksExecution *run = new_execution(compilation);
    ANeuralNetworksEvent *event;
    float out[4];
    int descriptor;
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_startCompute(NULL, &event));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksExecution_startCompute(run, NULL));
    EXPECT(UNEXPECTED_NULL, START_AFTER(NULL, NULL, 0, 0, &event));
    EXPECT(UNEXPECTED_NULL, START_AFTER(run, NULL, 0, 0, NULL));
    EXPECT(UNEXPECTED_NULL, START_AFTER(run, NULL, 1, 0, &event));
    EXPECT(UNEXPECTED_NULL, START_AFTER(run, EVENTS(NULL), 1, 0, &event));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksEvent_wait(NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksEvent_createFromSyncFenceFd(0, NULL));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksEvent_getSyncFenceFd(NULL, &descriptor));
    EXPECT(BAD_DATA, ANeuralNetworksEvent_createFromSyncFenceFd(-1, &event));
    EXPECT(BAD_DATA, ANeuralNetworksExecution_startCompute(run, &event));
    assert_null(event);

    OK(ANeuralNetworksExecution_setInput(run, 0, FOUR_FLOATS, ones_to_fours, 16));
    OK(ANeuralNetworksExecution_setOutput(run, 0, NULL, out, 16));
    EXPECT(BAD_DATA, START_AFTER(run, NULL, 0, SECOND, &event));
    assert_error_mentions("one device");
    EXPECT(BAD_DATA, START_AFTER(run, NULL, 0, 0, &event));
    assert_error_mentions("output 0");
    OK(ANeuralNetworksExecution_startCompute(run, &event));
    EXPECT(UNEXPECTED_NULL, ANeuralNetworksEvent_getSyncFenceFd(event, NULL));
    EXPECT(BAD_DATA, ANeuralNetworksEvent_getSyncFenceFd(event, &descriptor));
    assert_int_equal(descriptor, -1);
    ANeuralNetworksEvent_free(event);
    assert_multiple_of_input(out, 2);
    EXPECT(BAD_STATE, ANeuralNetworksExecution_startCompute(run, &event));
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_computation_completes_when_its_own_event_is_waited_for(void **state) {
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    float out[4];
    uint32_t rank;
    ANeuralNetworksExecution *run = bound_execution(compilation, out);
    ANeuralNetworksEvent *first, *second;
    OK(ANeuralNetworksExecution_setReusable(run, true));
    OK(ANeuralNetworksExecution_startCompute(run, &first));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_startCompute(run, &second));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_compute(run));
    OK(ANeuralNetworksEvent_wait(first));
    OK(ANeuralNetworksExecution_startCompute(run, &second));
    OK(ANeuralNetworksEvent_wait(first));
    EXPECT(BAD_STATE, ANeuralNetworksExecution_getOutputOperandRank(run, 0, &rank));
    OK(ANeuralNetworksEvent_wait(second));
    OK(ANeuralNetworksExecution_getOutputOperandRank(run, 0, &rank));
    ANeuralNetworksEvent_free(first);
    ANeuralNetworksEvent_free(second);
    ANeuralNetworksExecution_free(run);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_long_chain_waits_for_its_fence_without_holding_up_other_work(void **state) {
    enum { LINKS = 40 };
    ANeuralNetworksCompilation *compilation = compile(draft_doubling(FOUR_FLOATS));
    float values[LINKS + 1][4] = {{0}};
    int fence, copy;
    ANeuralNetworksEvent *events[LINKS + 1] = {fence_event(&fence)};
    for (int i = 1; i <= LINKS; i++) {
        ANeuralNetworksExecution *link = new_execution(compilation);
        OK(ANeuralNetworksExecution_setInput(link, 0, NULL, values[i - 1], 16));
        OK(ANeuralNetworksExecution_setOutput(link, 0, NULL, values[i], 16));
        OK(START_AFTER(link, EVENTS(events[i - 1]), 1, 0, &events[i]));
        ANeuralNetworksExecution_free(link);
    }
    ANeuralNetworksExecution *other = bound_execution(compilation, values[0]);
    ANeuralNetworksEvent *done;
    OK(ANeuralNetworksExecution_startCompute(other, &done));
    ANeuralNetworksEvent_free(done);

    close(fence);
    OK(ANeuralNetworksEvent_getSyncFenceFd(events[0], &copy));
    assert_int_equal(eventfd_write(copy, 1), 0);
    close(copy);
    OK(ANeuralNetworksEvent_wait(events[LINKS]));
    OK(ANeuralNetworksEvent_wait(events[0]));
    assert_multiple_of_input(values[LINKS], 0x1p41F);
    for (int i = 0; i <= LINKS; i++) ANeuralNetworksEvent_free(events[i]);
    ANeuralNetworksExecution_free(other);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_failure_reaches_the_computations_that_depend_on_it(void **state) {
    ANeuralNetworksCompilation *endless = compile_endless_loop();
    ANeuralNetworksCompilation *doubling = compile(draft_doubling(FOUR_FLOATS));
    float unused[4], out[4] = {0};
    ANeuralNetworksExecution *loop = bound_execution(endless, unused);
    ANeuralNetworksExecution *early = bound_execution(doubling, out);
    ANeuralNetworksExecution *late = bound_execution(doubling, out);
    ANeuralNetworksEvent *looping, *after, *refused;
    OK(ANeuralNetworksExecution_setLoopTimeout(loop, UINT64_MAX));
    OK(ANeuralNetworksExecution_startCompute(loop, &looping));
    OK(START_AFTER(early, EVENTS(looping), 1, 0, &after));
    usleep(20000); /* Usually lets the loop start, though either order must work. */
    OK(nnapid_execution_cancel(loop));
    EXPECT(OP_FAILED, ANeuralNetworksEvent_wait(after));
    assert_error_mentions("dependency 0");
    EXPECT(OP_FAILED, ANeuralNetworksEvent_wait(looping));
    assert_error_mentions("cancel");
    EXPECT(OP_FAILED, START_AFTER(late, EVENTS(looping), 1, 0, &refused));
    assert_multiple_of_input(out, 0);
    ANeuralNetworksEvent_free(looping);
    ANeuralNetworksEvent_free(after);
    ANeuralNetworksExecution_free(loop);
    ANeuralNetworksExecution_free(early);
    ANeuralNetworksExecution_free(late);
    ANeuralNetworksCompilation_free(endless);
    ANeuralNetworksCompilation_free(doubling);
}

static void timeouts_cover_the_wait_for_a_fence_and_the_work_after_it(void **state) {
    ANeuralNetworksCompilation *compilation = compile_endless_loop();
    float out[4];
    int descriptor;
    ANeuralNetworksEvent *fence = fence_event(&descriptor), *event;
    for (int signalled = 0; signalled < 2; signalled++) {
        ANeuralNetworksExecution *run = bound_execution(compilation, out);
        OK(ANeuralNetworksExecution_setTimeout(run, signalled ? 0 : SECOND / 200));
        OK(START_AFTER(run, EVENTS(fence), 1, signalled ? SECOND / 200 : 0, &event));
        EXPECT(MISSED_DEADLINE_TRANSIENT, ANeuralNetworksEvent_wait(event));
        assert_null(strstr(nnapid_last_error(), "WHILE loop"));
        ANeuralNetworksEvent_free(event);
        ANeuralNetworksExecution_free(run);
        assert_int_equal(eventfd_write(descriptor, 1), 0);
    }
    close(descriptor);
    ANeuralNetworksEvent_free(fence);
    ANeuralNetworksCompilation_free(compilation);
}

static void a_fence_whose_writer_vanishes_is_an_error(void **state) {
    int ends[2];
    ANeuralNetworksEvent *event;
    assert_int_equal(pipe(ends), 0);
    OK(ANeuralNetworksEvent_createFromSyncFenceFd(ends[0], &event));
    close(ends[0]);
    close(ends[1]);
    EXPECT(OP_FAILED, ANeuralNetworksEvent_wait(event));
    ANeuralNetworksEvent_free(event);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_event_calls),
        cmocka_unit_test(a_computation_completes_when_its_own_event_is_waited_for),
        cmocka_unit_test(a_long_chain_waits_for_its_fence_without_holding_up_other_work),
        cmocka_unit_test(a_failure_reaches_the_computations_that_depend_on_it),
        cmocka_unit_test(timeouts_cover_the_wait_for_a_fence_and_the_work_after_it),
        cmocka_unit_test(a_fence_whose_writer_vanishes_is_an_error),
    };
    return run_on_both_back_ends(tests, COUNT(tests));
}
