/* The client's end of a burst's mailbox. One thread at a time may use it. */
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
} nn_remote_burst;

/* NULL when out of memory. */
nn_remote_burst *nn_burst_create(nn_link *link, uint32_t compilation);
void nn_burst_destroy(nn_remote_burst *burst);

/* `places` has the inputs, then the outputs, all in shared memory. It sets the outputs' shapes. */
int nn_burst_execute(nn_remote_burst *burst, const nn_placement *places,
                     nn_backend_request *request, nn_error *error);
