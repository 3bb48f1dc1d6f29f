"""Checks on specs/ and on the NumPy answers behind it. `make cts` runs the specs themselves."""

import itertools
import math
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest
from nnapi_testgen.answers import (
    F32,
    FLOATS,
    I32,
    NONE,
    QUANT8,
    RELU,
    RELU1,
    RELU6,
    SAME,
    U8,
    Encoding,
    apply,
    apply_all,
    elementwise,
    omitted,
    tensor,
)
from nnapi_testgen.answers.evaluation import outputs_of
from nnapi_testgen.codes import extension_operations, nnapi_operations
from nnapi_testgen.coverage import Coverage, table_cells
from nnapi_testgen.loader import find_specs, load_spec
from nnapi_testgen.operand_types import TRAITS
from nnapi_testgen.targets.signatures import named_inputs, operation_table

SPECS = Path(__file__).parents[2] / "specs"


@pytest.fixture(scope="module")
def cases():
    """Those that must pass."""
    every = [case for path in find_specs([SPECS]) for case in load_spec(path).cases]
    return [case for case in every if not case.expects_failure]


def layers(cases):
    for case in cases:
        for graph, operation in case.operations():
            if not operation.is_placeholder:
                yield case, graph, operation


def test_every_operation_has_a_case_that_must_pass(cases):
    tested = {operation.name for _, _, operation in layers(cases)}
    assert tested == {*nnapi_operations(), *extension_operations()}


def test_no_cell_of_nnapis_operations_and_types_lacks_a_spec(cases):
    coverage = Coverage("nnapid")
    for case in cases:
        coverage.add(case, case)
    own_types = {name for name, traits in TRAITS.items() if not traits.is_extension}
    lacking = [
        (name, layout, type_)
        for name, layout, type_ in table_cells()
        if name in nnapi_operations() and type_ in own_types
        if (name, layout, type_) not in coverage.cells
    ]
    assert lacking == [], "add them to specs/extensions/every_type.mod.py"


# What a faulty library might clamp to instead: each end gone, or a little out, or newly there.
INF = math.inf
WRONG_BOUNDS = {
    NONE: [(0, INF), (-INF, 6)],
    RELU: [(-INF, INF), (-0.5, INF), (0, 6)],
    RELU1: [(-INF, 1), (0, 1), (-1.5, 1), (-1, 1.5), (-1, INF)],
    RELU6: [(-INF, 6), (-0.5, 6), (0, 1), (0, 6.5), (0, INF)],
}


def is_caught(case):
    for output, answer in zip(
        case.main.pick(case.main.outputs), outputs_of(case.main), strict=True
    ):
        tolerance, expected = case.tolerance(output.type), output.values.astype(float)
        reach = tolerance.absolute + tolerance.relative * np.abs(expected)
        if not output.is_ignored and (np.abs(answer.ravel() - expected) > reach).any():
            return True
    return False


def test_both_ends_of_every_fused_activation_are_reached(cases, monkeypatch):
    by_activation = defaultdict(list)
    for case, graph, operation in layers(cases):
        inputs = named_inputs(graph, operation)
        index = inputs.get("activation", inputs.get("cell_activation"))
        is_plain = len(case.main.operations) == 1 and not case.uses_extensions
        if (
            index is not None
            and is_plain
            and all(np.isfinite(each.values).all() for each in case.operands())
        ):
            type_ = graph.operands[operation.inputs[0]].type.name
            by_activation[operation.name, type_, graph.operands[index].values.item()].append(case)
    wanted = {
        (name, row["T"], code, bounds)
        for name in nnapi_operations()
        for form in operation_table()[name]["forms"]
        if any(rule["name"] in ("activation", "cell_activation") for rule in form["inputs"])
        for row in form["type_rows"]
        if row["T"] in FLOATS + QUANT8 and not row.get("extended")
        for code, faults in WRONG_BOUNDS.items()
        if not ("LSTM" in name and code == RELU1)  # NNAPI's LSTMs do not take it.
        for bounds in faults
        if not (
            name == "L2_POOL_2D" and bounds[1] == elementwise.BOUNDS.get(code, (0, INF))[1]
        )  # It is never negative.
    }
    assert len({name for name, *_ in wanted}) == 19
    unnoticed = []
    for name, type_, code, bounds in sorted(wanted):
        tried = by_activation[name, type_, code]
        assert not any(map(is_caught, tried[:1]))
        with monkeypatch.context() as patch:
            patch.setitem(elementwise.BOUNDS, code, bounds)
            if not any(map(is_caught, tried)):
                unnoticed.append((name, type_, code, bounds))
    assert unnoticed == []


def test_every_rounded_output_has_a_case_in_which_a_bias_would_show(cases):
    most = Counter()
    for case, graph, operation in layers(cases):
        for output in graph.pick(operation.outputs):
            is_rounded = output.type.scale and output.data and not case.is_exact
            if is_rounded and operation.name in nnapi_operations():
                key = operation.name, output.type.name
                most[key] = max(most[key], len(np.unique(output.values)))
    only_move = ("IF", "HASHTABLE_LOOKUP")
    assert len(most) > 100
    assert {
        key: count for key, count in most.items() if count < 16 and key[0] not in only_move
    } == {}


def test_inputs_outputs_and_weights_go_past_16_bit_counts(cases):
    large = {
        (operand.lifetime.name, operand.type.element.name)
        for case in cases
        for operand in case.operands()
        if operand.values.size > 2**16
    }
    roles = ("SUBGRAPH_INPUT", "SUBGRAPH_OUTPUT", "CONSTANT_COPY")
    assert large >= set(itertools.product(roles, ("float32", "uint8", "int8")))


def row(*values):
    return tensor(F32, np.reshape(values, [1, 1, -1, 1]))


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        (("CONV_2D", row(1, 2, 3), row(1, 10), omitted(F32), SAME, 1, 1, NONE), [21, 32, 3]),
        (("AVERAGE_POOL_2D", row(1, 2, 6), SAME, 1, 1, 3, 1, NONE), [1.5, 3, 4]),
        (("RESIZE_BILINEAR", row(0, 4), 4, 1, False, False, True), [0, 1, 3, 4]),
        (("MIRROR_PAD", tensor(F32, [1, 2, 3]), [[0, 2]], 0), [1, 2, 3, 2, 1]),
        (("DIV", tensor(I32, [5, -5]), tensor(I32, [2]), NONE), [2, -3]),
        (("TOPK_V2", tensor(F32, [7, 1, 7]), 2), [2, 0]),
    ],
)
def test_answers_worked_by_hand(call, expected):
    assert apply_all(*call)[-1].stored.ravel().tolist() == expected


def test_a_quantized_answer_rounds_and_saturates():
    y = apply("QUANTIZE", tensor(F32, [-9, 0.3, 0.4, 99]), to=Encoding(U8, 0.25, 10))
    assert y.stored.tolist() == [0, 11, 12, 255]
