"""Checks a finished draft and turns it into the immutable graphs of a case."""

from __future__ import annotations

import graphlib
from dataclasses import replace

import numpy as np

from ..cases import Graph, Lifetime, Operand, Operation
from ..errors import SpecError
from ..operand_types import Array
from . import operands as declared
from .draft import Draft, State
from .model import Step


def freeze(main: Draft, checks_counts: bool) -> list[Graph]:
    """The main graph, followed by the referenced ones."""
    referenced = main.referenced()
    return [_graph(draft, referenced, checks_counts) for draft in (main, *referenced)]


def _graph(draft: Draft, referenced: list[Draft], checks_counts: bool) -> Graph:
    index_of = {operand: index for index, operand in enumerate(draft.states)}

    def indexes(operands: tuple[declared.Operand, ...] | list[declared.Operand]) -> tuple[int, ...]:
        return tuple(index_of[operand] for operand in operands)

    return Graph(
        tuple(_operand(*entry, referenced, checks_counts) for entry in draft.states.items()),
        tuple(
            Operation(
                step.name,
                indexes(step.inputs),
                indexes(step.outputs),
                step.is_placeholder,
                step.code,
            )
            for step in _in_running_order(draft.operations)
        ),
        indexes(draft.inputs),
        indexes(draft.outputs),
    )


def _in_running_order(steps: list[Step]) -> list[Step]:
    """Keeps the spec's order unless an operation comes before one that it depends on."""
    for step in steps:
        if not step.outputs:
            raise SpecError(f"{step.name} has no outputs: add .To(...)", step.line)
    writer = {operand: index for index, step in enumerate(steps) for operand in step.outputs}
    needs = {
        index: [writer[operand] for operand in step.inputs if operand in writer]
        for index, step in enumerate(steps)
    }
    if all(earlier < index for index in needs for earlier in needs[index]):
        return steps
    try:
        return [steps[index] for index in graphlib.TopologicalSorter(needs).static_order()]
    except graphlib.CycleError as error:
        step = steps[error.args[1][0]]
        raise SpecError(f"{step.name} depends on its own output", step.line) from None


def _operand(
    source: declared.Operand, state: State, referenced: list[Draft], checks_counts: bool
) -> Operand:
    operand_type = state.type
    if operand_type.channels and operand_type.channels.hidden:
        operand_type = replace(operand_type, channels=None)
    values = np.array([referenced.index(state.model)]) if state.model else state.values
    is_ignored = isinstance(source, declared.IgnoredOutput)
    is_ignored = is_ignored and state.lifetime is Lifetime.SUBGRAPH_OUTPUT
    try:
        if values is not None and checks_counts:
            _check_count(state, values)
        data = b"" if values is None else _encode(state, values)
    except SpecError as error:
        # An input's or an output's values stand in the example, a constant's in its declaration.
        line = source.line if isinstance(source, declared.Parameter) else None
        raise SpecError(str(error), line) from None
    return Operand(state.name, operand_type, state.lifetime, data, is_ignored)


def _check_count(state: State, values: Array) -> None:
    shape = list(state.type.dimensions)
    is_output = state.lifetime is Lifetime.SUBGRAPH_OUTPUT
    is_omitted = values.size == 0 and not is_output
    is_unspecified = state.type.is_tensor and (not shape or 0 in shape)
    if values.size != state.type.count and not is_omitted and not is_unspecified:
        raise SpecError(
            f"{state.name!r} has {values.size} values, but its shape {shape} holds "
            f"{state.type.count}"
        )


def _encode(state: State, values: Array) -> bytes:
    element = state.type.element
    if state.type.is_bool:
        values = values != 0
    with np.errstate(over="ignore", invalid="ignore"):
        stored = values.astype(element)
    if not state.type.is_float and (wrong := values[stored != values]).size:
        raise SpecError(f"{state.name!r} has the value {wrong[0]}, which is no {state.type.name}")
    return stored.tobytes()
