/* A client that lives through its daemon's freezes and restarts: survivor SEED. Until SIGTERM it
 * writes "." for each right answer and "x" whenever it finds the daemon gone. A wrong answer, a
 * late timeout, any other error or a leak ends it with status 1. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "bindings/c/tests/dense.h"

enum {
    RUNS_PER_THREAD = 20,
    PAUSE_MICROSECONDS = 5000,
    TIMEOUT_NS = 30000000,
    LATENESS_SECONDS = 5, /* For a busy machine. */
    HEAP_SLACK_BYTES = 256 << 10,
};

static atomic_bool stopping;
static atomic_uint next_seed;

static void stop(int signal_number) {
    (void)signal_number;
    stopping = true;
}

/* Returns whether the daemon is still there. */
static bool report(int code) {
    bool is_gone =
        code == ANEURALNETWORKS_DEAD_OBJECT || code == ANEURALNETWORKS_UNAVAILABLE_DEVICE;
    if (code != ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT) {
        if (code && !is_gone) errx(1, "%s: %s", nnapid_result_name(code), nnapid_last_error());
        if (write(STDOUT_FILENO, is_gone ? "x" : ".", 1) != 1) err(1, "write");
    }
    usleep(PAUSE_MICROSECONDS);
    return !is_gone;
}

static void *run(void *argument) {
    dense model = *(const dense *)argument;
    unsigned seed = next_seed++;
    ANeuralNetworksBurst *burst = NULL;
    int code = rand_r(&seed) % 3 ? 0 : ANeuralNetworksBurst_create(model.compilation, &burst);
    if (code) report(code);
    model.timeout_ns = rand_r(&seed) % 2 ? TIMEOUT_NS : 0;
    for (int i = 0; i < RUNS_PER_THREAD && !stopping; i++) {
        time_t start = time(NULL);
        code = dense_run(&model, (uint32_t)rand_r(&seed), burst);
        if (model.timeout_ns && time(NULL) - start > LATENESS_SECONDS) errx(1, "a late timeout");
        if (!report(code)) break;
    }
    ANeuralNetworksBurst_free(burst);
    return NULL;
}

static int count_descriptors(void) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) err(1, "/proc/self/fd");
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static bool maps_shared_memory(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps) err(1, "/proc/self/maps");
    bool found = false;
    for (char line[512]; !found && fgets(line, sizeof line, maps);)
        found = strstr(line, "memfd:nnapid");
    fclose(maps);
    return found;
}

int main(int argument_count, char **arguments) {
    if (argument_count != 2) errx(2, "usage: survivor SEED");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGTERM, stop);
    unsigned seed = next_seed = (unsigned)strtoul(arguments[1], NULL, 10);
    int descriptors = count_descriptors();
    size_t heap_bytes = mallinfo2().uordblks;
    while (!stopping) {
        dense model;
        int code = dense_try_compile(16U << rand_r(&seed) % 6, (uint32_t)rand_r(&seed) % 3,
                                     ANEURALNETWORKS_PRIORITY_MEDIUM, &model);
        if (code) {
            report(code);
        } else {
            pthread_t second;
            if (pthread_create(&second, NULL, run, &model) != 0) errx(1, "cannot start a thread");
            run(&model);
            pthread_join(second, NULL);
        }
        dense_free(&model);
        if (count_descriptors() > descriptors + 1) errx(1, "more is open than the one socket");
        if (maps_shared_memory()) errx(1, "shared memory is still mapped");
    }
    if (mallinfo2().uordblks > heap_bytes + HEAP_SLACK_BYTES) errx(1, "the heap has grown");
    return 0;
}
