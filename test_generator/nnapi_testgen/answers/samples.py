"""Seeded random operands."""

import math
from collections.abc import Sequence

import numpy as np

from .operands import (
    BF16,
    BOOL8,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    PER_CHANNEL,
    S16,
    Encoding,
    Operand,
    covering,
    tensor,
)


class Samples:
    def __init__(self, *seed: int) -> None:
        self.random = np.random.default_rng(seed)

    def tensor(
        self, kind: Encoding | str, shape: Sequence[int], low: float = -2, high: float = 2
    ) -> Operand:
        """Uniform in [low, high]. A type's name gets a scale and zero point of its own each time,
        and integers are spread over twenty times the range. Unsigned and BF16 values lose their
        signs, so that BF16's bits are in the order of its values."""
        values = self.random.uniform(low, high, shape)
        encoding = kind if isinstance(kind, Encoding) else self._encoding(kind, low, high)
        if encoding.type == BOOL8:
            return tensor(encoding, values > (low + high) / 2)
        if encoding.type == BF16:
            return tensor(encoding, np.abs(values).astype(np.float32).view(np.uint32) >> 16)
        if encoding.type in INTEGERS and not encoding.scale:
            return tensor(
                encoding, np.rint(20 * (abs(values) if "UINT" in encoding.type else values))
            )
        return tensor(encoding, values)

    def _encoding(self, type_: str, low: float, high: float) -> Encoding:
        below, above = self.random.uniform(1, 1.4, 2)
        return covering(type_, low * below, high * above)

    def indexes(self, shape: Sequence[int], end: int) -> Operand:
        return tensor(I32, self.random.integers(0, end, shape))

    def distinct(self, encoding: Encoding, shape: Sequence[int], step: float) -> Operand:
        """The multiples of `step` from `step` up, shuffled."""
        order = self.random.permutation(math.prod(shape)).reshape(shape)
        return tensor(encoding, (order + 1) * step)

    def filter(self, type_: str, shape: Sequence[int], axis: int = 0) -> Operand:
        """Constant weights that keep a signal's size, with output channels along `axis`."""
        reach = math.sqrt(3 * shape[axis] / math.prod(shape))
        if type_ not in PER_CHANNEL:
            return self.tensor(type_, shape, -reach, reach).as_constant()
        reaches = reach * self.random.uniform(0.5, 1.5, shape[axis])
        channels = [self._encoding(type_, -each, each) for each in reaches]
        scales = [channel.scale for channel in channels]
        encoding = Encoding(type_, scales, tuple(each.zero_point for each in channels), axis)
        values = self.random.uniform(-1, 1, shape).swapaxes(axis, -1) * reaches
        return tensor(encoding, values.swapaxes(axis, -1)).as_constant()

    def bias(self, x: Operand, weights: Operand, axis: int = 0) -> Operand:
        """The constant bias that goes with this input and filter."""
        values = self.random.uniform(-1, 1, weights.shape[axis])
        if x.type in FLOATS:
            return tensor(x.type, values).as_constant()
        type_ = I64 if x.type == S16 else I32
        scale = np.multiply(x.encoding.scale, weights.encoding.scale)
        stored = np.clip(np.rint(values / scale), -(2**40), 2**40)
        if type_ == I32:
            stored = np.clip(stored, -(2**28), 2**28)
        # A per-channel bias declares no scale, though it has one.
        declared = Encoding(type_, 0 if weights.type in PER_CHANNEL else scale)
        return Operand(declared, tensor(type_, stored).stored, stored * scale, constant=True)
