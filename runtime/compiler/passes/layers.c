/* Lifts convolutions into layers and fuses their neighbours into them. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/compiler/steps/block.h"
#include "runtime/compiler/steps/compressed_product.h"
#include "runtime/compiler/steps/depthwise.h"
#include "runtime/compiler/steps/unary.h"
#include "runtime/ops/movement.h"

static void absorb_padding(nn_graph *graph, nn_node *node, nn_layer *layer) {
    const nn_node *pad = node->inputs[NN_LAYER_INPUT]->producer;
    nn_shape image = {
        4, {layer->batches, layer->height.input, layer->width.input, layer->input_channels}};
    if (!(nn_node_is(pad, ANEURALNETWORKS_PAD) || nn_node_is(pad, ANEURALNETWORKS_PAD_V2)) ||
        layer->is_transposed || !nn_shape_equal(&layer->input.shape, &image) ||
        nn_has_empty_tensor(pad))
        return;
    nn_call call = nn_node_glance(graph, pad);
    nn_padding padding;
    nn_graph_require(graph, nn_read_padding(&call, &padding));
    const uint32_t *dims = padding.input->shape.dims;
    nn_layer wider = *layer;
    wider.height.input = dims[1], wider.height.padding_before += padding.before[1];
    wider.width.input = dims[2], wider.width.padding_before += padding.before[2];
    if (!padding.pads_with_zero || dims[0] != image.dims[0] || dims[3] != image.dims[3] ||
        !nn_layer_is_compact(&wider))
        return;
    *layer = wider;
    nn_node_set_input(node, NN_LAYER_INPUT, pad->inputs[0]);
    node->label = nn_graph_text(graph, "%s+%s", pad->label, node->label);
}

/* Whether the layer's result is still a plain float sum. */
static bool is_linear(const nn_layer *layer) {
    return nn_type(layer->output.type)->is_float && !layer->is_hard_swish &&
           !nn_layer_finish(layer).clamps;
}

static nn_value *other_operand(const nn_node *node, const nn_node *reader) {
    return reader->inputs[reader->inputs[0] == node->outputs[0]];
}

static void take_activation(nn_graph *graph, nn_node *node, nn_layer *layer, nn_node *reader) {
    nn_call call = nn_node_glance(graph, reader);
    nn_graph_require(graph, nn_read_activation(&call, &layer->activation));
    nn_graph_absorb(graph, node, reader);
}

static bool is_harmless(const nn_tensor *constant, bool divides) {
    for (size_t i = 0, count = nn_element_count(constant); i < count; i++) {
        float value = ((const float *)constant->data)[i];
        if (!isfinite(divides ? 1 / value : value)) return false;
    }
    return true;
}

/* Arithmetic with a constant for each channel, as in batch normalization, changes the bias and the
 * filter. Halves would be rounded twice, so they only take a first bias. */
static bool absorb_channel_constant(nn_graph *graph, nn_node *node, nn_layer *layer,
                                    nn_node *reader) {
    nn_cursor at = {graph, node};
    nn_value *constant = other_operand(node, reader), *bias = node->inputs[NN_LAYER_BIAS];
    nn_value *filter = node->inputs[NN_LAYER_FILTER];
    const nn_shape *shape = &constant->tensor.shape, *output = &layer->output.shape;
    uint32_t channels = (uint32_t)layer->output_channels,
             count = (uint32_t)nn_element_count(&constant->tensor);
    int32_t code = reader->definition->code;
    bool adds = code == ANEURALNETWORKS_ADD,
         scales = code == ANEURALNETWORKS_MUL || code == ANEURALNETWORKS_DIV;
    bool is_per_channel = count == channels && shape->rank &&
                          shape->dims[shape->rank - 1] == channels && output->rank &&
                          output->dims[output->rank - 1] == channels;
    if (!nn_is_constant(constant) || !(count == 1 || is_per_channel) ||
        !(adds || code == ANEURALNETWORKS_MUL || constant == reader->inputs[1]) ||
        !nn_layer_has_constant_weights(layer) || !node->inputs[NN_LAYER_RESIDUAL]->tensor.omitted ||
        (layer->output.type != NN_F32 && !(adds && bias->tensor.omitted)) ||
        (scales && (filter->reader_count > 1 || !constant->tensor.data ||
                    nn_find_layer_matrix(graph, node, &(nn_compressed_matrix){0}) ||
                    !is_harmless(&constant->tensor, code == ANEURALNETWORKS_DIV))))
        return false;
    constant = nn_reshaped(at, constant, (nn_shape){1, {count}});
    if (bias->tensor.omitted && !scales && !(adds && count == channels)) {
        bias = nn_graph_value(graph, &(nn_tensor){layer->output.type, {1, {channels}}});
        bias->tensor.data = nn_graph_allocate(graph, channels, sizeof(float));
    }
    if (!bias->tensor.omitted || !scales)
        nn_node_set_input(node, NN_LAYER_BIAS,
                          bias->tensor.omitted ? constant
                                               : nn_arithmetic(at, code, bias, constant));
    if (scales) {
        nn_shape factors = {layer->filter.shape.rank, {1, 1, 1, 1}};
        factors.dims[layer->filter.shape.dims[0] == channels ? 0 : factors.rank - 1] = count;
        nn_node_set_input(node, NN_LAYER_FILTER,
                          nn_arithmetic(at, code, filter, nn_reshaped(at, constant, factors)));
    }
    take_activation(graph, node, layer, reader);
    return true;
}

/* The layer moves to the addition's place, by which the other operand is ready. */
static nn_node *absorb_residual(nn_graph *graph, nn_node *node, nn_layer *layer, nn_node *reader) {
    nn_value *residual = other_operand(node, reader);
    if (nn_layer_is_depthwise(layer) || !node->inputs[NN_LAYER_RESIDUAL]->tensor.omitted ||
        nn_element_count(&residual->tensor) != nn_element_count(&layer->output))
        return NULL;
    nn_node *moved = nn_graph_add_fused(graph, reader, node->label, node->fusion, node->inputs,
                                        NN_LAYER_INPUTS, node->outputs, 1);
    nn_node_set_input(moved, NN_LAYER_RESIDUAL, residual);
    nn_graph_remove(graph, node);
    take_activation(graph, moved, layer, reader);
    return moved;
}

static bool absorb_clamp(nn_graph *graph, nn_node *node, nn_layer *layer, nn_node *reader) {
    nn_range range;
    if (layer->is_hard_swish || !nn_clamp_range(graph, reader, &range) ||
        range.lowest > layer->activation.highest || range.highest < layer->activation.lowest)
        return false;
    layer->activation.lowest = fmaxf(layer->activation.lowest, range.lowest);
    layer->activation.highest = fminf(layer->activation.highest, range.highest);
    nn_graph_absorb(graph, node, reader);
    return true;
}

/* Returns the node again, perhaps moved, if it took in its reader. */
static nn_node *absorb_reader(nn_graph *graph, nn_node *node) {
    nn_layer *layer = nn_layer_of(node);
    nn_node *reader = nn_only_reader(node->outputs[0]);
    if (!reader ||
        nn_element_count(&reader->outputs[0]->tensor) != nn_element_count(&layer->output))
        return NULL;
    if (absorb_clamp(graph, node, layer, reader)) return node;
    if (nn_node_is_view(reader) && reader->outputs[0]->tensor.type == layer->output.type) {
        nn_node_set_output(node, 0, reader->outputs[0]);
        nn_graph_remove(graph, reader);
        return node;
    }
    if (!is_linear(layer)) return NULL;
    if (nn_node_is(reader, ANEURALNETWORKS_HARD_SWISH)) {
        layer->is_hard_swish = true;
        nn_graph_absorb(graph, node, reader);
        return node;
    }
    bool adds = nn_node_is(reader, ANEURALNETWORKS_ADD);
    if ((adds || nn_node_is(reader, ANEURALNETWORKS_SUB) ||
         nn_node_is(reader, ANEURALNETWORKS_MUL) || nn_node_is(reader, ANEURALNETWORKS_DIV)) &&
        absorb_channel_constant(graph, node, layer, reader))
        return node;
    return adds ? absorb_residual(graph, node, layer, reader) : NULL;
}

void nn_grow_layers(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) nn_lift_layer(graph, node);
    /* Backwards, so that of two layers that meet in an addition, the later one takes it. */
    for (nn_node *node = graph->last, *previous; node; node = previous) {
        previous = node->previous;
        if (!nn_layer_of(node)) continue;
        absorb_padding(graph, node, nn_layer_of(node));
        while ((node = absorb_reader(graph, node))) {
        }
    }
}

/* Dot-product instructions take one of signed and unsigned rows, and a layer or a table can write
 * either. */
static void match_sign(nn_graph *graph, nn_node *writer) {
    nn_value *value = writer->outputs[0];
    const nn_node *reader = nn_only_reader(value);
    const nn_layer *layer = nn_layer_of(reader);
    if (!layer || layer->compressed || reader->inputs[NN_LAYER_INPUT] != value) return;
    nn_number rows = nn_layer_is_depthwise(layer) ? nn_choose_depthwise(graph, layer)->input
                                                  : nn_layer_gemm(graph, layer)->rows;
    nn_tensor *tensor = &value->tensor;
    if (rows == NN_NUMBER_U8 && tensor->type == NN_QS8)
        tensor->type = NN_QU8, tensor->zero_point += 128;
    else if (rows == NN_NUMBER_I8 && tensor->type == NN_QU8)
        tensor->type = NN_QS8, tensor->zero_point -= 128;
    else
        return;
    for (size_t i = 0; writer->fusion.kind == NN_FUSED_TABLE && i < NN_TABLE_ENTRIES; i++)
        writer->fusion.table[i] ^= 0x80;
}

void nn_join_layers(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next)
        if (nn_layer_of(node) || node->fusion.kind == NN_FUSED_TABLE) match_sign(graph, node);
    for (nn_node *node = graph->first; node; node = node->next) {
        const nn_layer *layer = nn_layer_of(node);
        if (layer && nn_layer_is_depthwise(layer)) nn_fuse_block(graph, node);
    }
}
