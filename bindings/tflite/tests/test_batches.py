"""Row i of a batch is sample i run alone."""

import numpy as np
import pytest
from nnapi_command import SHARED, noise
from tflite_builder import NONE, Graph, given, one_operator, unshaped


def check_rows(nnapi, model, samples, tolerance=1e-5):
    """`samples` has each one's inputs. A list, such as a shape, serves them all."""
    inputs = [np.concatenate(x) if x[0].ndim > 1 else x[0] for x in zip(*samples, strict=True)]
    together = nnapi.run(model, inputs, "--batch", len(samples))
    for row, sample in enumerate(samples):
        for batched, alone in zip(together, nnapi.run(model, sample), strict=True):
            has_batch_axis = alone.shape[:1] == (1,)
            assert batched.shape == (len(samples), *alone.shape[has_batch_axis:])
            allowed = tolerance * np.abs(alone).max(initial=1) if alone.dtype.kind == "f" else 0
            np.testing.assert_allclose(batched[row].reshape(alone.shape), alone, 0, allowed)


def random_shape(chance, size):
    shape = [1] * int(chance.integers(1, 5))
    for factor in range(2, size + 1):
        while size % factor == 0:
            shape[chance.integers(len(shape))] *= factor
            size //= factor
    return shape


def add_random_operator(graph, chance, x, earlier):
    value, axis = x.value, int(chance.integers(x.value.ndim or 1))
    kind = chance.integers(10) if value.ndim else 0
    if kind <= 1:
        shape = random_shape(chance, value.size)
        stored = [-1 if index == axis and kind else size for index, size in enumerate(shape)]
        return graph.add("RESHAPE", [x, stored], value.reshape(shape))
    if kind == 2:
        order = chance.permutation(value.ndim)
        return graph.add("TRANSPOSE", [x, np.int32(order)], value.transpose(order))
    if kind == 3:
        begin = [int(chance.integers((size + 1) // 2)) for size in value.shape]
        part = value[tuple(slice(start, None) for start in begin)]
        return graph.add("SLICE", [x, begin, list(part.shape)], part)
    if kind == 4:
        keeps, name = bool(chance.integers(2)), chance.choice(["SUM", "MEAN", "REDUCE_MAX"])
        reduce = {"SUM": np.sum, "MEAN": np.mean, "REDUCE_MAX": np.max}[name]
        return graph.add(
            name, [x, [axis]], np.asarray(reduce(value, axis, keepdims=keeps)), (keeps,)
        )
    if kind == 5:
        return graph.add("CONCATENATION", [x, x], np.concatenate([value] * 2, axis), (axis,))
    if kind == 6:
        return graph.add("CUMSUM", [x, axis], value.cumsum(axis))
    if kind == 7:
        powers = np.exp(value - value.max(-1, keepdims=True))
        return graph.add("SOFTMAX", [x], powers / powers.sum(-1, keepdims=True), (1.0,))
    others = [*earlier, given(noise(2, *[1] * value.ndim), role="constant")]
    for other in chance.permutation(others):
        sizes = zip(value.shape[::-1], other.value.shape[::-1], strict=False)
        if all(m == n or 1 in (m, n) for m, n in sizes) and other.value.ndim < 6:
            return graph.add("SUB", [x, other], value - other.value)
    return x


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs(nnapi, seed):
    chance = np.random.default_rng(seed)
    values = [given(noise(1, *random_shape(chance, 24)))]
    graph = Graph(*values)
    for _ in range(14):
        values.append(add_random_operator(graph, chance, chance.choice(values[-3:]), values))
    model = nnapi.model(graph.giving(*values[1:]))
    nnapi.check(graph, model=model)
    shape = values[0].value.shape
    check_rows(nnapi, model, [[np.float32(chance.normal(size=shape))] for _ in range(3)])


def test_samples_do_not_attend_to_each_other(nnapi):
    """With time first, a larger first size would make the batch one longer sequence."""
    graph, x = Graph(), given(noise(1, 1, 4))
    rows = graph.add("TRANSPOSE", [x, [1, 0, 2]], x.value)
    scores = graph.add("BATCH_MATMUL", [rows, rows], noise(1, 1, 1), (0, 1))
    weights = graph.add("SOFTMAX", [scores], noise(1, 1, 1), (1.0,))
    graph.add("BATCH_MATMUL", [weights, rows], x.value)
    model = nnapi.model(graph)
    check_rows(nnapi, model, [[noise(1, 1, 4)], [-noise(1, 1, 4)]])
    assert "may mix the samples" in nnapi.failure("inspect", model, "--shape", "2,1,4")


def dense_model(nnapi, samples):
    graph, weights = Graph(), noise(5, 6)
    flat = graph.add("RESHAPE", [given(noise(samples, 2, 3)), [samples, 6]], noise(samples, 6))
    graph.add("FULLY_CONNECTED", [flat, weights, None], noise(samples, 5), (NONE,))
    return nnapi.model(graph), weights


@pytest.mark.parametrize("flags", [("--batch", 3), ("--shape", "3,2,3")])
@pytest.mark.parametrize("samples", [1, 4])
def test_what_keeps_samples_apart_takes_them_all_at_once(nnapi, samples, flags):
    model, weights = dense_model(nnapi, samples)
    (y,) = nnapi.run(model, [noise(3, 2, 3)], *flags)
    np.testing.assert_allclose(y, noise(3, 2, 3).reshape(3, 6) @ weights.T, atol=1e-5)
    assert nnapi.json("inspect", model, *flags)["operations"]["FULLY_CONNECTED"] == 1


def test_a_model_that_mixes_its_own_samples_is_refused(nnapi):
    model = nnapi.model(one_operator("CUMSUM", [given(noise(4, 2)), 0], noise(4, 2)))
    assert "its CUMSUM may mix the samples" in nnapi.failure("inspect", model, "--batch", 2)


def test_sizes_that_depend_on_the_data(nnapi):
    graph = Graph()
    places = graph.add("WHERE", [given([[True, False]])], unshaped(np.int64([[0, 0]])))
    assert "depends on the data" in nnapi.failure("inspect", nnapi.model(graph), "--batch", 2)
    graph.add("SUM", [places, [0, 1]], np.int64(0))
    samples = [[np.array([[True, True]])], [np.array([[True, False]])]]
    check_rows(nnapi, nnapi.model(graph), samples)


MODELS = sorted(path.parent.name for path in SHARED.glob("models/*/model.tflite")) or ["none"]


@pytest.mark.skipif(not (SHARED / "models").is_dir(), reason=f"there is no {SHARED}/models")
@pytest.mark.parametrize("name", MODELS)
def test_published_models(nnapi, name):
    first = [np.load(path) for path in sorted(SHARED.glob(f"models/{name}/input_*.npy"))]
    second = [np.flip(x, tuple(range(1, x.ndim))) for x in first]
    check_rows(nnapi, SHARED / "models" / name / "model.tflite", [first, second], 1e-4)
