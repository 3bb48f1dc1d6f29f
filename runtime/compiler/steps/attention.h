/* What the parts of ATTENTION's step share.
 *
 * A run first finds the range of keys that counts for each query, and reads no others. So its time
 * follows how full a cache is, not its capacity. A group is the queries that share a head of keys,
 * as rows: head after head. */
#pragma once

#include "runtime/compiler/steps/math_step.h"
#include "runtime/compiler/steps/matrix_product.h"
#include "runtime/ops/attention.h"

/* The fused node's inputs go on from those of the operation's tensors. */
enum {
    NN_ATTENTION_LENGTHS = NN_ATTENTION_MASK + 1,
    NN_ATTENTION_OFFSETS,
    NN_ATTENTION_SINKS,
    NN_ATTENTION_INPUTS
};
enum { NN_ATTENTION_OUTPUT = NN_ATTENTION_MASK + 1, NN_ATTENTION_STRIDED };

/* In elements. */
typedef struct nn_head_strides {
    size_t batch, head, position, element;
} nn_head_strides;

typedef struct nn_attention_step {
    nn_attention sizes; /* Its tensors are not kept. */
    nn_head_strides operands[NN_ATTENTION_STRIDED];
    float query_scale; /* The scale, over the cap if there is one. */
    int32_t mask_type; /* 0 for no mask. */
    const nn_math_kernels *kernels;
    size_t groups, group_rows;
    size_t ranged_heads; /* 1, unless the mask tells heads apart. */
    size_t range_bytes;  /* They start the step's scratch. */
    uint32_t threads;
    const void *method; /* The parameters of the way that was chosen. */
    void (*attend)(const nn_step_run *run);
} nn_attention_step;

typedef struct nn_query_place {
    size_t batch, head, position;
} nn_query_place;

static inline nn_query_place nn_query_of(const nn_attention_step *self, size_t group, size_t row) {
    const nn_attention *sizes = &self->sizes;
    return (nn_query_place){group / sizes->key_heads,
                            group % sizes->key_heads * (sizes->heads / sizes->key_heads) +
                                row / sizes->queries,
                            row % sizes->queries};
}

static inline size_t nn_strided_offset(const nn_attention_step *self, int operand,
                                       nn_query_place at) {
    const nn_head_strides *own = &self->operands[operand];
    return at.batch * own->batch + at.head * own->head + at.position * own->position;
}

/* Where a group's keys or values go on from position `first`. */
static inline size_t nn_cached_offset(const nn_attention_step *self, int operand, size_t group,
                                      size_t first) {
    return nn_strided_offset(
        self, operand,
        (nn_query_place){group / self->sizes.key_heads, group % self->sizes.key_heads, first});
}

/* The least range that holds those of some of a group's rows. */
nn_key_range nn_keys_of_rows(const nn_step_run *run, size_t group, size_t first_row, size_t count);
/* Writes the query, scaled. */
void nn_stage_query(const nn_step_run *run, nn_query_place query, float *staged);
/* Caps and masks the query's products with those keys. */
void nn_finish_scores(const nn_step_run *run, nn_query_place query, nn_key_range keys,
                      float *scores);
/* Writes the query's result, from values that were mixed by exp(score - largest). */
void nn_finish_query(const nn_step_run *run, nn_query_place query, float largest, float sum,
                     const float *mixed);

/* The two ways to attend. Each sets the method, and the step's kernel and scratch. */
void nn_attend_by_bands(nn_graph *graph, nn_attention_step *self, nn_step *step);
void nn_attend_by_chunks(nn_graph *graph, nn_attention_step *self, nn_step *step);

static inline size_t nn_floats_after(size_t offset, size_t count) {
    return offset + nn_round_up(count * sizeof(float), NN_ALIGNMENT);
}
