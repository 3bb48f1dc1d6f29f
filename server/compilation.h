/* Compilation objects. */
#pragma once

#include "server/request.h"

typedef struct nnd_compilation {
    nnd_object object;
    nn_compilation *compiled;
    struct nnd_constants
        *constants;    /* Kept, if in files, so that the next client can claim them. */
    uint32_t priority; /* Of its executions. */
} nnd_compilation;

request_handler compilation_create, compilation_describe;
