"""Large weights stay as the file stores them, and a hybrid operator rounds its rows to bytes."""

import numpy as np
import pytest
from nnapi_command import noise
from tflite_builder import SAME, Graph, Tensor, given, one_operator

COLUMNS, DEPTH, BLOCK = 128, 256, 32
X = noise(3, DEPTH)


def weights_of(bits, shape=(COLUMNS, DEPTH), axis=0, **details):
    steps = np.random.default_rng(bits).integers(-(2**bits) // 2, 2**bits // 2, shape, np.int8)
    fields = steps.reshape(-1, 8 // bits).astype(int) & (2**bits - 1)
    data = (fields << np.arange(0, 8, bits)).sum(1).astype(np.uint8).tobytes()
    details.setdefault("scale", (1 + abs(noise(COLUMNS))) / 2 ** (bits + 4))
    return Tensor(steps, stored=(f"INT{bits}", data), axis=axis, **details)


def rounded(x):
    """Each row, on the 256 steps that span it."""
    lowest = x.min(-1, keepdims=True)
    span = x.max(-1, keepdims=True) - lowest
    least = np.rint(lowest * (255 / span))
    return np.clip(np.rint(x * (255 / span)), least, least + 255) * (span / 255)


def check(nnapi, graph, bits):
    nnapi.check(graph)
    inputs = [f"--input=input_{index}.npy" for index in range(len(graph.inputs))]
    report = nnapi.json("bench", "model.tflite", *inputs, "--runs=1", "--profile")
    assert sum(step["weight_bytes"] for step in report["steps"]) <= COLUMNS * DEPTH * (bits + 1) / 8


@pytest.mark.parametrize("bits", [8, 4, 2])
def test_hybrid_layer(nnapi, bits):
    weights = weights_of(bits)
    y = rounded(X) @ weights.real.T
    check(nnapi, one_operator("FULLY_CONNECTED", [given(X), weights, None], y), bits)


def test_hybrid_batch_matmul(nnapi):
    weights = weights_of(8, (DEPTH, COLUMNS), 1)
    y = rounded(X[None]) @ weights.real
    check(nnapi, one_operator("BATCH_MATMUL", [given(X[None]), weights], y), 8)


def test_hybrid_pointwise_convolution(nnapi):
    weights, image = weights_of(8, (COLUMNS, 1, 1, DEPTH)), X[None, None]
    y = rounded(image) @ weights.real[:, 0, 0].T
    check(nnapi, one_operator("CONV_2D", [given(image), weights, None], y, (SAME, 1, 1)), 8)


def test_blockwise_layer(nnapi):
    graph, scales = Graph(), Tensor((noise(COLUMNS, DEPTH // BLOCK) / 64).astype(np.float16))
    blockwise = {0: int(graph.indexes([scales])[0]), 1: -1, 2: BLOCK}
    weights = weights_of(4, scale=None, fields={4: {4: 2, 5: blockwise}})
    real = weights.value * scales.real.repeat(BLOCK, 1)
    graph.add("FULLY_CONNECTED", [given(X), weights, None], rounded(X) @ real.T)
    check(nnapi, graph, 4)


@pytest.mark.parametrize("bits", [16, 8, 4])
def test_dequantized_weights_leave_the_rows_exact(nnapi, bits):
    halves = Tensor((noise(COLUMNS, DEPTH) / 16).astype(np.float16))
    graph, stored = Graph(), halves if bits == 16 else weights_of(bits)
    weights = graph.add("DEQUANTIZE", [stored], stored.real)
    graph.add("FULLY_CONNECTED", [given(X), weights, None], X @ stored.real.T)
    check(nnapi, graph, bits)


@pytest.mark.parametrize("name", ["EMBEDDING_LOOKUP", "GATHER"])
def test_look_ups(nnapi, name):
    table, rows = weights_of(4), given([127, 0, 64])
    inputs = [table, rows] if name == "GATHER" else [rows, table]
    check(nnapi, one_operator(name, inputs, table.real[rows.value]), 4)
