/* Makes ATTENTION a node that addresses its operands by strides, so that a TRANSPOSE before or
 * after it costs nothing. */
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/compiler/steps/attention.h"

/* Of a dense tensor that is read in that order. An axis of size 1 broadcasts. */
static nn_head_strides strides_of(const nn_shape *shape, nn_order order) {
    size_t along[4] = {0};
    for (uint32_t i = 0; i < order.rank; i++)
        if (shape->dims[order.from[i]] > 1)
            along[4 - order.rank + i] = nn_shape_span(shape, order.from[i] + 1, shape->rank);
    return (nn_head_strides){along[0], along[1], along[2], along[3]};
}

/* Looks through a TRANSPOSE that leaves the depth, or for keys and values the positions, dense. */
static nn_value *address_input(nn_graph *graph, nn_attention_step *self, int operand,
                               nn_value *value) {
    nn_order order = nn_same_order(value->tensor.shape.rank);
    if (operand != NN_ATTENTION_MASK && nn_node_is(value->producer, ANEURALNETWORKS_TRANSPOSE)) {
        nn_order moved = nn_order_of(graph, value->producer);
        if (moved.from[3] == 3 || (operand != NN_ATTENTION_QUERY && moved.from[2] == 3))
            order = moved, value = value->producer->inputs[0];
    }
    self->operands[operand] = strides_of(&value->tensor.shape, order);
    return value;
}

static void address_output(nn_graph *graph, nn_attention_step *self, nn_node *node) {
    nn_node *reader = nn_only_reader(node->outputs[0]);
    nn_order order = nn_same_order(4);
    if (nn_node_is(reader, ANEURALNETWORKS_TRANSPOSE) && nn_order_of(graph, reader).from[3] == 3) {
        order = nn_inverse_order(nn_order_of(graph, reader));
        nn_graph_absorb(graph, node, reader);
    }
    self->operands[NN_ATTENTION_OUTPUT] = strides_of(&node->outputs[0]->tensor.shape, order);
}

/* The value behind one of the call's inputs, which is NULL if omitted. */
static nn_value *value_of(nn_graph *graph, const nn_node *node, const nn_call *call,
                          const nn_tensor *input) {
    return input ? node->inputs[input - call->inputs] : nn_graph_omitted(graph, NN_F32);
}

void nn_lift_attention(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, NNAPID_ATTENTION) || nn_has_empty_tensor(node)) continue;
        nn_attention_step *self = nn_graph_keep(graph, NULL, sizeof *self);
        nn_call call = nn_node_glance(graph, node);
        nn_graph_require(graph, nn_read_attention(&call, &self->sizes));
        self->mask_type = self->sizes.mask ? self->sizes.mask->type : 0;
        nn_value *inputs[NN_ATTENTION_INPUTS] = {
            [NN_ATTENTION_LENGTHS] = value_of(graph, node, &call, self->sizes.lengths),
            [NN_ATTENTION_OFFSETS] = value_of(graph, node, &call, self->sizes.offsets),
            [NN_ATTENTION_SINKS] = value_of(graph, node, &call, self->sizes.sinks)};
        for (int i = 0; i <= NN_ATTENTION_MASK; i++)
            inputs[i] = node->inputs[i]->tensor.omitted
                            ? node->inputs[i]
                            : address_input(graph, self, i, node->inputs[i]);
        nn_node *lifted = nn_graph_add_fused(graph, node, node->label,
                                             (nn_fusion){NN_FUSED_ATTENTION, .attention = self},
                                             inputs, NN_ATTENTION_INPUTS, node->outputs, 1);
        nn_graph_remove(graph, node);
        address_output(graph, self, node = lifted);
    }
}
