/* Moves a multiplication by a positive constant into the beta of the SOFTMAX after it, as attention
 * has them. */
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/softmax.h"

static bool is_positive_number(const nn_value *value) {
    const nn_tensor *tensor = &value->tensor;
    return tensor->data && nn_element_count(tensor) == 1 && nn_load(tensor, 0) > 0;
}

void nn_fuse_softmax_scale(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_MUL) || node->outputs[0]->tensor.type != NN_F32)
            continue;
        nn_node *softmax = nn_only_reader(node->outputs[0]);
        bool is_first = is_positive_number(node->inputs[0]);
        nn_value *factor = node->inputs[!is_first], *logits = node->inputs[is_first];
        if (!nn_node_is(softmax, ANEURALNETWORKS_SOFTMAX) || !is_positive_number(factor) ||
            !nn_shape_equal(&logits->tensor.shape, &node->outputs[0]->tensor.shape) ||
            nn_node_clamps(node))
            continue;
        nn_call call = nn_node_glance(graph, softmax);
        nn_softmax read;
        nn_graph_require(graph, nn_read_softmax(&call, &read));
        float beta = (float)(read.beta * nn_load(&factor->tensor, 0));
        if (!isnormal(beta)) continue;
        nn_node_set_input(softmax, 0, logits);
        nn_node_set_input(softmax, NN_SOFTMAX_BETA, nn_graph_float(graph, beta));
        softmax->label = "MUL+SOFTMAX";
        nn_graph_remove(graph, node);
    }
}
