/* A daemon that stops without dying. A call that depends on it to end would wait for ever, which
 * the alarm turns into a failure. */
#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>

#include "bindings/c/tests/daemon_process.h"
#include "bindings/c/tests/dense.h"
#include "bindings/c/tests/support.h"

enum { MEDIUM = ANEURALNETWORKS_PRIORITY_MEDIUM, ALARM_SECONDS = 60 };
enum route { BY_SOCKET, BY_STANDING_MAILBOX, BY_BURST, ROUTES };
#define SHORT_TIMEOUT (SECOND / 50)

static daemon_process server;
static const char *const FLAGS[] = {"--threads", "2", "--drain-timeout", "0", NULL};

static int start(void **state) {
    alarm(ALARM_SECONDS);
    setenv("NNAPID_SILENCE_MS", "0", 1);
    daemon_start(&server, FLAGS);
    return 0;
}

/* The limit is read when the library connects, which a new spelling of the address makes it do. */
static void limit_silence(const char *milliseconds) {
    char address[sizeof server.address + 1];
    snprintf(address, sizeof address, "unix:/%s", server.address + strlen("unix:"));
    setenv("NNAPID_ADDRESS", address, 1);
    setenv("NNAPID_SILENCE_MS", milliseconds, 1);
}

static void freeze(void) {
    kill(server.pid, SIGSTOP);
    waitpid(server.pid, NULL, WUNTRACED);
}

static void thaw(void) {
    kill(server.pid, SIGCONT);
}

static int stop(void **state) {
    thaw();
    return daemon_stop(&server, SIGTERM);
}

static int count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    assert_non_null(folder);
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

typedef struct doubler {
    ANeuralNetworksCompilation *compilation;
    ANeuralNetworksBurst *burst;
} doubler;

static int compute(const doubler *self, ANeuralNetworksExecution *execution) {
    return self->burst ? ANeuralNetworksExecution_burstCompute(execution, self->burst)
                       : ANeuralNetworksExecution_compute(execution);
}

static int run(const doubler *self, uint64_t timeout_ns) {
    float output[4] = {0};
    ANeuralNetworksExecution *execution = bound_execution(self->compilation, output);
    OK(ANeuralNetworksExecution_setTimeout(execution, timeout_ns));
    int code = compute(self, execution);
    ANeuralNetworksExecution_free(execution);
    assert_multiple_of_input(output, code ? 0 : 2);
    return code;
}

static doubler make_doubler(enum route route) {
    doubler self = {compile_for_one_device(draft_doubling(FOUR_FLOATS))};
    if (route == BY_BURST) OK(ANeuralNetworksBurst_create(self.compilation, &self.burst));
    for (int i = 0; i < (route == BY_STANDING_MAILBOX ? 5 : 1); i++) OK(run(&self, 0));
    return self;
}

static void free_doubler(const doubler *self) {
    ANeuralNetworksBurst_free(self->burst);
    ANeuralNetworksCompilation_free(self->compilation);
}

static void a_timeout_ends_an_execution_and_nothing_is_left(void **state) {
    for (enum route route = 0; route < ROUTES; route++) {
        doubler model = make_doubler(route);
        int descriptors = count_descriptors();
        freeze();
        for (int i = 0; i < 3; i++) EXPECT(MISSED_DEADLINE_TRANSIENT, run(&model, SHORT_TIMEOUT));
        assert_int_equal(count_descriptors(), descriptors);
        thaw();
        OK(run(&model, 0));
        free_doubler(&model);
        daemon_await_figure("/memory/client_bytes", 0);
    }
}

static void *cancel_soon(void *execution) {
    usleep(30000);
    MUST(nnapid_execution_cancel(execution));
    return NULL;
}

static void cancelling_ends_an_execution(void **state) {
    for (enum route route = 0; route < ROUTES; route++) {
        doubler model = make_doubler(route);
        float output[4];
        ANeuralNetworksExecution *execution = bound_execution(model.compilation, output);
        freeze();
        pthread_t canceller;
        pthread_create(&canceller, NULL, cancel_soon, execution);
        EXPECT(OP_FAILED, compute(&model, execution));
        pthread_join(canceller, NULL);
        thaw();
        OK(run(&model, 0));
        ANeuralNetworksExecution_free(execution);
        free_doubler(&model);
    }
}

static void a_timeout_ends_a_computation_that_waits_for_a_worker(void **state) {
    enum { RUNS = 40 };
    doubler model = make_doubler(BY_SOCKET);
    float outputs[RUNS][4];
    ANeuralNetworksEvent *events[RUNS];
    freeze();
    for (int i = 0; i < RUNS; i++) {
        ANeuralNetworksExecution *execution = bound_execution(model.compilation, outputs[i]);
        if (i == RUNS - 1) OK(ANeuralNetworksExecution_setTimeout(execution, SHORT_TIMEOUT));
        OK(ANeuralNetworksExecution_startCompute(execution, &events[i]));
        ANeuralNetworksExecution_free(execution);
    }
    EXPECT(MISSED_DEADLINE_TRANSIENT, ANeuralNetworksEvent_wait(events[RUNS - 1]));
    thaw();
    for (int i = 0; i < RUNS; i++) ANeuralNetworksEvent_free(events[i]);
    for (int i = 0; i < RUNS - 1; i++) assert_multiple_of_input(outputs[i], 2);
    free_doubler(&model);
}

/* Its constant is larger than a socket's buffer. */
static int compile_large_model(uint64_t timeout_ns) {
    enum { LENGTH = 1 << 20 };
    static float constant[LENGTH];
    ANeuralNetworksModel *model = draft_offsetting(TENSOR(FLOAT32, LENGTH));
    OK(ANeuralNetworksModel_setOperandValue(model, 3, constant, sizeof constant));
    const ANeuralNetworksDevice *device = device_at(0);
    ANeuralNetworksCompilation *compilation;
    OK(ANeuralNetworksCompilation_createForDevices(finished(model), &device, 1, &compilation));
    OK(ANeuralNetworksCompilation_setTimeout(compilation, timeout_ns));
    int code = ANeuralNetworksCompilation_finish(compilation);
    ANeuralNetworksCompilation_free(compilation);
    ANeuralNetworksModel_free(model);
    return code;
}

static void a_timeout_ends_an_upload_and_spares_the_connection(void **state) {
    doubler model = make_doubler(BY_SOCKET), unwanted = make_doubler(BY_BURST);
    freeze();
    EXPECT(MISSED_DEADLINE_TRANSIENT, compile_large_model(SHORT_TIMEOUT));
    EXPECT(MISSED_DEADLINE_TRANSIENT, run(&model, SHORT_TIMEOUT));
    free_doubler(&unwanted);
    thaw();
    OK(run(&model, 0));
    free_doubler(&model);
    daemon_await_figure("/memory/client_bytes", 0);
}

static void a_timeout_ends_a_greeting(void **state) {
    limit_silence("0");
    freeze();
    EXPECT(MISSED_DEADLINE_TRANSIENT, compile_large_model(SHORT_TIMEOUT));
}

static void ignore(int signal_number) {}

static void a_silent_daemon_is_dead_and_its_socket_closed(void **state) {
    limit_silence("600");
    for (enum route route = 0; route < ROUTES; route++) {
        OK(ANeuralNetworksDevice_wait(device_at(0)));
        doubler model = make_doubler(route);
        int descriptors = count_descriptors();
        freeze();
        EXPECT(DEAD_OBJECT, run(&model, 0));
        assert_error_mentions("has not answered for 0.6 seconds");
        assert_int_equal(count_descriptors(), descriptors - 1);
        thaw();
        EXPECT(DEAD_OBJECT, run(&model, 0));
        free_doubler(&model);
    }
}

static void signals_do_not_put_off_the_verdict(void **state) {
    limit_silence("200");
    timer_t timer;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_RESTART}, NULL);
    timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGUSR1}, &timer);
    freeze();
    timer_settime(timer, 0, &(struct itimerspec){{0, 2000000}, {0, 2000000}}, NULL);
    char *status;
    EXPECT(UNAVAILABLE_DEVICE, nnapid_status(&status));
    assert_error_mentions("has not answered");
    timer_delete(timer);
}

static void a_busy_daemon_is_not_dead(void **state) {
    limit_silence("600");
    OK(ANeuralNetworksDevice_wait(device_at(0)));
    doubler model = {compile_endless_loop()};
    EXPECT(MISSED_DEADLINE_TRANSIENT, run(&model, SECOND));
    OK(ANeuralNetworksBurst_create(model.compilation, &model.burst));
    EXPECT(MISSED_DEADLINE_TRANSIENT, run(&model, SECOND));
    free_doubler(&model);
}

/* The run that is given up would leave 2, 4, 6, 8. A mailbox's request cannot be called back. */
static void abandon_run_into(const doubler *model, ANeuralNetworksMemory *memory, size_t length) {
    for (int is_frozen = 0; is_frozen < 2; is_frozen++) {
        ANeuralNetworksExecution *execution = new_execution(model->compilation);
        OK(ANeuralNetworksExecution_setInput(execution, 0, NULL, ones_to_fours, 16));
        OK(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, memory, 0, length));
        OK(ANeuralNetworksExecution_setTimeout(execution, is_frozen ? SECOND / 5 : 0));
        if (is_frozen) freeze();
        assert_int_equal(compute(model, execution),
                         is_frozen ? ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT : 0);
        ANeuralNetworksExecution_free(execution);
    }
}

static void a_daemon_that_wakes_writes_nothing_of_the_callers(void **state) {
    doubler model = make_doubler(BY_BURST);
    int file = memfd_create("test", MFD_ALLOW_SEALING);
    assert_int_equal(ftruncate(file, 16) || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK), 0);
    float *values = mmap(NULL, 16, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    ANeuralNetworksMemory *own, *described;
    OK(ANeuralNetworksMemory_createFromFd(16, PROT_READ | PROT_WRITE, file, 0, &own));
    close(file);
    ANeuralNetworksMemoryDesc *description;
    OK(ANeuralNetworksMemoryDesc_create(&description));
    OK(ANeuralNetworksMemoryDesc_addOutputRole(description, model.compilation, 0, 1));
    OK(ANeuralNetworksMemoryDesc_finish(description));
    OK(ANeuralNetworksMemory_createFromDesc(description, &described));

    for (int is_described = 0; is_described < 2; is_described++) {
        abandon_run_into(&model, is_described ? described : own, is_described ? 0 : 16);
        memcpy(values, ones_to_fours, 16);
        OK(ANeuralNetworksMemory_copy(own, described));
        thaw();
        daemon_await_figure("/clients/0/pending", 0);
        if (is_described) OK(ANeuralNetworksMemory_copy(described, own));
        assert_multiple_of_input(values, 1);
    }
    ANeuralNetworksMemory_free(described);
    ANeuralNetworksMemoryDesc_free(description);
    ANeuralNetworksMemory_free(own);
    munmap(values, 16);
    free_doubler(&model);
}

static void compilations_that_outlive_their_daemons_keep_no_socket(void **state) {
    doubler models[3];
    int descriptors = 0;
    for (size_t i = 0; i < COUNT(models); i++) {
        daemon_stop(&server, SIGKILL);
        daemon_start(&server, FLAGS);
        models[i] = make_doubler(BY_SOCKET);
        if (i == 0) descriptors = count_descriptors();
    }
    assert_int_equal(count_descriptors(), descriptors);
    for (size_t i = 0; i < COUNT(models); i++) free_doubler(&models[i]);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_DAEMON(a_timeout_ends_an_execution_and_nothing_is_left),
        WITH_DAEMON(cancelling_ends_an_execution),
        WITH_DAEMON(a_timeout_ends_a_computation_that_waits_for_a_worker),
        WITH_DAEMON(a_timeout_ends_an_upload_and_spares_the_connection),
        WITH_DAEMON(a_timeout_ends_a_greeting),
        WITH_DAEMON(a_silent_daemon_is_dead_and_its_socket_closed),
        WITH_DAEMON(signals_do_not_put_off_the_verdict),
        WITH_DAEMON(a_busy_daemon_is_not_dead),
        WITH_DAEMON(a_daemon_that_wakes_writes_nothing_of_the_callers),
        WITH_DAEMON(compilations_that_outlive_their_daemons_keep_no_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
