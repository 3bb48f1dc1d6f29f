/* Images in either layout, and the windows that convolutions and pools slide over them. */
#pragma once

#include "runtime/ops/number_types.h"

typedef struct nn_image {
    uint32_t batches, height, width, channels;
    bool nchw;
} nn_image;

nn_image nn_image_of(const nn_shape *shape, bool nchw);
nn_shape nn_image_shape(nn_image image);

/* The same memory as NHWC: each plane of an NCHW image becomes an image of one channel. */
static inline nn_image nn_image_as_nhwc(nn_image image) {
    if (!image.nchw) return image;
    return (nn_image){image.batches * image.channels, image.height, image.width, 1};
}

typedef struct nn_image_position {
    uint32_t batch, y, x, channel;
} nn_image_position;

static inline size_t nn_image_index(const nn_image *image, nn_image_position at) {
    size_t batch = at.batch;
    if (image->nchw)
        return ((batch * image->channels + at.channel) * image->height + at.y) * image->width +
               at.x;
    return ((batch * image->height + at.y) * image->width + at.x) * image->channels + at.channel;
}

/* The inverse of nn_image_index. */
nn_image_position nn_image_locate(const nn_image *image, size_t index);

/* Reads the input named "input" in the layout that "nchw" gives. Only its batches may be 0. */
int nn_read_image(const nn_call *call, nn_image *image);

/* How a filter slides along one axis. Output position o reads input o * stride - padding_before +
 * tap * dilation; in a transposed convolution, input and output change places in that formula. */
typedef struct nn_window_axis {
    uint32_t input, output, filter, stride, dilation, padding_before;
} nn_window_axis;

/* The operands that the functions below read. */
#define NN_EXPLICIT_PADDING                                                                        \
    NN_PARAMETER("padding_left", NN_SCALAR_I32), NN_PARAMETER("padding_right", NN_SCALAR_I32),     \
        NN_PARAMETER("padding_top", NN_SCALAR_I32), NN_PARAMETER("padding_bottom", NN_SCALAR_I32)
#define NN_IMPLICIT_PADDING NN_PARAMETER("padding", NN_SCALAR_I32)
#define NN_STRIDES                                                                                 \
    NN_PARAMETER("stride_width", NN_SCALAR_I32), NN_PARAMETER("stride_height", NN_SCALAR_I32)

/* Both complete axes whose `input` and `filter` are set. With implicit padding, the transposed one
 * needs `output` too. */
int nn_read_window(const nn_call *call, nn_window_axis *height, nn_window_axis *width);
int nn_read_transposed_window(const nn_call *call, nn_window_axis *height, nn_window_axis *width);

/* Reads an INT32 that must be at least `least`, which is also its value if it is left out. */
int nn_read_at_least(const nn_call *call, const char *name, int32_t least, uint32_t *value);
