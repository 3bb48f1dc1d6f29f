/* Removes what exporters leave that does nothing. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/walk.h"

static bool has_type_of(const nn_value *a, const nn_value *b) {
    return nn_same_element_type(&a->tensor, &b->tensor) && !a->tensor.channels;
}

static bool is_all_ones(const nn_value *value) {
    size_t count = value->tensor.data ? nn_element_count(&value->tensor) : 0, ones = 0;
    while (ones < count && count <= 4096 && nn_load(&value->tensor, ones) == 1) ones++;
    return count && ones == count;
}

/* The input that has the bytes of the node's result, or NULL. */
static nn_value *unchanged_input(const nn_node *node) {
    const nn_value *output = node->outputs[0];
    nn_value *input = node->inputs[0];
    int32_t code = node->definition->code;
    bool multiplies = (code == ANEURALNETWORKS_MUL || code == ANEURALNETWORKS_DIV) &&
                      nn_type(output->tensor.type)->is_float && !nn_node_clamps(node);
    if (multiplies && code == ANEURALNETWORKS_MUL && is_all_ones(input))
        input = node->inputs[1];
    else if (multiplies ? !is_all_ones(node->inputs[1])
                        : code != NNAPID_BROADCAST_TO && code != ANEURALNETWORKS_SLICE &&
                              code != ANEURALNETWORKS_PAD && code != ANEURALNETWORKS_PAD_V2 &&
                              code != ANEURALNETWORKS_TILE &&
                              (code != ANEURALNETWORKS_CAST || input->tensor.type == NN_BOOL8))
        return NULL;
    bool keeps_all = nn_element_count(&input->tensor) == nn_element_count(&output->tensor);
    return keeps_all && has_type_of(input, output) ? input : NULL;
}

/* An element-wise operation on two tensors broadcasts by itself. */
static void skip_broadcasts(nn_node *node) {
    if (!node->definition->is_elementwise || node->input_count < 2) return;
    for (uint32_t i = 0; i < 2; i++) {
        const nn_node *widening = node->inputs[i]->producer;
        const nn_tensor *other = &node->inputs[!i]->tensor;
        nn_shape joined;
        if (nn_node_is(widening, NNAPID_BROADCAST_TO) && nn_type(other->type)->is_tensor &&
            !other->omitted &&
            nn_broadcast_shapes(&widening->inputs[0]->tensor.shape, &other->shape, &joined) &&
            nn_shape_equal(&joined, &node->outputs[0]->tensor.shape))
            nn_node_set_input(node, i, widening->inputs[0]);
    }
}

void nn_simplify(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_node_skip_copies(node);
        if (!node->definition || !node->input_count || nn_has_empty_tensor(node)) continue;
        skip_broadcasts(node);
        nn_value *input = unchanged_input(node);
        if (input) nn_replace((nn_cursor){graph, node}, input);
    }
    graph->has_changed = true;
}
