"""Resizing."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from .operands import Array
from .table import ANSWERS
from .windows import from_nhwc, to_nhwc


def _step(old: int, new: int, align_corners: bool) -> float:
    return (old - 1) / (new - 1) if align_corners and new > 1 else old / new


def interpolation(positions: Array, size: int) -> Array:
    """The matrix that samples `size` pixels linearly at these positions, repeating the edges."""
    distances = np.abs(np.clip(positions, 0, size - 1)[..., None] - np.arange(size))
    return np.asarray(np.maximum(0, 1 - distances))


def _linear(old: int, new: int, align_corners: bool, half_pixel: bool) -> Array:
    shift = 0.5 if half_pixel else 0
    positions = (np.arange(new) + shift) * _step(old, new, align_corners) - shift
    return interpolation(positions, old)


def _nearest(old: int, new: int, align_corners: bool, half_pixel: bool) -> Array:
    """The specification leaves a position between two pixels open. Models are trained with FP32
    positions, which fall to one side or the other."""
    centres = np.arange(new, dtype=np.float32) + np.float32(0.5 * half_pixel)
    positions = centres * np.float32(_step(old, new, align_corners))
    nearest = np.floor(positions.astype(np.float64) + 0.5 * align_corners).astype(int)
    return np.asarray(np.eye(old)[np.minimum(nearest, old - 1)])


def _resize(
    sampling: Callable[[int, int, bool, bool], Array],
    x: Array,
    width: float,
    height: float,
    nchw: bool = False,
    align_corners: bool = False,
    half_pixel: bool = False,
) -> Array:
    x = to_nhwc(x, nchw)
    for axis, wanted in ((1, height), (2, width)):
        old = x.shape[axis]
        new = wanted if isinstance(wanted, int) else math.floor(old * wanted)
        matrix = sampling(old, new, align_corners, half_pixel)
        x = np.moveaxis(np.tensordot(matrix, x, (1, axis)), 0, axis)
    return from_nhwc(x, nchw)


ANSWERS.update(
    RESIZE_BILINEAR=partial(_resize, _linear), RESIZE_NEAREST_NEIGHBOR=partial(_resize, _nearest)
)
