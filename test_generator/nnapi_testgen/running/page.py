"""The page of results: by way of running, operation and type, and then each failure."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ..operand_types import TRAITS
from .failure import failure_details
from .results import FAILURES, Result, skip_reasons

STYLE = Path(__file__).with_name("page.css")
RULES = "The API's rules"
VERDICTS = {"passed": "passed", "failed": "failed", "known": "known to fail", "skipped": "skipped"}


@dataclass(frozen=True)
class Run:
    library: str
    description: str
    command: Sequence[str]  # That runs the tests again.
    shard: str | None


class _Matrix:
    """Counts of verdicts by operation and something else. A cell links to its first failure."""

    def __init__(self) -> None:
        self.cells: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self.anchors: dict[tuple[str, str], int] = {}

    def add(self, row: str, column: str, verdict: str, number: int) -> None:
        self.cells[row, column][verdict] += 1
        if verdict in FAILURES:
            self.anchors.setdefault((row, column), number)

    def html(self, columns: Iterable[str], classes: str = "") -> str:
        used = {column for _, column in self.cells}
        shown = [column for column in columns if column in used]
        head = "".join(f"<th><span>{escape(_heading(column))}</span></th>" for column in shown)
        rows = "".join(
            f"<tr><th>{escape(row)}</th>{''.join(self._cell(row, each) for each in shown)}</tr>\n"
            for row in sorted({row for row, _ in self.cells})
        )
        return (
            f'<table class="matrix {classes}"><thead><tr><th>Operation</th>{head}</tr></thead>\n'
            f"<tbody>{rows}</tbody></table>"
        )

    def _cell(self, row: str, column: str) -> str:
        counts = self.cells.get((row, column))
        if not counts:
            return "<td></td>"
        title = ", ".join(
            f"{counts[key]} {words}" for key, words in VERDICTS.items() if counts[key]
        )
        worst = next(key for key in (*FAILURES, "passed", "skipped") if counts[key])
        text = f"{counts['passed']}" if worst == "passed" else "skip"
        if worst in FAILURES:
            wrong, ran = counts["failed"] + counts["known"], counts.total() - counts["skipped"]
            text = f'<a href="#case-{self.anchors[row, column]}">✗ {wrong}/{ran}</a>'
        return f'<td class="{worst}" title="{title}">{text}</td>'


def _heading(column: str) -> str:
    if column in TRAITS and column != "SUBGRAPH" and not column.startswith("TENSOR_"):
        return f"{column} scalar"
    return column.removeprefix("TENSOR_").replace("_", " ") if column in TRAITS else column


def _subjects(result: Result) -> set[tuple[str, str]]:
    """Each operation of the case, with the type of its first input."""
    return {
        (each.name, graph.operands[each.inputs[0]].type.name)
        for graph, each in (result.case.operations() if result.case else ())
        if each.inputs and not each.is_placeholder
    }


def _way_names(results: Sequence[Result]) -> list[str]:
    """In the harness's order, which the case that ran in the most ways shows best."""
    fullest_first = sorted((each.ways for each in results), key=len, reverse=True)
    return list(dict.fromkeys(name for ways in fullest_first for name in ways))


def _by_way(results: Sequence[Result]) -> str:
    rows = []
    for name in _way_names(results):
        ways = [each.ways[name] for each in results if name in each.ways]
        counts = Counter(way.verdict for way in ways)
        cells = "".join(
            f'<td class="{key}">{counts[key]}</td>' if counts[key] else "<td></td>"
            for key in VERDICTS
        )
        reasons = Counter(way.cause for way in ways if way.verdict == "skipped").most_common(1)
        reason = escape(reasons[0][0]) if reasons else ""
        rows.append(f'<tr><th>{name}</th>{cells}<td class="words">{reason}</td></tr>\n')
    head = "".join(f"<th>{words.capitalize()}</th>" for words in VERDICTS.values())
    return (
        "<p>A case that does not pass plainly is run in no other way.</p>"
        f"<table><thead><tr><th>Way</th>{head}<th>Commonest reason to skip</th></tr></thead>\n"
        f"<tbody>{''.join(rows)}</tbody></table>"
    )


def _matrices(results: Sequence[Result]) -> tuple[str, str]:
    by_type, by_way = _Matrix(), _Matrix()
    for number, result in enumerate(results):
        if result.verdict == "skipped" and result.case and result.case.uses_extensions:
            continue  # To another vendor, these rows and columns would only hide NNAPI's.
        subjects = _subjects(result)
        for operation, type_name in subjects:
            by_type.add(operation, type_name, result.verdict, number)
        for operation in {operation for operation, _ in subjects}:
            for name, way in result.ways.items():
                by_way.add(operation, name, way.verdict, number)
    types = sorted(TRAITS, key=lambda name: not name.startswith("TENSOR_"))
    legend = (
        "<p>A column is the type of an operation's first input. A figure counts the cases that "
        "passed, and ✗ 2/9 is two failures in nine. Point at a cell for all its counts.</p>"
    )
    return legend + by_type.html(types), by_way.html(_way_names(results), "upright")


def _failures(run: Run, results: Sequence[Result]) -> Iterator[str]:
    groups: dict[str, list[int]] = defaultdict(list)
    for number, result in enumerate(results):
        if result.verdict in FAILURES:
            operations = sorted({operation for operation, _ in _subjects(result)})
            groups[", ".join(operations) if result.case else RULES].append(number)
    for heading, numbers in sorted(groups.items()):
        yield f"<h3>{escape(heading)} ({len(numbers)})</h3>"
        yield from (failure_details(results[each], each, run.command) for each in numbers)
    if mended := [escape(each.id) for each in results if each.was_known_to_fail]:
        yield f"<h3>Listed as known failures, but passing ({len(mended)})</h3>"
        yield f"<pre>{chr(10).join(mended)}</pre>"


def _skips(results: Sequence[Result]) -> Iterator[str]:
    names: dict[str, list[str]] = defaultdict(list)
    for result in results:
        if result.verdict == "skipped":
            names[result.cause].append(escape(result.id))
    for reason, count in skip_reasons(results):
        listed = "\n".join(names[reason])
        yield f"<details><summary>{count}: {escape(reason)}</summary><pre>{listed}</pre></details>"


def results_page(run: Run, results: Sequence[Result]) -> str:
    counts = Counter(each.verdict for each in results)
    totals = " ".join(
        f'<span class="{key}">{counts[key]} {words}</span>'
        for key, words in VERDICTS.items()
        if counts[key]
    )
    by_type, by_way = _matrices(results)
    sections = {
        "Ways of running": _by_way(results),
        "Operations by type": by_type,
        "Operations by way": by_way,
        "Failures": "\n".join(_failures(run, results)),
        "Skips": "\n".join(_skips(results)),
    }
    anchors = {name: name.lower().replace(" ", "-") for name, body in sections.items() if body}
    links = "".join(f'<a href="#{anchor}">{name}</a>' for name, anchor in anchors.items())
    body = "".join(
        f'<h2 id="{anchor}">{name}</h2>\n{sections[name]}\n' for name, anchor in anchors.items()
    )
    title = escape(f"NNAPI conformance of {run.library}")
    seconds = sum(each.seconds for each in results)
    facts = f"{len(results)} tests in {seconds:.1f} seconds, at {run.description}"
    facts += f"; shard {run.shard}." if run.shard else "."
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{title}</title><style>\n{STYLE.read_text('utf-8')}</style></head>\n"
        f'<body><h1>{title}</h1>\n<p class="totals">{totals}</p>\n<p>{escape(facts)}</p>\n'
        f"<nav>{links}</nav>\n{body}</body></html>\n"
    )
