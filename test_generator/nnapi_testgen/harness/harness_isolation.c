/* Keeps the library in a child process, so that a crash or a hang costs one case. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness_internal.h"

typedef struct Worker {
    pid_t process; /* 0 when there is none. */
    int channel;
} Worker;

typedef struct Answer {
    bool passed;
    Failure failure;
} Answer;

/* Answers each case whose address arrives. The fork has left addresses valid. */
static void serve(int channel, const char *device_name) {
    dup2(STDERR_FILENO, STDOUT_FILENO); /* What the library prints is no part of the report. */
    const TestCase *test;
    while (recv(channel, (void *)&test, sizeof(void *), 0) == sizeof(void *)) {
        Answer answer;
        memset(&answer, 0, sizeof answer);
        answer.passed = run_case(test, device_name, &answer.failure);
        if (send(channel, &answer, sizeof answer, MSG_NOSIGNAL) < 0) break;
    }
    exit(EXIT_SUCCESS);
}

static Worker start_worker(const char *device_name) {
    int ends[2];
    fflush(NULL);
    pid_t process = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    if (process < 0) {
        perror("nnapi-tests: cannot start a process");
        exit(EXIT_FAILURE);
    }
    close(ends[process ? 1 : 0]);
    if (process == 0) serve(ends[1], device_name);
    return (Worker){process, ends[0]};
}

static bool wait_for(const Worker *worker, int timeout_seconds) {
    struct pollfd request = {.fd = worker->channel, .events = POLLIN};
    int ready;
    do ready = poll(&request, 1, timeout_seconds * 1000);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Says how the worker ended. Returns true if that was with the status 0. */
static bool reap(Worker *worker, bool is_hung, int timeout_seconds, Failure *failure) {
    int status = 0;
    if (is_hung) kill(worker->process, SIGKILL);
    waitpid(worker->process, &status, 0);
    close(worker->channel);
    worker->process = 0;
    if (is_hung) return fail(failure, "hang: no answer in %d seconds", timeout_seconds);
    if (WIFSIGNALED(status)) return fail(failure, "crash: %s", strsignal(WTERMSIG(status)));
    fail(failure, "crash: the library ended the process with status %d", WEXITSTATUS(status));
    return WEXITSTATUS(status) == 0;
}

static Answer ask(Worker *worker, const TestCase *test, int timeout_seconds) {
    Answer answer;
    send(worker->channel, (const void *)&test, sizeof(void *), MSG_NOSIGNAL);
    bool is_hung = !wait_for(worker, timeout_seconds);
    if (is_hung || recv(worker->channel, &answer, sizeof answer, 0) != sizeof answer) {
        reap(worker, is_hung, timeout_seconds, &answer.failure);
        answer.passed = false;
    }
    return answer;
}

bool run_isolated(Result *results, size_t count, const char *device_name, int timeout_seconds) {
    Worker worker = {0, -1};
    for (size_t i = 0; i < count; i++) {
        Result *result = &results[i];
        result->verdict = SKIPPED;
        if (!result->test->skipReason) {
            if (!worker.process) worker = start_worker(device_name);
            Answer answer = ask(&worker, result->test, timeout_seconds);
            result->verdict = answer.passed ? PASSED : FAILED;
            if (!answer.passed) {
                size_t size = strlen(answer.failure.text) + 1;
                result->cause = memcpy(allocate(size, 1), answer.failure.text, size);
            }
        }
        print_tap_result(i + 1, result);
    }
    if (!worker.process) return true;
    Failure ending;
    shutdown(worker.channel, SHUT_WR);
    if (reap(&worker, !wait_for(&worker, timeout_seconds), timeout_seconds, &ending)) return true;
    printf("# After the last case: %s\n", ending.text);
    return false;
}
