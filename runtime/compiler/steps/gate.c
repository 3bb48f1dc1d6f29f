/* Makes activation(x) * y, the gated unit of a transformer's feed-forward layer, one step. */
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/steps/math_step.h"
#include "runtime/ops/unary.h"

typedef struct gate_step {
    nn_math_step base;
    nn_unary_parameters activation;
    nn_binary_parameters product;
} gate_step;

static void run_gate(const nn_step_run *run, size_t index, void *scratch) {
    (void)scratch;
    const gate_step *step = run->parameters;
    const nn_format *format = &step->activation.format;
    nn_tile tile = nn_tile_of(&step->base.tiling, index);
    _Alignas(NN_ALIGNMENT) float piece[512];
    for (size_t at = tile.first_column, end = at + tile.columns; at < end; at += NN_COUNT(piece)) {
        size_t count = nn_min(NN_COUNT(piece), end - at);
        step->base.kernels->unary(&step->activation, count,
                                  nn_element_address(format, run->inputs[0], at), piece);
        step->base.kernels->binary(
            &step->product, 1, count, (nn_binary_source){piece},
            (nn_binary_source){nn_element_address(format, run->inputs[1], at)},
            nn_element_address(format, run->outputs[0], at));
    }
}

static bool lower_gate(nn_graph *graph, nn_node *node) {
    const nn_tensor *output = &node->outputs[0]->tensor;
    nn_format format = nn_plain_format(output->type == NN_F32 ? NN_STORED_F32 : NN_STORED_F16);
    gate_step step = {.base.tiling = nn_plan_tiles(graph, 1, nn_element_count(output),
                                                   NN_CUT_ELEMENTS, NN_COSTLY_ELEMENT_NS),
                      .activation = {node->fusion.gate, format},
                      .product = {NN_BINARY_MULTIPLY, format, format, format}};
    nn_set_math_step(graph, node, "gate", format.storage, &step, sizeof step, run_gate);
    node->step.overwritable_inputs = 3;
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_GATE, lower_gate);

static bool is_activation(nn_graph *graph, const nn_node *node, int *function) {
    *function = nn_node_is(node, ANEURALNETWORKS_LOGISTIC) ? NN_UNARY_LOGISTIC : NN_UNARY_SWISH;
    if (!nn_node_is(node, NNAPID_GELU))
        return *function == NN_UNARY_LOGISTIC || (node && node->fusion.kind == NN_FUSED_SWISH);
    nn_call call = nn_node_glance(graph, node);
    *function = nn_read_unary(&call).approximate ? NN_UNARY_GELU_BY_TANH : NN_UNARY_GELU;
    return true;
}

void nn_fuse_gates(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        int32_t type = node->outputs[0]->tensor.type;
        if (!nn_node_is(node, ANEURALNETWORKS_MUL) || (type != NN_F32 && type != NN_F16) ||
            nn_node_clamps(node) || nn_has_empty_tensor(node) ||
            !nn_shape_equal(&node->inputs[0]->tensor.shape, &node->inputs[1]->tensor.shape))
            continue;
        for (int i = 0; i < 2; i++) {
            const nn_node *gate = node->inputs[i]->producer;
            nn_fusion fusion = {NN_FUSED_GATE};
            if (!nn_only_reader(node->inputs[i]) || !is_activation(graph, gate, &fusion.gate))
                continue;
            nn_graph_add_fused(graph, node, nn_graph_text(graph, "%s+MUL", gate->label), fusion,
                               (nn_value *[]){gate->inputs[0], node->inputs[!i]}, 2, node->outputs,
                               1);
            nn_graph_remove(graph, node);
            break;
        }
    }
}
