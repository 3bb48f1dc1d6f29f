/* Now that sizes are known, turns the general rows into those that have steps, which all take their
 * channels last. */
#include "runtime/compiler/passes/specialize.h"

#include <string.h>

#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/ops/attention.h"
#include "runtime/ops/batch_matmul.h"
#include "runtime/ops/general_resize.h"
#include "runtime/ops/layer_normalization.h"

static nn_value **copy_inputs(nn_cursor at) {
    size_t count = at.node->input_count;
    return memcpy(nn_graph_allocate(at.graph, count, sizeof(nn_value *)), at.node->inputs,
                  count * sizeof(nn_value *));
}

static nn_value *emit_on(nn_cursor at, nn_value **inputs, const nn_value *like) {
    return nn_emit(at, at.node->definition->code, like, inputs, at.node->input_count);
}

/* For NNAPI's own rows with a layout. */
static nn_value *with_channels_last(nn_cursor at) {
    int flag = nn_node_find_role(at.node, NN_LAYOUT),
        sizes = nn_node_find_role(at.node, NN_PER_AXIS);
    const uint8_t *is_first = flag < 0 ? NULL : at.node->inputs[flag]->tensor.data;
    if (!is_first || !*is_first) return NULL;
    nn_order order = nn_channels_last(4);
    nn_value **inputs = copy_inputs(at);
    inputs[0] = nn_transposed(at, inputs[0], order);
    inputs[flag] = nn_graph_bool(at.graph, false);
    if (sizes >= 0)
        inputs[sizes] = nn_graph_list(
            at.graph, 4, nn_shape_in_order(&at.node->outputs[0]->tensor.shape, order).dims);
    return nn_restored(at, emit_on(at, inputs, at.node->outputs[0]), order);
}

/* A product with one constant matrix is a fully connected layer, into which more can be fused. */
static nn_value *as_fully_connected(nn_cursor at) {
    nn_value *a = at.node->inputs[0], *b = at.node->inputs[1];
    int32_t type = at.node->outputs[0]->tensor.type;
    nn_call call = nn_node_glance(at.graph, at.node);
    nn_batch_matmul product;
    nn_graph_require(at.graph, nn_read_batch_matmul(&call, &product));
    /* Only what a model calls fully connected may multiply in BF16. */
    if ((type != NN_F32 && type != NN_F16) || at.graph->target.precision == NNAPID_PRECISION_BF16 ||
        !nn_is_constant(b) ||
        nn_element_count(&b->tensor) != (size_t)product.depth * product.columns)
        return NULL;
    b = nn_with_rank(at, b, 2);
    if (product.transpose_a) a = nn_transposed(at, a, nn_swapped_order(a->tensor.shape.rank));
    if (!product.transpose_b) b = nn_transposed(at, b, nn_swapped_order(2));
    return NN_EMIT(at, ANEURALNETWORKS_FULLY_CONNECTED, a, a, b, nn_graph_omitted(at.graph, type),
                   nn_graph_int(at.graph, ANEURALNETWORKS_FUSED_NONE));
}

/* The step normalizes the last axes, with one row of gamma and beta. */
static nn_value *with_normalized_axes_last(nn_cursor at) {
    nn_call call = nn_node_glance(at.graph, at.node);
    nn_layer_normalization layer;
    nn_graph_require(at.graph, nn_read_layer_normalization(&call, &layer));
    if (nn_normalizes_rows(&layer)) return NULL;
    uint32_t rank = layer.input->shape.rank, count = (uint32_t)__builtin_popcount(layer.axes);
    int32_t type = layer.input->type;
    nn_order order = {0};
    for (uint32_t is_named = 0; is_named <= 1; is_named++)
        for (uint32_t axis = 0; axis < rank; axis++)
            if ((layer.axes >> axis & 1) == is_named) order.from[order.rank++] = axis;
    nn_value *operands[NN_NORMALIZED_BETA + 1];
    for (size_t i = 0; i < NN_COUNT(operands); i++) {
        operands[i] = at.node->inputs[i];
        if (!operands[i]->tensor.omitted)
            operands[i] = nn_transposed(at, nn_with_rank(at, operands[i], rank), order);
    }
    nn_value *x = operands[NN_NORMALIZED_INPUT];
    nn_value *gamma = operands[NN_NORMALIZED_GAMMA], *beta = operands[NN_NORMALIZED_BETA];
    bool is_whole = nn_normalizes_rows(
        &(nn_layer_normalization){&x->tensor, gamma->tensor.omitted ? NULL : &gamma->tensor,
                                  beta->tensor.omitted ? NULL : &beta->tensor,
                                  .axes = ((1U << count) - 1) << (rank - count)});
    if (!is_whole && type == NN_F16) x = nn_converted(at, x, NN_F32);
    nn_value *none = nn_graph_omitted(at.graph, x->tensor.type);
    x = NN_EMIT(at, at.node->definition->code, x, x, is_whole ? gamma : none,
                is_whole ? beta : none,
                nn_graph_list(at.graph, count, nn_same_order(rank).from + rank - count),
                nn_graph_float(at.graph, layer.epsilon));
    if (!is_whole && !gamma->tensor.omitted)
        x = nn_arithmetic(at, ANEURALNETWORKS_MUL, x, nn_converted(at, gamma, x->tensor.type));
    if (!is_whole && !beta->tensor.omitted)
        x = nn_arithmetic(at, ANEURALNETWORKS_ADD, x, nn_converted(at, beta, x->tensor.type));
    return nn_restored(at, nn_converted(at, x, type), order);
}

/* Scores overflow halves, so the step works in FP32. */
static nn_value *in_full_precision(nn_cursor at) {
    if (at.node->outputs[0]->tensor.type != NN_F16) return NULL;
    nn_value **inputs = copy_inputs(at);
    for (size_t i = 0; i < at.node->input_count; i++)
        if (inputs[i]->tensor.type == NN_F16) inputs[i] = nn_converted(at, inputs[i], NN_F32);
    return nn_converted(at, emit_on(at, inputs, inputs[0]), NN_F16);
}

/* Each part is brought to the result's scale by a table, which may join the one before it. */
static nn_value *with_one_scale(nn_cursor at) {
    const nn_value *output = at.node->outputs[0];
    if (output->tensor.type != NN_QU8 && output->tensor.type != NN_QS8) return NULL;
    nn_value **inputs = copy_inputs(at);
    bool differs = false;
    for (nn_value **part = inputs; part < inputs + at.node->input_count; part++) {
        const nn_tensor *own = &(*part)->tensor;
        if (own->type != output->tensor.type ||
            (own->scale == output->tensor.scale && own->zero_point == output->tensor.zero_point))
            continue;
        *part = NN_EMIT(at, ANEURALNETWORKS_QUANTIZE, output, *part);
        differs = true;
    }
    return differs ? emit_on(at, inputs, output) : NULL;
}

/* What only chooses among plain bytes can use the steps for quantized ones. */
static nn_value *on_quantized_bytes(nn_cursor at) {
    const nn_node *node = at.node;
    int32_t type = node->inputs[0]->tensor.type;
    if ((type != NN_U8 && type != NN_I8) || node->output_count > 1) return NULL;
    if (nn_node_is(node, NNAPID_RESIZE)) {
        nn_call call = nn_node_glance(at.graph, node);
        nn_general_resize resize;
        nn_graph_require(at.graph, nn_read_general_resize(&call, &resize));
        if (resize.interpolation >= NNAPID_INTERPOLATE_LINEAR ||
            resize.coordinates == NNAPID_COORDINATES_CROP)
            return NULL;
    }
    const nn_value like = {{type == NN_U8 ? NN_QU8 : NN_QS8, .scale = 1}};
    nn_value **inputs = copy_inputs(at);
    inputs[0] = NN_EMIT(at, ANEURALNETWORKS_CAST, &like, inputs[0]);
    nn_value *chosen = emit_on(at, inputs, &like);
    if (nn_node_is(chosen->producer, NNAPID_MAX_POOL)) {
        nn_cursor pool = {at.graph, chosen->producer};
        nn_value *pooled = nn_specialize_pooling(pool);
        if (pooled) nn_replace(pool, pooled);
    }
    return nn_converted(at, chosen, type);
}

static nn_value *specialize(nn_cursor at) {
    switch (at.node->definition->code) {
    case NNAPID_CONVOLUTION:
    case NNAPID_TRANSPOSED_CONVOLUTION: return nn_specialize_convolution(at);
    case ANEURALNETWORKS_CONCATENATION: return with_one_scale(at);
    case NNAPID_RESIZE: return on_quantized_bytes(at);
    case NNAPID_MAX_POOL: {
        nn_value *bytes = on_quantized_bytes(at);
        return bytes ? bytes : nn_specialize_pooling(at);
    }
    case NNAPID_AVERAGE_POOL:
    case NNAPID_NORM_POOL: return nn_specialize_pooling(at);
    case NNAPID_LAYER_NORMALIZATION:
    case NNAPID_RMS_NORMALIZATION: return with_normalized_axes_last(at);
    case NNAPID_ATTENTION: return in_full_precision(at);
    case ANEURALNETWORKS_BATCH_MATMUL: return as_fully_connected(at);
    default: return with_channels_last(at);
    }
}

void nn_specialize(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!node->definition || nn_has_empty_tensor(node)) continue;
        nn_cursor at = {graph, node};
        nn_value *result = specialize(at);
        if (result) nn_replace(at, result);
    }
}
