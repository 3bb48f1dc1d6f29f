/* Operations that take or give indexes, whose results must be exact. */
#include <string.h>

#include "runtime/tests/operation_checks.h"

static uint32_t table(test_graph *g) {
    return graph_input(g, (nn_tensor){NN_F32, SHAPE(3, 2)}, FLOATS(1, 2, 3, 4, 5, 6));
}

static uint32_t indices(test_graph *g, nn_shape shape, const int32_t *values) {
    return graph_input(g, (nn_tensor){NN_I32, shape}, values);
}

static void top_k_puts_the_later_of_equals_first(void **state) {
    test_graph *g = *state;
    uint32_t input = graph_input(g, (nn_tensor){NN_F32, SHAPE(2, 5)},
                                 FLOATS(3, 7, 3, 7, 1, -1, NAN, INFINITY, -2, 0));
    test_result result = run_operation(g, ANEURALNETWORKS_TOPK_V2, OPERANDS(input, graph_int(g, 3)),
                                       LIKE({NN_F32}, {NN_I32}));
    EXPECT_VALUES(&result.outputs[1], 3, 1, 2, 1, 2, 4);
    next_case(g, &result);
    expect_refusal(g, "input 1 (k) is 3", ANEURALNETWORKS_TOPK_V2,
                   OPERANDS(table(g), graph_int(g, 3)), LIKE({NN_F32}, {NN_I32}));
}

static void top_k_agrees_with_counting(void **state) {
    enum { LENGTH = 300, K = 40 };
    test_graph *g = *state;
    uint32_t input = graph_input(g, (nn_tensor){NN_QU8, SHAPE(LENGTH), 1}, NULL);
    test_result result = run_operation(g, ANEURALNETWORKS_TOPK_V2, OPERANDS(input, graph_int(g, K)),
                                       LIKE({NN_QU8, .scale = 1}, {NN_I32}));
    const uint8_t *values = g->input_data[0];
    for (int place = 0; place < K; place++) {
        int32_t index = ((int32_t *)result.outputs[1].data)[place], ahead = 0;
        for (int i = 0; i < LENGTH; i++)
            ahead += values[i] > values[index] || (values[i] == values[index] && i > index);
        assert_int_equal(ahead, place);
        assert_int_equal(((uint8_t *)result.outputs[0].data)[place], values[index]);
    }
    next_case(g, &result);
}

static void gathers_elements_and_rows_by_coordinates(void **state) {
    test_graph *g = *state;
    test_result result = run_operation(
        g, NNAPID_GATHER_ND, OPERANDS(table(g), indices(g, SHAPE(2, 2), INTS(2, 0, 0, 1))),
        LIKE({NN_F32, SHAPE(2)}));
    EXPECT_VALUES(&result.outputs[0], 5, 2);
    next_case(g, &result);
    result =
        run_operation(g, NNAPID_GATHER_ND, OPERANDS(table(g), indices(g, SHAPE(2, 1), INTS(2, 1))),
                      LIKE({NN_F32, SHAPE(2, 2)}));
    EXPECT_VALUES(&result.outputs[0], 5, 6, 3, 4);
    next_case(g, &result);
}

static void an_index_out_of_range_is_an_error(void **state) {
    test_graph *g = *state;
    const int32_t bad[] = {-1, 3, INT32_MAX, INT32_MIN};
    for (size_t i = 0; i < NN_COUNT(bad); i++) {
        const int32_t pair[] = {0, bad[i]};
        expect_refusal(g, "GATHER: input 2 (indices) holds", ANEURALNETWORKS_GATHER,
                       OPERANDS(table(g), graph_int(g, 0), indices(g, SHAPE(2), pair)),
                       LIKE({NN_F32}));
        expect_refusal(g, "out of range", ANEURALNETWORKS_EMBEDDING_LOOKUP,
                       OPERANDS(indices(g, SHAPE(2), pair), table(g)), LIKE({NN_F32}));
        expect_refusal(g, "out of range for axis 1", NNAPID_GATHER_ND,
                       OPERANDS(table(g), indices(g, SHAPE(1, 2), pair)), LIKE({NN_F32}));
    }
}

static void hashtable_tells_hits_from_misses(void **state) {
    test_graph *g = *state;
    uint32_t lookups = indices(g, SHAPE(4), INTS(INT32_MAX, 5, INT32_MIN, 0));
    test_result result =
        run_operation(g, ANEURALNETWORKS_HASHTABLE_LOOKUP,
                      OPERANDS(lookups, INT_LIST(g, INT32_MIN, 0, INT32_MAX), table(g)),
                      LIKE({NN_F32}, {NN_QU8, .scale = 1}));
    EXPECT_VALUES(&result.outputs[0], 5, 6, 0, 0, 1, 2, 3, 4);
    EXPECT_VALUES(&result.outputs[1], 1, 0, 1, 1);
    next_case(g, &result);
}

static test_result project(test_graph *g, int32_t kind) {
    g->seed = 1;
    uint32_t seeds = graph_constant(g, (nn_tensor){NN_F32, SHAPE(4, 8)}, NULL);
    uint32_t input = graph_input(g, (nn_tensor){NN_I32, SHAPE(5, 40)}, NULL);
    return run_operation(g, ANEURALNETWORKS_LSH_PROJECTION,
                         OPERANDS(seeds, input, graph_omitted(g, NN_F32), graph_int(g, kind)),
                         LIKE({NN_I32}));
}

static void sparse_signatures_pack_the_dense_bits(void **state) {
    enum { DENSE = 2, SPARSE = 3 };
    test_graph *g = *state;
    test_result result = project(g, DENSE);
    double signatures[4] = {0, 1, 2, 3}, ones = 0;
    for (size_t i = 0; i < 32; i++) {
        signatures[i / 8] = 2 * signatures[i / 8] + nn_load_raw(&result.outputs[0], i);
        ones += nn_load_raw(&result.outputs[0], i);
    }
    assert_in_range((int)ones, 6, 26);
    next_case(g, &result);
    result = project(g, SPARSE);
    expect_values(&result.outputs[0], signatures, 4, 0);
    next_case(g, &result);
    uint32_t seeds = graph_constant(g, (nn_tensor){NN_F32, SHAPE(3, 31)}, NULL);
    expect_refusal(g, "do not fit 32 bits", ANEURALNETWORKS_LSH_PROJECTION,
                   OPERANDS(seeds, table(g), graph_omitted(g, NN_F32), graph_int(g, SPARSE)),
                   LIKE({NN_I32}));
}

enum { SAMPLES = 20000 };

static void draw(test_graph *g, int32_t seed, int32_t *samples) {
    uint32_t logits = graph_input(g, (nn_tensor){NN_F32, SHAPE(1, 4)},
                                  FLOATS(900, -INFINITY, 900 + logf(3), NAN));
    test_result result = run_operation(
        g, ANEURALNETWORKS_RANDOM_MULTINOMIAL,
        OPERANDS(logits, graph_int(g, SAMPLES), INT_LIST(g, 0, seed)), LIKE({NN_I32}));
    memcpy(samples, result.outputs[0].data, SAMPLES * sizeof *samples);
    next_case(g, &result);
}

static void samples_are_independent_and_follow_the_softmax(void **state) {
    static int32_t samples[SAMPLES];
    draw(*state, 1, samples);
    double pairs[2][2] = {{0}};
    for (size_t i = 0; i < SAMPLES; i++) assert_true(samples[i] == 0 || samples[i] == 2);
    for (size_t i = 1; i < SAMPLES; i++) pairs[samples[i - 1] / 2][samples[i] / 2] += 1.0 / SAMPLES;
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            assert_near(pairs[a][b], ((1 + 2 * a) * (1 + 2 * b) / 16.0), 0.01);
}

static void only_zero_seeds_give_new_samples(void **state) {
    static int32_t first[SAMPLES], second[SAMPLES];
    draw(*state, 7, first);
    draw(*state, 7, second);
    assert_memory_equal(first, second, sizeof first);
    draw(*state, 0, first);
    draw(*state, 0, second);
    assert_memory_not_equal(first, second, sizeof first);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        GRAPH_TEST(top_k_puts_the_later_of_equals_first),
        GRAPH_TEST(top_k_agrees_with_counting),
        GRAPH_TEST(gathers_elements_and_rows_by_coordinates),
        GRAPH_TEST(an_index_out_of_range_is_an_error),
        GRAPH_TEST(hashtable_tells_hits_from_misses),
        GRAPH_TEST(sparse_signatures_pack_the_dense_bits),
        GRAPH_TEST(samples_are_independent_and_follow_the_softmax),
        GRAPH_TEST(only_zero_seeds_give_new_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
