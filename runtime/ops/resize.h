/* The parameters of RESIZE_BILINEAR and RESIZE_NEAREST_NEIGHBOR. */
#pragma once

#include "runtime/ops/window.h"

/* Interpolation is along the width first, then the height. Quantized values, less their zero point,
 * go through nn_interpolate and then the rounding rule. */
typedef struct nn_resize {
    const nn_tensor *input;
    nn_tensor *output;
    nn_image input_image, output_image;
    bool bilinear, align_corners, half_pixel_centers;
} nn_resize;

int nn_read_resize(const nn_call *call, nn_resize *resize);

/* An output position lies `fraction` of the way from input position `first` to `second`. The
 * nearest neighbour is `first`. */
typedef struct nn_resize_source {
    uint32_t first, second;
    float fraction;
} nn_resize_source;

nn_resize_source nn_resize_row(const nn_resize *resize, uint32_t y);
nn_resize_source nn_resize_column(const nn_resize *resize, uint32_t x);

static inline float nn_interpolate(float first, float second, float fraction) {
    return first + (second - first) * fraction;
}
