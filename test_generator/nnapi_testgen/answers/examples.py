"""Turns operands whose values are known into a model and an example of the spec language."""

from dataclasses import dataclass, replace
from typing import Any

from .. import language
from ..language.operands import Operand as Declared
from .graph import MOVES, Graph, apply_all, declare, declare_all
from .operands import I32, Operand

_CHOOSE_AMONG_INPUTS = (MOVES - {"CONCATENATION"}) | {"CAST", "REDUCE_MAX", "REDUCE_MIN", "TOPK_V2"}


def _type_of(operand: Operand) -> tuple[Any, ...]:
    encoding = operand.encoding
    if encoding.axis is None:
        return encoding.type, operand.shape, encoding.scale, encoding.zero_point
    zero_points = encoding.zero_point if "ASYMM" in encoding.type else None
    channels = language.PerChannelQuantParams(encoding.axis, encoding.scale, zero_points)
    return encoding.type, operand.shape, 0, 0, channels


def _declare(graph: Graph) -> dict[Operand, Declared]:
    inputs, declared = graph.inputs, dict[Operand, Declared]()
    for index, operand in enumerate(graph.operands):
        kind: type[Declared] = language.Input if operand in inputs else language.Internal
        if operand in graph.outputs:
            kind = language.IgnoredOutput if operand.ignored else language.Output
        if operand.constant:
            values = None if operand.omitted else operand.stored
            declared[operand] = language.Parameter(f"constant{index}", _type_of(operand), values)
        else:
            declared[operand] = kind(f"{kind.__name__.lower()}{index}", _type_of(operand))
    return declared


def _type_label(graph: Graph) -> str:
    types = dict.fromkeys(each.type for each in graph.operands if each.is_tensor)
    telling = [type_ for type_ in types if type_ != I32] or [I32]
    return "_".join(type_.removeprefix("TENSOR_") for type_ in telling)


def example(name: str, *outputs: Operand, extended: bool = False) -> language.Example:
    """The model that computes `outputs`. Its types complete its name. Integer outputs must be
    exact unless some operation has to round to them."""
    graph = Graph.leading_to(outputs)
    declared = _declare(graph)
    model = language.Model(f"{name}_{_type_label(graph)}".lower())
    if extended:
        model.AllowExtensions()
    for step in graph.operations:
        model.Operation(step.name, *(declared[operand] for operand in step.inputs))
        model.To(*(declared[operand] for operand in step.outputs))
    made = language.Example({declared[each]: each.stored for each in graph.inputs + graph.outputs})
    only_moves = all(step.name in _CHOOSE_AMONG_INPUTS for step in graph.operations)
    if only_moves or not any(output.encoding.scale for output in outputs):
        made.ExpectExactIntegers()
    return made


def refused(name: str, operation: str, *inputs: Any, result: Operand) -> language.Example:
    """A call that must fail. Its output is declared like `result`."""
    output = declare(operation, *inputs, result=replace(result, constant=False))
    return example(name, output).ExpectFailure().DisableLifeTimeVariation()


@dataclass(frozen=True)
class Instead:
    """For `spoiled`: an invalid input in place `of` a valid one."""

    invalid: Any
    of: Any


def spoiled(name: str, operation: str, *inputs: Any, count: int | None = None) -> language.Example:
    """A call that must fail for its `Instead` inputs alone: the outputs are the valid call's."""
    valid = (each.of if isinstance(each, Instead) else each for each in inputs)
    invalid = [each.invalid if isinstance(each, Instead) else each for each in inputs]
    outputs = declare_all(operation, *invalid, results=apply_all(operation, *valid, count=count))
    return example(name, *outputs).ExpectFailure().DisableLifeTimeVariation()
