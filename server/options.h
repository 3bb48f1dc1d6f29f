/* The daemon's command line. */
#pragma once

#include "runtime/executor/engine.h"
#include "server/log.h"

enum { MAX_LISTEN_OPTIONS = 16 };

typedef struct nnd_options {
    const char *listen[MAX_LISTEN_OPTIONS];
    size_t listen_count;
    const char *socket_group, *token_file, *metrics;
    nn_engine_options engine;
    size_t client_memory;
    uint32_t client_objects, client_queue, max_connections;
    uint32_t drain_seconds;
    log_level log_level;
} nnd_options;

nnd_options options_default(void);
/* Exits after --help, --version or a mistake. */
nnd_options options_parse(int argument_count, char **arguments);
