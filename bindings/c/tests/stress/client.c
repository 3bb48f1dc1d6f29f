/* A well-behaved client: client SEED. It checks every answer until SIGTERM or SIGKILL, and writes a
 * byte for each that was right. Any failure ends it with status 1. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "bindings/c/tests/dense.h"

enum { RUNS_PER_THREAD = 50, LONGEST_PAUSE_MICROSECONDS = 4000 };

static atomic_bool stopping;
static atomic_uint next_seed;

static void stop(int signal_number) {
    (void)signal_number;
    stopping = true;
}

static void *run(void *argument) {
    const dense *model = argument;
    unsigned seed = next_seed++;
    ANeuralNetworksBurst *burst = NULL;
    if (rand_r(&seed) % 3 == 0) MUST(ANeuralNetworksBurst_create(model->compilation, &burst));
    for (int i = 0; i < RUNS_PER_THREAD && !stopping; i++) {
        MUST(dense_run(model, (uint32_t)rand_r(&seed), burst));
        if (write(STDOUT_FILENO, ".", 1) != 1) err(1, "write");
        if (rand_r(&seed) % 4 == 0) usleep((useconds_t)rand_r(&seed) % LONGEST_PAUSE_MICROSECONDS);
    }
    ANeuralNetworksBurst_free(burst);
    return NULL;
}

int main(int argument_count, char **arguments) {
    static const int priorities[] = {ANEURALNETWORKS_PRIORITY_LOW, ANEURALNETWORKS_PRIORITY_MEDIUM,
                                     ANEURALNETWORKS_PRIORITY_HIGH};
    if (argument_count != 2) errx(2, "usage: client SEED");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGTERM, stop);
    unsigned seed = next_seed = (unsigned)strtoul(arguments[1], NULL, 10);
    while (!stopping) {
        /* Few models, so that clients often share weights, and often just miss doing so. */
        dense model = dense_compile(16U << rand_r(&seed) % 6, (uint32_t)rand_r(&seed) % 3,
                                    priorities[rand_r(&seed) % 3]);
        pthread_t second;
        if (pthread_create(&second, NULL, run, &model) != 0) errx(1, "cannot start a thread");
        run(&model);
        pthread_join(second, NULL);
        dense_free(&model);
    }
    return 0;
}
