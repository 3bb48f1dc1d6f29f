/* Dynamic quantization spells a layer as INTEGER_MATMUL, CAST, and MUL by the product of the two
 * factors' scales. That is the real product of what the factors stand for. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"

enum { A, B, A_ZERO_POINT, B_ZERO_POINT };
/* Deeper sums can wrap around in 32 bits, as real ones do not. */
enum { DEEPEST = 1 << 15 };

typedef struct scales {
    nn_value *rows, *columns;
} scales;

static bool is_single(const nn_value *value) {
    return value->tensor.omitted || nn_element_count(&value->tensor) == 1;
}

static bool is_for_columns(const nn_value *value, uint32_t columns) {
    const nn_shape *shape = &value->tensor.shape;
    return value->tensor.omitted ||
           (nn_is_constant(value) &&
            (is_single(value) || (nn_element_count(&value->tensor) == columns &&
                                  shape->dims[shape->rank - 1] == columns)));
}

static bool is_plain_product(const nn_node *node) {
    return nn_node_is(node, ANEURALNETWORKS_MUL) && !nn_node_clamps(node);
}

static bool split_scales(nn_graph *graph, nn_value *factor, uint32_t columns, scales *found) {
    if (is_single(factor) || is_for_columns(factor, columns)) {
        nn_value *one = nn_graph_number(graph, factor, 1);
        *found = is_single(factor) ? (scales){factor, one} : (scales){one, factor};
        return true;
    }
    const nn_node *maker = factor->producer;
    if (!is_plain_product(maker)) return false;
    bool is_swapped = !is_single(maker->inputs[0]);
    *found = (scales){maker->inputs[is_swapped], maker->inputs[!is_swapped]};
    return is_single(found->rows) && is_for_columns(found->columns, columns);
}

/* These leave what is omitted as it is. */
static nn_value *as_list(nn_cursor at, nn_value *value) {
    nn_shape shape = {1, {(uint32_t)nn_element_count(&value->tensor)}};
    return value->tensor.omitted ? value : nn_reshaped(at, value, shape);
}

static nn_value *as_number(nn_cursor at, nn_value *value) {
    return value->tensor.omitted ? value : nn_reshaped(at, value, (nn_shape){0});
}

static nn_value *real_weights(nn_cursor at, const nn_node *product, nn_value *column_scales) {
    nn_graph *graph = at.graph;
    nn_value *b = product->inputs[B], *zero_points = as_list(at, product->inputs[B_ZERO_POINT]);
    column_scales = as_list(at, column_scales);
    if (is_single(column_scales) && !is_single(zero_points))
        column_scales = NN_EMIT(at, NNAPID_BROADCAST_TO, column_scales, column_scales,
                                nn_graph_list(graph, 1, zero_points->tensor.shape.dims));
    return NN_EMIT(at, NNAPID_DEQUANTIZE_BLOCKS, column_scales, as_list(at, b),
                   nn_graph_list(graph, 2, b->tensor.shape.dims), nn_graph_int(graph, 8),
                   column_scales, nn_graph_int(graph, 1), nn_graph_int(graph, 0), zero_points);
}

/* The cursor is at the MUL. */
static nn_value *as_real_product(nn_cursor at, const nn_value *sums, nn_value *factor) {
    const nn_node *cast = sums->producer;
    const nn_node *product =
        nn_node_is(cast, ANEURALNETWORKS_CAST) ? cast->inputs[0]->producer : NULL;
    if (!nn_node_is(product, NNAPID_INTEGER_MATMUL) || nn_has_empty_tensor(product)) return NULL;
    nn_value *const *inputs = product->inputs;
    const nn_shape *shape = &inputs[B]->tensor.shape;
    scales found;
    if (sums->tensor.type != NN_F32 ||
        nn_element_count(&sums->tensor) != nn_element_count(&at.node->outputs[0]->tensor) ||
        !nn_is_constant(inputs[B]) || shape->rank != 2 || shape->dims[0] > DEEPEST ||
        !is_single(inputs[A_ZERO_POINT]) || !is_for_columns(inputs[B_ZERO_POINT], shape->dims[1]) ||
        !split_scales(at.graph, factor, shape->dims[1], &found))
        return NULL;
    nn_value *rows = NN_EMIT(at, NNAPID_DEQUANTIZE_LINEAR, sums, inputs[A],
                             as_number(at, found.rows), as_number(at, inputs[A_ZERO_POINT]));
    return NN_EMIT(at, ANEURALNETWORKS_BATCH_MATMUL, sums, rows,
                   real_weights(at, product, found.columns));
}

void nn_fuse_scaled_products(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!is_plain_product(node)) continue;
        nn_cursor at = {graph, node};
        nn_value *result = as_real_product(at, node->inputs[0], node->inputs[1]);
        if (!result) result = as_real_product(at, node->inputs[1], node->inputs[0]);
        if (result) nn_replace(at, result);
    }
}
