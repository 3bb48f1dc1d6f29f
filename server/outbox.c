#include "server/outbox.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "server/protocol/frame.h"

/* Shorter ones always go out, so that a client at its limit still hears why. */
enum { SHORTEST_CHARGED_MESSAGE = 16 << 10 };

typedef struct unsent_frame {
    STAILQ_ENTRY(unsent_frame) link;
    struct iovec parts[2], *next_part;
    size_t part_count, charged_bytes;
    nnd_payload *payload;
    char head[]; /* The header and the message. */
} unsent_frame;

void outbox_init(nnd_outbox *self, int socket, nn_allowance *allowance, uv_async_t *wake_loop) {
    *self = (nnd_outbox){PTHREAD_MUTEX_INITIALIZER, socket, allowance, wake_loop};
    STAILQ_INIT(&self->frames);
}

static void free_frame(const nnd_outbox *self, unsent_frame *frame) {
    nn_allowance_return(self->allowance, frame->charged_bytes);
    payload_release(frame->payload);
    free(frame);
}

static void drop_first(nnd_outbox *self) {
    unsent_frame *frame = STAILQ_FIRST(&self->frames);
    STAILQ_REMOVE_HEAD(&self->frames, link);
    free_frame(self, frame);
}

static void flush_locked(nnd_outbox *self) {
    for (unsent_frame *frame; (frame = STAILQ_FIRST(&self->frames)); drop_first(self)) {
        ssize_t sent = nn_frame_send(self->socket, &frame->next_part, &frame->part_count, -1);
        if (sent < 0 && errno != EAGAIN) shutdown(self->socket, SHUT_RDWR);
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

static void enqueue_locked(nnd_outbox *self, unsent_frame *frame) {
    bool first = STAILQ_EMPTY(&self->frames);
    STAILQ_INSERT_TAIL(&self->frames, frame, link);
    self->unsent_bytes += frame->parts[0].iov_len + frame->parts[1].iov_len;
    if (!first) return;
    flush_locked(self);
    if (!STAILQ_EMPTY(&self->frames)) uv_async_send(self->wake_loop);
}

int outbox_send(nnd_outbox *self, const char *message, size_t message_length, nnd_payload *payload,
                size_t payload_length, nn_error *error) {
    size_t charge = message_length < SHORTEST_CHARGED_MESSAGE ? 0 : message_length;
    NN_TRY(nn_allowance_take(self->allowance, charge, error));
    unsent_frame *frame =
        message ? make_frame(message, message_length, payload, payload_length) : NULL;
    if (!frame) {
        nn_allowance_return(self->allowance, charge);
        return nn_out_of_memory(error);
    }
    frame->charged_bytes = charge;
    pthread_mutex_lock(&self->lock);
    if (self->socket >= 0)
        enqueue_locked(self, frame);
    else
        free_frame(self, frame);
    pthread_mutex_unlock(&self->lock);
    return 0;
}

void outbox_abandon(nnd_outbox *self) {
    pthread_mutex_lock(&self->lock);
    if (self->socket >= 0) shutdown(self->socket, SHUT_RDWR);
    pthread_mutex_unlock(&self->lock);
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
