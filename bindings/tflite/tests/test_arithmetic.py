import math

import numpy as np
import pytest
from nnapi_command import noise
from tflite_builder import NONE, RELU, RELU1, RELU6, TANH, Graph, Tensor, given, quantized

X, Y = noise(2, 3, 4), noise(3, 1)
HALVES = np.arange(-3.5, 4, 0.25)
ERF = np.vectorize(math.erf)

UNARY = {
    "ABS": np.abs,
    "NEG": np.negative,
    "EXP": np.exp,
    "LOG": np.log,
    "SQRT": np.sqrt,
    "RSQRT": lambda x: x**-0.5,
    "SIN": np.sin,
    "COS": np.cos,
    "FLOOR": np.floor,
    "CEIL": np.ceil,
    "ROUND": np.round,
    "SIGN": np.sign,
    "SQUARE": np.square,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "TANH": np.tanh,
    "HARD_SWISH": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "RELU": lambda x: np.maximum(x, 0),
    "RELU6": lambda x: np.clip(x, 0, 6),
    "RELU_N1_TO_1": lambda x: np.clip(x, -1, 1),
    "RELU_0_TO_1": lambda x: np.clip(x, 0, 1),
    "ELU": lambda x: np.where(x < 0, np.expm1(x), x),
    "GELU": lambda x: x * (1 + ERF(x / 2**0.5)) / 2,
}
BINARY = {
    "ADD": np.add,
    "SUB": np.subtract,
    "MUL": np.multiply,
    "DIV": np.divide,
    "MAXIMUM": np.maximum,
    "MINIMUM": np.minimum,
    "FLOOR_DIV": np.floor_divide,
    "FLOOR_MOD": np.mod,
    "SQUARED_DIFFERENCE": lambda a, b: (a - b) ** 2,
}
COMPARISONS = {
    "EQUAL": np.equal,
    "NOT_EQUAL": np.not_equal,
    "LESS": np.less,
    "LESS_EQUAL": np.less_equal,
    "GREATER": np.greater,
    "GREATER_EQUAL": np.greater_equal,
}


def domain(name):
    return (
        np.abs(HALVES) + 0.5
        if name in ("LOG", "SQRT", "RSQRT")
        else HALVES * 2 - 0.5 * (HALVES > 1)
    )


@pytest.mark.parametrize("name", UNARY)
def test_unary(nnapi, name):
    x = np.append(domain(name), np.abs(HALVES) + 0.25)
    nnapi.check_operator(name, [given(x)], UNARY[name](x))


@pytest.mark.parametrize("dtype", [np.int8, np.int16])
@pytest.mark.parametrize(
    "name", ["ABS", "RSQRT", "COS", "HARD_SWISH", "RELU6", "RELU_0_TO_1", "GELU", "SQUARE"]
)
def test_quantized_unary(nnapi, name, dtype):
    x = given(quantized(domain(name), dtype))
    nnapi.check_operator(name, [x], quantized(UNARY[name](x.real), dtype))


def test_cosine_of_a_large_angle(nnapi):
    x = np.float32([1e4, -3e5, 1e7])
    nnapi.check_operator("COS", [given(x)], np.cos(x.astype(float)))


def test_approximate_gelu(nnapi):
    inner = (2 / np.pi) ** 0.5 * (X + 0.044715 * X**3)
    nnapi.check_operator("GELU", [given(X)], X * (1 + np.tanh(inner)) / 2, (True,))


@pytest.mark.parametrize("slope", [0.2, -0.5, 0.0, 3.0])
@pytest.mark.parametrize("dtype", [None, np.uint8, np.int8, np.int16])
def test_leaky_relu(nnapi, dtype, slope):
    x = given(quantized(X, dtype) if dtype else X)
    y = np.where(x.real < 0, x.real * slope, x.real)
    nnapi.check_operator("LEAKY_RELU", [x], quantized(y, dtype) if dtype else y, (slope,))


@pytest.mark.parametrize("name", BINARY)
def test_binary(nnapi, name):
    nnapi.check_operator(name, [given(X), Y], BINARY[name](X, Y))


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("name", [name for name in BINARY if name != "DIV"])
def test_integer_binary(nnapi, name, dtype):
    a, b = np.array([[7], [-7], [6], [0]], dtype), np.array([2, -2, 3], dtype)
    nnapi.check_operator(name, [given(a), b], BINARY[name](a, b))


def test_integer_division_goes_towards_zero(nnapi):
    inputs = [given([[7], [-7], [-6], [0]]), given([2, -2])]
    nnapi.check_operator("DIV", inputs, [[3, -3], [-3, 3], [-3, 3], [0, 0]])


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16])
@pytest.mark.parametrize("name", ["ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"])
def test_quantized_binary(nnapi, name, dtype):
    a, b = given(quantized(X, dtype)), quantized(Y, dtype)
    nnapi.check_operator(
        name, [a, b], quantized(BINARY[name](a.real, b.real), dtype), (NONE, False)
    )


@pytest.mark.parametrize(
    ("code", "name"), [(RELU, "RELU"), (RELU1, "RELU_N1_TO_1"), (RELU6, "RELU6")]
)
def test_fused_activation(nnapi, code, name):
    nnapi.check_operator("ADD", [given(X * 4), Y], UNARY[name](X * 4 + Y), (code,))


def test_arithmetic_only_clamps_as_in_litert(nnapi):
    nnapi.check_operator("ADD", [given(X * 4), Y], X * 4 + Y, (TANH,))


def test_other_binary_operators(nnapi):
    nnapi.check_operator("POW", [given(np.abs(X)), Y], np.abs(X) ** Y)
    nnapi.check_operator("PRELU", [given(X), Y], np.where(X < 0, X * Y, X))
    nnapi.check_operator("ATAN2", [given(X), X[::-1]], np.arctan2(X, X[::-1]))
    nnapi.check_operator("ADD_N", [given(X), given(X * 2), X], X * 4)


def test_atan2_of_a_broadcast(nnapi):
    row, graph = X[:1], Graph()
    wide = graph.add("BROADCAST_TO", [given(row), list(X.shape)], np.broadcast_to(row, X.shape))
    graph.add("ATAN2", [given(X), wide], np.arctan2(X, row))
    nnapi.check(graph)


@pytest.mark.parametrize("name", COMPARISONS)
def test_comparison(nnapi, name):
    a, b = np.int32([[1], [2], [3]]), np.int32([2, 3])
    nnapi.check_operator(name, [given(a), b], COMPARISONS[name](a, b))


def test_logic(nnapi):
    a, b = np.array([[True], [False]]), np.array([True, False])
    nnapi.check_operator("LOGICAL_AND", [given(a), b], a & b)
    nnapi.check_operator("LOGICAL_OR", [given(a), b], a | b)
    nnapi.check_operator("LOGICAL_NOT", [given(a)], ~a)


def test_select_chooses_rows_and_its_successor_broadcasts(nnapi):
    choice, a, b = np.array([True, False]), noise(2, 2), np.zeros((2, 2))
    nnapi.check_operator("SELECT", [given(choice), given(a), b], np.where(choice[:, None], a, b))
    nnapi.check_operator("SELECT_V2", [given(choice), given(a), 0.0], np.where(choice, a, b))


@pytest.mark.parametrize("source", [np.float32, np.int32, np.int64, np.uint8, np.int8, bool])
@pytest.mark.parametrize("target", [np.float32, np.int32, np.uint8, bool])
def test_cast(nnapi, source, target):
    x = np.array([0, 0.75, 1, 2.5, 100.9]).astype(source)
    nnapi.check_operator("CAST", [given(x)], x.astype(target))


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int16])
def test_quantize_requantize_and_dequantize(nnapi, dtype):
    graph = Graph()
    first = graph.add("QUANTIZE", [given(X)], quantized(X, dtype))
    second = graph.add("QUANTIZE", [first], quantized(first.real * 1.0, np.int8, scale=0.05))
    nnapi.check(graph.giving(first, second))
    x = given(first)
    nnapi.check_operator("DEQUANTIZE", [x], x.real)


def test_fake_quant(nnapi):
    step = 3.1 / 15
    expected = np.clip(np.round(X / step), -5, 10) * step
    nnapi.check_operator("FAKE_QUANT", [given(X)], expected, (-1.1, 2.0, 4, False))


def test_half_precision_tensors(nnapi):
    x = X.astype(np.float16)
    nnapi.check_operator("ADD", [given(x), x], x + x)
    nnapi.check_operator("ELU", [given(x)], UNARY["ELU"](x))


def test_rank_0(nnapi):
    nnapi.check_operator("MUL", [given(3.0), Tensor(2.0)], 6.0)


def test_rank_6(nnapi):
    a, b = noise(2, 1, 2, 1, 2, 3), noise(2, 1, 2, 1, 1)
    nnapi.check_operator("ADD", [given(a), given(b)], a + b)
