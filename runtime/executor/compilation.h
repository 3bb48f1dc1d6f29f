/* What engines and compilations are made of, for the executor's own files. */
#pragma once

#include "runtime/executor/program.h"

struct nn_engine {
    nn_kernels kernels;
    uint32_t threads;
    nn_thread_pool *pool;
    nn_weight_store *store;
};

struct nn_compilation {
    atomic_uint references;
    nn_engine *engine;
    nn_weight_account account;
    nn_program_set programs;
};
