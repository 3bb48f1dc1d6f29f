/* Joins x * LOGISTIC(x), the activation of EfficientNet and YOLO, into one step. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"

void nn_fuse_swish(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_MUL) || nn_has_empty_tensor(node) ||
            (node->outputs[0]->tensor.type != NN_F32 && node->outputs[0]->tensor.type != NN_F16))
            continue;
        if (nn_node_clamps(node)) continue;
        for (int i = 0; i < 2; i++) {
            nn_value *x = node->inputs[i], *gate = node->inputs[!i];
            if (!nn_node_is(gate->producer, ANEURALNETWORKS_LOGISTIC) || !nn_only_reader(gate) ||
                gate->producer->inputs[0] != x)
                continue;
            nn_graph_add_fused(graph, node, "LOGISTIC+MUL", (nn_fusion){NN_FUSED_SWISH}, &x, 1,
                               node->outputs, 1);
            nn_graph_remove(graph, node);
            break;
        }
    }
}
