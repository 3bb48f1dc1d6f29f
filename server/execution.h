/* Execution objects: a compilation with a place for each input and output. Once bound, one is
 * immutable, and may be running any number of times at once. */
#pragma once

#include "server/compilation.h"
#include "server/memory.h"
#include "server/protocol/placement.h"

typedef struct nnd_binding {
    nn_placement place;
    nnd_memory *memory; /* NULL for a payload. */
    bool may_grow;
} nnd_binding;

typedef struct nnd_execution {
    nnd_object object;
    nnd_compilation *compilation;
    uint32_t input_count, output_count;
    nnd_binding bindings[]; /* Inputs, then outputs. */
} nnd_execution;

int execution_allocate(nnd_compilation *compilation, size_t input_count, size_t output_count,
                       nnd_execution **execution, nn_error *error);
/* Checks the places that the caller has filled in, and finds their memories. */
int execution_bind(nnd_execution *execution, nn_error *error);

/* One run. The caller fills the first group, and frees `arguments` whatever the outcome. */
typedef struct execution_run {
    nn_request request; /* Only its control, loop timeout, profile and state. */
    const nnd_payload *inputs;
    nnd_payload *outputs;
    uint64_t arrival_ns;

    nn_argument *arguments; /* `request.outputs` points into it, and has the actual shapes. */
    uint64_t compute_ns;
} execution_run;

int execution_perform(const nnd_execution *execution, execution_run *run, nn_error *error);

request_handler execution_create, execution_compute, compilation_execute;
