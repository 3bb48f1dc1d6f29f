"""How far a correct device may be from NumPy's value of each element of a graph.

This is running error analysis: an operation passes on the most that its inputs' errors can do to
its result, and adds its own rounding. An ill-conditioned element so gets a wide bound, and one
that an error could push across a discontinuity gets the whole jump. Operations on integers add
nothing, so there the devices must agree bit for bit.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ..answers.graph import MOVES, arguments_of, evaluate
from ..answers.operands import F16, F32, FLOATS, Array, Operand, Operation

_ROUNDOFF = {F32: 2.0**-24, F16: 2.0**-11}
_UNDERFLOW = {F32: 2.0**-120, F16: 2.0**-24}
# A short formula's FP32 operations, in any order, fused with their neighbours or not.
_FORMULA = 32 * _ROUNDOFF[F32]
# What NNAPI's conformance tests allow an approximation of exp, tanh and the like.
_APPROXIMATION = 1e-5

# A rule takes the operation's name, its arguments, their errors and its results.
Rule = Callable[[str, list[Any], list[Any], list[Array]], Any]
_RULES: dict[str, Rule] = {}


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


def _summing(terms: float) -> float:
    """Rounding errors of a sum grow as the root of its length (Higham and Mary, 2019)."""
    return _FORMULA / 2 + 2 * math.sqrt(terms) * _ROUNDOFF[F32]


def _largest(x: Any) -> float:
    return 0.0 if x is None else float(np.abs(x).max())


def _without_activation(parameters: list[Any]) -> list[Any]:
    """A fused activation never widens an error. It is the last integer before any layout flag."""
    end = next((i for i, p in enumerate(parameters) if isinstance(p, bool)), len(parameters))
    return [*parameters[: end - 1], 0, *parameters[end:]]


@_rule(*MOVES, "SELECT", "FILL")
def _moved(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    def error_of(argument: Any, error: Any) -> Any:
        if isinstance(argument, np.ndarray) and argument.dtype.kind == "f":
            return np.broadcast_to(error, argument.shape)
        return 0.0 if name in ("PAD_V2", "FILL") and isinstance(argument, float) else argument

    return evaluate(name, list(map(error_of, arguments, errors)))


_STEEPEST = {"ABS": 1, "NEG": 1, "RELU": 1, "RELU1": 1, "RELU6": 1, "MAXIMUM": 1, "MINIMUM": 1}
_STEEPEST_CURVED = {"SIN": 1, "TANH": 1, "LOGISTIC": 0.25, "GELU": 1.2, "ELU": 2, "HARD_SWISH": 1.5}


@_rule(*_STEEPEST, *_STEEPEST_CURVED)
def _sloped(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    if name in _STEEPEST:
        return sum(errors)
    return _STEEPEST_CURVED[name] * errors[0] + _APPROXIMATION + _FORMULA * np.abs(arguments[0])


@_rule("ADD", "SUB")
def _added(_: str, arguments: list[Any], errors: list[Any], __: list[Array]) -> Any:
    return errors[0] + errors[1] + _FORMULA * (np.abs(arguments[0]) + np.abs(arguments[1]))


@_rule("MUL", "PRELU")
def _multiplied(name: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    slope = np.maximum(np.abs(arguments[1]) + errors[1], 1 if name == "PRELU" else 0)
    return slope * errors[0] + np.abs(arguments[0]) * errors[1] + _FORMULA * np.abs(results[0])


@_rule("EXP", "LOG", "SQRT", "RSQRT", "POW", "DIV", "SQUARED_DIFFERENCE", "FLOOR")
def _at_corners(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    """These are monotonic or convex, so they stray furthest at the ends of their inputs' ranges."""
    tensors, linear = arguments[:2], [0] * (name == "DIV")
    (middle,) = evaluate(name, tensors + linear)
    worst: Any = 0.0 if name == "FLOOR" else _FORMULA * np.abs(middle)
    for signs in itertools.product((-1, 1), repeat=len(tensors)):
        corner = [x + sign * error for x, sign, error in zip(tensors, signs, errors, strict=False)]
        worst = np.maximum(worst, np.abs(evaluate(name, corner + linear)[0] - middle))
    if name in ("DIV", "POW"):
        pole = 1 if name == "DIV" else 0
        worst = np.where(np.abs(tensors[pole]) <= errors[pole], np.inf, worst)
    if name == "FLOOR":
        return worst
    return worst + _FORMULA * np.abs(middle) + _APPROXIMATION * (name in ("EXP", "LOG", "POW"))


@_rule("CONV_2D", "DEPTHWISE_CONV_2D", "GROUPED_CONV_2D", "TRANSPOSE_CONV_2D", "FULLY_CONNECTED")
@_rule("BATCH_MATMUL")
def _products(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    x: Array = np.abs(arguments[0])
    weights: Array = np.abs(arguments[1])
    if name == "BATCH_MATMUL":
        rest, bias, bias_error = arguments[2:], None, None
        summed: tuple[int, ...] = (-1 if arguments[3] else -2,)
    else:
        rest, bias, bias_error = (
            [None, *_without_activation(arguments[3:])],
            arguments[2],
            errors[2],
        )
        summed = (0, 1, 2) if name == "DEPTHWISE_CONV_2D" else tuple(range(1, weights.ndim))
    # Winograd's transforms spread rounding over a tile, so it scales with the largest input.
    reach = _largest(x) * _largest(weights.sum(summed)) + _largest(bias)
    terms = math.prod(weights.shape[axis] for axis in summed)
    total: Any = _summing(terms) * reach + _largest(bias_error)
    for left, right in ((errors[0], weights + errors[1]), (x, errors[1])):
        if np.any(left) and np.any(right):
            factors = np.broadcast_to(left, x.shape), np.broadcast_to(right, weights.shape)
            total = total + evaluate(name, [*factors, *rest])[0]
    return total


@_rule("AVERAGE_POOL_2D", "L2_POOL_2D", "MAX_POOL_2D", "RESIZE_BILINEAR")
def _blended(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    x, *parameters = arguments
    if name == "RESIZE_BILINEAR":
        # Source positions are FP32 too, and neighbours differ by up to twice the largest value.
        rounding = _FORMULA + 16 * _ROUNDOFF[F32] * max(x.shape)
    else:
        parameters = _without_activation(parameters)
        rounding = 0 if name == "MAX_POOL_2D" else _summing(x.size / min(x.shape))
    (passed_on,) = evaluate(name, [np.broadcast_to(errors[0], x.shape), *parameters])
    return passed_on + rounding * _largest(x)


@_rule("MEAN", "REDUCE_SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN")
def _reduced(name: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    x, *rest = arguments
    if name in ("REDUCE_MAX", "REDUCE_MIN"):
        return evaluate("REDUCE_MAX", [np.broadcast_to(errors[0], x.shape), *rest])
    rounded = np.abs(x) * (1 + _summing(x.size / results[0].size)) + errors[0]
    return evaluate(name, [rounded, *rest])[0] - evaluate(name, [np.abs(x), *rest])[0]


@_rule("SOFTMAX", "LOG_SOFTMAX")
def _softmax(name: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    x, beta = arguments[:2]
    axis = arguments[2] if len(arguments) > 2 else -1
    logits = (errors[0] + _FORMULA * np.abs(x)).max(axis, keepdims=True)
    shift = 2 * beta * logits + _summing(x.shape[axis]) + _APPROXIMATION
    return shift if name == "LOG_SOFTMAX" else results[0] * np.expm1(shift) + _FORMULA


@_rule("L2_NORMALIZATION")
def _unit_length(_: str, arguments: list[Any], errors: list[Any], __: list[Array]) -> Any:
    x, axis = arguments[0], arguments[1] if len(arguments) > 1 else -1
    length, error = (
        np.linalg.norm(np.broadcast_to(v, x.shape), axis=axis, keepdims=True)
        for v in (x, errors[0])
    )
    # Implementations keep the divisor from zero with an epsilon that the specification leaves open.
    return np.where(length > 1e-3, 2 * error / length + _summing(x.shape[axis]), np.inf)


@_rule("INSTANCE_NORMALIZATION")
def _standardized(_: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    x, gamma, beta, epsilon, nchw = arguments
    axes = (2, 3) if nchw else (1, 2)
    rounding = _summing(x.shape[axes[0]] * x.shape[axes[1]])
    error = (errors[0] + rounding * np.abs(x)).max(axes, keepdims=True)
    least_deviation = np.maximum(np.sqrt(x.var(axes, keepdims=True) + epsilon) - error, 0)
    spread = np.abs(results[0] - beta)
    return (2 * abs(gamma) + spread) * error / least_deviation + rounding * (spread + abs(beta))


@_rule("LOCAL_RESPONSE_NORMALIZATION")
def _local_response(_: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    """This slope holds for a bias of at least 1 and a beta of at most 1."""
    slope = 1 + 2 * math.sqrt(2 * arguments[1] + 1)
    return slope * _largest(errors[0]) + _APPROXIMATION + _FORMULA * np.abs(results[0])


@_rule("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def _compared(_: str, arguments: list[Any], errors: list[Any], __: list[Array]) -> Any:
    error = errors[0] + errors[1]
    return np.where((error == 0) | (np.abs(arguments[0] - arguments[1]) > error), 0, np.inf)


@_rule("ARGMAX", "ARGMIN")
def _ranked_first(name: str, arguments: list[Any], errors: list[Any], _: list[Array]) -> Any:
    x, axis = arguments[0] * (1 if name == "ARGMAX" else -1), arguments[1]
    error = np.broadcast_to(errors[0], x.shape)
    beaten = (x + error < (x - error).max(axis, keepdims=True)).sum(axis)
    return np.where((beaten == x.shape[axis] - 1) | (error.max(axis) == 0), 0, np.inf)


@_rule("TOPK_V2")
def _ranked(_: str, arguments: list[Any], errors: list[Any], __: list[Array]) -> Any:
    x, k = arguments
    error = np.broadcast_to(errors[0], x.shape).max(-1, keepdims=True)
    apart = (np.diff(np.sort(x)[..., -k - 1 :]) > 2 * error).all(-1, keepdims=True)
    return [error, np.where(apart | (error == 0), 0, np.inf)]


@_rule("CAST", "QUANTIZE", "DEQUANTIZE")
def _converted(name: str, _: list[Any], errors: list[Any], results: list[Array]) -> Any:
    return errors[0] + (_FORMULA * np.abs(results[0]) if name == "DEQUANTIZE" else 0)


@_rule("RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "UNIDIRECTIONAL_SEQUENCE_LSTM", "SVDF")
def _recurred(_: str, arguments: list[Any], errors: list[Any], results: list[Array]) -> Any:
    """The recurrent weights are small enough to damp errors, so those of the steps just add."""
    x = arguments[0]
    steps = max(x.shape[:2]) if x.ndim == 3 else 1
    gain = max(_largest(np.abs(weights).sum(-1)) for weights in arguments[1:5] if np.ndim(weights))
    size = 1 + _largest(x)
    step = gain * (_largest(errors[0]) + _summing(x.shape[-1]) * size) + _APPROXIMATION
    return [4 * steps * step] * len(results)


_EXACT_IN_ANY_PRECISION = MOVES | {"SELECT", "FLOOR", "REDUCE_MAX", "REDUCE_MIN", "TOPK_V2"}
_EXACT_IN_ANY_PRECISION |= {"MAX_POOL_2D", *_STEEPEST}


class Bounds:
    """Errors are in real units. An operand that no added operation produces has none."""

    def __init__(self, operations: Iterable[Operation] = ()) -> None:
        self._errors: dict[Operand, Any] = {}
        # NumPy may round a quantized result the other way, and then loses track of what follows.
        self._rounded: set[Operand] = set()
        self.untracked: set[Operand] = set()
        for operation in operations:
            self.add(operation)

    def __getitem__(self, operand: Operand) -> Any:
        return self._errors.get(operand, 0.0)

    def add(self, operation: Operation) -> None:
        name, inputs, outputs = operation.name, operation.inputs, operation.outputs
        if any(each in self._rounded or each in self.untracked for each in inputs):
            self.untracked.update(outputs)
        self._rounded.update(output for output in outputs if output.encoding.scale)
        if not any(each.type in FLOATS for each in inputs + outputs):
            return
        errors, results = [self[each] for each in inputs], [output.real for output in outputs]
        with np.errstate(all="ignore"):
            found = _RULES[name](name, arguments_of(name, inputs), errors, results)
            for output, error in zip(
                outputs, found if type(found) is list else [found], strict=True
            ):
                self._errors[output] = _with_storage(name, output, error)


def _with_storage(name: str, output: Operand, error: Any) -> Any:
    """Adds the rounding of the device's result to the output's type, and that of NumPy's."""
    if output.type in FLOATS and name not in _EXACT_IN_ANY_PRECISION:
        steps = 2 * (max(output.shape[:2]) * 4 if "SEQUENCE" in name else 1)
        size = 1 + np.abs(output.real) if "SEQUENCE" in name else np.abs(output.real)
        error = error + steps * _ROUNDOFF[output.type] * (size + error) + _UNDERFLOW[output.type]
    elif name in ("QUANTIZE", "CAST") and np.any(error):
        error = error + (output.encoding.scale or 1)
    return np.where(np.isnan(error), np.inf, error) if np.any(error) else 0.0
