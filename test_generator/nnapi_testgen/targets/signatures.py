"""Names an operation's inputs, by the signatures in nnapid's operation table."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any

from ..cases import Graph, Lifetime, Operation
from ..operand_types import canonical_type_name

Rule = dict[str, Any]

TABLE = Path(__file__).parent / "nnapid.json"
LAYOUT_FLAG = "nchw"
ANY_TYPE = "ANY"
OMITTABLE_IN_NNAPID_ALONE = frozenset({("TRANSPOSE_CONV_2D", "bias")})


@cache
def operation_table() -> dict[str, Any]:
    return dict(json.loads(TABLE.read_bytes())["operations"])


def input_rules(graph: Graph, operation: Operation) -> list[Rule]:
    """A rule for each input. There is none if no form fits, or if an input of the form repeats."""
    names = [operand.type.name for operand in graph.pick(operation.inputs)]
    for form in operation_table().get(operation.name, {}).get("forms", []):
        rules = form["inputs"]
        count_fits = len(names) == len(rules) or (
            len(names) < len(rules) and rules[len(names)].get("may_end_before")
        )
        if (
            count_fits
            and not any(rule.get("repeated") for rule in rules)
            and all(_may_be(form, rule, name) for rule, name in zip(rules, names, strict=False))
        ):
            return list(rules[: len(names)])
    return []


def _may_be(form: dict[str, Any], rule: Rule, type_name: str) -> bool:
    # Only scalars tell forms apart, and a wrong tensor type is some other rule's business.
    choices = [row.get(rule["type"], rule["type"]) for row in form["type_rows"]] or [rule["type"]]
    return type_name.startswith("TENSOR_") or type_name in map(canonical_type_name, choices)


def spread_rules(rules: list[Rule], count: int) -> list[Rule] | None:
    """A rule for each of `count` operands, if the list may have that many."""
    if count < len(rules):
        return rules[:count] if rules[count].get("may_end_before") else None
    spare = count - len(rules)
    spread = [rule for rule in rules for _ in range(1 + spare * bool(rule.get("repeated")))]
    return spread if len(spread) == count else None


def allowed_counts(name: str, side: str, count: int) -> str | None:
    """The numbers of "inputs" or "outputs" that an operation takes, if `count` is none of them."""
    lists = [form[side] for form in operation_table().get(name, {}).get("forms", [])]
    if not lists or any(spread_rules(rules, count) is not None for rules in lists):
        return None
    counts = sorted(
        {n for rules in lists for n in range(len(rules) + 1) if spread_rules(rules, n) is not None}
    )
    if any(rule.get("repeated") for rules in lists for rule in rules):
        return f"{counts[0]} or more"
    *others, last = map(str, counts)
    return f"{', '.join(others)} or {last}" if others else last


def _takes_regardless(rule: Rule, type_name: str) -> bool:
    """Whether the operand may have the type whichever row is chosen."""
    is_integer = type_name.startswith(("TENSOR_INT", "TENSOR_UINT"))
    return rule["type"] == ANY_TYPE or (is_integer and "any_integer_if_extended" in rule)


def has_type_row(graph: Graph, operation: Operation) -> bool:
    """Whether the table has the operation with these types, those that are omitted aside."""
    for form in operation_table().get(operation.name, {}).get("forms", []):
        inputs = spread_rules(form["inputs"], len(operation.inputs))
        outputs = spread_rules(form["outputs"], len(operation.outputs))
        if inputs is None or outputs is None:
            continue
        given = [
            (rule["type"], graph.operands[index].type.name)
            for rule, index in zip(
                inputs + outputs, operation.inputs + operation.outputs, strict=True
            )
            if not _takes_regardless(rule, graph.operands[index].type.name)
            and not is_omitted(graph, index, is_main=True)
        ]
        for row in form["type_rows"] or [{}]:
            if all(canonical_type_name(row.get(wanted, wanted)) == name for wanted, name in given):
                return True
    return False


def named_inputs(graph: Graph, operation: Operation) -> dict[str, int]:
    """The operand's index for each input's name, in the operation's order."""
    names = [rule["name"] for rule in input_rules(graph, operation)]
    return dict(zip(names, operation.inputs, strict=False))


def is_omitted(graph: Graph, index: int, is_main: bool) -> bool:
    operand = graph.operands[index]
    is_given = operand.is_constant or (is_main and index in graph.inputs)
    return operand.lifetime is Lifetime.NO_VALUE or (is_given and not operand.data)


def omits_required_input(graph: Graph, is_main: bool) -> bool:
    """Whether an input has no value though NNAPI needs one, and nnapid does without unasked."""
    return any(
        (operation.name, name) in OMITTABLE_IN_NNAPID_ALONE and is_omitted(graph, index, is_main)
        for operation in graph.operations
        if any(operation.name == each for each, _ in OMITTABLE_IN_NNAPID_ALONE)
        for name, index in named_inputs(graph, operation).items()
    )


def takes_layout(name: str) -> bool:
    forms = operation_table().get(name, {}).get("forms", [])
    return any(rule["name"] == LAYOUT_FLAG for form in forms for rule in form["inputs"])


def layout_of(graph: Graph, operation: Operation) -> str | None:
    """None for an operation that has no layout."""
    if not takes_layout(operation.name):
        return None
    flag = named_inputs(graph, operation).get(LAYOUT_FLAG)
    return "NCHW" if flag is not None and graph.operands[flag].values.any() else "NHWC"
