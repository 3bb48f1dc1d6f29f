/* An execution: its arguments, its settings and the results of its latest computation. */
#pragma once

#include "bindings/c/memory.h"
#include "bindings/c/state.h"

/* What the caller gave for one input or output. */
typedef struct nn_binding {
    bool is_set;
    bool is_specified; /* `shape` is complete. */
    nn_shape shape;
    ANeuralNetworksMemory *memory; /* May be NULL. */
} nn_binding;

/* The three arrays follow the compilation's ports and share the execution's allocation. */
struct ANeuralNetworksExecution {
    nn_keeper keeper;
    ANeuralNetworksCompilation *compilation;
    nn_argument *arguments;
    nn_region **regions;
    nn_binding *bindings;
    nnapid_state *state; /* May be NULL. */
    uint32_t set_count;
    bool padded, reusable, timed, profiled;
    uint64_t timeout_ns, loop_timeout_ns;

    /* 0 in preparation, odd while computing, then even. Counting the computations lets an old
     * event be waited on again without ending a newer one. */
    atomic_uint_fast64_t phase;
    nn_control control;
    int result;
    uint64_t waiting_ns; /* For dependencies. */
    uint64_t compute_ns;
    char *profile;
};

static inline uint32_t nn_port_count(const ANeuralNetworksExecution *execution) {
    return execution->compilation->input_count + execution->compilation->output_count;
}

/* Fails, with the thread's last error, once a computation has been started. */
int nn_execution_check_changeable(const ANeuralNetworksExecution *execution);

/* Puts "input 2: " before the thread's last error and returns its code. */
int nn_execution_blame_port(const ANeuralNetworksExecution *execution, uint32_t port);
