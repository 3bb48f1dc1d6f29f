"""Ways to restate a case within a target's limits. Each gives a new case that is valid NNAPI."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..cases import Case, Graph, Lifetime, Operand, Operation
from ..operand_types import OperandType
from .signatures import LAYOUT_FLAG, input_rules, is_omitted, named_inputs

# What leaving out each of these optional inputs means.
DEFAULTS = {
    LAYOUT_FLAG: 0,
    "dilation_width": 1,
    "dilation_height": 1,
    "align_corners": 0,
    "half_pixel_centers": 0,
}


class GraphEditor:
    """Replaces a graph's operations one by one, and drops the constants that they no longer use."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.operands = list(graph.operands)

    def add_int32(self, name: str, value: int | list[int]) -> int:
        data = np.array(value, "<i4")
        operand_type = OperandType("TENSOR_INT32" if data.ndim else "INT32", data.shape)
        self.operands.append(Operand(name, operand_type, Lifetime.CONSTANT_COPY, data.tobytes()))
        return len(self.operands) - 1

    def constant(self, index: int) -> float | None:
        """A scalar's value, unless it arrives only at run time."""
        operand = self.operands[index]
        return float(operand.values[0]) if operand.is_constant and operand.data else None

    def map_operations(self, change: Callable[[GraphEditor, Operation], Operation]) -> Graph:
        graph = self.graph
        operations = [change(self, operation) for operation in graph.operations]
        used = {index for each in operations for index in (*each.inputs, *each.outputs)}
        freed = {index for each in graph.operations for index in each.inputs} - used
        kept = [index for index in range(len(self.operands)) if index not in freed]
        new_index = {old: new for new, old in enumerate(kept)}

        def renumbered(indexes: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(new_index[index] for index in indexes if index in new_index)

        return Graph(
            tuple(self.operands[index] for index in kept),
            tuple(
                replace(each, inputs=renumbered(each.inputs), outputs=renumbered(each.outputs))
                for each in operations
            ),
            renumbered(graph.inputs),
            renumbered(graph.outputs),
        )


def map_graphs(case: Case, change: Callable[[Graph], Graph]) -> Case:
    return replace(case, main=change(case.main), referenced=tuple(map(change, case.referenced)))


def map_operations(case: Case, change: Callable[[GraphEditor, Operation], Operation]) -> Case:
    return map_graphs(case, lambda graph: GraphEditor(graph).map_operations(change))


def widen_float16(case: Case) -> Case:
    def widened(operand: Operand) -> Operand:
        if "FLOAT16" not in operand.type.name:
            return operand
        wide = replace(operand.type, name=operand.type.name.replace("16", "32"))
        return replace(operand, type=wide, data=operand.values.astype(wide.element).tobytes())

    wide = map_graphs(case, lambda g: replace(g, operands=tuple(map(widened, g.operands))))
    return case if wide == case else replace(wide, has_float16_accuracy=True)


def single_input(case: Case) -> Case:
    """Keeps the input that is read first, which is the data rather than the weights."""
    graph = case.main
    read = (index for operation in graph.operations for index in operation.inputs)
    kept = tuple(index for index in (*read, *graph.inputs) if index in graph.inputs)[:1]
    operands = list(graph.operands)
    for index in set(graph.inputs) - set(kept):
        operand = operands[index]
        shape = operand.actual_dimensions or operand.type.dimensions
        operands[index] = replace(
            operand,
            type=replace(operand.type, dimensions=shape),
            lifetime=Lifetime.CONSTANT_COPY if operand.data else Lifetime.NO_VALUE,
        )
    return replace(case, main=replace(graph, operands=tuple(operands), inputs=kept))


def default_permutation(case: Case) -> Case:
    """Spells out an omitted permutation as n-1 ... 0."""

    def filled(editor: GraphEditor, operation: Operation) -> Operation:
        graph = editor.graph
        index = named_inputs(graph, operation).get("permutation")
        if index is None or not is_omitted(graph, index, graph is case.main):
            return operation
        rank = len(graph.operands[operation.inputs[0]].type.dimensions)
        axes = editor.add_int32("permutation", list(reversed(range(rank))))
        return replace(operation, inputs=tuple(axes if i == index else i for i in operation.inputs))

    return map_operations(case, filled)


def drop_default_options(case: Case) -> Case:
    """Leaves out trailing inputs that only restate a default, such as a false layout flag."""

    def shortened(editor: GraphEditor, operation: Operation) -> Operation:
        rules = input_rules(editor.graph, operation)
        end = len(operation.inputs)
        for position, rule in reversed(list(enumerate(rules))):
            default = DEFAULTS.get(rule["name"])
            if default is None or editor.constant(operation.inputs[position]) != default:
                break
            if rule.get("may_end_before"):
                end = position
        return replace(operation, inputs=operation.inputs[:end])

    return map_operations(case, shortened)


# In the order in which they are applied.
REWRITES: dict[str, Callable[[Case], Case]] = {
    "widen_float16": widen_float16,
    "single_input": single_input,
    "default_permutation": default_permutation,
    "drop_default_options": drop_default_options,
}
