"""Reductions, rankings, detection and the Fourier transform."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from nnapi_command import noise
from tflite_builder import NONE, Graph, Tensor, given, one_operator, quantized

X = noise(2, 3, 5)
REDUCTIONS = {
    "MEAN": np.mean,
    "SUM": np.sum,
    "REDUCE_PROD": np.prod,
    "REDUCE_MAX": np.max,
    "REDUCE_MIN": np.min,
}


@pytest.mark.parametrize(
    ("axes", "keeps"), [(1, False), ([-1, 0], True), ([0, 1, 2], False), ([], False)]
)
@pytest.mark.parametrize("name", REDUCTIONS)
def test_reduce(nnapi, name, axes, keeps):
    expected = REDUCTIONS[name](X, tuple(np.ravel(axes)), keepdims=keeps)
    nnapi.check_operator(name, [given(X), np.int32(axes)], expected, (keeps,))


@pytest.mark.parametrize("name", ["MEAN", "SUM"])
def test_quantized_reduce_changes_the_scale(nnapi, name):
    x = given(quantized(X, np.int8))
    nnapi.check_operator(name, [x, [1]], quantized(REDUCTIONS[name](x.real, 1), np.int8), (False,))


def test_logical_reduce(nnapi):
    nnapi.check_operator("REDUCE_ANY", [given(X > 1), [2]], (X > 1).any(2), (False,))
    nnapi.check_operator("REDUCE_ALL", [given(X < 1), [2]], (X < 1).all(2), (False,))


def test_arg_extremes(nnapi):
    nnapi.check_operator("ARG_MAX", [given(X), -1], X.argmax(-1), (4,))
    nnapi.check_operator(
        "ARG_MIN", [given(X[0, 0]), np.int64([0])], np.int32(X[0, 0].argmin()), (2,)
    )


def test_top_k_puts_the_first_of_equals_first(nnapi):
    nnapi.check_operator("TOPK_V2", [given([[1.0, 7, 3, 7, 3]]), 3], ([[7.0, 7, 3]], [[1, 3, 2]]))


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def test_softmax(nnapi):
    nnapi.check_operator("SOFTMAX", [given(X)], softmax(X * 0.5), (0.5,))
    nnapi.check_operator("LOG_SOFTMAX", [given(X)], np.log(softmax(X)))


def test_softmax_into_int16_with_a_zero_point(nnapi):
    graph, x = Graph(), given(quantized(X, np.int8))
    steps = np.round(softmax(x.real) * 2**16 - 2**15).astype(np.int16)
    y = graph.add("SOFTMAX", [x], Tensor(steps, scale=2**-16, zero=-(2**15)), (1.0,))
    real = graph.add("DEQUANTIZE", [y], y.real)
    nnapi.check(graph.giving(y, real))


def test_normalizations(nnapi):
    nnapi.check_operator(
        "L2_NORMALIZATION", [given(X)], X / np.linalg.norm(X, axis=-1, keepdims=True), (NONE,)
    )
    sums = np.apply_along_axis(np.convolve, -1, X**2, np.ones(3), "same")
    expected = X / (2 + 0.5 * sums) ** 0.75
    nnapi.check_operator(
        "LOCAL_RESPONSE_NORMALIZATION", [given(X[None])], expected[None], (1, 2.0, 0.5, 0.75)
    )


@pytest.mark.parametrize("exclusive", [False, True])
@pytest.mark.parametrize("backwards", [False, True])
def test_running_sum(nnapi, exclusive, backwards):
    step = -1 if backwards else 1
    expected = np.cumsum(X[..., ::step], -1)[..., ::step] - exclusive * X
    nnapi.check_operator("CUMSUM", [given(X), -1], expected, (exclusive, backwards))


def test_bucketize(nnapi):
    nnapi.check_operator(
        "BUCKETIZE", [given([-5.0, 0, 5, 10, 99])], [0, 1, 1, 2, 2], (np.float32([0, 10]),)
    )


def test_multinomial_draws_the_only_likely_class(nnapi):
    logits = given([[-99.0, 99, -99], [99, -99, -99]])
    nnapi.check_operator("MULTINOMIAL", [logits, 2], [[1, 1], [0, 0]], (np.int64(1), np.int64(2)))


@pytest.mark.parametrize("lengths", [(1, 8), (4, 4), (2, 16)])
def test_fourier_transform(nnapi, lengths):
    graph, spectrum = Graph(), np.fft.rfft2(X, lengths).astype(np.complex64)
    transformed = graph.add("RFFT2D", [given(X), list(lengths)], spectrum)
    flat = graph.add("RESHAPE", [transformed, [2, -1]], spectrum.reshape(2, -1))
    parts = {"REAL": np.real, "IMAG": np.imag, "COMPLEX_ABS": np.abs}
    nnapi.check(
        graph.giving(*(graph.add(name, [flat], part(flat.value)) for name, part in parts.items()))
    )


BOXES = [[0.0, 0, 1, 2], [1, 3, 0, 1], [5, 5, 6, 6], [7, 7, 8, 8]]


def test_suppression(nnapi):
    inputs = [given(BOXES), given([0.8, 0.9, 0.5, 0.05]), 4]
    nnapi.check_operator("NON_MAX_SUPPRESSION_V4", [*inputs, 0.3, 0.1], ([1, 2, 0, 0], 2))
    scores = [0.9, 0.8 * np.exp(-1 / 9), 0.5, 0]
    nnapi.check_operator(
        "NON_MAX_SUPPRESSION_V5", [*inputs, 1.0, 0.1, 0.5], ([1, 0, 2, 0], scores, 3)
    )


@pytest.mark.parametrize("is_quantized", [False, True])
@pytest.mark.parametrize("has_background", [False, True])
@pytest.mark.parametrize("per_class", [False, True])
def test_detection_postprocess(nnapi, per_class, has_background, is_quantized):
    anchors = [[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [4, 4, 2, 2]]
    deltas = [[[0, 0, 0, 0], [1, 0, 0, 0], [5, 10, 0, 0]]]
    scores = np.array([[[0, 0.5, 0.125], [0, 0.75, 0.125], [0, 0.125, 0.625]]])[
        ..., 1 - has_background :
    ]
    operands = [np.float32(x) for x in (deltas, scores, anchors)]
    if is_quantized:
        operands = [quantized(x, np.uint8, scale=0.125) for x in operands]
    options = flexbuffers.Dumps({
        "max_detections": 2, "max_classes_per_detection": 1, "num_classes": 2,
        "use_regular_nms": per_class, "nms_score_threshold": 0.2, "nms_iou_threshold": 0.5,
        "y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0,
    })  # fmt: skip
    results = [[[0.1, 0, 1.1, 1], [4, 5, 6, 7]]], [[0.0, 1]], [[0.75, 0.625]], [2.0]
    # As in published detectors, the file gives the outputs no shapes.
    shapeless = tuple(Tensor(y, fields={0: np.int32([]), 8: False}) for y in results)
    inputs = [given(operands[0]), given(operands[1]), operands[2]]
    nnapi.check(one_operator("TFLite_Detection_PostProcess", inputs, shapeless, bytes(options)))
