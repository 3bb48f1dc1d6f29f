/* Builds and runs small models in tests. Any unexpected failure fails the test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "runtime/executor/engine.h"

#define SHAPE(...) ((nn_shape){sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), {__VA_ARGS__}})
#define OPERANDS(...)                                                                              \
    ((nn_index_list){(uint32_t[]){__VA_ARGS__},                                                    \
                     sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})

/* cmocka's assert_float_equal takes NaN and infinity to equal any number. */
#define assert_near(actual, expected, tolerance)                                                   \
    assert_true(fabs((double)(actual) - (double)(expected)) <= (tolerance))

enum { MOST_PORTS = 8 };

typedef struct test_graph {
    nn_model *model;
    uint32_t inputs[MOST_PORTS], outputs[MOST_PORTS];
    uint32_t input_count, output_count;
    void *input_data[MOST_PORTS];
    nn_tensor given[MOST_PORTS]; /* The inputs, whose sizes a model may leave open. */
    uint64_t seed;
    /* What graph_expect_agreement compiles for. Random floats are exact in it. */
    nnapid_precision precision;
    bool skips_lowest; /* Random integers are never their type's lowest. */
} test_graph;

/* The model allows extensions. */
test_graph graph_begin(uint64_t seed);
void graph_end(test_graph *graph);

uint32_t graph_random(test_graph *graph, uint32_t below);

/* Each returns an operand's index. `like` gives type, shape and quantization. With NULL data the
 * values are random: floats within +/- `like.scale` (1 if that is 0), and 32-bit integers within
 * +/- 1000. */
uint32_t graph_input(test_graph *graph, nn_tensor like, const void *data);
/* Writes such values into `like.data`. */
void graph_fill(test_graph *graph, nn_tensor like, const void *data);
uint32_t graph_constant(test_graph *graph, nn_tensor like, const void *data);
uint32_t graph_int(test_graph *graph, int32_t value);
uint32_t graph_bool(test_graph *graph, bool value);
uint32_t graph_float(test_graph *graph, float value);
uint32_t graph_operand(test_graph *graph, nn_tensor like);
/* Adds an operation and returns its one output, whose shape `like` may leave out. */
uint32_t graph_operation(test_graph *graph, int32_t code, nn_index_list inputs, nn_tensor like);
void graph_output(test_graph *graph, uint32_t operand);

typedef struct test_result {
    int code;
    nn_error error;
    nn_tensor outputs[MOST_PORTS];
    char steps[4096]; /* A line "OPERATION kernel" for each. */
    nn_compilation_report report;
} test_result;

/* Finishes the model if need be, then compiles and runs it with the kernels of `isa` (NULL for the
 * best). Inputs and outputs end where an inaccessible page begins, and guard bytes precede them. */
test_result graph_run(test_graph *graph, const char *isa, nn_compile_options options);
void result_free(test_result *result);

/* The instruction sets that this CPU has, from the best down, and then NULL. With
 * NNAPID_TEST_BEST_ISA in the environment, which saves time under an emulator, only the first. */
const char *test_isa(size_t index);

/* On each of those instruction sets, at one thread and at several, requires the reference
 * device's results: identical integers, and floats within tolerance * (1 + |expected|). If `step`
 * is not NULL, test_result.steps must contain it, and never "reference". */
void graph_expect_agreement(test_graph *graph, double tolerance, const char *step);
