/* Frames on their way to one client. Any thread may send; what the socket does not take at once
 * waits for the loop to flush it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>
#include <uv.h>

#include "runtime/model/control.h"
#include "server/payload.h"

typedef struct nnd_outbox {
    pthread_mutex_t lock;
    int socket; /* -1 once closed. */
    nn_allowance *allowance;
    uv_async_t *wake_loop;
    STAILQ_HEAD(, unsent_frame) frames;
    atomic_size_t unsent_bytes;
} nnd_outbox;

void outbox_init(nnd_outbox *outbox, int socket, nn_allowance *allowance, uv_async_t *wake_loop);
/* Sends `message` and the first `payload_length` bytes of `payload`, which may be NULL. A long
 * message counts against the allowance until it has gone. NULL for `message` is out of memory. */
int outbox_send(nnd_outbox *outbox, const char *message, size_t message_length,
                nnd_payload *payload, size_t payload_length, nn_error *error);
/* Hangs up, so that the client does not wait for ever for a reply that is lost. */
void outbox_abandon(nnd_outbox *outbox);
void outbox_flush(nnd_outbox *outbox);
/* Drops what is unsent, and all that is sent later. The socket is then the caller's to close. */
void outbox_close(nnd_outbox *outbox);
