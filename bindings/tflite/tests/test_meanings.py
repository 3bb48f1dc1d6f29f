"""Where an operator means something else in LiteRT than its nearest NNAPI operation does."""

import numpy as np
import pytest
from flatbuffers import flexbuffers
from nnapi_command import counting, noise
from tflite_builder import NONE, SAME, VALID, Graph, Tensor, given, one_operator, unshaped


@pytest.mark.parametrize("target", [np.uint8, np.int8, np.int16, np.uint16, np.uint32, np.int64])
@pytest.mark.parametrize("source", [np.int8, np.int32, np.uint64])
def test_cast_between_integers_wraps(nnapi, source, target):
    x = np.int64([300, -1, -129, 70000, 2**31 + 5]).astype(source)
    nnapi.check_operator("CAST", [given(x)], x.astype(target))


def test_cast_reads_the_stored_numbers(nnapi):
    x = np.int16([-7, 300])
    nnapi.check_operator("CAST", [given(x, scale=0.5, zero=9)], np.float32(x))
    nnapi.check_operator("CAST", [given(np.float32([3e9, -2.5]))], np.int64([3_000_000_000, -2]))


def test_floor_of_floats_is_exact(nnapi):
    a, b = np.float32([1e9, 1, -1, 5.5]), np.float32([2 * np.pi, 0.1, 0.3, -2])
    nnapi.check_operator("FLOOR_MOD", [given(a), b], np.mod(a, b))
    nnapi.check_operator("FLOOR_DIV", [given(a[1:]), b[1:]], [9.0, -4, -3])


def test_int32_has_a_scale_when_it_is_quantized(nnapi):
    short, long = Tensor(np.int16([16384, -3]), scale=2**-15), np.int32([65536, -12])
    nnapi.check_operator("QUANTIZE", [given(short)], Tensor(long, scale=2**-17), steps=0)
    nnapi.check_operator("QUANTIZE", [given(long, scale=2**-17)], short, steps=0)
    nnapi.check_operator("DEQUANTIZE", [given(long, scale=0.25, zero=4)], [16383.0, -4])


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_quantize_with_a_zero_point_for_each_channel(nnapi, dtype):
    stored = Tensor(dtype([[11, 7], [1, 2]]), scale=[0.1, 0.2], zero=np.int64([1, 2]), axis=1)
    nnapi.check_operator("QUANTIZE", [given([[1.0, 1], [0, 0]])], stored, steps=0)
    nnapi.check_operator("DEQUANTIZE", [given(stored)], [[1.0, 1], [0, 0]])


BYTES = counting(1, 2, 2, 1, dtype=np.int8) * 20
COPIES = {
    "RESHAPE": ([[4]], BYTES.ravel(), ()),
    "SQUEEZE": ([], BYTES.squeeze(), ()),
    "EXPAND_DIMS": ([0], BYTES[None], ()),
    "TRANSPOSE": ([[0, 2, 1, 3]], BYTES.swapaxes(1, 2), ()),
    "SLICE": ([[0, 1, 0, 0], [1, 1, 2, 1]], BYTES[:, 1:], ()),
    "TILE": ([[2, 1, 1, 1]], np.tile(BYTES, (2, 1, 1, 1)), ()),
    "GATHER": ([np.int16([1])], BYTES[:, [1]], (1,)),
    "PAD": ([[[0, 0]] * 3 + [[0, 1]]], np.concatenate([BYTES, 0 * BYTES - 9], 3), ()),
    "MAX_POOL_2D": ([], BYTES[:, 1:, 1:], (VALID, 1, 1, 2, 2)),
    "SPACE_TO_DEPTH": ([], BYTES.reshape(1, 1, 1, 4), (2,)),
    "NEG": ([], -BYTES, ()),
}


@pytest.mark.parametrize("name", COPIES)
def test_a_copy_keeps_the_stored_numbers_whatever_the_scales(nnapi, name):
    others, result, options = COPIES[name]
    inputs = [given(BYTES, scale=0.5, zero=3), *others]
    nnapi.check_operator(name, inputs, Tensor(result, scale=2.0, zero=-9), options, steps=0)


def test_pixels_with_no_scale_are_resized_and_pooled(nnapi):
    pixels = np.uint8([0, 100, 200, 100]).reshape(1, 2, 2, 1)
    wider = np.uint8([0, 50, 100, 200, 150, 100]).reshape(1, 2, 3, 1)
    nnapi.check_operator("RESIZE_BILINEAR", [given(pixels), [2, 3]], wider, (0, 0, 1))
    nnapi.check_operator("AVERAGE_POOL_2D", [given(pixels)], pixels[:, :1, 1:], (VALID, 1, 1, 2, 2))


def test_a_map_of_classes_is_resized(nnapi):
    classes = counting(1, 2, 3, 1, dtype=np.int32) + 2**30
    result = classes.repeat(2, 1).repeat(2, 2)
    nnapi.check_operator("RESIZE_NEAREST_NEIGHBOR", [given(classes), [4, 6]], result)


def test_l2_normalization_has_a_floor(nnapi):
    x = np.float32([[0, 0], [3e-8, 4e-8], [3, 4]])
    nnapi.check_operator("L2_NORMALIZATION", [given(x)], [[0, 0], [0.03, 0.04], [0.6, 0.8]])


def test_sign_keeps_nan(nnapi):
    nnapi.check_operator("SIGN", [given([np.nan, -0.5, 0, np.inf])], [np.nan, -1, 0, 1])


def test_softmax_with_a_beta_that_is_not_positive(nnapi):
    nnapi.check_operator("SOFTMAX", [given([[0, np.log(3)]])], [[0.75, 0.25]], (-1.0,))
    nnapi.check_operator("SOFTMAX", [given([[0.0, 7]])], [[0.5, 0.5]], (0.0,))


def test_integer_powers_products_and_bits(nnapi):
    nnapi.check_operator("POW", [given([3, -2, 7]), [19, 3, 0]], [3**19, -8, 1])
    a, b = np.int8([[127, -128]]), np.int8([[127], [-128]])
    inputs = [given(a, scale=0.5, zero=3), given(b, scale=0.5)]
    nnapi.check_operator("BATCH_MATMUL", inputs, np.int32(a) @ b)
    nnapi.check_operator("RIGHT_SHIFT", [given([-8, 8, 8]), [40, 1, -1]], [-1, 4, 8])
    nnapi.check_operator("BITWISE_XOR", [given([6, -1]), [3, 1]], [5, -2])
    nnapi.check_operator("BITCAST", [given([1.0])], np.uint32([0x3F800000]))


def test_unique(nnapi):
    nnapi.check_operator("UNIQUE", [given([4, 1, 4, 9])], (unshaped([4, 1, 9]), [0, 1, 0, 2]))


@pytest.mark.parametrize(("padding", "size"), [(SAME, 4), (VALID, 5)])
def test_transposed_convolution_in_three_dimensions(nnapi, padding, size):
    x, weights, bias = noise(1, 2, 2, 2, 2), noise(3, 3, 3, 4, 2), noise(4)
    full = np.zeros((1, 5, 5, 5, 4))
    for d, h, w in np.ndindex(3, 3, 3):
        full[:, d : d + 3 : 2, h : h + 3 : 2, w : w + 3 : 2] += x @ weights[d, h, w].T
    result = full[:, :size, :size, :size] + bias
    inputs = [list(result.shape), weights, given(x), bias]
    nnapi.check_operator("CONV_3D_TRANSPOSE", inputs, result, (padding, 2, 2, 2, NONE, 1, 1, 1))


@pytest.mark.parametrize("adds", [False, True])
def test_general_scatter(nnapi, adds):
    """The second window hangs over the edge."""
    table, updates = counting(3, 4), noise(2, 2)
    result = table.copy()
    result[2, 1:3] = result[2, 1:3] * adds + updates[0]
    result[0, 3] = result[0, 3] * adds + updates[1, 0]
    options = {1: np.int64([1]), 2: np.int64([0]), 3: np.int64([0, 1]), 4: np.int64(1), 6: 1}
    inputs = [given(table), given([[2, 1], [0, 3]]), given(updates)]
    old, new = given(0.0), given(0.0)
    computation = Graph(old, new).giving(new)
    if adds:
        computation.add("STABLEHLO_ADD", [old, new], 0.0)
    nnapi.check(
        one_operator("STABLEHLO_SCATTER", inputs, result, fields={11: 11, 12: options}), computation
    )


@pytest.mark.parametrize(
    ("name", "mean", "deviation"),
    [("RANDOM_UNIFORM", 0.5, 12**-0.5), ("RANDOM_STANDARD_NORMAL", 0, 1)],
)
def test_random_numbers(nnapi, name, mean, deviation):
    def draw(seed):
        graph = one_operator(name, [given([100, 100])], unshaped(noise(1, 1)), (np.int64(seed),))
        return nnapi.run(nnapi.model(graph), [np.int32([100, 100])])[0]

    numbers = draw(1)
    np.testing.assert_allclose([numbers.mean(), numbers.std()], [mean, deviation], atol=0.03)
    assert numbers.shape == (100, 100) and (numbers == draw(1)).all() and (numbers != draw(2)).any()


def test_several_classes_for_each_detection(nnapi):
    """A box's classes stay together, though the first's second scores below the next box."""
    options = flexbuffers.Dumps({
        "max_detections": 3, "max_classes_per_detection": 2, "num_classes": 3,
        "nms_score_threshold": 0.1, "nms_iou_threshold": 0.5,
        "y_scale": 1.0, "x_scale": 1.0, "h_scale": 1.0, "w_scale": 1.0,
    })  # fmt: skip
    scores, anchors = [[[0.2, 0.1, 0.9], [0.6, 0.8, 0.0]]], [[1.0, 1, 2, 2], [9, 9, 2, 2]]
    boxes = [[[0.0, 0, 2, 2]] * 2 + [[8, 8, 10, 10]] * 2 + [[0, 0, 0, 0]] * 2]
    results = (boxes, [[2.0, 0, 1, 0, 0, 0]], [[0.9, 0.2, 0.8, 0.6, 0, 0]], [2.0])
    inputs = [given(np.zeros((1, 2, 4))), given(scores), anchors]
    nnapi.check_operator("TFLite_Detection_PostProcess", inputs, results, bytes(options))
