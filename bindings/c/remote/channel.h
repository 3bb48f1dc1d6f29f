/* A daemon's socket, used in steps that each block for a slice of time at most, so that a caller
 * can keep its own deadline. It also measures how long the daemon has been silent.
 *
 * Call everything but the first two functions with `lock` held. A step lets go of it meanwhile. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "runtime/model/control.h"
#include "server/protocol/address.h"
#include "server/protocol/frame.h"
#include "server/protocol/message.h"

#define NN_SLICE_NS UINT64_C(20000000)

typedef struct nn_reply {
    json_object *message;
    unsigned char *payload;
    size_t length;
} nn_reply;

typedef struct nn_channel {
    atomic_bool dead; /* This alone may be read without the lock. */
    pthread_mutex_t lock;
    int socket; /* Closed, and -1, as soon as the channel is dead and no step uses it. */
    nn_error death;

    bool reading; /* The next three belong to the thread that set it. */
    nn_frame_reader reader;
    json_tokener *parser;
    nn_reply incoming;

    bool sending; /* Some thread has the turn to send. */
    pthread_cond_t turn_ended;
    STAILQ_HEAD(, nn_unsent) backlog; /* Goes out before any other frame. */

    uint64_t silence_limit_ns; /* 0 for none. */
    uint64_t silent_ns, counted_at_ns;
    uint64_t fell_silent_at_ns; /* Set if silence was the cause of death. */
    bool pinged;                /* Cleared by any sign of life, as is the next. */
    bool congested;             /* Waiting for the backlog to leave has been in vain. */
} nn_channel;

/* The socket is not yet connected. */
int nn_channel_init(nn_channel *channel, int family, uint64_t silence_limit_ns, nn_error *error);
void nn_channel_destroy(nn_channel *channel);

/* Takes as many slices as the limit on silence and `control` allow. */
int nn_channel_connect(nn_channel *channel, const nn_endpoint *endpoint, const nn_control *control,
                       nn_error *error);
/* The first cause is the one that is kept. */
void nn_channel_end(nn_channel *channel, const nn_error *cause);

/* Call it after a wait in which nothing happened. It ends the channel at the limit, and returns
 * true when the time has come to ask the daemon for a sign of life. */
bool nn_channel_count_silence(nn_channel *channel);

typedef enum nn_receipt { NN_RECEIVED_NOTHING, NN_RECEIVED_PART, NN_RECEIVED_REPLY } nn_receipt;
/* Only while the channel lives and nobody is reading. The caller takes over a whole reply. */
nn_receipt nn_channel_receive(nn_channel *channel, bool may_wait, nn_reply *reply);
void nn_reply_clear(nn_reply *reply);

/* A frame on its way. Sending advances it. */
typedef struct nn_outgoing {
    struct iovec *parts;
    size_t count;
    int descriptor; /* May be -1. */
    bool begun;
} nn_outgoing;

/* For the thread that has set `sending`. Each returns whether the socket took anything. */
bool nn_channel_send(nn_channel *channel, nn_outgoing *frame);
bool nn_channel_send_backlog(nn_channel *channel, bool may_wait);
void nn_channel_end_turn(nn_channel *channel);
/* Copies what is left of a frame to the backlog: to its front, if the frame has begun. */
void nn_channel_postpone(nn_channel *channel, const nn_outgoing *frame);
