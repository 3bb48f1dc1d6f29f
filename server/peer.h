/* Who is at the other end of a connection, as the kernel tells it. Only the loop's thread may call
 * these. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/types.h>

#define UNKNOWN_UID ((uid_t) - 1)

/* A user of this machine or, where the token is all that we know, a host. */
typedef struct nnd_user {
    uid_t uid;
    struct in6_addr host; /* Zero if `uid` is known. */
} nnd_user;

typedef struct nnd_peer {
    nnd_user user;
    pid_t pid;     /* 0 over TCP, and for a process outside the daemon's namespace. */
    bool is_local; /* On a Unix socket. */
} nnd_peer;

nnd_peer peer_of_unix_socket(int socket);
/* `directory` tells the user of a loopback connection. With -1, only the host is known. */
nnd_peer peer_of_tcp_socket(int socket, int directory);

/* Opens the kernel's directory of sockets, which the sandbox would forbid later. -1 on failure. */
int peer_open_directory(void);
