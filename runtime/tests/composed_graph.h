/* Test graphs that are written with the builder, as a front end's are. One exists at a time. */
#pragma once

#include "runtime/builder/numbers.h"
#include "runtime/tests/graph_builder.h"

typedef struct composed_test {
    void (*body)(void);
} composed_test;

/* In place of cmocka_unit_test, for a function with no arguments. Any refusal fails the test. */
#define COMPOSED_TEST(body)                                                                        \
    {                                                                                              \
        #body, composed_run, NULL, NULL, &(composed_test) {                                        \
            body                                                                                   \
        }                                                                                          \
    }
void composed_run(void **state);

nb_graph *composed_begin(uint64_t seed);
uint32_t composed_random(uint32_t below);

/* Random, as graph_input's are. `open_axes` has a bit for each size that the model leaves open. */
nb_value *composed_input(int32_t type, nn_shape shape, uint32_t open_axes);
nb_value *composed_constant(int32_t type, nn_shape shape);

/* Ends the graph, after requiring that all its outputs are what the reference device gives and that
 * its steps' operations, joined by spaces, are `steps`. None may run reference code. With NULL, any
 * steps will do. */
void composed_check(nb_values outputs, double tolerance, const char *steps);
/* The same, but some step's kernel must have `kernel` in its name. Gives the packed weights' size.
 */
size_t composed_check_kernel(nb_values outputs, double tolerance, const char *kernel);
/* Ends the graph, after requiring that on the reference device the first half of the outputs equal
 * the second within `tolerance`. */
void composed_check_equal(nb_values outputs, double tolerance);
