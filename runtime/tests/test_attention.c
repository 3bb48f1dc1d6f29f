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

int main(void) {
    const struct CMUnitTest tests[] = {
        COMPOSED_TEST(every_option_agrees_for_few_queries_and_many),
        COMPOSED_TEST(what_lies_beyond_a_length_is_not_read),
        COMPOSED_TEST(rotation_agrees_at_every_width),
        COMPOSED_TEST(a_gated_unit_is_one_step),
        COMPOSED_TEST(only_equal_results_are_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
