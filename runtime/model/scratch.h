/* Memory that is handed out piece by piece and taken back all at once. One thread uses a pool.
 *
 * A pool keeps its blocks when it is reset, so repeating the same requests allocates nothing. */
#pragma once

#include "runtime/model/operation.h"

/* A piece of NN_ALIGNED_FROM bytes or more starts on a cache line; a smaller one suits any type. */
enum { NN_ALIGNMENT = 64, NN_ALIGNED_FROM = 512 };

static inline size_t nn_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* Zero-initialized, it is empty and has no limit. */
struct nn_scratch_pool {
    nn_allowance *allowance;
    struct nn_scratch_block *first, *current;
    size_t used; /* Of the current block. */
};

/* Zeroed room, or NULL with `error` filled. */
void *nn_scratch_take(nn_scratch_pool *pool, size_t count, size_t element_size, nn_error *error);
void nn_scratch_reset(nn_scratch_pool *pool);
void nn_scratch_free(nn_scratch_pool *pool);
