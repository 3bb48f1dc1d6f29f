/* What several families of lowerings share: fused activations and dense layers. */
#pragma once

#include "bindings/tflite/values.h"

/* LiteRT's convolutions, pools and arithmetic only ever clamp, and ignore any other activation. */
int32_t tfl_clamping_part(int32_t activation);
/* The FuseCode operand for that part, and for the layers that do apply it, the rest. */
nb_value *tfl_fuse_code(nb_graph *graph, int32_t activation);
nb_value *tfl_after_fusing(nb_graph *graph, nb_value *value, int32_t activation);
/* The file's activation as an operation of its own. */
nb_value *tfl_activate(nb_graph *graph, nb_value *value, int32_t activation);
nb_value *tfl_clamp(nb_graph *graph, nb_value *value, double lowest, double highest);

/* Files may leave a bias out, or give it leading dimensions of 1. */
nb_value *tfl_fit_bias(nb_graph *graph, nb_value *bias, const nb_value *input,
                       const nb_value *filter);
/* Rows of `input` times the transposed `weights`. `bias` may be NULL. */
nb_value *tfl_dense(nb_graph *graph, nb_value *like, nb_value *input, nb_value *weights,
                    nb_value *bias, int32_t activation);
/* Gives such a product the leading dimensions of its input back. */
nb_value *tfl_with_rows_of(nb_graph *graph, nb_value *matrix, nb_value *input, nb_value *weights);
