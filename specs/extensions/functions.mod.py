# The functions of one element, and the divisions, that go beyond NNAPI.
import math

import numpy as np
from nnapi_testgen.answers import (
    BOOL8,
    F16,
    F32,
    F64,
    FLOATS,
    I64,
    INTEGERS,
    S8,
    S16,
    U8,
    Samples,
    constant,
    covering,
    declare,
    example,
    omitted,
    refused,
    tensor,
)

draw = Samples(61)


def check(name, *inputs, answer, type_=None, label=""):
    """`answer` is of the first input's type unless another is given."""
    encoding = covering(type_ or inputs[0].type, np.min(answer), np.max(answer))
    output = declare(name, *inputs, result=tensor(encoding, answer))
    example(name + label, output, extended=True).DisableLifeTimeVariation()


# Each with its answer, the range to try it on, and its parameters.
FUNCTIONS = {
    "SIGN": (np.sign, -2, 2),
    "RECIPROCAL": (np.reciprocal, 0.2, 4),
    "CEIL": (np.ceil, -9, 9),
    "ROUND": (np.rint, -9, 9),
    "ERF": (np.vectorize(math.erf), -4, 4),
    "COS": (np.cos, -9, 9),
    "TAN": (np.tan, -1.3, 1.3),
    "ASIN": (np.arcsin, -0.7, 0.7),
    "ACOS": (np.arccos, -0.7, 0.7),
    "ATAN": (np.arctan, -9, 9),
    "SINH": (np.sinh, -3, 3),
    "COSH": (np.cosh, -3, 3),
    "ASINH": (np.arcsinh, -9, 9),
    "ACOSH": (np.arccosh, 1.2, 9),
    "ATANH": (np.arctanh, -0.7, 0.7),
    "SOFTPLUS": (lambda x: np.logaddexp(0, x), -9, 9),
    "SOFTSIGN": (lambda x: x / (1 + np.abs(x)), -9, 9),
    "HARD_SIGMOID": (lambda x: np.clip(x / 4 + 0.375, 0, 1), -4, 4, 0.25, 0.375),
    "LEAKY_RELU": (lambda x: np.where(x < 0, x / 8, x), -4, 4, 0.125),
}
SPECIAL = [0, -0.0, 0.5, -0.5, 1.5, 2.5, -1, 1, 1e-20, 80, -80, 1e4, np.inf, -np.inf, np.nan]

for name, (function, low, high, *parameters) in FUNCTIONS.items():
    for type_ in (*FLOATS, F64, U8, S8, S16):
        x = draw.tensor(type_, [37], low, high)
        check(name, x, *parameters, answer=function(x.real))
    x = tensor(F32, SPECIAL)
    with np.errstate(all="ignore"):
        check(name, x, *parameters, answer=function(x.real), label="_special")

for type_ in INTEGERS:
    x = draw.tensor(type_, [37])
    for name in ("CEIL", "ROUND"):
        check(name, x, answer=x.real)

for type_ in (*FLOATS, F64, U8, S8, S16, *INTEGERS):
    x = tensor(type_, SPECIAL) if "FLOAT" in type_ else draw.tensor(type_, [5])
    check("IS_NAN", x, answer=np.isnan(x.real), type_=BOOL8)
    check("IS_INFINITE", x, answer=np.isinf(x.real), type_=BOOL8)

x = tensor(F32, SPECIAL)
for label, (low, high) in {
    "both": (-0.75, 2),
    "crossed": (2, 1),
    "low": (1, None),
    "high": (None, 1),
    "nan": (np.nan, 1),
}.items():
    bounds = [omitted(F32) if each is None else constant(F32, [each]) for each in (low, high)]
    answer = np.clip(x.real, None if label == "nan" else low, high)
    check("CLAMP", x, *bounds, answer=answer, label=f"_{label}")
for type_ in (F16, F64, U8, S8, S16, *INTEGERS):
    x = draw.tensor(type_, [37])
    low, high = (tensor(x.encoding, [each]) for each in np.sort(x.real)[[9, 27]])
    check("CLAMP", x, low, high, answer=np.clip(x.real, low.real, high.real))
x = tensor(I64, [-(2**63), 2**53, 2**53 + 1, 2**53 + 2, 2**63 - 1])
bounds = tensor(I64, [2**53 + 1]), tensor(I64, [2**63 - 2])
check("CLAMP", x, *bounds, answer=np.clip(x.stored, 2**53 + 1, 2**63 - 2), label="_past_doubles")
x = tensor(F32, [1, 2])
refused("clamp_by_two_bounds", "CLAMP", x, x, result=x)

# The quotients of the first pairs round up to whole numbers in FP32.
DIVIDENDS = [1, 2, -1, 100, 1e9, 7, -7, 7, -7, -6, 0]
DIVISORS = [0.1, 0.1, 0.1, 0.1, 2 * np.pi, 2, 2, -2, -2, 3, -5]
for type_ in (F32, F64, F16, U8, S8, S16):
    if type_ in (F32, F64):
        a, b = tensor(type_, DIVIDENDS), tensor(type_, DIVISORS)
    else:
        a, b = draw.tensor(type_, [37], -30, 30), draw.tensor(type_, [37], 1, 3)
    left_over = np.fmod(a.real, b.real)
    check("FLOOR_DIV", a, b, answer=a.real // b.real)
    check("FLOOR_MOD", a, b, answer=a.real % b.real)
    check("TRUNCATE_DIV", a, b, answer=np.rint((a.real - left_over) / b.real))
    check("TRUNCATE_MOD", a, b, answer=left_over)
a, b = tensor(F32, [3, -3, 0]), tensor(F32, [0])
check("FLOOR_DIV", a, b, answer=[np.inf, -np.inf, np.nan], label="_by_zero")
check("FLOOR_MOD", a, b, answer=[np.nan] * 3, label="_by_zero")

a, b = tensor(BOOL8, [[0], [1]]), tensor(BOOL8, [0, 1])
check("LOGICAL_XOR", a, b, answer=a.real ^ b.real)

x = tensor(F32, [[3, 4], [3e-3, 4e-3], [0, 0]])
check("L2_NORMALIZATION", x, 1, 0.01, answer=[[0.6, 0.8], [0.3, 0.4], [0, 0]], label="_floor")
