/* The client's end of a burst's mailbox. One thread at a time may use a burst. */
#pragma once

#include "bindings/c/remote/sharing.h"
#include "server/protocol/mailbox.h"

typedef struct nn_remote_burst {
    nn_backend_burst base;
    nn_link *link;
    nn_block *block;
    uint32_t handle; /* 0 if it has no mailbox, and its executions use the socket. */
    uint32_t sequence;
    bool spin;
    nn_spinner spinner;
} nn_remote_burst;

/* NULL when out of memory. */
nn_remote_burst *nn_burst_create(nn_link *link, uint32_t compilation);
void nn_burst_destroy(nn_remote_burst *burst);

/* A compilation that runs often gets a burst unasked, since a mailbox spares a wake-up of the
 * daemon's loop. Zero-initialize it. Any thread may try to take it. */
typedef struct nn_standing_burst {
    atomic_bool taken;
    uint32_t executions;
    nn_remote_burst *burst;
} nn_standing_burst;

/* NULL if there is none, or if another thread has it. */
nn_remote_burst *nn_standing_take(nn_standing_burst *standing, nn_link *link, uint32_t compilation);
void nn_standing_give_back(nn_standing_burst *standing);
void nn_standing_clear(nn_standing_burst *standing);

/* `places` has the inputs, then the outputs, all in shared memory. It sets the outputs' shapes. */
int nn_burst_execute(nn_remote_burst *burst, const nn_placement *places,
                     nn_backend_request *request, nn_error *error);
