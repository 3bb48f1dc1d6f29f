/* Turns the file's tensors into values, however they are stored. */
#pragma once

#include "bindings/tflite/flatbuffer.h"
#include "bindings/tflite/graph.h"

/* Its type, its quantization and the shape that the file gives it, with no data. */
tfl_value *tfl_declare_tensor(tfl_graph *graph, fb_table tensor);

/* Its value, or NULL if the file holds none. The data is the file's own wherever NNAPI has the
 * same layout. */
tfl_value *tfl_read_constant(tfl_graph *graph, fb_table tensor);

/* sparse.c: scatters the `count` stored elements into the zeroed `dense`. */
void tfl_densify(fb_table sparsity, const void *stored, size_t count, const nn_tensor *dense);
