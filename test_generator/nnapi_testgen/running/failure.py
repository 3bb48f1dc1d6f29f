"""One failure on the page of results: its causes, values and graph, and how to repeat it."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from html import escape

from ..cases import Case, Graph, Lifetime, Operand, Operation
from ..emitters.literals import float_text, float_texts
from ..targets.signatures import input_rules
from .results import Result, WayResult

MOST_VALUES = 24
MOST_OPERATIONS = 40
ROLES = {
    Lifetime.SUBGRAPH_INPUT: "input",
    Lifetime.SUBGRAPH_OUTPUT: "expected output",
    Lifetime.CONSTANT_COPY: "constant",
    Lifetime.CONSTANT_REFERENCE: "constant in shared memory",
    Lifetime.TEMPORARY_VARIABLE: "temporary",
    Lifetime.NO_VALUE: "omitted",
    Lifetime.SUBGRAPH: "referenced graph",
}


def repeating_command(result: Result, command: Sequence[str]) -> str:
    pattern = re.sub(r"([][\\.*+?(){}|^$])", r"\\\1", result.id)
    ways = [part for name in result.failures for part in ("--way", name)]
    return shlex.join([*command, "--filter", f"^{pattern}$", *ways])


def failure_details(result: Result, number: int, command: Sequence[str]) -> str:
    """The anchor is inside, because a browser opens what it must to show a link's target."""
    ways = " ".join(
        f'<span class="{way.verdict}">{name}</span>' for name, way in result.failures.items()
    )
    parts = [
        f'<div id="case-{number}" style="scroll-margin-top: 5rem"></div>',
        *_causes(result),
        *(_graphs(result.case) if result.case else ()),
        "<h4>To repeat it</h4>",
        f'<pre class="command">{escape(repeating_command(result, command))}</pre>',
    ]
    return f"<details><summary>{escape(result.id)} {ways}</summary>{''.join(parts)}</details>"


def _causes(result: Result) -> Iterator[str]:
    names: dict[str, list[str]] = defaultdict(list)
    for name, way in result.failures.items():
        names[way.cause].append(name)
    for cause, ways in names.items():
        yield f"<h4>{', '.join(ways)}</h4><pre>{escape(cause)}</pre>"
        yield _values(result.ways[ways[0]])


def _values(way: WayResult) -> str:
    def row(heading: str, key: str) -> str:
        cells = "".join(
            f'<td class="{"failed" if each["wrong"] and key == "actual" else ""}">'
            f"{escape(str(each[key]))}</td>"
            for each in way.values
        )
        return f"<tr><th>{heading}</th>{cells}</tr>"

    if not way.values:
        return ""
    rows = row(f"Output&nbsp;{way.output}&nbsp;at", "index") + row("Expected", "expected")
    return f'<div class="wide"><table>{rows}{row("Actual", "actual")}</table></div>'


def _graphs(case: Case) -> Iterator[str]:
    for number, graph in enumerate(case.graphs):
        relaxed = ", relaxed to FP16" if case.is_relaxed else ""
        yield f"<h4>{f'Referenced graph {number - 1}' if number else f'The graph{relaxed}'}</h4>"
        yield from (_operation(graph, each) for each in graph.operations[:MOST_OPERATIONS])
        if len(graph.operations) > MOST_OPERATIONS:
            yield f"<p>And {len(graph.operations) - MOST_OPERATIONS} more operations.</p>"


def _operation(graph: Graph, operation: Operation) -> str:
    parameters = dict(enumerate(rule["name"] for rule in input_rules(graph, operation)))
    inputs = "".join(
        _operand(index, graph.operands[index], parameters.get(position))
        for position, index in enumerate(operation.inputs)
    )
    outputs = "".join(_operand(index, graph.operands[index]) for index in operation.outputs)
    name = f"<b>→ {escape(operation.name)} →</b>"
    return f'<div class="operation"><div>{inputs}</div>{name}<div>{outputs}</div></div>'


def _operand(index: int, operand: Operand, parameter: str | None = None) -> str:
    declared, values = operand.type, operand.values
    facts = [f"#{index} {operand.name}", ROLES[operand.lifetime], declared.name]
    if declared.is_tensor:
        facts[-1] += f" {list(declared.dimensions)}"
    if declared.scale:
        facts.append(f"scale {float_text(declared.scale)}, zero point {declared.zero_point}")
    if declared.channels:
        scales = map(float_text, declared.channels.scales[:MOST_VALUES])
        facts.append(f"scales along axis {declared.channels.axis}: {' '.join(scales)}")
    first = values[:MOST_VALUES]
    texts = float_texts(first) if declared.is_float else map(str, first.tolist())
    shown = " ".join(texts) + (f" … ({values.size} in all)" if values.size > MOST_VALUES else "")
    return (
        f'<div class="operand"><b>{escape(parameter or operand.name)}</b> <code>{shown}</code> '
        f"<small>{escape(', '.join(facts))}</small></div>"
    )
