"""Convolutions, matrix products, pooling and resizing."""

import itertools
import struct

import numpy as np
import pytest
from nnapi_command import counting, noise
from tflite_builder import NONE, RELU, SAME, TANH, VALID, Graph, given, quantized

IMAGE, FILTER, BIAS = noise(2, 7, 6, 4), noise(6, 3, 2, 4), noise(6)


def windows(x, sizes, strides, padding, dilations=(1, 1, 1), filling=0.0):
    """[batch, *positions, channels, *sizes]"""
    spans = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations, strict=False)]
    if padding == SAME:
        totals = [
            max((n - 1) // s * s + k - n, 0)
            for n, s, k in zip(x.shape[1:], strides, spans, strict=False)
        ]
        x = np.pad(
            x, [(0, 0), *((t // 2, t - t // 2) for t in totals), (0, 0)], constant_values=filling
        )
    view = np.lib.stride_tricks.sliding_window_view(x, spans, range(1, len(sizes) + 1))
    steps = [1, *strides, 1, *dilations[: len(sizes)]]
    return view[tuple(slice(None, None, step) for step in steps)].astype(float)


def convolve(x, filter_, strides=(1, 1), padding=SAME, dilations=(1, 1)):
    return np.einsum(
        "bhwcij,oijc->bhwo", windows(x, filter_.shape[1:3], strides, padding, dilations), filter_
    )


def spread(x, filter_, stride, shape):
    """The transposed convolution whose result has this shape."""
    (_, height, width, _), (_, rows, columns, _) = x.shape, filter_.shape
    full = np.zeros((len(x), height * stride + rows, width * stride + columns, len(filter_)))
    for i, j in itertools.product(range(rows), range(columns)):
        full[:, i : i + height * stride : stride, j : j + width * stride : stride] += (
            x @ filter_[:, i, j].T
        )
    top = max((height - 1) * stride + rows - shape[1], 0) // 2
    left = max((width - 1) * stride + columns - shape[2], 0) // 2
    return full[:, top : top + shape[1], left : left + shape[2]]


SCHEMES = {
    "uint8": (np.uint8, np.uint8, False, np.int32),
    "int8": (np.int8, np.int8, True, np.int32),
    "16x8": (np.int16, np.int8, True, np.int64),
    "16x8 with a 32-bit bias": (np.int16, np.int8, True, np.int32),
}


def quantize_layer(scheme, x, weights, bias, axis=0):
    activation_type, weight_type, per_channel, bias_type = SCHEMES[scheme]
    x = given(quantized(x, activation_type))
    weights = quantized(weights, weight_type, axis if per_channel else None)
    return x, weights, quantized(bias, bias_type, scale=x.scale * weights.scale)


@pytest.mark.parametrize("padding", [SAME, VALID])
@pytest.mark.parametrize(("strides", "dilations"), [((2, 1), (1, 1)), ((1, 1), (2, 3))])
def test_convolution(nnapi, padding, strides, dilations):
    expected = np.maximum(convolve(IMAGE, FILTER, strides, padding, dilations) + BIAS, 0)
    options = (padding, *strides[::-1], RELU, *dilations[::-1])
    nnapi.check_operator("CONV_2D", [given(IMAGE), FILTER, BIAS], expected, options)


def test_convolution_without_bias_only_clamps_as_in_litert(nnapi):
    expected = convolve(IMAGE, FILTER)
    nnapi.check_operator("CONV_2D", [given(IMAGE), FILTER, None], expected, (SAME, 1, 1, TANH))


@pytest.mark.parametrize("dilation", [1, 2])
def test_grouped_convolution(nnapi, dilation):
    filter_ = noise(6, 3, 2, 2)
    pairs = zip(np.split(IMAGE, 2, 3), np.split(filter_, 2), strict=True)
    expected = (
        np.concatenate([convolve(*pair, dilations=[dilation] * 2) for pair in pairs], 3) + BIAS
    )
    nnapi.check_operator(
        "CONV_2D", [given(IMAGE), filter_, BIAS], expected, (SAME, 1, 1, NONE, dilation, dilation)
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_quantized_convolution(nnapi, scheme):
    x, filter_, bias = quantize_layer(scheme, IMAGE, FILTER, BIAS)
    expected = quantized(convolve(x.real, filter_.real) + bias.real, x.value.dtype)
    nnapi.check_operator("CONV_2D", [x, filter_, bias], expected, (SAME, 1, 1))


@pytest.mark.parametrize("axis", [None, 0])
def test_hybrid_convolution(nnapi, axis):
    filter_ = quantized(FILTER, np.int8, axis, symmetric=True)
    nnapi.check_operator(
        "CONV_2D", [given(IMAGE), filter_, BIAS], convolve(IMAGE, filter_.real) + BIAS, (SAME, 1, 1)
    )


def test_half_precision_weights(nnapi):
    graph, halves = Graph(), FILTER.astype(np.float16)
    filter_ = graph.add("DEQUANTIZE", [halves], halves.astype(np.float32))
    graph.add(
        "CONV_2D", [given(IMAGE), filter_, BIAS], convolve(IMAGE, halves) + BIAS, (SAME, 1, 1)
    )
    nnapi.check(graph)


@pytest.mark.parametrize("scheme", [None, "uint8", "int8", "16x8"])
def test_depthwise_takes_its_multiplier_from_the_shapes(nnapi, scheme):
    x, filter_, bias = given(IMAGE), given(noise(1, 3, 2, 8), role="constant"), given(noise(8))
    if scheme:
        x, filter_, bias = quantize_layer(scheme, x.value, filter_.value, bias.value, 3)
    patches = windows(np.repeat(x.real, 2, 3), (3, 2), (1, 1), SAME, (2, 1))
    y = np.einsum("bhwcij,ijc->bhwc", patches, filter_.real[0]) + bias.real
    expected = quantized(y, x.value.dtype) if scheme else y
    nnapi.check_operator(
        "DEPTHWISE_CONV_2D", [x, filter_, bias], expected, (SAME, 1, 1, 0, NONE, 1, 2)
    )


@pytest.mark.parametrize(
    ("padding", "stride", "size"),
    [
        (SAME, 2, (14, 12)),
        (SAME, 2, (13, 11)),
        (SAME, 3, (21, 18)),
        (VALID, 2, (15, 12)),
        (VALID, 2, (16, 13)),
    ],
)
def test_transposed_convolution(nnapi, padding, stride, size):
    shape = [2, *size, 6]
    expected = np.maximum(spread(IMAGE, FILTER, stride, shape) + BIAS, 0)
    nnapi.check_operator(
        "TRANSPOSE_CONV",
        [shape, FILTER, given(IMAGE), BIAS],
        expected,
        (padding, stride, stride, RELU),
    )


@pytest.mark.parametrize("scheme", ["int8", "16x8"])
def test_quantized_transposed_convolution_of_a_given_shape(nnapi, scheme):
    x, filter_, _ = quantize_layer(scheme, IMAGE, FILTER, BIAS)
    expected = quantized(spread(x.real, filter_.real, 2, [2, 14, 12, 6]), x.value.dtype)
    nnapi.check_operator(
        "TRANSPOSE_CONV", [given([2, 14, 12, 6]), filter_, x], expected, (SAME, 2, 2)
    )


def test_transposed_convolution_with_bias(nnapi):
    filter_ = noise(6, 2, 2, 4)
    expected = spread(IMAGE, filter_, 2, [2, 14, 12, 6]) + BIAS
    nnapi.check_operator(
        "Convolution2DTransposeBias",
        [given(IMAGE), filter_, BIAS],
        expected,
        struct.pack("<3i", 1, 2, 2),
    )


@pytest.mark.parametrize("padding", [SAME, VALID])
@pytest.mark.parametrize(("strides", "dilations"), [((2, 1, 3), (1, 1, 1)), ((1, 1, 1), (2, 1, 2))])
def test_convolution_in_three_dimensions(nnapi, padding, strides, dilations):
    x, filter_ = noise(2, 6, 4, 5, 2), noise(3, 2, 2, 2, 6)
    patches = windows(x, filter_.shape[:3], strides, padding, dilations)
    expected = np.einsum("bdhwcijk,ijkco->bdhwo", patches, filter_) + BIAS
    (depth, height, width), (skip_depth, skip_height, skip_width) = strides, dilations
    options = (padding, depth, width, height, NONE, skip_depth, skip_width, skip_height)
    nnapi.check_operator("CONV_3D", [given(x), filter_, BIAS], expected, options)


@pytest.mark.parametrize("shape", [(4,), (3, 4), (2, 3, 4), (2, 1, 3, 1, 4)])
@pytest.mark.parametrize("keeps_rank", [False, True])
def test_fully_connected(nnapi, shape, keeps_rank):
    x, weights = noise(*shape), noise(6, 4)
    y = x @ weights.T + BIAS
    expected = y if keeps_rank else y.reshape(-1, 6)
    nnapi.check_operator(
        "FULLY_CONNECTED", [given(x), weights, BIAS], expected, (NONE, 0, keeps_rank)
    )


@pytest.mark.parametrize("scheme", SCHEMES)
def test_quantized_fully_connected(nnapi, scheme):
    x, weights, bias = quantize_layer(scheme, noise(3, 8), noise(6, 8), BIAS)
    expected = quantized(x.real @ weights.real.T + bias.real, x.value.dtype)
    nnapi.check_operator("FULLY_CONNECTED", [x, weights, bias], expected)


@pytest.mark.parametrize(
    ("left", "right"),
    [((2, 3, 4), (2, 4, 5)), ((2, 3, 4), (4, 5)), ((2, 1, 1, 3, 4), (3, 2, 4, 5))],
)
@pytest.mark.parametrize("flipped", [False, True])
def test_batch_matmul(nnapi, left, right, flipped):
    a, b = noise(*left), noise(*right)
    inputs = [a.swapaxes(-1, -2), b.swapaxes(-1, -2)] if flipped else [a, b]
    nnapi.check_operator("BATCH_MATMUL", [given(inputs[0]), inputs[1]], a @ b, (flipped, flipped))


POOLS = {
    "AVERAGE_POOL_2D": np.nanmean,
    "MAX_POOL_2D": np.nanmax,
    "L2_POOL_2D": lambda x, axes: np.nanmean(x**2, axes) ** 0.5,
}


@pytest.mark.parametrize("dtype", [None, np.int8, np.int16])
@pytest.mark.parametrize("name", POOLS)
def test_pooling(nnapi, name, dtype):
    x = given(quantized(IMAGE, dtype) if dtype else IMAGE)
    y = POOLS[name](windows(x.real, (3, 2), (2, 1), SAME, filling=np.nan), (4, 5))
    if dtype:
        y = x.like(np.round(y / x.scale + x.zero).astype(dtype))
    nnapi.check_operator(name, [x], y, (SAME, 1, 2, 2, 3, NONE))


@pytest.mark.parametrize(
    ("name", "options", "row"),
    [
        ("RESIZE_BILINEAR", (0, 0, False, False), [0, 0.5, 1, 1]),
        ("RESIZE_BILINEAR", (0, 0, True, False), [0, 1 / 3, 2 / 3, 1]),
        ("RESIZE_BILINEAR", (0, 0, False, True), [0, 0.25, 0.75, 1]),
        ("RESIZE_NEAREST_NEIGHBOR", (False, False), [0, 0, 0, 1, 1]),
        ("RESIZE_NEAREST_NEIGHBOR", (True, False), [0, 0, 1, 1, 1]),
        ("RESIZE_NEAREST_NEIGHBOR", (False, True), [0, 0, 1, 1, 1]),
    ],
)
def test_resize(nnapi, name, options, row):
    expected = np.float32([row, row]).reshape(1, 2, -1, 1)
    nnapi.check_operator(name, [given(counting(1, 1, 2, 1)), [2, len(row)]], expected, options)
