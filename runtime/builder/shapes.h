/* Short compositions that read, change and cut shapes. They take scalars, empty tensors and open
 * sizes, but most need to know a rank. An `axis` may be negative. */
#pragma once

#include "runtime/builder/graph.h"

static inline bool nb_is_known(const nb_value *value) {
    return nn_shape_is_known(&value->tensor.shape);
}
/* Whether it is certain to have no elements. */
static inline bool nb_is_empty(const nb_value *value) {
    return !nn_element_count(&value->tensor);
}

/* These refuse what is not known before the model runs. */
uint32_t nb_rank(nb_graph *graph, const nb_value *value);
nn_shape nb_shape(nb_graph *graph, const nb_value *value);
int32_t nb_size(nb_graph *graph, const nb_value *value, int32_t axis);

/* Turns an axis that may be negative into 0 .. rank - 1. */
uint32_t nb_axis(nb_graph *graph, int64_t axis, uint32_t rank);
/* A size that the caller computed, once it is known to fit. */
int32_t nb_narrow(nb_graph *graph, int64_t number);
nn_shape nb_with_axis(nb_graph *graph, nn_shape shape, uint32_t axis, uint32_t size);
nn_shape nb_without_axis(nn_shape shape, uint32_t axis);

/* These give INT32 lists, which are constants wherever the sizes are known. */
nb_value *nb_shape_of(nb_graph *graph, nb_value *value);
/* Of axes first .. end - 1. */
nb_value *nb_sizes_of(nb_graph *graph, nb_value *value, uint32_t first, uint32_t end);
/* A list of one: the size of an axis, and the product of the sizes of axes first .. end - 1. */
nb_value *nb_size_of(nb_graph *graph, nb_value *value, int32_t axis);
nb_value *nb_span_of(nb_graph *graph, nb_value *value, uint32_t first, uint32_t end);
/* INT32 lists end to end. */
#define NB_JOIN(graph, ...) nb_concatenate(graph, NB_VALUES(__VA_ARGS__), 0)

/* One size may be unknown, and then takes the rest. */
nb_value *nb_reshape(nb_graph *graph, nb_value *value, nn_shape shape);
/* `shape` is an INT32 list, in which one -1 takes the rest. */
nb_value *nb_reshape_to(nb_graph *graph, nb_value *value, nb_value *shape);
nb_value *nb_expand(nb_graph *graph, nb_value *value, int32_t axis);
nb_value *nb_squeeze(nb_graph *graph, nb_value *value, int32_t axis);
nb_value *nb_broadcast(nb_graph *graph, nb_value *value, nb_value *shape);
/* Axis i of the result is axis order[i] of the value. */
nb_value *nb_transpose(nb_graph *graph, nb_value *value, const int32_t *order);
nb_value *nb_move_axis(nb_graph *graph, nb_value *value, int32_t from, int32_t to);

/* `size` entries of one axis; -1 for the rest. The second takes both as INT32 lists of one. */
nb_value *nb_slice(nb_graph *graph, nb_value *value, int32_t axis, int32_t start, int32_t size);
nb_value *nb_slice_at(nb_graph *graph, nb_value *value, int32_t axis, nb_value *start,
                      nb_value *size);
/* Zeros before and after one axis. */
nb_value *nb_pad(nb_graph *graph, nb_value *value, int32_t axis, int32_t before, int32_t after);
/* The result has the type and quantization of the first part. */
nb_value *nb_concatenate(nb_graph *graph, nb_values parts, int32_t axis);
/* Into `count` equal parts. */
nb_values nb_split(nb_graph *graph, nb_value *value, int32_t axis, int32_t count);
