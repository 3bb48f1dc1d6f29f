/* A constant matrix that the model stores in fewer bits than it computes with, and its packing.
 * Products and look-ups read the same panels, so tied embeddings are held once. */
#pragma once

#include "runtime/compiler/recipe.h"

/* It is seen as [columns, depth], as a fully connected layer's weights are. A step may keep it. */
typedef struct nn_compressed_matrix {
    const nn_compressed_format *format;
    nn_compressed_layout layout;
    size_t columns, width, panel_count;
    const nn_recipe *recipe; /* It lasts only while planning. */
} nn_compressed_matrix;

/* False unless the value is DEQUANTIZE_BLOCKS, DEQUANTIZE or widened FP16, perhaps reshaped, cast
 * or transposed, in blocks that the kernels take. */
bool nn_find_compressed_matrix(nn_graph *graph, const nn_value *value, size_t columns,
                               nn_compressed_matrix *matrix);

/* The real weights of one column. */
void nn_read_compressed_column(const nn_compressed_matrix *matrix, const void *panels,
                               size_t column, float *weights);
