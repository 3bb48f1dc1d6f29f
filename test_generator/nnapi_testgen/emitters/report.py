"""An HTML page of operation by type and layout: generated, skipped, or lacking any spec."""

from __future__ import annotations

from html import escape
from pathlib import Path

from ..coverage import Coverage, Tally, table_cells
from ..files import write_file
from ..operand_types import TRAITS

STYLE = """
body { font: 14px/1.4 system-ui, sans-serif; margin: 2rem; color: #1b1f24; background: white; }
table { border-collapse: collapse; margin-bottom: 1.5rem; }
th, td { border: 1px solid #d0d7de; padding: 0.2rem 0.6rem; }
td { text-align: center; }
tbody th { text-align: left; font-weight: normal; }
thead th { position: sticky; top: 0; background: #f6f8fa; font-size: 12px; }
span { padding: 0.1rem 0.5rem; }
.generated { background: #d2f4d9; }
.partly { background: #eef6c4; }
.skipped { background: #ffe9b3; }
.lacking { background: #ffd8d5; }
"""

LEGEND = """
<p><span class="generated">generated</span> <span class="partly">partly skipped</span>
<span class="skipped">skipped</span> <span class="lacking">no spec</span></p>
<p>A column is the type of an operation's first input, and a figure is a count of cases. A blank
cell is a pair that nnapid's operation table does not have. Point at a cell for its reasons.</p>
"""


def write_report(path: Path, coverage: Coverage) -> None:
    title = escape(f"Test coverage for {coverage.target_name}")
    reasons = "".join(
        f"<tr><th>{escape(rule)}</th><td>{count}</td></tr>\n"
        for rule, count in coverage.total.reasons()
    )
    if reasons:
        reasons = (
            "<table><thead><tr><th>Reason to skip</th><th>Cases</th></tr></thead>\n"
            f"<tbody>{reasons}</tbody></table>"
        )
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n'
        f"<title>{title}</title><style>{STYLE}</style></head>\n"
        f"<body><h1>{title}</h1>\n<p>{coverage.headline()}</p>\n"
        f"{reasons}{LEGEND}{_matrix(coverage)}</body></html>\n"
    )
    write_file(path, page.encode(errors="backslashreplace"))


def _matrix(coverage: Coverage) -> str:
    cells = {cell: Tally() for cell in table_cells()} | coverage.cells
    used_types = {type_name for _, _, type_name in cells}
    columns = sorted((name for name in TRAITS if name in used_types), key=_is_scalar)
    headings = "".join(f"<th>{_heading(name)}</th>" for name in columns)
    rows = "".join(
        f"<tr><th>{name}</th><td>{layout or ''}</td>"
        + "".join(_cell(cells.get((name, layout, column))) for column in columns)
        + "</tr>\n"
        for name, layout in sorted({cell[:2] for cell in cells}, key=str)
    )
    return (
        f"<table><thead><tr><th>Operation</th><th>Layout</th>{headings}</tr></thead>\n"
        f"<tbody>{rows}</tbody></table>"
    )


def _is_scalar(type_name: str) -> bool:
    return not type_name.startswith("TENSOR_")


def _heading(type_name: str) -> str:
    words = type_name.removeprefix("TENSOR_").replace("_", " ")
    return words + (" scalar" if _is_scalar(type_name) and type_name != "SUBGRAPH" else "")


def _cell(tally: Tally | None) -> str:
    if tally is None:
        return "<td></td>"
    if not tally.skipped:
        kind, text = ("generated", tally.generated) if tally.generated else ("lacking", "no spec")
        return f'<td class="{kind}">{text}</td>'
    reasons = escape("\n".join(f"{count}: {rule}" for rule, count in tally.reasons()))
    kind, start = ("partly", f"{tally.generated}, and ") if tally.generated else ("skipped", "")
    return f'<td class="{kind}" title="{reasons}">{start}{tally.skipped.total()} skipped</td>'
