"""Holds a library that is not nnapid to NumPy, with NNAPI's tolerances on top of the bounds."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .. import cases
from ..answers.graph import Graph
from ..answers.operands import F16, FLOATS, Operand
from ..feature_levels import feature_level
from ..operand_types import OperandType
from ..targets.signatures import omits_required_input
from .bounds import Bounds
from .comparison import Verdict, decoy, difference
from .library import CallFailed, Library, Unsupported
from .recipes import Trial


def _as_case(graph: Graph) -> cases.Case:
    """With just enough in it to tell what it needs of a library."""

    def described(operand: Operand) -> cases.Operand:
        encoding = operand.encoding
        quantization = (encoding.scale, encoding.zero_point) if encoding.axis is None else ()
        declared = OperandType(encoding.type, tuple(operand.shape), *quantization)
        return cases.Operand("", declared, cases.Lifetime.CONSTANT_COPY, operand.stored.tobytes())

    operands = graph.operands
    operations = (
        cases.Operation(
            step.name,
            tuple(map(operands.index, step.inputs)),
            tuple(map(operands.index, step.outputs)),
        )
        for step in graph.operations
    )
    return cases.Case("", cases.Graph(tuple(map(described, operands)), tuple(operations), (), ()))


def _is_within(graph: Graph, level: int) -> bool:
    case = _as_case(graph)
    return not (
        case.uses_extensions
        or omits_required_input(case.main, is_main=True)
        or feature_level(case) > level
    )


def _parts(trial: Trial) -> Iterator[tuple[Graph, Bounds]]:
    """Each operation alone, on NumPy's inputs: a quantized step that is rounded the other way, or
    FP16 arithmetic, leaves nothing sure to say of what follows it. Then the whole."""
    graph = trial.graph
    for step in graph.operations:
        alone = graph.without([other for other in graph.operations if other is not step])
        yield alone, Bounds([step])
    if len(graph.operations) > 1 and all(operand.type != F16 for operand in graph.operands):
        yield graph, trial.bounds


def _tolerance(graph: Graph, output: Operand) -> Any:
    if output.type not in FLOATS:
        return output.encoding.scale
    has_halves = any(operand.type == F16 for operand in graph.operands)
    tolerance = cases.FLOAT16_TOLERANCE if has_halves else cases.FLOAT32_TOLERANCE
    return tolerance.absolute + tolerance.relative * np.abs(output.real)


def judge(library: Library, trial: Trial) -> Verdict:
    hides_shapes = trial.settings.hidden_shapes and library.level >= 3
    settings = replace(trial.settings, hidden_shapes=hides_shapes)
    has_run = False
    for graph, bounds in () if settings.extended else _parts(trial):
        if not graph.inputs or not _is_within(graph, library.level):
            continue
        feeds = [list(map(decoy, graph.inputs)), [operand.stored for operand in graph.inputs]]
        try:
            actual, _ = library.run(graph, settings, library.device, feeds)
        except Unsupported:
            continue
        except CallFailed as error:
            return Verdict("failure", str(error))
        has_run = True
        for values, output in zip(actual, graph.outputs, strict=True):
            allowed = bounds[output] + _tolerance(graph, output)
            found = (
                ""
                if output in bounds.untracked
                else difference(output, values, output.stored, allowed)
            )
            if found and output.producer:
                name = output.producer.name
                return Verdict("disagreement", f"the library differs from NumPy in {name}: {found}")
    return Verdict(is_skipped=not has_run)
