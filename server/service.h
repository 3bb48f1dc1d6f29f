/* What all of a daemon's connections share. The loop's thread owns it, except where noted. */
#pragma once

#include <uv.h>

#include "server/account.h"
#include "server/protocol/address.h"
#include "server/protocol/token.h"
#include "server/statistics.h"

typedef struct nnd_service {
    /* Fixed once started, so any thread may use these. */
    nnd_options options;
    nn_token token; /* If empty, TCP serves only our own user and root. */
    nn_engine *engine;
    nnd_scheduler *scheduler;
    uint32_t cores;
    uv_async_t output_waiting; /* Asks the loop to look at the outboxes. */

    nnd_account account;
    nnd_statistics statistics;
    atomic_uint live_clients; /* A client outlives its connection until its jobs have stopped. */
    atomic_bool draining;

    uv_loop_t loop;
    LIST_HEAD(, nnd_connection) connections; /* The latest first. */
    LIST_HEAD(, nnd_client) clients;         /* Of those connections. */
    LIST_HEAD(, nnd_listener) listeners;
    json_object *addresses; /* Of the listeners that serve clients, as a list of texts. */
    int socket_directory;   /* Open if a TCP listener has no token; otherwise -1. */
    LIST_HEAD(, scrape) scrapes;
    uv_timer_t drain_timer, trim_timer;
    uint64_t started_ns, drain_deadline_ns;
    bool sandboxed;
} nnd_service;

/* Returns freed memory to the system, at most a few times a second. */
void service_trim_soon(nnd_service *service);
