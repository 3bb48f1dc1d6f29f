#include "server/protocol/mailbox.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "runtime/model/control.h"

enum { HIGHEST_PENALTY = 127 };

void nn_bell_interrupt(nn_bell *bell) {
    syscall(SYS_futex, &bell->sequence, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

void nn_bell_ring(nn_bell *bell, uint32_t sequence) {
    atomic_store_explicit(&bell->cpu, sched_getcpu(), memory_order_relaxed);
    bell->sequence = sequence;
    if (bell->sleeping) nn_bell_interrupt(bell);
}

static void spin(const nn_bell *bell, uint32_t seen, nn_spinner *spinner) {
    if (spinner->waits_to_skip) {
        spinner->waits_to_skip--;
        return;
    }
    uint64_t end = nn_now_ns() + NN_SPIN_NS;
    /* Reading the clock on every turn would slow the other side, if the two share a core. */
    for (unsigned turn = 1; bell->sequence == seen && (turn % 64 || nn_now_ns() < end); turn++)
        nn_relax();
    if (bell->sequence != seen) {
        spinner->penalty /= 2;
    } else {
        spinner->waits_to_skip = spinner->penalty;
        spinner->penalty = MIN(2 * spinner->penalty + 1, HIGHEST_PENALTY);
    }
}

uint32_t nn_bell_wait(nn_bell *bell, uint32_t seen, nn_spinner *spinner, uint64_t timeout_ns) {
    /* On the ringer's own core, spinning would only keep it from running. */
    if (spinner && bell->cpu != sched_getcpu()) spin(bell, seen, spinner);
    if (bell->sequence == seen) {
        struct timespec timeout = {(time_t)(timeout_ns / 1000000000),
                                   (long)(timeout_ns % 1000000000)};
        bell->sleeping = true;
        syscall(SYS_futex, &bell->sequence, FUTEX_WAIT, seen, &timeout, NULL, 0);
        bell->sleeping = false;
    }
    return bell->sequence;
}
