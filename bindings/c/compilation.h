/* A compilation. Once finished it is immutable, and its executions and bursts keep it alive. */
#pragma once

#include <nnapid.h>

#include "bindings/c/backend.h"

typedef enum nn_direction { NN_INPUT, NN_OUTPUT } nn_direction;

struct ANeuralNetworksCompilation {
    nn_keeper keeper;
    uint64_t identity;     /* Never reused, unlike its address. */
    const nn_model *model; /* NULL once finished. */
    nn_compile_options options;
    int32_t priority;
    uint64_t timeout_ns;
    bool for_one_device;
    bool follows_nnapi;               /* As nnapi_rules.h has it. */
    bool extended;                    /* Its inputs may be empty. */
    nn_backend_compilation *compiled; /* NULL until finished, and if that failed. */
    uint32_t input_count, output_count;
    nn_shape *usual_shapes; /* For each port; unranked where it has none. */
    nn_tensor ports[];      /* The declared inputs, then outputs. */
};

static inline const char *nn_direction_name(nn_direction direction) {
    return direction == NN_INPUT ? "input" : "output";
}

/* Each of these fails with the thread's last error. */

int nn_compilation_check_usable(const ANeuralNetworksCompilation *compilation);
/* Deadlines and timing need a compilation made for exactly one device. */
int nn_compilation_check_one_device(const ANeuralNetworksCompilation *compilation,
                                    const char *feature);
/* The position in `ports` of a usable compilation's input or output. */
int nn_compilation_find_port(const ANeuralNetworksCompilation *compilation, nn_direction direction,
                             int64_t index, uint32_t *port);
