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

/* For a node that gives out its scores. */
static nb_value *attend_in_steps(nb_graph *graph, const onnx_attending *job, nb_value *bias) {
    nb_value **stages = job->stages;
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
    nb_value *weights = onnx_softmax(graph, ANEURALNETWORKS_SOFTMAX, scores, 3);
    /* A query that sees no key gives zeros. */
    nb_value *best =
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_MAX, scores, scores, NB_INTS(graph, 3), true);
    weights = nb_select(graph, ONNX_IS(graph, best, EQUAL, -INFINITY), nb_number(graph, weights, 0),
                        weights);
    stages[ONNX_WEIGHTS] = weights;
    return nb_matmul(graph, weights, for_each_head(graph, job->value, job->query));
}

/* As a list with an entry for each of that axis' positions, or NULL. */
static nb_value *listed(nb_graph *graph, nb_value *x, nb_value *query, int32_t axis) {
    return x ? nb_broadcast(graph, onnx_flatten(graph, x), nb_size_of(graph, query, axis)) : NULL;
}

static nb_value *as_bias(nb_graph *graph, const onnx_attending *job, nb_value *allowed) {
    if (!allowed) return job->bias;
    return nb_select(graph, allowed, job->bias ? job->bias : nb_number(graph, job->query, 0),
                     nb_number(graph, job->query, -INFINITY));
}

nb_value *onnx_attend(nb_graph *graph, onnx_attending job) {
    if (job.stages) {
        if (job.lengths)
            job.allowed =
                onnx_both(graph, job.allowed,
                          NB_COMPARE(graph, LESS, onnx_key_positions(graph, job.key), job.lengths));
        return attend_in_steps(graph, &job, as_bias(graph, &job, within_reach(graph, &job)));
    }
    nb_attention_options options = {
        .scale = job.scale,
        .causality = job.ahead == 0 ? NNAPID_CAUSAL_FROM_START : NNAPID_NOT_CAUSAL,
        .lengths = listed(graph, job.lengths, job.query, 0),
        .offsets = listed(graph, job.offset, job.query, 0),
        .sinks = listed(graph, job.sink, job.query, 1),
        .window = job.behind < 0 ? 0 : nb_narrow(graph, (int64_t)job.behind + 1),
        .cap = job.cap};
    job.behind = -1;
    if (job.ahead == 0) job.ahead = -1;
    nb_value *allowed = within_reach(graph, &job);
    options.mask = allowed && !job.bias ? allowed : as_bias(graph, &job, allowed);
    return nb_attention(graph, job.query, job.key, job.value, options);
}

nb_value *onnx_rotate(nb_graph *graph, nb_value *x, nb_value *cosines, nb_value *sines,
                      bool are_neighbours) {
    cosines = nb_expand(graph, onnx_with_rank(graph, cosines, 3), 1);
    sines = nb_expand(graph, onnx_with_rank(graph, sines, 3), 1);
    return NB_EXTENSION(graph, ROTARY_EMBEDDING, x, x, cosines, sines,
                        nb_bool(graph, are_neighbours));
}
