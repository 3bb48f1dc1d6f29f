"""A test case as plain, immutable data: what the language yields and every emitter reads."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

import numpy as np

from .codes import extension_operations
from .operand_types import Array, OperandType


class Lifetime(Enum):
    SUBGRAPH_INPUT = auto()
    SUBGRAPH_OUTPUT = auto()
    CONSTANT_COPY = auto()
    CONSTANT_REFERENCE = auto()
    TEMPORARY_VARIABLE = auto()
    NO_VALUE = auto()
    SUBGRAPH = auto()

    @property
    def is_constant(self) -> bool:
        return self in (Lifetime.CONSTANT_COPY, Lifetime.CONSTANT_REFERENCE)


@dataclass(frozen=True)
class Operand:
    name: str
    type: OperandType
    lifetime: Lifetime
    data: bytes = b""  # For SUBGRAPH, an index into Case.referenced.
    is_ignored: bool = False

    @property
    def values(self) -> Array:
        return np.frombuffer(self.data, self.type.element)

    @property
    def is_constant(self) -> bool:
        return self.lifetime.is_constant

    @property
    def actual_dimensions(self) -> tuple[int, ...] | None:
        """The declared ones, with an unknown one worked out from the data. None if it cannot be."""
        declared, count = self.type.dimensions, self.values.size
        if count in (0, self.type.count):
            return declared
        known = math.prod(size for size in declared if size)
        if declared.count(0) != 1 or count % known:
            return None
        return tuple(size or count // known for size in declared)


@dataclass(frozen=True)
class Operation:
    name: str
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    is_placeholder: bool = False  # An ADD of zero that only carries data in or out.
    code: int | None = None  # Of a vendor's operation, which no header of ours declares.


@dataclass(frozen=True)
class Graph:
    operands: tuple[Operand, ...]
    operations: tuple[Operation, ...]
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]

    def pick(self, indexes: tuple[int, ...]) -> list[Operand]:
        return [self.operands[index] for index in indexes]


@dataclass(frozen=True)
class Tolerance:
    """An element passes if |actual - expected| <= absolute + relative * |expected|."""

    absolute: float
    relative: float = 0.0


@dataclass(frozen=True)
class Drift:
    """Limits on an output as a whole, in steps: on its mean error, and its mean squared error."""

    bias: float
    mean_square: float


LEAST_FOR_DRIFT = 16
FLOAT32_TOLERANCE = Tolerance(1e-5, 5 * 2.0**-23)
FLOAT16_TOLERANCE = Tolerance(5 * 2.0**-10, 5 * 2.0**-10)
BFLOAT16_TOLERANCE = Tolerance(5 * 2.0**-7, 5 * 2.0**-7)
INTEGER_TOLERANCE = Tolerance(1)
MOBILENET_TOLERANCE = Tolerance(3)
EXACT = Tolerance(0)
# By the names under which a profile may replace them.
TOLERANCES = {
    "float32": FLOAT32_TOLERANCE,
    "float16": FLOAT16_TOLERANCE,
    "bfloat16": BFLOAT16_TOLERANCE,
    "quantized": INTEGER_TOLERANCE,
}


@dataclass(frozen=True)
class Case:
    name: str
    main: Graph
    referenced: tuple[Graph, ...] = ()
    label: str = ""  # The part of the name that tells model, example and variations.
    example: int = 1  # Which of its spec's examples it comes from.
    version: str = "UNKNOWN"
    is_relaxed: bool = False
    has_float16_accuracy: bool = False  # A target took away its relaxation or its FP16 tensors.
    is_exact: bool = False
    expects_failure: bool = False
    allows_extensions: bool = False
    has_dynamic_outputs: bool = False
    multinomial_tolerance: float = 0.0
    precision: str | None = None  # "bf16", for nnapid_compilation_set_precision.
    goes_beyond_nnapi: bool = False  # In a way that its operations and types do not show.
    tolerances: tuple[tuple[str, Tolerance], ...] = ()  # In place of TOLERANCES.

    @property
    def graphs(self) -> tuple[Graph, ...]:
        return (self.main, *self.referenced)

    def operands(self) -> Iterator[Operand]:
        return (operand for graph in self.graphs for operand in graph.operands)

    def operations(self) -> Iterator[tuple[Graph, Operation]]:
        return ((graph, operation) for graph in self.graphs for operation in graph.operations)

    @property
    def uses_extensions(self) -> bool:
        return (
            self.allows_extensions
            or self.goes_beyond_nnapi
            or self.precision is not None
            or any(operand.type.traits.is_extension for operand in self.operands())
            or any(operation.name in extension_operations() for _, operation in self.operations())
        )

    @property
    def loops_forever(self) -> bool:
        """In Android's specs, a loop that is expected to fail is one that never ends."""
        return self.expects_failure and any(each.name == "WHILE" for each in self.main.operations)

    def tolerance_named(self, name: str) -> Tolerance:
        return dict(self.tolerances).get(name, TOLERANCES[name])

    @property
    def float_tolerance(self) -> Tolerance:
        if self.precision == "bf16":
            return self.tolerance_named("bfloat16")
        has_float16 = any(each.type.name == "TENSOR_FLOAT16" for each in self.operands())
        loose = has_float16 or self.is_relaxed or self.has_float16_accuracy
        return self.tolerance_named("float16" if loose else "float32")

    def _is_hit_flags(self, output: OperandType) -> bool:
        """HASHTABLE_LOOKUP's are quantized in name only. Its values can have the same type."""
        return any(
            each.name == "HASHTABLE_LOOKUP" and graph.operands[each.outputs[-1]].type is output
            for graph, each in self.operations()
        )

    def tolerance(self, output: OperandType) -> Tolerance:
        """The one place that says how wrong an output may be, for C and JavaScript alike."""
        if output.is_float:
            return self.tolerance_named("float16") if "16" in output.name else self.float_tolerance
        is_quantized = "QUANT" in output.name or output.scale != 0
        if self.is_exact or not is_quantized or self._is_hit_flags(output):
            return EXACT
        if (
            "QUANT8" in output.name
            and "mobilenet" in self.name
            and "quantized" not in dict(self.tolerances)
        ):
            return MOBILENET_TOLERANCE
        return self.tolerance_named("quantized")

    def drift(self, output: Operand) -> Drift | None:
        """None if the output is not quantized, or has too few different values to tell."""
        steps = self.tolerance(output.type).absolute
        if output.type.is_float or not steps or output.is_ignored:
            return None
        # Equal values may well all round the same wrong way, so only different ones count.
        different = np.unique(output.values).size
        if different < LEAST_FOR_DRIFT:
            return None
        share = round(0.3 + 2 / math.sqrt(different), 3)
        return Drift(share * steps, share * steps**2)


@dataclass(frozen=True)
class Skip:
    """A case that the target cannot run. `rule` groups skips; `detail` says what is at fault."""

    case: Case
    rule: str
    detail: str = ""

    @property
    def reason(self) -> str:
        return f"{self.rule}: {self.detail}" if self.detail else self.rule


@dataclass(frozen=True)
class Spec:
    path: Path
    folder: str
    name: str
    cases: tuple[Case, ...]
