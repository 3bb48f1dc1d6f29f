"""Runs a graph on both devices and judges the results."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..answers.operands import I32, Array, Operand
from .builder import Settings
from .library import REFERENCE, TUNED, CallFailed, Library
from .recipes import Trial


@dataclass
class Verdict:
    """`fault` is empty if all is well. `kind` stays the same while a fault's graph is shrunk."""

    kind: str = ""
    fault: str = ""
    expected: list[Array] | None = (
        None  # The reference device's outputs, if they are to be trusted.
    )
    kernels: set[str] = field(default_factory=set)
    is_skipped: bool = False  # The library supports no part of the graph.


def difference(output: Operand, actual: Array, expected: Array, allowed: Any) -> str:
    """Describes the first element that is further off than allowed, in stored units."""
    allowed = np.broadcast_to(allowed / (output.encoding.scale or 1), output.shape)
    with np.errstate(invalid="ignore"):
        distance = np.abs(actual.astype(np.float64) - expected.astype(np.float64))
        wrong = ~(distance <= allowed) & np.isfinite(allowed)
    if not wrong.any():
        return ""
    at = tuple(np.argwhere(wrong)[0].tolist())
    return (
        f"{wrong.sum()} of {wrong.size} elements, first at {list(at)}: "
        f"{actual[at]} against {expected[at]}, with {allowed[at]:.3g} allowed"
    )


def decoy(operand: Operand) -> Array:
    """Other valid values, for a first execution whose traces must not reach the second."""
    if operand.type == I32 and not operand.encoding.scale:
        return operand.stored
    return operand.stored.ravel()[::-1].copy()


def judge(library: Library, trial: Trial) -> Verdict:
    graph, bounds = trial.graph, trial.bounds
    inputs = [operand.stored for operand in graph.inputs]
    plain = Settings(extended=trial.settings.extended)
    expected = None
    try:
        expected, _ = library.run(graph, plain, REFERENCE, [inputs])
        feeds = [list(map(decoy, graph.inputs)), inputs]
        actual, plan = library.run(graph, trial.settings, TUNED, feeds)
    except CallFailed as error:
        return Verdict("failure", str(error), expected)
    kernels = {f"{step['operation']} {step['kernel']}" for step in plan["steps"]}
    for index, output in enumerate(graph.outputs):
        name = f"output {index} ({output.producer.name if output.producer else ''})"
        # The bounds are drawn around NumPy's values, so they hold only if the reference is there.
        if output not in bounds.untracked:
            allowed = bounds[output] + output.encoding.scale
            if found := difference(output, expected[index], output.stored, allowed):
                return Verdict("reference", f"{REFERENCE} differs from NumPy in {name}: {found}")
        if found := difference(output, actual[index], expected[index], 2 * bounds[output]):
            fault = f"{TUNED} differs from {REFERENCE} in {name}: {found}"
            return Verdict("disagreement", fault, expected, kernels)
    return Verdict(kernels=kernels)
