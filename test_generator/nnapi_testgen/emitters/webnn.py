"""Cases as Mocha tests on any WebNN implementation, and a page that runs them in a browser."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..cases import Case, Operand, Skip, Spec
from ..files import SIGNATURE, OutputFolder, file_stem
from ..operand_types import OperandType
from ..webnn.calls import Call, Part, data_type, shape_of
from ..webnn.translation import to_webnn
from .javascript import (
    SPECIAL_FLOATS,
    SUPPORT,
    js_array,
    js_numbers,
    js_string,
    skipped_test,
    support_code,
    table_declarations,
    titles_of,
)
from .literals import Tables

HELPERS = "webnn-helpers.js"
SHARED_NAMES = "{onWebnn, assertClose, assertNoDrift, sameTruth, within}"
OPENING = f"""\
// {SIGNATURE}
'use strict';
if (typeof require === 'function') require('./{HELPERS}');

describe('CTS', function () {{
  const {SHARED_NAMES} = globalThis.webnnHelpers;
  this.timeout(60000);

"""


class WebnnTests:
    def __init__(self, folder: OutputFolder) -> None:
        self._folder = folder
        self._files: list[str] = []
        checks, helpers = support_code("checks.js"), support_code(HELPERS)
        loading = "if (typeof require === 'function') require('./nnapi-globals.js');"
        text = f"// {SIGNATURE}\n'use strict';\n{loading}\n\n{checks}\n{helpers}"
        folder.write(HELPERS, f"{text}\nglobalThis.webnnHelpers = {SHARED_NAMES};\n".encode())
        folder.write("nnapi-globals.js", (SUPPORT / "nnapi-globals.js").read_bytes())
        # In a folder of its own, where Mocha does not look.
        folder.write("browser/webnn-page.js", (SUPPORT / "webnn-page.js").read_bytes())

    def write(self, spec: Spec, cases: Sequence[Case | Skip]) -> None:
        tables = Tables(js_numbers, "  ")  # A page that is opened as a file can read no others.
        tests = [_test(*each, tables) for each in zip(titles_of(spec), cases, strict=True)]
        body = textwrap.indent("\n".join([*table_declarations(tables), *tests]), "  ")
        self._files.append(f"{file_stem(spec)}.test.js")
        self._folder.write(self._files[-1], f"{OPENING}{body}}});\n".encode())

    def write_page(self) -> None:
        """A file's stem has nothing that HTML or a URL would need escaped."""
        scripts = "".join(f'<script src="{name}"></script>\n' for name in (HELPERS, *self._files))
        page = (SUPPORT / "webnn-page.html").read_text("utf-8") + scripts
        self._folder.write("index.html", page.encode())


def _test(title: str, case: Case | Skip, tables: Tables) -> str:
    if isinstance(case, Skip):
        return skipped_test(title, case)
    body = textwrap.indent("\n".join(_Body(tables).lines(case)), "  ")
    return (
        f"// {js_string(case.name)}\n"
        f"it({js_string(title)}, onWebnn(async (builder, run) => {{\n{body}\n}}));\n"
    )


class _Body:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._names: dict[Call, str] = {}

    def lines(self, case: Case) -> Iterator[str]:
        outputs = to_webnn(case)
        calls = _in_order([value for _, value in outputs])
        for each in calls:
            self._names[each] = f"v{len(self._names)}"
            arguments = ", ".join(map(self._text, each.arguments))
            yield f"const {self._names[each]} = builder.{each.method}({arguments});"
        inputs = [[each.arguments[0], each, each.data] for each in calls if each.data]
        wanted = [
            {"operand": value, "dataType": data_type(output.type), "shape": shape_of(output)}
            for output, value in outputs
        ]
        yield f"const results = await run({self._text(inputs)}, {self._text(wanted)});"
        for index, (output, _) in enumerate(outputs):
            tolerance = case.tolerance(output.type)
            within = f"within({tolerance.absolute!r}, {tolerance.relative!r})"
            compared = f"{js_string(output.name)}, results[{index}], expected{index}"
            yield f"const expected{index} = {self._array(output)};"
            yield f"assertClose({compared}, {'sameTruth' if output.type.is_bool else within});"
            if drift := case.drift(output):
                yield f"assertNoDrift({compared}, {drift.bias!r}, {drift.mean_square!r});"

    def _array(self, operand: Operand) -> str:
        return js_array(self._tables, operand)

    def _text(self, value: Any) -> str:
        match value:
            case Call():
                return self._names[value]
            case Part():
                return f"{self._names[value.call]}[{value.index}]"
            case Operand() if value.type.element == np.float16:
                # As bits in an ArrayBuffer, which serves with or without Float16Array.
                return f"{self._array(replace(value, type=OperandType('TENSOR_UINT16')))}.buffer"
            case Operand():
                return self._array(value)
            case list():
                return f"[{', '.join(map(self._text, value))}]"
            case dict():
                return f"{{{', '.join(f'{k}: {self._text(each)}' for k, each in value.items())}}}"
            case str():
                return js_string(value)
            case bool():
                return str(value).lower()
            case int() if abs(value) > 2**53:
                return f"{value}n"
        return SPECIAL_FLOATS.get(repr(value), repr(value))


def _in_order(values: Sequence[Call | Part]) -> list[Call]:
    """Each call after those that it reads. A graph may be deeper than Python's stack."""
    ordered: dict[Call, None] = {}
    pending: list[tuple[Any, bool]] = [(list(values), False)]
    while pending:
        value, is_ready = pending.pop()
        if is_ready:
            ordered[value] = None
        elif isinstance(value, Part):
            pending.append((value.call, False))
        elif isinstance(value, Call) and value not in ordered:
            pending += [(value, True), (list(value.arguments), False)]
        elif isinstance(value, list | dict):
            items = list(value.values()) if isinstance(value, dict) else value
            pending += [(each, False) for each in reversed(items)]
    return list(ordered)
