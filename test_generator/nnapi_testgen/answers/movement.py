"""Operations that move, repeat or drop elements."""

from typing import Any

import numpy as np

from .operands import Array
from .table import ANSWERS, answer
from .windows import from_nhwc, to_nhwc

ANSWERS.update(
    RESHAPE=lambda x, shape: x.reshape(shape),
    SQUEEZE=lambda x, axes=None: x.squeeze(None if axes is None else tuple(axes)),
    EXPAND_DIMS=np.expand_dims,
    TRANSPOSE=np.transpose,
    CONCATENATION=lambda *inputs: np.concatenate(inputs[:-1], inputs[-1]),
    PACK=lambda axis, *inputs: np.stack(inputs, axis),
    SPLIT=lambda x, axis, count: np.split(x, count, axis),
    TILE=np.tile,
    REVERSE=lambda x, axes: np.flip(x, tuple(axes)),
    PAD=np.pad,
    PAD_V2=lambda x, paddings, value: np.pad(x, paddings, constant_values=value),
    MIRROR_PAD=lambda x, paddings, mode: np.pad(x, paddings, "symmetric" if mode else "reflect"),
    GATHER=lambda x, axis, indexes: np.take(x, indexes, axis),
    GATHER_ND=lambda x, indexes: x[tuple(np.moveaxis(indexes, -1, 0))],
    BROADCAST_TO=lambda x, shape: np.broadcast_to(x, tuple(shape)),
    FILL=np.full,
    RANK=np.ndim,
    SHAPE=lambda x: np.array(x.shape),
    SLICE=lambda x, begin, size: x[
        tuple(slice(b, None if n == -1 else b + n) for b, n in zip(begin, size, strict=True))
    ],
)


@answer
def strided_slice(
    x: Array, begin: Array, end: Array, strides: Array, begin_mask: int, end_mask: int, shrink: int
) -> Array:
    def along(axis: int) -> Any:
        first = None if begin_mask >> axis & 1 else begin[axis]
        last = None if end_mask >> axis & 1 else end[axis]
        return slice(first, last, strides[axis])

    axes = range(x.ndim)
    shrunk = tuple(axis for axis in axes if shrink >> axis & 1)
    return np.asarray(x[tuple(map(along, axes))].squeeze(shrunk))


@answer
def channel_shuffle(x: Array, groups: int, axis: int) -> Array:
    return np.take(x, np.arange(x.shape[axis]).reshape(groups, -1).T.ravel(), axis)


def _deal(x: Array, rows: int, columns: int) -> list[Array]:
    """Views of the NHWC pixels that have each position within a block."""
    return [x[:, i::rows, j::columns] for i, j in np.ndindex(rows, columns)]


def _interleave(x: Array, axis: int, rows: int, columns: int) -> Array:
    parts = np.split(x, rows * columns, axis)
    y = np.empty(np.multiply(parts[0].shape, (1, rows, columns, 1)), x.dtype)
    for view, part in zip(_deal(y, rows, columns), parts, strict=True):
        view[...] = part
    return y


@answer
def space_to_depth(x: Array, block: int, nchw: bool = False) -> Array:
    return from_nhwc(np.concatenate(_deal(to_nhwc(x, nchw), block, block), 3), nchw)


@answer
def depth_to_space(x: Array, block: int, nchw: bool = False) -> Array:
    return from_nhwc(_interleave(to_nhwc(x, nchw), 3, block, block), nchw)


@answer
def space_to_batch_nd(x: Array, block: Array, paddings: Array, nchw: bool = False) -> Array:
    padded = np.pad(to_nhwc(x, nchw), [(0, 0), *paddings, (0, 0)])
    return from_nhwc(np.concatenate(_deal(padded, *block)), nchw)


@answer
def batch_to_space_nd(x: Array, block: Array, nchw: bool = False) -> Array:
    return from_nhwc(_interleave(to_nhwc(x, nchw), 0, *block), nchw)
