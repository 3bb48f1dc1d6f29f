/* Moves RELU, RELU1 and RELU6, or a CLAMP that equals one, into the "activation" operand of the
 * operation before them. */
#include "runtime/compiler/passes/passes.h"

static double bound_of(const nn_node *clamp, const char *name, double otherwise) {
    const nn_value *bound = nn_node_input(clamp, name);
    return bound ? nn_load(&bound->tensor, 0) : otherwise;
}

static int32_t fuse_code_of(const nn_node *node) {
    if (nn_node_is(node, ANEURALNETWORKS_RELU)) return ANEURALNETWORKS_FUSED_RELU;
    if (nn_node_is(node, ANEURALNETWORKS_RELU1)) return ANEURALNETWORKS_FUSED_RELU1;
    if (nn_node_is(node, ANEURALNETWORKS_RELU6)) return ANEURALNETWORKS_FUSED_RELU6;
    if (!nn_node_is(node, NNAPID_CLAMP)) return ANEURALNETWORKS_FUSED_NONE;
    for (int32_t code = ANEURALNETWORKS_FUSED_RELU; code <= ANEURALNETWORKS_FUSED_RELU6; code++) {
        nn_range range = nn_activation_range(code);
        if (bound_of(node, "low", -INFINITY) == range.lowest &&
            bound_of(node, "high", INFINITY) == range.highest)
            return code;
    }
    return ANEURALNETWORKS_FUSED_NONE;
}

int32_t nn_fusable_activation(const nn_node *node, nn_range *range) {
    int32_t code = fuse_code_of(node);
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
