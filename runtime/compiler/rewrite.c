#include "runtime/compiler/rewrite.h"

#include <string.h>

#include "runtime/builder/evaluate.h"
#include "runtime/compiler/constants.h"
#include "runtime/ops/movement.h"

nn_value *nn_emit(nn_cursor at, int32_t code, const nn_value *like, nn_value *const *inputs,
                  uint32_t count) {
    nn_value *output = nn_graph_value(at.graph, &like->tensor);
    output->tensor.shape = NN_UNRANKED;
    nn_node *node = nn_graph_add(at.graph, at.node, code, inputs, count, output);
    nn_call call = nn_node_glance(at.graph, node);
    nn_graph_require(at.graph, nn_infer_call(&call));
    output->tensor.shape = call.outputs->shape;
    nn_fold_constants(at.graph, node);
    return output;
}

nn_node *nn_emit_again(nn_cursor at, nn_value *const *inputs, uint32_t count,
                       nn_value *const *outputs) {
    nn_node *node = nn_graph_add_fused(at.graph, at.node, at.node->label, at.node->fusion, inputs,
                                       count, outputs, at.node->output_count);
    node->definition = at.node->definition;
    node->form = at.node->form;
    return node;
}

static nn_value *view(nn_cursor at, nn_value *value, nn_value *output) {
    nn_fold_constants(at.graph, nn_graph_add_copy(at.graph, at.node, value, output));
    return output;
}

void nn_redirect(nn_cursor at, uint32_t output, nn_value *value) {
    view(at, value, at.node->outputs[output]);
}

void nn_replace(nn_cursor at, nn_value *value) {
    nn_redirect(at, 0, value);
    nn_graph_remove(at.graph, at.node);
}

nn_value *nn_graph_float(nn_graph *graph, float value) {
    return nn_graph_constant(graph, NN_SCALAR_F32, (nn_shape){0}, &value);
}

nn_value *nn_graph_bool(nn_graph *graph, bool value) {
    return nn_graph_constant(graph, NN_SCALAR_BOOL, (nn_shape){0}, &value);
}

nn_value *nn_graph_list(nn_graph *graph, uint32_t count, const uint32_t *entries) {
    return nn_graph_constant(graph, NN_I32, (nn_shape){1, {count}}, entries);
}

nn_value *nn_graph_number(nn_graph *graph, const nn_value *like, double value) {
    nn_value *number = nn_graph_constant(graph, like->tensor.type, (nn_shape){0}, &(uint64_t){0});
    nn_store_raw(&number->tensor, 0, value);
    return number;
}

nn_value *nn_graph_omitted(nn_graph *graph, int32_t type) {
    return nn_graph_value(graph, &(nn_tensor){.type = type, .omitted = true});
}

bool nn_is_number(const nn_value *value, double *number) {
    if (!value->tensor.data || nn_element_count(&value->tensor) != 1) return false;
    *number = nn_load(&value->tensor, 0);
    return true;
}

nn_value *nn_reshaped(nn_cursor at, nn_value *value, nn_shape shape) {
    if (nn_shape_equal(&value->tensor.shape, &shape)) return value;
    nn_value *output = nn_graph_value(at.graph, &value->tensor);
    output->tensor.shape = shape;
    return view(at, value, output);
}

nn_value *nn_with_rank(nn_cursor at, nn_value *value, uint32_t rank) {
    const nn_shape *own = &value->tensor.shape;
    nn_shape shape = {rank};
    for (uint32_t i = 1; i <= rank; i++)
        shape.dims[rank - i] = i <= own->rank ? own->dims[own->rank - i] : 1;
    return nn_reshaped(at, value, shape);
}

nn_value *nn_retyped(nn_cursor at, nn_value *value, const nn_tensor *like) {
    nn_value *output = nn_graph_value(at.graph, like);
    output->tensor.shape = value->tensor.shape;
    return view(at, value, output);
}

nn_value *nn_converted(nn_cursor at, nn_value *value, int32_t type) {
    if (value->tensor.type == type) return value;
    if (value->tensor.omitted) return nn_graph_omitted(at.graph, type);
    return NN_EMIT(at, ANEURALNETWORKS_CAST, &(nn_value){{type}}, value);
}

nn_value *nn_transposed(nn_cursor at, nn_value *value, nn_order order) {
    uint32_t moved = 0;
    for (uint32_t i = 0; i < order.rank; i++) moved += order.from[i] != i;
    if (!moved) return value;
    if (nn_is_constant(value) && nn_moves_nothing(&value->tensor.shape, order.from))
        return nn_reshaped(at, value, nn_shape_in_order(&value->tensor.shape, order));
    return NN_EMIT(at, ANEURALNETWORKS_TRANSPOSE, value, value,
                   nn_graph_list(at.graph, order.rank, order.from));
}

nn_value *nn_restored(nn_cursor at, nn_value *value, nn_order order) {
    nn_value *restored = nn_transposed(at, value, nn_inverse_order(order));
    if (restored != value && restored->producer) restored->producer->restores_layout = true;
    return restored;
}

nn_value *nn_padded(nn_cursor at, nn_value *value, const int64_t *before, const int64_t *after) {
    uint32_t rank = value->tensor.shape.rank, amounts[NN_MAX_RANK][2];
    uint32_t begin[NN_MAX_RANK], size[NN_MAX_RANK];
    bool pads = false, cuts = false;
    for (uint32_t i = 0; i < rank; i++) {
        amounts[i][0] = before[i] > 0 ? (uint32_t)before[i] : 0;
        amounts[i][1] = after[i] > 0 ? (uint32_t)after[i] : 0;
        begin[i] = before[i] < 0 ? (uint32_t)-before[i] : 0;
        size[i] = (uint32_t)(value->tensor.shape.dims[i] + before[i] + after[i]);
        pads |= before[i] > 0 || after[i] > 0;
        cuts |= before[i] < 0 || after[i] < 0;
    }
    if (pads)
        value = NN_EMIT(at, ANEURALNETWORKS_PAD, value, value,
                        nn_graph_constant(at.graph, NN_I32, (nn_shape){2, {rank, 2}}, amounts));
    if (!cuts) return value;
    return NN_EMIT(at, ANEURALNETWORKS_SLICE, value, value, nn_graph_list(at.graph, rank, begin),
                   nn_graph_list(at.graph, rank, size));
}

nn_value *nn_arithmetic(nn_cursor at, int32_t code, nn_value *a, nn_value *b) {
    return NN_EMIT(at, code, a, a, b, nn_graph_int(at.graph, ANEURALNETWORKS_FUSED_NONE));
}

nn_order nn_same_order(uint32_t rank) {
    nn_order order = {rank};
    for (uint32_t i = 0; i < rank; i++) order.from[i] = i;
    return order;
}

nn_order nn_channels_last(uint32_t rank) {
    nn_order order = {rank};
    for (uint32_t i = 1; i < rank; i++) order.from[i] = i + 1 < rank ? i + 1 : 1;
    return order;
}

nn_order nn_swapped_order(uint32_t rank) {
    nn_order order = nn_same_order(rank);
    order.from[rank - 2] = rank - 1, order.from[rank - 1] = rank - 2;
    return order;
}

nn_order nn_inverse_order(nn_order order) {
    nn_order inverse = {order.rank};
    for (uint32_t i = 0; i < order.rank; i++) inverse.from[order.from[i]] = i;
    return inverse;
}

nn_shape nn_shape_in_order(const nn_shape *shape, nn_order order) {
    nn_shape moved = {order.rank};
    for (uint32_t i = 0; i < order.rank; i++) moved.dims[i] = shape->dims[order.from[i]];
    return moved;
}

nn_order nn_order_of(nn_graph *graph, const nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_transposition transposition;
    nn_graph_require(graph, nn_read_transposition(&call, &transposition));
    nn_order order = {transposition.input->shape.rank};
    memcpy(order.from, transposition.order, order.rank * sizeof *order.from);
    return order;
}
