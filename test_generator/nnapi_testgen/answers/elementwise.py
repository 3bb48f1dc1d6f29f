"""Operations that treat each element by itself."""

import math
from typing import Any

import numpy as np

from .operands import Array
from .table import ANSWERS, answer

NONE, RELU, RELU1, RELU6, TANH, SIGMOID = 0, 1, 2, 3, 4, 6
BOUNDS = {RELU: (0, math.inf), RELU1: (-1, 1), RELU6: (0, 6)}


def activate(x: Any, code: int) -> Array:
    """A FuseCode, or one of the two further codes of the recurrent operations."""
    if code in BOUNDS:
        x = np.clip(x, *BOUNDS[code])
    elif code == TANH:
        x = np.tanh(x)
    elif code == SIGMOID:
        x = logistic(x)
    return np.asarray(x)


@answer
def logistic(x: Any) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -x)))


@answer
def div(a: Array, b: Array, activation: int) -> Array:
    return activate(a // b if a.dtype.kind == "i" else a / b, activation)


@answer
def gelu(x: Array, approximate: bool = False) -> Array:
    if approximate:
        gate = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))
    else:
        gate = np.vectorize(math.erf, otypes=[float])(x / math.sqrt(2))
    return np.asarray(x * (1 + gate) / 2)


ANSWERS.update(
    ADD=lambda a, b, activation: activate(a + b, activation),
    SUB=lambda a, b, activation: activate(a - b, activation),
    MUL=lambda a, b, activation: activate(a * b, activation),
    POW=np.power,
    MAXIMUM=np.maximum,
    MINIMUM=np.minimum,
    PRELU=lambda x, alpha: np.where(x < 0, alpha * x, x),
    SQUARED_DIFFERENCE=lambda a, b: (a - b) ** 2,
    FLOOR_DIV=np.floor_divide,
    EQUAL=np.equal,
    NOT_EQUAL=np.not_equal,
    LESS=np.less,
    LESS_EQUAL=np.less_equal,
    GREATER=np.greater,
    GREATER_EQUAL=np.greater_equal,
    LOGICAL_AND=np.logical_and,
    LOGICAL_OR=np.logical_or,
    LOGICAL_NOT=np.logical_not,
    SELECT=np.where,
    ABS=np.abs,
    NEG=np.negative,
    EXP=np.exp,
    LOG=np.log,
    SIN=np.sin,
    SQRT=np.sqrt,
    RSQRT=lambda x: 1 / np.sqrt(x),
    FLOOR=np.floor,
    TANH=np.tanh,
    RELU=lambda x: activate(x, RELU),
    RELU1=lambda x: activate(x, RELU1),
    RELU6=lambda x: activate(x, RELU6),
    ELU=lambda x, alpha: np.maximum(0, x) + np.minimum(0, alpha * np.expm1(x)),
    HARD_SWISH=lambda x: x * np.clip(x + 3, 0, 6) / 6,
    # These change the encoding alone.
    QUANTIZE=np.asarray,
    DEQUANTIZE=np.asarray,
)
