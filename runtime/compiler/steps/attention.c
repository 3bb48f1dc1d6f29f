/* The step of ATTENTION. A task packs one head's keys and values, and takes a band of queries at a
 * time through both products, so that only a band of the scores ever exists. Operands are addressed
 * by strides, so a TRANSPOSE before or after costs nothing. */
#include "runtime/ops/attention.h"

#include <string.h>

#include "runtime/compiler/passes/passes.h"
#include "runtime/compiler/rewrite.h"
#include "runtime/compiler/steps/math_step.h"
#include "runtime/compiler/steps/matrix_product.h"

enum { BAND = 24, OUTPUT = NN_ATTENTION_MASK + 1, OPERANDS };

/* In elements. */
typedef struct strides {
    size_t batch, head, position, element;
} strides;

typedef struct nn_attention_step {
    nn_attention sizes; /* Its tensors are not kept. */
    strides operands[OPERANDS];
    int32_t mask_type; /* 0 for no mask. */
    const nn_math_kernels *kernels;
    nn_product scoring, mixing;
    size_t bands, pieces; /* Of each head, and of the bands that share a key head. */
    size_t values_offset, queries_offset, scores_offset, softmax_offset; /* In a thread's scratch. */
} attention;

static size_t place(const attention *self, int operand, size_t batch, size_t head, size_t position) {
    const strides *own = &self->operands[operand];
    return batch * own->batch + head * own->head + position * own->position;
}

/* Writes what a query's scores start from. False if it sees no key. */
static bool stage_mask(const attention *self, const void *mask, size_t first, size_t visible, float *row) {
    size_t stride = self->operands[NN_ATTENTION_MASK].element;
    if (self->mask_type == NN_BOOL8)
        for (size_t i = 0; i < visible; i++) row[i] = ((const uint8_t *)mask)[first + i * stride] ? 0 : -INFINITY;
    else if (stride == 1)
        memcpy(row, (const float *)mask + first, visible * sizeof *row);
    else
        for (size_t i = 0; i < visible; i++) row[i] = ((const float *)mask)[first + i * stride];
    for (size_t i = 0; i < visible; i++)
        if (row[i] != -INFINITY) return true;
    return false;
}

static void attend(const nn_step_run *run, size_t batch, size_t head, size_t first, char *scratch) {
    const attention *self = run->parameters;
    const nn_attention *sizes = &self->sizes;
    size_t count = nn_min(BAND, sizes->queries - first), depth = sizes->depth;
    size_t keys = nn_max(1, nn_visible_keys(sizes, first + count - 1));
    size_t panels = nn_divide_up(keys, self->scoring.panel_columns);
    keys = nn_min(panels * self->scoring.panel_columns, sizes->keys);
    float *queries = (float *)(scratch + self->queries_offset), *scores = (float *)(scratch + self->scores_offset);
    nn_conversion_parameters scaling = {nn_plain_format(NN_STORED_F32), nn_plain_format(NN_STORED_F32), sizes->scale};
    bool sees_keys[BAND];
    for (size_t i = 0; i < count; i++) {
        size_t visible = nn_visible_keys(sizes, first + i);
        self->kernels->convert(&scaling, depth,
                               (const float *)run->inputs[NN_ATTENTION_QUERY] + place(self, NN_ATTENTION_QUERY, batch, head, first + i),
                               queries + i * depth);
        sees_keys[i] = self->mask_type ? stage_mask(self, run->inputs[NN_ATTENTION_MASK],
                                                    place(self, NN_ATTENTION_MASK, batch, head, first + i), visible, scores + i * keys)
                                       : visible > 0;
    }
    nn_multiply(&self->scoring, &(nn_product_job){.rows = nn_plain_rows(queries, count, depth * sizeof(float)),
                                                  .weights = scratch,
                                                  .end_panel = panels,
                                                  .output = scores,
                                                  .output_stride = keys * sizeof(float),
                                                  .element_size = sizeof(float),
                                                  .residual = self->mask_type ? scores : NULL});
    for (size_t i = 0; i < count; i++)
        for (size_t key = nn_visible_keys(sizes, first + i); key < keys; key++) scores[i * keys + key] = -INFINITY;
    nn_softmax_parameters softmax = {scaling.input, scaling.output, 1};
    self->kernels->softmax(&softmax, (nn_line_set){count, keys, 1}, scores, scores, (float *)(scratch + self->softmax_offset));

    nn_product mixing = self->mixing;
    mixing.steps = keys; /* Panels hold the values in order, so the later ones can be left out. */
    float *output = (float *)run->outputs[0] + place(self, OUTPUT, batch, head, first);
    size_t stride = self->operands[OUTPUT].position;
    nn_multiply(&mixing, &(nn_product_job){.rows = nn_plain_rows(scores, count, keys * sizeof(float)),
                                           .weights = scratch + self->values_offset,
                                           .end_panel = mixing.panel_count,
                                           .output = output,
                                           .output_stride = stride * sizeof(float),
                                           .element_size = sizeof(float)});
    for (size_t i = 0; i < count; i++)
        if (!sees_keys[i]) memset(output + i * stride, 0, sizes->value_depth * sizeof(float));
}

static void pack(const nn_step_run *run, int operand, size_t batch, size_t head, void *panels) {
    const attention *self = run->parameters;
    const strides *own = &self->operands[operand];
    bool is_key = operand == NN_ATTENTION_KEY;
    const nn_product *product = is_key ? &self->scoring : &self->mixing;
    nn_weight_source source = {.filter = &(nn_tensor){NN_F32, .data = run->inputs[operand]},
                               .offset = place(self, operand, batch, head, 0),
                               .column_stride = is_key ? own->position : own->element,
                               .depth_stride = is_key ? own->element : own->position};
    nn_pack_panels(product, &source, 0, product->panel_count, panels);
}

static void run_piece(const nn_step_run *run, size_t task, void *scratch) {
    const attention *self = run->parameters;
    size_t sharing = self->sizes.heads / self->sizes.key_heads, piece = task % self->pieces;
    size_t key_head = task / self->pieces % self->sizes.key_heads, batch = task / self->pieces / self->sizes.key_heads;
    pack(run, NN_ATTENTION_KEY, batch, key_head, scratch);
    pack(run, NN_ATTENTION_VALUE, batch, key_head, (char *)scratch + self->values_offset);
    /* Pieces take turns, as later queries may see more keys. */
    for (size_t band = piece; band < sharing * self->bands && !nn_control_stopped(run->control); band += self->pieces)
        attend(run, batch, key_head * sharing + band / self->bands, band % self->bands * BAND, scratch);
}

static size_t floats_after(size_t offset, size_t count) {
    return offset + nn_round_up(count * sizeof(float), NN_ALIGNMENT);
}

static bool lower_attention(nn_graph *graph, nn_node *node) {
    attention *self = node->fusion.attention;
    const nn_attention *sizes = &self->sizes;
    const nn_gemm_kernel *kernel = graph->target.kernels->layers.gemm[NN_GEMM_F32];
    const nn_tensor floats = {NN_F32};
    self->kernels = graph->target.kernels->math;
    self->scoring = nn_plan_product(kernel, (nn_product_shape){sizes->keys, 1, 1, sizes->depth}, &floats, &floats, &floats);
    self->mixing = nn_plan_product(kernel, (nn_product_shape){sizes->value_depth, 1, 1, sizes->keys}, &floats, &floats, &floats);
    self->bands = nn_divide_up(sizes->queries, BAND);
    size_t groups = (size_t)sizes->batches * sizes->key_heads, bands = self->bands * (sizes->heads / sizes->key_heads);
    self->pieces = groups >= 2 * (size_t)graph->target.threads ? 1 : nn_min(graph->target.threads, bands);
    self->values_offset = self->scoring.weight_bytes;
    self->queries_offset = self->values_offset + self->mixing.weight_bytes;
    size_t rows = nn_min(BAND, sizes->queries);
    self->scores_offset = floats_after(self->queries_offset, rows * sizes->depth);
    self->softmax_offset = floats_after(self->scores_offset, rows * sizes->keys);
    /* The softmax takes more rows together when a causal band is short. */
    size_t together = nn_max(NN_BLOCK * nn_min(sizes->keys, NN_LONGEST_SHORT_ROW), sizes->keys);
    node->step = (nn_step){.kernel = nn_graph_text(graph, "attention_%s", kernel->name),
                           .parameters = self,
                           .task = run_piece,
                           .task_count = groups * self->pieces,
                           .thread_scratch_bytes = floats_after(self->softmax_offset, together + NN_BLOCK),
                           .multiply_adds = (uint64_t)sizes->batches * sizes->heads * sizes->queries * sizes->keys *
                                            (sizes->depth + sizes->value_depth)};
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_ATTENTION, lower_attention);

/* Of a dense tensor that is read in that order. An axis of size 1 broadcasts. */
static strides strides_of(const nn_shape *shape, nn_order order) {
    size_t along[4] = {0};
    for (uint32_t i = 0; i < order.rank; i++)
        if (shape->dims[order.from[i]] > 1)
            along[4 - order.rank + i] = nn_shape_span(shape, order.from[i] + 1, shape->rank);
    return (strides){along[0], along[1], along[2], along[3]};
}

/* Looks through a TRANSPOSE that leaves the depth, or for keys and values the positions, dense. */
static nn_value *address_input(nn_graph *graph, attention *self, int operand, nn_value *value) {
    nn_order order = nn_same_order(value->tensor.shape.rank);
    if (operand != NN_ATTENTION_MASK && nn_node_is(value->producer, ANEURALNETWORKS_TRANSPOSE)) {
        nn_order moved = nn_order_of(graph, value->producer);
        if (moved.from[3] == 3 || (operand != NN_ATTENTION_QUERY && moved.from[2] == 3))
            order = moved, value = value->producer->inputs[0];
    }
    self->operands[operand] = strides_of(&value->tensor.shape, order);
    return value;
}

static void address_output(nn_graph *graph, attention *self, nn_node *node) {
    nn_node *reader = nn_only_reader(node->outputs[0]);
    nn_order order = nn_same_order(4);
    if (nn_node_is(reader, ANEURALNETWORKS_TRANSPOSE) && nn_order_of(graph, reader).from[3] == 3) {
        order = nn_inverse_order(nn_order_of(graph, reader));
        nn_graph_absorb(graph, node, reader);
    }
    self->operands[OUTPUT] = strides_of(&node->outputs[0]->tensor.shape, order);
}

void nn_lift_attention(nn_graph *graph) {
    for (nn_node *node = graph->first; node; node = node->next) {
        if (!nn_node_is(node, NNAPID_ATTENTION) || nn_has_empty_tensor(node)) continue;
        attention *self = nn_graph_keep(graph, NULL, sizeof *self);
        nn_call call = nn_node_glance(graph, node);
        nn_graph_require(graph, nn_read_attention(&call, &self->sizes));
        self->mask_type = self->sizes.mask ? self->sizes.mask->type : 0;
        nn_value *inputs[OUTPUT];
        for (int i = 0; i < OUTPUT; i++)
            inputs[i] = node->inputs[i]->tensor.omitted ? node->inputs[i] : address_input(graph, self, i, node->inputs[i]);
        nn_node *lifted = nn_graph_add_fused(graph, node, node->label, (nn_fusion){NN_FUSED_ATTENTION, .attention = self},
                                             inputs, OUTPUT, node->outputs, 1);
        nn_graph_remove(graph, node);
        address_output(graph, self, node = lifted);
    }
}
