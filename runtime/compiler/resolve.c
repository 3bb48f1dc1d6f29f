#include "runtime/compiler/resolve.h"

#include "runtime/compiler/constants.h"
#include "runtime/compiler/index_map.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/copy.h"

typedef struct resolver {
    nn_graph *graph;
    const nn_model *model;
    /* By operand index: an array if the stage uses much of the model, and otherwise a map. */
    nn_value **array;
    nn_index_map values;
    bool is_only_plan; /* No other shapes or parameters can come. */
} resolver;

static nn_value **place_of(const resolver *state, const uint32_t *operand) {
    if (state->array) return &state->array[*operand];
    return (nn_value **)nn_index_map_at(state->values, (nn_bytes){operand, sizeof *operand});
}

static nn_value *new_value(nn_graph *graph, const nn_tensor *tensor) {
    nn_value *value = nn_graph_value(graph, tensor);
    if (tensor->channels)
        value->tensor.channels = nn_channels_copy(
            tensor->channels, nn_graph_keep(graph, NULL, nn_channels_size(tensor->channels)));
    return value;
}

/* Ports are defined before they are read, so an operand not yet seen is a constant or a result. */
static nn_value *value_of(const resolver *state, const uint32_t *index) {
    const nn_operand *operand = &state->model->operands[*index];
    nn_value **place = place_of(state, index);
    if (*place) return *place;
    *place = new_value(state->graph, &operand->tensor);
    if (operand->tensor.data)
        nn_set_stored_constant(state->graph, *place, operand->tensor.data, operand->keeper);
    return *place;
}

/* What differs from plan to plan is worth folding only if that takes next to no time. */
static bool is_slight(const nn_node *node) {
    const size_t most_elements = 1024;
    for (uint32_t i = 0; i < node->input_count + node->output_count; i++)
        if (nn_element_count(&node->inputs[i]->tensor) > most_elements &&
            (i >= node->input_count || !(nn_node_input_flags(node, i) & NN_SHAPE_ONLY)))
            return false;
    return true;
}

static void fold(const resolver *state, nn_node *node, bool must_fold) {
    bool is_view = node->definition->is_view, follows_shapes = false;
    for (uint32_t i = 0; i < (is_view ? 1 : node->input_count) && !state->is_only_plan; i++)
        follows_shapes |= nn_is_constant(node->inputs[i]) ? node->inputs[i]->follows_shapes
                                                          : !node->inputs[i]->tensor.omitted;
    bool may_fold = state->graph->target.kernels && (!follows_shapes || is_view || is_slight(node));
    if (!(may_fold && nn_fold_constants(state->graph, node))) {
        if (!must_fold) return;
        nn_fold_now(state->graph, node);
    }
    for (uint32_t i = 0; i < node->output_count; i++)
        node->outputs[i]->follows_shapes = follows_shapes;
}

static nn_node *add_node(const resolver *state, const nn_operation *operation) {
    uint32_t inputs = operation->inputs.count, count = inputs + operation->outputs.count;
    const uint32_t *operands = operation->inputs.items;
    nn_value **values = nn_graph_allocate(state->graph, count, sizeof(nn_value *));
    for (uint32_t i = 0; i < count; i++) values[i] = value_of(state, &operands[i]);
    nn_node *node =
        nn_graph_add_fused(state->graph, NULL, operation->definition->name, (nn_fusion){0}, values,
                           inputs, values + inputs, count - inputs);
    node->definition = operation->definition;
    node->form = operation->form;
    return node;
}

static void resolve_operation(const resolver *state, nn_stage_operation entry) {
    nn_graph *graph = state->graph;
    nn_node *node = add_node(state, entry.operation);
    for (uint32_t i = 0; i < node->input_count; i++) {
        /* A long list of parameters may lie in a client's memory, so it is read only once. */
        nn_value *input = node->inputs[i];
        if (!input->constant || !(nn_node_input_flags(node, i) & NN_STEERS)) continue;
        nn_value *snapshot = nn_graph_value(graph, &input->tensor);
        snapshot->tensor.data = nn_graph_allocate(graph, nn_tensor_bytes(&input->tensor), 1);
        nn_write_constant(graph, input, snapshot->tensor.data);
        nn_node_set_input(node, i, snapshot);
    }
    nn_call call = nn_node_glance(graph, node);
    call.extended = state->model->extended;
    nn_graph_require(graph, nn_infer_call(&call));
    for (uint32_t i = 0; i < call.output_count; i++)
        node->outputs[i]->tensor.shape = call.outputs[i].shape;
    fold(state, node, entry.must_fold);
}

void nn_resolve_stage(nn_graph *graph, const nn_model *model, const nn_stage *stage,
                      const nn_tensor *inputs, nn_tensor *outputs) {
    size_t mentions = 0;
    for (uint32_t i = 0; i < stage->operation_count; i++)
        mentions += stage->operations[i].operation->inputs.count +
                    stage->operations[i].operation->outputs.count;
    resolver state = {graph, model, .is_only_plan = true};
    if (model->operand_count <= 4 * mentions)
        state.array = nn_graph_allocate(graph, model->operand_count, sizeof(nn_value *));
    else
        state.values = nn_index_map_create(graph, mentions);

    for (uint32_t i = 0; i < stage->input_count; i++) {
        const nn_port *port = &stage->inputs[i];
        nn_value *value = *place_of(&state, &port->operand) = new_value(graph, &inputs[i]);
        value->tensor.data = inputs[i].data;
        value->follows_shapes = nn_is_constant(value);
        value->is_input = !nn_is_constant(value) && !value->tensor.omitted;
        state.is_only_plan &=
            !port->steers && nn_shape_is_known(&model->operands[port->operand].tensor.shape);
        value->external_index = i;
    }
    for (uint32_t i = 0; i < stage->operation_count; i++) {
        nn_graph_require(graph, nn_control_check(graph->control, graph->error));
        resolve_operation(&state, stage->operations[i]);
    }
    for (uint32_t i = 0; i < stage->output_count; i++) {
        nn_value *value = value_of(&state, &stage->outputs[i].operand);
        if (nn_is_constant(value))
            value = nn_graph_add_copy(graph, NULL, value, nn_graph_value(graph, &value->tensor))
                        ->outputs[0];
        value->is_output = true;
        value->external_index = stage->input_count + i;
        outputs[i] = value->tensor;
    }
}
