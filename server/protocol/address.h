/* Where a daemon listens. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "runtime/model/error.h"

typedef struct nn_endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t length;
} nn_endpoint;

/* A host name may stand for several endpoints. */
typedef struct nn_address {
    nn_endpoint endpoints[8];
    size_t count;
} nn_address;

/* Reads "unix:PATH", "tcp:HOST:PORT", "tcp:[IPV6]:PORT", or "tcp:PORT" for loopback. */
int nn_address_resolve(const char *text, nn_address *address, nn_error *error);

typedef struct nn_address_string {
    char text[320];
} nn_address_string;
nn_address_string nn_endpoint_text(const nn_endpoint *endpoint);
bool nn_endpoint_is_loopback(const nn_endpoint *endpoint);

/* The default sockets: this user's, then the system's. */
nn_address_string nn_user_address(void);
#define NN_SYSTEM_ADDRESS "unix:/run/nnapid.sock"

/* Sends small frames at once, and notices a peer whose machine has gone. */
void nn_tune_tcp_socket(int socket);
