/* Converters let a mean drop its axes, work on it, and reshape the results to get the axes back.
 * This makes the same results with their axes all along, as normalizations are recognized.
 *
 * Each value that might be wanted so gets a twin. Those that no RESHAPE asks for are dead code. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"

enum { MOST_INPUTS = 3 };

static nn_value *mean_with_axes(nn_cursor at) {
    nn_value *input = at.node->inputs[0], *output = at.node->outputs[0];
    if (output->tensor.shape.rank == input->tensor.shape.rank) return NULL;
    return NN_EMIT(at, ANEURALNETWORKS_MEAN, output, input, at.node->inputs[1],
                   nn_graph_int(at.graph, 1));
}

/* Every operand must be a single number, or have a twin of one shape. */
static nn_value *on_twins(nn_cursor at) {
    const nn_node *node = at.node;
    nn_value *inputs[MOST_INPUTS], *twin = NULL;
    if (!node->definition->is_elementwise || node->input_count > MOST_INPUTS) return NULL;
    for (uint32_t i = 0; i < node->input_count; i++) {
        nn_value *input = node->inputs[i];
        inputs[i] = input->twin ? input->twin : input;
        if (!input->twin && nn_element_count(&input->tensor) == 1) continue;
        if (!input->twin ||
            (twin && !nn_shape_equal(&twin->tensor.shape, &input->twin->tensor.shape)))
            return NULL;
        twin = input->twin;
    }
    if (!twin || nn_element_count(&twin->tensor) != nn_element_count(&node->outputs[0]->tensor))
        return NULL;
    return nn_emit(at, node->definition->code, node->outputs[0], inputs, node->input_count);
}

void nn_keep_mean_axes(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_value *output = node->outputs[0];
        nn_cursor at = {graph, node};
        if ((output->tensor.type != NN_F32 && output->tensor.type != NN_F16) ||
            nn_has_empty_tensor(node))
            continue;
        if (nn_node_is_view(node)) {
            nn_value *twin = node->inputs[0]->twin;
            if (twin && nn_shape_equal(&twin->tensor.shape, &output->tensor.shape))
                nn_replace(at, twin);
        } else if (node->definition) {
            output->twin =
                nn_node_is(node, ANEURALNETWORKS_MEAN) ? mean_with_axes(at) : on_twins(at);
        }
    }
}
