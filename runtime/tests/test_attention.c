/* The steps of a language model's layers agree with the reference device. */
#include <math.h>

#include "runtime/builder/matmul.h"
#include "runtime/tests/composed_graph.h"

#define CLOSE 2e-5
#define ORDER(...) ((int32_t[]){__VA_ARGS__})
#define ADD(a, b) NB_ARITHMETIC(graph, ADD, a, b)
#define MUL(a, b) NB_ARITHMETIC(graph, MUL, a, b)
#define NUMBER(value) nb_number(graph, nb_of_type(graph, NN_F32), value)
#define INPUT(...) composed_input(NN_F32, SHAPE(__VA_ARGS__), 0)

static nb_graph *graph;

static bool one_in(uint32_t count) {
    return composed_random(count) == 0;
}

/* [batches, heads, positions, depth], stored in one of the orders that caches have. */
static nb_value *cache(uint32_t heads, uint32_t positions, uint32_t depth) {
    if (one_in(3)) return INPUT(2, heads, positions, depth);
    if (one_in(2)) return nb_transpose(graph, INPUT(2, positions, heads, depth), ORDER(0, 2, 1, 3));
    return nb_transpose(graph, INPUT(2, heads, depth, positions), ORDER(0, 1, 3, 2));
}

static nb_value *two_numbers(int32_t lowest, uint32_t range) {
    return one_in(2) ? NULL
                     : NB_INTS(graph, lowest + (int32_t)composed_random(range),
                               lowest + (int32_t)composed_random(range));
}

/* Each row hides a run at either end, which may be all of it, and some keys between. */
static nb_value *random_mask(uint32_t heads, uint32_t queries, uint32_t keys) {
    bool is_truth = one_in(3);
    float hidden = one_in(2) ? -INFINITY : -3e38F;
    nn_shape shape = SHAPE(one_in(2) ? 1 : 2, one_in(2) ? 1 : heads, one_in(2) ? 1 : queries,
                           one_in(9) ? 1 : keys);
    nb_value *mask = composed_constant(is_truth ? NN_BOOL8 : NN_F32, shape);
    for (size_t at = 0, first = 0, end = 0; at < nn_element_count(&mask->tensor); at++) {
        size_t key = at % shape.dims[3];
        if (!key)
            first = composed_random(shape.dims[3]) / 2, end = composed_random(shape.dims[3] + 1);
        bool is_shown = key >= first && key < end && !one_in(7);
        if (is_truth)
            ((uint8_t *)mask->tensor.data)[at] = is_shown;
        else if (!is_shown)
            ((float *)mask->tensor.data)[at] = hidden;
    }
    return mask;
}

static void every_option_agrees_for_few_queries_and_many(void) {
    for (uint32_t seed = 0; seed < 80; seed++) {
        graph = composed_begin(seed);
        uint32_t key_heads = 1 + composed_random(2), heads = key_heads * (1 + composed_random(3));
        uint32_t queries = 1 + composed_random(seed % 3 ? 5 : 40),
                 keys = 1 + composed_random(seed % 2 ? 200 : 20);
        uint32_t depth = 1 + composed_random(seed % 3 ? 80 : 20),
                 value_depth = 1 + composed_random(seed % 3 ? 80 : 20);
        nb_attention_options options = {.causality = composed_random(3)};
        options.lengths = two_numbers(0, keys + 1);
        options.offsets = two_numbers(-2, keys);
        if (one_in(2)) options.mask = random_mask(heads, queries, keys);
        if (one_in(3)) options.sinks = INPUT(heads);
        if (one_in(3)) options.window = (int32_t)composed_random(keys);
        if (one_in(3)) options.cap = 0.7F;
        nb_value *query = INPUT(2, heads, queries, depth), *key = cache(key_heads, keys, depth);
        nb_value *value = cache(key_heads, keys, value_depth);
        composed_check(NB_VALUES(nb_attention(graph, query, key, value, options)), CLOSE,
                       "ATTENTION");
    }
}

static void what_lies_beyond_a_length_is_not_read(void) {
    enum { CAPACITY = 90, LENGTH = 70, DEPTH = 20 };
    for (uint32_t queries = 1; queries < 40; queries += 30) {
        graph = composed_begin(1);
        nb_value *keys = composed_constant(NN_F32, SHAPE(1, 1, CAPACITY, DEPTH));
        for (size_t at = LENGTH * DEPTH; at < CAPACITY * DEPTH; at++)
            ((float *)keys->tensor.data)[at] = NAN;
        nb_attention_options options = {.lengths = NB_INTS(graph, LENGTH)};
        composed_check(
            NB_VALUES(nb_attention(graph, INPUT(1, 1, queries, DEPTH), keys, keys, options)), CLOSE,
            "ATTENTION");
    }
}

static void rotation_agrees_at_every_width(void) {
    for (uint32_t pairs = 1; pairs < 36; pairs++) {
        graph = composed_begin(pairs);
        nb_value *x = INPUT(3, 2, 2 * pairs + pairs % 3), *cosines = INPUT(3, 1, pairs),
                 *sines = INPUT(3, 1, pairs);
        composed_check(
            NB_VALUES(
                NB_EXTENSION(graph, ROTARY_EMBEDDING, x, x, cosines, sines, nb_bool(graph, false)),
                NB_EXTENSION(graph, ROTARY_EMBEDDING, x, x, cosines, sines, nb_bool(graph, true))),
            CLOSE, "ROTARY_EMBEDDING ROTARY_EMBEDDING");
    }
}

static void a_gated_unit_is_one_step(void) {
    graph = composed_begin(1);
    nb_value *x = INPUT(3, 401), *y = INPUT(3, 401);
    nb_value *gated = MUL(MUL(x, NB_EMIT(graph, LOGISTIC, x, x)), y);
    gated = MUL(y, NB_EXTENSION(graph, GELU, x, gated, nb_bool(graph, true)));
    composed_check(NB_VALUES(MUL(x, NB_EMIT(graph, LOGISTIC, x, gated))), CLOSE,
                   "LOGISTIC+MUL+MUL GELU+MUL LOGISTIC+MUL");
}

static void only_equal_results_are_shared(void) {
    graph = composed_begin(1);
    nb_value *x = INPUT(2, 3), *y = INPUT(2, 3);
    nb_value *same = MUL(ADD(ADD(x, NUMBER(1)), y), ADD(ADD(x, NUMBER(1)), y));
    nb_value *others = MUL(ADD(x, NUMBER(2)), ADD(y, NUMBER(1)));
    composed_check(NB_VALUES(same, others), CLOSE, "ADD ADD MUL ADD ADD MUL");
}

#define TURNED(x) nb_transpose(graph, x, ORDER(0, 2, 1, 3))
#define RESHAPED(x, ...) nb_reshape(graph, x, SHAPE(__VA_ARGS__))
#define SOFTMAX(x) NB_EMIT(graph, SOFTMAX, NUMBER(0), x, nb_float(graph, 1))

static nb_value *times_transposed(nb_value *a, nb_value *b) {
    return NB_EMIT(graph, BATCH_MATMUL, a, a, b, nb_bool(graph, false), nb_bool(graph, true));
}

/* From a cache of [batches, 11 positions, 2 heads, 8], each head three times. */
static nb_value *repeated_heads(uint32_t batches) {
    nb_value *heads = RESHAPED(TURNED(INPUT(batches, 11, 2, 8)), batches, 2, 1, 11, 8);
    return RESHAPED(nb_broadcast(graph, heads, NB_INTS(graph, (int32_t)batches, 2, 3, 11, 8)),
                    batches, 6, 11, 8);
}

static void heads_that_are_repeated_and_folded_into_batches_stay_in_their_cache(void) {
    for (uint32_t seed = 0; seed < 4; seed++) {
        graph = composed_begin(seed);
        uint32_t batches = 1 + seed % 2, queries = seed < 2 ? 2 : 7, all = 6 * batches;
        nb_value *query =
            RESHAPED(TURNED(MUL(INPUT(batches, queries, 6, 8), NUMBER(0.6))), all, queries, 8);
        nb_value *key =
            nb_transpose(graph, MUL(repeated_heads(batches), NUMBER(0.6)), ORDER(0, 1, 3, 2));
        nb_value *scores =
            RESHAPED(nb_matmul(graph, query, RESHAPED(key, all, 8, 11)), batches, 6, queries, 11);
        nb_value *weights =
            RESHAPED(SOFTMAX(ADD(scores, INPUT(batches, 1, queries, 11))), all, queries, 11);
        nb_value *mixed = nb_matmul(graph, weights, RESHAPED(repeated_heads(batches), all, 11, 8));
        composed_check(NB_VALUES(TURNED(RESHAPED(mixed, batches, 6, queries, 8))), CLOSE,
                       "ATTENTION+TRANSPOSE");
    }
}

static void heads_that_are_folded_into_rows_share_one_mask(void) {
    for (uint32_t is_tiled = 0; is_tiled < 2; is_tiled++) {
        graph = composed_begin(1);
        nb_value *query = RESHAPED(MUL(INPUT(2, 6, 4, 8), NUMBER(0.3)), 2, 2, 12, 8),
                 *mask = INPUT(2, 1, 4, 11);
        mask =
            nb_concatenate(graph, NB_VALUES(mask, mask, is_tiled ? mask : INPUT(2, 1, 4, 11)), 2);
        nb_value *weights = SOFTMAX(ADD(times_transposed(query, INPUT(2, 2, 11, 8)), mask));
        composed_check(NB_VALUES(times_transposed(weights, INPUT(2, 2, 8, 11))), CLOSE,
                       is_tiled ? "ATTENTION" : "CONCATENATION ATTENTION");
    }
}

static void scores_may_be_capped_and_selected(void) {
    for (uint32_t hides_if_true = 0; hides_if_true < 2; hides_if_true++) {
        graph = composed_begin(1);
        nb_value *scores = times_transposed(INPUT(2, 2, 3, 4, 8), INPUT(2, 2, 1, 11, 8));
        scores = MUL(NB_EMIT(graph, TANH, scores, MUL(scores, NUMBER(0.4))), NUMBER(2));
        nb_value *choices[] = {scores, NUMBER(-1e30)},
                 *mask = composed_input(NN_BOOL8, SHAPE(4, 11), 0);
        scores =
            NB_EMIT(graph, SELECT, scores, mask, choices[hides_if_true], choices[!hides_if_true]);
        composed_check(NB_VALUES(nb_matmul(graph, SOFTMAX(scores), INPUT(2, 2, 1, 11, 5))), CLOSE,
                       "SELECT ATTENTION");
    }
}

/* Heads that repeat in turn, and keys that batches share, are not runs of heads. */
static void other_ways_of_sharing_keep_their_meaning(void) {
    graph = composed_begin(1);
    nb_value *in_turn = RESHAPED(
        nb_broadcast(graph, INPUT(1, 1, 2, 11, 8), NB_INTS(graph, 1, 3, 2, 11, 8)), 1, 6, 11, 8);
    nb_value *shared = INPUT(1, 6, 11, 8);
    nb_value *first =
        nb_matmul(graph, SOFTMAX(times_transposed(INPUT(1, 6, 4, 8), in_turn)), in_turn);
    nb_value *second =
        nb_matmul(graph, SOFTMAX(times_transposed(INPUT(2, 6, 4, 8), shared)), shared);
    composed_check(NB_VALUES(first, second), CLOSE, NULL);
}

static nb_value *half_of(nb_value *x, int32_t half) {
    return nb_slice(graph, x, 3, 4 * half, 4);
}

static nb_value *joined(nb_value *first, nb_value *second) {
    return nb_concatenate(graph, NB_VALUES(first, second), -1);
}

static nb_value *turned_whole(nb_value *x, nb_value *angles) {
    nb_value *swapped = joined(MUL(half_of(x, 1), NUMBER(-1)), half_of(x, 0));
    nb_value *straight = MUL(x, NB_EXTENSION(graph, COS, x, angles));
    return ADD(straight, MUL(swapped, NB_EMIT(graph, SIN, x, angles)));
}

static void both_spellings_of_rotation_are_one_step(void) {
    graph = composed_begin(1);
    nb_value *x = INPUT(1, 3, 5, 8), *cosines = INPUT(1, 5, 4), *sines = INPUT(1, 5, 4);
    nb_value *x1 = half_of(x, 0), *x2 = half_of(x, 1);
    x = joined(NB_ARITHMETIC(graph, SUB, MUL(x1, cosines), MUL(x2, sines)),
               ADD(MUL(x2, cosines), MUL(sines, x1)));
    composed_check(NB_VALUES(turned_whole(x, joined(sines, sines))), CLOSE,
                   "ROTARY_EMBEDDING CONCATENATION COS SIN SLICE SLICE ROTARY_EMBEDDING");
}

static void halves_with_angles_of_their_own_are_no_rotation(void) {
    graph = composed_begin(1);
    composed_check(NB_VALUES(turned_whole(INPUT(1, 3, 5, 8), joined(INPUT(5, 4), INPUT(5, 4)))),
                   CLOSE, NULL);
}

static void a_mean_square_may_get_its_axis_back_late(void) {
    for (uint32_t is_across = 0; is_across < 2; is_across++) {
        graph = composed_begin(1);
        nb_value *x = INPUT(1, 5, 5);
        nb_value *mean =
            ADD(nb_reduce(graph, ANEURALNETWORKS_MEAN, x, MUL(x, x), NB_INTS(graph, 2), false),
                NUMBER(0.1));
        mean = is_across ? RESHAPED(mean, 1, 1, 5) : RESHAPED(mean, 1, 5, 1);
        composed_check(NB_VALUES(MUL(x, NB_EMIT(graph, RSQRT, x, mean))), CLOSE,
                       is_across ? NULL : "RMS_NORMALIZATION");
    }
}

static void statistics_may_be_combined_without_their_axes(void) {
    for (uint32_t shift = 0; shift < 2; shift++) {
        graph = composed_begin(1);
        nb_value *x = INPUT(1, 5, 7), *axes = NB_INTS(graph, 0, 2);
        nb_value *mean = nb_reduce(graph, ANEURALNETWORKS_MEAN, x, x, axes, false);
        nb_value *squares = NB_EXTENSION(graph, SQUARED_DIFFERENCE, x, x, RESHAPED(mean, 1, 5, 1));
        nb_value *variance = nb_reduce(graph, ANEURALNETWORKS_MEAN, x, squares, axes, false);
        nb_value *gain = NB_EMIT(graph, RSQRT, x, ADD(variance, NUMBER(0.1)));
        nb_value *offset = NB_ARITHMETIC(graph, SUB, NUMBER(shift), MUL(gain, mean));
        nb_value *y = ADD(MUL(x, RESHAPED(gain, 1, 5, 1)), RESHAPED(offset, 1, 5, 1));
        y = ADD(MUL(y, composed_constant(NN_F32, SHAPE(7))), composed_constant(NN_F32, SHAPE(7)));
        composed_check(NB_VALUES(y), CLOSE,
                       shift ? "LAYER_NORMALIZATION MUL ADD" : "LAYER_NORMALIZATION");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(every_option_agrees_for_few_queries_and_many),
        COMPOSED_TEST(what_lies_beyond_a_length_is_not_read),
        COMPOSED_TEST(rotation_agrees_at_every_width),
        COMPOSED_TEST(a_gated_unit_is_one_step),
        COMPOSED_TEST(only_equal_results_are_shared),
        COMPOSED_TEST(heads_that_are_repeated_and_folded_into_batches_stay_in_their_cache),
        COMPOSED_TEST(heads_that_are_folded_into_rows_share_one_mask),
        COMPOSED_TEST(scores_may_be_capped_and_selected),
        COMPOSED_TEST(other_ways_of_sharing_keep_their_meaning),
        COMPOSED_TEST(both_spellings_of_rotation_are_one_step),
        COMPOSED_TEST(halves_with_angles_of_their_own_are_no_rotation),
        COMPOSED_TEST(a_mean_square_may_get_its_axis_back_late),
        COMPOSED_TEST(statistics_may_be_combined_without_their_axes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
