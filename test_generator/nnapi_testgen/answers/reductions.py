"""Reductions, and the normalizations that are built on them."""

from functools import partial
from typing import Any

import numpy as np

from .operands import Array
from .table import ANSWERS, Answer, answer


def _reduce(function: Answer, x: Array, axes: Array, keep_dims: int) -> Any:
    return function(x, axis=tuple({axis % x.ndim for axis in axes}), keepdims=keep_dims > 0)


ANSWERS.update(
    MEAN=partial(_reduce, np.mean),
    REDUCE_SUM=partial(_reduce, np.sum),
    REDUCE_PROD=partial(_reduce, np.prod),
    REDUCE_MAX=partial(_reduce, np.max),
    REDUCE_MIN=partial(_reduce, np.min),
    REDUCE_ALL=partial(_reduce, np.all),
    REDUCE_ANY=partial(_reduce, np.any),
    ARGMAX=np.argmax,
    ARGMIN=np.argmin,
)


@answer
def topk_v2(x: Array, k: int) -> list[Array]:
    # Reversing a stable sort puts the larger index first among equals, as specified.
    indexes = np.argsort(x, kind="stable")[..., ::-1][..., :k]
    return [np.take_along_axis(x, indexes, -1), indexes]


@answer
def log_softmax(x: Array, beta: float, axis: int) -> Array:
    return np.asarray(x * beta - np.logaddexp.reduce(x * beta, axis, keepdims=True))


@answer
def softmax(x: Array, beta: float, axis: int = -1) -> Array:
    return np.asarray(np.exp(log_softmax(x, beta, axis)))


@answer
def l2_normalization(x: Array, axis: int = -1) -> Array:
    length = np.linalg.norm(x, axis=axis, keepdims=True)
    return np.asarray(x / np.where(length == 0, 1, length))


@answer
def local_response_normalization(
    x: Array, radius: int, bias: float, alpha: float, beta: float, axis: int = -1
) -> Array:
    depths = np.arange(x.shape[axis])
    neighbours = np.abs(depths[:, None] - depths) <= radius
    squares = np.moveaxis(np.tensordot(x**2, neighbours, (axis, 0)), -1, axis)
    return np.asarray(x / (bias + alpha * squares) ** beta)


def standardize(x: Array, axes: tuple[int, ...], epsilon: float) -> Array:
    deviation = np.sqrt(x.var(axes, keepdims=True) + epsilon)
    return np.asarray((x - x.mean(axes, keepdims=True)) / deviation)


@answer
def instance_normalization(
    x: Array, gamma: float, beta: float, epsilon: float, nchw: bool
) -> Array:
    return standardize(x, (2, 3) if nchw else (1, 2), epsilon) * gamma + beta
