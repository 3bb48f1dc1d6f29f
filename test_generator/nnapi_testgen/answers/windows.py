"""Convolutions, pooling and matrix products."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .elementwise import activate
from .operands import Array
from .table import answer

SAME, VALID = 1, 2
Pair = Sequence[int]


def to_nhwc(x: Array, nchw: bool) -> Array:
    return x.transpose(0, 2, 3, 1) if nchw else x


def from_nhwc(x: Array, nchw: bool) -> Array:
    return x.transpose(0, 3, 1, 2) if nchw else x


class Window:
    """Reads the parameters that all sliding windows share. Pairs are (height, width)."""

    def __init__(self, parameters: Sequence[Any], own_count: int) -> None:
        """`own_count` integers of the operation's own stand between strides and activation."""
        layout = next((i for i, p in enumerate(parameters) if isinstance(p, bool)), len(parameters))
        *padding, stride_x, stride_y = parameters[: layout - own_count - 1]
        self.padding = padding
        self.strides = (stride_y, stride_x)
        self.own = parameters[layout - own_count - 1 : layout - 1]
        self.activation = parameters[layout - 1]
        self.nchw = any(parameters[layout : layout + 1])
        self.dilations = tuple(reversed(parameters[layout + 1 :])) or (1, 1)

    def margins(self, sizes: Pair, spans: Pair) -> list[tuple[int, int]]:
        if len(self.padding) == 4:
            left, right, top, bottom = self.padding
            return [(top, bottom), (left, right)]
        totals = [
            max(0, (size - 1) // stride * stride + span - size) if self.padding == [SAME] else 0
            for size, span, stride in zip(sizes, spans, self.strides, strict=True)
        ]
        return [(total // 2, total - total // 2) for total in totals]

    def patches(self, x: Array, taps: Pair) -> Array:
        """A view of what each window meets in an NHWC input: [batch, y, x, depth, *taps]."""
        spans = [(count - 1) * step + 1 for count, step in zip(taps, self.dilations, strict=True)]
        padded = np.pad(x, [(0, 0), *self.margins(x.shape[1:3], spans), (0, 0)])
        windows: Any = sliding_window_view(padded, spans, axis=(1, 2))
        (stride_y, stride_x), (step_y, step_x) = self.strides, self.dilations
        return np.asarray(windows[:, ::stride_y, ::stride_x, :, ::step_y, ::step_x])

    def finish(self, y: Any, bias: Array | None = None) -> Array:
        return from_nhwc(activate(y if bias is None else y + bias, self.activation), self.nchw)


def _convolve(x: Array, weights: Array, bias: Array | None, window: Window) -> Array:
    """There are as many groups as the filter's depth goes into the input's."""
    x = to_nhwc(x, window.nchw)
    groups, results = x.shape[3] // weights.shape[3], []
    for part, filters in zip(np.split(x, groups, 3), np.split(weights, groups), strict=True):
        patches = window.patches(part, filters.shape[1:3])
        results.append(np.tensordot(patches, filters, ((4, 5, 3), (1, 2, 3))))
    return window.finish(np.concatenate(results, 3), bias)


@answer
def conv_2d(x: Array, weights: Array, bias: Array | None, *parameters: Any) -> Array:
    return _convolve(x, weights, bias, Window(parameters, 0))


@answer
def grouped_conv_2d(x: Array, weights: Array, bias: Array | None, *parameters: Any) -> Array:
    return _convolve(x, weights, bias, Window(parameters, 1))


@answer
def depthwise_conv_2d(x: Array, weights: Array, bias: Array | None, *parameters: Any) -> Array:
    window = Window(parameters, 1)
    x = np.repeat(to_nhwc(x, window.nchw), window.own[0], axis=3)
    patches = window.patches(x, weights.shape[1:3])
    return window.finish(np.einsum("nyxcij,ijc->nyxc", patches, weights[0]), bias)


@answer
def transpose_conv_2d(x: Array, weights: Array, bias: Array | None, *parameters: Any) -> Array:
    """Each input pixel adds a copy of the filter to a canvas, whose margins are then cut off."""
    shape_given = isinstance(parameters[0], np.ndarray)
    window = Window(parameters[1:] if shape_given else parameters, 0)
    x = to_nhwc(x, window.nchw)
    taps, (stride_y, stride_x) = weights.shape[1:3], window.strides
    rows, columns = (x.shape[1] - 1) * stride_y + 1, (x.shape[2] - 1) * stride_x + 1
    if shape_given:
        height, width = parameters[0][2:] if window.nchw else parameters[0][1:3]
        (top, _), (left, _) = window.margins((height, width), taps)
    else:
        left, right, top, bottom = window.padding
        height, width = rows + taps[0] - 1 - top - bottom, columns + taps[1] - 1 - left - right
    canvas_size = max(rows + taps[0], top + height), max(columns + taps[1], left + width)
    canvas = np.zeros((len(x), *canvas_size, len(weights)))
    for i, j in np.ndindex(*taps):
        canvas[:, i : i + rows : stride_y, j : j + columns : stride_x] += x @ weights[:, i, j].T
    return window.finish(canvas[:, top : top + height, left : left + width], bias)


def _pool(x: Array, parameters: Sequence[Any], combine: Callable[[Array, Array], Any]) -> Array:
    """Padding takes no part in a pool, so `combine` also gets which elements are the input's."""
    window = Window(parameters, 2)
    x = to_nhwc(x, window.nchw)
    met, inside = (window.patches(each, window.own[::-1]) for each in (x, np.ones_like(x)))
    return window.finish(combine(met, inside > 0))


@answer
def average_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, lambda met, inside: met.mean((4, 5), where=inside))


@answer
def l2_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, lambda met, inside: np.sqrt((met**2).mean((4, 5), where=inside)))


@answer
def max_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, lambda met, inside: met.max((4, 5), where=inside, initial=-np.inf))


@answer
def fully_connected(x: Array, weights: Array, bias: Array | None, activation: int) -> Array:
    products = x.reshape(-1, weights.shape[1]) @ weights.T
    return activate(products if bias is None else products + bias, activation)


@answer
def batch_matmul(a: Array, b: Array, adjoint_a: bool = False, adjoint_b: bool = False) -> Array:
    return (a.swapaxes(-1, -2) if adjoint_a else a) @ (b.swapaxes(-1, -2) if adjoint_b else b)
