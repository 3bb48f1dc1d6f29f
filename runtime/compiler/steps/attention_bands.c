/* ATTENTION for many queries. A task packs one head's keys and values, and takes a band of queries
 * at a time through both products, so that only a band of the scores ever exists. */
#include "runtime/compiler/steps/attention.h"

enum { BAND = 24 };

typedef struct banding {
    const nn_gemm_kernel *kernel;
    size_t bands, pieces; /* Of each head, and of a group's bands. */
    size_t values_offset, queries_offset, scores_offset, mixed_offset; /* In a thread's scratch. */
} banding;

/* The keys and values that a task has packed. */
typedef struct packed_keys {
    nn_key_range keys;
    nn_product scoring, mixing;
} packed_keys;

static packed_keys plan_products(const nn_attention *sizes, const nn_gemm_kernel *kernel,
                                 nn_key_range keys) {
    const nn_tensor floats = {NN_F32};
    size_t count = nn_max(1, keys.end - keys.first);
    return (packed_keys){keys,
                         nn_plan_product(kernel, (nn_product_shape){count, 1, 1, sizes->depth},
                                         &floats, &floats, &floats),
                         nn_plan_product(kernel,
                                         (nn_product_shape){sizes->value_depth, 1, 1, count},
                                         &floats, &floats, &floats)};
}

static void multiply(const nn_product *product, nn_matrix rows, const void *panels,
                     size_t panel_count, nn_matrix output) {
    nn_multiply(product, &(nn_product_job){.rows = nn_plain_rows(rows.data, rows.rows,
                                                                 rows.stride * sizeof(float)),
                                           .weights = panels,
                                           .end_panel = panel_count,
                                           .output = output.data,
                                           .output_stride = output.stride * sizeof(float),
                                           .element_size = sizeof(float)});
}

/* The band is `count` queries of one head from `first` on, which see no key from `end` on. */
static void attend(const nn_step_run *run, const packed_keys *packed, nn_query_place first,
                   size_t count, uint32_t end, char *scratch) {
    const nn_attention_step *self = run->parameters;
    const banding *method = self->method;
    nn_key_range keys = {packed->keys.first, end};
    size_t depth = self->sizes.depth, value_depth = self->sizes.value_depth,
           seen = keys.end - keys.first;
    size_t panels = nn_divide_up(seen, packed->scoring.panel_columns);
    size_t scored = nn_min(panels * packed->scoring.panel_columns, packed->scoring.shape.columns);
    nn_matrix queries = {(float *)(scratch + method->queries_offset), count, depth, depth};
    nn_matrix scores = {(float *)(scratch + method->scores_offset), count, seen,
                        nn_round_up(scored, NN_BLOCK)};
    nn_matrix mixed = {(float *)(scratch + method->mixed_offset), count, value_depth, value_depth};
    nn_query_place places[BAND];
    for (size_t i = 0; i < count; i++) {
        places[i] = (nn_query_place){first.batch, first.head, first.position + i};
        nn_stage_query(run, places[i], queries.data + i * depth);
    }
    multiply(&packed->scoring, queries, scratch, panels, scores);
    for (size_t i = 0; i < count; i++)
        nn_finish_scores(run, places[i], keys, scores.data + i * scores.stride);
    float largest[BAND], sums[BAND];
    self->kernels->exponentiate(&scores, largest, sums);

    nn_product mixing = packed->mixing;
    mixing.steps = seen; /* Panels hold the values in order, so the later ones can be left out. */
    multiply(&mixing, scores, scratch + method->values_offset, mixing.panel_count, mixed);
    for (size_t i = 0; i < count; i++)
        nn_finish_query(run, places[i], largest[i], sums[i], mixed.data + i * value_depth);
}

static void pack(const nn_step_run *run, const packed_keys *packed, int operand, size_t group,
                 void *panels) {
    const nn_attention_step *self = run->parameters;
    const nn_head_strides *own = &self->operands[operand];
    bool is_key = operand == NN_ATTENTION_KEY;
    const nn_product *product = is_key ? &packed->scoring : &packed->mixing;
    nn_weight_source source = {.filter = &(nn_tensor){NN_F32, .data = run->inputs[operand]},
                               .offset = nn_cached_offset(self, operand, group, packed->keys.first),
                               .column_stride = is_key ? own->position : own->element,
                               .depth_stride = is_key ? own->element : own->position};
    nn_pack_panels(product, &source, 0, product->panel_count, panels);
}

static void run_piece(const nn_step_run *run, size_t task, void *scratch) {
    const nn_attention_step *self = run->parameters;
    const banding *method = self->method;
    size_t group = task / method->pieces, queries = self->sizes.queries;
    packed_keys packed = plan_products(&self->sizes, method->kernel,
                                       nn_keys_of_rows(run, group, 0, self->group_rows));
    if (packed.keys.end) {
        pack(run, &packed, NN_ATTENTION_KEY, group, scratch);
        pack(run, &packed, NN_ATTENTION_VALUE, group, (char *)scratch + method->values_offset);
    }
    /* Pieces take turns, as later queries may see more keys. */
    size_t heads = self->group_rows / queries;
    for (size_t band = task % method->pieces;
         band < heads * method->bands && !nn_control_stopped(run->control);
         band += method->pieces) {
        size_t position = band / heads * BAND, row = band % heads * queries + position,
               count = nn_min(BAND, queries - position);
        uint32_t end = nn_keys_of_rows(run, group, row, count).end;
        if (end) attend(run, &packed, nn_query_of(self, group, row), count, end, scratch);
        for (size_t i = 0; !end && i < count; i++)
            nn_finish_query(run, nn_query_of(self, group, row + i), -INFINITY, 0, NULL);
    }
}

static void run_bands(const nn_step_run *run) {
    const nn_attention_step *self = run->parameters;
    run->run_tasks(run, self->groups * ((const banding *)self->method)->pieces, run_piece);
}

void nn_attend_by_bands(nn_graph *graph, nn_attention_step *self, nn_step *step) {
    const nn_attention *sizes = &self->sizes;
    banding *method = nn_graph_keep(graph, NULL, sizeof *method);
    method->kernel = graph->target.kernels->layers.gemm[NN_GEMM_F32];
    method->bands = nn_divide_up(sizes->queries, BAND);
    size_t bands = method->bands * (sizes->heads / sizes->key_heads),
           rows = nn_min(BAND, sizes->queries);
    bool is_even = self->groups % self->threads == 0 || self->groups >= 4 * (size_t)self->threads;
    method->pieces = is_even ? 1 : nn_min(self->threads, bands);
    packed_keys most = plan_products(sizes, method->kernel, (nn_key_range){0, sizes->keys});
    method->values_offset = most.scoring.weight_bytes;
    method->queries_offset = method->values_offset + most.mixing.weight_bytes;
    method->scores_offset = nn_floats_after(method->queries_offset, rows * sizes->depth);
    method->mixed_offset =
        nn_floats_after(method->scores_offset, rows * nn_round_up(sizes->keys, NN_BLOCK));
    self->method = method;
    self->attend = run_bands;
    step->kernel = nn_graph_text(graph, "attention_%s", method->kernel->name);
    step->thread_scratch_bytes = nn_floats_after(method->mixed_offset, rows * sizes->value_depth);
}
