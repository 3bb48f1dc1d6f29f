#include "runtime/executor/run_plan.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/weights/pages.h"

/* Workspaces start as zeros either way, so none holds what another client left behind. */
enum { MAPPED_FROM = 64 << 10 };

static void *allocate_zeroed(size_t size, size_t needed) {
    if (size < MAPPED_FROM) {
        void *memory = aligned_alloc(NN_ALIGNMENT, size);
        return memory ? memset(memory, 0, size) : NULL;
    }
    unsigned char *pages = nn_pages_in_memory(size);
    if (pages) nn_pages_populate(pages, needed, needed, &(nn_population){0});
    return pages;
}

static size_t workspace_size(const nn_plan *plan, const nn_run *run) {
    return plan->arena.bytes + plan->scratch_bytes + run->threads * plan->thread_scratch_bytes +
           NN_ALIGNMENT;
}

bool nn_workspace_fits(const nn_workspace *workspace, const nn_plan *plan, const nn_run *run) {
    return workspace->size >= workspace_size(plan, run) &&
           workspace->most_operands >= plan->most_operands;
}

int nn_workspace_create(const nn_plan *plan, size_t port_count, bool may_grow, const nn_run *run,
                        nn_workspace **workspace) {
    size_t bases = NN_BASE_EXTERNAL + port_count, needed = workspace_size(plan, run);
    size_t size = may_grow ? nn_round_up(needed + needed / 4, NN_ALIGNMENT) : needed;
    NN_TRY(nn_allowance_take(run->allowance, size, run->error));
    nn_workspace *made =
        calloc(1, sizeof *made + (2 * bases + plan->most_operands) * sizeof(void *));
    unsigned char *memory = made ? allocate_zeroed(size, needed) : NULL;
    if (!memory) {
        free(made);
        nn_allowance_return(run->allowance, size);
        return nn_out_of_memory(run->error);
    }
    *made = (nn_workspace){NULL,
                           memory,
                           size,
                           plan->most_operands,
                           {run->allowance},
                           made->bases + 2 * bases,
                           (nn_journal **)(made->bases + bases)};
    made->bases[NN_BASE_ARENA] = memory;
    *workspace = made;
    return 0;
}

void nn_workspace_destroy(nn_workspace *workspace) {
    if (workspace->size < MAPPED_FROM)
        free(workspace->memory);
    else
        nn_pages_free(workspace->memory, workspace->size);
    nn_allowance_return(workspace->reference_scratch.allowance, workspace->size);
    nn_scratch_free(&workspace->reference_scratch);
    free(workspace);
}

int nn_run_checkpoint(const nn_run *run) {
    if (run->control->between_operations) {
        nn_thread_pool_leave(run->pool);
        run->control->between_operations(run->control);
        nn_thread_pool_enter(run->pool);
    }
    return nn_control_check(run->control, run->error);
}

nn_step_report nn_report_step(const nn_planned_step *planned) {
    nn_place output = planned->places[planned->input_count];
    return (nn_step_report){
        planned->operation,        planned->step.kernel,
        &planned->output,          planned->step.multiply_adds,
        planned->own_weight_bytes, output.base == NN_BASE_ARENA ? output.offset : SIZE_MAX};
}

typedef struct step_runner {
    nn_step_run step;
    const nn_run *run;
    unsigned char *thread_scratch;
    size_t thread_scratch_bytes;
} step_runner;

typedef struct task_batch {
    const step_runner *runner;
    const nn_step_run *step;
    nn_task *task;
} task_batch;

static void run_task(const void *context, size_t index, uint32_t thread) {
    const task_batch *batch = context;
    const step_runner *runner = batch->runner;
    if (index && nn_control_stopped(runner->run->control)) return;
    batch->task(batch->step, index, runner->thread_scratch + thread * runner->thread_scratch_bytes);
}

static void run_tasks(const nn_step_run *step, size_t count, nn_task *task) {
    const step_runner *runner = step->runner;
    if (count == 1) {
        task(step, 0, runner->thread_scratch);
        return;
    }
    nn_thread_pool_run(runner->run->pool, runner->run->threads, count, run_task,
                       &(task_batch){runner, step, task});
}

static int run_step(const nn_planned_step *planned, nn_workspace *workspace, step_runner *runner) {
    const nn_request *request = runner->run->request;
    for (uint32_t i = 0; i < planned->input_count + planned->output_count; i++) {
        nn_place place = planned->places[i];
        workspace->operands[i] = (void *)((uintptr_t)workspace->bases[place.base] + place.offset);
    }
    runner->step.parameters = planned->step.parameters;
    runner->step.outputs = workspace->operands + planned->input_count;
    memcpy((void *)runner->step.weights, (const void *)planned->weights, sizeof planned->weights);
    runner->step.journal = workspace->journals[planned->places[planned->input_count].base];
    uint64_t start = request->profile ? nn_now_ns() : 0;
    if (planned->step.run)
        NN_TRY(planned->step.run(&runner->step));
    else
        run_tasks(&runner->step, planned->step.task_count, planned->step.task);
    if (request->profile) {
        nn_step_report report = nn_report_step(planned);
        report.start_ns = start;
        report.duration_ns = nn_now_ns() - start;
        request->profile(request->profile_context, &report);
    }
    return 0;
}

/* What is worth reading ahead during a step: the next packing, whichever step it belongs to. */
static nn_extents next_packing(const nn_plan *plan, uint32_t step) {
    nn_extents own = plan->steps[step].packings;
    nn_extent *const *next = own.items + own.count;
    return (nn_extents){next, own.count && next < plan->packings + plan->packing_count};
}

int nn_run_plan(const nn_plan *plan, nn_workspace *workspace, const nn_run *run) {
    nn_budget *budget = nn_weight_store_budget(plan->account->store);
    nn_extents packings = {plan->packings, plan->packing_count};
    bool is_streamed = !nn_budget_begin(budget, packings);
    unsigned char *scratch = workspace->memory + plan->arena.bytes;
    step_runner runner = {{.inputs = workspace->operands,
                           .scratch = scratch,
                           .control = run->control,
                           .error = run->error,
                           .pool = &workspace->reference_scratch,
                           .run_tasks = run_tasks,
                           .runner = &runner},
                          run,
                          scratch + plan->scratch_bytes,
                          plan->thread_scratch_bytes};
    int result = 0;
    for (uint32_t i = 0; i < plan->step_count && !result; i++) {
        const nn_planned_step *planned = &plan->steps[i];
        if (is_streamed) nn_budget_begin_visit(budget, planned->packings, next_packing(plan, i));
        result = run_step(planned, workspace, &runner);
        if (is_streamed) nn_budget_end(budget, planned->packings);
        /* This also catches tasks skipped by a stop, before anything reads what they left. */
        if (!result) result = nn_run_checkpoint(run);
    }
    if (!is_streamed) nn_budget_end(budget, packings);
    return result;
}
