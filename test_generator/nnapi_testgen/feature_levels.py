"""The first of NNAPI's feature levels, 1 to 8, that has all that a case uses."""

from __future__ import annotations

from collections.abc import Iterator

from .cases import Case, Graph, Lifetime, Operand, Operation
from .codes import nnapi_operations
from .targets.signatures import is_omitted

OF_VERSION = {
    "V1_1": 2,
    "V1_2": 3,
    "V1_3": 4,
    "AIDL_V1": 5,
    "AIDL_V2": 6,
    "AIDL_V3": 7,
    "AIDL_V4": 8,
}
# Each level added a run of operation codes.
FIRST_OPERATIONS = {
    "BATCH_TO_SPACE_ND": 2,
    "ABS": 3,
    "QUANTIZED_LSTM": 4,
    "BATCH_MATMUL": 6,
    "MIRROR_PAD": 7,
}
FIRST_TYPES = (
    *("FLOAT32", "INT32", "UINT32", "TENSOR_FLOAT32", "TENSOR_INT32"),
    *("TENSOR_QUANT8_ASYMM", "TENSOR_OEM_BYTE"),
)
FOURTH_TYPES = ("TENSOR_QUANT8_ASYMM_SIGNED", "SUBGRAPH")

# Types of a first input that an operation came to take later than its others.
LATER_TYPES = {
    **{(name, "TENSOR_INT32"): 4 for name in ("ADD", "SUB", "MUL", "DIV", "ABS")},
    **{(name, "TENSOR_QUANT8_ASYMM"): 3 for name in ("SUB", "TANH", "L2_NORMALIZATION")},
    ("RESIZE_BILINEAR", "TENSOR_QUANT8_ASYMM"): 3,
    **{
        ("CAST", f"TENSOR_{name}"): 4
        for name in ("BOOL8", "QUANT8_SYMM", "QUANT16_ASYMM", "QUANT16_SYMM")
    },
    ("RESHAPE", "TENSOR_INT32"): 6,
    ("RSQRT", "TENSOR_QUANT8_ASYMM"): 7,
    ("RSQRT", "TENSOR_QUANT8_ASYMM_SIGNED"): 7,
}
# Operations that gained operands: the most that they had before, and the level that added more.
LATER_INPUTS = {
    **{"SOFTMAX": (2, 3), "L2_NORMALIZATION": (1, 3), "LOCAL_RESPONSE_NORMALIZATION": (5, 3)},
    **{"LSTM": (23, 3), "RESIZE_BILINEAR": (4, 4), "RESIZE_NEAREST_NEIGHBOR": (4, 4)},
}
LATER_OUTPUTS = {
    **{"UNIDIRECTIONAL_SEQUENCE_RNN": 1, "UNIDIRECTIONAL_SEQUENCE_LSTM": 1},
    **{"BIDIRECTIONAL_SEQUENCE_RNN": 2, "BIDIRECTIONAL_SEQUENCE_LSTM": 2},
}
FIRST_RANKS = {
    "SOFTMAX": (2, 4),
    "L2_NORMALIZATION": (4,),
    "LOCAL_RESPONSE_NORMALIZATION": (4,),
    "PAD": (4,),
}
SCALED_PRODUCTS = ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED", "MUL")
SPARSE_PROJECTION = 3


def feature_level(case: Case) -> int:
    """Of NNAPI's part: a library that has nnapid's extensions has every level."""
    levels = [OF_VERSION.get(case.version, 1), 2 if case.is_relaxed else 1]
    levels += (_of_operand(case, operand) for operand in case.operands())
    for graph, operation in case.operations():
        if operation.name in nnapi_operations():
            levels += _of_operation(graph, operation)
    return max(levels)


def _of_operand(case: Case, operand: Operand) -> int:
    declared = operand.type
    if declared.name not in FIRST_TYPES:
        return 4 if declared.name in FOURTH_TYPES else 3
    is_open = declared.is_tensor and (not declared.dimensions or 0 in declared.dimensions)
    if operand.lifetime is Lifetime.SUBGRAPH_OUTPUT:
        return 3 if is_open or case.has_dynamic_outputs else 1
    return 3 if is_open and operand.lifetime is Lifetime.TEMPORARY_VARIABLE else 1


def _of_operation(graph: Graph, operation: Operation) -> Iterator[int]:
    name, code = operation.name, nnapi_operations().index
    yield from (level for first, level in FIRST_OPERATIONS.items() if code(name) >= code(first))
    if name in LATER_INPUTS and len(operation.inputs) > LATER_INPUTS[name][0]:
        yield LATER_INPUTS[name][1]
    if len(operation.outputs) > LATER_OUTPUTS.get(name, len(operation.outputs)):
        yield 4
    inputs, output = graph.pick(operation.inputs), graph.operands[operation.outputs[0]]
    if len(inputs) > 0:
        yield LATER_TYPES.get((name, inputs[0].type.name), 1)
    if len(inputs) > 1:
        yield _of_form(graph, operation, inputs, output)
    if inputs and name in FIRST_RANKS and len(inputs[0].type.dimensions) not in FIRST_RANKS[name]:
        yield 3


def _of_form(graph: Graph, operation: Operation, inputs: list[Operand], output: Operand) -> int:
    """What an operation came to allow of its operands' values and of how they go together."""
    name, first, second = operation.name, inputs[0].type, inputs[1].type
    if name in ("EMBEDDING_LOOKUP", "HASHTABLE_LOOKUP") and output.type.name == "TENSOR_FLOAT16":
        return 4
    if name == "BIDIRECTIONAL_SEQUENCE_RNN" or name == "BIDIRECTIONAL_SEQUENCE_LSTM":
        auxiliary = operation.inputs[9 if name.endswith("RNN") else 39 :][:3]
        given = [not is_omitted(graph, index, is_main=True) for index in auxiliary]
        return 4 if given == [True, False, False] else 3  # An auxiliary input with no weights.
    is_quantized = first.name == "TENSOR_QUANT8_ASYMM"
    is_later = (
        (
            name in SCALED_PRODUCTS
            and is_quantized
            and output.type.scale <= first.scale * second.scale
        )
        or (
            name == "CONCATENATION"
            and len({(each.type.scale, each.type.zero_point) for each in (*inputs[:-1], output)})
            > 1
        )
        or (name == "CONCATENATION" and (inputs[-1].values < 0).any())
        or (name in ("PAD", "SPACE_TO_BATCH_ND") and first.zero_point != 0)
        or (name == "RESIZE_BILINEAR" and second.is_float)
        or (name == "EMBEDDING_LOOKUP" and second.name != "TENSOR_FLOAT32")
        or (name == "LSH_PROJECTION" and (inputs[-1].values == SPARSE_PROJECTION).any())
        or (name == "TRANSPOSE" and is_omitted(graph, operation.inputs[1], is_main=True))
    )
    return 3 if is_later else 1
