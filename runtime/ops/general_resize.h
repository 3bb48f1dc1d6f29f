/* The parameters of RESIZE. */
#pragma once

#include "runtime/ops/resize.h"

/* The scale is a ratio, so that positions which lie halfway come out so exactly. */
typedef struct nn_resize_axis {
    uint32_t input, output;
    double numerator, denominator;
    double start, end; /* Of a cropped region. */
    bool changes;
} nn_resize_axis;

typedef struct nn_general_resize {
    const nn_tensor *input;
    nn_tensor *output;
    int32_t interpolation, coordinates; /* Their nnapid_ codes. */
    bool antialias, excludes_outside;
    float cubic_coefficient, outside;
    nn_resize_axis axes[NN_MAX_RANK];
} nn_general_resize;

int nn_read_general_resize(const nn_call *call, nn_general_resize *resize);

/* For a nearest or plain linear resize that does not crop. */
nn_resize_source nn_resize_locate(const nn_general_resize *resize, uint32_t axis,
                                  uint32_t position);
