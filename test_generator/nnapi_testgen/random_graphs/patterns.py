"""Steps that add the groups of operations which a compiler fuses or rewrites."""

import math
from typing import Any

from ..answers.graph import cast
from ..answers.operands import F16, F32, S8, U8, Encoding, Operand, constant
from ..answers.windows import SAME, VALID
from . import layers, simple_steps
from .builder import Builder, require

_SAME_SIZE: dict[str, Any] = {"strides": (1, 1), "padding": SAME}


def _sometimes_activated(b: Builder, x: Operand) -> Operand:
    return simple_steps.activation(b, x) if b.choose.chance(0.4) else x


def _added(b: Builder, x: Operand, shortcut: Operand) -> Operand:
    return _sometimes_activated(
        b, b.apply("ADD", *b.choose.shuffled([x, shortcut]), b.activation())
    )


def residual(b: Builder) -> Operand:
    """The shortcut is the layer's own input, another convolution, or any tensor that fits."""
    x = b.image()
    depth = b.nhwc(x)[3]
    require(x.real.size * depth < 400_000)
    if b.choose.chance(0.25):
        y = layers.depthwise(b, x, 1, **_SAME_SIZE)
    else:
        y = layers.convolution(b, x, depth, b.choose.pick(((1, 1), (3, 3))), **_SAME_SIZE)
    y = _sometimes_activated(b, y)
    if b.choose.chance(0.2):
        x = layers.convolution(b, x, depth, (1, 1), **_SAME_SIZE)
    return _added(b, y, b.partner(y) if b.choose.chance(0.2) else x)


def layer_and_tail(b: Builder) -> Operand:
    """What follows a layer may fold into it: activations, batch normalization, x * sigmoid(x)."""
    steps = layers.convolution, layers.depthwise, layers.fully_connected, layers.transposed
    x = b.choose.pick(steps)(b)
    for _ in range(b.choose.between(1, 3)):
        kind = b.choose.pick(("activation", "activation", "MUL", "ADD", "SUB", "swish", "binary"))
        if kind == "activation":
            x = simple_steps.activation(b, x)
        elif kind == "swish":
            x = b.apply("MUL", x, b.apply("LOGISTIC", x), 0)
        elif kind == "binary":
            x = simple_steps.binary(b, x)
        else:
            shape = [x.shape[1], 1, 1] if b.nchw and len(x.shape) == 4 else x.shape[-1:]
            per_channel = b.draw.tensor(b.type, shape).as_constant()
            x = b.apply(kind, *b.choose.shuffled([x, per_channel]), b.activation())
    return x


def padded_layer(b: Builder) -> Operand:
    """Only logical zeros around the image may fold, and never into a pool."""
    x = b.image()
    rows, columns, depth = ([b.choose.between(0, 3) for _ in range(2)] for _ in range(3))
    margins = b.in_layout([0, 0], rows, columns, depth if b.choose.chance(0.1) else [0, 0])
    if b.choose.chance(0.25):
        value = b.choose.pick((0.0, -1.0) if b.is_float else (x.encoding.zero_point, 0, 5))
        x = b.apply("PAD_V2", x, margins, value)
    else:
        x = b.apply("PAD", x, margins)
    if b.choose.chance(0.2):
        return layers.pool(b, x)
    layer = layers.depthwise if b.choose.chance(0.5) else layers.convolution
    return layer(b, x, padding=b.choose.pick((VALID, VALID, None)))


def _inverted_residual(b: Builder, x: Operand, expanded: int) -> Operand:
    depth = b.nhwc(x)[3]
    stride = b.choose.between(1, 2)
    y = layers.convolution(b, x, expanded, (1, 1), dilated=False, **_SAME_SIZE)
    taps = b.choose.pick(((3, 3), (3, 3), (5, 5)))
    padding = b.choose.pick((SAME, SAME, None))
    y = layers.depthwise(b, y, 1, taps, strides=(stride, stride), padding=padding)
    projected = b.channels(depth + 8) if b.choose.chance(0.3) else depth
    y = layers.convolution(b, y, projected, (1, 1), dilated=False, **_SAME_SIZE)
    return _added(b, y, x) if y.shape == x.shape and b.choose.chance(0.7) else y


def inverted_residual(b: Builder) -> Operand:
    x = b.image()
    return _inverted_residual(b, x, b.channels(600_000 // x.real.size))


def large_inverted_residual(b: Builder) -> Operand:
    """The expanded tensor outgrows a core's cache, so that the block is run in tiles."""
    x = b.fresh_image(40, 100, b.channels(5))
    elements = b.choose.between(4, 16) * (25_000 if b.is_float else 60_000)
    return _inverted_residual(b, x, min(200, elements * b.nhwc(x)[3] // x.real.size + 1))


def winograd(b: Builder) -> Operand:
    """A 3x3 convolution of stride 1 with enough channels and pixels to repay the transforms."""
    require(b.type == F32 or b.choose.chance(0.15))
    depths = (8, 16, 17, 24, 31, 32, 33, 48, 64, 65)
    depth = b.choose.pick(depths)
    out_depth = b.choose.pick(depths) if b.choose.chance(0.6) else depth
    side = math.isqrt(400_000 // (depth * out_depth))
    x = b.fresh_image(side // 2, side + 4, depth)
    y = layers.convolution(b, x, out_depth, (3, 3), strides=(1, 1), dilated=False)
    return _added(b, y, b.partner(y, broadcast=False)) if b.choose.chance(0.4) else y


def inception(b: Builder) -> Operand:
    """Branches that can write straight into their concatenation."""
    x = b.image()
    parts: list[Operand] = []
    for _ in range(b.choose.between(2, 4)):
        # Converters give all parts the concatenation's scale, which makes it a plain copy.
        to = parts[0].encoding if parts and not b.choose.chance(0.2) else None
        layer = layers.depthwise if b.choose.chance(0.15) else layers.convolution
        parts.append(x if b.choose.chance(0.1) else layer(b, x, to=to, **_SAME_SIZE))
    axis = 1 if b.nchw else 3
    if all(part.shape == parts[0].shape for part in parts):
        axis = b.axis(x) % 4
    y = b.apply("CONCATENATION", *parts, axis)
    return b.apply("CONCATENATION", y, y, axis) if b.choose.chance(0.1) else y


def squeeze_and_excite(b: Builder) -> Operand:
    x = b.image()
    require(b.nhwc(x)[3] < 200)
    gate = b.apply("MEAN", x, [2, 3] if b.nchw else [1, 2], 1)
    gate = layers.convolution(b, gate, b.nhwc(x)[3], (1, 1), **_SAME_SIZE)
    return b.apply("MUL", *b.choose.shuffled([x, b.apply("LOGISTIC", gate)]), 0)


def reshape_chain(b: Builder) -> Operand:
    x = start = b.tensor()
    for _ in range(b.choose.between(2, 4)):
        x = _sometimes_activated(b, simple_steps.reshape(b, x))
    if b.choose.chance(0.4):
        return _added(b, b.apply("RESHAPE", x, start.shape), start)
    return x


def transposed_layer(b: Builder) -> Operand:
    """A layer in the other layout, between transposes that cancel."""
    there, back = ([0, 2, 3, 1], [0, 3, 1, 2])[:: 1 if b.nchw else -1]
    x = b.apply("TRANSPOSE", b.image(), there)
    b.nchw = not b.nchw
    try:
        x = b.choose.pick((layers.convolution, layers.depthwise, layers.pool, layers.resize))(b, x)
    finally:
        b.nchw = not b.nchw
    return b.apply("TRANSPOSE", _sometimes_activated(b, x), back)


def attention(b: Builder) -> Operand:
    require(b.type != U8)
    batches, tokens, heads = (b.choose.between(1, most) for most in (2, 19, 3))
    size = b.channels(17)
    x = b.fresh([batches * tokens, heads * size])

    def by_head(order: list[int]) -> Operand:
        projected = layers.fully_connected(b, x, heads * size)
        return b.apply(
            "TRANSPOSE", b.apply("RESHAPE", projected, [batches, tokens, heads, size]), order
        )

    def product(left: Operand, right: Operand, adjoint: bool) -> Operand:
        if b.choose.chance(0.2):
            swapped = b.apply("TRANSPOSE", left, [0, 1, 3, 2])
            return b.apply("BATCH_MATMUL", swapped, right, True, adjoint)
        return b.apply("BATCH_MATMUL", left, right, False, adjoint)

    adjoint = b.choose.chance(0.5)
    queries, keys = by_head([0, 2, 1, 3]), by_head([0, 2, 1, 3] if adjoint else [0, 2, 3, 1])
    scores = product(queries, keys, adjoint)
    if b.is_float and b.choose.chance(0.6):
        scores = b.apply("MUL", scores, constant(b.type, [0.25 / size**0.5]), 0)
    mixed = product(b.apply("SOFTMAX", scores, 1.0), by_head([0, 2, 1, 3]), False)
    return b.apply("RESHAPE", b.apply("TRANSPOSE", mixed, [0, 2, 1, 3]), x.shape)


def layer_normalization(b: Builder) -> Operand:
    """The ways in which converters spell it out, and near misses on other axes."""
    require(b.is_float)
    x = b.tensor(2)
    axes = [b.axis(x) if b.choose.chance(0.2) else len(x.shape) - 1]
    gain, offset = (b.draw.tensor(b.type, x.shape[-1:]).as_constant() for _ in range(2))
    mean = b.apply("MEAN", x, axes, 1)
    folded = b.choose.chance(0.5)
    centred = x if folded else b.apply("SUB", x, mean, 0)
    if folded or b.choose.chance(0.5):
        squares = b.apply("SQUARED_DIFFERENCE", x, mean)
    else:
        squares = b.apply("MUL", centred, centred, 0)
    epsilon = constant(b.type, [b.choose.pick((1e-3, 1e-5, 0.5))])
    variance = b.apply("ADD", b.apply("MEAN", squares, axes, 1), epsilon, 0)
    if folded:
        factor = b.apply("MUL", b.apply("RSQRT", variance), gain, 0)
        shift = b.apply("SUB", offset, b.apply("MUL", mean, factor, 0), 0)
        return b.apply("ADD", b.apply("MUL", x, factor, 0), shift, b.activation())
    if b.choose.chance(0.3):
        y = b.apply("DIV", centred, b.apply("SQRT", variance), 0)
    else:
        y = b.apply("MUL", centred, b.apply("RSQRT", variance), 0)
    return b.apply("ADD", b.apply("MUL", y, gain, 0), offset, b.activation())


def segmentation(b: Builder) -> Operand:
    x = b.fresh_image(4, 20, b.channels(33)) if b.choose.chance(0.6) else b.image()
    x = layers.resize(b, x, 0.1)
    axis = b.axis(x) if b.choose.chance(0.1) else 1 if b.nchw else b.choose.pick((3, -1))
    return b.apply(b.choose.pick(("ARGMAX", "ARGMAX", "ARGMAX", "ARGMIN")), x, axis)


def constant_subgraph(b: Builder) -> Operand:
    x = b.tensor()
    folded = b.draw.tensor(b.type, x.shape[::-1]).as_constant()
    folded = b.apply("TRANSPOSE", _sometimes_activated(b, folded), list(range(len(x.shape)))[::-1])
    if b.is_float and b.choose.chance(0.5):
        filled = b.apply("FILL", x.shape, constant(b.type.removeprefix("TENSOR_"), 0.75))
        folded = b.apply("MUL", folded, filled, 0)
    return b.apply(b.choose.pick(("ADD", "MUL", "SUB")), x, folded, b.activation())


def float_island(b: Builder) -> Operand:
    """A function that a quantized network computes in floating point, or the reverse."""
    if b.is_float:
        other = Encoding(F16 if b.type == F32 else F32)
        (x,) = b.keep([cast(b.tensor(), other)])
        return b.keep([cast(simple_steps.activation(b, x), Encoding(b.type))])[0]
    x = b.apply("DEQUANTIZE", b.tensor())
    if b.choose.chance(0.7):
        x = b.apply(b.choose.pick(("NEG", "SIN", "GELU", *simple_steps.ACTIVATIONS)), x)
    return b.apply("QUANTIZE", x, to=b.choose.pick((S8, U8)))
