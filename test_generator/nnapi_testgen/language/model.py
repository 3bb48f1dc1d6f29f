"""A spec's models: operations over declared operands."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..codes import check_vendor_operation, known_operations
from ..errors import SpecError, unknown
from .operands import (
    BoolScalar,
    Float32Scalar,
    Float32Vector,
    Input,
    Int32Scalar,
    Int32Vector,
    Internal,
    Operand,
    Output,
    SubgraphReference,
)
from .recording import current, spec_line

VERSIONS = ("V1_0", "V1_1", "V1_2", "V1_3", "AIDL_V1", "AIDL_V2", "AIDL_V3", "AIDL_V4", "UNKNOWN")


def checked_version(version: str) -> str:
    if version not in VERSIONS:
        raise SpecError(unknown("version", version, VERSIONS))
    return version


def listed(arguments: tuple[Any, ...]) -> list[Any]:
    """Operands may be given one by one or as a single list."""
    if len(arguments) == 1 and isinstance(arguments[0], list | tuple):
        return list(arguments[0])
    return list(arguments)


@dataclass(frozen=True)
class Step:
    name: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...] = ()
    line: int | None = None
    is_placeholder: bool = False
    code: int | None = None


def VendorOperation(name: str, code: int) -> None:
    """Declares an operation that neither NNAPI nor nnapid has, for the rest of this spec."""
    check_vendor_operation(name, code)
    recording = current.get()
    if name in recording.target_operations:
        return
    if (earlier := recording.vendor_operations.setdefault(name, code)) != code:
        raise SpecError(f"{name} already has the code {earlier}")


class Model:
    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.line = spec_line()
        self.operands: dict[Operand, None] = {}  # In the order of their first mention.
        self.operations: list[Step] = []
        self.inputs: list[Operand] | None = None
        self.outputs: list[Operand] | None = None
        self.version: str | None = None
        self.is_relaxed = False
        self.allows_extensions = False
        current.get().latest_model = self

    def Operation(self, name: str, *inputs: Any) -> Model:
        vendors = current.get().vendor_operations
        if name not in known_operations() and name not in vendors:
            raise SpecError(
                unknown("operation", name, [*known_operations(), *vendors])
                + f" (declare a vendor's with VendorOperation({name!r}, CODE), or in a profile)"
            )
        operands = self._mention(_as_operand(each) for each in inputs)
        self.operations.append(Step(name, operands, line=spec_line(), code=vendors.get(name)))
        return self

    def To(self, *outputs: Any) -> Model:
        if not self.operations or self.operations[-1].outputs:
            raise SpecError("To() must follow Operation(), once")
        operands = self._mention(_require(listed(outputs), (Output, Internal), "To"))
        self.operations[-1] = replace(self.operations[-1], outputs=operands)
        return self

    def IdentifyInputs(self, *inputs: Any) -> Model:
        self.inputs = list(self._mention(_require(listed(inputs), (Input,), "IdentifyInputs")))
        return self

    def IdentifyOutputs(self, *outputs: Any) -> Model:
        self.outputs = list(self._mention(_require(listed(outputs), (Output,), "IdentifyOutputs")))
        return self

    def RelaxedExecution(self, isRelaxed: bool) -> Model:
        self.is_relaxed = bool(isRelaxed)
        return self

    def IntroducedIn(self, version: str) -> Model:
        self.version = checked_version(version)
        return self

    def AllowExtensions(self) -> Model:
        """Makes the tests call nnapid_model_allow_extensions."""
        self.allows_extensions = True
        return self

    def _mention(self, operands: Iterable[Operand]) -> tuple[Operand, ...]:
        mentioned = tuple(operands)
        self.operands.update(dict.fromkeys(mentioned))
        return mentioned


def _require(operands: list[Any], kinds: tuple[type[Operand], ...], call: str) -> list[Operand]:
    for operand in operands:
        if not isinstance(operand, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise SpecError(f"{call}() takes {wanted}, but {operand!r} is {type(operand).__name__}")
    return operands


def _as_operand(value: Any) -> Operand:
    """Gives a plain value the type that Python's own suggests."""
    if isinstance(value, Operand):
        return value
    if isinstance(value, Model):
        return SubgraphReference(value.name or "model", value)
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, bool):
        return BoolScalar("param", value)
    if isinstance(value, int):
        return Int32Scalar("param", value)
    if isinstance(value, float):
        return Float32Scalar("param", value)
    if isinstance(value, list | tuple):
        if all(isinstance(each, int | np.integer) for each in value):
            return Int32Vector("param", value)
        if all(isinstance(each, int | float | np.number) for each in value):
            return Float32Vector("param", value)
    raise SpecError(f"{value!r} is not an operand, a model, a number or a flat list of numbers")
