"""Calls of MLGraphBuilder as a graph, and what one NNAPI operation offers for making them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..cases import Graph, Lifetime, Operand, Operation
from ..operand_types import Array, OperandType
from ..targets.rules import Unsupported
from ..targets.signatures import is_omitted, named_inputs

NO_FORM = "WebNN has no such form"
# By NumPy's names, which are WebNN's too.
TENSOR_TYPES = {
    name: f"TENSOR_{name.upper()}"
    for name in ("float32", "float16", "int32", "uint32", "int64", "uint64", "int8", "uint8")
}


@dataclass(frozen=True, eq=False)
class Call:
    """An argument is a number, text, another call, a list or dict of those, or an Operand."""

    method: str
    arguments: tuple[Any, ...]
    data: Operand | None = None  # Of an input.


@dataclass(frozen=True, eq=False)
class Part:
    """One result of a method that gives a list."""

    call: Call
    index: int


Value = Call | Part


def call(method: str, /, *arguments: Any, **options: Any) -> Call:
    given = {name: value for name, value in options.items() if value is not None}
    return Call(method, (*arguments, given) if given else arguments)


def data_type(declared: OperandType) -> str:
    if declared.element.name not in TENSOR_TYPES or "OEM" in declared.name:
        raise Unsupported("unsupported operand type", declared.name)
    return declared.element.name


def is_quantized(declared: OperandType) -> bool:
    return "QUANT" in declared.name


def shape_of(operand: Operand) -> list[int]:
    shape = operand.actual_dimensions
    if shape is None or 0 in shape or not (shape or operand.values.size == 1):
        raise Unsupported(NO_FORM, "unknown dimensions, or a size of 0")
    return list(shape)


def constant(values: Array) -> Call:
    declared = OperandType(TENSOR_TYPES[values.dtype.name], values.shape)
    data = Operand("", declared, Lifetime.CONSTANT_COPY, values.tobytes())
    return call("constant", {"dataType": values.dtype.name, "shape": list(values.shape)}, data)


def scale_and_zero_point(operand: Operand) -> tuple[Call, Call]:
    declared, channels = operand.type, operand.type.channels
    axis = channels.axis if channels else None
    shape = [size if each == axis else 1 for each, size in enumerate(shape_of(operand))]
    scales = channels.scales if channels else declared.scale
    zero_points = (channels and channels.zero_points) or declared.zero_point
    return (
        constant(np.resize(np.array(scales, np.float32), shape)),
        constant(np.resize(np.array(zero_points, data_type(declared)), shape)),
    )


class Step:
    """One operation. Its inputs go by their names in the table, or by their positions."""

    def __init__(self, graph: Graph, operation: Operation, stored: Callable[[int], Value]) -> None:
        self.name = operation.name
        self.count = len(operation.inputs)
        self.outputs = graph.pick(operation.outputs)
        self._graph, self._stored = graph, stored
        self._indexes: dict[str | int, int] = dict(enumerate(operation.inputs))
        self._indexes.update(named_inputs(graph, operation).items())

    def lacks(self, what: str) -> Unsupported:
        return Unsupported(NO_FORM, f"{self.name} {what}")

    def has(self, key: str | int) -> bool:
        return key in self._indexes and not is_omitted(self._graph, self._indexes[key], True)

    def operand(self, key: str | int) -> Operand:
        if key not in self._indexes:
            raise self.lacks("with these operands")
        return self._graph.operands[self._indexes[key]]

    def shape(self, key: str | int = 0) -> list[int]:
        return shape_of(self.operand(key))

    @property
    def output_shape(self) -> list[int]:
        return shape_of(self.outputs[0])

    def stored(self, key: str | int = 0) -> Value:
        self.operand(key)
        return self._stored(self._indexes[key])

    def real(self, key: str | int = 0) -> Value:
        """Dequantized if need be."""
        operand, stored = self.operand(key), self.stored(key)
        if not is_quantized(operand.type):
            return stored
        return call("dequantizeLinear", stored, *scale_and_zero_point(operand))

    def real_type(self, key: str | int = 0) -> str:
        declared = self.operand(key).type
        return "float32" if is_quantized(declared) else data_type(declared)

    def scalar(self, number: float) -> Call:
        """A constant to combine with the first input."""
        return constant(np.array(number, self.real_type()))

    def numbers(self, key: str | int) -> list[Any]:
        """WebNN takes parameters as a graph is built, even those that the case gives as inputs."""
        operand = self.operand(key)
        if operand.lifetime in (Lifetime.TEMPORARY_VARIABLE, Lifetime.SUBGRAPH_OUTPUT):
            raise self.lacks("with a computed parameter")
        return list(operand.values.tolist())

    def number(self, key: str | int, otherwise: Any = None) -> Any:
        return self.numbers(key)[0] if otherwise is None or self.has(key) else otherwise

    def axis(self, key: str | int = "axis", otherwise: int | None = None) -> int:
        rank = len(self.shape())
        if not rank:
            raise self.lacks("on rank 0")
        return int(self.number(key, otherwise) % rank)


Translation = Callable[[Step], Value | Sequence[Value | None]]
_Function = TypeVar("_Function", bound=Translation)

# Each gives its outputs' real numbers, with None for one that WebNN does not compute.
TRANSLATIONS: dict[str, Translation] = {}


def translates(*names: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        TRANSLATIONS.update(dict.fromkeys(names, function))
        return function

    return register
