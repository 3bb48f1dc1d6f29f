/* The step of ATTENTION: which keys count, and all that is done to one query's scores. */
#include "runtime/compiler/steps/attention.h"

#include <string.h>

/* Exporters hide a key with a huge negative number as often as with -infinity. Beside a key whose
 * mask is above the second, one below the first has no weight unless products reach 1e29. */
#define HIDING_MASK (-1e30F)
#define PLAIN_MASK (-1e29F)

/* Up to this many rows, reading keys and values in place is faster than packing them. */
enum { MOST_THIN_ROWS = 16 };

/* A mask is searched this many elements at a time. */
enum { MASK_BLOCK = 64 };

static float mask_term(const nn_step_run *run, size_t index) {
    const void *mask = run->inputs[NN_ATTENTION_MASK];
    const nn_attention_step *self = run->parameters;
    return self->mask_type != NN_BOOL8      ? ((const float *)mask)[index]
           : ((const uint8_t *)mask)[index] ? 0
                                            : -INFINITY;
}

static bool hides_block(const nn_step_run *run, size_t first, float bound) {
    const void *mask = run->inputs[NN_ATTENTION_MASK];
    const nn_attention_step *self = run->parameters;
    int shown = 0;
    if (self->mask_type == NN_BOOL8)
        for (size_t i = 0; i < MASK_BLOCK; i++) shown |= ((const uint8_t *)mask)[first + i];
    else
        for (size_t i = 0; i < MASK_BLOCK; i++)
            shown |= -!(((const float *)mask)[first + i] <= bound);
    return !shown;
}

/* Drops the keys at either end whose mask is at most `bound`. */
static nn_key_range trimmed(const nn_step_run *run, size_t row, nn_key_range keys, float bound) {
    size_t stride =
        ((const nn_attention_step *)run->parameters)->operands[NN_ATTENTION_MASK].element;
    while (stride && keys.end - keys.first >= MASK_BLOCK &&
           hides_block(run, row + keys.end - MASK_BLOCK, bound))
        keys.end -= MASK_BLOCK;
    while (keys.first < keys.end && mask_term(run, row + (keys.end - 1) * stride) <= bound)
        keys.end--;
    while (stride && keys.end - keys.first >= MASK_BLOCK &&
           hides_block(run, row + keys.first, bound))
        keys.first += MASK_BLOCK;
    while (keys.first < keys.end && mask_term(run, row + keys.first * stride) <= bound)
        keys.first++;
    return keys;
}

static nn_key_range unmasked(const nn_step_run *run, size_t row, nn_key_range keys) {
    size_t stride =
        ((const nn_attention_step *)run->parameters)->operands[NN_ATTENTION_MASK].element;
    nn_key_range kept = trimmed(run, row, keys, HIDING_MASK);
    if (kept.first < kept.end && mask_term(run, row + kept.first * stride) > PLAIN_MASK)
        return kept;
    return trimmed(run, row, keys, -INFINITY);
}

static nn_key_range *range_of(const nn_step_run *run, nn_query_place query) {
    const nn_attention_step *self = run->parameters;
    size_t head = query.batch * self->ranged_heads + (self->ranged_heads > 1 ? query.head : 0);
    return (nn_key_range *)run->scratch + head * self->sizes.queries + query.position;
}

static void find_ranges(const nn_step_run *run, nn_query_place query, nn_key_reach reach) {
    const nn_attention_step *self = run->parameters;
    bool are_alike = self->sizes.causality == NNAPID_NOT_CAUSAL && !self->sizes.window &&
                     !self->operands[NN_ATTENTION_MASK].position;
    nn_key_range keys = {0};
    for (query.position = 0; query.position < self->sizes.queries; query.position++) {
        if (!query.position || !are_alike) {
            keys = nn_visible_keys(&self->sizes, reach, query.position);
            if (self->mask_type)
                keys = unmasked(run, nn_strided_offset(self, NN_ATTENTION_MASK, query), keys);
        }
        *range_of(run, query) = keys;
    }
}

nn_key_range nn_keys_of_rows(const nn_step_run *run, size_t group, size_t first_row, size_t count) {
    const nn_attention_step *self = run->parameters;
    nn_query_place query = nn_query_of(self, group, first_row);
    nn_key_range all = {UINT32_MAX, 0};
    for (size_t i = 0; i < count; i++) {
        nn_key_range own = *range_of(run, query);
        if (own.first < own.end)
            all = (nn_key_range){(uint32_t)nn_min(all.first, own.first),
                                 (uint32_t)nn_max(all.end, own.end)};
        if (++query.position == self->sizes.queries) query.position = 0, query.head++;
    }
    return all.end ? all : (nn_key_range){0};
}

void nn_stage_query(const nn_step_run *run, nn_query_place query, float *staged) {
    const nn_attention_step *self = run->parameters;
    self->kernels->scale_row(self->query_scale, self->sizes.depth,
                             (const float *)run->inputs[NN_ATTENTION_QUERY] +
                                 nn_strided_offset(self, NN_ATTENTION_QUERY, query),
                             staged);
}

static void add_mask(const nn_step_run *run, nn_query_place query, size_t first_key, size_t count,
                     float *scores) {
    const nn_attention_step *self = run->parameters;
    size_t stride = self->operands[NN_ATTENTION_MASK].element;
    size_t first = nn_strided_offset(self, NN_ATTENTION_MASK, query) + first_key * stride;
    if (self->mask_type == NN_BOOL8) {
        const uint8_t *shown = (const uint8_t *)run->inputs[NN_ATTENTION_MASK] + first;
        /* A mask of one element for all keys is true, or there would be none. */
        for (size_t i = 0; stride && i < count; i++) scores[i] += shown[i] ? 0 : -INFINITY;
        return;
    }
    const float *terms = (const float *)run->inputs[NN_ATTENTION_MASK] + first;
    if (stride)
        self->kernels->add_to_row(count, terms, scores);
    else
        for (size_t i = 0; i < count; i++) scores[i] += *terms;
}

void nn_finish_scores(const nn_step_run *run, nn_query_place query, nn_key_range keys,
                      float *scores) {
    const nn_attention_step *self = run->parameters;
    nn_key_range own = *range_of(run, query);
    size_t count = keys.end - keys.first;
    size_t first = nn_min(nn_max(own.first, keys.first) - keys.first, count);
    size_t end = nn_max(nn_min(own.end, keys.end), keys.first + first) - keys.first;
    for (size_t i = 0; i < first; i++) scores[i] = -INFINITY;
    for (size_t i = end; i < count; i++) scores[i] = -INFINITY;
    if (first == end) return;
    if (self->sizes.cap != 0) {
        self->kernels->unary(&(nn_unary_parameters){NN_UNARY_TANH, nn_plain_format(NN_STORED_F32)},
                             end - first, scores + first, scores + first);
        self->kernels->scale_row(self->sizes.cap, end - first, scores + first, scores + first);
    }
    if (self->mask_type) add_mask(run, query, keys.first + first, end - first, scores + first);
}

void nn_finish_query(const nn_step_run *run, nn_query_place query, float largest, float sum,
                     const float *mixed) {
    const nn_attention_step *self = run->parameters;
    const float *sinks = run->inputs[NN_ATTENTION_SINKS];
    float *output = (float *)run->outputs[0] + nn_strided_offset(self, NN_ATTENTION_OUTPUT, query);
    if (largest == -INFINITY)
        memset(output, 0, self->sizes.value_depth * sizeof *output);
    else
        self->kernels->scale_row(1 / (sinks ? sum + expf(sinks[query.head] - largest) : sum),
                                 self->sizes.value_depth, mixed, output);
}

static int run_attention(const nn_step_run *run) {
    const nn_attention_step *self = run->parameters;
    for (size_t batch = 0; batch < self->sizes.batches; batch++) {
        nn_key_reach reach;
        NN_TRY(nn_read_key_reach(&self->sizes, run->inputs[NN_ATTENTION_LENGTHS],
                                 run->inputs[NN_ATTENTION_OFFSETS], batch, &reach, run->error));
        for (size_t head = 0; head < self->ranged_heads; head++)
            find_ranges(run, (nn_query_place){batch, head}, reach);
    }
    self->attend(run);
    return 0;
}

static bool lower_attention(nn_graph *graph, nn_node *node) {
    nn_attention_step *self = node->fusion.attention;
    const nn_attention *sizes = &self->sizes;
    self->kernels = graph->target.kernels->math;
    self->threads = graph->target.threads;
    self->query_scale = sizes->cap != 0 ? sizes->scale / sizes->cap : sizes->scale;
    self->groups = (size_t)sizes->batches * sizes->key_heads;
    self->group_rows = (size_t)sizes->queries * (sizes->heads / sizes->key_heads);
    self->ranged_heads = self->operands[NN_ATTENTION_MASK].head ? sizes->heads : 1;
    self->range_bytes = nn_round_up(
        sizes->batches * self->ranged_heads * sizes->queries * sizeof(nn_key_range), NN_ALIGNMENT);
    node->step = (nn_step){.parameters = self,
                           .run = run_attention,
                           .scratch_bytes = self->range_bytes,
                           .multiply_adds = (uint64_t)self->groups * self->group_rows *
                                            sizes->keys * (sizes->depth + sizes->value_depth)};
    (self->group_rows <= MOST_THIN_ROWS ? nn_attend_by_chunks : nn_attend_by_bands)(graph, self,
                                                                                    &node->step);
    return true;
}

NN_FUSED_LOWERING(NN_FUSED_ATTENTION, lower_attention);
