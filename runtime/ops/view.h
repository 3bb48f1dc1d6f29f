/* Strided views of a tensor's memory, and the one routine that copies between them. Operations
 * that only move data describe both sides as views and leave the loops to nn_copy_view.
 *
 * A view owns nothing and checks nothing: the shape rule has already proved it in bounds. */
#pragma once

#include "runtime/model/tensor.h"

typedef struct nn_view_axis {
    size_t count;
    ptrdiff_t stride; /* In bytes; negative to go backwards, 0 to repeat. */
} nn_view_axis;

typedef struct nn_view {
    char *data;
    ptrdiff_t offset; /* Kept apart from `data`, which an empty tensor may leave NULL. */
    size_t element_size;
    uint32_t rank;
    nn_view_axis axes[2 * NN_MAX_RANK];
} nn_view;

nn_view nn_view_of(const nn_tensor *tensor);
/* A 4-D tensor as [batches, height, width, channels], whichever its layout. */
nn_view nn_view_of_image(const nn_tensor *tensor, bool nchw);

/* Keeps `count` positions of an axis: first, first + step, and so on. */
void nn_view_slice(nn_view *view, uint32_t axis, size_t first, size_t count, ptrdiff_t step);
/* Turns an axis of n positions into two, of `outer` and n / `outer`. */
void nn_view_split(nn_view *view, uint32_t axis, size_t outer);
/* Inserts an axis along which the data repeats. */
void nn_view_repeat(nn_view *view, uint32_t axis, size_t count);
/* Axis i becomes what axis order[i] was. */
void nn_view_permute(nn_view *view, const uint32_t *order);

/* The views have equal counts and do not overlap. */
void nn_copy_view(const nn_view *to, const nn_view *from);
void nn_fill_view(const nn_view *to, const void *element);
