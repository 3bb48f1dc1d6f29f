"""Convolutions, pools, resizing and matrix products."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..answers.windows import SAME
from ..operand_types import Channels
from .calls import Step, Value, call, is_quantized, scale_and_zero_point, translates
from .elementwise import activate


def layout(step: Step) -> str:
    return "nchw" if step.number("nchw", False) else "nhwc"


def _spatial(step: Step, shape: list[int]) -> list[int]:
    return shape[2:] if layout(step) == "nchw" else shape[1:3]


def _pair(step: Step, name: str) -> list[int]:
    return [step.number(f"{name}_{side}", 1) for side in ("height", "width")]


def _padding(step: Step, sizes: Sequence[int], taps: Sequence[int]) -> list[int]:
    if not step.has("padding"):
        return [step.number(f"padding_{side}") for side in ("top", "bottom", "left", "right")]
    padding = []
    strides, dilations = _pair(step, "stride"), _pair(step, "dilation")
    for size, count, stride, dilation in zip(sizes, taps, strides, dilations, strict=True):
        reach = (size - 1) // stride * stride + (count - 1) * dilation + 1
        total = max(reach - size, 0) if step.number("padding") == SAME else 0
        padding += [total // 2, total - total // 2]
    return padding


def _bias(step: Step) -> Value | None:
    """Whatever a quantized layer's bias declares, its scale is the input's times the filter's."""
    data, weights = step.operand("input").type, step.operand("filter").type
    if step.real_type("input") != step.real_type("filter") or (
        is_quantized(weights) and not is_quantized(data)
    ):
        raise step.lacks("on mixed types")
    if not step.has("bias"):
        return None
    if not is_quantized(data):
        return step.real("bias")
    bias = step.operand("bias")
    scales = np.multiply(data.scale, weights.channels.scales if weights.channels else weights.scale)
    channels = Channels(0, tuple(scales)) if weights.channels else None
    scaled = replace(bias.type, scale=float(scales.flat[0]), zero_point=0, channels=channels)
    factors = scale_and_zero_point(replace(bias, type=scaled))
    return call("dequantizeLinear", step.stored("bias"), *factors)


def _layer(step: Step, method: str, **options: Any) -> Value:
    options |= {"strides": _pair(step, "stride"), "inputLayout": layout(step), "bias": _bias(step)}
    y = call(method, step.real("input"), step.real("filter"), **options)
    return activate(y, step.number("activation"))


@translates("CONV_2D", "DEPTHWISE_CONV_2D", "GROUPED_CONV_2D")
def _convolution(step: Step) -> Value:
    shape, taps = step.shape("input"), step.shape("filter")
    is_depthwise = step.name == "DEPTHWISE_CONV_2D"
    channels = shape[layout(step).index("c")]
    return _layer(
        step,
        "conv2d",
        padding=_padding(step, _spatial(step, shape), taps[1:3]),
        dilations=_pair(step, "dilation"),
        groups=channels if is_depthwise else channels // taps[3],
        filterLayout="ihwo" if is_depthwise else "ohwi",
    )


@translates("TRANSPOSE_CONV_2D")
def _transposed_convolution(step: Step) -> Value:
    sizes, taps = _spatial(step, step.output_shape), step.shape("filter")[1:3]
    padding = _padding(step, sizes, taps)
    given = _spatial(step, step.shape("input"))
    for axis, stride in enumerate(_pair(step, "stride")):
        least = (given[axis] - 1) * stride + taps[axis] - sum(padding[2 * axis : 2 * axis + 2])
        if not least <= sizes[axis] < least + stride:
            raise step.lacks("to a size that its strides do not give")
    return _layer(step, "convTranspose2d", padding=padding, outputSizes=sizes, filterLayout="ohwi")


@translates("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")
def _pool(step: Step) -> Value:
    x, taps = step.real(), _pair(step, "filter")
    padding = _padding(step, _spatial(step, step.shape()), taps)
    options = {
        "windowDimensions": taps,
        "padding": padding,
        "strides": _pair(step, "stride"),
        "layout": layout(step),
    }
    if step.name != "L2_POOL_2D":
        y = call("maxPool2d" if step.name == "MAX_POOL_2D" else "averagePool2d", x, **options)
    elif any(padding):  # NNAPI takes the mean of the squares, and WebNN their sum.
        y = call("sqrt", call("averagePool2d", call("mul", x, x), **options))
    else:
        y = call("div", call("l2Pool2d", x, **options), step.scalar(math.sqrt(math.prod(taps))))
    return activate(y, step.number("activation"))


@translates("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR")
def _resize(step: Step) -> Value:
    given, sizes = _spatial(step, step.shape()), _spatial(step, step.output_shape)
    is_linear = step.name == "RESIZE_BILINEAR"
    is_centred = step.number("half_pixel_centers", False)
    pairs = list(zip(given, sizes, strict=True))
    # Repeating each pixel a whole number of times is the same from a corner as from the centre.
    repeats = not is_linear and all(new % old == 0 for old, new in pairs)
    if step.number("align_corners", False) or not (is_centred or repeats):
        raise step.lacks("without half-pixel centres")
    if not is_linear and any(
        (2 * at + 1) * old % (2 * new) == 0 for old, new in pairs for at in range(new)
    ):
        raise step.lacks("halfway between two pixels, where it takes the later")
    axes = _spatial(step, [0, 1, 2, 3])
    mode = "linear" if is_linear else "nearest-neighbor"
    return call("resample2d", step.real(), mode=mode, sizes=sizes, axes=axes)


@translates("FULLY_CONNECTED")
def _fully_connected(step: Step) -> Value:
    rows, depth = step.real("input"), step.shape("filter")[1]
    if step.shape("input")[1:] != [depth]:
        rows = call("reshape", rows, [math.prod(step.shape("input")) // depth, depth])
    y = call("gemm", rows, step.real("filter"), c=_bias(step), bTranspose=True)
    return activate(y, step.number("activation"))


@translates("BATCH_MATMUL")
def _batch_matmul(step: Step) -> Value:
    def factor(name: str) -> Value:
        if not step.number(f"transpose_{name}", False):
            return step.real(name)
        *batch, rows, columns = range(len(step.shape(name)))
        return call("transpose", step.real(name), permutation=[*batch, columns, rows])

    if len({each.type.name for each in (step.operand("a"), step.operand("b"), *step.outputs)}) > 1:
        raise step.lacks("on mixed types")
    return call("matmul", factor("a"), factor("b"))
