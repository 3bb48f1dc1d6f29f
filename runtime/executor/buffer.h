/* A tensor that passes between stages, and the memory that holds it. One thread uses it. */
#pragma once

#include "runtime/executor/run_plan.h"

typedef struct nn_buffer {
    nn_tensor tensor;
    /* The caller's memory, used whenever it is large enough and aligned. */
    void *offered;
    size_t offered_length;
    /* Otherwise its own, which it keeps for the next execution. */
    void *own;
    size_t own_length;
    bool is_sparse; /* Much of it may never be written, and should then take no memory. */
    /* Of a state's or a loop's next value: the present one, which a plan may change in place. */
    const struct nn_buffer *predecessor;
} nn_buffer;

/* Gives the buffer this type and shape, with room for the data. */
int nn_buffer_fit(nn_buffer *buffer, const nn_tensor *like, const nn_run *run);
/* Likewise, and copies the data. An omitted tensor leaves the buffer omitted. */
int nn_buffer_assign(nn_buffer *buffer, const nn_tensor *source, const nn_run *run);
/* Gives up its own memory, for the caller to free. */
void *nn_buffer_yield(nn_buffer *buffer, nn_allowance *allowance);
void nn_buffer_free(nn_buffer *buffer, nn_allowance *allowance);
