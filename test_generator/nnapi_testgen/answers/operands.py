"""Operands that know their values, both as stored and as the real numbers they stand for."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

F32 = "TENSOR_FLOAT32"
F16 = "TENSOR_FLOAT16"
F64 = "TENSOR_FLOAT64"
BF16 = "TENSOR_BFLOAT16"  # Its values are its bits.
I32 = "TENSOR_INT32"
I64 = "TENSOR_INT64"
BOOL8 = "TENSOR_BOOL8"
U8 = "TENSOR_QUANT8_ASYMM"
S8 = "TENSOR_QUANT8_ASYMM_SIGNED"
S8_SYMM = "TENSOR_QUANT8_SYMM"
U16 = "TENSOR_QUANT16_ASYMM"
S16 = "TENSOR_QUANT16_SYMM"
S8_CHANNELS = "TENSOR_QUANT8_SYMM_PER_CHANNEL"
U8_CHANNELS = "TENSOR_QUANT8_ASYMM_PER_CHANNEL"
S16_CHANNELS = "TENSOR_QUANT16_SYMM_PER_CHANNEL"

FLOATS = (F32, F16)
INTEGERS = tuple(f"TENSOR_{sign}INT{bits}" for bits in (8, 16, 32, 64) for sign in ("", "U"))
QUANT8 = (U8, S8)
PER_CHANNEL = (S8_CHANNELS, U8_CHANNELS, S16_CHANNELS)
SYMMETRIC = (S8_SYMM, S16, S8_CHANNELS, S16_CHANNELS)
QUANTIZED = (*QUANT8, S8_SYMM, U16, S16, *PER_CHANNEL)
# The types of input and filter that NNAPI's convolutions take.
FILTER_TYPES = (*((each, each) for each in FLOATS + QUANT8), (U8, S8_CHANNELS), (S8, S8_CHANNELS))

STORAGE: dict[str, Any] = {
    "FLOAT32": np.float32,
    "FLOAT16": np.float16,
    "INT32": np.int32,
    "BOOL": np.bool_,
    F32: np.float32,
    F16: np.float16,
    F64: np.float64,
    BF16: np.uint16,
    **{name: np.dtype(name.removeprefix("TENSOR_").lower()).type for name in INTEGERS},
    BOOL8: np.bool_,
    U8: np.uint8,
    S8: np.int8,
    S8_SYMM: np.int8,
    U16: np.uint16,
    S16: np.int16,
    S8_CHANNELS: np.int8,
    U8_CHANNELS: np.uint8,
    S16_CHANNELS: np.int16,
}


@dataclass(frozen=True)
class Encoding:
    """An operand type with its quantization. With an `axis`, scale and zero point are tuples."""

    type: str
    scale: Any = 0.0
    zero_point: Any = 0
    axis: int | None = None

    def __post_init__(self) -> None:
        # NNAPI holds scales in FP32, and the answers must use the same numbers.
        scale = np.asarray(self.scale, np.float32).tolist()
        object.__setattr__(self, "scale", scale if self.axis is None else tuple(scale))

    def _along_axis(self, rank: int) -> tuple[Any, Any]:
        if self.axis is None:
            return self.scale, self.zero_point
        shape = [-1 if axis == self.axis else 1 for axis in range(rank)]
        return np.reshape(self.scale, shape), np.reshape(self.zero_point, shape)

    def store(self, real: Array) -> Array:
        storage = STORAGE[self.type]
        if self.scale:
            scale, zero_point = self._along_axis(real.ndim)
            limits = np.iinfo(storage)
            real = np.minimum(
                np.maximum(np.rint(real / scale) + zero_point, limits.min), limits.max
            )
        with np.errstate(over="ignore"):  # What FP16 cannot hold is infinite.
            return np.asarray(real, storage, order="C")

    def load(self, stored: Array) -> Array:
        if self.scale:
            scale, zero_point = self._along_axis(stored.ndim)
            return np.asarray((stored.astype(np.float64) - zero_point) * scale)
        if stored.dtype == np.uint64:
            return stored.copy()
        return stored.astype({"f": np.float64, "b": np.bool_}.get(stored.dtype.kind, np.int64))


def covering(type_: str, low: float, high: float) -> Encoding:
    """The encoding of `type_` whose range just holds low, high and zero."""
    if type_ not in QUANTIZED:
        return Encoding(type_)
    limits = np.iinfo(STORAGE[type_])
    low, high = min(low, 0.0), max(high, 1e-3)
    if type_ in SYMMETRIC:
        return Encoding(type_, max(-low, high) / limits.max)
    scale = (high - low) / (limits.max - limits.min)
    return Encoding(type_, scale, limits.min + round(-low / scale))


@dataclass(eq=False)
class Operand:
    """A model input unless it is constant or an operation produces it."""

    encoding: Encoding
    stored: Array
    real: Array
    constant: bool = False
    omitted: bool = False
    ignored: bool = False
    producer: Operation | None = None

    @property
    def type(self) -> str:
        return self.encoding.type

    @property
    def shape(self) -> tuple[int, ...]:
        return self.stored.shape

    @property
    def is_tensor(self) -> bool:
        return self.type.startswith("TENSOR_")

    @property
    def argument(self) -> Any:
        """What an answer function receives."""
        if self.omitted:
            return None
        return self.real if self.is_tensor else self.real.item()

    def as_constant(self, constant: bool = True) -> Operand:
        return replace(self, constant=constant, producer=None)


@dataclass(eq=False)
class Operation:
    name: str
    inputs: list[Operand]
    outputs: list[Operand]


def tensor(encoding: Encoding | str, values: ArrayLike) -> Operand:
    """A model input holding the nearest values that the encoding can represent."""
    if isinstance(encoding, str):
        encoding = Encoding(encoding)
    stored = encoding.store(np.asarray(values))
    return Operand(encoding, stored, encoding.load(stored))


def constant(encoding: Encoding | str, values: ArrayLike) -> Operand:
    return tensor(encoding, values).as_constant()


def omitted(encoding: Encoding | str) -> Operand:
    return replace(constant(encoding, []), omitted=True)
