/* Frames on their way to one client. Any thread may send; what the socket does not take at once
 * waits for the loop to flush it. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "server/payload.h"

typedef struct nnd_outbox {
    pthread_mutex_t lock;
    int socket; /* -1 once closed. */
    STAILQ_HEAD(, unsent_frame) frames;
    atomic_size_t unsent_bytes;
} nnd_outbox;

void outbox_init(nnd_outbox *outbox, int socket);
/* Sends `message` and the first `payload_length` bytes of `payload`, which may be NULL. Returns
 * true if the loop must start flushing. */
bool outbox_send(nnd_outbox *outbox, const char *message, size_t message_length,
                 nnd_payload *payload, size_t payload_length);
void outbox_flush(nnd_outbox *outbox);
/* Drops what is unsent, and all that is sent later. The socket is then the caller's to close. */
void outbox_close(nnd_outbox *outbox);
