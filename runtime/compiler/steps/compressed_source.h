/* Traces a constant matrix back to the bits that the model stores. */
#pragma once

#include "runtime/compiler/graph.h"
#include "runtime/ops/dequantize_blocks.h"

enum { NN_STORED_VALUES, NN_STORED_SCALES, NN_STORED_ZERO_POINTS, NN_STORED_PARTS };

typedef struct nn_compressed_source {
    /* Halves have only values. Zero points may be omitted. */
    nn_value *parts[NN_STORED_PARTS];
    nn_quantized_blocks blocks;     /* Without its tensors. */
    size_t column_step, depth_step; /* Among the elements of the real tensor. */
    size_t column_bits, depth_bits; /* Among the values. */
    size_t block;                   /* The depth that shares a scale. */
} nn_compressed_source;

/* For a value seen as [columns, depth]. False if it is not stored compressed, or if its scales
 * change along the depth in any way but by blocks. */
bool nn_trace_compressed(nn_graph *graph, const nn_value *value, size_t columns,
                         nn_compressed_source *source);
