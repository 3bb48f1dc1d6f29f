/* Cuts a model into stages, so that within each one all shapes follow from the stage's inputs.
 *
 * Most models are one stage. A cut falls before an operation whose shapes depend on values that are
 * computed while running. */
#pragma once

#include "runtime/model/model.h"
#include "runtime/model/scratch.h"

/* An operand that enters or leaves a stage, and the slot that holds it between stages. The first
 * slots are the model's inputs, and the next its outputs. */
typedef struct nn_port {
    uint32_t operand, slot;
    bool steers;        /* Its value is part of what the stage is planned for. */
    bool required;      /* Some operation cannot do without it. */
    bool is_read_later; /* By another stage. */
} nn_port;

typedef struct nn_stage_operation {
    const nn_operation *operation;
    bool must_fold; /* A shape depends on its result. */
} nn_stage_operation;

typedef struct nn_stage {
    /* Either one operation whose shapes depend on data, with no ports, or any number to plan. */
    bool is_dynamic;
    nn_stage_operation *operations;
    nn_port *inputs, *outputs;
    uint32_t operation_count, input_count, output_count;
} nn_stage;

typedef struct nn_partition {
    nn_stage *stages;
    uint32_t stage_count, slot_count;
    uint32_t *slots; /* By operand; meaningful for those that pass between stages. */
} nn_partition;

/* The result lives in `memory` and refers to the model's operations. */
int nn_partition_model(const nn_model *model, nn_scratch_pool *memory, nn_partition *partition,
                       nn_error *error);
