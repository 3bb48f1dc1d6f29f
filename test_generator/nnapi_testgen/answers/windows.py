"""Convolutions, pooling and matrix products."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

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

    def taps(self, x: Array, taps: Pair, fill: float = 0) -> Iterator[tuple[int, int, Array]]:
        """For each filter position, the NHWC input element that it meets in every window."""
        spans = [(count - 1) * step + 1 for count, step in zip(taps, self.dilations, strict=True)]
        (top, bottom), (left, right) = self.margins(x.shape[1:3], spans)
        batches, height, width, depth = x.shape
        padded = np.full((batches, top + height + bottom, left + width + right, depth), float(fill))
        padded[:, top : top + height, left : left + width] = x
        rows, columns = padded.shape[1] - spans[0] + 1, padded.shape[2] - spans[1] + 1
        for i, j in np.ndindex(*taps):
            y0, x0 = i * self.dilations[0], j * self.dilations[1]
            met = padded[:, y0 : y0 + rows : self.strides[0], x0 : x0 + columns : self.strides[1]]
            yield i, j, met

    def finish(self, y: Any, bias: Array | None = None) -> Array:
        return from_nhwc(activate(y if bias is None else y + bias, self.activation), self.nchw)


def _convolve(x: Array, weights: Array, bias: Array | None, window: Window) -> Array:
    """There are as many groups as the filter's depth goes into the input's."""
    x = to_nhwc(x, window.nchw)
    groups, results = x.shape[3] // weights.shape[3], []
    for part, filters in zip(np.split(x, groups, 3), np.split(weights, groups), strict=True):
        patches = np.concatenate([met for _, _, met in window.taps(part, filters.shape[1:3])], 3)
        results.append(np.tensordot(patches, filters.reshape(len(filters), -1), (3, 1)))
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
    products = (met * weights[0, i, j] for i, j, met in window.taps(x, weights.shape[1:3]))
    return window.finish(sum(products), bias)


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


def _pool(x: Array, parameters: Sequence[Any], combine: Callable[[Array], Any]) -> Array:
    """Padding takes no part in a pool, so it is NaN here and `combine` skips NaN."""
    window = Window(parameters, 2)
    taps = window.taps(to_nhwc(x, window.nchw), window.own[::-1], np.nan)
    return window.finish(combine(np.stack([met for _, _, met in taps])))


@answer
def average_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, lambda met: np.nanmean(met, 0))


@answer
def l2_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, lambda met: np.sqrt(np.nanmean(met**2, 0)))


@answer
def max_pool_2d(x: Array, *parameters: Any) -> Array:
    return _pool(x, parameters, np.fmax.reduce)


@answer
def fully_connected(x: Array, weights: Array, bias: Array | None, activation: int) -> Array:
    products = x.reshape(-1, weights.shape[1]) @ weights.T
    return activate(products if bias is None else products + bias, activation)


@answer
def batch_matmul(a: Array, b: Array, adjoint_a: bool = False, adjoint_b: bool = False) -> Array:
    return (a.swapaxes(-1, -2) if adjoint_a else a) @ (b.swapaxes(-1, -2) if adjoint_b else b)
