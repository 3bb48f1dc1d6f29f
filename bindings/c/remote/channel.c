#include "bindings/c/remote/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>

/* The daemon's loop answers a ping however busy its workers are. It has the rest of the limit. */
enum { PING_AFTER_FRACTION = 5 };

typedef struct nn_unsent {
    STAILQ_ENTRY(nn_unsent) entry;
    nn_outgoing frame;
    struct iovec rest;
    char bytes[];
} nn_unsent;

int nn_channel_init(nn_channel *self, int family, uint64_t silence_limit_ns, nn_error *error) {
    *self = (nn_channel){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .reader.message_limit = INT32_MAX,
                         .parser = nn_json_parser(),
                         .turn_ended = PTHREAD_COND_INITIALIZER,
                         .silence_limit_ns = silence_limit_ns};
    STAILQ_INIT(&self->backlog);
    if (!self->parser) return nn_out_of_memory(error);
    self->socket = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->socket < 0) {
        nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s", strerror(errno));
        json_tokener_free(self->parser);
        return error->code;
    }
    /* The socket keeps the time, so that a wait costs no call to poll. */
    struct timeval slice = {.tv_usec = NN_SLICE_NS / 1000};
    setsockopt(self->socket, SOL_SOCKET, SO_SNDTIMEO, &slice, sizeof slice);
    setsockopt(self->socket, SOL_SOCKET, SO_RCVTIMEO, &slice, sizeof slice);
    return 0;
}

void nn_reply_clear(nn_reply *reply) {
    json_object_put(reply->message);
    free(reply->payload);
    *reply = (nn_reply){0};
}

void nn_channel_destroy(nn_channel *self) {
    int socket = self->socket;
    if (socket < 0) return;
    self->socket = -1;
    close(socket);
    nn_frame_reader_clear(&self->reader);
    json_tokener_free(self->parser);
    nn_reply_clear(&self->incoming);
    for (nn_unsent *first; (first = STAILQ_FIRST(&self->backlog)); free(first))
        STAILQ_REMOVE_HEAD(&self->backlog, entry);
}

/* Objects of a dead daemon may be kept for long, and must not keep its socket. */
static void close_if_unused(nn_channel *self) {
    if (self->dead && !self->reading && !self->sending) nn_channel_destroy(self);
}

void nn_channel_end(nn_channel *self, const nn_error *cause) {
    if (!self->dead) {
        self->death = *cause;
        self->dead = true;
        shutdown(self->socket, SHUT_RDWR);
    }
    close_if_unused(self);
}

static int connection_lost(const char *cause, nn_error *error) {
    return nn_fail(error, ANEURALNETWORKS_DEAD_OBJECT, "the connection to the daemon is lost: %s",
                   cause);
}

static void note_sign_of_life(nn_channel *self) {
    self->silent_ns = 0;
    self->pinged = self->congested = false;
}

bool nn_channel_count_silence(nn_channel *self) {
    if (self->dead || !self->silence_limit_ns) return false;
    /* Time in which nobody waited, or this process was itself stopped, is not the daemon's. */
    uint64_t now = nn_now_ns();
    self->silent_ns += MIN(now - self->counted_at_ns, 2 * NN_SLICE_NS);
    self->counted_at_ns = now;
    if (self->silent_ns >= self->silence_limit_ns) {
        nn_error cause;
        nn_fail(&cause, ANEURALNETWORKS_DEAD_OBJECT, "the daemon has not answered for %.3g seconds",
                (double)self->silence_limit_ns / 1e9);
        self->fell_silent_at_ns = now;
        nn_channel_end(self, &cause);
        return false;
    }
    if (self->pinged || self->silent_ns < self->silence_limit_ns / PING_AFTER_FRACTION)
        return false;
    self->pinged = true;
    return true;
}

static bool is_unfinished(int cause) {
    return cause == EAGAIN || cause == EINTR || cause == EINPROGRESS || cause == EALREADY;
}

int nn_channel_connect(nn_channel *self, const nn_endpoint *endpoint, const nn_control *control,
                       nn_error *error) {
    while (connect(self->socket, &endpoint->any, endpoint->length) != 0 && errno != EISCONN) {
        if (!is_unfinished(errno))
            return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s", strerror(errno));
        NN_TRY(nn_control_check(control, error));
        nn_channel_count_silence(self);
        if (self->dead)
            return nn_fail(error, ANEURALNETWORKS_UNAVAILABLE_DEVICE, "%s", self->death.message);
    }
    note_sign_of_life(self);
    return 0;
}

static bool is_ready(int socket, short events) {
    return poll(&(struct pollfd){.fd = socket, .events = events}, 1, 0) == 1;
}

static int begin_reply(nn_channel *self, nn_error *error) {
    nn_frame_reader *reader = &self->reader;
    nn_reply *reply = &self->incoming;
    nn_error cause;
    if (nn_json_parse(self->parser, reader->message, reader->header.message_length, &reply->message,
                      &cause))
        return connection_lost(cause.message, error);
    reply->length = reader->header.payload_length;
    if (!reply->length) return 0;
    reader->payload = reply->payload = malloc(reply->length);
    return reply->payload ? 0 : connection_lost("there is no memory for a reply", error);
}

/* Reads the socket once at most. */
static int read_step(nn_channel *self, bool may_wait, nn_receipt *receipt, nn_error *error) {
    for (nn_error cause;;) {
        switch (nn_frame_next(&self->reader, &cause)) {
        case NN_FRAME_COMPLETE: *receipt = NN_RECEIVED_REPLY; return 0;
        case NN_FRAME_INVALID: return connection_lost(cause.message, error);
        case NN_FRAME_MESSAGE: NN_TRY(begin_reply(self, error)); break;
        case NN_FRAME_INCOMPLETE: {
            if (*receipt == NN_RECEIVED_PART || (!may_wait && !is_ready(self->socket, POLLIN)))
                return 0;
            ssize_t count = nn_frame_receive(&self->reader, self->socket);
            if (count == 0) return connection_lost("it has exited or closed it", error);
            if (count < 0)
                return is_unfinished(errno) ? 0 : connection_lost(strerror(errno), error);
            *receipt = NN_RECEIVED_PART;
            break;
        }
        }
    }
}

nn_receipt nn_channel_receive(nn_channel *self, bool may_wait, nn_reply *reply) {
    nn_receipt receipt = NN_RECEIVED_NOTHING;
    nn_error error;
    self->reading = true;
    pthread_mutex_unlock(&self->lock);
    int code = read_step(self, may_wait, &receipt, &error);
    pthread_mutex_lock(&self->lock);
    self->reading = false;
    if (code || self->dead) {
        nn_channel_end(self, code ? &error : &self->death);
        return NN_RECEIVED_NOTHING;
    }
    if (receipt != NN_RECEIVED_NOTHING) note_sign_of_life(self);
    if (receipt == NN_RECEIVED_REPLY) {
        *reply = self->incoming;
        self->incoming = (nn_reply){0};
    }
    return receipt;
}

bool nn_channel_send(nn_channel *self, nn_outgoing *frame) {
    pthread_mutex_unlock(&self->lock);
    ssize_t sent = nn_frame_send(self->socket, &frame->parts, &frame->count,
                                 frame->begun ? -1 : frame->descriptor);
    bool failed = sent < 0 && !is_unfinished(errno);
    pthread_mutex_lock(&self->lock);
    if (failed) {
        /* Whoever reads the stream reports its end, after any reason that the daemon gave. */
        shutdown(self->socket, SHUT_RDWR);
        frame->count = 0;
        return true;
    }
    if (sent < 0) return false;
    /* A ping cannot overtake a long frame, but only a daemon that reads makes room for the rest. */
    if (frame->begun) note_sign_of_life(self);
    frame->begun = true;
    return true;
}

bool nn_channel_send_backlog(nn_channel *self, bool may_wait) {
    nn_unsent *first = STAILQ_FIRST(&self->backlog);
    if (!may_wait && !is_ready(self->socket, POLLOUT)) return false;
    bool moved = nn_channel_send(self, &first->frame);
    if (!first->frame.count) {
        STAILQ_REMOVE_HEAD(&self->backlog, entry);
        free(first);
    }
    return moved;
}

void nn_channel_end_turn(nn_channel *self) {
    self->sending = false;
    pthread_cond_signal(&self->turn_ended);
    close_if_unused(self);
}

void nn_channel_postpone(nn_channel *self, const nn_outgoing *frame) {
    if (self->dead) return;
    size_t length = 0;
    for (size_t i = 0; i < frame->count; i++) length += frame->parts[i].iov_len;
    nn_unsent *unsent = malloc(sizeof *unsent + length);
    if (!unsent) {
        nn_error cause;
        connection_lost("there is no memory for a request", &cause);
        nn_channel_end(self, &cause);
        return;
    }
    unsent->rest = (struct iovec){unsent->bytes, length};
    unsent->frame = (nn_outgoing){&unsent->rest, 1, -1, frame->begun};
    char *end = unsent->bytes;
    for (const struct iovec *part = frame->parts; part < frame->parts + frame->count; part++)
        if (part->iov_len) end = mempcpy(end, part->iov_base, part->iov_len);
    if (frame->begun)
        STAILQ_INSERT_HEAD(&self->backlog, unsent, entry);
    else
        STAILQ_INSERT_TAIL(&self->backlog, unsent, entry);
}
