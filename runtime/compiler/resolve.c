#include "runtime/compiler/resolve.h"

#include <string.h>

#include "runtime/compiler/index_map.h"
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/steps/copy.h"
#include "runtime/compiler/widen.h"

/* Constants up to this size are copied, so that passes may rely on their values staying put. */
enum { SMALL_CONSTANT = 128 };

typedef struct resolver {
    nn_graph *graph;
    const nn_model *model;
    nn_index_map values; /* By operand index. */
    nn_sources *sources;
} resolver;

static void *grown(nn_graph *graph, const void *old, size_t used, size_t size) {
    void *room = nn_graph_allocate(graph, size, 1);
    return used ? memcpy(room, old, used) : room;
}

static void add_source(nn_graph *graph, nn_sources *sources, nn_bytes bytes) {
    if (sources->count == sources->capacity) {
        sources->capacity = 2 * sources->capacity + 16;
        sources->items = grown(graph, sources->items, sources->count * sizeof bytes,
                               sources->capacity * sizeof bytes);
    }
    sources->items[sources->count++] = bytes;
}

void nn_sources_note(nn_graph *graph, nn_sources *sources, const void *data, size_t length) {
    if (!sources->count) add_source(graph, sources, (nn_bytes){0});
    nn_bytes *description = &sources->items[0];
    if (description->length + length >= sources->description_capacity) {
        sources->description_capacity = 2 * (description->length + length) + 1024;
        description->data =
            grown(graph, description->data, description->length, sources->description_capacity);
    }
    memcpy((char *)description->data + description->length, data, length);
    description->length += length;
}

static void note_tensor(const resolver *state, const nn_tensor *tensor) {
    const nn_channel_quantization *channels = tensor->channels;
    uint32_t facts[] = {(uint32_t)tensor->type, (uint32_t)tensor->zero_point, tensor->shape.rank,
                        tensor->omitted | (tensor->data ? 2U : 0) |
                            (channels ? channels->axis + 1 : 0) << 2};
    nn_sources_note(state->graph, state->sources, facts, sizeof facts);
    nn_sources_note(state->graph, state->sources, &tensor->scale, sizeof tensor->scale);
    nn_sources_note(state->graph, state->sources, tensor->shape.dims,
                    tensor->shape.rank * sizeof(uint32_t));
    if (channels) {
        add_source(state->graph, state->sources,
                   (nn_bytes){channels->scales, channels->count * sizeof(float)});
        add_source(state->graph, state->sources,
                   (nn_bytes){channels->zero_points, channels->count * sizeof(int32_t)});
    }
    if (!tensor->data) return;
    nn_bytes value = {tensor->data, nn_tensor_bytes(tensor)};
    if (value.length <= SMALL_CONSTANT)
        nn_sources_note(state->graph, state->sources, value.data, value.length);
    else
        add_source(state->graph, state->sources, value);
}

static void make_private(nn_graph *graph, nn_tensor *tensor) {
    size_t bytes = nn_tensor_bytes(tensor);
    tensor->data = grown(graph, tensor->data, bytes, bytes);
}

static nn_value *define(const resolver *state, const uint32_t *operand, const nn_tensor *tensor) {
    nn_graph *graph = state->graph;
    nn_value *value = nn_graph_value(graph, tensor);
    if (tensor->channels)
        value->tensor.channels = nn_channels_copy(
            tensor->channels, nn_graph_keep(graph, NULL, nn_channels_size(tensor->channels)));
    value->tensor.data = tensor->data;
    if (tensor->data && (nn_tensor_bytes(tensor) <= SMALL_CONSTANT ||
                         (uintptr_t)tensor->data % nn_type(tensor->type)->size))
        make_private(graph, &value->tensor);
    note_tensor(state, &value->tensor);
    *nn_index_map_at(state->values, (nn_bytes){operand, sizeof *operand}) = value;
    return value;
}

/* Ports and results are defined before they are read, so an operand not yet seen is a constant. */
static nn_value *value_of(const resolver *state, const uint32_t *operand) {
    nn_value *value = *nn_index_map_at(state->values, (nn_bytes){operand, sizeof *operand});
    return value ? value : define(state, operand, &state->model->operands[*operand].tensor);
}

/* Folding that multiplies a constant's size would only move work from the CPU to memory. */
static bool is_worth_folding(const nn_call *call) {
    if (!nn_can_fold(call)) return false;
    size_t read = 0, written = 0;
    for (uint32_t i = 0; i < call->input_count; i++)
        if (call->inputs[i].data) read += nn_tensor_bytes(&call->inputs[i]);
    for (uint32_t i = 0; i < call->output_count; i++) written += nn_tensor_bytes(&call->outputs[i]);
    return written <= 4 * read + (64 << 10);
}

static void fold(nn_graph *graph, nn_node *node, nn_call *call) {
    for (uint32_t i = 0; i < call->output_count; i++)
        call->outputs[i].data = nn_graph_allocate(graph, nn_tensor_bytes(&call->outputs[i]), 1);
    nn_scratch_pool scratch = {graph->memory.allowance};
    call->scratch = &scratch;
    int result = nn_widen_constant(graph, call) ? 0 : nn_compute_reference(call);
    nn_scratch_free(&scratch);
    nn_graph_require(graph, result);
    for (uint32_t i = 0; i < call->output_count; i++) {
        node->outputs[i]->tensor.data = call->outputs[i].data;
        node->outputs[i]->producer = NULL;
    }
    nn_graph_remove(graph, node);
}

static nn_node *add_node(const resolver *state, const nn_operation *operation) {
    uint32_t inputs = operation->inputs.count, count = inputs + operation->outputs.count;
    const uint32_t *operands = operation->inputs.items;
    nn_value **values = nn_graph_allocate(state->graph, count, sizeof(nn_value *));
    for (uint32_t i = 0; i < count; i++) values[i] = value_of(state, &operands[i]);
    uint32_t facts[] = {(uint32_t)operation->definition->code, inputs, count};
    nn_sources_note(state->graph, state->sources, facts, sizeof facts);
    nn_sources_note(state->graph, state->sources, operands, count * sizeof *operands);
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
    nn_call call = nn_node_glance(graph, node);
    call.extended = state->model->extended;
    for (uint32_t i = 0; i < call.input_count; i++) {
        /* A long list of parameters may lie in a client's memory, so it is read only once. */
        nn_tensor *input = &node->inputs[i]->tensor;
        if (!nn_input_steers(&call, i) || !input->data || nn_tensor_bytes(input) <= SMALL_CONSTANT)
            continue;
        nn_value *snapshot = nn_graph_value(graph, input);
        snapshot->tensor.data = input->data;
        make_private(graph, &snapshot->tensor);
        nn_node_set_input(node, i, snapshot);
        ((nn_tensor *)call.inputs)[i] = snapshot->tensor;
    }
    nn_graph_require(graph, nn_infer_call(&call));
    for (uint32_t i = 0; i < call.output_count; i++)
        node->outputs[i]->tensor.shape = call.outputs[i].shape;
    if (entry.must_fold || (graph->target.kernels && is_worth_folding(&call)))
        fold(graph, node, &call);
}

void nn_resolve_stage(nn_graph *graph, const nn_model *model, const nn_stage *stage,
                      const nn_tensor *inputs, nn_tensor *outputs, nn_sources *sources) {
    size_t mentions = 0;
    for (uint32_t i = 0; i < stage->operation_count; i++)
        mentions += stage->operations[i].operation->inputs.count +
                    stage->operations[i].operation->outputs.count;
    resolver state = {graph, model,
                      nn_index_map_create(graph, nn_min(mentions, model->operand_count)), sources};

    for (uint32_t i = 0; i < stage->input_count; i++) {
        nn_value *value = define(&state, &stage->inputs[i].operand, &inputs[i]);
        value->is_input = !nn_is_constant(value) && !value->tensor.omitted;
        value->external_index = i;
    }
    for (uint32_t i = 0; i < stage->operation_count; i++) {
        nn_graph_require(graph, nn_control_check(graph->control, graph->error));
        resolve_operation(&state, stage->operations[i]);
    }
    for (uint32_t i = 0; i < stage->output_count; i++) {
        nn_value *value = value_of(&state, &stage->outputs[i].operand);
        nn_sources_note(graph, sources, &stage->outputs[i].operand, sizeof(uint32_t));
        if (nn_is_constant(value))
            value = nn_graph_add_copy(graph, NULL, value, nn_graph_value(graph, &value->tensor))
                        ->outputs[0];
        value->is_output = true;
        value->external_index = stage->input_count + i;
        outputs[i] = value->tensor;
    }
}
