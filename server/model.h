/* Model objects: a client's graph, built again through the validator.
 *
 * Constants come in a payload, never by shared memory: weights are shared by their digests, so they
 * must not change between being hashed and being packed. */
#pragma once

#include "server/constants.h"

typedef struct nnd_model {
    nnd_object object;
    nn_model *graph;
    nnd_constants *constants;     /* May be NULL. */
    struct model_link *subgraphs; /* Held, so that they stay charged while the graph uses them. */
} nnd_model;

request_handler model_create;
