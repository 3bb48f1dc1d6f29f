"""Checks on specs/ and on the NumPy answers behind it. `make cts` runs the specs themselves."""

from pathlib import Path

import numpy as np
import pytest
from nnapi_testgen.answers import (
    F32,
    I32,
    NONE,
    SAME,
    U8,
    Encoding,
    apply,
    apply_all,
    omitted,
    tensor,
)
from nnapi_testgen.codes import extension_operations, nnapi_operations
from nnapi_testgen.loader import find_specs, load_spec

SPECS = Path(__file__).parents[2] / "specs"


def test_every_operation_has_a_case_that_must_pass():
    cases = [case for path in find_specs([SPECS]) for case in load_spec(path).cases]
    tested = {
        operation.name
        for case in cases
        for _, operation in case.operations()
        if not case.expects_failure and not operation.is_placeholder
    }
    assert tested == {*nnapi_operations(), *extension_operations()}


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
