/* Model objects: a client's graph, built again through the validator.
 *
 * Constants come in the payload, never by shared memory: weights are shared and cached by content,
 * so they must not change between being compared and being packed. */
#pragma once

#include "server/request.h"

typedef struct nnd_model {
    nnd_object object;
    nn_model *graph;
    struct model_link *subgraphs; /* Held, so that they stay charged while the graph uses them. */
} nnd_model;

request_handler model_create;
