/* Finds softmax(scale * query * key' + mask) * value, and makes it one ATTENTION.
 *
 * Exporters fold heads into batches or rows, and repeat shared heads, in many ways. So the scores'
 * shape where they meet the mask is taken as [batches, heads, queries, keys], and each operand is
 * traced back to where its elements lie. */
#include "runtime/compiler/lowering.h"
#include "runtime/compiler/passes/arrangement.h"
#include "runtime/compiler/passes/passes.h"
#include "runtime/ops/batch_matmul.h"
#include "runtime/ops/softmax.h"

enum { MOST_STEPS = 8 };

typedef struct scores {
    const nn_node *product;
    nn_shape shape;
    nn_value *mask;
    /* If the mask is a condition: what takes a score's place, and whether it does so where true. */
    double filling;
    bool hides_if_true;
    double scale, cap;
} scores;

/* Goes back over views that keep the rows, and over factors unless `scale` is NULL. Gives the node
 * before them, or NULL if anything else reads a value on the way. */
static const nn_node *maker_of(const nn_value *value, double *scale) {
    for (int i = 0; i < MOST_STEPS && nn_only_reader(value); i++) {
        const nn_node *node = value->producer;
        const nn_value *input = nn_node_is_view(node) ? node->inputs[0]
                                : scale               ? nn_scaled_operand(node, scale)
                                                      : NULL;
        if (!input) return node;
        if (nn_width_of(input) != nn_width_of(value)) break;
        value = input;
    }
    return NULL;
}

static bool is_product(const nn_value *value, const nn_value *logits, scores *found) {
    found->scale = 1, found->cap = 0;
    found->product = maker_of(value, &found->scale);
    if (nn_node_is(found->product, ANEURALNETWORKS_TANH)) {
        found->cap = found->scale;
        found->product = maker_of(found->product->inputs[0], &found->scale);
    }
    return nn_node_is(found->product, ANEURALNETWORKS_BATCH_MATMUL) &&
           nn_width_of(value) == nn_width_of(logits) &&
           nn_element_count(&value->tensor) == nn_element_count(&logits->tensor);
}

static bool read_scores(const nn_value *logits, scores *found) {
    const nn_node *node = maker_of(logits, NULL);
    bool adds = nn_node_is(node, ANEURALNETWORKS_ADD) && !nn_node_clamps(node);
    bool selects = nn_node_is(node, ANEURALNETWORKS_SELECT);
    found->shape = (adds || selects ? node->outputs[0] : logits)->tensor.shape;
    for (int i = 0; i < 2 && (adds || selects); i++) {
        if (!is_product(node->inputs[selects + i], logits, found)) continue;
        found->mask = node->inputs[selects ? 0 : !i];
        found->hides_if_true = i;
        /* Added to a score, a filling this large gives itself. */
        return adds ||
               (nn_is_number(node->inputs[1 + !i], &found->filling) && found->filling <= -1e29);
    }
    return is_product(logits, logits, found);
}

/* As rank 4. Axes between the first and the last two all count heads. */
static nn_shape as_heads(nn_shape shape, uint32_t rank) {
    nn_shape heads = {4, {1, 1, 1, 1}};
    for (uint32_t i = 1; i <= shape.rank; i++)
        heads.dims[i <= 2 ? 4 - i : i == rank && rank > 3 ? 0 : 1] *= shape.dims[shape.rank - i];
    return heads;
}

/* Where the heads that share a key are rows of one matrix, the mask is joined to itself for each.
 */
static void untile_mask(scores *found, nn_shape *mask_shape) {
    const nn_node *node = found->mask->producer;
    if (!nn_node_is(node, ANEURALNETWORKS_CONCATENATION) || mask_shape->dims[1] != 1) return;
    uint32_t copies = node->input_count - 1;
    const nn_shape *part = &node->inputs[0]->tensor.shape;
    for (uint32_t i = 1; i < copies; i++)
        if (node->inputs[i] != node->inputs[0]) return;
    if (part->rank < 2 || part->dims[part->rank - 2] * copies != mask_shape->dims[2]) return;
    found->mask = node->inputs[0];
    found->shape.dims[1] *= copies, found->shape.dims[2] /= copies, mask_shape->dims[2] /= copies;
}

static bool settle_shapes(scores *found, nn_shape *mask_shape) {
    uint32_t rank = found->shape.rank;
    found->shape = as_heads(found->shape, rank);
    if (!found->mask) return true;
    *mask_shape = as_heads(found->mask->tensor.shape, rank);
    untile_mask(found, mask_shape);
    return mask_shape->dims[1] == 1 || mask_shape->dims[1] == found->shape.dims[1];
}

static nn_value *mask_of(nn_cursor at, const scores *found, nn_shape shape, const nn_value *like) {
    if (!found->mask) return nn_graph_omitted(at.graph, NN_F32);
    nn_value *mask = nn_reshaped(at, found->mask, shape);
    if (mask->tensor.type != NN_BOOL8 || (found->filling == -INFINITY && !found->hides_if_true))
        return mask;
    nn_value *terms[] = {nn_graph_number(at.graph, like, 0),
                         nn_graph_number(at.graph, like, found->filling)};
    return NN_EMIT(at, ANEURALNETWORKS_SELECT, like, mask, terms[found->hides_if_true],
                   terms[!found->hides_if_true]);
}

typedef struct operand {
    nn_value *source;
    double factor;
    nn_run_of_elements axes[4];
} operand;

typedef enum operand_role { QUERY, KEY, VALUE } operand_role;

static bool locate_within(nn_graph *graph, const nn_node *node, operand_role role, nn_shape wanted,
                          int steps, operand *found) {
    nn_call call = nn_node_glance(graph, node);
    nn_batch_matmul product;
    nn_graph_require(graph, nn_read_batch_matmul(&call, &product));
    if (product.rows % wanted.dims[2] || (role == VALUE && product.transpose_a)) return false;
    nn_value *value = node->inputs[role != QUERY];
    nn_arrangement all = nn_arrangement_of(graph, value, steps, role != VALUE);
    nn_shape shape = value->tensor.shape;
    if (role == QUERY ? product.transpose_a : product.transpose_b == (role == VALUE)) {
        if (!nn_transpose_arrangement(&all, &shape, nn_swapped_order(shape.rank))) return false;
        shape = nn_shape_in_order(&shape, nn_swapped_order(shape.rank));
    }
    /* A key or a value serves each batch of the product, and each head among its rows. */
    uint32_t positions = shape.dims[shape.rank - 2], depth = shape.dims[shape.rank - 1];
    nn_shape batched = node->outputs[0]->tensor.shape;
    batched.dims[batched.rank - 2] = positions, batched.dims[batched.rank - 1] = depth;
    nn_shape single = {4,
                       {(uint32_t)nn_shape_span(&batched, 0, batched.rank - 2), 1, positions,
                        depth}},
             repeated = single;
    if (role != QUERY) repeated.dims[1] = product.rows / wanted.dims[2], wanted.dims[2] = positions;
    wanted.dims[3] = depth;
    *found = (operand){all.source, all.factor};
    return nn_broadcast_arrangement(&all, &shape, &batched) &&
           nn_broadcast_arrangement(&all, &single, &repeated) &&
           nn_arrange_axes(&all, &wanted, role == QUERY ? NN_MAX_RANK : 1, found->axes);
}

/* As far back as it can be traced. */
static bool locate(nn_graph *graph, const nn_node *product, operand_role role, const scores *found,
                   operand *located) {
    for (int steps = MOST_STEPS; steps >= 0; steps--)
        if (locate_within(graph, product, role, found->shape, steps, located)) return true;
    return false;
}

static void fuse(nn_graph *graph, const nn_node *softmax_node, nn_node *mixing) {
    nn_call call = nn_node_glance(graph, softmax_node);
    nn_softmax softmax;
    nn_graph_require(graph, nn_read_softmax(&call, &softmax));
    const nn_value *logits = softmax_node->inputs[0];
    scores found = {0};
    nn_shape mask_shape = {0};
    operand query, key, value;
    if (softmax.lines.axis + 1 != logits->tensor.shape.rank || !read_scores(logits, &found) ||
        ((found.mask || found.cap != 0) && softmax.beta != 1) ||
        nn_has_empty_tensor(found.product) ||
        nn_element_count(&mixing->outputs[0]->tensor) / nn_width_of(mixing->outputs[0]) !=
            nn_element_count(&logits->tensor) / nn_width_of(logits) ||
        !settle_shapes(&found, &mask_shape) ||
        !locate(graph, found.product, QUERY, &found, &query) ||
        !locate(graph, found.product, KEY, &found, &key) ||
        !locate(graph, mixing, VALUE, &found, &value))
        return;
    float scale = (float)(found.scale * softmax.beta * query.factor * key.factor);
    /* Constant matrices are better packed once, as layers. */
    if (!isnormal(scale) || key.axes[1].count != value.axes[1].count ||
        nn_is_constant(key.source) || nn_is_constant(value.source))
        return;

    nn_cursor at = {graph, mixing};
    nn_value *inputs[] = {nn_arranged(at, query.source, 4, query.axes),
                          nn_arranged(at, key.source, 4, key.axes),
                          nn_arranged(at, value.source, 4, value.axes),
                          mask_of(at, &found, mask_shape, logits),
                          nn_graph_float(graph, scale),
                          nn_graph_int(graph, NNAPID_NOT_CAUSAL),
                          nn_graph_omitted(graph, NN_I32),
                          nn_graph_omitted(graph, NN_I32),
                          nn_graph_omitted(graph, NN_F32),
                          nn_graph_int(graph, 0),
                          nn_graph_float(graph, (float)found.cap)};
    nn_replace(at, nn_emit(at, NNAPID_ATTENTION, logits, inputs, NN_COUNT(inputs)));
}

void nn_fuse_attention(nn_graph *graph) {
    /* The step has no FP16 form, which the products do. */
    if (graph->target.precision == NNAPID_PRECISION_FP16 ||
        (graph->target.relaxed && graph->target.kernels->layers.gemm[NN_GEMM_HALF_SUMS]))
        return;
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, ANEURALNETWORKS_BATCH_MATMUL) ||
            node->outputs[0]->tensor.type != NN_F32 || nn_has_empty_tensor(node))
            continue;
        const nn_node *softmax = maker_of(node->inputs[0], NULL);
        if (nn_node_is(softmax, ANEURALNETWORKS_SOFTMAX)) fuse(graph, softmax, node);
    }
}
