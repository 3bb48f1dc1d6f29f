/* A burst's mailbox: one execution at a time through shared memory, with no socket.
 *
 * Each side writes its fields and then rings its bell. The daemon reads each field once. */
#pragma once

#include <stdatomic.h>

#include "server/protocol/placement.h"

enum { NN_MAILBOX_PLACEMENTS = 256 };

typedef struct nn_bell {
    _Alignas(64) atomic_uint sequence; /* The futex word. */
    atomic_uint sleeping;              /* Set by the side that waits. */
    atomic_int cpu;                    /* Where the side that rings last ran. */
} nn_bell;

typedef struct nn_mailbox_request {
    uint64_t timeout_ns, loop_timeout_ns;
    uint32_t input_count, output_count;
} nn_mailbox_request;

typedef struct nn_mailbox_state {
    uint64_t from, to;
    uint32_t handle; /* 0 for none. */
} nn_mailbox_state;

typedef struct nn_mailbox {
    nn_bell request_bell, reply_bell;
    nn_mailbox_request request;
    uint64_t compute_ns;
    int32_t code;
    uint32_t may_spin; /* The daemon's advice that a wait will be short and take nobody's core. */
    nn_mailbox_state state;                                      /* The client's. */
    _Alignas(64) nn_placement placements[NN_MAILBOX_PLACEMENTS]; /* Inputs, then outputs. */
    char message[512];
} nn_mailbox;

_Static_assert(offsetof(nn_mailbox, placements) == 192 && sizeof(nn_mailbox) == 33472,
               "docs/protocol.md gives this layout");

/* A wait up to this long is cheaper spent spinning than being woken from. */
#define NN_SPIN_NS UINT64_C(200000)

/* A waiter's own record. A core that looks free may not be, as in a virtual machine, so each spin
 * that comes to nothing puts off the next for longer. */
typedef struct nn_spinner {
    uint32_t penalty, waits_to_skip;
} nn_spinner;

void nn_bell_ring(nn_bell *bell, uint32_t sequence);
/* Waits for the sequence to differ from `seen`, and returns it. It may return early. With no
 * `spinner` it sleeps at once. */
uint32_t nn_bell_wait(nn_bell *bell, uint32_t seen, nn_spinner *spinner, uint64_t timeout_ns);
/* Makes a waiter return. */
void nn_bell_interrupt(nn_bell *bell);
