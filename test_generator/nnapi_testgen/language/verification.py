"""Catches examples and variations that would give tests which a right library fails."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..answers.evaluation import NoAnswer, Unfit, outputs_of
from ..cases import Case, Graph, Operand, Operation
from ..errors import SpecError
from ..operand_types import Array
from ..targets.signatures import allowed_counts, has_type_row, operation_table
from .draft import Draft

_ADVICE = "Name every operand that it must change, and give types that can hold the values."


def check_counts(draft: Draft) -> None:
    for model in (draft, *draft.referenced()):
        for step in model.operations:
            for side, given in (("inputs", len(step.inputs)), ("outputs", len(step.outputs))):
                allowed = allowed_counts(step.name, side, given)
                if allowed is not None:
                    raise SpecError(
                        f"{step.name} has {given} {side if given != 1 else side[:-1]} here, but "
                        f"takes {allowed}; add ExpectFailure() if that is meant",
                        step.line,
                    )


def fault_of_variation(varied: Case, plain: Callable[[], Case]) -> str | None:
    """What the variations broke. An example that was not right to begin with is the library's to
    judge, since it may be wrong on purpose or mean what only its vendor knows."""
    try:
        fault = _mixed_types(varied, plain)
        if not fault and (fault := _disagreement(varied)) and _disagreement(plain()):
            return None
    except (NoAnswer, SpecError):  # The latter if only its variations make it a whole example.
        return None
    return fault and f"{fault}. {_ADVICE}"


def _mixed_types(varied: Case, plain: Callable[[], Case]) -> str | None:
    operations = [each for each in varied.main.operations if not each.is_placeholder]
    for position, operation in enumerate(operations):
        if not has_type_row(varied.main, operation):
            before = plain().main
            if fault := _half_converted(
                before, before.operations[position], varied.main, operation
            ):
                return fault
    return None


def _half_converted(before: Graph, old: Operation, graph: Graph, new: Operation) -> str | None:
    def types(graph: Graph, indexes: tuple[int, ...]) -> list[str]:
        return [each.type.name for each in graph.pick(indexes)]

    # Another library may have further types, or quantize the weights alone.
    ends, old_ends = (
        types(graph, new.inputs[:1] + new.outputs),
        types(before, old.inputs[:1] + old.outputs),
    )
    if not has_type_row(before, old) or ends == old_ends:
        return None
    if ends[0] not in operation_table()[new.name]["types"]:
        return None
    operands = graph.pick(new.inputs + new.outputs)
    listed = (
        f"{each.name!r} {each.type.name}"
        for each in operands
        if each.type.name not in ("INT32", "BOOL")
    )
    return f"{new.name} does not take these types together: {', '.join(listed)}"


def _disagreement(case: Case) -> str | None:
    try:
        answers = outputs_of(case.main)
    except Unfit as error:
        return str(error)
    for output, answer in zip(case.main.pick(case.main.outputs), answers, strict=True):
        if not output.is_ignored and (fault := _difference(case, output, answer)):
            return fault
    return None


def _difference(case: Case, output: Operand, answer: Array) -> str | None:
    if answer.size != output.values.size:
        return f"{output.name!r} would have {answer.size} values, not {output.values.size}"
    expected, actual = output.values.astype(np.float64), answer.ravel().astype(np.float64)
    # Twice the tolerance, so that no library could be right by both this answer and the spec's.
    tolerance = case.tolerance(output.type)
    with np.errstate(invalid="ignore"):
        reach = 2 * (tolerance.absolute + tolerance.relative * np.abs(actual))
        is_close = np.isfinite(actual) & (np.abs(actual - expected) <= reach)
    is_right = is_close | (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    if is_right.all():
        return None
    at = int(is_right.argmin())
    return (
        f"{output.name!r} would be {actual[at]:g} at index {at}, but {expected[at]:g} is expected"
    )
