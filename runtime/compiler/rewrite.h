/* How passes write new operations. Each gets its shape from the table, and one that reads only
 * constants becomes a constant that is computed when, and if, it is packed. */
#pragma once

#include "runtime/compiler/graph.h"

/* New nodes go before `node`. */
typedef struct nn_cursor {
    nn_graph *graph;
    nn_node *node;
} nn_cursor;

/* Axis i of a transposed tensor is axis from[i] of the original. */
typedef struct nn_order {
    uint32_t rank, from[NN_MAX_RANK];
} nn_order;

/* The result has the type and quantization of `like`. The operands must suit the operation. */
nn_value *nn_emit(nn_cursor at, int32_t code, const nn_value *like, nn_value *const *inputs,
                  uint32_t count);
#define NN_EMIT(at, code, like, ...)                                                               \
    nn_emit(at, code, like, (nn_value *[]){__VA_ARGS__}, NN_COUNT(((nn_value *[]){__VA_ARGS__})))

/* Adds the cursor's operation again, on other operands. Its outputs have their shapes. */
nn_node *nn_emit_again(nn_cursor at, nn_value *const *inputs, uint32_t count,
                       nn_value *const *outputs);

/* Makes an output of the cursor's node a view of `value`. */
void nn_redirect(nn_cursor at, uint32_t output, nn_value *value);
/* The same for the first, and removes the node. */
void nn_replace(nn_cursor at, nn_value *value);

nn_value *nn_graph_float(nn_graph *graph, float value);
nn_value *nn_graph_bool(nn_graph *graph, bool value);
nn_value *nn_graph_list(nn_graph *graph, uint32_t count, const uint32_t *entries);
/* A tensor of one element, with the type of `like`. */
nn_value *nn_graph_number(nn_graph *graph, const nn_value *like, double value);
nn_value *nn_graph_omitted(nn_graph *graph, int32_t type);
/* Whether the value is a constant of one element, and which. */
bool nn_is_number(const nn_value *value, double *number);

/* These give `value` itself if there is nothing to do. */
nn_value *nn_reshaped(nn_cursor at, nn_value *value, nn_shape shape);
/* With leading axes of size 1. */
nn_value *nn_with_rank(nn_cursor at, nn_value *value, uint32_t rank);
/* The same bytes, with the type and quantization of `like`. */
nn_value *nn_retyped(nn_cursor at, nn_value *value, const nn_tensor *like);
nn_value *nn_converted(nn_cursor at, nn_value *value, int32_t type);
nn_value *nn_transposed(nn_cursor at, nn_value *value, nn_order order);
/* Real zeros before and after each axis. A negative amount cuts instead. */
nn_value *nn_padded(nn_cursor at, nn_value *value, const int64_t *before, const int64_t *after);
/* ADD, SUB, MUL or DIV. */
nn_value *nn_arithmetic(nn_cursor at, int32_t code, nn_value *a, nn_value *b);

nn_order nn_same_order(uint32_t rank);
/* The order that takes axis 1 to the end, and the one that swaps the last two. */
nn_order nn_channels_last(uint32_t rank);
nn_order nn_swapped_order(uint32_t rank);
nn_order nn_inverse_order(nn_order order);
nn_shape nn_shape_in_order(const nn_shape *shape, nn_order order);
/* That of a TRANSPOSE. */
nn_order nn_order_of(nn_graph *graph, const nn_node *node);

/* Undoes `order`, in which a layer had to be run. The layout pass tries hard to be rid of it. */
nn_value *nn_restored(nn_cursor at, nn_value *value, nn_order order);
