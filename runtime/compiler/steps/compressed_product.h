/* The step that runs a layer whose weights stay compressed. */
#pragma once

#include "runtime/compiler/steps/compressed_matrix.h"
#include "runtime/compiler/steps/layer.h"

/* What the layer's input is. All but the first are multiplied as bytes. */
typedef enum nn_row_source {
    NN_ROWS_OF_REALS,
    NN_ROWS_TO_ROUND,
    NN_ROWS_OF_UNSIGNED_BYTES,
    NN_ROWS_OF_SIGNED_BYTES,
} nn_row_source;

/* Rows of bytes bring two more inputs, of one element each. The last may be omitted. */
enum { NN_ROWS_SCALE = NN_LAYER_INPUTS, NN_ROWS_ZERO_POINT, NN_INPUTS_WITH_BYTES };

typedef struct nn_compressed_product {
    nn_compressed_matrix matrix;
    nn_row_source source;
    nn_rounding rounding;
} nn_compressed_product;

/* False unless the node is a layer that is best run as a plain product by such weights. */
bool nn_find_layer_matrix(nn_graph *graph, const nn_node *node, nn_compressed_matrix *matrix);
/* The node that gives a layer its input, seen through views; or NULL. */
const nn_node *nn_maker_of_rows(const nn_node *node);

void nn_lower_compressed_layer(nn_graph *graph, nn_node *node);
