"""The ways in which a file may store a model, and what is said of one that cannot run."""

import numpy as np
import pytest
from nnapi_command import assert_close, noise
from tflite_builder import (
    NONE,
    Graph,
    Tensor,
    given,
    model_table,
    one_operator,
    quantized,
    serialize,
    state,
    unshaped,
)

X, WEIGHTS = noise(3, 8), noise(4, 8)


def dense_layer(weights, real):
    return one_operator("FULLY_CONNECTED", [given(X), weights, None], X @ np.transpose(real))


@pytest.mark.parametrize(("type_name", "bits"), [("INT4", 4), ("INT2", 2)])
def test_packed_weights(nnapi, type_name, bits):
    steps = np.clip(np.round(WEIGHTS * 3), -(2 ** (bits - 1)), 2 ** (bits - 1) - 1).astype(np.int8)
    fields = steps.reshape(-1, 8 // bits) & (2**bits - 1)
    data = (fields.astype(int) << np.arange(0, 8, bits)).sum(1).astype(np.uint8).tobytes()
    weights = Tensor(steps, scale=np.float32([0.5, 1, 2, 0.25]), stored=(type_name, data))
    nnapi.check(dense_layer(weights, weights.real))


@pytest.mark.parametrize(("type_name", "bits"), [("INT8", 8), ("INT4", 4)])
def test_weights_with_a_zero_point_for_each_channel(nnapi, type_name, bits):
    steps = np.clip(np.round(WEIGHTS * 3), -8, 7).astype(np.int8)
    fields = steps.reshape(-1, 8 // bits).astype(int) & (2**bits - 1)
    data = (fields << np.arange(0, 8, bits)).sum(1).astype(np.uint8).tobytes()
    scales, zeros = np.float32([0.5, 1, 2, 0.25]), np.array([3, -8, 0, 7])
    weights = Tensor(steps, scale=scales, zero=zeros, stored=(type_name, data))
    nnapi.check(one_operator("EMBEDDING_LOOKUP", [given([3, 1]), weights], weights.real[[3, 1]]))
    graph = Graph()
    real = graph.add("DEQUANTIZE", [weights], weights.real)
    graph.add("FULLY_CONNECTED", [given(X), real, None], X @ weights.real.T)
    nnapi.check(graph)


def test_other_floats_become_float32(nnapi):
    upper = (WEIGHTS.view(np.uint32) >> 16).astype(np.uint16)
    real = (upper.astype(np.uint32) << 16).view(np.float32)
    nnapi.check(dense_layer(Tensor(real, stored=("BFLOAT16", upper.tobytes())), real))
    nnapi.check(dense_layer(Tensor(real, stored=("FLOAT64", real.astype(float).tobytes())), real))


def test_early_hybrid_weights_are_signed_though_labelled_uint8(nnapi):
    weights = quantized(WEIGHTS, np.int8, symmetric=True)
    nnapi.check(dense_layer(weights.like(weights.value.view(np.uint8)), weights.real))


def test_a_pruned_channel_may_have_a_scale_of_0(nnapi):
    weights = quantized(WEIGHTS, np.int8, 0)
    weights.scale[1] = 0
    nnapi.check(dense_layer(weights, weights.real))


def sparse(dense, block, index_type=np.int32):
    """Compressed rows of blocks that are `block` wide."""
    blocks = dense.reshape(len(dense), -1, block)
    rows, columns = np.nonzero(blocks.any(2))
    segments = np.searchsorted(rows, range(len(dense) + 1))
    code = [np.int32, np.uint16, np.uint8].index(index_type) + 1
    compressed = {
        0: 1,
        2: code,
        3: {0: segments.astype(index_type)},
        4: code,
        5: {0: columns.astype(index_type)},
    }
    levels = [{1: len(dense)}, compressed, {1: block}][: 2 + (block > 1)]
    sparsity = {
        0: np.arange(len(levels), dtype=np.int32),
        1: np.int32([1] * (block > 1)),
        2: levels,
    }
    return Tensor(
        dense,
        stored=(dense.dtype.name.upper(), blocks[rows, columns].tobytes()),
        fields={6: sparsity},
    )


PRUNED = WEIGHTS * np.float32([[1, 0], [0, 0], [0, 1], [1, 1]]).repeat(4, 1)


@pytest.mark.parametrize(("block", "index_type"), [(1, np.int32), (4, np.uint16), (2, np.uint8)])
def test_densify(nnapi, block, index_type):
    graph, halves = Graph(), PRUNED.astype(np.float16)
    dense = graph.add("DENSIFY", [sparse(halves, block, index_type)], halves)
    weights = graph.add("DEQUANTIZE", [dense], halves.astype(np.float32))
    graph.add("FULLY_CONNECTED", [given(X), weights, None], X @ weights.value.T)
    nnapi.check(graph)


def test_sparse_weights_need_no_densify(nnapi):
    nnapi.check(dense_layer(sparse(PRUNED, 4), PRUNED))


def test_a_sparse_index_out_of_range_is_damage(nnapi):
    weights = sparse(PRUNED, 4)
    weights.fields[6][2][1][5][0][0] = 2
    assert "damaged: the indexes of a sparse tensor" in nnapi.refusal(dense_layer(weights, PRUNED))


@pytest.mark.parametrize("misalignment", [0, 1])
def test_buffers_after_the_flatbuffer(nnapi, misalignment):
    graph, offset = dense_layer(noise(40, 8), noise(40, 8)), 4096 + misalignment
    model = model_table(graph)
    data = model[4][1][0]
    model[4][1] = {1: np.int64(offset), 2: np.int64(len(data))}
    nnapi.check(
        graph, model=nnapi.write("model.tflite", serialize(model).ljust(offset, b"\0") + data)
    )


@pytest.mark.parametrize("absent_field", [0, 3], ids=["new code only", "old code only"])
def test_operator_code_fields(nnapi, absent_field):
    graph = one_operator("NEG", [given(X)], -X)
    model = model_table(graph)
    del model[1][0][absent_field]
    nnapi.check(graph, model=nnapi.write("model.tflite", serialize(model)))


def test_the_shapes_of_results_are_worked_out_not_trusted(nnapi):
    nnapi.check_operator("NEG", [given(X)], Tensor(-X, fields={0: np.int32([1, 1])}))


def test_outputs_that_no_operator_writes_or_that_repeat(nnapi):
    graph, x = Graph(), given(X)
    y = graph.add("NEG", [x], -X)
    nnapi.check(graph.giving(y, x, y, Tensor(WEIGHTS)))


def test_batch_size_reaches_stored_shapes_and_state(nnapi):
    graph, x, recurrent = Graph(), given(noise(1, 2, 4)), noise(4, 4)
    flat = graph.add("RESHAPE", [x, [1, 8]], X[:1])
    graph.add("RNN", [flat, WEIGHTS, recurrent, np.zeros(4), state(X[:1, :4])], X[:1, :4], (NONE,))
    (y,) = nnapi.run(nnapi.model(graph), [X.reshape(3, 2, 4)], "--batch", 3)
    assert_close(y, Tensor(X @ WEIGHTS.T))


def test_batch_size_goes_to_the_inputs_that_leave_it_open(nnapi):
    x = given(X[:1], fields={7: np.int32([-1, 8])})
    model = nnapi.model(one_operator("FULLY_CONNECTED", [x, given(WEIGHTS), None], unshaped(X)))
    (y,) = nnapi.run(model, [X, WEIGHTS], "--batch", 3)
    assert_close(y, Tensor(X @ WEIGHTS.T))


def test_input_shapes_chosen_at_load(nnapi):
    x = given(X[:1, :1], fields={7: np.int32([-1, -1])})
    model = nnapi.model(one_operator("TRANSPOSE", [x, [1, 0]], unshaped(X)))
    (y,) = nnapi.run(model, [X], "--shape", "3,8")
    assert_close(y, Tensor(X.T))
    assert "needs 2 dimensions, not 1" in nnapi.failure("inspect", model, "--shape", "24")
    assert "2 shapes for 1 inputs" in nnapi.failure("inspect", model, "--shape=3,8", "--shape=1")
    assert "too large" in nnapi.failure("inspect", model, "--shape", "99999x99999")


def test_int64_keeps_all_its_bits(nnapi):
    nnapi.check_operator("ADD", [given(np.int64([1])), np.int64([2**60])], np.int64([2**60 + 1]))


def test_a_refusal_lists_everything_that_is_missing(nnapi):
    graph, x = Graph(), given(X)
    names = [f"FlexOperatorWithALongName{index}" for index in range(30)]
    for name in [*names, "NEG", "SKIP_GRAM", "SKIP_GRAM"]:
        x = graph.add(name, [x], X)
    graph.add("CAST", [x], Tensor(X, stored=("STRING", b"")))
    listed = [
        *(f"custom operator {name}" for name in names),
        "SKIP_GRAM",
        "CAST (STRING tensors are not supported)",
    ]
    assert nnapi.refusal(graph).endswith(f"cannot run: {', '.join(listed)}\n")


def test_a_refusal_says_what_is_wrong_with_an_operator(nnapi):
    assert "[3, 8]" in nnapi.refusal(one_operator("ADD", [given(X), WEIGHTS], X))


def test_a_small_file_cannot_claim_a_vast_constant(nnapi):
    weights = sparse(PRUNED, 4)
    weights.fields[0] = np.int32([20000, 20000])
    assert "expands to more" in nnapi.refusal(dense_layer(weights, PRUNED))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a model: it has 0 bytes"),
        (lambda data: b"version https://git-lfs.github.com/spec/v1\n", "neither .tflite nor ONNX"),
        (lambda data: data[: len(data) // 2], "truncated or damaged"),
    ],
)
def test_a_file_that_is_no_whole_model(nnapi, spoil, cause):
    data = spoil(serialize(model_table(dense_layer(WEIGHTS, WEIGHTS))))
    assert cause in nnapi.failure("inspect", nnapi.write("model.tflite", data))
