/* Finds softmax(scale * query * key' + mask) * value, and makes it one ATTENTION. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/ops/batch_matmul.h"
#include "runtime/ops/softmax.h"

static bool is_plain(const nn_node *node, int32_t code) {
    return nn_node_is(node, code) && !nn_node_clamps(node);
}

/* Takes multiplications and divisions by constants off the value, into `scale`. */
static nn_value *unscaled(nn_value *value, double *scale) {
    for (int i = 0; i < 2 && nn_only_reader(value); i++) {
        const nn_node *node = value->producer;
        bool divides = is_plain(node, ANEURALNETWORKS_DIV);
        double factor;
        if (!divides && !is_plain(node, ANEURALNETWORKS_MUL)) break;
        bool is_first = !divides && nn_is_constant(node->inputs[0]);
        if (!nn_is_number(node->inputs[!is_first], &factor) ||
            !nn_shape_equal(&node->inputs[is_first]->tensor.shape, &value->tensor.shape))
            break;
        *scale *= divides ? 1 / factor : factor;
        value = node->inputs[is_first];
    }
    return value;
}

typedef struct scores {
    const nn_node *product;
    nn_value *mask;
    double scale;
} scores;

static bool is_scaled_product(nn_value *value, const nn_shape *shape, scores *found) {
    found->scale = 1;
    value = unscaled(value, &found->scale);
    found->product = value->producer;
    return nn_node_is(value->producer, ANEURALNETWORKS_BATCH_MATMUL) && nn_only_reader(value) &&
           nn_shape_equal(&value->tensor.shape, shape);
}

static bool read_scores(nn_value *logits, scores *found) {
    const nn_node *node = logits->producer;
    const nn_shape *shape = &logits->tensor.shape;
    for (int i = 0; i < 2 && nn_only_reader(logits) && is_plain(node, ANEURALNETWORKS_ADD); i++)
        if (is_scaled_product(node->inputs[i], shape, found)) {
            found->mask = node->inputs[!i];
            return true;
        }
    return is_scaled_product(logits, shape, found);
}

static nn_batch_matmul read_product(nn_graph *graph, const nn_node *node) {
    nn_call call = nn_node_glance(graph, node);
    nn_batch_matmul product;
    nn_graph_require(graph, nn_read_batch_matmul(&call, &product));
    return product;
}

/* Exporters repeat a shared head by broadcasting a new axis after it. */
static nn_value *without_repeated_heads(nn_cursor at, nn_value *value) {
    if (!nn_node_is_view(value->producer)) return value;
    const nn_value *wide = value->producer->inputs[0];
    if (!nn_node_is(wide->producer, NNAPID_BROADCAST_TO)) return value;
    nn_value *narrow = wide->producer->inputs[0];
    const uint32_t *dims = value->tensor.shape.dims, heads = narrow->tensor.shape.dims[1];
    if (narrow->tensor.shape.rank != 5 || dims[1] % heads ||
        !nn_shape_equal(&narrow->tensor.shape, &(nn_shape){5, {dims[0], heads, 1, dims[2], dims[3]}}) ||
        !nn_shape_equal(&wide->tensor.shape, &(nn_shape){5, {dims[0], heads, dims[1] / heads, dims[2], dims[3]}}))
        return value;
    return nn_reshaped(at, narrow, (nn_shape){4, {dims[0], heads, dims[2], dims[3]}});
}

/* As [batches, heads, positions, depth]. */
static nn_value *heads_of(nn_cursor at, nn_value *value, bool is_transposed) {
    const nn_node *swap = value->producer;
    nn_order swapped = nn_swapped_order(4);
    if (is_transposed && value->tensor.shape.rank == 4 && nn_node_is(swap, ANEURALNETWORKS_TRANSPOSE)) {
        nn_order order = nn_order_of(at.graph, swap);
        if (order.from[0] == 0 && order.from[1] == 1 && order.from[2] == 3) return swap->inputs[0];
    }
    value = nn_with_rank(at, value, 4);
    return is_transposed ? nn_transposed(at, value, swapped) : value;
}

static void fuse(nn_graph *graph, const nn_node *softmax_node, nn_node *mixing) {
    nn_call call = nn_node_glance(graph, softmax_node);
    nn_softmax softmax;
    nn_graph_require(graph, nn_read_softmax(&call, &softmax));
    scores found = {0};
    uint32_t rank = softmax_node->inputs[0]->tensor.shape.rank;
    if (rank > 4 || mixing->outputs[0]->tensor.shape.rank > 4 || softmax.lines.axis + 1 != rank ||
        !read_scores(softmax_node->inputs[0], &found) || (found.mask && softmax.beta != 1) ||
        nn_has_empty_tensor(found.product))
        return;
    nn_batch_matmul first = read_product(graph, found.product), second = read_product(graph, mixing);
    nn_value *query = unscaled(found.product->inputs[0], &found.scale);
    nn_value *key = unscaled(found.product->inputs[1], &found.scale);
    float scale = (float)(found.scale * softmax.beta);
    /* Constant matrices are better packed once, as layers. */
    if (second.transpose_a || !isnormal(scale) || nn_is_constant(key) || nn_is_constant(mixing->inputs[1])) return;

    nn_cursor at = {graph, mixing};
    query = heads_of(at, query, first.transpose_a);
    key = heads_of(at, key, !first.transpose_b);
    nn_value *value = heads_of(at, mixing->inputs[1], second.transpose_b);
    const uint32_t *q = query->tensor.shape.dims, *k = key->tensor.shape.dims, *v = value->tensor.shape.dims;
    if (k[0] != q[0] || v[0] != q[0] || v[1] != k[1] || k[1] > q[1]) return;
    nn_value *own_key = without_repeated_heads(at, key), *own_value = without_repeated_heads(at, value);
    if (own_key->tensor.shape.dims[1] == own_value->tensor.shape.dims[1]) key = own_key, value = own_value;
    nn_replace(at, NN_EMIT(at, NNAPID_ATTENTION, query, query, key, value,
                           found.mask ? found.mask : nn_graph_omitted(graph, NN_F32), nn_graph_float(graph, scale),
                           nn_graph_int(graph, NNAPID_NOT_CAUSAL)));
}

void nn_fuse_attention(nn_graph *graph) {
    /* The step has no FP16 form, which the products do. */
    if (graph->target.precision == NNAPID_PRECISION_FP16 ||
        (graph->target.relaxed && graph->target.kernels->layers.gemm[NN_GEMM_HALF_SUMS]))
        return;
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_BATCH_MATMUL) || node->outputs[0]->tensor.type != NN_F32 ||
            nn_has_empty_tensor(node))
            continue;
        const nn_value *weights = node->inputs[0];
        if (nn_only_reader(weights) && nn_node_is(weights->producer, ANEURALNETWORKS_SOFTMAX))
            fuse(graph, weights->producer, node);
    }
}
