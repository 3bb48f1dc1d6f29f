/* A client's socket on the event loop. Only the loop's thread may call these. */
#pragma once

#include "server/request.h"

typedef struct nnd_connection {
    uv_poll_t poll;
    int socket;
    int events; /* Those being watched. */
    nnd_client *client;
    nn_frame_reader reader;
    json_tokener *parser;
    nnd_request *incoming; /* The request whose payload is arriving. */
    LIST_ENTRY(nnd_connection) link;
} nnd_connection;

/* Takes over a connected, non-blocking socket. */
void connection_open(nnd_service *service, int socket, bool is_local);

/* Starts flushing the outboxes that have filled. */
void connections_watch_output(nnd_service *service);
/* Closes those that are owed no reply, or all. */
void connections_close(nnd_service *service, bool even_busy);
