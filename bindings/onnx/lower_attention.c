/* The attention and rotary embedding of language models. */
#include "bindings/onnx/attention.h"
#include "bindings/onnx/caches.h"
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/normalization.h"

static nb_value *with_heads(onnx_operator *op, nb_value *x, const char *heads) {
    onnx_find_attribute(op, heads);
    return nb_rank(op->graph, x) == 4 ? x : onnx_split_heads(op->graph, x, onnx_count(op, heads));
}

static nb_value *shaped_as(nb_graph *graph, nb_value *result, const nb_value *input) {
    return nb_rank(graph, input) == 4 ? result : onnx_join_heads(graph, result);
}

/* The keys that lie beyond a mask's end are masked. */
static void read_mask(onnx_operator *op, onnx_attending *job) {
    nb_graph *graph = op->graph;
    nb_value *mask = onnx_optional_input(op, 3);
    if (!mask) return;
    bool is_truth = mask->tensor.type == NN_BOOL8;
    if (!is_truth) mask = nb_cast(graph, mask, job->query->tensor.type);
    if (nb_rank(graph, mask)) {
        nb_value *length = nb_size_of(graph, mask, -1);
        nb_value *missing = onnx_subtract(graph, nb_size_of(graph, job->key, 2), length);
        mask = onnx_extend(graph, mask, -1, missing, is_truth ? 0 : -INFINITY);
    }
    *(is_truth ? &job->allowed : &job->bias) = mask;
}

static nb_value *lower_attention(onnx_operator *op) {
    nb_graph *graph = op->graph;
    onnx_attending job = {with_heads(op, onnx_input(op, 0), "q_num_heads"),
                          with_heads(op, onnx_input(op, 1), "kv_num_heads"),
                          with_heads(op, onnx_input(op, 2), "kv_num_heads"),
                          .behind = onnx_int(op, "left_window_size", -1),
                          .ahead = onnx_int(op, "right_window_size", -1),
                          .scale = onnx_float(op, "scale", 0),
                          .cap = onnx_float(op, "softcap", 0)};
    if (onnx_flag(op, "is_causal", false)) job.ahead = 0;
    if (onnx_find_attribute(op, "scale") && job.scale == 0)
        job.query = onnx_times(graph, job.query, 0);
    onnx_find_attribute(op, "softmax_precision"); /* It is FP32 or better. */
    nb_value *past = onnx_optional_input(op, 4), *lengths = onnx_optional_input(op, 6);
    if (past) {
        job.offset = nb_size_of(graph, past, 2);
        job.key = nb_concatenate(graph, NB_VALUES(past, job.key), 2);
        job.value = nb_concatenate(graph, NB_VALUES(onnx_input(op, 5), job.value), 2);
    }
    onnx_set_output(op, 1, job.key);
    onnx_set_output(op, 2, job.value);
    job.value = nb_cast(graph, job.value, job.query->tensor.type);
    read_mask(op, &job);
    if (lengths) {
        job.lengths = onnx_for_each_batch(graph, lengths);
        if (!past) job.offset = onnx_subtract(graph, job.lengths, nb_size_of(graph, job.query, 2));
    }
    nb_value *stages[ONNX_STAGES] = {0};
    int32_t stage = onnx_int(op, "qk_matmul_output_mode", ONNX_PRODUCT);
    if (stage < 0 || stage >= ONNX_STAGES)
        ONNX_REFUSE(op, "it has no qk_matmul_output_mode %d", stage);
    if (onnx_wants_output(op, 3)) job.stages = stages;
    nb_value *result = onnx_attend(graph, job);
    onnx_set_output(op, 3, stages[stage]);
    return shaped_as(graph, result, onnx_input(op, 0));
}

static nb_value *rotate(onnx_operator *op, nb_value *x, nb_value *cosines, nb_value *sines,
                        nb_value *positions, bool are_neighbours) {
    nb_graph *graph = op->graph;
    if (positions) {
        cosines = NB_EMIT(graph, GATHER, cosines, cosines, nb_int(graph, 0), positions);
        sines = NB_EMIT(graph, GATHER, sines, sines, nb_int(graph, 0), positions);
    }
    return onnx_rotate(graph, x, cosines, sines, are_neighbours);
}

static nb_value *lower_rotary(onnx_operator *op) {
    nb_value *x = onnx_input(op, 0);
    onnx_find_attribute(op, "rotary_embedding_dim"); /* The tables have it too. */
    nb_value *turned =
        rotate(op, with_heads(op, x, "num_heads"), onnx_input(op, 1), onnx_input(op, 2),
               onnx_optional_input(op, 3), onnx_flag(op, "interleaved", false));
    return shaped_as(op->graph, turned, x);
}

static nb_value *lower_microsoft_rotary(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *input = onnx_input(op, 0), *x = input, *cosines = onnx_input(op, 2);
    nb_value *positions = nb_to_int32(graph, onnx_input(op, 1));
    if (onnx_float(op, "scale", 1) != 1 || onnx_flag(op, "is_packed_batching", false))
        ONNX_REFUSE(op, "a scale and packed batches are not supported");
    onnx_find_attribute(op, "rotary_embedding_dim");
    int32_t heads = onnx_int(op, "num_heads", 0);
    if (nb_rank(graph, x) != 4 && heads > 0) {
        x = onnx_split_heads(graph, x, heads);
    } else if (nb_rank(graph, x) != 4) {
        nb_value *depth = onnx_times(graph, nb_size_of(graph, cosines, 1), 2);
        x = ONNX_RESHAPE(graph, x, nb_sizes_of(graph, x, 0, 2),
                         onnx_divide(graph, nb_size_of(graph, x, 2), depth), depth);
        x = ONNX_TRANSPOSE(graph, x, 0, 2, 1, 3);
    }
    /* One number is the first token's position. */
    if (nb_rank(graph, positions) < 2)
        positions = onnx_add(graph, onnx_positions(graph, nb_size_of(graph, x, 2), 1, 2),
                             nb_reshape(graph, positions, ONNX_SCALAR));
    return shaped_as(
        graph,
        rotate(op, x, cosines, onnx_input(op, 3), positions, onnx_flag(op, "interleaved", false)),
        input);
}

static void read_grouped_inputs(onnx_operator *op, onnx_attending *job) {
    nb_graph *graph = op->graph;
    int32_t heads = onnx_count(op, "num_heads"), shared = onnx_count(op, "kv_num_heads");
    if (onnx_optional_input(op, 1)) {
        job->query = onnx_split_heads(graph, onnx_input(op, 0), heads);
        job->key = onnx_split_heads(graph, onnx_input(op, 1), shared);
        job->value = onnx_split_heads(graph, onnx_input(op, 2), shared);
    } else {
        nb_value *all = onnx_split_heads(graph, onnx_input(op, 0),
                                         nb_narrow(graph, heads + 2 * (int64_t)shared));
        job->query = nb_slice(graph, all, 1, 0, heads);
        job->key = nb_slice(graph, all, 1, heads, shared);
        job->value = nb_slice(graph, all, 1, heads + shared, shared);
    }
    float epsilon = onnx_float(op, "qk_norm_epsilon", 1e-6F);
    if (!onnx_optional_input(op, 14)) return;
    nb_normalization of_query = {onnx_input(op, 14),
                                 .epsilon = onnx_float(op, "q_norm_epsilon", epsilon)};
    nb_normalization of_key = {onnx_input(op, 15),
                               .epsilon = onnx_float(op, "k_norm_epsilon", epsilon)};
    job->query = nb_rms_normalization(graph, job->query, NB_INTS(graph, 3), of_query);
    job->key = nb_rms_normalization(graph, job->key, NB_INTS(graph, 3), of_key);
}

static void refuse_grouped_variants(onnx_operator *op) {
    ONNX_CHOICE(op, "k_quant_type", "NONE");
    ONNX_CHOICE(op, "v_quant_type", "NONE");
    onnx_find_attribute(op, "kv_cache_bit_width");
    onnx_find_attribute(op, "qk_output");
    if (onnx_flag(op, "sliding_window_cache", false))
        ONNX_REFUSE(op, "a cache that slides is not supported");
}

static nb_value *lower_grouped_attention(onnx_operator *op) {
    nb_graph *graph = op->graph;
    refuse_grouped_variants(op);
    int32_t window = onnx_int(op, "local_window_size", -1);
    onnx_attending job = {.bias = onnx_optional_input(op, 10),
                          .sink = onnx_optional_input(op, 11),
                          .behind = window > 0 ? window - 1 : -1,
                          .ahead = onnx_flag(op, "causal", true) ? 0 : -1,
                          .scale = onnx_float(op, "scale", 0),
                          .cap = onnx_float(op, "softcap", 0)};
    read_grouped_inputs(op, &job);
    if (onnx_int(op, "smooth_softmax", 0) == 1 && !job.sink)
        job.sink = nb_number(graph, job.query, 0);

    /* A first prompt that is padded at its end has fewer tokens than positions, and starts at 0. */
    nb_value *count = nb_size_of(graph, job.query, 2);
    nb_value *lengths = onnx_plus(graph, onnx_for_each_batch(graph, onnx_input(op, 5)), 1);
    job.offset = onnx_at_least(graph, onnx_subtract(graph, lengths, count), 0);
    nb_value *places = onnx_add(graph, onnx_positions(graph, count, 2, 4), job.offset);
    nb_value *cosines = onnx_optional_input(op, 7), *sines = onnx_optional_input(op, 8),
             *positions = onnx_optional_input(op, 9);
    bool are_neighbours = onnx_flag(op, "rotary_interleaved", false);
    if (onnx_flag(op, "do_rotary", false)) {
        if (!cosines || !sines) ONNX_REFUSE(op, "it lacks its cosines and sines");
        if (!positions) positions = ONNX_RESHAPE(graph, places, NB_INTS(graph, -1), count);
        job.query = rotate(op, job.query, cosines, sines, positions, are_neighbours);
        job.key = rotate(op, job.key, cosines, sines, positions, are_neighbours);
    }
    job.key = onnx_updated_cache(op, 3, job.key, job.offset);
    job.value = onnx_updated_cache(op, 4, job.value, job.offset);
    onnx_set_output(op, 1, job.key);
    onnx_set_output(op, 2, job.value);
    job.lengths = lengths;
    if (job.bias)
        job.bias = onnx_extend(
            graph, job.bias, -1,
            onnx_subtract(graph, nb_size_of(graph, job.key, 2), nb_size_of(graph, job.bias, -1)),
            0);
    return onnx_join_heads(graph, onnx_attend(graph, job));
}

const onnx_lowering onnx_attention_lowerings[] = {
    {"Attention", lower_attention, .flags = ONNX_WIDE},
    {"RotaryEmbedding", lower_rotary, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("GroupQueryAttention"), lower_grouped_attention, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("RotaryEmbedding"), lower_microsoft_rotary, .flags = ONNX_WIDE},
    {0},
};
