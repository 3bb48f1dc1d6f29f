/* Moves RELU, RELU1 and RELU6, or a CLAMP that equals one, into the "activation" operand of the
 * operation before them. */
#include "runtime/compiler/passes/passes.h"
#include "runtime/ops/unary.h"

bool nn_clamp_range(nn_graph *graph, const nn_node *node, nn_range *range) {
    if (!nn_node_is(node, ANEURALNETWORKS_RELU) && !nn_node_is(node, ANEURALNETWORKS_RELU1) &&
        !nn_node_is(node, ANEURALNETWORKS_RELU6) && !nn_node_is(node, NNAPID_CLAMP))
        return false;
    nn_call call = nn_node_glance(graph, node);
    nn_unary clamp = nn_read_unary(&call);
    const nn_tensor *input = clamp.input, *output = clamp.output;
    bool keeps_steps = nn_is_quantized(input) && !nn_node_is(node, NNAPID_CLAMP) &&
                       nn_same_element_type(input, output);
    if (!(input->type == NN_F32 || input->type == NN_F16 || keeps_steps) ||
        !(clamp.lowest <= clamp.highest))
        return false;
    *range = (nn_range){(float)clamp.lowest, (float)clamp.highest};
    return true;
}

static int32_t fuse_code_of(nn_range range) {
    for (int32_t code = ANEURALNETWORKS_FUSED_RELU; code <= ANEURALNETWORKS_FUSED_RELU6; code++)
        if (nn_activation_range(code).lowest == range.lowest &&
            nn_activation_range(code).highest == range.highest)
            return code;
    return ANEURALNETWORKS_FUSED_NONE;
}

void nn_fuse_activations(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        int activation = nn_node_find_role(node, NN_ACTIVATION);
        if (activation < 0 || nn_node_clamps(node)) continue;
        nn_node *reader = nn_only_reader(node->outputs[0]);
        nn_range range;
        int32_t code = nn_clamp_range(graph, reader, &range) ? fuse_code_of(range)
                                                             : ANEURALNETWORKS_FUSED_NONE;
        if (code == ANEURALNETWORKS_FUSED_NONE) continue;
        nn_node_set_input(node, (uint32_t)activation, nn_graph_int(graph, code));
        nn_graph_absorb(graph, node, reader);
    }
}
