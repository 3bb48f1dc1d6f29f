/* Turns each chain of element-wise operations from one tensor of bytes to another into a table,
 * which the reference code fills. A value's twin holds its results for all 256 bytes, and the
 * twin's twin is the tensor that those bytes come from. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/unary.h"

static bool is_of_bytes(const nn_value *value) {
    return nn_type(value->tensor.type)->size == 1;
}

static bool varies(const nn_value *value) {
    return !nn_is_constant(value) && !value->tensor.omitted;
}

/* The one tensor of bytes that the node's result is a function of, or NULL. */
static nn_value *source_of(const nn_node *node) {
    nn_value *source = NULL;
    if (!node->definition || !node->definition->is_elementwise || nn_has_empty_tensor(node) ||
        node->outputs[0]->tensor.channels)
        return NULL;
    for (uint32_t i = 0; i < node->input_count; i++) {
        nn_value *input = node->inputs[i];
        if (!varies(input)) {
            if (nn_element_count(&input->tensor) > 1) return NULL;
            continue;
        }
        nn_value *own = input->twin ? input->twin->twin : input;
        if (!is_of_bytes(own) || !nn_type(own->tensor.type)->is_tensor || own->tensor.channels ||
            (source && own != source))
            return NULL;
        source = own;
    }
    return source;
}

static nn_value *tabulate(nn_graph *graph, const nn_node *node) {
    uint8_t every_byte[NN_TABLE_ENTRIES];
    for (size_t i = 0; i < sizeof every_byte; i++) every_byte[i] = (uint8_t)i;
    nn_value *results = nn_graph_value(graph, &node->outputs[0]->tensor);
    results->tensor.shape = (nn_shape){1, {NN_TABLE_ENTRIES}};
    results->tensor.data =
        nn_graph_allocate(graph, NN_TABLE_ENTRIES, nn_type(results->tensor.type)->size);
    nn_call call = nn_node_call(graph, node);
    for (uint32_t i = 0; i < node->input_count; i++) {
        const nn_value *input = node->inputs[i];
        nn_tensor *operand = (nn_tensor *)&call.inputs[i];
        if (operand->shape.rank) operand->shape = (nn_shape){1, {1}};
        if (!varies(input)) continue;
        operand->shape = results->tensor.shape;
        operand->data = input->twin ? input->twin->tensor.data : every_byte;
    }
    call.outputs[0] = results->tensor;
    nn_graph_require(graph, nn_compute_reference(&call));
    return results;
}

/* A label names the operation before, so far as that is short. */
static const char *chain_label(nn_graph *graph, const nn_node *node) {
    for (uint32_t i = 0; i < node->input_count; i++)
        if (node->inputs[i]->twin)
            return nn_graph_text(graph, "%.40s+%s", node->inputs[i]->producer->label, node->label);
    return node->label;
}

void nn_make_tables(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_value *source = source_of(node), *output = node->outputs[0];
        if (!source) continue;
        output->twin = tabulate(graph, node);
        output->twin->twin = source;
        graph->has_changed = true;
        if (!is_of_bytes(output)) continue;
        nn_graph_add_fused(graph, node, chain_label(graph, node),
                           (nn_fusion){NN_FUSED_TABLE, .table = output->twin->tensor.data}, &source,
                           1, &output, 1);
        nn_graph_remove(graph, node);
    }
}
