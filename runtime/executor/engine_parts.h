/* What an engine is made of, for the executor's own files. */
#pragma once

#include "runtime/executor/thread_pool.h"
#include "runtime/kernels/kernels.h"
#include "runtime/weights/store.h"

struct nn_engine {
    nn_kernels kernels;
    uint32_t threads;
    nn_thread_pool *pool;
    nn_weight_store *store;
};
