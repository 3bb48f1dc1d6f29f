#include "runtime/compiler/plan.h"

#include <string.h>

#include "runtime/compiler/index_map.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/resolve.h"

typedef struct builder {
    nn_graph graph;
    nn_plan *plan;
    nn_sources sources;
    size_t image_size;
} builder;

static size_t reserve(builder *build, size_t bytes, size_t alignment) {
    size_t offset = nn_round_up(build->image_size, alignment);
    build->image_size = offset + bytes;
    return offset;
}

static bool is_read_from_image(const nn_node *node, uint32_t input) {
    return nn_is_constant(node->inputs[input]) &&
           !(input < 64 && node->step.packed_inputs >> input & 1);
}

static nn_place place_constant(builder *build, nn_value *value) {
    nn_place *place = nn_constant_place(&build->graph, value);
    size_t bytes = nn_tensor_bytes(&value->tensor);
    /* Never empty, so that a plan with constants has an image for them to point into. */
    if (place->base == NN_BASE_NONE)
        *place = (nn_place){NN_BASE_WEIGHTS, reserve(build, nn_max(bytes, 1),
                                                     bytes < NN_ALIGNMENT ? 8 : NN_ALIGNMENT)};
    return *place;
}

static void place_weights(builder *build, nn_planned_step *planned, nn_index_map packed) {
    nn_step *step = &planned->step;
    void **earlier = step->pack_key.data ? nn_index_map_at(packed, step->pack_key) : NULL;
    if (earlier && *earlier) {
        planned->weights_offset = ((const nn_planned_step *)*earlier)->weights_offset;
        step->pack = NULL;
    } else {
        planned->weights_offset = reserve(build, step->weight_bytes, NN_ALIGNMENT);
        build->plan->winograd_bytes += step->winograd_bytes;
        if (earlier) *earlier = planned;
    }
    planned->image_start = nn_min(planned->image_start, planned->weights_offset);
}

static void add_step(builder *build, const nn_node *node, nn_index_map packed) {
    nn_plan *plan = build->plan;
    uint32_t operands = node->input_count + node->output_count;
    size_t start = build->image_size;
    nn_planned_step *planned = &plan->steps[plan->step_count++];
    *planned = (nn_planned_step){node->step,
                                 node->label,
                                 nn_graph_keep(&build->graph, NULL, operands * sizeof(nn_place)),
                                 node->input_count,
                                 node->output_count,
                                 node->outputs[0]->tensor,
                                 .image_start = start};
    for (uint32_t i = 0; i < operands; i++) {
        nn_value *value = node->inputs[i];
        if (is_read_from_image(node, i)) {
            planned->places[i] = place_constant(build, value);
            planned->image_start = nn_min(planned->image_start, planned->places[i].offset);
        } else if (!nn_is_constant(value) && !value->tensor.omitted) {
            planned->places[i] = nn_place_of(value);
        }
    }
    if (node->step.weight_bytes) place_weights(build, planned, packed);
    planned->image_end = build->image_size;
    planned->own_weight_bytes = build->image_size - start;
    plan->most_operands = (uint32_t)nn_max(plan->most_operands, operands);
    plan->scratch_bytes =
        nn_max(plan->scratch_bytes, nn_round_up(node->step.scratch_bytes, NN_ALIGNMENT));
    plan->thread_scratch_bytes = nn_max(plan->thread_scratch_bytes,
                                        nn_round_up(node->step.thread_scratch_bytes, NN_ALIGNMENT));
    nn_sources_note(&build->graph, &build->sources, node->step.kernel,
                    strlen(node->step.kernel) + 1);
    nn_sources_note(&build->graph, &build->sources, &build->image_size, sizeof build->image_size);
}

static void add_steps(builder *build) {
    nn_plan *plan = build->plan;
    size_t count = 0;
    for (const nn_node *node = build->graph.first; node; node = node->next) count++;
    plan->steps = nn_graph_keep(&build->graph, NULL, count * sizeof *plan->steps);
    nn_index_map packed = nn_index_map_create(&build->graph, count);
    for (const nn_node *node = build->graph.first; node; node = node->next)
        add_step(build, node, packed);
    for (size_t i = count; i-- > 1;)
        plan->steps[i - 1].image_start =
            nn_min(plan->steps[i - 1].image_start, plan->steps[i].image_start);
}

static int fill_image(void *context, void *image, nn_error *error) {
    const builder *build = context;
    const nn_planned_step *planned = build->plan->steps;
    size_t filled = 0;
    for (const nn_node *node = build->graph.first; node; node = node->next, planned++) {
        NN_TRY(nn_control_check(build->graph.control, error));
        for (uint32_t i = 0; i < node->input_count; i++) {
            const nn_tensor *input = &node->inputs[i]->tensor;
            if (is_read_from_image(node, i) && planned->places[i].offset >= filled)
                memcpy((char *)image + planned->places[i].offset, input->data,
                       nn_tensor_bytes(input));
        }
        if (planned->step.pack && planned->step.weight_bytes)
            planned->step.pack(node, (char *)image + planned->weights_offset);
        filled = planned->image_end;
    }
    return 0;
}

static int acquire_image(builder *build, const nn_planner *planner) {
    nn_plan *plan = build->plan;
    const nn_target *target = &build->graph.target;
    if (!build->image_size) return 0;
    const char *isa = target->kernels ? target->kernels->name : "reference";
    uint32_t choices[] = {target->threads, target->precision, target->relaxed, target->low_power};
    nn_sources_note(&build->graph, &build->sources, choices, sizeof choices);
    nn_sources_note(&build->graph, &build->sources, isa, strlen(isa));
    NN_TRY(nn_allowance_take(planner->allowance, build->image_size, build->graph.error));
    plan->weight_bytes = build->image_size;
    nn_weight_recipe recipe = {
        build->image_size,       build->sources.items, build->sources.count, fill_image, build,
        planner->cache_directory};
    return nn_weights_acquire(planner->store, &recipe, &plan->image, &plan->origin,
                              build->graph.error);
}

static int build_plan(builder *build, const nn_planner *planner, const nn_model *model,
                      const nn_stage *stage, const nn_tensor *inputs) {
    nn_graph *graph = &build->graph;
    nn_plan *plan = build->plan;
    if (setjmp(graph->unwind)) return graph->error->code;
    plan->outputs = nn_graph_keep(graph, NULL, stage->output_count * sizeof *plan->outputs);
    nn_resolve_stage(graph, model, stage, inputs, plan->outputs, &build->sources);
    if (graph->target.kernels) nn_optimize(graph);
    for (nn_node *node = graph->first; node; node = node->next) nn_lower_node(graph, node);
    plan->arena = nn_assign_storage(graph);
    add_steps(build);
    return acquire_image(build, planner);
}

int nn_plan_create(const nn_planner *planner, const nn_model *model, const nn_stage *stage,
                   const nn_tensor *inputs, const nn_control *control, nn_plan *plan,
                   nn_error *error) {
    *plan = (nn_plan){.memory = {planner->allowance}};
    builder build = {.graph = {.target = planner->target,
                               .memory = {planner->allowance},
                               .glances = {planner->allowance},
                               .plan_memory = &plan->memory,
                               .control = control,
                               .error = error},
                     .plan = plan};
    build.graph.target.relaxed = model->relaxed;
    int result = build_plan(&build, planner, model, stage, inputs);
    nn_scratch_free(&build.graph.memory);
    nn_scratch_free(&build.graph.glances);
    if (result) nn_plan_destroy(plan);
    return result;
}

void nn_plan_destroy(nn_plan *plan) {
    if (plan->image) nn_weights_release(plan->image);
    nn_allowance_return(plan->memory.allowance, plan->weight_bytes);
    nn_scratch_free(&plan->memory);
}
