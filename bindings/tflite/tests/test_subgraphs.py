import numpy as np
import pytest
from nnapi_command import noise
from tflite_builder import Graph, given, one_operator, unshaped

X, WEIGHTS = noise(2, 3), noise(3, 3)


def branch(name):
    return one_operator(name, [given(X), given(X)], X)


@pytest.mark.parametrize("is_constant", [False, True])
@pytest.mark.parametrize("truth", [False, True])
def test_if(nnapi, truth, is_constant):
    inputs = [truth if is_constant else given(truth), given(X), X + 1]
    graph = one_operator("IF", inputs, X + (X + 1) if truth else X * (X + 1), (1, 2))
    nnapi.check(graph, branch("ADD"), branch("MUL"))


@pytest.mark.parametrize("truth", [False, True])
def test_branches_of_different_shapes(nnapi, truth):
    x = given(X)
    tiled = one_operator("TILE", [given(X), [2, 1]], np.tile(X, (2, 1)))
    graph = one_operator(
        "IF", [given(truth), given(X)], unshaped(np.tile(X, (1 + truth, 1))), (1, 2)
    )
    nnapi.check(graph, tiled, Graph(x).giving(x))


def loop(count, carried, results, step):
    """`step` adds to the body the operators that give the next of the carried values."""
    values = [0, count, *carried]
    test, body = (Graph(*(given(value, role="input") for value in values)) for _ in range(2))
    test.add("LESS", test.inputs[:2], True)
    counter, limit, *rest = body.inputs
    body.giving(body.add("ADD", [counter, 1], 0), limit, *step(body, counter, *rest))
    graph = Graph()
    outputs = graph.add("WHILE", [0, given(count), *carried], (count, count, *results), (1, 2))
    return graph.giving(outputs[0], outputs[2]), test, body


@pytest.mark.parametrize("count", [0, 2])
def test_while_over_a_sequence(nnapi, count):
    def step(body, counter, total, rows, weights):
        begin = body.add("PACK", [counter], [0], (1, 0))
        end = body.add("ADD", [begin, 1], [1])
        row = body.add("STRIDED_SLICE", [rows, begin, end, [1]], X[0], (0, 0, 0, 0, 1))
        product = body.add("FULLY_CONNECTED", [row, weights, None], X[:1])
        return body.add("ADD", [total, product], X[:1]), rows, weights

    total = X[:count].sum(0, keepdims=True) @ WEIGHTS.T
    nnapi.check(*loop(count, [np.zeros((1, 3)), given(X), WEIGHTS], [total, X, WEIGHTS], step))


def test_while_whose_value_grows(nnapi):
    def step(body, _, value):
        return [body.add("CONCATENATION", [value, value], unshaped(X), (0,))]

    nnapi.check(*loop(3, [given(X)], [unshaped(np.tile(X, (8, 1)))], step))


def test_composite_runs_its_decomposition(nnapi):
    fields = {11: 21, 12: {0: "example.product", 1: 1, 2: b"\0\0\x01"}}
    nnapi.check(
        one_operator("STABLEHLO_COMPOSITE", [given(X), X + 1], X * (X + 1), fields=fields),
        branch("MUL"),
    )


def test_a_subgraph_that_calls_itself_is_refused(nnapi):
    truth = given(True)
    assert "call each other" in nnapi.refusal(one_operator("IF", [truth, truth], True, (0, 0)))
