"""Operations that treat each element by itself."""

from __future__ import annotations

import numpy as np

from ..answers.elementwise import BOUNDS, NONE, RELU, RELU1, RELU6, SIGMOID, TANH
from .calls import Step, Value, call, constant, data_type, is_quantized, translates

ACTIVATIONS = {RELU: "relu", TANH: "tanh", SIGMOID: "sigmoid"}
# The methods that take the operation's inputs as they are.
METHODS = {
    **{name: name.lower() for name in ("ABS", "NEG", "EXP", "LOG", "SQRT", "RECIPROCAL", "SIGN")},
    **{name: name.lower() for name in ("SIN", "COS", "TAN", "ERF", "FLOOR", "CEIL", "POW")},
    **{name: name.lower() for name in ("RELU", "PRELU", "TANH", "SOFTPLUS", "SOFTSIGN")},
    "ROUND": "roundEven",
    "LOGISTIC": "sigmoid",
    "HARD_SWISH": "hardSwish",
    "MAXIMUM": "max",
    "MINIMUM": "min",
    "EQUAL": "equal",
    "NOT_EQUAL": "notEqual",
    "LESS": "lesser",
    "LESS_EQUAL": "lesserOrEqual",
    "GREATER": "greater",
    "GREATER_EQUAL": "greaterOrEqual",
    "IS_NAN": "isNaN",
    "IS_INFINITE": "isInfinite",
    "LOGICAL_AND": "logicalAnd",
    "LOGICAL_OR": "logicalOr",
    "LOGICAL_XOR": "logicalXor",
    "LOGICAL_NOT": "logicalNot",
    "SELECT": "where",
}


def activate(x: Value, code: int) -> Value:
    if code == NONE:
        return x
    if code in ACTIVATIONS:
        return call(ACTIVATIONS[code], x)
    return call("clamp", x, minValue=BOUNDS[code][0], maxValue=BOUNDS[code][1])


@translates(*METHODS)
def _directly(step: Step) -> Value:
    if step.name != "SELECT" and step.real_type(0) != step.real_type(step.count - 1):
        raise step.lacks("on mixed types")
    return call(METHODS[step.name], *map(step.real, range(step.count)))


@translates("ADD", "SUB", "MUL", "DIV")
def _arithmetic(step: Step) -> Value:
    if step.name == "DIV" and "int" in step.real_type():
        raise step.lacks("on integers, which rounds down")
    return activate(call(step.name.lower(), step.real(0), step.real(1)), step.number("activation"))


@translates("RELU1", "RELU6")
def _bounded_relu(step: Step) -> Value:
    return activate(step.real(), RELU1 if step.name == "RELU1" else RELU6)


@translates("RSQRT")
def _rsqrt(step: Step) -> Value:
    return call("reciprocal", call("sqrt", step.real()))


@translates("SQUARED_DIFFERENCE")
def _squared_difference(step: Step) -> Value:
    difference = call("sub", step.real(0), step.real(1))
    return call("mul", difference, difference)


@translates("ELU")
def _elu(step: Step) -> Value:
    # NNAPI's formula makes no more of a negative alpha than of 0.
    return call("elu", step.real(), alpha=max(step.number("alpha"), 0))


@translates("LEAKY_RELU")
def _leaky_relu(step: Step) -> Value:
    return call("leakyRelu", step.real(), alpha=step.number("alpha"))


@translates("HARD_SIGMOID")
def _hard_sigmoid(step: Step) -> Value:
    return call("hardSigmoid", step.real(), alpha=step.number("alpha"), beta=step.number("beta"))


@translates("GELU")
def _gelu(step: Step) -> Value:
    if step.number("approximate", False):
        raise step.lacks("by tanh")
    return call("gelu", step.real())


@translates("CLAMP")
def _clamp(step: Step) -> Value:
    low, high = (step.number(name) if step.has(name) else None for name in ("low", "high"))
    is_crossed = low is not None and high is not None and low > high
    if is_quantized(step.operand(0).type) or is_crossed:
        raise step.lacks("with quantized or crossed bounds")
    return call("clamp", step.real(), minValue=low, maxValue=high)


def _converted(x: Value, given: str, wanted: str) -> Value:
    return x if given == wanted else call("cast", x, wanted)


@translates("QUANTIZE")
def _quantize(step: Step) -> Value:
    return _converted(step.real(), step.real_type(), "float32")


@translates("DEQUANTIZE")
def _dequantize(step: Step) -> Value:
    return _converted(step.real(), step.real_type(), data_type(step.outputs[0].type))


@translates("CAST")
def _cast(step: Step) -> Value:
    """It converts stored numbers, whatever their scales."""
    source, wanted = step.operand(0), step.outputs[0].type
    if wanted.is_bool:
        return call("notEqual", step.stored(), constant(np.zeros((), data_type(source.type))))
    if not wanted.is_float and source.type.element != wanted.element:
        limits, values = np.iinfo(wanted.element), source.values.tolist()
        if not all(limits.min <= value <= limits.max for value in values):
            raise step.lacks("of a number that the type cannot hold")
    return call("cast", step.stored(), data_type(wanted))
