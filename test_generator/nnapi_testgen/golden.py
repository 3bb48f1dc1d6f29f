"""Reads and writes .nnlayergolden files: a run of tensors, each a count and then its values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cases import Case, Operand
from .errors import GeneratorError, unknown
from .operand_types import Array

Shape = Sequence[int]

# The element types of a count and of a value.
PRECISIONS = {"float32": ("<i4", "<f4"), "float16": ("<i2", "<f2")}


@dataclass(frozen=True)
class Layer:
    weights: list[Array]
    inputs: list[Array]
    outputs: list[Array]


class _Reader:
    def __init__(self, path: Path, precision: str) -> None:
        if precision not in PRECISIONS:
            raise GeneratorError(unknown("precision", precision, PRECISIONS))
        try:
            self.rest = memoryview(path.read_bytes())
        except OSError as error:
            raise GeneratorError(f"cannot read {path}: {error.strerror}") from None
        self.path, self.precision = path, precision

    def group(self, kind: str, shapes: Sequence[Shape]) -> list[Array]:
        return [self._tensor(f"{kind} {index}", shape) for index, shape in enumerate(shapes)]

    def _tensor(self, name: str, shape: Shape) -> Array:
        count_type, value_type = (np.dtype(each) for each in PRECISIONS[self.precision])
        count, header = math.prod(shape), count_type.itemsize
        size = header + count * value_type.itemsize
        subject = f"{self.path}: {name} of shape {list(shape)}"
        if len(self.rest) >= header:
            (stored,) = np.frombuffer(self.rest, count_type, 1)
            if stored != count:
                raise GeneratorError(
                    f"{subject} has {count} elements, but the file counts {stored}; "
                    f"is the shape right, and is the file {self.precision}?"
                )
        if len(self.rest) < size:
            raise GeneratorError(
                f"{subject} takes {size} bytes in {self.precision}, "
                f"but the file has only {len(self.rest)} left"
            )
        values = np.frombuffer(self.rest, value_type, count, header)
        self.rest = self.rest[size:]
        return values.reshape(shape).copy()


def read_golden(
    path: Path,
    precision: str,
    weights: Sequence[Shape],
    inputs: Sequence[Shape],
    outputs: Sequence[Shape],
    gradients: Sequence[Shape] | None = None,
) -> Layer:
    """A file may end after its outputs. If the training groups follow, they are checked too."""
    reader = _Reader(path, precision)
    layer = Layer(
        reader.group("weight", weights),
        reader.group("input", inputs),
        reader.group("output", outputs),
    )
    if reader.rest:
        reader.group("gradient", weights if gradients is None else gradients)
        reader.group("trained weight", weights)
        reader.group("input derivative", inputs)
    if reader.rest:
        raise GeneratorError(f"{path}: {len(reader.rest)} bytes follow the last tensor")
    return layer


def encode_golden(layer: Layer, precision: str) -> bytes:
    count_type, value_type = PRECISIONS[precision]
    most = np.iinfo(count_type).max
    parts = []
    groups = {"weight": layer.weights, "input": layer.inputs, "output": layer.outputs}
    for kind, tensors in groups.items():
        for index, tensor in enumerate(tensors):
            if tensor.size > most:
                raise GeneratorError(
                    f"{kind} {index} has {tensor.size} elements, "
                    f"but a {precision} golden file holds at most {most} in a tensor"
                )
            with np.errstate(over="ignore"):
                stored = tensor.astype(value_type)
            if (lost := tensor[np.isinf(stored) & np.isfinite(tensor)]).size:
                raise GeneratorError(f"{kind} {index} has {lost[0]}, too large for {precision}")
            parts += [np.array(tensor.size, count_type).tobytes(), stored.tobytes()]
    return b"".join(parts)


def layer_of(case: Case) -> Layer:
    """A case's constant floating-point tensors, inputs and expected outputs, as it holds them."""
    graph = case.main

    def tensors(operands: list[Operand]) -> list[Array]:
        for operand in operands:
            if not operand.type.is_float:
                raise GeneratorError(
                    f"{operand.name!r} of {case.name} is {operand.type.name}, "
                    "but a golden file holds only floating-point tensors"
                )
        return [
            each.values.reshape(each.type.dimensions)
            if each.values.size == each.type.count
            else each.values
            for each in operands
        ]

    weights = [
        each for each in graph.operands if each.is_constant and "TENSOR_FLOAT" in each.type.name
    ]
    return Layer(
        tensors(weights), tensors(graph.pick(graph.inputs)), tensors(graph.pick(graph.outputs))
    )
