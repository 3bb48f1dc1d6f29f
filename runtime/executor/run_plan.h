/* Runs one plan's steps in a workspace. */
#pragma once

#include "runtime/compiler/journal.h"
#include "runtime/compiler/plan.h"
#include "runtime/executor/engine.h"
#include "runtime/executor/thread_pool.h"

/* What all the parts of one execution share. */
typedef struct nn_run {
    nn_thread_pool *pool;
    uint32_t threads;
    nn_allowance *allowance;
    nn_control *control; /* Never NULL. */
    const nn_request *request;
    nn_error *error;
    nn_journal *journal; /* The state's, if there is one. */
} nn_run;

/* The memory in which one execution at a time runs any plan that fits it. */
typedef struct nn_workspace {
    struct nn_workspace *next_idle;
    unsigned char *memory; /* The arena, then the steps' scratch, then each thread's. */
    size_t size, most_operands;
    nn_scratch_pool reference_scratch;
    void **operands;
    nn_journal **journals; /* For each base: set by the caller if it is a state's own memory. */
    void *bases[];         /* The caller sets those from NN_BASE_EXTERNAL on. */
} nn_workspace;

/* It has some room to spare if the plan's shapes are likely to grow. */
int nn_workspace_create(const nn_plan *plan, size_t port_count, bool may_grow, const nn_run *run,
                        nn_workspace **workspace);
bool nn_workspace_fits(const nn_workspace *workspace, const nn_plan *plan, const nn_run *run);
void nn_workspace_destroy(nn_workspace *workspace);

int nn_run_plan(const nn_plan *plan, nn_workspace *workspace, const nn_run *run);

/* Lets more urgent work go first, then fails if the execution has been stopped. */
int nn_run_checkpoint(const nn_run *run);

nn_step_report nn_report_step(const nn_planned_step *planned);
