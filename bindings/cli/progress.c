#include "bindings/cli/progress.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NS = 100000000, SECOND_NS = 1000000000, QUIET_TICKS = 5 };

static const char *const stage_names[] = {"reading the file", "packing its weights",
                                          "running it for the first time"};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    bool is_running;
    cli_stage stage;
    unsigned ticks;
} progress = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};

static void draw(void) {
    fprintf(stderr, "\rLoading the model, step %d of %zu: %s, %.1f s\033[K", progress.stage + 1,
            sizeof stage_names / sizeof *stage_names, stage_names[progress.stage],
            (double)progress.ticks * TICK_NS / SECOND_NS);
}

static void *keep_drawing(void *unused) {
    struct timespec next;
    clock_gettime(CLOCK_MONOTONIC, &next);
    bool is_drawn = false;
    pthread_mutex_lock(&progress.lock);
    while (progress.is_running) {
        next.tv_sec += (next.tv_nsec + TICK_NS) / SECOND_NS;
        next.tv_nsec = (next.tv_nsec + TICK_NS) % SECOND_NS;
        if (!pthread_cond_clockwait(&progress.ended, &progress.lock, CLOCK_MONOTONIC, &next))
            continue;
        if (++progress.ticks < QUIET_TICKS) continue;
        draw();
        is_drawn = true;
    }
    pthread_mutex_unlock(&progress.lock);
    if (is_drawn) fputs("\r\033[K", stderr);
    return unused;
}

/* A job in the background would write over its shell's prompt. */
static bool has_terminal(void) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0)) return false;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground <= 0 || foreground == getpgrp();
}

void cli_begin_stage(cli_stage stage) {
    if (!has_terminal()) return;
    progress.stage = stage;
    progress.is_running = true;
    if (pthread_create(&progress.thread, NULL, keep_drawing, NULL)) progress.is_running = false;
}

void cli_end_stage(void) {
    if (!progress.is_running) return;
    pthread_mutex_lock(&progress.lock);
    progress.is_running = false;
    pthread_cond_signal(&progress.ended);
    pthread_mutex_unlock(&progress.lock);
    pthread_join(progress.thread, NULL);
}
