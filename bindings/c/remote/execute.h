/* An execution in a daemon: one round trip, with the tensors in shared memory where there is any.
 */
#pragma once

#include "bindings/c/remote/burst.h"

typedef struct nn_remote_compilation {
    nn_backend_compilation base;
    nn_link *link;
    uint32_t handle;
    nn_block_pool pool;
    nn_standing_burst standing;
    atomic_bool has_outgrown; /* An output that may grow has needed to. */
    int32_t output_types[];
} nn_remote_compilation;

int nn_remote_execute(nn_backend_compilation *compilation, nn_backend_request *request,
                      nn_error *error);
