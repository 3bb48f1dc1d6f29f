/* Windows that slide over any number of spatial axes: all but the batch and the channels. Sizes may
 * be unknown, so that outlines can use this too. */
#pragma once

#include "runtime/ops/number_types.h"
#include "runtime/ops/open_sizes.h"

enum { NN_MOST_SPATIAL_AXES = NN_MAX_RANK - 2 };

/* Output position o reads input o * stride - before + tap * dilation. In a transposed convolution
 * input and output change places in that formula, and `after` may be negative. */
typedef struct nn_sliding_axis {
    uint32_t input, output, filter, stride, dilation;
    int64_t before, after;
} nn_sliding_axis;

typedef struct nn_sliding {
    bool channels_first, is_transposed;
    int32_t padding; /* An nnapid_padding_code. */
    uint32_t batches, channels, axis_count;
    nn_sliding_axis axes[NN_MOST_SPATIAL_AXES];
} nn_sliding;

// clang-format off
#define NN_SLIDING_RANK NN_RANKS(3, NN_MAX_RANK)
#define NN_SPATIAL_LIST(name) {name, NN_I32, NN_RANK(1), NN_STEERS | NN_OMITTABLE}
#define NN_SLIDING_OPERANDS \
    NN_PARAMETER("channels_first", NN_SCALAR_BOOL), NN_SPATIAL_LIST("strides"), \
    NN_SPATIAL_LIST("dilations"), NN_SPATIAL_LIST("padding_before"), \
    NN_SPATIAL_LIST("padding_after"), NN_PARAMETER("padding", NN_SCALAR_I32)
// clang-format on
/* Their order. */
enum {
    NN_SLIDING_CHANNELS_FIRST,
    NN_SLIDING_STRIDES,
    NN_SLIDING_DILATIONS,
    NN_SLIDING_PADDING_BEFORE,
    NN_SLIDING_PADDING_AFTER,
    NN_SLIDING_PADDING,
};

/* Reads those operands and the shape of "input". That leaves each axis's `filter` and `output`. */
int nn_read_sliding(const nn_call *call, nn_sliding *sliding);
/* An entry of a spatial list, which must be at least `least`; `least` if the list is omitted. */
int nn_read_spatial_entry(const nn_call *call, const nn_sliding *sliding, const char *name,
                          uint32_t axis, int32_t least, uint32_t *entry);
/* Sets an axis's `output`, and its padding if that is automatic, once it has its `filter`. */
int nn_slide(const nn_call *call, nn_sliding *sliding, uint32_t axis,
             nnapid_rounding_code rounding);

/* The input positions from a window's first tap to its last. */
static inline int64_t nn_sliding_reach(const nn_sliding_axis *axis) {
    return ((int64_t)axis->filter - 1) * axis->dilation + 1;
}

nn_shape nn_sliding_output_shape(const nn_sliding *sliding, uint32_t channels);

/* The products over the spatial axes, which saturate. */
typedef struct nn_sliding_counts {
    size_t inputs, outputs, taps;
} nn_sliding_counts;
nn_sliding_counts nn_count_sliding(const nn_sliding *sliding);

enum { NN_IN_PADDING = -1, NN_PAST_PADDING = -2 };
/* The input pixel that a tap joins to an output pixel, all counted row-major, or one of those. */
int64_t nn_tap_pixel(const nn_sliding *sliding, size_t output, size_t tap);

/* The place of an element in a tensor of that many pixels and channels. */
static inline size_t nn_sliding_index(const nn_sliding *sliding, size_t pixels, size_t channels,
                                      size_t batch, size_t pixel, size_t channel) {
    return sliding->channels_first ? (batch * channels + channel) * pixels + pixel
                                   : (batch * pixels + pixel) * channels + channel;
}
