/* Memory that a daemon has mapped too. Any thread may call these, and `control` may be NULL. */
#pragma once

#include "bindings/c/backend.h"
#include "bindings/c/remote/link.h"

/* The daemon's handle for the region, made on first use and released with the region. It is 0 if
 * the region cannot be shared, so that its bytes must be copied. */
uint32_t nn_share_region(nn_link *link, nn_region *region, const nn_control *control);

/* Shared memory of our own, through which a caller's plain buffers travel. */
typedef struct nn_block {
    nn_region *region;
    uint32_t handle;
    struct nn_block *next;
} nn_block;

/* NULL if there is no shared memory to be had. */
nn_block *nn_block_create(nn_link *link, size_t size, const nn_control *control);
/* Accepts NULL. */
void nn_block_destroy(nn_block *block);

/* Keeps blocks between executions: filling a fresh one takes forty times as long. */
typedef struct nn_block_pool {
    pthread_mutex_t lock;
    nn_block *free;
} nn_block_pool;

nn_block *nn_pool_take(nn_block_pool *pool, nn_link *link, size_t size, const nn_control *control);
/* A block whose region is forsaken is destroyed instead. */
void nn_pool_give_back(nn_block_pool *pool, nn_block *block);
void nn_pool_clear(nn_block_pool *pool);
