"""Reads the forms in which a spec may write types and values."""

from __future__ import annotations

import operator
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import SpecError, unknown
from ..operand_types import TRAITS, Array, Channels, OperandType, canonical_type_name

UINT32_MAX = 2**32 - 1


def PerChannelQuantParams(
    channelDim: int, scales: Any, zeroPoints: Any = None, hide: bool = False
) -> Channels:
    scale_list = tuple(map(_scale, scales))
    zero_points = None if zeroPoints is None else tuple(map(_zero_point, zeroPoints))
    if zero_points is not None and len(zero_points) != len(scale_list):
        raise SpecError(f"{len(zero_points)} zero points are given for {len(scale_list)} scales")
    if not 0 <= channelDim <= UINT32_MAX:
        raise SpecError(f"channelDim is {channelDim}; it counts from 0")
    return Channels(int(channelDim), scale_list, zero_points, hide)


def SymmPerChannelQuantParams(channelDim: int, scales: Any, hide: bool = False) -> Channels:
    return PerChannelQuantParams(channelDim, scales, hide=hide)


def parse_type(
    name: str, shape: Any = (), scale: Any = 0.0, zero_point: Any = 0, channels: Any = None
) -> OperandType:
    """`shape` is a list of dimensions, or text such as "{1, 2}" or "{1, 2}, 0.5f, 128"."""
    name = canonical_type_name(name)
    if name not in TRAITS:
        raise SpecError(unknown("operand type", name, TRAITS))
    if isinstance(shape, str):
        shape, scale, zero_point = _parse_shape_text(shape, scale, zero_point)
    try:
        dimensions = tuple(operator.index(size) for size in shape)
    except TypeError:
        raise SpecError(f"the shape {shape!r} is not a list of whole numbers") from None
    if not all(0 <= size <= UINT32_MAX for size in dimensions):
        raise SpecError(f"the shape {list(dimensions)} has a dimension outside 0..{UINT32_MAX}")
    if not isinstance(channels, Channels | None):
        raise SpecError(f"expected SymmPerChannelQuantParams, not {channels!r}")
    return OperandType(name, dimensions, _scale(scale), _zero_point(zero_point), channels)


def _scale(value: Any) -> float:
    if not abs(float(value)) <= float(np.finfo(np.float32).max):
        raise SpecError(f"the scale {value!r} is not a finite FLOAT32")
    return float(value)


def _zero_point(value: Any) -> int:
    if value != int(value) or not -(2**31) <= int(value) < 2**31:
        raise SpecError(f"the zero point {value!r} is not an INT32")
    return int(value)


def _parse_shape_text(text: str, scale: Any, zero_point: Any) -> tuple[list[int], Any, Any]:
    match = re.fullmatch(r"\s*\{([^{}]*)\}\s*(?:,([^,]+)(?:,([^,]+))?)?", text)
    try:
        if match:
            sizes, scale_text, zero_text = match.groups()
            return (
                [int(size) for size in sizes.split(",") if size.strip()],
                float(scale_text.strip().removesuffix("f")) if scale_text else scale,
                int(zero_text) if zero_text else zero_point,
            )
    except ValueError:
        pass
    raise SpecError(f'cannot read the shape {text!r}; write "{{1, 2}}" or "{{1, 2}}, 0.5, 128"')


def _needs_uint64(values: Any, array: Array) -> bool:
    """NumPy makes floats of a list in which only some integers are past INT64."""
    if not array.size or not (array.min().item() >= 0 and array.max().item() >= 2**63):
        return False
    return all(isinstance(each, int | np.integer) for each in np.array(values, object).flat)


def parse_values(values: Any, owner: str) -> Array:
    """A flat copy of a number, a list, nested lists or an array."""
    if not isinstance(values, np.ndarray | np.generic | Sequence | int | float):
        values = list(values) if hasattr(values, "__iter__") else values
    try:
        array = np.array(values)
    except ValueError:
        raise SpecError(f"the values of {owner!r} are lists of unequal lengths") from None
    if array.dtype.kind not in "biuf":
        raise SpecError(f"the values of {owner!r} are not all numbers of at most 64 bits")
    # Integers stay integers, because a double cannot hold every INT64.
    if _needs_uint64(values, array):
        return np.array(values, np.uint64).ravel()
    is_integer = array.dtype.kind != "f"
    return array.astype(np.int64 if is_integer else np.float64).ravel()
