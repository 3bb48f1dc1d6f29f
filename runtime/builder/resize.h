/* Resizing along any axes. */
#pragma once

#include "runtime/builder/graph.h"

/* Lists have an entry for each of `axes`, and need not be constants. */
typedef struct nb_resizing {
    nb_value *axes;           /* INT32. NULL for all. */
    nb_value *sizes, *scales; /* One is NULL. Integers of any type, or real numbers. */
    /* Positions follow from the sizes that `scales` round down to, not from `scales` themselves. */
    bool rounds_scales;
    nnapid_interpolation_code interpolation;
    nnapid_coordinates_code coordinates;
    nnapid_aspect_code aspect; /* With `sizes`. */
    bool antialias, excludes_outside;
    float cubic_coefficient; /* It has no default; -0.75 is usual. */
    /* For NNAPID_COORDINATES_CROP: all starts and then all ends, as shares of the input, or NULL;
     * and the value of what lies outside the input. */
    nb_value *region;
    float outside;
} nb_resizing;

nb_value *nb_resize(nb_graph *graph, nb_value *input, nb_resizing options);
