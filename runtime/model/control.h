/* How a caller stops running work and bounds its memory. Any thread may use either object. */
#pragma once

#include <stdatomic.h>

#include "runtime/model/error.h"

/* CLOCK_MONOTONIC. */
uint64_t nn_now_ns(void);
/* The time `duration_ns` from now, saturating; 0 (no deadline) for a duration of 0. */
uint64_t nn_deadline_after(uint64_t duration_ns);

/* Zero-initialized, it never stops anything. It serves one compilation or execution at a time. */
typedef struct nn_control {
    atomic_bool cancelled;
    uint64_t deadline_ns;      /* 0 for none. */
    uint64_t loop_deadline_ns; /* Kept by the executor while a WHILE runs. */
    /* Called on the executing thread between operations, with no lock held. It may block, or run
     * other executions, to let more urgent work go first. */
    void (*between_operations)(struct nn_control *control);
    void *context;
} nn_control;

/* Both accept NULL. A missed deadline is MISSED_DEADLINE_TRANSIENT, a cancellation OP_FAILED. */
bool nn_control_stopped(const nn_control *control);
int nn_control_check(const nn_control *control, nn_error *error);

/* The bytes that one client may hold across all its objects. */
typedef struct nn_allowance {
    atomic_size_t used;
    size_t limit;
    struct nn_allowance *parent; /* May be NULL. What is taken here is taken from it too. */
    const char *shared_by;       /* Set if others draw on it too, and says who they are. */
} nn_allowance;

/* Both accept NULL, which is no limit. Going past a limit is RESOURCE_EXHAUSTED_PERSISTENT, or
 * RESOURCE_EXHAUSTED_TRANSIENT if others may make room. */
int nn_allowance_take(nn_allowance *allowance, size_t bytes, nn_error *error);
void nn_allowance_return(nn_allowance *allowance, size_t bytes);
/* The same for bytes that `paying`, the allowance or one of its parents, has already counted. */
int nn_allowance_take_below(nn_allowance *allowance, const nn_allowance *paying, size_t bytes,
                            nn_error *error);
void nn_allowance_return_below(nn_allowance *allowance, const nn_allowance *paying, size_t bytes);

/* For each turn of a loop that waits for another core. */
static inline void nn_relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}
