#include "runtime/executor/plan_cache.h"

#include <stdlib.h>
#include <string.h>

/* Enough for a few batch or image sizes in turn. They share weights and workspaces. */
enum { MOST_PLANS = 8 };

typedef struct nn_cached_plan {
    nn_plan plan;
    nn_tensor *inputs; /* With the data of those that steer. */
    struct nn_cached_plan *older;
    uint32_t users; /* The cache is one while it lists the plan. */
} cached_plan;

void nn_plan_cache_init(nn_plan_cache *cache, const nn_planner *planner, const nn_model *model,
                        const nn_stage *stage) {
    *cache = (nn_plan_cache){PTHREAD_MUTEX_INITIALIZER, NULL, NULL, planner, model, stage};
}

/* With the lock held. */
static void drop(cached_plan *entry) {
    if (--entry->users) return;
    nn_plan_destroy(&entry->plan);
    free(entry);
}

/* With the lock held. */
static void keep_latest(nn_plan_cache *cache, uint32_t kept) {
    cached_plan **link = &cache->latest;
    for (; *link && kept; kept--) link = &(*link)->older;
    for (cached_plan *entry; (entry = *link);) {
        *link = entry->older;
        drop(entry);
    }
}

/* With the lock held. */
static void empty(nn_plan_cache *cache) {
    keep_latest(cache, 0);
    for (nn_workspace *workspace; (workspace = cache->idle);) {
        cache->idle = workspace->next_idle;
        nn_workspace_destroy(workspace);
    }
}

void nn_plan_cache_destroy(nn_plan_cache *cache) {
    empty(cache);
    pthread_mutex_destroy(&cache->lock);
}

static bool serves(const cached_plan *entry, const nn_tensor *inputs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const nn_tensor *planned = &entry->inputs[i], *given = &inputs[i];
        if (planned->omitted != given->omitted) return false;
        if (given->omitted) continue;
        if (!nn_shape_equal(&planned->shape, &given->shape)) return false;
        if (given->data && memcmp(planned->data, given->data, nn_tensor_bytes(given)) != 0)
            return false;
    }
    return true;
}

/* With the lock held. */
static cached_plan *find(nn_plan_cache *cache, const nn_tensor *inputs) {
    for (cached_plan **link = &cache->latest, *entry; (entry = *link); link = &entry->older) {
        if (!serves(entry, inputs, cache->stage->input_count)) continue;
        *link = entry->older;
        entry->older = cache->latest;
        entry->users++;
        return cache->latest = entry;
    }
    return NULL;
}

/* Copies the steering values into `memory` and forgets the others'. */
static int snapshot(const nn_stage *stage, nn_tensor *inputs, nn_scratch_pool *memory,
                    nn_error *error) {
    for (uint32_t i = 0; i < stage->input_count; i++) {
        const void *data = inputs[i].data;
        inputs[i].data = NULL;
        if (!stage->inputs[i].steers || inputs[i].omitted) continue;
        size_t bytes = nn_tensor_bytes(&inputs[i]);
        inputs[i].data = nn_scratch_take(memory, bytes, 1, error);
        if (!inputs[i].data) return error->code;
        if (bytes) memcpy(inputs[i].data, data, bytes);
    }
    return 0;
}

static int add_plan(nn_plan_cache *cache, const nn_tensor *inputs, const nn_control *control,
                    cached_plan **added, nn_error *error) {
    const nn_stage *stage = cache->stage;
    for (uint32_t i = 0; i < stage->input_count; i++)
        if (inputs[i].omitted && !cache->model)
            return nn_fail(error, ANEURALNETWORKS_BAD_DATA,
                           "input %u is omitted, but an operation needs it", stage->inputs[i].slot);
    cached_plan *entry = calloc(1, sizeof *entry + stage->input_count * sizeof *inputs);
    if (!entry) return nn_out_of_memory(error);
    if (nn_plan_create(cache->planner, cache->model, stage, inputs, control, &entry->plan, error)) {
        free(entry);
        return error->code;
    }
    entry->users = 1;
    entry->inputs = memcpy(entry + 1, inputs, stage->input_count * sizeof *inputs);
    if (snapshot(stage, entry->inputs, &entry->plan.memory, error)) {
        drop(entry);
        return error->code;
    }
    pthread_mutex_lock(&cache->lock);
    keep_latest(cache, MOST_PLANS - 1);
    entry->older = cache->latest;
    cache->latest = entry;
    if (added) (*added = entry)->users++;
    pthread_mutex_unlock(&cache->lock);
    return 0;
}

int nn_plan_cache_prepare(nn_plan_cache *cache, const nn_tensor *inputs, const nn_control *control,
                          nn_error *error) {
    return add_plan(cache, inputs, control, NULL, error);
}

static int place_output(const nn_plan *plan, const nn_stage *stage, uint32_t index,
                        nn_buffer *const *slots, const nn_run *run) {
    nn_buffer *output = slots[stage->outputs[index].slot];
    const nn_port *port =
        plan->updates[index] == NN_NO_UPDATE ? NULL : &stage->inputs[plan->updates[index]];
    if (port && !port->is_read_later && output->predecessor == slots[port->slot] &&
        nn_shape_equal(&plan->outputs[index].shape, &output->predecessor->tensor.shape)) {
        output->tensor = output->predecessor->tensor;
        return 0;
    }
    NN_TRY(nn_buffer_fit(output, &plan->outputs[index], run));
    output->tensor.channels = NULL; /* They would not outlast the plan. */
    return 0;
}

static bool is_in_place(const nn_buffer *output) {
    return output->predecessor && output->predecessor->tensor.data == output->tensor.data;
}

/* A state's journal tells for certain. A loop's values have none. */
static bool may_have_changed_inputs(const nn_stage *stage, nn_buffer *const *slots,
                                    const nn_run *run) {
    if (run->journal) return run->journal->latest;
    for (uint32_t i = 0; i < stage->output_count; i++)
        if (is_in_place(slots[stage->outputs[i].slot])) return true;
    return false;
}

static int run_in(const cached_plan *entry, nn_workspace *workspace, const nn_stage *stage,
                  nn_buffer *const *slots, const nn_run *run) {
    void **bases = workspace->bases + NN_BASE_EXTERNAL;
    for (uint32_t i = 0; i < stage->input_count; i++)
        *bases++ = slots[stage->inputs[i].slot]->tensor.data;
    for (uint32_t i = 0; i < stage->output_count; i++) {
        NN_TRY(place_output(&entry->plan, stage, i, slots, run));
        const nn_buffer *output = slots[stage->outputs[i].slot];
        workspace->journals[bases - workspace->bases] = is_in_place(output) ? run->journal : NULL;
        *bases++ = output->tensor.data;
    }
    return nn_run_plan(&entry->plan, workspace, run);
}

/* The caller holds the lock. NULL if there is none. */
static nn_workspace *take_idle(nn_plan_cache *cache) {
    nn_workspace *idle = cache->idle;
    if (idle) cache->idle = idle->next_idle;
    return idle;
}

/* A workspace that is too small makes way for a larger one. */
static int fit_workspace(nn_plan_cache *cache, nn_workspace *idle, const nn_plan *plan,
                         const nn_run *run, nn_workspace **workspace) {
    if (idle && nn_workspace_fits(idle, plan, run)) {
        *workspace = idle;
        return 0;
    }
    bool has_grown = idle != NULL;
    if (idle) nn_workspace_destroy(idle);
    size_t ports = (size_t)cache->stage->input_count + cache->stage->output_count;
    return nn_workspace_create(plan, ports, has_grown, run, workspace);
}

static int find_and_run(nn_plan_cache *cache, const nn_tensor *inputs, nn_buffer *const *slots,
                        const nn_run *run) {
    const nn_stage *stage = cache->stage;
    pthread_mutex_lock(&cache->lock);
    cached_plan *entry = find(cache, inputs);
    if (!entry) {
        pthread_mutex_unlock(&cache->lock);
        NN_TRY(add_plan(cache, inputs, run->control, &entry, run->error));
        pthread_mutex_lock(&cache->lock);
    }
    nn_workspace *idle = take_idle(cache);
    pthread_mutex_unlock(&cache->lock);

    nn_workspace *workspace = NULL;
    int result = fit_workspace(cache, idle, &entry->plan, run, &workspace);
    if (!result) result = run_in(entry, workspace, stage, slots, run);

    pthread_mutex_lock(&cache->lock);
    if (workspace) workspace->next_idle = cache->idle, cache->idle = workspace;
    drop(entry);
    pthread_mutex_unlock(&cache->lock);
    return result;
}

int nn_plan_cache_run(nn_plan_cache *cache, nn_buffer *const *slots, nn_scratch_pool *scratch,
                      const nn_run *run) {
    const nn_stage *stage = cache->stage;
    nn_scratch_reset(scratch);
    nn_tensor *inputs = nn_scratch_take(scratch, stage->input_count, sizeof *inputs, run->error);
    if (!inputs) return run->error->code;
    for (uint32_t i = 0; i < stage->input_count; i++) {
        inputs[i] = slots[stage->inputs[i].slot]->tensor;
        if (cache->model)
            inputs[i].channels = cache->model->operands[stage->inputs[i].operand].tensor.channels;
    }
    NN_TRY(snapshot(stage, inputs, scratch, run->error));
    int result = find_and_run(cache, inputs, slots, run);
    if (result != ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT || !cache->model) return result;
    if (may_have_changed_inputs(stage, slots, run)) return result;
    /* Plans for other shapes must not be what puts a client over its limit. */
    pthread_mutex_lock(&cache->lock);
    bool made_room = cache->latest && cache->latest->older;
    made_room |= cache->latest && !serves(cache->latest, inputs, stage->input_count);
    if (made_room) empty(cache);
    pthread_mutex_unlock(&cache->lock);
    return made_room ? find_and_run(cache, inputs, slots, run) : result;
}

void nn_plan_cache_describe(nn_plan_cache *cache, nn_compilation_report *report,
                            nn_step_visitor *visit, void *context) {
    pthread_mutex_lock(&cache->lock);
    const nn_plan *plan = cache->latest ? &cache->latest->plan : NULL;
    report->planned &= plan != NULL;
    if (plan) {
        report->arena_bytes += plan->arena.bytes;
        report->live_bytes += plan->arena.live_bytes;
        report->winograd_bytes += plan->winograd_bytes;
        if (plan->has_packed) report->cache = NN_CACHE_MISS;
        if (plan->packing_count && report->cache == NN_CACHE_UNUSED) report->cache = NN_CACHE_HIT;
        for (uint32_t i = 0; visit && i < plan->step_count; i++) {
            nn_step_report step = nn_report_step(&plan->steps[i]);
            visit(context, &step);
        }
    }
    pthread_mutex_unlock(&cache->lock);
}
