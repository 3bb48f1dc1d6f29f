#include "server/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "server/protocol/frame.h"

typedef struct unsent_frame {
    STAILQ_ENTRY(unsent_frame) link;
    struct iovec parts[2], *next_part;
    size_t part_count;
    nnd_payload *payload;
    char head[]; /* The header and the message. */
} unsent_frame;

void outbox_init(nnd_outbox *self, int socket) {
    *self = (nnd_outbox){.lock = PTHREAD_MUTEX_INITIALIZER, .socket = socket};
    STAILQ_INIT(&self->frames);
}

static void drop_first(nnd_outbox *self) {
    unsent_frame *frame = STAILQ_FIRST(&self->frames);
    STAILQ_REMOVE_HEAD(&self->frames, link);
    payload_release(frame->payload);
    free(frame);
}

/* The client then sees the end of the stream, and the loop a hang-up. */
static void abandon(nnd_outbox *self) {
    shutdown(self->socket, SHUT_RDWR);
}

static void flush_locked(nnd_outbox *self) {
    for (unsent_frame *frame; (frame = STAILQ_FIRST(&self->frames)); drop_first(self)) {
        ssize_t sent = nn_frame_send(self->socket, &frame->next_part, &frame->part_count, -1);
        if (sent < 0 && errno != EAGAIN) abandon(self);
        if (sent > 0) self->unsent_bytes -= (size_t)sent;
        if (frame->part_count) return;
    }
}

static unsent_frame *make_frame(const char *message, size_t message_length, nnd_payload *payload,
                                size_t payload_length) {
    nn_frame_header header = nn_frame_header_for(message_length, payload_length, false);
    unsent_frame *frame = malloc(sizeof *frame + sizeof header + message_length);
    if (!frame) return NULL;
    memcpy(frame->head, &header, sizeof header);
    memcpy(frame->head + sizeof header, message, message_length);
    frame->parts[0] = (struct iovec){frame->head, sizeof header + message_length};
    frame->parts[1] = (struct iovec){payload ? payload->data : NULL, payload_length};
    frame->next_part = frame->parts;
    frame->part_count = payload_length ? 2 : 1;
    frame->payload = payload;
    if (payload) nn_keeper_retain(&payload->keeper);
    return frame;
}

bool outbox_send(nnd_outbox *self, const char *message, size_t message_length, nnd_payload *payload,
                 size_t payload_length) {
    bool must_flush = false;
    pthread_mutex_lock(&self->lock);
    if (self->socket >= 0) {
        unsent_frame *frame =
            message ? make_frame(message, message_length, payload, payload_length) : NULL;
        if (frame) {
            bool first = STAILQ_EMPTY(&self->frames);
            STAILQ_INSERT_TAIL(&self->frames, frame, link);
            self->unsent_bytes += frame->parts[0].iov_len + payload_length;
            if (first) flush_locked(self);
            must_flush = first && !STAILQ_EMPTY(&self->frames);
        } else {
            abandon(self); /* A lost reply would leave the client waiting for ever. */
        }
    }
    pthread_mutex_unlock(&self->lock);
    return must_flush;
}

void outbox_flush(nnd_outbox *self) {
    pthread_mutex_lock(&self->lock);
    flush_locked(self);
    pthread_mutex_unlock(&self->lock);
}

void outbox_close(nnd_outbox *self) {
    pthread_mutex_lock(&self->lock);
    self->socket = -1;
    while (!STAILQ_EMPTY(&self->frames)) drop_first(self);
    self->unsent_bytes = 0;
    pthread_mutex_unlock(&self->lock);
}
