/* Turns the file's tensors into values, however they are stored. */
#pragma once

#include "bindings/tflite/flatbuffer.h"
#include "bindings/tflite/values.h"

/* Its type, its quantization and the shape that the file gives it, with no data. */
nb_value *tfl_declare_tensor(nb_graph *graph, fb_table tensor);
/* That shape, with the sizes that the file leaves open unknown. */
nn_shape tfl_open_shape(fb_table tensor);

/* Its value, or NULL if the file holds none. The data is the file's own wherever the runtime has
 * the same layout. */
nb_value *tfl_read_constant(file_reading *reading, fb_table tensor);
/* A constant of quantized weights as FP32, from the bytes as they lie. NULL for any other tensor.
 * `tensors` are its subgraph's, among which blocks have their scales. `signs_bytes` reads uint8
 * with no zero point as int8. */
nb_value *tfl_read_real_weights(file_reading *reading, nb_graph *graph, fb_vector tensors,
                                fb_table tensor, bool signs_bytes);

/* sparse.c: scatters the `count` stored elements into the zeroed `dense`. */
void tfl_densify(fb_table sparsity, const void *stored, size_t count, const nn_tensor *dense);
