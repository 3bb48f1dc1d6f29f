/* Places blocks in one arena so that no two share bytes while both are alive. It sees only sizes
 * and lifetimes. */
#pragma once

#include "runtime/model/scratch.h"

typedef struct nn_block {
    size_t size;
    uint32_t first_step, last_step; /* Both included. */
    size_t offset;                  /* The result. */
} nn_block;

typedef struct nn_arena_size {
    size_t bytes;
    size_t live_bytes; /* The most that is alive at once, which no plan can beat. */
} nn_arena_size;

/* Takes O(n log n) time. `blocks` are ordered by first_step. */
int nn_plan_memory(nn_block *blocks, size_t count, nn_scratch_pool *memory, nn_arena_size *size,
                   nn_error *error);
