"""Works out the outputs of a finished case's graph, to hold against those that it expects."""

import warnings

import numpy as np

from .. import cases
from ..operand_types import OperandType
from ..targets.signatures import is_omitted
from .graph import arguments_of, evaluate
from .operands import STORAGE, Array, Encoding, Operand, omitted, tensor
from .table import ANSWERS


class NoAnswer(Exception):
    """The graph has an operation or an operand that the answers do not cover."""


class Unfit(Exception):
    """An operation's operands do not go together."""


def encoding_of(declared: OperandType) -> Encoding:
    if declared.name not in STORAGE:
        raise NoAnswer
    if channels := declared.channels:
        return Encoding(declared.name, channels.scales, channels.zero_points or 0, channels.axis)
    return Encoding(declared.name, declared.scale, declared.zero_point)


def outputs_of(graph: cases.Graph) -> list[Array]:
    """The stored values of each output."""
    known: dict[int, Operand] = {}
    for operation in graph.operations:
        if operation.name not in ANSWERS:
            raise NoAnswer
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                inputs = [known.get(index) or _given(graph, index) for index in operation.inputs]
                results = _results(operation.name, inputs)
                for index, real in zip(operation.outputs, results, strict=False):
                    known[index] = _result(graph.operands[index], real)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
            shapes = ", ".join(
                f"{each.name!r} {list(each.type.dimensions)}"
                for each in graph.pick(operation.inputs)
                if each.type.is_tensor
            )
            raise Unfit(f"the inputs of {operation.name} do not go together: {shapes}") from None
    if not known.keys() >= set(graph.outputs):
        raise NoAnswer
    return [known[index].stored for index in graph.outputs]


def _given(graph: cases.Graph, index: int) -> Operand:
    operand = graph.operands[index]
    encoding, shape = encoding_of(operand.type), operand.actual_dimensions
    if is_omitted(graph, index, is_main=True):
        return omitted(encoding.type)
    if shape is None:
        raise NoAnswer
    stored = operand.values.astype(STORAGE[encoding.type]).reshape(shape)
    return Operand(encoding, stored, encoding.load(stored))


def _results(name: str, inputs: list[Operand]) -> list[Array]:
    arguments = arguments_of(name, inputs)
    is_layer = "CONV_2D" in name or name == "FULLY_CONNECTED"
    if is_layer and inputs[0].encoding.scale and not inputs[2].omitted:
        # Whatever a bias declares, its scale is the input's times the filter's.
        scale = np.multiply(inputs[0].encoding.scale, inputs[1].encoding.scale)
        arguments[2] = inputs[2].stored * scale
    return evaluate(name, arguments)


def _result(operand: cases.Operand, real: Array) -> Operand:
    declared = operand.type.dimensions
    fits = len(declared) == real.ndim and all(
        size in (0, actual) for size, actual in zip(declared, real.shape, strict=True)
    )
    if declared and not fits:
        raise Unfit(
            f"{operand.name!r} would have the shape {list(real.shape)}, not {list(declared)}"
        )
    return tensor(encoding_of(operand.type), real)
