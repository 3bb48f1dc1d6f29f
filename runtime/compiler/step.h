/* A step is what a plan runs for one node of the graph, with every choice already made.
 *
 * A lowering fills one in while compiling. After that it is immutable, and any number of
 * executions may run it at once, each with its own memory. */
#pragma once

#include "runtime/model/scratch.h"

enum { NN_MOST_RECIPES = 3 };

/* One execution of one step. */
typedef struct nn_step_run {
    const void *parameters;
    void *const *inputs; /* As the node's; NULL for those omitted or packed. */
    void *const *outputs;
    const void *weights[NN_MOST_RECIPES]; /* What each recipe made. */
    void *scratch;                        /* Aligned; holds leftovers. */
    const nn_control *control;
    nn_error *error;
    nn_scratch_pool *pool;      /* For reference code. */
    struct nn_journal *journal; /* Set if output 0 is a state's own memory. */
    /* Runs task(run, 0 .. count - 1, ...) on the execution's threads and waits for all. It skips
     * the rest once the execution is stopped, so a task should take well under a millisecond. */
    void (*run_tasks)(const struct nn_step_run *run, size_t count,
                      void (*task)(const struct nn_step_run *run, size_t index,
                                   void *thread_scratch));
    const void *runner; /* For run_tasks. A step may pass it a changed copy of this structure. */
} nn_step_run;

typedef void nn_task(const nn_step_run *run, size_t index, void *thread_scratch);

typedef struct nn_step {
    const char *kernel;     /* For profiles: type, job, tile and instruction set. */
    const void *parameters; /* From nn_graph_keep. The graph's nodes and values do not last. */
    /* Either independent tasks, or a function that does it all, perhaps through run_tasks. */
    nn_task *task;
    size_t task_count;
    int (*run)(const nn_step_run *run);
    size_t scratch_bytes, thread_scratch_bytes;

    /* From recipe.h; any may be NULL. They are used while planning, and do not last. */
    const struct nn_recipe *recipes[NN_MOST_RECIPES];
    uint64_t packed_inputs; /* A bit for each constant input that the step does not read. */

    /* A bit for each input whose memory output 0 may take, if it has the same size and no later
     * reader. */
    uint32_t overwritable_inputs;
    /* Output 0 may be input 0 itself, of which the step then journals whatever it changes. */
    bool journals;
    /* Set if the step only copies its first `copied_inputs` inputs, back to back, into output 0.
     * The plan tries to have them there already, and drops the step if they all are. */
    uint32_t copied_inputs;
    uint64_t multiply_adds;
} nn_step;
