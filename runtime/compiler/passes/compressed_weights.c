/* Chooses the layers that read their weights as the model stores them. */
#include <string.h>

#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/compiler/steps/compressed_product.h"
#include "runtime/compiler/steps/rounding.h"
#include "runtime/ops/linear_quantization.h"

static void use_floats(nn_graph *graph, nn_node *node) {
    nn_value *output = node->outputs[0];
    if (output->tensor.type == NN_F32) return;
    for (uint32_t i = 0; i < NN_LAYER_INPUTS; i++)
        if (i != NN_LAYER_FILTER && !node->inputs[i]->tensor.omitted)
            nn_node_set_input(node, i,
                              nn_converted((nn_cursor){graph, node}, node->inputs[i], NN_F32));
    nn_node_set_output(node, 0, nn_graph_value(graph, &(nn_tensor){NN_F32, output->tensor.shape}));
    nn_graph_add(graph, node->next, ANEURALNETWORKS_CAST, node->outputs, 1, output);
}

static void read_past(nn_graph *graph, nn_node *node, const nn_node *maker) {
    node->label = nn_graph_text(graph, "%s+%s", maker->label, node->label);
    nn_node_set_input(node, NN_LAYER_INPUT, maker->inputs[0]);
    graph->has_changed = true;
}

static void absorb_rounding(nn_graph *graph, nn_node *node, const nn_node *maker,
                            nn_compressed_product *product) {
    const nn_compressed_layout *layout = &product->matrix.layout;
    const nn_shape *shape = &maker->inputs[0]->tensor.shape;
    nn_rounding rounding = nn_rounding_of(graph, maker);
    bool is_of_blocks =
        rounding.is_symmetric && rounding.block % (layout->block_steps * NN_COMPRESSED_STEP) == 0;
    if (shape->dims[shape->rank - 1] != layout->depth ||
        (rounding.block < layout->depth && !is_of_blocks))
        return;
    product->source = NN_ROWS_TO_ROUND;
    product->rounding = rounding;
    read_past(graph, node, maker);
}

static void absorb_dequantization(nn_graph *graph, nn_node *node, const nn_node *maker,
                                  nn_compressed_product *product) {
    int32_t type = maker->inputs[0]->tensor.type;
    nn_value *inputs[NN_INPUTS_WITH_BYTES] = {[NN_ROWS_SCALE] = maker->inputs[NN_LINEAR_SCALE],
                                              maker->inputs[NN_LINEAR_ZERO_POINT]};
    if ((type != NN_U8 && type != NN_I8) || nn_element_count(&inputs[NN_ROWS_SCALE]->tensor) != 1)
        return;
    product->source = type == NN_I8 ? NN_ROWS_OF_SIGNED_BYTES : NN_ROWS_OF_UNSIGNED_BYTES;
    read_past(graph, node, maker);
    memcpy((void *)inputs, (const void *)node->inputs, NN_LAYER_INPUTS * sizeof(nn_value *));
    nn_graph_add_fused(graph, node, node->label, node->fusion, inputs, NN_INPUTS_WITH_BYTES,
                       node->outputs, 1);
    nn_graph_remove(graph, node);
}

/* Then FP16 weights are what the ordinary kernels read. */
static bool may_use_halves(const nn_graph *graph, const nn_layer *layer) {
    const nn_target *target = &graph->target;
    return layer->input.type == NN_F16 || target->precision == NNAPID_PRECISION_FP16 ||
           (target->precision == NNAPID_PRECISION_DEFAULT && target->relaxed &&
            target->kernels->layers.gemm[NN_GEMM_HALF_SUMS]);
}

void nn_keep_weights_compressed(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        nn_compressed_matrix matrix;
        if (!nn_find_layer_matrix(graph, node, &matrix)) continue;
        nn_layer *layer = nn_layer_of(node);
        bool has_integers = matrix.layout.bits < 16;
        if (!has_integers && may_use_halves(graph, layer)) continue;
        layer->compressed = nn_graph_allocate(graph, 1, sizeof *layer->compressed);
        layer->compressed->matrix = matrix;
        use_floats(graph, node);
        const nn_node *maker = has_integers ? nn_maker_of_rows(node) : NULL;
        if (nn_node_is(maker, NNAPID_FAKE_QUANTIZE_BLOCKS))
            absorb_rounding(graph, node, maker, layer->compressed);
        else if (nn_node_is(maker, NNAPID_DEQUANTIZE_LINEAR))
            absorb_dequantization(graph, node, maker, layer->compressed);
    }
}
