"""Examples: a model's inputs and expected outputs, with the variations to derive from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Any

from ..cases import Tolerance
from ..errors import SpecError, unknown
from ..operand_types import Array
from .lifetimes import ParameterAsInputConverter
from .model import Model, checked_version, listed
from .operands import Operand
from .parsing import parse_values
from .recording import current, spec_line
from .variations import (
    ACTIVATIONS,
    LAYOUT_ORDERS,
    WHOLESALE_TYPES,
    ActivationConverter,
    AxisConverter,
    Bfloat16ModeConverter,
    DataLayoutConverter,
    DataTypeConverter,
    DefaultVariation,
    ModelVariation,
    RelaxedModeConverter,
)

Feed = dict[Operand | str, Array]
BFLOAT16_WORDS = ("bf16", "bfloat16")


class Example:
    def __init__(self, *feeds: Any, model: Model | None = None, name: str | None = None) -> None:
        recording = current.get()
        model = model or recording.latest_model
        if not isinstance(model, Model):
            raise SpecError("an Example needs a Model: make one first, or pass model=")
        if not feeds:
            raise SpecError("an Example needs a dictionary of inputs and outputs")
        self.model = model
        self.name = name
        self.line = spec_line()
        self.feeds = [_read_feed(feed) for feed in feeds]
        self.groups: list[list[ModelVariation]] = []
        self.varies_lifetimes = True
        self.expects_failure = False
        self.is_exact = False
        self.multinomial_tolerance = 0.0
        self.tolerance: Tolerance | None = None
        recording.examples.append(self)

    @staticmethod
    def SetVersion(version: str, *names: str) -> None:
        current.get().versions.update(dict.fromkeys(names, (checked_version(version), spec_line())))

    def DisableLifeTimeVariation(self) -> Example:
        self.varies_lifetimes = False
        return self

    def DisableDynamicOutputShapeVariation(self) -> Example:
        """Accepted for older specs: that variation is never implicit here."""
        return self

    def ExpectFailure(self) -> Example:
        self.expects_failure = True
        return self

    def ExpectExactIntegers(self) -> Example:
        """Takes away the error of 1 that integer and quantized outputs are otherwise allowed."""
        self.is_exact = True
        return self

    def WithTolerance(self, absolute: float, relative: float = 0.0) -> Example:
        """Replaces the tolerance of floating-point and quantized outputs."""
        if not (0 <= absolute < math.inf and 0 <= relative < math.inf):
            raise SpecError(
                f"a tolerance is finite and not negative, unlike {absolute}, {relative}"
            )
        self.tolerance = Tolerance(float(absolute), float(relative))
        return self

    def WithMultinomialDistributionTolerance(self, tolerance: float) -> Example:
        if not 0 < tolerance <= 1:
            raise SpecError(f"a tolerance for frequencies lies in (0, 1], unlike {tolerance}")
        self.multinomial_tolerance = float(tolerance)
        return self

    def AddVariations(
        self, *variations: Any, includeDefault: bool = True, defaultName: str | None = None
    ) -> Example:
        group: list[ModelVariation] = [DefaultVariation(defaultName)] if includeDefault else []
        group += [_as_variation(each) for each in variations]
        if not group:
            raise SpecError("a group with no variation and no default would leave no case")
        self.groups.append(group)
        return self

    def AddRelaxed(self, isRelaxed: bool = True, **options: Any) -> Example:
        return self.AddVariations(RelaxedModeConverter(isRelaxed), **options)

    def AddNchw(self, *operands: Any, defaultName: str = "nhwc", **options: Any) -> Example:
        return self.AddVariations(("nchw", listed(operands)), defaultName=defaultName, **options)

    def AddInput(self, *operands: Any, **options: Any) -> Example:
        return self.AddVariations(("as_input", listed(operands)), **options)

    def AddRelu(self, *operands: Any, **options: Any) -> Example:
        return self.AddVariations(("relu", listed(operands)), **options)

    def AddAllActivations(self, *operands: Any) -> Example:
        variations = [(name, listed(operands)) for name in ACTIVATIONS]
        return self.AddVariations(*variations, includeDefault=False)

    def AddAxis(self, axis: Any, *operands: Any, **options: Any) -> Example:
        targets = [axis] if isinstance(axis, int) else axis
        return self._add_axes(operands, [(target, ()) for target in targets], **options)

    def AddAllPositiveAxis(self, *operands: Any) -> Example:
        _, rank = _axis_and_rank(operands)
        return self.AddAxis(range(rank), *operands, includeDefault=False)

    def AddAllAxis(self, *operands: Any) -> Example:
        _, rank = _axis_and_rank(operands)
        return self.AddAxis(range(-rank, rank), *operands, includeDefault=False)

    def AddDims(self, dims: Any, *operands: Any, **options: Any) -> Example:
        axis, rank = _axis_and_rank(operands)
        others = [each for each in range(rank) if each != axis]
        ranks = [dims] if isinstance(dims, int) else list(dims)
        if not all(1 <= each <= rank for each in ranks):
            raise SpecError(f"a tensor of rank {rank} cannot be cut down to the ranks {ranks}")
        return self._add_axes(operands, [(axis, others[: rank - n]) for n in ranks], **options)

    def AddAllDims(self, *operands: Any) -> Example:
        _, rank = _axis_and_rank(operands)
        return self.AddDims(range(rank, 0, -1), *operands, includeDefault=False)

    def AddAllDimsAndPositiveAxis(self, *operands: Any) -> Example:
        _, rank = _axis_and_rank(operands)
        moves = [(axis, range(cut)) for cut in range(rank) for axis in range(cut, rank)]
        return self._add_axes(operands, moves, includeDefault=False)

    def AddAllDimsAndAxis(self, *operands: Any) -> Example:
        _, rank = _axis_and_rank(operands)
        moves = [
            (target, range(cut))
            for cut in range(rank)
            for axis in range(cut, rank)
            for target in (axis, axis - rank)
        ]
        return self._add_axes(operands, moves, includeDefault=False)

    def _add_axes(
        self, operands: tuple[Any, ...], moves: Iterable[tuple[int, Iterable[int]]], **options: Any
    ) -> Example:
        origin, rank = _axis_and_rank(operands)
        converters = [
            AxisConverter(origin, target, rank, dropped).Identify(*operands)
            for target, dropped in moves
        ]
        return self.AddVariations(*converters, **options)


def _axis_and_rank(operands: tuple[Any, ...]) -> tuple[int, int]:
    """The axis that an INT32 among the operands holds, or else the last one."""
    axis, rank = -1, 0
    for operand in listed(operands):
        if not isinstance(operand, Operand):
            raise SpecError(f"expected an operand, not {operand!r}")
        if operand.type.name == "INT32" and operand.values is not None:
            axis = int(operand.values[0])
        rank = rank or len(operand.type.dimensions)
    if not -rank <= axis < rank:
        raise SpecError(f"the axis {axis} is outside a tensor of rank {rank}")
    return axis % rank, rank


def _read_feed(feed: Any) -> Feed:
    """Takes one dictionary, or a pair with the inputs and the outputs."""
    parts = feed if isinstance(feed, tuple | list) else [feed]
    if not all(isinstance(part, Mapping) for part in parts):
        raise SpecError("an example is {operand: values, ...} or a pair of such dictionaries")
    return {
        operand: parse_values([] if values is None else values, getattr(operand, "name", operand))
        for part in parts
        for operand, values in part.items()
    }


def _as_variation(description: Any) -> ModelVariation:
    """Takes a variation, a word such as "relaxed", or a pair such as ("nchw", operands)."""
    if isinstance(description, ModelVariation):
        return description
    word, *operands = description if isinstance(description, tuple | list) else [description]
    word = str(word).lower()
    variation: ModelVariation
    if word == "relaxed":
        variation = RelaxedModeConverter(True)
    elif word in BFLOAT16_WORDS:
        variation = Bfloat16ModeConverter()
    elif word in WHOLESALE_TYPES:
        variation = DataTypeConverter(word)
    elif word in LAYOUT_ORDERS:
        variation = DataLayoutConverter(word)
    elif word in ACTIVATIONS:
        variation = ActivationConverter(word)
    elif word == "as_input":
        variation = ParameterAsInputConverter()
    else:
        words = ["relaxed", *BFLOAT16_WORDS, *WHOLESALE_TYPES, *LAYOUT_ORDERS, *ACTIVATIONS]
        words.append("as_input")
        raise SpecError(f"{unknown('variation', word, words)} (known: {', '.join(words)})")
    return variation.Identify(*operands)
