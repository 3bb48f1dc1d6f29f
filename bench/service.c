/* What a daemon shares, saves and puts first: service SHARED.tflite BACKGROUND.tflite URGENT.tflite
 *
 * The first model measures sharing, compiling and the memory budget. Then the second runs at low
 * priority on every core while the third runs at high priority. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench/trial.h"
#include "bindings/c/tests/daemon_process.h"

enum { CLIENTS = 8, STARTS = 31, RUNS = 15, URGENT_RUNS = 1000, URGENT_PAUSE_MICROSECONDS = 1000 };
enum { MEDIUM = ANEURALNETWORKS_PRIORITY_MEDIUM, MOST_STREAMS = 4 };
static const double MEBIBYTE = 1 << 20;

static daemon_process server;

static double median_run_us(const trial *model) {
    double times[RUNS];
    for (int i = 0; i < RUNS; i++) times[i] = trial_run(model);
    return quantile(times, RUNS, 0.5);
}

/* A process that loads the model, runs it, and then idles with a burst open. */
static pid_t start_idle_client(const char *path) {
    int ready[2];
    char byte = 0;
    if (pipe(ready) != 0) err(1, "pipe");
    pid_t child = fork();
    if (child == 0) {
        trial model = trial_open(path, MEDIUM);
        MUST(ANeuralNetworksBurst_create(model.compilation, &model.burst));
        trial_run(&model);
        if (write(ready[1], &byte, 1) == 1) sleep(60);
        _exit(0);
    }
    close(ready[1]);
    if (read(ready[0], &byte, 1) != 1) errx(1, "a client failed");
    close(ready[0]);
    return child;
}

static double daemon_processor_us(void) {
    clockid_t clock;
    struct timespec used;
    if (clock_getcpuclockid(server.pid, &clock) || clock_gettime(clock, &used)) err(1, "clock");
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

static void measure_sharing_and_idling(const char *path) {
    daemon_start(&server, (const char *[]){NULL});
    pid_t clients[CLIENTS];
    for (int i = 0; i < CLIENTS; i++) {
        clients[i] = start_idle_client(path);
        if (i > 0 && i < CLIENTS - 1) continue;
        double weights =
            daemon_figure("/engine/weight_bytes") + daemon_figure("/models/constant_bytes");
        printf("%d client(s): %.1f MiB of weights, %.1f MiB resident in all\n", i + 1,
               weights / MEBIBYTE, daemon_figure("/memory/resident_bytes") / MEBIBYTE);
    }
    double used = daemon_processor_us(), start = now_us();
    sleep(2);
    printf("idle with %d clients and their bursts: %.3f%% of a core\n", CLIENTS,
           100 * (daemon_processor_us() - used) / (now_us() - start));
    for (int i = 0; i < CLIENTS; i++) {
        kill(clients[i], SIGKILL);
        waitpid(clients[i], NULL, 0);
    }
    daemon_stop(&server, SIGTERM);
}

/* Each compiles in a process that has compiled nothing before. */
typedef double first_compile_us(const char *path);

static double in_new_daemon_us(const char *path) {
    daemon_start(&server, (const char *[]){NULL});
    trial model = trial_open(path, MEDIUM);
    trial_close(&model);
    daemon_stop(&server, SIGTERM);
    return model.compile_us;
}

static double in_new_process_us(const char *path) {
    int ends[2];
    double time_us;
    if (pipe(ends) != 0) err(1, "pipe");
    pid_t child = fork();
    if (child == 0) {
        setenv("NNAPID_ADDRESS", "embedded", 1);
        time_us = trial_open(path, MEDIUM).compile_us;
        _exit(write(ends[1], &time_us, sizeof time_us) < 0);
    }
    close(ends[1]);
    if (read(ends[0], &time_us, sizeof time_us) != sizeof time_us) errx(1, "a client failed");
    close(ends[0]);
    waitpid(child, NULL, 0);
    return time_us;
}

static void measure_compiling(const char *where, first_compile_us *compile, const char *path) {
    double times[STARTS];
    for (int i = 0; i < STARTS; i++) times[i] = compile(path);
    printf("compile %s: %.1f ms\n", where, quantile(times, STARTS, 0.5) / 1e3);
}

static void measure_budget(const char *path) {
    daemon_process capped_server = {0};
    daemon_start(&server, (const char *[]){NULL});
    trial whole = trial_open(path, MEDIUM);
    char budget[32];
    snprintf(budget, sizeof budget, "%.0f", daemon_figure("/engine/weight_bytes") / 2);
    daemon_start(&capped_server, (const char *[]){"--memory-budget", budget, NULL});
    trial capped = trial_open(path, MEDIUM);
    double ratios[STARTS];
    for (int i = 0; i < STARTS; i++) ratios[i] = median_run_us(&capped) / median_run_us(&whole);
    for (uint32_t i = whole.input_count; i < whole.count; i++)
        if (memcmp(whole.tensors[i].data, capped.tensors[i].data, whole.tensors[i].bytes) != 0)
            errx(1, "the budget changes the output");
    printf("with a budget of half the weights: identical output in %.2f times the time\n",
           quantile(ratios, STARTS, 0.5));
    trial_close(&whole);
    trial_close(&capped);
    daemon_stop(&server, SIGTERM);
    daemon_stop(&capped_server, SIGTERM);
}

static atomic_bool saturating;

static void *saturate(void *path) {
    trial model = trial_open(path, ANEURALNETWORKS_PRIORITY_LOW);
    while (saturating) trial_run(&model);
    trial_close(&model);
    return NULL;
}

static void measure_priority(char *background_path, int streams, const char *urgent_path) {
    daemon_start(&server, (const char *[]){NULL});
    trial background = trial_open(background_path, ANEURALNETWORKS_PRIORITY_LOW);
    trial urgent = trial_open(urgent_path, ANEURALNETWORKS_PRIORITY_HIGH);
    double background_us = median_run_us(&background), times[URGENT_RUNS];
    pthread_t threads[MOST_STREAMS];
    saturating = true;
    for (int i = 0; i < streams; i++) pthread_create(&threads[i], NULL, saturate, background_path);
    daemon_await_figure("/models/compilations", 2 + streams);
    daemon_await_figure("/models/models", 0);
    for (int i = 0; i < URGENT_RUNS; i++) {
        usleep(URGENT_PAUSE_MICROSECONDS);
        times[i] = trial_run(&urgent);
    }
    saturating = false;
    for (int i = 0; i < streams; i++) pthread_join(threads[i], NULL);
    double worst = quantile(times, URGENT_RUNS, 0.99);
    printf("urgent beside %d background stream(s): median %.3f ms, 99th percentile %.3f ms, "
           "which is %.1f%% of one background run alone (%.1f ms)\n",
           streams, quantile(times, URGENT_RUNS, 0.5) / 1e3, worst / 1e3,
           100 * worst / background_us, background_us / 1e3);
    trial_close(&background);
    trial_close(&urgent);
    daemon_stop(&server, SIGTERM);
}

int main(int argument_count, char **arguments) {
    if (argument_count != 4)
        errx(2, "usage: service SHARED.tflite BACKGROUND.tflite URGENT.tflite");
    setvbuf(stdout, NULL, _IOLBF, 0);
    measure_sharing_and_idling(arguments[1]);
    measure_compiling("embedded", in_new_process_us, arguments[1]);
    measure_compiling("in a daemon", in_new_daemon_us, arguments[1]);
    measure_budget(arguments[1]);
    measure_priority(arguments[2], 1, arguments[3]);
    measure_priority(arguments[2], MOST_STREAMS, arguments[3]);
    return 0;
}
