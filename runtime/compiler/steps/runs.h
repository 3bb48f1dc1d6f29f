/* Element-wise steps that are plain loops, for the C compiler to vectorize. Each loop covers a run
 * of the output, along which every input either advances or repeats. */
#pragma once

#include "runtime/compiler/lowering.h"

typedef struct nn_run_source {
    const void *data;
    size_t step; /* 1, or 0 to repeat. */
} nn_run_source;

typedef void nn_run_function(const nn_run_source *inputs, size_t count, void *restrict output);

/* The function reads the node's first `input_count` inputs, three at most. Returns true. */
bool nn_set_run_step(nn_graph *graph, nn_node *node, const char *job, uint32_t input_count,
                     nn_run_function *function);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and statements.
/* Runs a statement on `x` and `y` for each `i` below `count`, in a loop for each way to step. */
#define NN_EACH_PAIR(type, first, second, ...)                                                     \
    const type *a = (first).data, *b = (second).data;                                              \
    if ((first).step && (second).step)                                                             \
        NN_PAIR_LOOP_(type, a[i], b[i], __VA_ARGS__)                                               \
    else if ((first).step)                                                                         \
        NN_PAIR_LOOP_(type, a[i], *b, __VA_ARGS__)                                                 \
    else                                                                                           \
        NN_PAIR_LOOP_(type, *a, b[i * (second).step], __VA_ARGS__)
#define NN_PAIR_LOOP_(type, left, right, ...)                                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
        type x = left, y = right;                                                                  \
        __VA_ARGS__;                                                                               \
    }

/* Defines an nn_run_function that stores a formula of `x` and `y`. */
#define NN_PAIR_FUNCTION(name, type, result, formula)                                              \
    static void name(const nn_run_source *inputs, size_t count, void *restrict output) {           \
        NN_EACH_PAIR(type, inputs[0], inputs[1], ((result *)output)[i] = (result)(formula))        \
    }
// NOLINTEND(bugprone-macro-parentheses)
