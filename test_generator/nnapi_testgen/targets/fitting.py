"""Fits a case to a target, or says why it cannot be done."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ..cases import Case, Graph, Operation, Skip, Tolerance
from ..webnn.translation import to_webnn
from .profile import Limits, Target
from .rewrites import REWRITES
from .rules import RULES, Unsupported
from .signatures import layout_of
from .webml import to_webml


def fit(case: Case, target: Target) -> Case | Skip:
    """The case given stays as it is. The one returned is still in NNAPI's forms."""
    fitted = case
    for name, rewrite in REWRITES.items():
        if name in target.rewrites:
            fitted = rewrite(fitted)
    try:
        _check(fitted, target)
    except Unsupported as unsupported:
        return Skip(case, unsupported.rule, unsupported.detail)
    tolerances = _tolerances(fitted, target)
    return replace(fitted, tolerances=tuple(tolerances.items())) if tolerances else fitted


def _limits(target: Target, operation: Operation) -> Limits:
    return (target.operations or {}).get(operation.name, Limits())


def _tolerances(case: Case, target: Target) -> dict[str, Tolerance]:
    """Those of operations replace the whole profile's. The spec's count if they are looser."""
    operations = (each for _, each in case.operations() if not each.is_placeholder)
    profiles = target.tolerances | _loosest(_limits(target, each).tolerances for each in operations)
    return _loosest([profiles, dict(case.tolerances)])


def _loosest(choices: Iterable[dict[str, Tolerance]]) -> dict[str, Tolerance]:
    chosen: dict[str, Tolerance] = {}
    for name, tolerance in (entry for each in choices for entry in each.items()):
        other = chosen.get(name, tolerance)
        chosen[name] = Tolerance(
            max(tolerance.absolute, other.absolute), max(tolerance.relative, other.relative)
        )
    return chosen


def _check(case: Case, target: Target) -> None:
    """The most basic lack comes first, so that a skip's reason is the one worth mending."""
    for _, operation in case.operations():
        is_listed = target.operations is None or operation.name in target.operations
        if not is_listed and not (operation.code and target.takes_any_vendor_operation):
            raise Unsupported("unsupported operation", operation.name)
    for operand in case.operands():
        if target.types is not None and operand.type.name not in target.types:
            raise Unsupported("unsupported operand type", operand.type.name)
    if case.uses_extensions and not target.has_extensions:
        raise Unsupported("needs nnapid's extensions")
    for graph, operation in sorted(case.operations(), key=lambda pair: pair[1].is_placeholder):
        limits = _limits(target, operation)
        if target.layouts is not None:
            layout = layout_of(graph, operation)
            if layout and layout not in target.layouts:
                raise Unsupported("unsupported layout", layout)
        # Any NNAPI library must refuse an invalid model, whichever valid ones it runs.
        if operation.inputs and (target.api == "webml" or not case.expects_failure):
            _check_first_input(graph, operation, limits)
        for name in limits.rules:
            RULES[name](case, graph, operation)
    if target.api == "webnn":
        to_webnn(case)
    spoken = to_webml(case) if target.api == "webml" else case
    for graph, operation in spoken.operations():
        for name in target.rules:
            RULES[name](spoken, graph, operation)


def _check_first_input(graph: Graph, operation: Operation, limits: Limits) -> None:
    first = graph.operands[operation.inputs[0]].type
    if limits.types is not None and first.name not in limits.types:
        raise Unsupported("unsupported type for the operation", f"{operation.name} on {first.name}")
    rank = len(first.dimensions)  # 0 is unknown, and may turn out to be any.
    if limits.ranks is not None and rank and rank not in limits.ranks:
        raise Unsupported("unsupported rank for the operation", f"{operation.name} on rank {rank}")
