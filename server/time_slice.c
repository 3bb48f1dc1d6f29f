#include "server/time_slice.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "server/protocol/message.h"

/* The kernel's struct sched_attr, whose own header clashes with libc's. */
typedef struct scheduling_attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
} scheduling_attributes;

/* 0 is the kernel's default, of 0.7 to 3 ms. With a longer slice, ordinary work would wake to wait
 * behind every other busy process. */
static const uint64_t slices_ns[NN_PRIORITY_COUNT] = {
    [NN_PRIORITY_LOW] = 6000000, [NN_PRIORITY_MEDIUM] = 0, [NN_PRIORITY_HIGH] = 500000};

void time_slice_choose(uint32_t priority) {
    static _Thread_local uint64_t current_ns;
    if (current_ns == slices_ns[priority]) return;
    current_ns = slices_ns[priority];
    scheduling_attributes attributes = {0};
    /* An operator's choice of another policy than the ordinary one stands. */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) || attributes.policy)
        return;
    attributes.runtime_ns = current_ns;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
