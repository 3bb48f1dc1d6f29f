/* What the daemon adds to an execution: overhead [MODEL.tflite]...
 *
 * Each way of running takes its turn in every round, and every execution is a new one. Buffers are
 * plain, except that one way has its inputs in shared memory. The yardstick is a small message
 * echoed by another process over a Unix socket. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/trial.h"
#include "bindings/c/tests/daemon_process.h"

enum { EMBEDDED, DAEMON, BURST, SHARED, ECHO, WAYS };
enum { ROUNDS = 101, TURN_US = 10000, MOST_RUNS = 2000, MESSAGE_BYTES = 160 };

static int start_echo(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) err(1, "socketpair");
    if (fork() == 0) {
        char message[MESSAGE_BYTES];
        close(ends[0]);
        while (read(ends[1], message, sizeof message) > 0)
            if (write(ends[1], message, sizeof message) < 0) break;
        _exit(0);
    }
    close(ends[1]);
    return ends[0];
}

static double echo_once(int echo) {
    char message[MESSAGE_BYTES] = {0};
    double start = now_us();
    if (write(echo, message, sizeof message) < 0 || read(echo, message, sizeof message) <= 0)
        err(1, "echo");
    return now_us() - start;
}

/* The median of a turn's runs, after one that warms the caches. */
static double take_turn(const trial *trial_or_null, int echo) {
    double times[MOST_RUNS], end = now_us() + TURN_US;
    size_t count = 0;
    while (count < 4 || (count < MOST_RUNS && now_us() < end))
        times[count++] = trial_or_null ? trial_run(trial_or_null) : echo_once(echo);
    return quantile(times + 1, count - 1, 0.5);
}

static void measure(const char *path, const char *address, int echo) {
    trial trials[ECHO];
    for (int way = 0; way < ECHO; way++) {
        setenv("NNAPID_ADDRESS", way == EMBEDDED ? "embedded" : address, 1);
        trials[way] = trial_open(path, ANEURALNETWORKS_PRIORITY_DEFAULT);
    }
    MUST(ANeuralNetworksBurst_create(trials[BURST].compilation, &trials[BURST].burst));
    trial_share_inputs(&trials[SHARED]);

    double times[WAYS][ROUNDS], median[WAYS];
    for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < WAYS; way++)
            times[way][round] = take_turn(way == ECHO ? NULL : &trials[way], echo);
        for (int way = DAEMON; way < ECHO; way++) times[way][round] -= times[EMBEDDED][round];
    }
    for (int way = 0; way < WAYS; way++) median[way] = quantile(times[way], ROUNDS, 0.5);
    printf("%s: %.1f us embedded, beside a bare round trip of %.1f us\n",
           path ? path : "FULLY_CONNECTED 16x16", median[EMBEDDED], median[ECHO]);
    static const char *const names[] = {
        [DAEMON] = "the daemon", "a burst", "with shared inputs it"};
    for (int way = DAEMON; way < ECHO; way++)
        printf("  %21s adds %6.1f us: %5.2f round trips, %5.1f%%\n", names[way], median[way],
               median[way] / median[ECHO], 100 * median[way] / median[EMBEDDED]);
    for (int way = 0; way < ECHO; way++) trial_close(&trials[way]);
}

int main(int argument_count, char **arguments) {
    daemon_process server = {0};
    daemon_start(&server, (const char *[]){NULL});
    int echo = start_echo();
    measure(NULL, server.address, echo);
    for (int i = 1; i < argument_count; i++) measure(arguments[i], server.address, echo);
    close(echo);
    return daemon_stop(&server, SIGTERM) != 0;
}
