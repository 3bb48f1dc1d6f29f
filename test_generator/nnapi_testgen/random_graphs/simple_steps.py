"""Steps that add one elementwise, reducing or data-moving operation."""

import math
from typing import Any

import numpy as np

from ..answers.graph import cast
from ..answers.operands import BOOL8, F16, F32, I32, S8, U8, Encoding, Operand, constant, tensor
from .builder import Builder, require

ACTIVATIONS = ("RELU", "RELU6", "RELU1", "LOGISTIC", "TANH", "HARD_SWISH")
_COMPARISONS = ("LESS", "GREATER", "LESS_EQUAL", "GREATER_EQUAL", "EQUAL", "NOT_EQUAL")


def activation(b: Builder, x: Operand | None = None) -> Operand:
    x = x or b.tensor()
    if b.choose.chance(0.12):
        slopes = [x.shape[1], 1, 1] if b.nchw and len(x.shape) == 4 else x.shape[-1:]
        return b.apply("PRELU", x, b.draw.tensor(x.type, slopes, -0.5, 1).as_constant())
    return b.apply(b.choose.pick(ACTIVATIONS[:2] + ACTIVATIONS), x)


def _positive(b: Builder, x: Operand) -> Operand:
    return b.apply("ADD", b.apply("ABS", x), constant(x.type, [0.25]), 0)


def function(b: Builder) -> Operand:
    if not b.is_float:
        return b.apply("RSQRT", b.draw.tensor(b.type, b.shape(2), 0.2, 9))
    x = b.tensor()
    name = b.choose.pick(
        ("NEG", "ABS", "FLOOR", "SIN", "EXP", "ELU", "GELU", "LOG", "SQRT", "RSQRT")
    )
    if name in ("LOG", "SQRT", "RSQRT"):
        x = _positive(b, x)
    return b.apply(name, x, *([b.choose.pick((1.0, 0.25, 2.0))] if name == "ELU" else []))


def binary(b: Builder, x: Operand | None = None) -> Operand:
    x = x or b.any_tensor()
    names = ("ADD", "ADD", "MUL", "MUL", "SUB", "MAXIMUM", "MINIMUM")
    for_floats = ("DIV", "POW", "SQUARED_DIFFERENCE") if b.is_float and x.type != I32 else ()
    name, other = b.choose.pick(names + for_floats), b.partner(x)
    if b.choose.chance(0.4):
        x, other = other, x
    if name == "POW":
        return b.apply(name, _positive(b, x), b.apply("RELU1", other))
    if name == "DIV":
        other = _positive(b, other)
    fused = [0 if x.type == I32 else b.activation()] if len(name) == 3 else []
    return b.apply(name, x, other, *fused)


def logic(b: Builder) -> Operand:
    x = b.any_tensor()
    mask = b.apply(b.choose.pick(_COMPARISONS), x, b.partner(x))
    if np.any(b.bounds[mask]):
        return mask
    name = b.choose.pick(
        ("", "LOGICAL_NOT", "LOGICAL_AND", "LOGICAL_OR", "REDUCE_ANY", "REDUCE_ALL")
    )
    if name.startswith("REDUCE"):
        return b.apply(name, mask, [b.axis(mask)], b.choose.chance(0.5))
    if name:
        mask = b.apply(name, mask, *([] if name == "LOGICAL_NOT" else [b.fresh(x.shape, BOOL8)]))
    return b.apply("SELECT", mask, x, b.partner(x, broadcast=False))


def conversion(b: Builder) -> Operand:
    if not b.is_float:
        if b.extends(0.6):
            return b.apply("QUANTIZE", b.tensor(), to=b.choose.pick((b.type, b.type, U8, S8)))
        if b.choose.chance(0.5):
            return b.apply("QUANTIZE", b.fresh(b.shape(4), b.choose.pick((F32, F16))), to=b.type)
        return b.apply("DEQUANTIZE", b.tensor(), to=b.choose.pick((F32, F16)))
    kind = b.choose.pick(("QUANTIZE", "DEQUANTIZE", "CAST"))
    if kind == "QUANTIZE":
        return b.apply(kind, b.tensor(), to=b.choose.pick((U8, S8)))
    if kind == "DEQUANTIZE":
        return b.apply(kind, b.draw.tensor(b.choose.pick((U8, S8)), b.shape(4)), to=b.type)
    source = b.choose.pick((b.type, F32 if b.type == F16 else F16))
    x = b.tensor(type_=source)
    return b.keep([cast(x, Encoding(b.choose.pick((F32, F16, I32))))])[0]


def reduction(b: Builder) -> Operand:
    x = b.tensor()
    for_floats = ("REDUCE_SUM", "REDUCE_PROD") * b.is_float
    name = b.choose.pick(("MEAN", "MEAN", "MEAN", "REDUCE_MAX", "REDUCE_MIN", *for_floats))
    axes = [b.axis(x) for _ in range(b.choose.between(1, len(x.shape)))]
    if name == "REDUCE_PROD":
        # A long product may leave the type's range on its way, depending on the order.
        axes = axes[:1]
        require(x.shape[axes[0]] <= 4 and np.abs(x.real).max() < 8)
    keep = b.choose.chance(0.5)
    return b.apply(name, x, b.parameter(axes), int(keep) if name == "MEAN" else keep)


def ranking(b: Builder) -> object:
    x = b.any_tensor()
    name = b.choose.pick(("ARGMAX", "ARGMIN", "TOPK_V2"))
    return b.apply_all(name, x, b.choose.between(1, x.shape[-1]) if "K" in name else b.axis(x))


def normalization(b: Builder) -> Operand:
    for_floats = ("LOG_SOFTMAX", "LOCAL_RESPONSE_NORMALIZATION", "INSTANCE_NORMALIZATION")
    name = b.choose.pick(("SOFTMAX", "SOFTMAX", "L2_NORMALIZATION", *for_floats * b.is_float))
    if name == "INSTANCE_NORMALIZATION":
        return b.apply(name, b.image(), 1.5, -0.25, b.choose.pick((0.125, 0.001)), b.nchw)
    x = b.tensor()
    require(max(x.shape) < 1000)
    parameters: list[Any] = [b.choose.pick((1.0, 0.5, 3.0))] if "SOFTMAX" in name else []
    if name == "LOCAL_RESPONSE_NORMALIZATION":
        parameters = [b.choose.between(0, 5), 1.0, 0.25, b.choose.pick((0.5, 0.75))]
    return b.apply(name, x, *parameters, b.axis(x))


def _divisor(b: Builder, number: int) -> int:
    small = [each for each in range(1, math.isqrt(number) + 1) if number % each == 0]
    return b.choose.pick(small + [number // each for each in reversed(small)])


def reshape(b: Builder, x: Operand | None = None) -> Operand:
    x = x or b.tensor()
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    if ones and len(x.shape) > 1 and b.choose.chance(0.2):
        return b.apply("SQUEEZE", x, [b.choose.pick(ones)])
    if len(x.shape) < 4 and b.choose.chance(0.2):
        return b.apply("EXPAND_DIMS", x, b.choose.between(0, len(x.shape)))
    shape: list[int] = []
    for _ in range(b.choose.between(0, 3)):
        shape.append(_divisor(b, x.real.size // math.prod(shape)))
    last = -1 if b.choose.chance(0.3) else x.real.size // math.prod(shape)
    return b.apply("RESHAPE", x, b.parameter([*shape, last]))


def permutation(b: Builder) -> Operand:
    x = b.tensor()
    name = b.choose.pick(("TRANSPOSE", "TRANSPOSE", "TRANSPOSE", "REVERSE", "CHANNEL_SHUFFLE"))
    if name == "TRANSPOSE":
        return b.apply(name, x, b.parameter(b.choose.shuffled(range(len(x.shape)))))
    axis = b.axis(x)
    if name == "REVERSE":
        return b.apply(name, x, [axis % len(x.shape)])
    return b.apply(name, x, _divisor(b, x.shape[axis]), axis)


def blocks(b: Builder) -> Operand:
    x = b.image()
    _, height, width, depth = b.nhwc(x)
    block = b.choose.between(2, 3)
    if depth % block**2 == 0 and b.choose.chance(0.7):
        return b.apply("DEPTH_TO_SPACE", x, block, b.nchw)
    if height % block == 0 and width % block == 0:
        return b.apply("SPACE_TO_DEPTH", x, block, b.nchw)
    margins = [[1, -(height + 1) % block], [0, -width % 2]]
    x = b.apply("SPACE_TO_BATCH_ND", x, [block, 2], margins, b.nchw)
    return b.apply("BATCH_TO_SPACE_ND", activation(b, x), [block, 2], b.nchw)


def padding(b: Builder) -> Operand:
    x = b.tensor()
    name = b.choose.pick(("PAD", "PAD", "PAD_V2", "MIRROR_PAD"))
    most = [min(2, size - 1) if name == "MIRROR_PAD" else 2 for size in x.shape]
    margins = [[b.choose.between(0, n), b.choose.between(0, n)] for n in most]
    extra: dict[str, list[float]] = {
        "PAD": [],
        "PAD_V2": [1.5 if b.is_float else 9],
        "MIRROR_PAD": [b.choose.between(0, 1)],
    }
    return b.apply(name, x, b.parameter(margins), *extra[name])


def slicing(b: Builder) -> object:
    name = b.choose.pick(("SLICE", "STRIDED_SLICE", "SPLIT", "GATHER", "EMBEDDING_LOOKUP"))
    x = b.tensor(2 if name == "EMBEDDING_LOOKUP" else 1)
    axis = 0 if name == "EMBEDDING_LOOKUP" else b.axis(x)
    if name == "SPLIT":
        count = _divisor(b, x.shape[axis])
        return b.apply_all(name, x, axis, count if count <= 4 else 1)
    if name in ("GATHER", "EMBEDDING_LOOKUP"):
        count = b.choose.between(1, x.shape[axis] + 2)
        indexes = b.draw.indexes([count], x.shape[axis]).as_constant(b.choose.chance(0.5))
        return b.apply(name, *((x, axis, indexes) if name == "GATHER" else (indexes, x)))
    begin = [b.choose.between(0, size - 1) if b.choose.chance(0.4) else 0 for size in x.shape]
    end = [
        size - b.choose.between(0, (size - b0) // 2)
        for size, b0 in zip(x.shape, begin, strict=True)
    ]
    if name == "SLICE":
        return b.apply(name, x, b.parameter(begin), np.subtract(end, begin))
    strides = [b.choose.pick((1, 1, 2, -1, 3, -2)) for _ in x.shape]
    backward = sum(1 << axis for axis, stride in enumerate(strides) if stride < 0)
    return b.apply(name, x, begin, end, b.parameter(strides), backward, backward, 0)


def joining(b: Builder) -> Operand:
    name = b.choose.pick(("CONCATENATION", "CONCATENATION", "PACK", "TILE"))
    x = b.tensor(1, 3 if name == "PACK" else 4)
    if name == "TILE":
        return b.apply(name, x, b.parameter([1 + b.choose.chance(0.4) for _ in x.shape]))
    if name == "PACK":
        other = tensor(x.encoding, x.real[::-1])
        return b.apply(name, b.choose.between(0, len(x.shape)), x, other, x)
    parts = [x, *(b.partner(x, broadcast=False) for _ in range(b.choose.between(0, 3)))]
    axis = b.axis(x) % len(x.shape)
    return b.apply(name, *b.choose.shuffled(parts), axis, to=b.choose.pick((None, x.type)))
