/* The sockets on which the daemon accepts connections. Only the loop's thread may call these. */
#pragma once

#include "server/service.h"

typedef struct nnd_listener {
    uv_poll_t poll;
    int socket;
    int lock_file; /* Held while the socket's file is ours; otherwise -1. */
    nn_endpoint endpoint;
    bool serves_metrics;
    LIST_ENTRY(nnd_listener) link;
} nnd_listener;

/* Opens those that the options name and those that systemd passes. Call it before any thread
 * starts, since it changes the umask. */
int listeners_open(nnd_service *service, nn_error *error);
void listeners_close(nnd_service *service);
