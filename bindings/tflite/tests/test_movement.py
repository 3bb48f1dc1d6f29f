"""Operators that reshape, cut, join or index."""

import numpy as np
import pytest
from nnapi_command import counting, noise
from tflite_builder import RELU, Graph, given, one_operator, quantized, unshaped

X = counting(2, 3, 4)
IMAGE = counting(1, 4, 6, 4)
EDGES = [[0, 1], [2, 0], [1, 2]]
IN = object()


def space_to_batch(x):
    blocks = np.pad(x, [(0, 0), (1, 1), (0, 3), (0, 0)]).reshape(1, 3, 2, 3, 3, 4)
    return blocks.transpose(2, 4, 0, 1, 3, 5).reshape(6, 3, 3, 4)


def space_to_depth(x):
    return x.reshape(1, 2, 2, 3, 2, 4).swapaxes(2, 3).reshape(1, 2, 3, 16)


# The operator, its inputs, its options, its first input's value, and its result from that value.
MOVES = [
    ("RESHAPE", [IN, [4, -1]], (), X, lambda x: x.reshape(4, 6)),
    ("RESHAPE", [IN], (np.int32([6, 4]),), X, lambda x: x.reshape(6, 4)),
    ("RESHAPE", [IN, np.int32([])], (), counting(1, 1), lambda x: x.reshape(())),
    ("SQUEEZE", [IN], (), counting(1, 3, 1), np.squeeze),
    ("SQUEEZE", [IN], (np.int32([-1]),), counting(1, 3, 1), lambda x: x[..., 0]),
    ("EXPAND_DIMS", [IN, -2], (), X, lambda x: x[:, :, None]),
    ("EXPAND_DIMS", [IN, 0], (), np.float32(5), lambda x: x[None]),
    ("TRANSPOSE", [IN, [-1, 0, 1]], (), X, lambda x: x.transpose(2, 0, 1)),
    ("TILE", [IN, np.int64([1, 2, 3])], (), X, lambda x: np.tile(x, (1, 2, 3))),
    ("BROADCAST_TO", [IN, [2, 2, 3, 4]], (), X, lambda x: np.stack([x, x])),
    ("REVERSE_V2", [IN, [-2, 2]], (), X, lambda x: x[:, ::-1, ::-1]),
    ("MIRROR_PAD", [IN, EDGES], (0,), X, lambda x: np.pad(x, EDGES, "reflect")),
    ("MIRROR_PAD", [IN, EDGES], (1,), X, lambda x: np.pad(x, EDGES, "symmetric")),
    ("SLICE", [IN, [1, 0, 1], [1, -1, 2]], (), X, lambda x: x[1:, :, 1:3]),
    ("SPLIT", [-1, IN], (2,), X, lambda x: tuple(np.split(x, 2, -1))),
    ("SPLIT_V", [IN, [1, -1, 1], 2], (3,), X, lambda x: tuple(np.split(x, [1, 3], 2))),
    ("UNPACK", [IN], (3, -2), X, lambda x: tuple(x.swapaxes(0, 1))),
    ("UNPACK", [IN], (2, 0), counting(2), tuple),
    ("PACK", [IN, IN], (2, -1), X, lambda x: np.stack([x, x], -1)),
    ("PACK", [IN, IN], (2, 0), np.float32(5), lambda x: np.stack([x, x])),
    ("CONCATENATION", [IN, IN], (-2,), X, lambda x: np.concatenate([x, x], 1)),
    ("GATHER", [IN, np.int64([[2, 0], [1, 1]])], (1,), X, lambda x: x[:, [[2, 0], [1, 1]]]),
    ("GATHER", [IN, 2], (-1,), X, lambda x: x[..., 2]),
    ("GATHER", [IN, [[2], [0]]], (1, 1), X, lambda x: np.stack([x[0, [2]], x[1, [0]]])),
    (
        "GATHER",
        [IN, [[3, 1], [0, 0]]],
        (2, 1),
        X,
        lambda x: np.stack([x[0][:, [3, 1]], x[1][:, [0, 0]]]),
    ),
    ("GATHER_ND", [IN, [[1, 2], [0, 1]]], (), X, lambda x: x[[1, 0], [2, 1]]),
    ("GATHER_ND", [IN, [1, 2, 3]], (), X, lambda x: x[1, 2, 3]),
    ("EMBEDDING_LOOKUP", [[1, 0, 1], IN], (), X, lambda x: x[[1, 0, 1]]),
    ("SPACE_TO_DEPTH", [IN], (2,), IMAGE, space_to_depth),
    ("DEPTH_TO_SPACE", [IN], (2,), space_to_depth(IMAGE), lambda x: IMAGE.astype(x.dtype)),
    (
        "BATCH_TO_SPACE_ND",
        [IN, [2, 3], [[1, 1], [0, 3]]],
        (),
        space_to_batch(IMAGE),
        lambda x: IMAGE.astype(x.dtype),
    ),
    (
        "BATCH_TO_SPACE_ND",
        [IN, [2], [[1, 0]]],
        (),
        X,
        lambda x: x.swapaxes(0, 1).reshape(1, 6, 4)[:, 1:],
    ),
]


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int32])
@pytest.mark.parametrize(
    ("name", "inputs", "options", "value", "answer"), MOVES, ids=[case[0] for case in MOVES]
)
def test_moves(nnapi, name, inputs, options, value, answer, dtype):
    x = given(value.astype(dtype), **({"scale": 0.5, "zero": -3} if dtype == np.int8 else {}))
    y = answer(x.value)
    expected = tuple(map(x.like, y)) if isinstance(y, tuple) else x.like(y)
    nnapi.check_operator(
        name, [x if each is IN else each for each in inputs], expected, options, steps=0
    )


def test_space_to_batch(nnapi):
    nnapi.check_operator(
        "SPACE_TO_BATCH_ND", [given(IMAGE), [2, 3], [[1, 1], [0, 3]]], space_to_batch(IMAGE)
    )
    padded = np.pad(X, [(0, 0), (1, 0), (0, 0)])
    expected = np.concatenate([padded[:, ::2], padded[:, 1::2]])
    nnapi.check_operator("SPACE_TO_BATCH_ND", [given(X), [2], [[1, 0]]], expected)


def test_padding(nnapi):
    nnapi.check_operator("PAD", [given(X), np.int64(EDGES)], np.pad(X, EDGES))
    nnapi.check_operator("PADV2", [given(X), EDGES, -1.5], np.pad(X, EDGES, constant_values=-1.5))
    x = given(X.astype(np.int8), scale=0.5, zero=-3)
    nnapi.check_operator(
        "PAD", [x, EDGES], x.like(np.pad(x.value, EDGES, constant_values=-3)), steps=0
    )
    expected = x.like(np.pad(x.value, EDGES, constant_values=9))
    nnapi.check_operator("PADV2", [x, EDGES, x.like(np.int8(9))], expected, steps=0)


def test_concatenation_requantizes(nnapi):
    a, b = given(quantized(noise(2, 3), np.uint8)), given(quantized(noise(2, 2) * 3, np.uint8))
    nnapi.check_operator(
        "CONCATENATION", [a, b], quantized(np.hstack([a.real, b.real]), np.uint8), (1,)
    )


def test_concatenation_with_an_empty_part_and_an_activation(nnapi):
    inputs = [given(X - 9), np.zeros((2, 0, 4)), X]
    nnapi.check_operator("CONCATENATION", inputs, np.maximum(np.hstack([X - 9, X]), 0), (1, RELU))


def encode_slices(index):
    """The begin, end and stride lists and the masks of a NumPy index."""
    lists, masks = np.int32([[0], [0], [1]]).repeat(len(index), 1), [0] * 5
    for place, entry in enumerate(index):
        is_range = isinstance(entry, slice)
        if is_range:
            lists[:, place] = entry.start or 0, entry.stop or 0, entry.step or 1
        elif isinstance(entry, int):
            lists[:2, place] = entry, entry + 1
        flags = (
            is_range and entry.start is None,
            is_range and entry.stop is None,
            entry is ...,
            entry is None,
            isinstance(entry, int),
        )
        masks = [mask | flag << place for mask, flag in zip(masks, flags, strict=True)]
    return list(lists), tuple(masks)


INDEXES = [
    np.s_[1:, :2, ::2],
    np.s_[::-1, -1:0:-1, -3:99],
    np.s_[1, -1],
    np.s_[..., -1],
    np.s_[None, ..., None, 1:3],
    np.s_[0, 1, 2],
    np.s_[0, None, 1, 2, None],
    np.s_[:, None],
]


@pytest.mark.parametrize("begins_at_run_time", [False, True])
@pytest.mark.parametrize("index", INDEXES, ids=str)
def test_strided_slice(nnapi, index, begins_at_run_time):
    (begin, *rest), masks = encode_slices(index)
    inputs = [given(X), given(begin) if begins_at_run_time else begin, *rest]
    nnapi.check_operator("STRIDED_SLICE", inputs, X[index], masks)


@pytest.mark.parametrize("position", [1, 2, 3])
def test_strided_slice_needs_lists(nnapi, position):
    inputs = [given(X), [1], [2], [1]]
    inputs[position] = np.zeros((1, 0), np.int32)
    graph = one_operator("STRIDED_SLICE", inputs, X[1], (0, 0, 0, 0, 1))
    assert "must be lists" in nnapi.refusal(graph)


def test_strided_slice_by_offsets(nnapi):
    inputs = [given(X), [1, 1, 1], [1, 2, 2], [1, 1, 1]]
    nnapi.check_operator("STRIDED_SLICE", inputs, X[1:2, 1:3, 1:3], (0, 0, 0, 0, 0, True))


@pytest.mark.parametrize(
    ("start", "place"), [([0, 1, 2], np.s_[:, 1:, 2:3]), ([5, -1, 9], np.s_[:, :2, 3:])]
)
def test_update_slice_stays_inside(nnapi, start, place):
    update, expected = noise(2, 2, 1), X.copy()
    expected[place] = update
    nnapi.check_operator("DYNAMIC_UPDATE_SLICE", [given(X), given(update), given(start)], expected)


def test_describing_and_filling(nnapi):
    nnapi.check_operator("SHAPE", [given(X)], [2, 3, 4], (2,))
    nnapi.check_operator("RANK", [given(X)], 3)
    nnapi.check_operator("ZEROS_LIKE", [given(X)], X * 0)
    nnapi.check_operator("FILL", [[2, 3], given(1.5)], np.full((2, 3), 1.5))
    nnapi.check_operator("BROADCAST_ARGS", [given([2, 1, 4]), given([3, 1])], [2, 3, 4])
    nnapi.check_operator("RANGE", [given(1.0), 2.0, 0.3], unshaped([1, 1.3, 1.6, 1.9]))
    nnapi.check_operator("RANGE", [9, given(2), -3], unshaped([9, 6, 3]))


def test_shapes_computed_in_the_graph_become_constants(nnapi):
    graph, x = Graph(), given(counting(1, 1, 2, 1))
    shape = graph.add("SHAPE", [x], [1, 1, 2, 1], (2,))
    size = graph.add("STRIDED_SLICE", [shape, [1], [3], [1]], [1, 2], (0,))
    doubled = graph.add("MUL", [size, 2], [2, 4])
    expected = unshaped(x.value.repeat(2, 1).repeat(2, 2))
    graph.add("RESIZE_NEAREST_NEIGHBOR", [x, doubled], expected, (False,))
    nnapi.check(graph)
    assert nnapi.json("inspect", "model.tflite")["operations"] == {"RESIZE_NEAREST_NEIGHBOR": 1}


@pytest.mark.parametrize("count", [0, 3, 20000])
def test_sizes_that_depend_on_the_data(nnapi, count):
    graph, x = Graph(), given(np.arange(20000.0) - 19999.5 + count)
    places = np.argwhere(x.value > 0)
    positive = graph.add("GREATER", [x, 0.0], x.value > 0)
    found = graph.add("WHERE", [positive], unshaped(places))
    picked = graph.add("GATHER_ND", [x, found], unshaped(x.value[x.value > 0]))
    doubled = graph.add("ADD", [picked, picked], unshaped(picked.value * 2))
    nnapi.check(graph.giving(found, doubled))


@pytest.mark.parametrize("axis", [-1, 0, 1])
def test_one_hot(nnapi, axis):
    indexes = np.int32([[0, 2], [-1, 3], [1, 1]])
    expected = np.moveaxis(np.where(indexes[..., None] == np.arange(3), 5.0, -1.0), -1, axis)
    nnapi.check_operator("ONE_HOT", [given(indexes), 3, 5.0, -1.0], expected, (axis,))


def test_diagonals(nnapi):
    rows = noise(2, 3)
    nnapi.check_operator("MATRIX_DIAG", [given(rows)], rows[..., None] * np.eye(3))
    for matrices in X, X.swapaxes(1, 2):
        expected = matrices.copy()
        expected[:, range(3), range(3)] = rows
        nnapi.check_operator("MATRIX_SET_DIAG", [given(matrices), given(rows)], expected)


def test_reverse_sequence(nnapi):
    expected, lengths = X.copy(), [3, 0, 2, 1]
    for batch, length in enumerate(lengths):
        expected[:, :length, batch] = X[:, :length, batch][:, ::-1]
    nnapi.check_operator("REVERSE_SEQUENCE", [given(X), given(lengths)], expected, (1, 2))


def test_scatters(nnapi):
    updates = given([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    nnapi.check_operator(
        "SCATTER_ND", [given([[2], [0], [2]]), updates, [3, 2]], [[3.0, 4], [0, 0], [6, 8]]
    )
    nnapi.check_operator("SPARSE_TO_DENSE", [given([0, 2]), [4], 7, -1], [7, -1, 7, -1], (False,))
    nnapi.check_operator(
        "SPARSE_TO_DENSE", [given([[0, 1], [1, 0]]), [2, 2], [3, 4], 0], [[0, 3], [4, 0]], (False,)
    )
    nnapi.check_operator("SEGMENT_SUM", [updates, given([0, 0, 1])], unshaped([[4.0, 6], [5, 6]]))


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("SUM", [0, 7]), ("PROD", [1, 10]), ("MAX", [-(2**31), 5]), ("MIN", [2**31 - 1, 2])],
)
def test_unsorted_segments(nnapi, kind, expected):
    nnapi.check_operator(
        f"UNSORTED_SEGMENT_{kind}", [given([2, 3, 5]), given([1, -1, 1]), 2], expected
    )


def test_hashtable_lookup(nnapi):
    inputs = [given([7, 5, 1]), [1, 7], [0.5, 1.5]]
    nnapi.check_operator("HASHTABLE_LOOKUP", inputs, ([1.5, 0, 0.5], np.uint8([1, 0, 1])))


@pytest.mark.parametrize("axis", [None, 0])
def test_hybrid_embedding(nnapi, axis):
    table = quantized(noise(4, 3), np.int8, axis, symmetric=True)
    nnapi.check_operator("EMBEDDING_LOOKUP", [given([3, 1]), table], table.real[[3, 1]])


def test_sparse_projection_packs_the_bits_of_the_dense_one(nnapi):
    # LiteRT gives these bits.
    inputs, bits = [noise(2, 3), given([[12, 5], [7, 99], [3, 1]])], [1, 0, 0, 1, 0, 0]
    nnapi.check_operator("LSH_PROJECTION", inputs, bits, (2,))
    packed = np.reshape(bits, (2, 3)) @ [4, 2, 1] + [0, 8]
    nnapi.check_operator("LSH_PROJECTION", inputs, packed.astype(np.int32), (1,))
