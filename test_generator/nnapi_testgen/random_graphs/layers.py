"""Steps that add one sliding-window or matrix operation."""

import math
from typing import Any

from ..answers.operands import U8, Encoding, Operand, omitted
from ..answers.windows import SAME, VALID
from .builder import Builder, require

# Bounds a layer's multiplications, which the reference device does slowly.
_WORK = 1_500_000
Pair = tuple[int, int]


def _pair(b: Builder, options: tuple[int, ...]) -> Pair:
    first = b.choose.pick(options)
    return first, b.choose.pick(options) if b.choose.chance(0.2) else first


def _padding(b: Builder, x: Operand, spans: Pair, scheme: int | None, most: Pair) -> list[int]:
    """SAME where another choice would leave no room for the window."""
    _, height, width, _ = b.nhwc(x)
    scheme = b.choose.pick((SAME, SAME, VALID, 0)) if scheme is None else scheme
    margins = [0 if scheme else b.choose.between(0, most[axis]) for axis in (1, 1, 0, 0)]
    if height + sum(margins[2:]) < spans[0] or width + sum(margins[:2]) < spans[1]:
        return [SAME]
    return [scheme] if scheme else margins


def _slide(
    b: Builder,
    name: str,
    x: Operand,
    weights: list[Operand],
    own: list[int],
    *,
    strides: Pair | None = None,
    dilated: bool | None = None,
    padding: int | None = None,
    to: Encoding | None = None,
) -> Operand:
    """Whatever the caller leaves as None is chosen at random."""
    strides = strides or _pair(b, (1, 1, 1, 1, 2, 2, 3))
    dilated = b.choose.chance(0.15) if dilated is None else dilated
    dilations = _pair(b, (2, 3, 1)) if dilated else (1, 1)
    height, width = weights[0].shape[1:3]
    spans = (height - 1) * dilations[0] + 1, (width - 1) * dilations[1] + 1
    parameters: list[Any] = [*_padding(b, x, spans, padding, (3, 3)), *strides[::-1], *own]
    parameters += [b.activation(), b.nchw]
    return b.apply(name, x, *weights, *parameters, *(dilations[::-1] if dilated else ()), to=to)


def _affordable_depth(b: Builder, x: Operand, taps: Pair) -> int:
    by_work = _WORK // (x.real.size * math.prod(taps))
    return b.channels(min(by_work, 40_000 * b.nhwc(x)[3] // x.real.size))


def convolution(
    b: Builder, x: Operand | None = None, depth: int = 0, taps: Pair | None = None, **options: Any
) -> Operand:
    x = x or b.image()
    taps = taps or _pair(b, (1, 1, 1, 3, 3, 3, 2, 5))
    shape = [depth or _affordable_depth(b, x, taps), *taps, b.nhwc(x)[3]]
    return _slide(b, "CONV_2D", x, b.weights(x, shape), [], **options)


def depthwise(
    b: Builder,
    x: Operand | None = None,
    multiplier: int = 0,
    taps: Pair | None = None,
    **options: Any,
) -> Operand:
    x = x or b.image()
    multiplier = multiplier or b.choose.pick((1, 1, 1, 1, 1, 2, 3))
    shape = [1, *(taps or _pair(b, (1, 3, 3, 3, 3, 5, 5, 2, 7))), b.nhwc(x)[3] * multiplier]
    return _slide(b, "DEPTHWISE_CONV_2D", x, b.weights(x, shape, 3), [multiplier], **options)


def grouped(b: Builder) -> Operand:
    x = b.image()
    depth = b.nhwc(x)[3]
    groups = b.choose.pick([count for count in range(1, depth + 1) if depth % count == 0])
    taps = _pair(b, (1, 3, 3, 2))
    shape = [groups * math.ceil(_affordable_depth(b, x, taps) / groups), *taps, depth // groups]
    if b.extends(0.5):
        return _slide(b, "CONV_2D", x, b.weights(x, shape), [])
    return _slide(b, "GROUPED_CONV_2D", x, b.weights(x, shape), [groups], dilated=False)


def transposed(b: Builder) -> Operand:
    x = b.image()
    batches, *sizes, depth = b.nhwc(x)
    taps, strides = _pair(b, (1, 2, 3, 3, 4, 5)), _pair(b, (1, 2, 2, 2, 3))
    out_depth = b.channels(_affordable_depth(b, x, taps) * 2 // math.prod(strides))
    scheme = b.choose.pick((SAME, VALID, 0))
    padding: list[Any]
    if scheme:
        height, width = (
            (size - 1) * stride + (1 if scheme == SAME else tap) + b.choose.between(0, stride - 1)
            for size, tap, stride in zip(sizes, taps, strides, strict=True)
        )
        padding = [b.parameter(b.in_layout(batches, height, width, out_depth)), scheme]
    else:
        padding = [b.choose.between(0, (taps[axis] - 1) // 2) for axis in (1, 1, 0, 0)]
    weights = b.weights(x, [out_depth, *taps, depth])
    parameters = *padding, *strides[::-1], b.activation(), b.nchw
    return b.apply("TRANSPOSE_CONV_2D", x, *weights, *parameters)


def pool(b: Builder, x: Operand | None = None) -> Operand:
    x = x or b.image()
    name = b.choose.pick(("MAX_POOL_2D", "AVERAGE_POOL_2D") * 2 + ("L2_POOL_2D",) * b.is_float)
    _, height, width, _ = b.nhwc(x)
    if b.choose.chance(0.15) and height * width < 200:
        taps, padding = (height, width), [VALID]
    else:
        taps = _pair(b, (1, 2, 2, 3, 3, 5))
        padding = _padding(b, x, taps, None, (taps[0] - 1, taps[1] - 1))
    strides = _pair(b, (1, 2, 2, 3))
    return b.apply(name, x, *padding, *strides, *taps[::-1], b.activation(), b.nchw)


def resize(b: Builder, x: Operand | None = None, nearest_chance: float = 0.35) -> Operand:
    x = x or b.image()
    name = "RESIZE_NEAREST_NEIGHBOR" if b.choose.chance(nearest_chance) else "RESIZE_BILINEAR"
    _, height, width, _ = b.nhwc(x)
    sizes: list[Any] = [b.choose.between(1, 3 * size) for size in (width, height)]
    if b.choose.chance(0.3):
        sizes = [b.choose.pick((2.0, 1.5, 4.0 if x.real.size < 4000 else 1.0))] * 2
    alignment = b.choose.pick(((), (True, False), (False, True)))
    return b.apply(name, x, *sizes, b.nchw, *alignment)


def fully_connected(b: Builder, x: Operand | None = None, units: int = 0) -> Operand:
    x = x or b.tensor(2)
    size = math.prod(x.shape[-b.choose.between(1, len(x.shape)) :]) if not units else x.shape[-1]
    units = units or b.channels(min(_WORK // x.real.size, 100_000 // size))
    return b.apply("FULLY_CONNECTED", x, *b.weights(x, [units, size], None), b.activation())


def batch_matmul(b: Builder) -> Operand:
    require(b.type != U8)
    x = b.tensor(2)
    adjoint_x, adjoint_y = b.choose.chance(0.3), b.choose.chance(0.4)
    inner, columns = x.shape[-2 if adjoint_x else -1], b.channels(_WORK // x.real.size)
    shape = [*x.shape[:-2], *((columns, inner) if adjoint_y else (inner, columns))]
    if b.extends(0.5):
        shape = shape[b.choose.between(0, len(shape) - 2) :]
    require(math.prod(shape) < 100_000)
    reach = 2 / math.sqrt(inner)
    y = b.draw.tensor(b.type, shape, -reach, reach).as_constant(not b.choose.chance(0.6))
    return b.apply("BATCH_MATMUL", x, y, adjoint_x, adjoint_y)


def _damped(b: Builder, *shape: int) -> Operand:
    """Weights whose rows sum to at most a half, so that a recurrence cannot amplify errors."""
    return b.draw.tensor(b.type, shape, -0.5 / shape[-1], 0.5 / shape[-1]).as_constant()


def recurrent(b: Builder) -> object:
    require(b.is_float)
    x, units, time_major = b.tensor(3, 3), b.channels(33), b.choose.chance(0.5)
    require(max(x.shape[:2]) < 10)

    def weights() -> Operand:
        return b.draw.filter(b.type, [units, x.shape[2]])

    def state() -> Operand:
        return b.draw.tensor(b.type, [x.shape[time_major], units], -1, 1)

    if not b.choose.chance(0.6):
        cell = weights(), _damped(b, units, units), _damped(b, units), state()
        return b.apply_all("UNIDIRECTIONAL_SEQUENCE_RNN", x, *cell, b.activation(), int(time_major))
    absent = omitted(b.type)
    inputs = [x, *(weights() for _ in range(4)), *(_damped(b, units, units) for _ in range(4))]
    inputs += [*[absent] * 3, *(_damped(b, units) for _ in range(4)), absent, absent]
    parameters = state(), state(), 4, b.choose.pick((0.0, 0.75)), 0.0, time_major, *[absent] * 4
    return b.apply_all("UNIDIRECTIONAL_SEQUENCE_LSTM", *inputs, *parameters)
