/* Keeps the library in a child process, so that a crash or a hang costs one way of one case. */
#include "harness_results.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The fork leaves addresses valid. */
typedef struct Request {
    const TestCase *test;
    long way;
} Request;

static pid_t worker; /* 0 when there is none. */
static int channel;

static _Noreturn void serve(void) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);   /* One that hangs must not outlive an interrupted run. */
    dup2(STDERR_FILENO, STDOUT_FILENO); /* What the library prints is no part of the report. */
    Request request;
    while (recv(channel, &request, sizeof request, 0) == sizeof request) {
        Outcome outcome;
        run_way((int)request.way, request.test, &outcome);
        if (send(channel, &outcome, sizeof outcome, MSG_NOSIGNAL) < 0) break;
    }
    exit(EXIT_SUCCESS);
}

static void start_worker(void) {
    int ends[2];
    fflush(NULL);
    worker = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    if (worker < 0) refuse("cannot start a process", strerror(errno));
    channel = ends[worker == 0];
    close(ends[worker != 0]);
    if (worker == 0) serve();
}

static bool wait_for_worker(int timeout_seconds) {
    struct pollfd request = {.fd = channel, .events = POLLIN};
    int ready;
    do ready = poll(&request, 1, timeout_seconds * 1000);
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Says how the worker ended. Returns true if that was with the status 0. */
static bool reap(bool is_hung, int timeout_seconds, Outcome *outcome) {
    int status = 0;
    if (is_hung) kill(worker, SIGKILL);
    waitpid(worker, &status, 0);
    close(channel);
    worker = 0;
    *outcome = (Outcome){FAILED};
    char *text = outcome->text;
    if (is_hung)
        sprintf(text, "hang: no answer in %d seconds", timeout_seconds);
    else if (WIFSIGNALED(status))
        sprintf(text, "crash: %.200s", strsignal(WTERMSIG(status)));
    else
        sprintf(text, "crash: the library ended the process with status %d", WEXITSTATUS(status));
    return !is_hung && status == 0;
}

bool run_isolated(int way, const TestCase *test, int timeout_seconds, Outcome *outcome) {
    if (!worker) start_worker();
    send(channel, &(Request){test, way}, sizeof(Request), MSG_NOSIGNAL);
    bool is_hung = !wait_for_worker(timeout_seconds);
    if (is_hung || recv(channel, outcome, sizeof *outcome, 0) != sizeof *outcome)
        reap(is_hung, timeout_seconds, outcome);
    return !is_hung;
}

bool stop_worker(int timeout_seconds, Outcome *outcome) {
    if (!worker) return true;
    shutdown(channel, SHUT_WR);
    return reap(!wait_for_worker(timeout_seconds), timeout_seconds, outcome);
}
