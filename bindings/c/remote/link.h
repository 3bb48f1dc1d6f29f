/* A connection to a daemon, which any number of threads may use at once.
 *
 * It has no thread of its own: one of the callers that wait reads the socket for all of them. Once
 * dead, it answers DEAD_OBJECT. A forked child's copy is dead from the start. */
#pragma once

#include <pthread.h>
#include <sys/queue.h>

#include "runtime/model/control.h"
#include "runtime/model/model.h"
#include "server/protocol/frame.h"
#include "server/protocol/message.h"
#include "server/protocol/methods.h"

typedef struct nn_link {
    nn_keeper keeper;
    int socket;
    bool shared_memory;
    bool inherited;      /* Across a fork: its locks and buffers may be in any state. */
    atomic_bool retired; /* Its daemon is dead or leaving, so new work must connect anew. */
    atomic_uint standing_bursts;
    LIST_ENTRY(nn_link) registration;

    pthread_mutex_t send_lock;
    nn_frame_reader reader; /* These two belong to the thread that set `reading`. */
    json_tokener *parser;

    pthread_mutex_t lock; /* Guards the rest. */
    LIST_HEAD(, nn_waiter) waiters;
    uint64_t last_id;
    bool reading;
    nn_error death; /* Its code is 0 while the link lives. */
} nn_link;

/* A link whose socket is not yet connected. */
int nn_link_create(int family, nn_link **link, nn_error *error);
nn_link *nn_link_retain(nn_link *link);
/* Accepts NULL. */
void nn_link_release(nn_link *link);

/* Fails at once in a forked child. Call it before touching anything that is shared with threads. */
int nn_link_check_owner(const nn_link *link, nn_error *error);
/* Asks the socket, without blocking, whether the daemon has gone. */
int nn_link_check_alive(nn_link *link, nn_error *error);

typedef struct nn_exchange {
    nn_method method;
    json_object *params; /* Taken over by the call. */
    const struct iovec *payload;
    size_t payload_parts;
    const int *descriptor;     /* May be NULL. */
    const nn_control *control; /* May be NULL. It gives the deadline, and may cancel the call. */

    /* Set by the call, until nn_exchange_clear. After a failure, `result` is the error's data. */
    json_object *reply, *result;
    unsigned char *reply_payload;
    size_t reply_length;
} nn_exchange;

int nn_link_call(nn_link *link, nn_exchange *exchange, nn_error *error);
void nn_exchange_clear(nn_exchange *exchange);
/* A call whose result is a handle. It clears the exchange. */
int nn_link_create_object(nn_link *link, nn_exchange *exchange, uint32_t *handle, nn_error *error);

/* Neither waits for the daemon. The first accepts the handle 0. */
void nn_link_release_object(nn_link *link, uint32_t handle);
void nn_link_cancel(nn_link *link, const nn_control *control);

/* An object with one numeric field. */
json_object *nn_params_with(const char *key, uint64_t value);
/* What is left of the control's time, as the protocol states it: 0 for no limit. */
uint64_t nn_remaining_ns(const nn_control *control);
