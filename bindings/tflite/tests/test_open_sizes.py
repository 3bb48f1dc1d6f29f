"""Sizes that come with each run, or that only running tells; and signatures."""

import subprocess
import sys

import numpy as np
import pytest
from nnapi_command import BUILD, SHARED, assert_close, counting, noise
from tflite_builder import (
    SAME,
    VALID,
    Graph,
    Tensor,
    given,
    model_table,
    one_operator,
    serialize,
    unshaped,
)


def open_input(*shape):
    """The file stores 1 for each size of -1."""
    return given(np.ones(np.abs(shape)), fields={7: np.int32(shape)})


@pytest.mark.parametrize("shape", [(1, 1), (3, 5), (0, 4), (300, 200)])
def test_sizes_come_from_the_inputs(nnapi, daemon, shape):
    model = nnapi.model(
        one_operator("TRANSPOSE", [open_input(-1, -1), [1, 0]], unshaped(noise(1, 1)))
    )
    for nnapi.address in ("embedded", daemon):
        assert_close(nnapi.run(model, [noise(*shape)])[0], Tensor(noise(*shape).T))


def test_only_open_sizes_do(nnapi):
    model = nnapi.model(one_operator("NEG", [open_input(-1, 2)], unshaped(noise(1, 1))))
    (x,) = nnapi.json("inspect", model)["inputs"]
    assert (x["shape"], x["shape_signature"]) == ([1, 2], [-1, 2])
    assert "but input" in nnapi.failure("run", model, "--input", nnapi.write("x.npy", noise(2, 3)))


def test_stored_sizes_may_be_too_small_for_the_model(nnapi):
    inputs = [open_input(1, -1, -1, 1), np.ones((1, 5, 5, 1)), None]
    model = nnapi.model(one_operator("CONV_2D", inputs, unshaped(noise(1, 1, 1, 1)), (VALID, 1, 1)))
    assert_close(nnapi.run(model, [np.ones((1, 6, 7, 1))])[0], Tensor(np.full((1, 2, 3, 1), 25.0)))


def test_shape_arithmetic_on_open_sizes_costs_no_step(nnapi):
    graph, x = Graph(), open_input(1, -1, 4)
    shape = graph.add("SHAPE", [x], [1, 1, 4])
    length = graph.add("STRIDED_SLICE", [shape, [1], [2], [1]], 1, (0, 0, 0, 0, 1))
    heads = graph.add("PACK", [length, 2, 2], [1, 2, 2], (3, 0))
    split = graph.add("RESHAPE", [x, heads], unshaped(noise(1, 2, 2)))
    graph.add("NEG", [split], unshaped(noise(1, 2, 2)))
    model = nnapi.model(graph)
    assert_close(nnapi.run(model, [noise(1, 7, 4)])[0], Tensor(-noise(1, 7, 4).reshape(7, 2, 2)))
    steps = nnapi.json("bench", model, "--input=input_0.npy", "--runs=1", "--profile")["steps"]
    assert {step["operation"] for step in steps} <= {"NEG", "RESHAPE"}


def test_an_output_of_unknown_size_is_computed_once(nnapi, daemon):
    nnapi.address, mask = daemon, np.ones(50_000, bool)
    model = nnapi.model(one_operator("WHERE", [given(mask)], unshaped(np.int64([[0]]))))
    assert nnapi.run(model, [mask])[0].ravel().tolist() == list(range(50_000))
    assert nnapi.json("status")["latency"]["executions"] == 1


def after_a_mask(graph, rows):
    places = graph.add("WHERE", [given([True, False, True, True])], unshaped(np.int64([[0]])))
    return graph.add("GATHER_ND", [given(rows), places], unshaped(rows))


X = noise(4, 3)
KEPT = X[[0, 2, 3]]
AFTER_A_MASK = {
    "CUMSUM": ([0], KEPT.cumsum(0), ()),
    "SPLIT_V": ([[1, -1], 0], (KEPT[:1], KEPT[1:]), (2,)),
    "REVERSE_V2": ([[0]], KEPT[::-1], ()),
    "MEAN": ([[0, 1]], KEPT.mean(), ()),
    "FULLY_CONNECTED": ([X, None], KEPT @ X.T, (0, 0, 1)),
    "MATRIX_SET_DIAG": ([np.zeros(3)], KEPT * (1 - np.eye(3)), ()),
    "REVERSE_SEQUENCE": ([[3, 3, 3]], KEPT[::-1], (0, 1)),
    "DYNAMIC_UPDATE_SLICE": ([X[:1], [9, 0]], np.vstack([KEPT[:2], X[:1]]), ()),
}


@pytest.mark.parametrize("name", AFTER_A_MASK)
def test_sizes_that_only_running_tells(nnapi, name):
    graph, (others, results, options) = Graph(), AFTER_A_MASK[name]
    graph.add(name, [after_a_mask(graph, X), *others], results, options)
    nnapi.check(graph)


IMAGE = counting(1, 2, 2, 1)
RUN_TIME_PARAMETERS = {
    "TOPK_V2": ([[3.0, 9, 9, 1], 2], ([9.0, 9], [1, 2]), ()),
    "RESIZE_NEAREST_NEIGHBOR": ([IMAGE, [4, 2]], IMAGE.repeat(2, 1), ()),
    "ONE_HOT": ([[1], 3, 7.0, 0.0], [[0.0, 7, 0]], (-1,)),
    "SPLIT": ([1, IMAGE], (IMAGE[:, :1], IMAGE[:, 1:]), (2,)),
    "ARG_MAX": ([X, 0], X.argmax(0), ()),
    "SUM": ([X, [-1]], X.sum(-1), ()),
    "PADV2": ([[1.0], [[1, 0]], 5.0], [5.0, 1], ()),
    "EXPAND_DIMS": ([X, 1], X[:, None], ()),
}


@pytest.mark.parametrize("name", RUN_TIME_PARAMETERS)
def test_counts_sizes_and_axes_may_be_inputs(nnapi, name):
    inputs, results, options = RUN_TIME_PARAMETERS[name]
    nnapi.check_operator(name, [given(x) for x in inputs], results, options)


def test_empty_inputs_and_results(nnapi):
    nnapi.check_operator("CONCATENATION", [given(noise(0, 3)), given(X)], X, (0,))
    nnapi.check_operator("FULLY_CONNECTED", [given(noise(0, 3)), X, None], noise(0, 4))
    nnapi.check_operator("MAX_POOL_2D", [given(IMAGE)], noise(1, 0, 1, 1), (VALID, 1, 1, 2, 3))
    nnapi.check_operator("MAX_POOL_2D", [given(IMAGE[:0])], IMAGE[:0], (SAME, 1, 1, 2, 2))


def test_signatures(nnapi):
    graphs = [one_operator(name, [given(X)], -X) for name in ("NEG", "ABS", "SKIP_GRAM")]
    model = model_table(*graphs)
    model[7] = [
        {0: [{0: "x", 1: 0}], 1: [{0: "y", 1: 1}], 2: name, 4: index}
        for index, name in enumerate(["negate", "size", "other"])
    ]
    path = nnapi.write("model.tflite", serialize(model))
    report = nnapi.json("inspect", path)
    assert report["signatures"] == ["negate", "size", "other"]
    assert (report["inputs"][0]["alias"], report["outputs"][0]["alias"]) == ("x", "y")
    assert_close(nnapi.run(path, [X])[0], Tensor(-X))
    assert_close(nnapi.run(path, [X], "--signature", "size")[0], Tensor(abs(X)))
    assert "cannot run: SKIP_GRAM" in nnapi.failure("inspect", path, "--signature=other")
    assert "it has negate, size, other" in nnapi.failure("inspect", path, "--signature=Size")


@pytest.mark.skipif(not (SHARED / "cases").is_dir(), reason=f"there is no {SHARED}/cases")
def test_the_shared_cases(daemon):
    for address in ("embedded", daemon):
        command = [sys.executable, SHARED / "cases/run_models.py", "--nnapi", BUILD / "bin/nnapi"]
        subprocess.run(command, check=True, env={"NNAPID_ADDRESS": address})
