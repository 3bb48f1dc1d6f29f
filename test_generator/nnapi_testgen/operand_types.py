"""Operand types, and what each emitter must know about them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Traits:
    element: str  # As NumPy spells it.
    field: str  # Of MixedTyped.
    is_extension: bool = False


TRAITS = {
    "FLOAT32": Traits("<f4", "float32Operands"),
    "FLOAT16": Traits("<f2", "float16Operands"),
    "INT32": Traits("<i4", "int32Operands"),
    "UINT32": Traits("<u4", "int32Operands"),
    "BOOL": Traits("u1", "bool8Operands"),
    "SUBGRAPH": Traits("<u4", "int32Operands"),
    "TENSOR_FLOAT32": Traits("<f4", "float32Operands"),
    "TENSOR_FLOAT16": Traits("<f2", "float16Operands"),
    "TENSOR_INT32": Traits("<i4", "int32Operands"),
    "TENSOR_BOOL8": Traits("u1", "bool8Operands"),
    "TENSOR_QUANT8_ASYMM": Traits("u1", "quant8AsymmOperands"),
    "TENSOR_QUANT8_ASYMM_SIGNED": Traits("i1", "quant8AsymmSignedOperands"),
    "TENSOR_QUANT8_SYMM": Traits("i1", "quant8SymmOperands"),
    "TENSOR_QUANT8_SYMM_PER_CHANNEL": Traits("i1", "quant8ChannelOperands"),
    "TENSOR_QUANT16_ASYMM": Traits("<u2", "quant16AsymmOperands"),
    "TENSOR_QUANT16_SYMM": Traits("<i2", "quant16SymmOperands"),
    "TENSOR_OEM_BYTE": Traits("u1", "quant8AsymmOperands"),
    "TENSOR_INT64": Traits("<i8", "int64Operands", True),
    "TENSOR_QUANT8_ASYMM_PER_CHANNEL": Traits("u1", "quant8AsymmChannelOperands", True),
    "TENSOR_QUANT16_SYMM_PER_CHANNEL": Traits("<i2", "quant16ChannelOperands", True),
    "TENSOR_INT8": Traits("i1", "int8Operands", True),
    "TENSOR_UINT8": Traits("u1", "uint8Operands", True),
    "TENSOR_INT16": Traits("<i2", "int16Operands", True),
    "TENSOR_UINT16": Traits("<u2", "uint16Operands", True),
    "TENSOR_UINT32": Traits("<u4", "uint32Operands", True),
    "TENSOR_UINT64": Traits("<u8", "uint64Operands", True),
    "TENSOR_FLOAT64": Traits("<f8", "float64Operands", True),
    "TENSOR_BFLOAT16": Traits("<u2", "bfloat16Operands", True),  # NumPy has only its bits.
}


# Android's specs may use these, but its public header leaves them out.
UNDECLARED_TYPES = {"TENSOR_OEM_BYTE": 10001}


def canonical_type_name(name: str) -> str:
    """The C API calls MODEL what specs call SUBGRAPH."""
    return "SUBGRAPH" if name == "MODEL" else name


@dataclass(frozen=True)
class Channels:
    """Per-channel quantization. A hidden one only scales a bias's values, and is not declared."""

    axis: int
    scales: tuple[float, ...]
    zero_points: tuple[int, ...] | None = None
    hidden: bool = False


@dataclass(frozen=True)
class OperandType:
    name: str
    dimensions: tuple[int, ...] = ()
    scale: float = 0.0
    zero_point: int = 0
    channels: Channels | None = None

    @property
    def traits(self) -> Traits:
        return TRAITS[self.name]

    @property
    def element(self) -> np.dtype[Any]:
        return np.dtype(self.traits.element)

    @property
    def is_tensor(self) -> bool:
        return self.name.startswith("TENSOR_")

    @property
    def is_float(self) -> bool:
        return self.element.kind == "f"

    @property
    def is_bool(self) -> bool:
        return "BOOL" in self.name

    @property
    def count(self) -> int:
        return math.prod(self.dimensions)

    def dequantize(self, values: Array) -> Array:
        """The real numbers that stored values stand for."""
        if self.scale == 0 and self.channels is None:
            return values
        scale, zero_point = self._scale_and_zero_point()
        return np.asarray((values - zero_point) * scale)

    def quantize(self, real: Array) -> Array:
        """The stored values nearest to real numbers."""
        if self.is_float:
            return real
        if self.scale != 0 or self.channels is not None:
            scale, zero_point = self._scale_and_zero_point()
            real = real / scale + zero_point
        stored = np.round(real)
        if "QUANT" in self.name:
            limits = np.iinfo(self.element)
            lowest = -limits.max if self.name.endswith("_SYMM_PER_CHANNEL") else limits.min
            stored = np.clip(stored, lowest, limits.max)
        return stored

    def _scale_and_zero_point(self) -> tuple[Array | float, Array | int]:
        if self.channels is None:
            return self.scale, self.zero_point
        shape = [-1 if axis == self.channels.axis else 1 for axis in range(len(self.dimensions))]

        def for_each_element(values: tuple[float, ...]) -> Array:
            return np.broadcast_to(np.reshape(values, shape), self.dimensions).ravel()

        zero_points = self.channels.zero_points
        return for_each_element(self.channels.scales), (
            for_each_element(zero_points) if zero_points else 0
        )
