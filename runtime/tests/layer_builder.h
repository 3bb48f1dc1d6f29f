/* Adds convolutions with random weights to a test graph. */
#pragma once

#include "runtime/tests/graph_builder.h"

typedef enum number_format {
    FLOATS,
    HALVES,
    UNSIGNED_BYTES,    /* With a filter zero point that is not 128. */
    SIGNED_BYTES,      /* With a scale for each channel. */
    UNSIGNED_CHANNELS, /* With a scale and a zero point for each channel. */
    MIXED_BYTES,       /* Unsigned, with the filter of SIGNED_BYTES. */
    SHORTS,            /* 16 bits, with that filter too. */
    FLOATS_IN_BF16,    /* These two need the graph to have precision_of them. */
    FLOATS_IN_FP16,
    NUMBER_FORMATS,
} number_format;

/* Zeros mean 1 for the filter, stride, dilation and groups. Pairs are height, then width. */
typedef struct test_layer {
    int32_t code;
    uint32_t channels;
    uint32_t filter[2], stride[2], dilation[2], groups;
    uint32_t padding[4]; /* Left, right, top, bottom. */
    int32_t activation;
    bool nchw, weights_are_inputs, has_no_bias;
    const void *weights; /* NULL for random ones. */
} test_layer;

/* An operand of that format; without a shape, for a result. */
nn_tensor tensor_of(number_format format, nn_shape shape);
double tolerance_of(number_format format);
nnapid_precision precision_of(number_format format);

uint32_t add_layer(test_graph *graph, number_format format, uint32_t input, uint32_t input_channels,
                   test_layer layer);
