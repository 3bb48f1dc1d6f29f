/* The layers into which ONNX Runtime's optimizer fuses an encoder: embeddings and attention. */
#include "bindings/onnx/attention.h"
#include "bindings/onnx/lowerings.h"
#include "runtime/builder/matmul.h"
#include "runtime/builder/normalization.h"
#include "runtime/builder/quantization.h"

enum { FIRST_TABLE = 2, TABLES = 5 };

/* The embeddings of words, positions and segments, and then the normalization's scale and bias.
 * op->code tells whether they are quantized. */
static nb_value *read_table(onnx_operator *op, uint32_t index) {
    enum { FIRST_SCALE = 8 };
    nb_value *table = onnx_input(op, FIRST_TABLE + index);
    if (!op->code) return table;
    nb_quantization options = {onnx_input(op, FIRST_SCALE + index),
                               onnx_input(op, FIRST_SCALE + TABLES + index)};
    return nb_dequantize(op->graph, table, options);
}

static nb_value *lower_embeddings(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *words = onnx_with_rank(graph, onnx_input(op, 0), 2),
             *segments = onnx_optional_input(op, 1);
    nb_value *mask = onnx_optional_input(op, 7),
             *positions = op->code ? NULL : onnx_optional_input(op, 8);
    if (!positions) positions = onnx_positions(graph, nb_size_of(graph, words, 1), 1, 2);
    nb_value *sum = onnx_add(graph, onnx_gather(graph, read_table(op, 0), 0, words),
                             onnx_gather(graph, read_table(op, 1), 0, positions));
    if (segments) sum = onnx_add(graph, sum, onnx_gather(graph, read_table(op, 2), 0, segments));
    onnx_find_attribute(op, "mask_index_type");
    nb_value *counted = mask ? nb_cast(graph, ONNX_IS(graph, mask, EQUAL, 1), NN_I32)
                             : onnx_full(graph, NB_INTS(graph, 0), nb_shape_of(graph, words), 0);
    onnx_set_output(
        op, 1,
        nb_reduce(graph, ANEURALNETWORKS_REDUCE_SUM, counted, counted, NB_INTS(graph, 1), false));
    onnx_set_output(op, 2, sum);
    nb_normalization options = {read_table(op, 3), read_table(op, 4),
                                onnx_float(op, "epsilon", 1e-12F)};
    return nb_layer_normalization(graph, sum, NB_INTS(graph, -1), options);
}

/* A list has each batch's end, and may go on with each batch's start. */
static nb_value *within_bounds(nb_graph *graph, nb_value *bounds, nb_value *key) {
    nb_value *batches = nb_size_of(graph, key, 0), *places = onnx_key_positions(graph, key);
    nb_value *rows = ONNX_RESHAPE(graph, nb_to_int32(graph, bounds), NB_INTS(graph, -1), batches);
    rows = onnx_extend(graph, rows, 0,
                       onnx_subtract(graph, NB_INTS(graph, 2), nb_size_of(graph, rows, 0)), 0);
    return onnx_both(
        graph,
        NB_COMPARE(graph, LESS, places, onnx_for_each_batch(graph, onnx_pick(graph, rows, 0, 0))),
        NB_COMPARE(graph, GREATER_EQUAL, places,
                   onnx_for_each_batch(graph, onnx_pick(graph, rows, 0, 1))));
}

/* A masked key gets a large negative score, not an infinite one. */
static void add_mask(onnx_operator *op, onnx_attending *job, nb_value *mask) {
    nb_graph *graph = op->graph;
    nb_value *penalty = nb_number(graph, job->query, onnx_float(op, "mask_filter_value", -10000));
    if (!mask) return;
    uint32_t rank = nb_rank(graph, mask);
    if (rank < 1 || rank > 3) ONNX_REFUSE(op, "a mask of rank %u is not supported", rank);
    nb_value *allowed =
        rank == 1 ? within_bounds(graph, mask, job->key) : ONNX_IS(graph, mask, GREATER, 0);
    while (nb_rank(graph, allowed) < 4) allowed = nb_expand(graph, allowed, 1);
    job->bias = onnx_add(graph, nb_select(graph, allowed, nb_number(graph, penalty, 0), penalty),
                         job->bias);
}

static onnx_attending read_attending(onnx_operator *op, nb_value *bias) {
    if (onnx_flag(op, "do_rotary", false) || onnx_flag(op, "past_present_share_buffer", false))
        ONNX_REFUSE(op, "rotation and a shared buffer are not supported");
    onnx_find_attribute(op, "rotary_embedding_dim");
    return (onnx_attending){.bias = bias,
                            .behind = -1,
                            .ahead = onnx_flag(op, "unidirectional", false) ? 0 : -1,
                            .scale = onnx_float(op, "scale", 0)};
}

static void add_past(nb_graph *graph, onnx_attending *job, nb_value *keys, nb_value *values) {
    job->offset = nb_size_of(graph, keys, 2);
    job->key = nb_concatenate(graph, NB_VALUES(keys, job->key), 2);
    job->value = nb_concatenate(graph, NB_VALUES(values, job->value), 2);
}

/* `all` has the queries, keys and values side by side. */
static nb_value *attend_to_self(onnx_operator *op, nb_value *all, nb_value *mask, nb_value *past,
                                nb_value *bias) {
    nb_graph *graph = op->graph;
    nb_value *stated = onnx_ints(op, "qkv_hidden_sizes");
    int32_t heads = onnx_count(op, "num_heads"), third = nb_size(graph, all, 2) / 3;
    const int32_t *widths =
        stated ? nb_read_ints(graph, stated, 3, "hidden sizes") : (int32_t[]){third, third, third};
    onnx_attending job = read_attending(op, bias);
    job.query = onnx_split_heads(graph, nb_slice(graph, all, 2, 0, widths[0]), heads);
    job.key = onnx_split_heads(graph, nb_slice(graph, all, 2, widths[0], widths[1]), heads);
    job.value = onnx_split_heads(
        graph, nb_slice(graph, all, 2, nb_narrow(graph, (int64_t)widths[0] + widths[1]), widths[2]),
        heads);
    if (past) add_past(graph, &job, onnx_pick(graph, past, 0, 0), onnx_pick(graph, past, 0, 1));
    if (onnx_wants_output(op, 1))
        onnx_set_output(
            op, 1,
            nb_concatenate(
                graph, NB_VALUES(nb_expand(graph, job.key, 0), nb_expand(graph, job.value, 0)), 0));
    add_mask(op, &job, mask);
    return onnx_join_heads(graph, onnx_attend(graph, job));
}

static nb_value *lower_attention(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *all =
        nb_matmul(graph, onnx_with_rank(graph, onnx_input(op, 0), 3), onnx_input(op, 1));
    return attend_to_self(op, onnx_add(graph, all, onnx_optional_input(op, 2)),
                          onnx_optional_input(op, 3), onnx_optional_input(op, 4),
                          onnx_optional_input(op, 5));
}

static nb_value *lower_quantized_attention(onnx_operator *op) {
    nb_graph *graph = op->graph;
    nb_value *all = onnx_scaled_product(graph, onnx_with_rank(graph, onnx_input(op, 0), 3),
                                        onnx_input(op, 1), onnx_input(op, 3), onnx_input(op, 4),
                                        onnx_optional_input(op, 6), onnx_optional_input(op, 7));
    return attend_to_self(op, onnx_add(graph, all, onnx_input(op, 2)), onnx_optional_input(op, 5),
                          onnx_optional_input(op, 8), NULL);
}

/* Of [batches, positions, heads, parts, depth]. */
static nb_value *packed_part(nb_graph *graph, nb_value *packed, int32_t part) {
    return ONNX_TRANSPOSE(graph, onnx_pick(graph, packed, 3, part), 0, 2, 1, 3);
}

/* Keys and values that come with heads were projected in an earlier step, bias and all. */
static nb_value *projected(onnx_operator *op, uint32_t index, nb_value **start) {
    nb_graph *graph = op->graph;
    nb_value *x = onnx_input(op, index), *bias = onnx_optional_input(op, 3);
    if (nb_rank(graph, x) == 4) return x;
    nb_value *width = nb_size_of(graph, x, -1);
    if (bias) x = onnx_add(graph, x, nb_slice_at(graph, bias, 0, *start, width));
    *start = onnx_add(graph, *start, width);
    return onnx_split_heads(graph, x, onnx_count(op, "num_heads"));
}

static nb_value *lower_multi_head_attention(onnx_operator *op) {
    nb_graph *graph = op->graph;
    onnx_attending job = read_attending(op, onnx_optional_input(op, 5));
    nb_value *start = NB_INTS(graph, 0),
             *packed = onnx_optional_input(op, 1) ? onnx_input(op, 1) : onnx_input(op, 0);
    onnx_count(op, "num_heads");
    if (nb_rank(graph, packed) == 5) {
        bool has_query = !onnx_optional_input(op, 1);
        if (onnx_optional_input(op, 3))
            ONNX_REFUSE(op, "a bias for packed inputs is not supported");
        job.query = has_query ? packed_part(graph, packed, 0) : projected(op, 0, &start);
        job.key = packed_part(graph, packed, has_query);
        job.value = packed_part(graph, packed, has_query + 1);
    } else {
        job.query = projected(op, 0, &start);
        job.key = projected(op, 1, &start);
        job.value = projected(op, 2, &start);
    }
    if (onnx_optional_input(op, 6)) add_past(graph, &job, onnx_input(op, 6), onnx_input(op, 7));
    onnx_set_output(op, 1, job.key);
    onnx_set_output(op, 2, job.value);
    add_mask(op, &job, onnx_optional_input(op, 4));
    return onnx_join_heads(graph, onnx_attend(graph, job));
}

const onnx_lowering onnx_bert_lowerings[] = {
    {ONNX_MICROSOFT("Attention"), lower_attention, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("EmbedLayerNormalization"), lower_embeddings},
    {ONNX_MICROSOFT("MultiHeadAttention"), lower_multi_head_attention, .flags = ONNX_WIDE},
    {ONNX_MICROSOFT("QAttention"), lower_quantized_attention},
    {ONNX_MICROSOFT("QEmbedLayerNormalization"), lower_embeddings, true},
    {0},
};
