"""Wide integers, scalars and empty tensors against NumPy, in seeded random graphs."""

import numpy as np
import pytest
from tflite_builder import Graph, given

SHAPES = [(), (1,), (3,), (2, 1), (2, 3), (0, 1), (2, 0, 1)]
BINARY = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "BITWISE_XOR": np.bitwise_xor,
    "FLOOR_DIV": np.floor_divide,
    "FLOOR_MOD": np.mod,
    "LESS": np.less,
    "EQUAL": np.equal,
}


def draw(chance, dtype):
    limits, shape = np.iinfo(dtype), SHAPES[chance.integers(len(SHAPES))]
    wide = chance.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    return np.asarray(wide >> chance.integers(0, limits.bits, shape).astype(dtype))


def add_binary(graph, chance, a, b):
    name = list(BINARY)[chance.integers(len(BINARY))]
    if name.startswith("FLOOR") and not b.value.all():
        name = "MUL"
    return graph.add(name, [a, b], np.asarray(BINARY[name](a.value, b.value)))


def add_unary(graph, chance, x):
    kind, value = chance.integers(4), x.value
    if kind == 0 and value.ndim:
        axis = int(chance.integers(value.ndim))
        return graph.add("SUM", [x, [axis]], np.asarray(value.sum(axis, value.dtype)))
    if kind == 1 and value.ndim:
        return graph.add("CUMSUM", [x, -1], value.cumsum(-1, value.dtype))
    if kind == 2:
        return graph.add("CAST", [x], value.astype(chance.choice(["i8", "u4", "u8", "i2"])))
    return graph.add("PACK", [x, x], np.stack([value, value]), (2, 0))


def do_broadcast(a, b):
    return all(m == n or 1 in (m, n) for m, n in zip(a.shape[::-1], b.shape[::-1], strict=False))


def random_graph(dtype, seed):
    chance = np.random.default_rng(seed)
    values = [given(draw(chance, dtype)) for _ in range(12)]
    graph, results = Graph(*values), []
    while len(results) < 80:
        a, b = (values[index] for index in chance.integers(len(values), size=2))
        is_binary = chance.random() < 0.7 and do_broadcast(a.value, b.value)
        results.append(
            add_binary(graph, chance, a, b) if is_binary else add_unary(graph, chance, a)
        )
        if results[-1].value.dtype == dtype and results[-1].value.ndim < 5:
            values.append(results[-1])
    return graph.giving(*results)


@pytest.mark.parametrize("dtype", [np.int64, np.uint32, np.uint64])
def test_arithmetic_agrees_with_numpy(nnapi, daemon, dtype):
    with np.errstate(over="ignore"):
        graphs = [random_graph(dtype, seed) for seed in range(4)]
    results = [y.value for graph in graphs for y in graph.outputs]
    assert any(y.ndim == 0 for y in results) and any(y.size == 0 for y in results)
    for graph in graphs:
        for nnapi.address in ("embedded", daemon):
            nnapi.check(graph)
