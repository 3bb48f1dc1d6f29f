/* Moves RELU, RELU1 and RELU6 into the "activation" operand of the operation before them. */
#include "runtime/compiler/passes/passes.h"

int32_t nn_fusable_activation(const nn_node *node, nn_range *range) {
    int32_t code = nn_node_is(node, ANEURALNETWORKS_RELU)    ? ANEURALNETWORKS_FUSED_RELU
                   : nn_node_is(node, ANEURALNETWORKS_RELU1) ? ANEURALNETWORKS_FUSED_RELU1
                   : nn_node_is(node, ANEURALNETWORKS_RELU6) ? ANEURALNETWORKS_FUSED_RELU6
                                                             : ANEURALNETWORKS_FUSED_NONE;
    if (code == ANEURALNETWORKS_FUSED_NONE) return code;
    const nn_tensor *input = &node->inputs[0]->tensor, *output = &node->outputs[0]->tensor;
    const nn_type_traits *type = nn_type(input->type);
    *range = nn_activation_range(code);
    bool only_clamps = input->type == output->type && input->scale == output->scale &&
                       input->zero_point == output->zero_point;
    return only_clamps && (type->is_float || type->is_quantized) ? code
                                                                 : ANEURALNETWORKS_FUSED_NONE;
}

void nn_fuse_activations(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        int activation = nn_node_find_role(node, NN_ACTIVATION);
        if (activation < 0 || nn_node_clamps(node)) continue;
        nn_node *reader = nn_only_reader(node->outputs[0]);
        nn_range range;
        int32_t code = nn_fusable_activation(reader, &range);
        if (code == ANEURALNETWORKS_FUSED_NONE) continue;
        nn_node_set_input(node, (uint32_t)activation, nn_graph_int(graph, code));
        nn_graph_absorb(graph, node, reader);
    }
}
