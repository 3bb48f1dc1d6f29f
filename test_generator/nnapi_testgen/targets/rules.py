"""The skip rules that a profile can name, for all operations or for one."""

from __future__ import annotations

from collections.abc import Callable

from ..cases import Case, Graph, Operation
from .signatures import LAYOUT_FLAG, is_omitted, named_inputs


class Unsupported(Exception):
    def __init__(self, rule: str, detail: str = "") -> None:
        super().__init__(rule, detail)
        self.rule, self.detail = rule, detail


def no_omitted_inputs(case: Case, graph: Graph, operation: Operation) -> None:
    for position, index in enumerate(operation.inputs):
        if is_omitted(graph, index, graph is case.main):
            raise Unsupported("input with no value", f"input {position} of {operation.name}")


def bool_only_as_layout(case: Case, graph: Graph, operation: Operation) -> None:
    flag = named_inputs(graph, operation).get(LAYOUT_FLAG)
    for position, index in enumerate(operation.inputs):
        if graph.operands[index].type.name == "BOOL" and index != flag:
            raise Unsupported(
                "BOOL that is no layout flag", f"input {position} of {operation.name}"
            )


def matching_inputs(case: Case, graph: Graph, operation: Operation) -> None:
    types = [operand.type for operand in graph.pick(operation.inputs[:2])]
    if len(set(types)) > 1 and any(len(each.dimensions) != 1 for each in types):
        raise Unsupported("inputs differ in type, shape or quantization", operation.name)


def output_scale_above_product(case: Case, graph: Graph, operation: Operation) -> None:
    if len(operation.inputs) < 2:
        return
    data, weights, output = graph.pick((*operation.inputs[:2], operation.outputs[0]))
    # The margin keeps 0.1 x 0.1 and 0.01 equal, however each is rounded.
    least = data.type.scale * weights.type.scale * (1 + 1e-6)
    if data.type.name == "TENSOR_QUANT8_ASYMM" and output.type.scale <= least:
        raise Unsupported("output scale not above input scale x filter scale", operation.name)


RULES: dict[str, Callable[[Case, Graph, Operation], None]] = {
    "no_omitted_inputs": no_omitted_inputs,
    "bool_only_as_layout": bool_only_as_layout,
    "matching_inputs": matching_inputs,
    "output_scale_above_product": output_scale_above_product,
}
