/* A plan: one stage, compiled for one set of shapes and parameters.
 *
 * It refers to nothing of the model. It is immutable, and any thread may run it. */
#pragma once

#include "runtime/compiler/partition.h"
#include "runtime/compiler/storage.h"

typedef struct nn_planned_step {
    nn_step step;
    const char *operation;
    nn_place *places; /* The inputs', then the outputs'. */
    uint32_t input_count, output_count;
    nn_tensor output;
    size_t weights_offset;
    size_t image_start, image_end; /* What this step reads lies below the end, and no later one
                                      reads below the start. */
    size_t own_weight_bytes;
} nn_planned_step;

typedef struct nn_plan {
    nn_scratch_pool memory;
    nn_planned_step *steps;
    uint32_t step_count, most_operands;
    nn_tensor *outputs; /* One for each output port. */
    nn_arena_size arena;
    size_t scratch_bytes, thread_scratch_bytes;
    nn_weight_image *image; /* NULL if it has no weights. */
    size_t weight_bytes, winograd_bytes;
    nn_weight_origin origin;
} nn_plan;

typedef struct nn_planner {
    nn_target target;
    nn_weight_store *store;
    const char *cache_directory;
    nn_allowance *allowance;
} nn_planner;

/* `inputs` has a resolved tensor for each input port, with data if the port steers. */
int nn_plan_create(const nn_planner *planner, const nn_model *model, const nn_stage *stage,
                   const nn_tensor *inputs, const nn_control *control, nn_plan *plan,
                   nn_error *error);
void nn_plan_destroy(nn_plan *plan);
