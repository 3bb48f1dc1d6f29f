/* The plans of one stage, by the shapes and parameters that they were made for, and the idle
 * workspaces that they share. Any thread may use a cache. */
#pragma once

#include <pthread.h>

#include "runtime/executor/buffer.h"

typedef struct nn_plan_cache {
    pthread_mutex_t lock;
    struct nn_cached_plan *latest; /* The head of a list in order of use. */
    nn_workspace *idle;
    const nn_planner *planner;
    const nn_model *model; /* NULL once it is known that no further plan will be needed. */
    const nn_stage *stage;
} nn_plan_cache;

void nn_plan_cache_init(nn_plan_cache *cache, const nn_planner *planner, const nn_model *model,
                        const nn_stage *stage);
void nn_plan_cache_destroy(nn_plan_cache *cache);

/* Plans ahead for `inputs`, one for each port. */
int nn_plan_cache_prepare(nn_plan_cache *cache, const nn_tensor *inputs, const nn_control *control,
                          nn_error *error);

/* Runs the stage from slots to slots, planning first if need be. It resets `scratch`. */
int nn_plan_cache_run(nn_plan_cache *cache, nn_buffer *const *slots, nn_scratch_pool *scratch,
                      const nn_run *run);

/* Adds the latest plan to `report`. */
void nn_plan_cache_describe(nn_plan_cache *cache, nn_compilation_report *report,
                            nn_step_visitor *visit, void *context);
