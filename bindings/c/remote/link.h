/* A connection to a daemon, which any number of threads may use at once.
 *
 * It has no thread of its own: one of the callers that wait reads the socket for all of them. No
 * call depends on the daemon to end: each keeps its own deadline, and a daemon that answers
 * nothing, not even a ping, counts as dead. Once dead, a link answers DEAD_OBJECT. A forked child's
 * copy is dead from the start. */
#pragma once

#include "bindings/c/remote/channel.h"
#include "runtime/model/model.h"
#include "server/protocol/methods.h"

typedef struct nn_link {
    nn_keeper keeper;
    bool shared_memory;
    bool inherited;      /* Across a fork: its locks and buffers may be in any state. */
    atomic_bool retired; /* New work must connect anew, though the daemon may live. */
    atomic_uint standing_bursts;
    LIST_ENTRY(nn_link) registration;

    nn_channel channel;
    LIST_HEAD(, nn_waiter) waiters; /* Guarded by the channel's lock. */
    atomic_uint_least64_t last_id;
} nn_link;

/* A link whose socket is not yet connected. */
int nn_link_create(int family, uint64_t silence_limit_ns, nn_link **link, nn_error *error);
nn_link *nn_link_retain(nn_link *link);
/* Accepts NULL. */
void nn_link_release(nn_link *link);
/* Closes the sockets of retired links whose daemons have gone. */
void nn_links_sweep(void);

/* Fails at once in a forked child. Call it before touching anything that is shared with threads. */
int nn_link_check_owner(const nn_link *link, nn_error *error);
/* Asks the socket, without blocking, whether the daemon has gone. */
int nn_link_check_alive(nn_link *link, nn_error *error);
/* The same, for a caller that has waited a slice for the daemon by other means, and in vain. */
int nn_link_keep_watch(nn_link *link, nn_error *error);

typedef struct nn_exchange {
    nn_method method;
    json_object *params; /* Taken over by the call. */
    const struct iovec *payload;
    size_t payload_parts;
    const int *descriptor;     /* May be NULL. */
    const nn_control *control; /* May be NULL. It gives the deadline, and may cancel the call. */

    /* Set by the call, until nn_exchange_clear. After a failure, `result` is the error's data. */
    nn_reply reply;
    json_object *result;
    bool abandoned; /* It ended with no reply, so the daemon may yet act on the request. */
} nn_exchange;

int nn_link_call(nn_link *link, nn_exchange *exchange, nn_error *error);
void nn_exchange_clear(nn_exchange *exchange);
/* A call whose result is a handle. It clears the exchange. */
int nn_link_create_object(nn_link *link, nn_exchange *exchange, uint32_t *handle, nn_error *error);

/* Awaits no reply. It accepts the handle 0. */
void nn_link_release_object(nn_link *link, uint32_t handle);
/* Wakes the call, if any, whose control has just been cancelled. It never blocks. */
void nn_link_cancel(nn_link *link, const nn_control *control);

/* An object with one numeric field. */
json_object *nn_params_with(const char *key, uint64_t value);
/* What is left of the control's time, as the protocol states it: 0 for no limit. */
uint64_t nn_remaining_ns(const nn_control *control);
