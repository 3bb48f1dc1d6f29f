"""What the emitters of Mocha tests share: titles, and values as JavaScript."""

from __future__ import annotations

import json
import re
from pathlib import Path

import numpy as np

from ..cases import Operand, Skip, Spec
from .literals import Tables, float_texts

SUPPORT = Path(__file__).parent.parent / "mocha"

# FP16 values are written as FP32, which holds each of them exactly.
ARRAY_CLASSES = {
    **{"<f4": "Float32Array", "<f2": "Float32Array", "u1": "Uint8Array", "i1": "Int8Array"},
    **{"<u2": "Uint16Array", "<i2": "Int16Array", "<u4": "Uint32Array", "<i4": "Int32Array"},
    **{"<i8": "BigInt64Array", "<u8": "BigUint64Array", "<f8": "Float64Array"},
}
SPECIAL_FLOATS = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


def support_code(name: str) -> str:
    """One of the support files, without its opening."""
    return (SUPPORT / name).read_text("utf-8").partition("\n\n")[2]


def titles_of(spec: Spec) -> list[str]:
    """conv_float_2's third example is "check result for Conv float example/2-3"."""
    numbered = re.fullmatch(r"(.*)(?<!_v\d)_(\d+)", spec.name)
    words = (numbered[1] if numbered else spec.name).replace("_", " ")
    title = f"check result for {words[:1].upper()}{words[1:]} example"
    title += f"/{numbered[2]}" if numbered else ""
    has_several = any(case.example > 1 for case in spec.cases)
    return [
        title
        + (f"-{case.example}" if has_several else "")
        + (f" ({case.label})" if case.label else "")
        for case in spec.cases
    ]


def js_string(text: str) -> str:
    """All ASCII and on one line, so it is as safe in a // comment or a <script> as in code."""
    return json.dumps(text).replace("<", "\\u003c")


def js_numbers(operand: Operand) -> list[str]:
    if operand.type.is_float:
        is_double = operand.values.dtype == np.float64
        texts = map(repr, operand.values.tolist()) if is_double else float_texts(operand.values)
        return [SPECIAL_FLOATS.get(text, text.removesuffix(".0")) for text in texts]
    suffix = "n" if operand.type.element.itemsize == 8 else ""
    return [f"{value}{suffix}" for value in operand.values.tolist()]


def skipped_test(title: str, case: Skip) -> str:
    return f"it.skip({js_string(f'{title} [skipped: {case.reason}]')}, function () {{}});\n"


def new_array(operand: Operand, argument: str) -> str:
    return f"new {ARRAY_CLASSES[operand.type.traits.element]}({argument})"


def js_array(tables: Tables, operand: Operand) -> str:
    inline = tables.inline(operand)
    return tables.name(operand) if inline is None else new_array(operand, f"[{inline}]")


def table_declarations(tables: Tables) -> list[str]:
    return [
        f"const {name} = new {ARRAY_CLASSES[operand.type.traits.element]}([\n{body}]);\n"
        for name, operand, body in tables.entries
    ]
