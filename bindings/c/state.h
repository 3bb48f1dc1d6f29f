/* A state as its caller holds it: where its values are, and which version of them counts. */
#pragma once

#include <nnapid.h>

#include "bindings/c/backend.h"

struct nnapid_state {
    nn_keeper keeper;
    atomic_bool is_in_use;
    nn_backend_state *held; /* NULL until its first computation. */
    /* Version 0 is the initial one. A request that fails here may yet succeed in a daemon, so each
     * names the version that it starts from. */
    uint64_t version, earlier_version, highest_version;
    bool may_be_busy; /* A request was given up on since the last that succeeded. */
};

/* Executes the request on the state, which moves on only if this succeeds. */
int nn_execute_on_state(nnapid_state *state, nn_backend_compilation *compilation,
                        nn_backend_request *request, nn_error *error);
