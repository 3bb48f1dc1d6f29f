"""Prints docs/operations.md from the capabilities JSON on its standard input."""

import json
import sys
from typing import Any

Json = dict[str, Any]

_VARIABLES = "TUVWX"
_INTRODUCTION = """\
# Operations

<!-- Written by `make operations-page` from the table in runtime/ops. Change that, not this. -->

nnapid runs all {standard} operations of NNAPI feature level 8, and {own} of its own. This page
gives what the validator accepts; `nnapi capabilities --json` gives the same as data. NNAPI's
specification defines what its operations compute.

- Operands are listed in order. A letter stands for a type, and each row of the table that follows
  allows any choice of one type from each cell. `TENSOR_` types are tensors, and the rest scalars.
- Where an operation has several forms, the first whose operand count and types fit is taken.
- An *optional* operand may be left off the end of the list, with all that follow it. An
  *omittable* one keeps its place and may be given no value.
- † marks what NNAPI forbids, and a model may use after `nnapid_model_allow_extensions`.
- ‡ marks nnapid's own operations and types. They come from `<nnapid.h>`, and need no such call.
"""


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def type_name(name: str, types: Json) -> str:
    if name not in types:
        return "any" if name == "ANY" else name
    return f"`{name}`" + (" ‡" if types[name]["extension"] else "")


def ranks(operand: Json) -> str:
    if "max_rank" not in operand:
        return ""
    least, most = operand["min_rank"], operand["max_rank"]
    text = str(most) if least == most else f"{least} to {most}" if least else f"up to {most}"
    lifted = operand.get("max_rank_if_extended", most)
    return f"{text} ({lifted} †)" if lifted > most else text


def notes(operand: Json, after_optional: bool) -> str:
    words = {
        "may_end_before": "optional",
        "omittable": "omittable",
        "omittable_if_extended": "omittable †",
        "any_integer_if_extended": "or any plain integer tensor †",
        "repeated": "one or more",
        "same_quantization": "quantized like the first T",
    }
    tied = after_optional and not operand.get("may_end_before")
    found = [word for key, word in words.items() if operand.get(key)]
    return ", ".join(["comes with the one before"] * tied + found)


def operand_table(form: Json, types: Json) -> str:
    rows = []
    for side, label in (("inputs", "in"), ("outputs", "out")):
        after_repeated = after_optional = False
        for index, operand in enumerate(form[side]):
            place = label if after_repeated else f"{label} {index}"
            after_repeated |= operand.get("repeated", False)
            kind = type_name(operand["type"], types)
            remarks = notes(operand, after_optional)
            rows.append([place, f"`{operand['name']}`", kind, ranks(operand), remarks])
            after_optional |= operand.get("may_end_before", False)
    return table(["Place", "Name", "Type", "Rank", "Notes"], rows)


def merged(rows: list[list[str]]) -> list[list[str]]:
    """Joins the rows that differ in one column alone: the last, and then the first."""
    for column in (len(rows[0]) - 1, 0):
        groups: dict[tuple[str, ...], list[str]] = {}
        for row in rows:
            groups.setdefault((*row[:column], *row[column + 1 :]), []).append(row[column])
        rows = [
            [*rest[:column], ", ".join(cells), *rest[column:]] for rest, cells in groups.items()
        ]
    return rows


def type_table(form: Json, types: Json) -> str:
    variables = [letter for letter in _VARIABLES if any(letter in row for row in form["type_rows"])]
    rows = []
    for row in form["type_rows"]:
        cells = [type_name(row[letter], types) for letter in variables]
        if cells:
            rows.append([cells[0] + " †" * row.get("extended", False), *cells[1:]])
    if len(variables) == 1:
        return f"{variables[0]} is one of {', '.join(row[0] for row in rows)}."
    return table(variables, merged(rows)) if rows else ""


def section(name: str, operation: Json, types: Json) -> list[str]:
    code = f"`NNAPID_{name}` ‡" if operation["extension"] else f"Code {operation['code']}"
    blocks = [f"## {name}", f"{operation['summary']} {code}."]
    forms = operation["forms"]
    type_tables = [type_table(form, types) for form in forms]
    for index, form in enumerate(forms):
        blocks += [f"Form {index + 1}:"] * (len(forms) > 1)
        blocks.append(operand_table(form, types))
        if len(set(type_tables)) > 1:
            blocks.append(type_tables[index])
    if len(set(type_tables)) == 1:
        blocks.append(type_tables[0])
    return blocks


def page(capabilities: Json) -> str:
    operations = dict(sorted(capabilities["operations"].items()))
    own = sum(operation["extension"] for operation in operations.values())
    index = [
        [f"[{name}](#{name.lower()})" + " ‡" * operation["extension"], operation["summary"]]
        for name, operation in operations.items()
    ]
    blocks = [_INTRODUCTION.format(standard=len(operations) - own, own=own).rstrip()]
    blocks.append(table(["Operation", "What it does"], index))
    for name, operation in operations.items():
        blocks += section(name, operation, capabilities["types"])
    return "\n\n".join(filter(None, blocks))


if __name__ == "__main__":
    sys.stdout.buffer.write(f"{page(json.load(sys.stdin.buffer))}\n".encode())
