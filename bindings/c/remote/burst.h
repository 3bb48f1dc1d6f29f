/* The client's end of a burst's mailbox. One thread at a time may use a burst. */
#pragma once

#include "bindings/c/remote/sharing.h"
#include "server/protocol/mailbox.h"

typedef struct nn_remote_burst {
    nn_backend_burst base;
    nn_link *link;
    uint32_t compilation;
    nn_block *block;
    uint32_t handle; /* 0 while it has no mailbox. */
    bool refused;    /* The daemon gives it none, so its executions use the socket. */
    uint32_t sequence;
    bool spin;
    nn_spinner spinner;
} nn_remote_burst;

/* NULL when out of memory. */
nn_remote_burst *nn_burst_create(nn_link *link, uint32_t compilation);
/* Gets a mailbox if it has none, and says whether it now has one. `control` may be NULL. */
bool nn_burst_open(nn_remote_burst *burst, const nn_control *control);
void nn_burst_destroy(nn_remote_burst *burst);

/* A compilation that runs often gets a burst unasked, since a mailbox spares a wake-up of the
 * daemon's loop. Zero-initialize it. Any thread may try to take it. */
typedef struct nn_standing_burst {
    atomic_bool taken;
    uint32_t executions;
    nn_remote_burst *burst;
} nn_standing_burst;

/* NULL if there is none, or if another thread has it. */
nn_remote_burst *nn_standing_take(nn_standing_burst *standing, nn_link *link, uint32_t compilation,
                                  const nn_control *control);
void nn_standing_give_back(nn_standing_burst *standing);
void nn_standing_clear(nn_standing_burst *standing);

/* For an open burst. `places` has the inputs, then the outputs, all in shared memory. It sets the
 * outputs' shapes, or `*abandoned` if it gives up on a daemon that may yet write the outputs. */
int nn_burst_execute(nn_remote_burst *burst, const nn_placement *places,
                     nn_backend_request *request, bool *abandoned, nn_error *error);
