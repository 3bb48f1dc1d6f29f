"""Reductions, and the normalizations that are built on them."""

from __future__ import annotations

import math

import numpy as np

from .calls import Step, Value, call, constant, data_type, translates
from .windows import layout

METHODS = {
    "MEAN": "reduceMean",
    "REDUCE_SUM": "reduceSum",
    "REDUCE_PROD": "reduceProduct",
    "REDUCE_MAX": "reduceMax",
    "REDUCE_MIN": "reduceMin",
    "REDUCE_ANY": "reduceMax",
    "REDUCE_ALL": "reduceMin",
}


def _without_axes(step: Step, y: Value, count: int) -> Value:
    """Where no axis is left, NNAPI gives a list of one."""
    return call("reshape", y, step.output_shape) if count == len(step.shape()) else y


@translates(*METHODS)
def _reduce(step: Step) -> Value:
    axes = sorted({axis % len(step.shape()) for axis in step.numbers("axes")})
    keeps = step.number("keep_dims") > 0
    y = call(METHODS[step.name], step.real(), axes=axes, keepDimensions=keeps)
    return _without_axes(step, y, 0 if keeps else len(axes))


@translates("ARGMAX", "ARGMIN")
def _find_extreme(step: Step) -> Value:
    axis, values = step.axis(), step.operand(0).values
    if values.size:
        lines = values.reshape(step.shape())
        extremes = (np.max if step.name == "ARGMAX" else np.min)(lines, axis, keepdims=True)
        if ((lines == extremes).sum(axis) != 1).any():
            raise step.lacks("with ties, of which WebNN may take any")
    method = "argMax" if step.name == "ARGMAX" else "argMin"
    y = call(method, step.real(), axis, outputDataType=data_type(step.outputs[0].type))
    return _without_axes(step, y, 1)


@translates("CUMSUM")
def _cumulative_sum(step: Step) -> Value:
    exclusive, backward = (bool(step.number(name, False)) for name in ("exclusive", "reverse"))
    return call("cumulativeSum", step.real(), step.axis(), exclusive=exclusive, reversed=backward)


@translates("SOFTMAX", "LOG_SOFTMAX")
def _softmax(step: Step) -> Value:
    x, axis, beta = step.real(), step.axis(otherwise=-1), step.number("beta")
    if step.name == "SOFTMAX" and beta == 1:
        return call("softmax", x, axis)
    # With the largest taken out first, no product with beta overflows or loses its low bits.
    x = call("sub", x, call("reduceMax", x, axes=[axis], keepDimensions=True))
    x = x if beta == 1 else call("mul", x, step.scalar(beta))
    if step.name == "SOFTMAX":
        return call("softmax", x, axis)
    return call("sub", x, call("reduceLogSumExp", x, axes=[axis], keepDimensions=True))


@translates("L2_NORMALIZATION")
def _l2_normalization(step: Step) -> Value:
    x = step.real()
    length = call("reduceL2", x, axes=[step.axis(otherwise=-1)], keepDimensions=True)
    if step.has("epsilon"):
        return call("div", x, call("max", length, step.scalar(step.number("epsilon"))))
    is_zero = call("equal", length, step.scalar(0))
    return call("div", x, call("where", is_zero, step.scalar(1), length))


@translates("LOCAL_RESPONSE_NORMALIZATION")
def _local_response_normalization(step: Step) -> Value:
    shape, axis = step.shape(), step.axis(otherwise=-1)
    radius = min(step.number("radius"), shape[axis] - 1)
    lines = [1, math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])]
    x = step.real()
    lengths = call(
        "l2Pool2d",
        call("reshape", x, lines),
        windowDimensions=[2 * radius + 1, 1],
        padding=[radius, radius, 0, 0],
    )
    squares = call("reshape", call("mul", lengths, lengths), shape)
    base = call("linear", squares, alpha=step.number("alpha"), beta=step.number("bias"))
    return call("div", x, call("pow", base, step.scalar(step.number("beta"))))


@translates("INSTANCE_NORMALIZATION")
def _instance_normalization(step: Step) -> Value:
    channels = step.shape()[layout(step).index("c")]
    scale, bias = (
        constant(np.full(channels, step.number(name), step.real_type()))
        for name in ("gamma", "beta")
    )
    options = {"epsilon": step.number("epsilon"), "layout": layout(step)}
    return call("instanceNormalization", step.real(), scale=scale, bias=bias, **options)


@translates("LAYER_NORMALIZATION")
def _layer_normalization(step: Step) -> Value:
    axes = sorted({axis % len(step.shape()) for axis in step.numbers("axes")})
    y = call("layerNormalization", step.real(), axes=axes, epsilon=step.number("epsilon"))
    for name, method in (("gamma", "mul"), ("beta", "add")):
        if step.has(name) and step.real_type(name) != step.real_type():
            raise step.lacks("on mixed types")
        y = call(method, y, step.real(name)) if step.has(name) else y
    return y
