/* The step of the operations that pick slices by index: threads share out the copies. */
#include "runtime/ops/gather.h"
#include "runtime/compiler/lowering.h"

typedef struct gather_step {
    nn_call call;
    size_t task_count;
} gather_step;

typedef struct copy_job {
    nn_gathered_slices slices;
    size_t total, slices_per_task;
} copy_job;

static void copy_share(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const copy_job *job = run->parameters;
    size_t first = index * job->slices_per_task;
    nn_copy_slices(&job->slices, first, nn_min(first + job->slices_per_task, job->total));
}

static int run_gather(const nn_step_run *run) {
    const gather_step *step = run->parameters;
    nn_call call = nn_bind_call(&step->call, run);
    copy_job job;
    NN_TRY(nn_locate_slices(&call, &job.slices));
    job.total = job.slices.rows * job.slices.count;
    job.slices_per_task = nn_divide_up(job.total, step->task_count);
    nn_step_run shared = *run;
    shared.parameters = &job;
    run->run_tasks(&shared, nn_divide_up(job.total, job.slices_per_task), copy_share);
    return 0;
}

static bool lower_gather(nn_graph *graph, nn_node *node) {
    const double byte_ns = 0.06;
    size_t bytes = nn_tensor_bytes(&node->outputs[0]->tensor);
    gather_step *step = nn_graph_keep(graph, NULL, sizeof *step);
    node->step = (nn_step){.kernel = "gather", .parameters = step, .run = run_gather};
    *step = (gather_step){nn_keep_call(graph, node),
                          nn_divide_up(bytes, nn_units_per_task(graph, bytes, byte_ns))};
    return true;
}

NN_LOWERING(ANEURALNETWORKS_GATHER, lower_gather);
NN_LOWERING(NNAPID_GATHER_ND, lower_gather);
NN_LOWERING(ANEURALNETWORKS_EMBEDDING_LOOKUP, lower_gather);
