/* The library as a daemon's client: threads, fork, cancellation, and the daemon's death. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "bindings/c/tests/daemon_process.h"
#include "bindings/c/tests/dense.h"
#include "bindings/c/tests/support.h"

enum { MEDIUM = ANEURALNETWORKS_PRIORITY_MEDIUM, THREADS = 16 };

static daemon_process server;
static const char *const FLAGS[] = {"--threads", "2", "--drain-timeout", "0", NULL};

static int start(void **state) {
    daemon_start(&server, FLAGS);
    return 0;
}

static int stop(void **state) {
    return daemon_stop(&server, SIGTERM);
}

static void *run_many(void *model) {
    ANeuralNetworksBurst *burst;
    MUST(ANeuralNetworksBurst_create(((dense *)model)->compilation, &burst));
    for (uint32_t i = 0; i < 100; i++)
        MUST(dense_run(model, (uint32_t)gettid() * 100 + i, i % 4 ? NULL : burst));
    ANeuralNetworksBurst_free(burst);
    return NULL;
}

static void threads_share_one_connection(void **state) {
    dense model = dense_compile(32, 1, MEDIUM);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, run_many, &model);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(daemon_figure("/clients/0/executions"), THREADS * 100);
    dense_free(&model);
    daemon_await_figure("/memory/client_bytes", 0);
}

static void the_daemon_keeps_no_model_after_compiling(void **state) {
    dense model = dense_compile(DENSE_MAX_SIZE, 1, MEDIUM);
    daemon_await_figure("/models/constant_bytes", 0);
    assert_int_equal(daemon_figure("/models/models"), 0);
    assert_int_equal(dense_run(&model, 1, NULL), 0);
    dense_free(&model);
}

static void a_forked_child_connects_anew(void **state) {
    dense inherited = dense_compile(32, 1, MEDIUM);
    assert_int_equal(dense_run(&inherited, 1, NULL), 0);
    pid_t child = fork();
    if (child == 0) {
        bool told = dense_run(&inherited, 2, NULL) == ANEURALNETWORKS_DEAD_OBJECT &&
                    strstr(nnapid_last_error(), "fork");
        dense_free(&inherited);
        dense own = dense_compile(48, 2, MEDIUM);
        run_many(&own);
        _exit(!told);
    }
    run_many(&inherited);
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_int_equal(dense_run(&inherited, 3, NULL), 0);
    dense_free(&inherited);
}

static void run_in_memory(int seals, int objects_with_memory) {
    dense model = dense_compile(64, 1, MEDIUM);
    size_t page = (size_t)getpagesize(), bytes = 64 * sizeof(float);
    int file = memfd_create("test", MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(file, (off_t)(2 * page)), 0);
    assert_int_equal(fcntl(file, F_ADD_SEALS, seals), 0);
    float *values = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)page);
    ANeuralNetworksMemory *memory;
    MUST(ANeuralNetworksMemory_createFromFd(page, PROT_READ | PROT_WRITE, file, page, &memory));
    close(file);
    dense_fill_input(&model, 5, values);
    ANeuralNetworksExecution *execution;
    MUST(ANeuralNetworksExecution_create(model.compilation, &execution));
    MUST(ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, memory, 0, bytes));
    MUST(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, bytes, bytes));
    MUST(ANeuralNetworksExecution_compute(execution));
    assert_true(dense_is_right(&model, values, values + 64));
    ANeuralNetworksExecution_free(execution);
    daemon_await_figure("/clients/0/objects", objects_with_memory);
    ANeuralNetworksMemory_free(memory);
    daemon_await_figure("/clients/0/objects", 2);
    munmap(values, page);
    dense_free(&model);
}

static void sealed_memory_is_read_in_place_and_other_memory_copied(void **state) {
    run_in_memory(F_SEAL_SHRINK, 3); /* The compilation, its block, and the memory. */
    run_in_memory(0, 2);
}

typedef struct endless_run {
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksExecution *execution;
    ANeuralNetworksBurst *burst;
    float never_written[4];
    pthread_t thread;
    int code;
} endless_run;

static void *compute(void *argument) {
    endless_run *run = argument;
    run->code = run->burst ? ANeuralNetworksExecution_burstCompute(run->execution, run->burst)
                           : ANeuralNetworksExecution_compute(run->execution);
    return NULL;
}

/* One by socket and one by burst. */
static void begin_endless(endless_run runs[2], uint64_t timeout_ns) {
    for (int i = 0; i < 2; i++) {
        endless_run *run = &runs[i];
        *run = (endless_run){compile_endless_loop()};
        run->execution = bound_execution(run->compilation, run->never_written);
        MUST(ANeuralNetworksExecution_setLoopTimeout(run->execution, UINT64_MAX));
        MUST(ANeuralNetworksExecution_setTimeout(run->execution, timeout_ns));
        if (i) MUST(ANeuralNetworksBurst_create(run->compilation, &run->burst));
        pthread_create(&run->thread, NULL, compute, run);
    }
    if (!timeout_ns) daemon_await_figure("/queue/running", 2);
}

static void expect_endless(endless_run runs[2], int code) {
    for (int i = 0; i < 2; i++) {
        pthread_join(runs[i].thread, NULL);
        assert_int_equal(runs[i].code, code);
        ANeuralNetworksBurst_free(runs[i].burst);
        ANeuralNetworksExecution_free(runs[i].execution);
        ANeuralNetworksCompilation_free(runs[i].compilation);
    }
}

static void cancelling_stops_the_work(void **state) {
    endless_run runs[2];
    begin_endless(runs, 0);
    for (int i = 0; i < 2; i++) MUST(nnapid_execution_cancel(runs[i].execution));
    expect_endless(runs, ANEURALNETWORKS_OP_FAILED);
    daemon_await_figure("/queue/running", 0);
}

static void a_deadline_stops_the_work(void **state) {
    endless_run runs[2];
    begin_endless(runs, 20000000);
    expect_endless(runs, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT);
}

static void survive_signal(int signal_number) {
    dense old = dense_compile(32, 1, MEDIUM);
    ANeuralNetworksBurst *burst;
    MUST(ANeuralNetworksBurst_create(old.compilation, &burst));
    endless_run runs[2];
    begin_endless(runs, 0);
    daemon_stop(&server, signal_number);
    expect_endless(runs, ANEURALNETWORKS_DEAD_OBJECT);
    assert_int_equal(dense_run(&old, 1, burst), ANEURALNETWORKS_DEAD_OBJECT);
    char *status;
    assert_int_equal(nnapid_status(&status), ANEURALNETWORKS_UNAVAILABLE_DEVICE);
    assert_non_null(strstr(nnapid_last_error(), server.address));

    daemon_start(&server, FLAGS);
    dense fresh = dense_compile(32, 2, MEDIUM);
    assert_int_equal(dense_run(&fresh, 1, NULL), 0);
    assert_int_equal(dense_run(&old, 1, NULL), ANEURALNETWORKS_DEAD_OBJECT);
    ANeuralNetworksBurst_free(burst);
    dense_free(&old);
    assert_int_equal(dense_run(&fresh, 2, NULL), 0);
    dense_free(&fresh);
}

static void a_daemons_death_is_an_error_and_a_new_one_serves(void **state) {
    survive_signal(SIGKILL);
    survive_signal(SIGTERM);
}

static void past_the_daemons_limits_tensors_travel_by_socket(void **state) {
    daemon_stop(&server, SIGTERM);
    daemon_start(&server, (const char *[]){"--client-objects", "2", NULL});
    dense model = dense_compile(100, 1, MEDIUM);
    ANeuralNetworksBurst *burst;
    MUST(ANeuralNetworksBurst_create(model.compilation, &burst));
    assert_int_equal(dense_run(&model, 1, burst), 0);
    assert_int_equal(dense_run(&model, 2, NULL), 0);
    ANeuralNetworksBurst_free(burst);
    dense_free(&model);
}

/* The daemon writes whatever is uploaded to a file. */
static size_t bytes_written_by_daemon(void) {
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/%d/io", server.pid);
    FILE *figures = fopen(path, "r");
    if (!figures) skip(); /* The kernel keeps no such account. */
    assert_true(fread(text, 1, sizeof text - 1, figures));
    fclose(figures);
    return strtoull(strstr(text, "wchar:") + strlen("wchar:"), NULL, 10);
}

static void weights_that_the_daemon_has_do_not_travel_again(void **state) {
    const size_t size = sizeof(float) * DENSE_MAX_SIZE * DENSE_MAX_SIZE;
    const uint32_t seeds[] = {1, 1, 2}, distinct[] = {1, 1, 2};
    dense models[3];
    for (size_t i = 0; i < 3; i++) {
        models[i] = dense_compile(DENSE_MAX_SIZE, seeds[i], MEDIUM);
        assert_int_equal(dense_run(&models[i], 1, NULL), 0);
        assert_int_equal(bytes_written_by_daemon() / size, distinct[i]);
        assert_int_equal(daemon_figure("/models/archived_bytes"), distinct[i] * size);
        assert_int_equal(daemon_figure("/engine/cache_misses"), distinct[i]);
    }
    for (size_t i = 0; i < 3; i++) dense_free(&models[i]);
    daemon_await_figure("/models/archived_bytes", 0);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(threads_share_one_connection),
        WITH_DAEMON(the_daemon_keeps_no_model_after_compiling),
        WITH_DAEMON(weights_that_the_daemon_has_do_not_travel_again),
        WITH_DAEMON(a_forked_child_connects_anew),
        WITH_DAEMON(sealed_memory_is_read_in_place_and_other_memory_copied),
        WITH_DAEMON(cancelling_stops_the_work),
        WITH_DAEMON(a_deadline_stops_the_work),
        WITH_DAEMON(a_daemons_death_is_an_error_and_a_new_one_serves),
        WITH_DAEMON(past_the_daemons_limits_tensors_travel_by_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
