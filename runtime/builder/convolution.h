/* Convolutions over any number of spatial axes. */
#pragma once

#include "runtime/builder/window.h"

typedef struct nb_convolution {
    nb_window window;
    /* The filter's axes of output and input channels, which may be negative: 0 and 1 for OIHW, -1
     * and -2 for HWIO. Its other axes are the spatial ones, in order. It has all the output
     * channels and one group's inputs; or if transposed, all the inputs and one group's outputs. */
    int32_t output_axis, input_axis;
    int32_t groups; /* 0 takes them from the shapes, which for a transposed one means 1. */
    nb_value *bias; /* NULL for none. */
    /* The result's type and quantization; NULL for the input's. */
    const nb_value *like;

    /* For a transposed one: INT32 lists for the spatial axes, or NULL. The first lengthens the
     * output at its end. The second states its sizes, which automatic padding then centres. */
    nb_value *output_padding, *output_sizes;
} nb_convolution;

nb_value *nb_convolve(nb_graph *graph, nb_value *input, nb_value *filter, nb_convolution options);
nb_value *nb_convolve_transposed(nb_graph *graph, nb_value *input, nb_value *filter,
                                 nb_convolution options);

/* The INT32 sums of plain 8-bit integers less their zero points, which may be NULL. The filter's
 * may be a list for the output channels. `options` has no bias. */
nb_value *nb_convolve_integers(nb_graph *graph, nb_value *input, nb_value *filter,
                               nb_value *input_zero_point, nb_value *filter_zero_point,
                               nb_convolution options);
