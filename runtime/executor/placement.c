#include "runtime/executor/placement.h"

#include <sched.h>
#include <time.h>

#include "runtime/model/control.h"

bool nn_leave_core(int core) {
    cpu_set_t allowed;
    if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed)) return false;
    cpu_set_t others = allowed;
    CPU_CLR(core, &others);
    if (!CPU_COUNT(&others) || sched_setaffinity(0, sizeof others, &others)) return false;
    sched_setaffinity(0, sizeof allowed, &allowed);
    return true;
}

void nn_bring_to_own_core(pthread_t thread) {
    int core = sched_getcpu();
    cpu_set_t allowed, own;
    if (core < 0 || pthread_getaffinity_np(thread, sizeof allowed, &allowed) ||
        !CPU_ISSET(core, &allowed))
        return;
    CPU_ZERO(&own);
    CPU_SET(core, &own);
    if (!pthread_setaffinity_np(thread, sizeof own, &own))
        pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

bool nn_is_running(pthread_t thread) {
    const uint64_t watch_ns = 5000;
    clockid_t clock;
    struct timespec before, after;
    if (pthread_getcpuclockid(thread, &clock) || clock_gettime(clock, &before)) return false;
    for (uint64_t end = nn_now_ns() + watch_ns; nn_now_ns() < end;) nn_relax();
    return !clock_gettime(clock, &after) && after.tv_nsec != before.tv_nsec;
}
