"""What the C harness must know to derive further tests from a valid case."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cache

from .cases import Case, Graph, Operation
from .codes import extension_operations
from .operand_types import canonical_type_name
from .targets.signatures import (
    ANY_TYPE,
    TABLE,
    allowed_counts,
    is_omitted,
    operation_table,
    spread_rules,
)

# In these, the values of float and quantized tensors are boxes, limits or counts of turns.
STEERED_BY_VALUES = frozenset(
    {
        *("AXIS_ALIGNED_BBOX_TRANSFORM", "BOX_WITH_NMS_LIMIT", "DETECTION_POSTPROCESSING"),
        *("GENERATE_PROPOSALS", "HEATMAP_MAX_KEYPOINT", "ROI_ALIGN", "ROI_POOLING", "WHILE"),
    }
)
# One needs its channels' scales to be valid at all, and the other a model.
NEVER_SUBSTITUTED = ("TENSOR_QUANT8_SYMM_PER_CHANNEL", "MODEL")


def inputs_that_may_vary(case: Case) -> set[int]:
    """The operands that are as valid with their elements in another order, for a decoy run."""
    if any(each.name in STEERED_BY_VALUES or each.code for _, each in case.operations()):
        return set()
    # Real values can steer too, once they have become indexes. And an extension that lists
    # indexes may list as many as the values call for.
    makes_integers = any(
        operand.type.name in ("TENSOR_INT32", "TENSOR_INT64")
        and (index not in graph.outputs or each.name in extension_operations())
        for graph, each in case.operations()
        for index, operand in zip(each.outputs, graph.pick(each.outputs), strict=True)
    )
    return {
        index
        for index, operand in zip(case.main.inputs, case.main.pick(case.main.inputs), strict=True)
        if (operand.type.is_float or operand.type.is_bool or "QUANT" in operand.type.name)
        and operand.values.size > 1
        and not makes_integers
    }


@dataclass(frozen=True)
class Misuses:
    """Changes that each make an operation invalid, by the signatures in the operation table."""

    signature: tuple[str | None, ...]
    input_counts: tuple[int, ...]
    output_counts: tuple[int, ...]
    types: tuple[int, ...]  # For each input and then output, a bit for each wrong type's code.


def misuses(graph: Graph, operation: Operation) -> Misuses | None:
    """None for an operation that the table does not have as it stands."""
    types = tuple(
        None if is_omitted(graph, index, is_main=True) else graph.operands[index].type.name
        for index in operation.inputs + operation.outputs
    )
    return _misuses(operation.name, types, len(operation.inputs))


@cache
def _misuses(name: str, types: tuple[str | None, ...], input_count: int) -> Misuses | None:
    counts = {"inputs": input_count, "outputs": len(types) - input_count}
    allowed = _allowed_types(name, types, counts)
    if allowed is None:
        return None
    wrong_inputs, wrong_outputs = (
        tuple(n for n in (count - 1, count + 1) if count and allowed_counts(name, side, n))
        for side, count in counts.items()
    )
    masks = tuple(
        0
        if given is None or ANY_TYPE in names
        else sum(1 << code for each, code in _substitutes().items() if each not in names)
        for given, names in zip(types, allowed, strict=True)
    )
    return Misuses((name, *types), wrong_inputs, wrong_outputs, masks)


def _allowed_types(
    name: str, types: tuple[str | None, ...], counts: dict[str, int]
) -> list[set[str]] | None:
    """For each operand, the types that it may have while all the others keep theirs."""
    allowed: list[set[str]] = [set() for _ in types]
    has_row = False
    for form in operation_table().get(name, {}).get("forms", []):
        inputs, outputs = (spread_rules(form[side], count) for side, count in counts.items())
        if inputs is None or outputs is None:
            continue
        for row in form["type_rows"] or [{}]:
            wanted = [
                canonical_type_name(row.get(rule["type"], rule["type"]))
                for rule in inputs + outputs
            ]
            misfits = [
                position
                for position, given in enumerate(types)
                if given is not None and wanted[position] not in (given, ANY_TYPE)
            ]
            has_row = has_row or not misfits
            if len(misfits) <= 1:
                for position in misfits or range(len(types)):
                    allowed[position].add(wanted[position])
    return allowed if has_row else None


@cache
def _substitutes() -> dict[str, int]:
    return {
        name: entry["code"]
        for name, entry in json.loads(TABLE.read_bytes())["types"].items()
        if not entry["extension"] and name not in NEVER_SUBSTITUTED
    }
