#include "runtime/model/control.h"

#include <time.h>

uint64_t nn_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t nn_deadline_after(uint64_t duration_ns) {
    uint64_t deadline;
    if (!duration_ns) return 0;
    return __builtin_add_overflow(nn_now_ns(), duration_ns, &deadline) ? UINT64_MAX : deadline;
}

static bool has_passed(uint64_t deadline_ns) {
    return deadline_ns && nn_now_ns() >= deadline_ns;
}

bool nn_control_stopped(const nn_control *control) {
    return control && (atomic_load_explicit(&control->cancelled, memory_order_relaxed) ||
                       has_passed(control->deadline_ns) || has_passed(control->loop_deadline_ns));
}

int nn_control_check(const nn_control *control, nn_error *error) {
    if (!nn_control_stopped(control)) return 0;
    if (control->cancelled)
        return nn_fail(error, ANEURALNETWORKS_OP_FAILED, "the work was cancelled");
    return nn_fail(error, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT,
                   has_passed(control->deadline_ns) ? "the work did not finish within its timeout"
                                                    : "a WHILE loop ran past the loop timeout");
}

static int refuse(const nn_allowance *allowance, size_t bytes, size_t used, nn_error *error) {
    const char *others = allowance->shared_by;
    return nn_fail(error,
                   others && bytes <= allowance->limit
                       ? ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT
                       : ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT,
                   "%zu more bytes, with %zu in use, are past the memory limit of %zu%s%s", bytes,
                   used, allowance->limit, others ? " for " : "", others ? others : "");
}

int nn_allowance_take_below(nn_allowance *allowance, const nn_allowance *paying, size_t bytes,
                            nn_error *error) {
    if (allowance == paying) return 0;
    size_t used = atomic_load(&allowance->used);
    do {
        if (used > allowance->limit || bytes > allowance->limit - used)
            return refuse(allowance, bytes, used, error);
    } while (!atomic_compare_exchange_weak(&allowance->used, &used, used + bytes));
    int code = nn_allowance_take_below(allowance->parent, paying, bytes, error);
    if (code) atomic_fetch_sub(&allowance->used, bytes);
    return code;
}

void nn_allowance_return_below(nn_allowance *allowance, const nn_allowance *paying, size_t bytes) {
    for (; allowance != paying; allowance = allowance->parent)
        atomic_fetch_sub(&allowance->used, bytes);
}

int nn_allowance_take(nn_allowance *allowance, size_t bytes, nn_error *error) {
    return nn_allowance_take_below(allowance, NULL, bytes, error);
}

void nn_allowance_return(nn_allowance *allowance, size_t bytes) {
    nn_allowance_return_below(allowance, NULL, bytes);
}
