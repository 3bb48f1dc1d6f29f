/* Checks on what single operations give, and on what they refuse. */
#pragma once

#include "runtime/ops/elements.h"
#include "runtime/tests/graph_builder.h"

#define INTS(...) ((const int32_t[]){__VA_ARGS__})
#define FLOATS(...) ((const float[]){__VA_ARGS__})
#define INT_LIST(graph, ...)                                                                       \
    graph_constant(graph, (nn_tensor){NN_I32, {1, {NN_COUNT(INTS(__VA_ARGS__))}}},                 \
                   INTS(__VA_ARGS__))
#define LIKE(...) (const nn_tensor[]){__VA_ARGS__}, NN_COUNT(((const nn_tensor[]){__VA_ARGS__}))

uint32_t graph_omitted(test_graph *graph, int32_t type);

/* Adds an operation whose outputs are all the model's. Unlike graph_operation, it may fail. */
int graph_finish_with(test_graph *graph, int32_t code, nn_index_list inputs,
                      const nn_tensor *outputs, size_t output_count, nn_error *error);

/* Finishes with the operation, and runs the model on the reference device, which must succeed. */
test_result run_operation(test_graph *graph, int32_t code, nn_index_list inputs,
                          const nn_tensor *outputs, size_t output_count);

/* The same must fail, at any stage, with BAD_DATA and a message containing `words`. Starts the
 * graph afresh. */
void expect_refusal(test_graph *graph, const char *words, int32_t code, nn_index_list inputs,
                    const nn_tensor *outputs, size_t output_count);

/* Frees the result and starts the graph afresh. */
void next_case(test_graph *graph, test_result *result);

/* Compares the stored numbers, to within `tolerance`. */
void expect_values(const nn_tensor *actual, const double *expected, size_t count, double tolerance);
#define EXPECT_NEAR(actual, tolerance, ...)                                                        \
    expect_values(actual, (const double[]){__VA_ARGS__},                                           \
                  NN_COUNT(((const double[]){__VA_ARGS__})), tolerance)
#define EXPECT_VALUES(actual, ...) EXPECT_NEAR(actual, 0, __VA_ARGS__)

/* A cmocka test whose state is an empty test_graph. */
int begin_graph_test(void **state);
int end_graph_test(void **state);
#define GRAPH_TEST(test) cmocka_unit_test_setup_teardown(test, begin_graph_test, end_graph_test)
