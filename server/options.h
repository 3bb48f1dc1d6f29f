/* The daemon's command line. */
#pragma once

#include <sys/types.h>

#include "runtime/executor/engine.h"
#include "server/log.h"

enum { MAX_LISTEN_OPTIONS = 16, MAX_URGENT_USERS = 64 };

typedef struct nnd_options {
    const char *listen[MAX_LISTEN_OPTIONS];
    size_t listen_count;
    const char *socket_group, *token_file, *metrics;
    nn_engine_options engine;
    uid_t urgent_users[MAX_URGENT_USERS]; /* Who may take high priority, besides our own user. */
    size_t urgent_user_count;
    size_t client_memory, user_memory, total_memory;
    uint32_t client_objects, client_queue, max_connections;
    uint32_t drain_seconds;
    log_level log_level;
} nnd_options;

/* Exits after --help, --version or a mistake. */
nnd_options options_parse(int argument_count, char **arguments);
