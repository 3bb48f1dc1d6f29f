"""Variations that change a case's types, layout, axis, activation or precision."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from ..cases import Lifetime
from ..errors import SpecError, unknown
from ..operand_types import Array, OperandType
from ..targets.signatures import takes_layout
from .draft import Draft, State
from .model import listed
from .operands import Operand
from .parsing import parse_type
from .recording import spec_line

AnyVariation = TypeVar("AnyVariation", bound="ModelVariation")


class NotApplicable(Exception):
    """The variation would change nothing in this case, which is then left out."""


class ModelVariation:
    changes_values = False  # So that a mistake in its operands would give wrong answers.

    def __init__(self, name: str | None = None) -> None:
        self.name = name
        self.line = spec_line()
        self.targets: dict[Operand, Any] = {}

    def Identify(self: AnyVariation, *operands: Any) -> AnyVariation:
        given = operands[0] if len(operands) == 1 and isinstance(operands[0], dict) else None
        self.targets = dict(given or dict.fromkeys(() if given == {} else listed(operands)))
        for target in self.targets:
            if not isinstance(target, Operand):
                raise SpecError(f"Identify() takes operands, not {target!r}")
        return self

    def label(self) -> str:
        """What it adds to a case's name."""
        return self.name or self.default_label()

    def default_label(self) -> str:
        return ""

    def apply(self, draft: Draft) -> None:
        if not self.targets:
            raise SpecError(
                f"the variation {self.label()!r} needs its operands: write "
                f"{type(self).__name__}(...).Identify(...), or give them to its shorthand"
            )
        for operand in self.targets:
            self.convert(operand, draft.state(operand))

    def convert(self, operand: Operand, state: State) -> None:
        """Changes one identified operand."""


class DefaultVariation(ModelVariation):
    def apply(self, draft: Draft) -> None:
        """Changes nothing."""


class RelaxedModeConverter(ModelVariation):
    def __init__(self, isRelaxed: bool = True, name: str | None = None) -> None:
        super().__init__(name)
        self.is_relaxed = bool(isRelaxed)

    def default_label(self) -> str:
        return "relaxed" if self.is_relaxed else "float"

    def apply(self, draft: Draft) -> None:
        draft.is_relaxed = self.is_relaxed


class Bfloat16ModeConverter(ModelVariation):
    """Compiles the model in nnapid's BF16 mode. Its operands stay FP32."""

    def default_label(self) -> str:
        return "bf16"

    def apply(self, draft: Draft) -> None:
        draft.precision = "bf16"


class DynamicOutputShapeConverter(ModelVariation):
    """Declares the outputs' dimensions as unknown, so that the library must work them out."""

    def default_label(self) -> str:
        return "dynamic_output_shape"

    def apply(self, draft: Draft) -> None:
        draft.has_dynamic_outputs = True


# What FP32 tensors and scalars become when a converter identifies no operand.
WHOLESALE_TYPES = {
    "float16": {"TENSOR_FLOAT32": "TENSOR_FLOAT16", "FLOAT32": "FLOAT16"},
    "int32": {"TENSOR_FLOAT32": "TENSOR_INT32", "FLOAT32": "INT32"},
    "quant8": {"TENSOR_FLOAT32": "TENSOR_QUANT8_ASYMM"},
    "quant8_signed": {"TENSOR_FLOAT32": "TENSOR_QUANT8_ASYMM_SIGNED"},
}

# An unnamed converter takes the label of the first of these that it converts to.
TYPE_LABELS = {
    "TENSOR_QUANT8_SYMM_PER_CHANNEL": "channelQuant8",
    "TENSOR_QUANT8_ASYMM": "quant8",
    "TENSOR_QUANT8_ASYMM_SIGNED": "quant8_signed",
    "TENSOR_INT32": "int32",
    "TENSOR_FLOAT16": "float16",
}


class DataTypeConverter(ModelVariation):
    changes_values = True

    def __init__(
        self,
        targetType: str | None = None,
        name: str | None = None,
        scale: float | None = None,
        zeroPoint: int | None = None,
    ) -> None:
        super().__init__(name)
        self.wholesale = targetType.lower() if targetType else None
        self.scale, self.zero_point = scale, zeroPoint
        if self.wholesale and self.wholesale not in WHOLESALE_TYPES:
            raise SpecError(unknown("target type", targetType, WHOLESALE_TYPES))

    def Identify(self, *operands: Any) -> DataTypeConverter:
        super().Identify(*operands)
        for operand, target in self.targets.items():
            if target is None:
                raise SpecError("DataTypeConverter.Identify() takes {operand: (type, ...), ...}")
            if not isinstance(target, DataTypeConverter):
                name, *quantization = [target] if isinstance(target, str) else target
                self.targets[operand] = parse_type(name, (), *quantization)
        return self

    def default_label(self) -> str:
        names = {each.name for each in self.targets.values() if isinstance(each, OperandType)}
        labels = (label for name, label in TYPE_LABELS.items() if name in names)
        return self.wholesale or next(labels, "float32")

    def apply(self, draft: Draft) -> None:
        if self.targets:
            super().apply(draft)
        if self.targets or not self.wholesale:
            return
        if self.wholesale.startswith("quant") and self.scale is None:
            raise SpecError(f"converting to {self.wholesale} needs scale= and zeroPoint=")
        new_names = WHOLESALE_TYPES[self.wholesale]
        for model in (draft, *draft.referenced()):
            for state in model.states.values():
                if name := new_names.get(state.type.name):
                    _retype(state, parse_type(name, (), self.scale or 0.0, self.zero_point or 0))

    def convert(self, operand: Operand, state: State) -> None:
        target = self.targets[operand]
        if isinstance(target, DataTypeConverter) != (state.model is not None):
            raise SpecError(f"{operand!r}: a referenced model takes a converter, others a type")
        if state.model:
            target.apply(state.model)
        else:
            _retype(state, target)


def _retype(state: State, target: OperandType) -> None:
    target = replace(target, dimensions=state.type.dimensions)
    if state.values is not None and state.values.size:
        for each in (state.type, target):
            _check_channels(state.name, each)
        values = state.values
        with np.errstate(over="ignore"):
            if state.type.is_float and target.name != "TENSOR_INT64":
                # Android's cases break ties such as 7.86 / 0.04 as FP32 arithmetic does.
                values = values.astype(np.float32)
            state.values = target.quantize(state.type.dequantize(values))
    state.type = target


def _check_channels(name: str, operand_type: OperandType) -> None:
    channels, shape = operand_type.channels, list(operand_type.dimensions)
    if channels and shape[channels.axis : channels.axis + 1] != [len(channels.scales)]:
        raise SpecError(
            f"{name!r} has the shape {shape}, "
            f"but {len(channels.scales)} scales for dimension {channels.axis}"
        )


def _rearrange(state: State, order: list[int], dropped: Iterable[int] = ()) -> None:
    """Transposes a tensor, then keeps only the first entry along each dropped axis."""
    shape = state.type.dimensions
    kept = [position for position in range(len(order)) if position not in dropped]
    if state.values is not None and state.values.size:
        if state.values.size != state.type.count:
            raise SpecError(f"{state.name!r} has {state.values.size} values for {list(shape)}")
        selection = tuple(slice(None) if axis in kept else 0 for axis in range(len(order)))
        state.values = state.values.reshape(shape).transpose(order)[selection].ravel()
    axes = [order[position] for position in kept]
    channels = state.type.channels
    if channels and channels.axis in axes:
        channels = replace(channels, axis=axes.index(channels.axis))
    state.type = replace(state.type, dimensions=tuple(shape[a] for a in axes), channels=channels)


def _is_setting(state: State) -> bool:
    return state.type.name == "INT32" and state.lifetime is not Lifetime.SUBGRAPH_OUTPUT


def _setting(value: int) -> Array:
    return np.array([value], np.int64)


LAYOUT_ORDERS = {"nchw": [0, 3, 1, 2], "nhwc": [0, 2, 3, 1]}


class DataLayoutConverter(ModelVariation):
    changes_values = True

    def __init__(self, targetLayout: str = "nchw", name: str | None = None) -> None:
        super().__init__(name)
        self.layout = targetLayout.lower()
        if self.layout not in LAYOUT_ORDERS:
            raise SpecError(unknown("layout", targetLayout, LAYOUT_ORDERS))

    def default_label(self) -> str:
        return self.layout

    def apply(self, draft: Draft) -> None:
        super().apply(draft)
        has_flag = any(draft.states[each].type.name == "BOOL" for each in self.targets)
        for step in draft.operations:
            if takes_layout(step.name) and step.inputs[0] in self.targets and not has_flag:
                raise SpecError(
                    f"the variation {self.layout!r} needs the BOOL layout flag of {step.name} "
                    "among its operands"
                )

    def convert(self, operand: Operand, state: State) -> None:
        order = LAYOUT_ORDERS[self.layout]
        if len(state.type.dimensions) == 4:
            _rearrange(state, order)
        elif state.type.dimensions == (4,) and state.values is not None:
            state.values = state.values[order]  # It holds a shape.
        elif state.type.name == "BOOL":
            state.values = _setting(self.layout == "nchw")
        else:
            raise SpecError(f"{operand!r} is not a 4-D tensor, a shape or a BOOL layout flag")


class AxisConverter(ModelVariation):
    changes_values = True

    def __init__(
        self, origin: int, target: int, dim: int, drop: Any = (), name: str | None = None
    ) -> None:
        super().__init__(name)
        dropped = [drop] if isinstance(drop, int) else list(drop)
        for axis in (origin, target, *dropped):
            if not -dim <= axis < dim:
                raise SpecError(f"the axis {axis} is outside a tensor of rank {dim}")
        self.dropped = {axis % dim for axis in dropped}
        if target % dim in self.dropped:
            raise SpecError(f"the target axis {target} is among the dropped ones")
        self.order = [axis for axis in range(dim) if axis != origin % dim]
        self.order.insert(target % dim, origin % dim)
        self.rank = dim - len(self.dropped)
        self.axis = target % dim - sum(axis < target % dim for axis in self.dropped)
        self.counts_from_end = target < 0

    def default_label(self) -> str:
        return f"dim{self.rank}_axis{self.axis}" + ("_neg" if self.counts_from_end else "")

    def convert(self, operand: Operand, state: State) -> None:
        if state.type.name == "INT32":
            state.values = _setting(self.axis - self.rank if self.counts_from_end else self.axis)
        elif len(state.type.dimensions) == len(self.order):
            _rearrange(state, self.order, self.dropped)
        else:
            raise SpecError(f"{operand!r} is not an INT32 axis or of rank {len(self.order)}")


# The fuse code and the range of each.
ACTIVATIONS = {
    "none": (0, -np.inf, np.inf),
    "relu": (1, 0.0, np.inf),
    "relu1": (2, -1.0, 1.0),
    "relu6": (3, 0.0, 6.0),
}


class ActivationConverter(ModelVariation):
    changes_values = True

    def __init__(self, act: str = "relu", name: str | None = None) -> None:
        super().__init__(name)
        self.activation = act.lower()
        if self.activation not in ACTIVATIONS:
            raise SpecError(unknown("activation", act, ACTIVATIONS))

    def default_label(self) -> str:
        return self.activation

    def apply(self, draft: Draft) -> None:
        states = [draft.state(operand) for operand in self.targets]
        outputs = [each for each in states if each.lifetime is Lifetime.SUBGRAPH_OUTPUT]
        if not outputs or not any(map(_is_setting, states)):
            lacking = "the INT32 activation operand" if outputs else "the output that it clamps"
            raise SpecError(
                f"the activation variation needs {lacking} among its operands, as in "
                "AddAllActivations(output, activation)"
            )
        super().apply(draft)

    def convert(self, operand: Operand, state: State) -> None:
        code, *bounds = ACTIVATIONS[self.activation]
        if _is_setting(state):
            state.values = _setting(code)
        elif state.values is not None:
            lowest, highest = state.type.quantize(np.array(bounds))
            state.values = np.clip(state.values, lowest, highest)
