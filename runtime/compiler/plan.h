/* A plan: one stage, compiled for one set of shapes and parameters.
 *
 * It holds packed weights that other plans share, and refers to nothing of the model.
 * It is immutable, and any thread may run it. */
#pragma once

#include "runtime/compiler/partition.h"
#include "runtime/compiler/storage.h"
#include "runtime/compiler/updates.h"
#include "runtime/weights/store.h"

typedef struct nn_planned_step {
    nn_step step;
    const char *operation;
    nn_place *places; /* The inputs', then the outputs'. */
    uint32_t input_count, output_count;
    nn_tensor output;
    const void *weights[NN_MOST_RECIPES];
    nn_extents packings;     /* Those that it reads: a run of the plan's. */
    size_t own_weight_bytes; /* Of those that no earlier step reads. */
} nn_planned_step;

typedef struct nn_plan {
    nn_scratch_pool memory;
    nn_planned_step *steps;
    uint32_t step_count, most_operands;
    nn_tensor *outputs;     /* One for each output port. */
    const int32_t *updates; /* Likewise: see updates.h. */
    nn_arena_size arena;
    size_t scratch_bytes, thread_scratch_bytes;
    nn_weight_account *account;
    nn_extent **packings; /* Each held, in the order of the steps, as often as it is read. */
    size_t packing_count, winograd_bytes;
    bool has_packed; /* Some were not in the store yet. */
} nn_plan;

typedef struct nn_planner {
    nn_target target;
    nn_weight_account *account;
    nn_allowance *allowance;
} nn_planner;

/* `inputs` has a resolved tensor for each input port, with data if the port steers. */
int nn_plan_create(const nn_planner *planner, const nn_model *model, const nn_stage *stage,
                   const nn_tensor *inputs, const nn_control *control, nn_plan *plan,
                   nn_error *error);
void nn_plan_destroy(nn_plan *plan);
