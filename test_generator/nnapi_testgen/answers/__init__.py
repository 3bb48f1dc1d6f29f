"""What each operation should give, worked out in NumPy from the specification.

It shares nothing with the runtime. Specs take their expected values from here, and random graphs
their shapes, scales and error bounds. The names below are public; the submodules are not.
"""

# Importing a family of operations registers its answers.
from . import detection, lookup, movement, recurrent, regions  # noqa: F401
from .elementwise import NONE, RELU, RELU1, RELU6, SIGMOID, TANH
from .examples import Instead, example, refused, spoiled
from .graph import apply, apply_all, cast, declare, declare_all
from .operands import (
    BF16,
    BOOL8,
    F16,
    F32,
    F64,
    FILTER_TYPES,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    QUANT8,
    S8,
    S8_CHANNELS,
    S8_SYMM,
    S16,
    S16_CHANNELS,
    U8,
    U8_CHANNELS,
    U16,
    Encoding,
    constant,
    covering,
    omitted,
    tensor,
)
from .samples import Samples
from .windows import SAME, VALID

__all__ = [
    "BF16",
    "BOOL8",
    "F16",
    "F32",
    "F64",
    "FILTER_TYPES",
    "FLOATS",
    "I32",
    "I64",
    "INTEGERS",
    "NONE",
    "QUANT8",
    "RELU",
    "RELU1",
    "RELU6",
    "S8",
    "S8_CHANNELS",
    "S8_SYMM",
    "S16",
    "S16_CHANNELS",
    "SAME",
    "SIGMOID",
    "TANH",
    "U8",
    "U8_CHANNELS",
    "U16",
    "VALID",
    "Encoding",
    "Instead",
    "Samples",
    "apply",
    "apply_all",
    "cast",
    "constant",
    "covering",
    "declare",
    "declare_all",
    "example",
    "omitted",
    "refused",
    "spoiled",
    "tensor",
]
