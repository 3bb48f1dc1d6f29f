"""Applies operations to operands, working out each result's values and encoding."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import SpecError
from .operands import (
    BOOL8,
    F16,
    F32,
    I32,
    QUANTIZED,
    S8,
    S16,
    STORAGE,
    U8,
    Array,
    Encoding,
    Operand,
    Operation,
    constant,
    covering,
    tensor,
)
from .table import ANSWERS

# Their results are elements of their tensors, moved or repeated.
MOVES = frozenset({
    "BATCH_TO_SPACE_ND", "BROADCAST_TO", "CHANNEL_SHUFFLE", "CONCATENATION", "DEPTH_TO_SPACE",
    "EMBEDDING_LOOKUP", "EXPAND_DIMS", "GATHER", "GATHER_ND", "HASHTABLE_LOOKUP", "MIRROR_PAD",
    "PACK", "PAD", "PAD_V2", "RESHAPE", "RESIZE_NEAREST_NEIGHBOR", "REVERSE", "SLICE",
    "SPACE_TO_BATCH_ND", "SPACE_TO_DEPTH", "SPLIT", "SQUEEZE", "STRIDED_SLICE", "TILE", "TRANSPOSE",
})  # fmt: skip
_KEEP_ENCODING = MOVES | {
    "AVERAGE_POOL_2D", "BOX_WITH_NMS_LIMIT", "GENERATE_PROPOSALS", "MAX_POOL_2D", "MEAN",
    "REDUCE_MAX", "REDUCE_MIN", "RELU", "RELU1", "RELU6", "RESIZE_BILINEAR", "ROI_POOLING",
    "TOPK_V2",
}  # fmt: skip
_PROBABILITY = {
    U8: Encoding(U8, 1 / 256, 0),
    S8: Encoding(S8, 1 / 256, -128),
    S16: Encoding(S16, 1 / 32768),
}
_UNIT = {U8: Encoding(U8, 1 / 128, 128), S8: Encoding(S8, 1 / 128), S16: Encoding(S16, 1 / 32768)}
_FIXED_ENCODING = {
    "LOGISTIC": _PROBABILITY,
    "SOFTMAX": _PROBABILITY,
    "TANH": _UNIT,
    "L2_NORMALIZATION": _UNIT,
}
# The input whose type the results have, where that is not the first.
_LEADING_INPUT = {"EMBEDDING_LOOKUP": 1, "HASHTABLE_LOOKUP": 2, "PACK": 1, "SELECT": 1}

Wanted = Encoding | str | None


def _as_operand(value: Any, neighbours: Sequence[Any]) -> Operand:
    """Python values become constants. A float is FP16 in an operation on FP16 tensors."""
    if isinstance(value, Operand):
        return value
    array = np.asarray(value)
    if array.ndim:
        return constant(I32, array)
    half = any(isinstance(other, Operand) and other.type == F16 for other in neighbours)
    scalars = {"b": "BOOL", "i": "INT32", "f": "FLOAT16" if half else "FLOAT32"}
    return constant(scalars[array.dtype.kind], array)


def _calibrate(type_: str, real: Array) -> Encoding:
    """Cuts off the outermost values, to test saturation, unless an activation has clamped them:
    there the range goes on, to test the clamp."""
    if type_ not in QUANTIZED or real.size == 0:
        return covering(type_, -1, 1)
    ends = [float(end) for end in (real.min(), real.max())]
    margin = ends[1] - ends[0]
    low, high = (margin * (0.1 if (real == end).sum() > 1 else -0.02) for end in ends)
    return covering(type_, ends[0] - low, ends[1] + high)


def _encoding_of(name: str, inputs: list[Operand], real: Array, wanted: Wanted) -> Encoding:
    if wanted:
        return wanted if isinstance(wanted, Encoding) else _calibrate(wanted, real)
    leader = inputs[_LEADING_INPUT.get(name, 0)]
    if name in MOVES:
        return leader.encoding
    if real.dtype.kind != "f":
        return Encoding(BOOL8 if real.dtype.kind == "b" else I32)
    if name == "FILL":
        return Encoding("TENSOR_" + inputs[1].type)
    if name == "DEQUANTIZE":
        return Encoding(F32)
    if name in _KEEP_ENCODING:
        return leader.encoding
    encoding = _FIXED_ENCODING.get(name, {}).get(leader.type) or _calibrate(leader.type, real)
    if name == "MUL" and encoding.scale:
        least = 1.01 * leader.encoding.scale * inputs[1].encoding.scale
        return Encoding(encoding.type, max(encoding.scale, least), encoding.zero_point)
    return encoding


def arguments_of(name: str, inputs: Sequence[Operand]) -> list[Any]:
    """The answer function's arguments: real numbers, except where stored ones are specified."""
    arguments = [operand.argument for operand in inputs]
    if name == "LSH_PROJECTION":
        arguments[1] = inputs[1].stored
    if name == "PAD_V2" and inputs[0].encoding.scale:
        arguments[2] = inputs[0].encoding.load(inputs[2].stored).item()
    return arguments


def evaluate(name: str, arguments: Sequence[Any]) -> list[Array]:
    """NNAPI gives the shape [1] to a result that has no dimension left."""
    if name not in ANSWERS:
        raise SpecError(f"NumPy has no answer for {name}: state its result with declare()")
    with np.errstate(all="ignore"):
        results = ANSWERS[name](*arguments)
    return [np.atleast_1d(result) for result in (results if type(results) is list else [results])]


def _record(name: str, inputs: list[Operand], outputs: list[Operand]) -> list[Operand]:
    operation = Operation(name, inputs, outputs)
    for output in outputs:
        output.producer = operation
    return outputs


def apply_all(
    name: str, *values: Any, to: Sequence[Wanted] = (), count: int | None = None
) -> list[Operand]:
    """Gives the operation's first `count` results. `to` overrides their types or encodings."""
    inputs = [_as_operand(value, values) for value in values]
    results = evaluate(name, arguments_of(name, inputs))[:count]
    wanted = [*to, *[None] * len(results)]
    outputs = [
        tensor(_encoding_of(name, inputs, real, encoding), real)
        for real, encoding in zip(results, wanted, strict=False)
    ]
    return _record(name, inputs, outputs)


def apply(name: str, *values: Any, to: Wanted = None) -> Operand:
    """For an operation with one result."""
    (output,) = apply_all(name, *values, to=[to])
    return output


def declare(name: str, *values: Any, result: Operand) -> Operand:
    """An operation whose result the caller states, or which is meant to fail."""
    return declare_all(name, *values, results=[result])[0]


def declare_all(name: str, *values: Any, results: Sequence[Operand]) -> list[Operand]:
    return _record(name, [_as_operand(value, values) for value in values], list(results))


def cast(x: Operand, encoding: Encoding) -> Operand:
    """CAST converts stored numbers, toward zero, and saturates."""
    stored, storage = x.stored.astype(np.float64), STORAGE[encoding.type]
    if np.issubdtype(storage, np.integer):
        stored = np.clip(np.trunc(stored), np.iinfo(storage).min, np.iinfo(storage).max)
    with np.errstate(over="ignore"):
        stored = stored.astype(storage)
    return declare("CAST", x, result=tensor(encoding, encoding.load(stored)))


@dataclass
class Graph:
    """Operations in an order in which they can run. What none of them produces is given."""

    operations: list[Operation]
    outputs: list[Operand]

    @classmethod
    def leading_to(cls, outputs: Sequence[Operand]) -> "Graph":
        operations: dict[Operation, None] = {}

        def visit(operands: Sequence[Operand]) -> None:
            for operand in operands:
                if operand.producer and operand.producer not in operations:
                    visit(operand.producer.inputs)
                    operations[operand.producer] = None

        visit(outputs)
        return cls(list(operations), list(outputs))

    @property
    def operands(self) -> list[Operand]:
        used = (operand for step in self.operations for operand in step.inputs + step.outputs)
        return list(dict.fromkeys(used))

    @property
    def inputs(self) -> list[Operand]:
        produced = {operand for step in self.operations for operand in step.outputs}
        return [each for each in self.operands if not each.constant and each not in produced]

    @property
    def temporaries(self) -> list[Operand]:
        produced = (operand for step in self.operations for operand in step.outputs)
        return [operand for operand in produced if operand not in self.outputs]

    def without(self, cut: Collection[Operation]) -> "Graph":
        """The results of what is cut become inputs, and what only it read become outputs."""
        kept = [step for step in self.operations if step not in cut]
        read = {operand for step in kept for operand in step.inputs}
        produced = (operand for step in kept for operand in step.outputs)
        return Graph(kept, [each for each in produced if each in self.outputs or each not in read])
