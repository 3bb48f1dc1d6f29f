"""The state of a graph being built, and the operands that its steps ask for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..answers import graph
from ..answers.operands import (
    BOOL8,
    F16,
    F32,
    FLOATS,
    I32,
    S8,
    S8_CHANNELS,
    S16,
    U8,
    Encoding,
    Operand,
    Operation,
    constant,
    omitted,
)
from ..answers.samples import Samples
from .bounds import Bounds
from .choices import Choices

# Sizes on both sides of every vector width and register tile.
CHANNELS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 80)
_LARGEST_VALUE = 1000
_MOST_ELEMENTS = 30_000
_FREE_SCALE_IF_EXTENDED = ("RELU", "RELU1", "RELU6", "LOGISTIC", "TANH", "SOFTMAX", "MEAN")


class Unsuitable(Exception):
    """The step cannot go on with the operands that it drew, and is left out."""


def require(condition: object) -> None:
    if not condition:
        raise Unsuitable


@dataclass(frozen=True)
class Settings:
    """How a graph is described and compiled."""

    one_thread: bool = True
    low_power: bool = False
    hidden_shapes: bool = False
    extended: bool = False


class Builder:
    """A graph has one main type and one image layout, as real networks do."""

    def __init__(self, choose: Choices, draw: Samples) -> None:
        self.choose, self.draw = choose, draw
        self.type = choose.pick((F32,) * 7 + (F16,) * 3 + (U8,) * 4 + (S8,) * 5 + (S16,))
        self.nchw = choose.chance(0.25)
        self.settings = Settings(
            one_thread=not choose.chance(0.4),
            low_power=choose.chance(0.15),
            hidden_shapes=choose.chance(0.1),
            extended=choose.chance(0.25) or self.type == S16,
        )
        self._input_weight_chance = 0.4 if choose.chance(0.2) else 0
        self.bounds = Bounds()
        self.operands: list[Operand] = []
        self.results: list[Operand] = []
        self.exposed: list[Operand] = []

    @property
    def is_float(self) -> bool:
        return self.type in FLOATS

    def attempt(self, step: Callable[["Builder"], object]) -> None:
        lists = self.operands, self.results, self.exposed
        lengths = [len(each) for each in lists]
        try:
            with np.errstate(all="ignore"):
                step(self)
        except Unsuitable:
            for each, length in zip(lists, lengths, strict=True):
                del each[length:]

    def finish(self) -> graph.Graph:
        """The outputs are the results that nothing reads, and some that are read as well."""
        read = {operand for result in self.results for operand in _producer(result).inputs}
        outputs = [each for each in self.results if each not in read or each in self.exposed]
        return graph.Graph.leading_to(outputs)

    def apply_all(self, name: str, *values: Any, **options: Any) -> list[Operand]:
        return self.keep(graph.apply_all(name, *values, **options))

    def apply(self, name: str, *values: Any, to: graph.Wanted = None) -> Operand:
        if name in _FREE_SCALE_IF_EXTENDED and not self.is_float and self.extends(0.5):
            to = values[0].type
        return self.apply_all(name, *values, to=[to])[0]

    def extends(self, probability: float) -> bool:
        """Whether to use a form that NNAPI lacks, as imported models do."""
        return self.settings.extended and self.choose.chance(probability)

    def keep(self, outputs: list[Operand]) -> list[Operand]:
        """Adds the operation that produced these."""
        for output in outputs:
            require(output.real.size and np.abs(output.real).max() < _LARGEST_VALUE)
        self.bounds.add(_producer(outputs[0]))
        self.results += outputs
        self.operands += filter(self._is_reusable, outputs)
        self.exposed += [output for output in outputs if self.choose.chance(0.05)]
        return outputs

    def _is_reusable(self, operand: Operand) -> bool:
        """Building on a tensor that is large or only roughly known would cost much, test little."""
        if operand.real.size > _MOST_ELEMENTS:
            return False
        if operand.type not in FLOATS:
            return not np.any(self.bounds[operand])
        is_tight = np.max(self.bounds[operand]) <= 0.01 * np.abs(operand.real).max()
        return bool(is_tight) and operand not in self.bounds.untracked

    def fresh(self, shape: Sequence[int], kind: Encoding | str | None = None) -> Operand:
        x = self.draw.tensor(kind or self.type, shape, -3, 4)
        if x.real.size <= _MOST_ELEMENTS:
            self.operands.append(x)
        return x

    def existing(self, suits: Callable[[Operand], object], type_: str = "") -> Operand | None:
        """Mostly the newest one that suits, so that chains form; older ones make branches."""
        found = [x for x in self.operands if x.type == (type_ or self.type) and suits(x)]
        if not found or self.choose.chance(0.04):
            return None
        return self.choose.pick(found[::-1]) if self.choose.chance(0.25) else found[-1]

    def channels(self, most: int = 80) -> int:
        return self.choose.pick([count for count in CHANNELS if count <= max(most, 1)])

    def shape(self, rank: int) -> list[int]:
        return [self.choose.between(1, 7) for _ in range(rank - 1)] + [self.channels()]

    def tensor(self, least_rank: int = 1, most_rank: int = 4, type_: str = "") -> Operand:
        x = self.existing(lambda x: least_rank <= len(x.shape) <= most_rank, type_)
        return x or self.fresh(self.shape(self.choose.between(least_rank, most_rank)), type_)

    def any_tensor(self, least_rank: int = 1, most_rank: int = 4) -> Operand:
        """For operations that take integers too."""
        return self.tensor(least_rank, most_rank, I32 if self.choose.chance(0.1) else "")

    def in_layout(self, batches: Any, height: Any, width: Any, depth: Any) -> list[Any]:
        return [batches, depth, height, width] if self.nchw else [batches, height, width, depth]

    def nhwc(self, x: Operand) -> list[int]:
        return [x.shape[axis] for axis in ((0, 2, 3, 1) if self.nchw else range(4))]

    def fresh_image(self, least_size: int, most_size: int, depth: int) -> Operand:
        sizes = [self.choose.between(least_size, most_size) for _ in range(2)]
        batches = self.choose.between(2, 3) if self.choose.chance(0.25) else 1
        return self.fresh(self.in_layout(batches, sizes[0], sizes[1], depth))

    def image(self) -> Operand:
        x = self.existing(lambda x: len(x.shape) == 4)
        return x or self.fresh_image(1, 14, self.channels())

    def partner(self, x: Operand, broadcast: bool = True) -> Operand:
        """A second operand for an elementwise operation on `x`."""
        if not self.choose.chance(0.5):
            other = self.existing(lambda other: other.shape == x.shape and other is not x, x.type)
            return other or (x if self.choose.chance(0.2) else self.fresh(x.shape, x.type))
        shape = list(x.shape)
        if broadcast:
            shape = [1 if self.choose.chance(0.5) else size for size in shape]
            shape = shape[self.choose.between(0, len(shape) - 1) :]
        is_constant = x.type != BOOL8 and not self.choose.chance(0.3)
        return self.draw.tensor(x.type, shape).as_constant(is_constant)

    def parameter(self, values: Any) -> Operand:
        """A shape, an axis list or the like, which now and then arrives as an input."""
        return constant(I32, values).as_constant(not self.choose.chance(0.05))

    def activation(self) -> int:
        """Mostly none, since a clamp keeps what follows from being fused."""
        return self.choose.pick((1, 1, 3, 3, 2)) if self.choose.chance(0.35) else 0

    def axis(self, x: Operand) -> int:
        axis = len(x.shape) - self.choose.between(1, len(x.shape))
        return axis - len(x.shape) if self.choose.chance(0.3) else axis

    def weights(self, x: Operand, shape: Sequence[int], axis: int | None = 0) -> list[Operand]:
        """A filter and its bias. Without an `axis`, scales per channel are an extension."""
        may_vary = not self.is_float and (axis is not None or self.settings.extended)
        kind = S8_CHANNELS if may_vary and self.choose.chance(0.5) else x.type
        weights = self.draw.filter(kind, shape, axis or 0)
        if kind == S8 and self.choose.chance(0.5):
            symmetric = Encoding(S8, math.ldexp(np.abs(weights.real).max() + 1e-6, -7))
            weights = constant(symmetric, weights.real)
        operands = [weights, self.draw.bias(x, weights, axis or 0)]
        as_inputs = self._input_weight_chance
        operands = [each.as_constant(not self.choose.chance(as_inputs)) for each in operands]
        if self.type == F32 and self.choose.chance(0.06):
            operands[0] = self._expanded(weights)
        return [operands[0], omitted(operands[1].type)] if self.extends(0.3) else operands

    def _expanded(self, weights: Operand) -> Operand:
        """Weights as converters store them in small files: FP16 or 8 bits, widened by the graph."""
        if self.choose.chance(0.5):
            return self.keep([graph.cast(constant(F16, weights.real), Encoding(F32))])[0]
        return self.apply("DEQUANTIZE", self.draw.filter(S8_CHANNELS, weights.shape))


def _producer(result: Operand) -> Operation:
    assert result.producer
    return result.producer
