/* The threads that help with an execution's tasks. Any thread may call it, several at once.
 *
 * The caller always works too, and never waits for a helper that has not joined in. So the pool may
 * be busy, asleep or lost to a fork, and the tasks still get done. A helper that loses
 * its core in mid-task is given the caller's, and helpers rest while they do not pay: see ledger.h.
 */
#pragma once

#include "runtime/model/error.h"

enum { NN_MAX_THREADS = 256 };

typedef struct nn_thread_pool nn_thread_pool;

/* `thread` is below the `threads` that the caller asked for, and 0 for the caller itself. */
typedef void nn_pool_task(const void *context, size_t index, uint32_t thread);

/* `threads` counts the caller. Helpers start when first needed. NULL when out of memory. */
nn_thread_pool *nn_thread_pool_create(uint32_t threads);
void nn_thread_pool_destroy(nn_thread_pool *pool);

/* Brackets an execution. While others run, each takes a core from the helpers. */
void nn_thread_pool_enter(nn_thread_pool *pool);
void nn_thread_pool_leave(nn_thread_pool *pool);

void nn_thread_pool_run(nn_thread_pool *pool, uint32_t threads, size_t count, nn_pool_task *task,
                        const void *context);
