/* Pools over any number of spatial axes. */
#pragma once

#include "runtime/builder/window.h"

typedef struct nb_pooling {
    nb_window window;
    nb_value *sizes; /* An INT32 list for the spatial axes. NULL is the whole of each. */
    nnapid_rounding_code rounding;
    /* NULL, or an INT32 list that overrides `rounding`: each is what rounding up or down gives. */
    nb_value *output_sizes;
} nb_pooling;

/* Padding takes no part, and a window that holds only padding gives 0. */
nb_value *nb_max_pool(nb_graph *graph, nb_value *input, nb_pooling options);
/* The maxima, and the INT64 position of each in the flattened input. With `reverses_axes` the
 * spatial axes are flattened with the first of them varying fastest. */
nb_values nb_max_pool_with_indexes(nb_graph *graph, nb_value *input, nb_pooling options,
                                   bool reverses_axes);
nb_value *nb_average_pool(nb_graph *graph, nb_value *input, nb_pooling options,
                          bool counts_padding);
/* The p-th root of the sum of the magnitudes' p-th powers. */
nb_value *nb_norm_pool(nb_graph *graph, nb_value *input, nb_pooling options, float p);
