/* Walks a file's subgraphs, and has each operator lowered by its row. */
#pragma once

#include "bindings/tflite/operator.h"

/* Each family's list ends with an empty row. */
extern const tfl_lowering tfl_arithmetic_lowerings[], tfl_control_lowerings[],
    tfl_convolution_lowerings[], tfl_detection_lowerings[], tfl_indexing_lowerings[],
    tfl_random_lowerings[], tfl_recurrent_lowerings[], tfl_reduction_lowerings[],
    tfl_scatter_lowerings[], tfl_shape_lowerings[], tfl_slice_lowerings[], tfl_spectral_lowerings[];

fb_table tfl_subgraph(tfl_import *import, int32_t index);
/* An operator's BuiltinOperator code, and if that is TFL_CUSTOM its name. */
int32_t tfl_builtin_of(tfl_import *import, fb_table operator, const char ** custom_name);

/* Adds a subgraph's operators to `graph` and gives its outputs. An operator that cannot be lowered
 * is noted as a gap. */
nb_values tfl_lower_subgraph(tfl_import *import, nb_graph *graph, fb_table subgraph,
                             nb_values inputs);
