/* Visits the positions of a shape in row-major order, and finds each in up to two tensors. */
#pragma once

#include "runtime/model/call.h"

/* Zero-initialized, it has one position. Axes of size 1 are dropped and neighbours that step evenly
 * are merged, so the last axis is the longest run that there is. */
typedef struct nn_walk {
    uint32_t rank;
    size_t dims[NN_MAX_RANK];
    size_t strides[2][NN_MAX_RANK]; /* In elements; 0 where a tensor is broadcast. */
} nn_walk;

/* Appends an axis that varies faster than those before it. */
void nn_walk_add_axis(nn_walk *walk, size_t size, size_t first_stride, size_t second_stride);
size_t nn_walk_count(const nn_walk *walk);

static inline size_t nn_walk_offset(const nn_walk *walk, int tensor, size_t position) {
    size_t offset = 0;
    if (!walk->rank) return 0;
    for (uint32_t axis = walk->rank - 1; axis > 0; axis--) {
        offset += position % walk->dims[axis] * walk->strides[tensor][axis];
        position /= walk->dims[axis];
    }
    return offset + position * walk->strides[tensor][0];
}

/* The shape to which both broadcast; false if there is none. */
bool nn_broadcast_shapes(const nn_shape *a, const nn_shape *b, nn_shape *result);
/* Walks `result`, which is what `a` and `b` broadcast to. */
nn_walk nn_broadcast_walk(const nn_shape *a, const nn_shape *b, const nn_shape *result);
/* The shape rule that broadcasts the first two inputs into the first output. */
int nn_infer_broadcast(const nn_call *call);
