/* State objects: what a client's executions carry from one to the next. */
#pragma once

#include "server/request.h"

typedef struct nnd_state {
    nnd_object object;
    nn_state *held;
} nnd_state;

/* Reads the fields "state", "from" and "to". It gives a new reference, or NULL if none is named. */
int state_find(const nnd_request *request, nnd_state **state, nn_versions *versions,
               nn_error *error);

request_handler state_create, state_clone;
