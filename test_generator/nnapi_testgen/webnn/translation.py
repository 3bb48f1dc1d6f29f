"""Takes a whole case through the translations of its operations."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..cases import Case, Lifetime, Operand
from ..targets.rules import Unsupported
from . import elementwise, movement, recurrent, reductions, windows  # noqa: F401 They register.
from .calls import (
    NO_FORM,
    TRANSLATIONS,
    Call,
    Step,
    Value,
    call,
    data_type,
    is_quantized,
    scale_and_zero_point,
    shape_of,
)


def to_webnn(case: Case) -> list[tuple[Operand, Value]]:
    """The outputs that are checked, each with the call that gives its stored values."""
    _check(case)
    graph = case.main
    values: dict[int, Value] = {}

    def stored(index: int) -> Value:
        if index not in values:
            values[index] = _source(index, graph.operands[index])
        return values[index]

    for operation in graph.operations:
        results = TRANSLATIONS[operation.name](Step(graph, operation, stored))
        listed = results if isinstance(results, Sequence) else [results]
        for index, result in zip(operation.outputs, listed, strict=False):
            output = graph.operands[index]
            if result and is_quantized(output.type) and operation.name != "CAST":
                result = call("quantizeLinear", result, *scale_and_zero_point(output))
            if result:
                values[index] = result
    checked = [index for index in graph.outputs if not graph.operands[index].is_ignored]
    for output in graph.pick(tuple(checked)):
        data_type(output.type), shape_of(output)
    if not checked or not all(graph.operands[index].data for index in checked):
        raise Unsupported(NO_FORM, "no output to check")
    return [(graph.operands[index], _computed(stored(index))) for index in checked]


def _check(case: Case) -> None:
    for _, operation in case.operations():
        if operation.name not in TRANSLATIONS:
            raise Unsupported("unsupported operation", operation.name)
    if case.expects_failure:
        raise Unsupported("breaks a rule of NNAPI's, which WebNN need not have")
    if case.precision:
        raise Unsupported(NO_FORM, f"arithmetic in {case.precision}")
    if case.uses_extensions and any(np.isnan(each.values).any() for each in case.operands()):
        raise Unsupported("expects nnapid's own treatment of NaN")


def _source(index: int, operand: Operand) -> Call:
    is_input = operand.lifetime is Lifetime.SUBGRAPH_INPUT
    if not operand.data or not (is_input or operand.is_constant):
        raise Unsupported(NO_FORM, "a tensor with no value, or a size of 0")
    descriptor = {"dataType": data_type(operand.type), "shape": shape_of(operand)}
    if is_input:
        return Call("input", (f"{operand.name}#{index}", descriptor), operand)
    return call("constant", descriptor, operand)


def _computed(value: Value) -> Value:
    """No input or constant may be an output."""
    is_source = isinstance(value, Call) and value.method in ("input", "constant")
    return call("identity", value) if is_source else value
