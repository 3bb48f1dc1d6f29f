#include "runtime/compiler/plan.h"

#include "runtime/compiler/constants.h"
#include "runtime/compiler/index_map.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/recipe.h"
#include "runtime/compiler/resolve.h"

typedef struct builder {
    nn_graph graph;
    nn_constant_work constants;
    nn_packer packer;
    nn_index_map seen; /* The packings of earlier steps. */
    nn_plan *plan;
} builder;

static bool is_read_as_it_is(const nn_node *node, uint32_t input) {
    return nn_is_constant(node->inputs[input]) &&
           !(input < 64 && node->step.packed_inputs >> input & 1);
}

/* Parameters, and what no other plan could use, are not worth a place in the store. */
static bool belongs_to_plan(const nn_value *value) {
    const size_t most_bytes = 512;
    return value->tensor.data && !value->constant &&
           (value->follows_shapes || nn_tensor_bytes(&value->tensor) <= most_bytes);
}

/* Finds the recipe's packing, or else makes it. */
static const void *acquire(builder *build, nn_planned_step *planned, const nn_recipe *recipe) {
    nn_graph *graph = &build->graph;
    nn_plan *plan = build->plan;
    nn_extent **packing = &plan->packings[plan->packing_count];
    nn_digest key = nn_recipe_key(graph, recipe);
    nn_graph_require(graph, nn_weights_find(plan->account, key, packing, graph->error));
    if (!*packing) {
        void *room = NULL;
        nn_graph_require(graph, nn_control_check(graph->control, graph->error));
        nn_graph_require(graph,
                         nn_packer_reserve(&build->packer, recipe->bytes, &room, graph->error));
        nn_recipe_pack(graph, recipe, room);
        nn_graph_require(graph, nn_packer_publish(&build->packer, key, packing, graph->error));
        plan->has_packed = true;
    }
    plan->packing_count++, planned->packings.count++;
    nn_return_constants(graph);
    build->packer.expected_bytes -= nn_round_up(recipe->bytes, NN_ALIGNMENT);
    void **seen = nn_index_map_at(build->seen, (nn_bytes){(void *)packing, sizeof(nn_extent *)});
    if (!*seen) {
        planned->own_weight_bytes += (*packing)->size;
        plan->winograd_bytes += recipe->winograd_bytes;
        *seen = *packing;
    }
    return (*packing)->bytes;
}

static nn_place place_constant(builder *build, nn_planned_step *planned, nn_value *value) {
    nn_graph *graph = &build->graph;
    size_t bytes = nn_tensor_bytes(&value->tensor);
    if (!belongs_to_plan(value)) {
        const nn_recipe *recipe = nn_recipe_create(graph, NULL, NULL, bytes, &value, 1);
        return (nn_place){NN_BASE_NONE, (uintptr_t)acquire(build, planned, recipe)};
    }
    nn_place *place = nn_constant_place(graph, value);
    if (!place->offset) place->offset = (uintptr_t)nn_graph_keep(graph, value->tensor.data, bytes);
    return *place;
}

static void add_step(builder *build, const nn_node *node) {
    nn_plan *plan = build->plan;
    uint32_t operands = node->input_count + node->output_count;
    nn_planned_step *planned = &plan->steps[plan->step_count++];
    *planned = (nn_planned_step){node->step,
                                 node->label,
                                 nn_graph_keep(&build->graph, NULL, operands * sizeof(nn_place)),
                                 node->input_count,
                                 node->output_count,
                                 node->outputs[0]->tensor,
                                 .packings = {plan->packings + plan->packing_count}};
    for (uint32_t i = 0; i < operands; i++) {
        nn_value *value = node->inputs[i];
        if (is_read_as_it_is(node, i))
            planned->places[i] = place_constant(build, planned, value);
        else if (!nn_is_constant(value) && !value->tensor.omitted)
            planned->places[i] = nn_place_of(value);
    }
    for (size_t i = 0; i < NN_MOST_RECIPES; i++)
        if (node->step.recipes[i])
            planned->weights[i] = acquire(build, planned, node->step.recipes[i]);
    plan->most_operands = (uint32_t)nn_max(plan->most_operands, operands);
    plan->scratch_bytes =
        nn_max(plan->scratch_bytes, nn_round_up(node->step.scratch_bytes, NN_ALIGNMENT));
    plan->thread_scratch_bytes = nn_max(plan->thread_scratch_bytes,
                                        nn_round_up(node->step.thread_scratch_bytes, NN_ALIGNMENT));
}

/* Gives the number of packings that the node reads, and adds up their sizes. */
static size_t expect_packings(const nn_node *node, size_t *bytes) {
    size_t count = 0;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (is_read_as_it_is(node, i) && !belongs_to_plan(node->inputs[i]))
            count++, *bytes += nn_round_up(nn_tensor_bytes(&node->inputs[i]->tensor), NN_ALIGNMENT);
    for (size_t i = 0; i < NN_MOST_RECIPES; i++)
        if (node->step.recipes[i])
            count++, *bytes += nn_round_up(node->step.recipes[i]->bytes, NN_ALIGNMENT);
    return count;
}

static void add_steps(builder *build) {
    nn_graph *graph = &build->graph;
    nn_plan *plan = build->plan;
    size_t steps = 0, packings = 0;
    for (const nn_node *node = graph->first; node; node = node->next, steps++)
        packings += expect_packings(node, &build->packer.total_bytes);
    build->packer.expected_bytes = build->packer.total_bytes;
    build->seen = nn_index_map_create(graph, packings);
    plan->steps = nn_graph_keep(graph, NULL, steps * sizeof *plan->steps);
    plan->packings = nn_graph_keep(graph, NULL, packings * sizeof(nn_extent *));
    for (const nn_node *node = graph->first; node; node = node->next) add_step(build, node);
}

static int build_plan(builder *build, const nn_model *model, const nn_stage *stage,
                      const nn_tensor *inputs) {
    nn_graph *graph = &build->graph;
    nn_plan *plan = build->plan;
    if (setjmp(graph->unwind)) return graph->error->code;
    plan->outputs = nn_graph_keep(graph, NULL, stage->output_count * sizeof *plan->outputs);
    nn_resolve_stage(graph, model, stage, inputs, plan->outputs);
    if (graph->target.kernels) nn_optimize(graph);
    for (nn_node *node = graph->first; node; node = node->next) nn_lower_node(graph, node);
    plan->arena = nn_assign_storage(graph);
    plan->updates = nn_find_updates(graph, stage->input_count, stage->output_count);
    add_steps(build);
    return 0;
}

int nn_plan_create(const nn_planner *planner, const nn_model *model, const nn_stage *stage,
                   const nn_tensor *inputs, const nn_control *control, nn_plan *plan,
                   nn_error *error) {
    nn_weight_account *account = planner->account;
    *plan = (nn_plan){.memory = {planner->allowance}, .account = account};
    builder build = {.graph = {.target = planner->target,
                               .memory = {planner->allowance},
                               .glances = {planner->allowance},
                               .plan_memory = &plan->memory,
                               .constants = &build.constants,
                               .control = control,
                               .error = error},
                     .constants = {.hasher = *nn_weight_store_hasher(account->store),
                                   .memo = &account->memo,
                                   .loans = {planner->allowance},
                                   .scratch = {planner->allowance}},
                     .packer = {account},
                     .plan = plan};
    build.graph.target.relaxed = model->relaxed;
    int result = build_plan(&build, model, stage, inputs);
    nn_leave_files(&build.constants);
    nn_scratch_free(&build.constants.loans);
    nn_scratch_free(&build.constants.scratch);
    nn_scratch_free(&build.graph.memory);
    nn_scratch_free(&build.graph.glances);
    nn_packer_end(&build.packer);
    if (result) nn_plan_destroy(plan);
    return result;
}

void nn_plan_destroy(nn_plan *plan) {
    nn_weights_release(plan->account, (nn_extents){plan->packings, plan->packing_count});
    nn_scratch_free(&plan->memory);
}
