/* What all of a daemon's connections share. The loop's thread owns it, except where noted. */
#pragma once

#include <uv.h>

#include "server/options.h"
#include "server/protocol/address.h"
#include "server/scheduler.h"
#include "server/statistics.h"

typedef struct nnd_service {
    /* Fixed once started, so any thread may use these. */
    nnd_options options;
    nn_token token; /* Empty if TCP clients need none. */
    nn_engine *engine;
    nnd_scheduler *scheduler;
    uint32_t cores;
    uv_async_t output_waiting; /* Asks the loop to look at the outboxes. */

    nnd_statistics statistics;
    atomic_uint live_clients; /* A client outlives its connection until its jobs have stopped. */
    atomic_bool draining;

    uv_loop_t loop;
    LIST_HEAD(, nnd_connection) connections; /* The latest first. */
    uint32_t connection_count;
    LIST_HEAD(, nnd_listener) listeners;
    LIST_HEAD(, scrape) scrapes;
    uv_timer_t drain_timer, trim_timer;
    uint64_t started_ns, drain_deadline_ns;
    bool sandboxed;
} nnd_service;

/* Sets up the loop and reads the token; listeners may then be opened. */
int service_init(nnd_service *service, const nnd_options *options, nn_error *error);
/* Starts the threads. */
int service_start(nnd_service *service, nn_error *error);
/* Returns freed memory to the system, at most a few times a second. */
void service_trim_soon(nnd_service *service);
/* Takes no more work, and stops the loop once the accepted work is answered or `seconds` pass. */
void service_drain(nnd_service *service, uint32_t seconds);
/* After the loop has stopped. It closes every handle left on the loop. */
void service_destroy(nnd_service *service);
