#include "bindings/onnx/attention.h"

#include "runtime/builder/matmul.h"

nb_value *onnx_split_heads(nb_graph *graph, nb_value *x, int32_t heads) {
    x = onnx_with_rank(graph, x, 3);
    x = ONNX_RESHAPE(graph, x, nb_size_of(graph, x, 0), nb_size_of(graph, x, 1),
                     NB_INTS(graph, heads), onnx_over(graph, nb_size_of(graph, x, 2), heads));
    return ONNX_TRANSPOSE(graph, x, 0, 2, 1, 3);
}

nb_value *onnx_join_heads(nb_graph *graph, nb_value *x) {
    x = ONNX_TRANSPOSE(graph, x, 0, 2, 1, 3);
    return ONNX_RESHAPE(graph, x, nb_size_of(graph, x, 0), nb_size_of(graph, x, 1),
                        nb_span_of(graph, x, 2, 4));
}

nb_value *onnx_for_each_batch(nb_graph *graph, nb_value *list) {
    return nb_reshape(graph, nb_to_int32(graph, list), (nn_shape){4, {NN_UNKNOWN_SIZE, 1, 1, 1}});
}

nb_value *onnx_key_positions(nb_graph *graph, nb_value *key) {
    return onnx_positions(graph, nb_size_of(graph, key, 2), 3, 4);
}

static nb_value *within_reach(nb_graph *graph, const onnx_attending *job) {
    nb_value *allowed = job->allowed;
    if (job->behind < 0 && job->ahead < 0) return allowed;
    nb_value *own =
        onnx_add(graph, onnx_positions(graph, nb_size_of(graph, job->query, 2), 2, 4), job->offset);
    nb_value *distance = onnx_subtract(graph, onnx_key_positions(graph, job->key), own);
    if (job->ahead >= 0)
        allowed = onnx_both(graph, allowed, ONNX_IS(graph, distance, LESS_EQUAL, job->ahead));
    if (job->behind >= 0)
        allowed = onnx_both(graph, allowed, ONNX_IS(graph, distance, GREATER_EQUAL, -job->behind));
    return allowed;
}

/* Gives each of the query's heads its own copy. */
static nb_value *for_each_head(nb_graph *graph, nb_value *shared, nb_value *query) {
    nb_value *heads = nb_size_of(graph, query, 1);
    nb_value *run = onnx_divide(graph, heads, nb_size_of(graph, shared, 1));
    return onnx_gather(graph, shared, 1, onnx_divide(graph, nb_count_up(graph, heads), run));
}

/* For what ATTENTION does not do, with every score held. */
static nb_value *attend_in_steps(nb_graph *graph, const onnx_attending *job, nb_value *bias) {
    nb_value *unused[ONNX_STAGES], **stages = job->stages ? job->stages : unused;
    nb_value *keys = ONNX_TRANSPOSE(graph, for_each_head(graph, job->key, job->query), 0, 1, 3, 2);
    nb_value *scores = nb_matmul(graph, job->query, keys);
    nb_value *depth = nb_cast(graph, nb_size_of(graph, job->query, 3), scores->tensor.type);
    scores = stages[ONNX_PRODUCT] =
        job->scale != 0 ? onnx_times(graph, scores, job->scale)
                        : onnx_divide(graph, scores, NB_EMIT(graph, SQRT, depth, depth));
    if (job->cap != 0)
        scores = onnx_times(graph, NB_EMIT(graph, TANH, scores, onnx_over(graph, scores, job->cap)),
                            job->cap);
    stages[ONNX_CAPPED] = scores;
    scores = stages[ONNX_MASKED] = onnx_add(graph, scores, bias);
    if (job->sink) {
        nb_value *column = NB_JOIN(graph, nb_sizes_of(graph, scores, 0, 3), NB_INTS(graph, 1));
        scores =
            nb_concatenate(graph, NB_VALUES(scores, nb_broadcast(graph, job->sink, column)), 3);
    }
    nb_value *weights = onnx_softmax(graph, ANEURALNETWORKS_SOFTMAX, scores, 3);
    /* A query that sees no key gives zeros. */
    nb_value *best =
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, scores, scores, NB_INTS(graph, 3), true);
    weights = nb_select(graph, ONNX_IS(graph, best, EQUAL, -INFINITY), nb_number(graph, weights, 0),
                        weights);
    if (job->sink)
        weights = nb_slice_at(graph, weights, 3, NB_INTS(graph, 0), nb_size_of(graph, keys, 3));
    stages[ONNX_WEIGHTS] = weights;
    return nb_matmul(graph, weights, for_each_head(graph, job->value, job->query));
}

nb_value *onnx_attend(nb_graph *graph, onnx_attending job) {
    bool takes_steps = job.cap != 0 || job.sink || job.stages;
    nb_attention_options options = {.scale = job.scale};
    if (!takes_steps && job.ahead == 0 && (!job.offset || job.ends_with_keys)) {
        options.causality = job.offset ? NNAPID_CAUSAL_FROM_END : NNAPID_CAUSAL_FROM_START;
        job.ahead = -1;
    }
    nb_value *allowed = within_reach(graph, &job), *mask = allowed ? allowed : job.bias;
    if (allowed && (job.bias || takes_steps))
        mask = nb_select(graph, allowed, job.bias ? job.bias : nb_number(graph, job.query, 0),
                         nb_number(graph, job.query, -INFINITY));
    if (takes_steps) return attend_in_steps(graph, &job, mask);
    options.mask = mask;
    return nb_attention(graph, job.query, job.key, job.value, options);
}

nb_value *onnx_rotate(nb_graph *graph, nb_value *x, nb_value *cosines, nb_value *sines,
                      bool are_neighbours) {
    cosines = nb_expand(graph, onnx_with_rank(graph, cosines, 3), 1);
    sines = nb_expand(graph, onnx_with_rank(graph, sines, 3), 1);
    nb_value *pairs = nb_size_of(graph, cosines, 3), *width = onnx_times(graph, pairs, 2);
    nb_value *rest =
        nb_slice_at(graph, x, 3, width, onnx_subtract(graph, nb_size_of(graph, x, 3), width));
    nb_value *part = nb_is_empty(rest) ? x : nb_slice_at(graph, x, 3, NB_INTS(graph, 0), width);
    nb_value *outer = nb_sizes_of(graph, x, 0, 3);
    if (are_neighbours) {
        part = ONNX_RESHAPE(graph, part, outer, pairs, NB_INTS(graph, 2));
        cosines = nb_expand(graph, cosines, 4);
        sines = nb_expand(graph, sines, 4);
    }
    nb_value **halves = nb_split(graph, part, are_neighbours ? 4 : 3, 2).items;
    nb_value *first = onnx_subtract(graph, onnx_multiply(graph, halves[0], cosines),
                                    onnx_multiply(graph, halves[1], sines));
    nb_value *second = onnx_add(graph, onnx_multiply(graph, halves[0], sines),
                                onnx_multiply(graph, halves[1], cosines));
    part = nb_concatenate(graph, NB_VALUES(first, second), -1);
    if (are_neighbours) part = ONNX_RESHAPE(graph, part, outer, width);
    return nb_is_empty(rest) ? part : nb_concatenate(graph, NB_VALUES(part, rest), 3);
}
