#include "runtime/compiler/graph.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "runtime/model/signature.h"
#include "runtime/ops/table.h"

void nn_graph_require(nn_graph *graph, int result) {
    if (result) longjmp(graph->unwind, 1);
}

static void *take(nn_graph *graph, nn_scratch_pool *pool, size_t count, size_t element_size) {
    void *room = nn_scratch_take(pool, count, element_size, graph->error);
    if (!room) longjmp(graph->unwind, 1);
    return room;
}

void *nn_graph_allocate(nn_graph *graph, size_t count, size_t element_size) {
    return take(graph, &graph->memory, count, element_size);
}

void *nn_graph_keep(nn_graph *graph, const void *contents, size_t size) {
    void *room = take(graph, graph->plan_memory, size, 1);
    return contents ? memcpy(room, contents, size) : room;
}

const char *nn_graph_text(nn_graph *graph, const char *format, ...) {
    char text[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return nn_graph_keep(graph, text, strlen(text) + 1);
}

nn_value *nn_graph_value(nn_graph *graph, const nn_tensor *like) {
    nn_value *value = nn_graph_allocate(graph, 1, sizeof *value);
    value->tensor = *like;
    value->tensor.data = NULL;
    return value;
}

nn_value *nn_graph_constant(nn_graph *graph, int32_t type, nn_shape shape, const void *data) {
    nn_value *value = nn_graph_value(graph, &(nn_tensor){type, shape});
    size_t bytes = nn_tensor_bytes(&value->tensor);
    value->tensor.data = memcpy(nn_graph_allocate(graph, bytes, 1), data, bytes);
    return value;
}

nn_value *nn_graph_int(nn_graph *graph, int32_t value) {
    return nn_graph_constant(graph, NN_SCALAR_I32, (nn_shape){0}, &value);
}

void nn_node_set_input(nn_node *node, uint32_t index, nn_value *value) {
    nn_value *old = node->inputs[index];
    if (old) old->reader_count--, old->reader_sum -= (uintptr_t)node;
    if (value) value->reader_count++, value->reader_sum += (uintptr_t)node;
    node->inputs[index] = value;
}

void nn_node_set_output(nn_node *node, uint32_t index, nn_value *value) {
    node->outputs[index] = value;
    value->producer = node;
}

nn_node *nn_graph_add_fused(nn_graph *graph, nn_node *before, const char *label, nn_fusion fusion,
                            nn_value *const *inputs, uint32_t input_count, nn_value *const *outputs,
                            uint32_t output_count) {
    size_t operands = (size_t)input_count + output_count;
    nn_node *node = nn_graph_allocate(graph, 1, sizeof *node + operands * sizeof(nn_value *));
    *node = (nn_node){.previous = before ? before->previous : graph->last,
                      .next = before,
                      .inputs = (nn_value **)(node + 1),
                      .outputs = (nn_value **)(node + 1) + input_count,
                      .input_count = input_count,
                      .output_count = output_count,
                      .label = label,
                      .fusion = fusion};
    graph->has_changed = true;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(node->next ? &node->next->previous : &graph->last) = node;
    for (uint32_t i = 0; i < input_count; i++) nn_node_set_input(node, i, inputs[i]);
    for (uint32_t i = 0; i < output_count; i++) nn_node_set_output(node, i, outputs[i]);
    return node;
}

nn_node *nn_graph_add_copy(nn_graph *graph, nn_node *before, nn_value *input, nn_value *output) {
    return nn_graph_add_fused(graph, before, "RESHAPE", (nn_fusion){NN_FUSED_VIEW}, &input, 1,
                              &output, 1);
}

static bool are_alike(const nn_tensor *a, const nn_tensor *b) {
    return nn_same_element_type(a, b) && a->channels == b->channels &&
           nn_shape_equal(&a->shape, &b->shape);
}

void nn_node_skip_copies(nn_node *node) {
    enum { MOST_SKIPPED = 4 }; /* Passes go forward, so longer chains have been shortened. */
    for (uint32_t i = 0; i < node->input_count; i++) {
        nn_value *value = node->inputs[i];
        nn_value *source = value;
        for (int step = 0; step < MOST_SKIPPED && nn_node_is_view(source->producer); step++) {
            source = source->producer->inputs[0];
            if (nn_is_constant(source) || source->tensor.type != value->tensor.type) break;
            if (nn_node_is_view(node) || are_alike(&source->tensor, &value->tensor))
                nn_node_set_input(node, i, source);
        }
    }
}

nn_node *nn_graph_add(nn_graph *graph, nn_node *before, int32_t code, nn_value *const *inputs,
                      uint32_t input_count, nn_value *output) {
    const nn_definition *definition = nn_find_operation(code);
    nn_node *node = nn_graph_add_fused(graph, before, definition->name, (nn_fusion){0}, inputs,
                                       input_count, &output, 1);
    node->definition = definition;
    nn_call call = nn_node_glance(graph, node);
    nn_graph_require(graph, nn_match_signature(&call));
    node->form = call.form;
    return node;
}

void nn_graph_remove(nn_graph *graph, nn_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++) nn_node_set_input(node, i, NULL);
    graph->has_changed = true;
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
}

void nn_graph_absorb(nn_graph *graph, nn_node *node, nn_node *reader) {
    node->label = nn_graph_text(graph, "%s+%s", node->label, reader->label);
    nn_node_set_output(node, 0, reader->outputs[0]);
    nn_graph_remove(graph, reader);
}

bool nn_node_is_used(const nn_node *node) {
    for (uint32_t i = 0; i < node->output_count; i++) {
        const nn_value *output = node->outputs[i];
        if (output->producer == node && (output->reader_count || output->is_output)) return true;
    }
    return false;
}

void nn_graph_tidy(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) nn_node_skip_copies(node);
    for (nn_node *node = graph->last; node; node = node->previous) {
        /* The outputs follow the inputs. */
        for (uint32_t i = 0; i < node->input_count + node->output_count; i++)
            node->inputs[i]->twin = NULL;
        if (!nn_node_is_used(node)) nn_graph_remove(graph, node);
    }
    graph->has_changed = false;
}

static nn_call call_in(nn_graph *graph, nn_scratch_pool *pool, const nn_node *node) {
    uint32_t inputs = node->input_count, outputs = node->output_count;
    nn_tensor *tensors = take(graph, pool, (size_t)inputs + outputs, sizeof *tensors);
    for (uint32_t i = 0; i < inputs; i++) tensors[i] = node->inputs[i]->tensor;
    for (uint32_t i = 0; i < outputs; i++) tensors[inputs + i] = node->outputs[i]->tensor;
    return (nn_call){node->definition, node->form, tensors,      tensors + inputs, inputs,
                     outputs,          true,       graph->error, graph->control};
}

nn_call nn_node_call(nn_graph *graph, const nn_node *node) {
    return call_in(graph, &graph->memory, node);
}

nn_call nn_node_glance(nn_graph *graph, const nn_node *node) {
    nn_scratch_reset(&graph->glances);
    return call_in(graph, &graph->glances, node);
}

int nn_node_input_index(const nn_node *node, const char *name) {
    if (!node->definition) return -1;
    return nn_input_index(&(nn_call){.form = node->form, .input_count = node->input_count}, name);
}

nn_value *nn_node_input(const nn_node *node, const char *name) {
    int index = nn_node_input_index(node, name);
    return index < 0 || node->inputs[index]->tensor.omitted ? NULL : node->inputs[index];
}

uint32_t nn_node_input_flags(const nn_node *node, uint32_t index) {
    if (!node->definition) return 0;
    return nn_input_rule(&(nn_call){.form = node->form, .input_count = node->input_count}, index)
        ->flags;
}

int nn_node_find_role(const nn_node *node, uint32_t roles) {
    if (!node->definition) return -1;
    const nn_operand_rules *rules = &node->form->inputs;
    for (uint32_t i = 0; i < rules->count; i++)
        if (rules->items[i].flags & roles) return nn_node_input_index(node, rules->items[i].name);
    return -1;
}

bool nn_node_clamps(const nn_node *node) {
    int index = nn_node_find_role(node, NN_ACTIVATION);
    return index >= 0 &&
           *(const int32_t *)node->inputs[index]->tensor.data != ANEURALNETWORKS_FUSED_NONE;
}
