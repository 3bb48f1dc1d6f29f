"""Variations that change where an operand's value comes from, or goes to."""

from __future__ import annotations

from ..cases import Lifetime
from ..errors import SpecError
from .draft import Draft, State
from .model import Step
from .operands import (
    IgnoredOutput,
    Input,
    Int32Scalar,
    Operand,
    Output,
    Parameter,
    Shorthand,
    constant_lifetime,
)
from .variations import ModelVariation, NotApplicable

ADDABLE_TYPES = (
    "TENSOR_FLOAT32",
    "TENSOR_FLOAT16",
    "TENSOR_QUANT8_ASYMM",
    "TENSOR_QUANT8_ASYMM_SIGNED",
)
MOST_ADDABLE_RANK = 4


class ParameterAsInputConverter(ModelVariation):
    """Makes the identified constants inputs."""

    def __init__(self, arg: str = "as_input", prefix: str = "weight", name: str | None = None):
        super().__init__(name)
        self.prefix = prefix

    def default_label(self) -> str:
        return f"{self.prefix}_as_input"

    def convert(self, operand: Operand, state: State) -> None:
        if not isinstance(operand, Parameter):
            raise SpecError(f"{operand!r} cannot become an input: it is not a Parameter")
        state.lifetime = Lifetime.SUBGRAPH_INPUT


class InputAsParameterConverter(ModelVariation):
    """Makes the identified inputs constants."""

    def default_label(self) -> str:
        return "input_as_constant"

    def convert(self, operand: Operand, state: State) -> None:
        if state.lifetime is not Lifetime.SUBGRAPH_INPUT:
            raise SpecError(f"{operand!r} cannot become a constant: it is not an input")
        has_value = state.values is not None and state.values.size
        state.lifetime = constant_lifetime() if has_value else Lifetime.NO_VALUE


class AllTensorsAsInputsConverter(ModelVariation):
    def default_label(self) -> str:
        return "all_tensors_as_inputs"

    def apply(self, draft: Draft) -> None:
        tensors = [
            state
            for operand, state in draft.states.items()
            if state.lifetime.is_constant
            and state.type.is_tensor
            and not isinstance(operand, Shorthand)
        ]
        if len(draft.operations) != 1 or not tensors:
            raise NotApplicable
        for state in tensors:
            state.lifetime = Lifetime.SUBGRAPH_INPUT


class AllInputsAsInternalCoverter(ModelVariation):
    def default_label(self) -> str:
        return "all_inputs_as_internal"

    def apply(self, draft: Draft) -> None:
        steps = []
        for operand in _addable(draft, draft.inputs):
            outer = Input(f"{operand.name}_new", operand.type.name)
            _move_outward(draft, operand, outer)
            inputs = (outer, *_zero_and_activation(draft, operand))
            steps.append(Step("ADD", inputs, (operand,), is_placeholder=True))
        draft.operations[:0] = steps


class AllOutputsAsInternalCoverter(ModelVariation):
    def default_label(self) -> str:
        return "all_outputs_as_internal"

    def apply(self, draft: Draft) -> None:
        for operand in _addable(draft, draft.outputs):
            kind = IgnoredOutput if isinstance(operand, IgnoredOutput) else Output
            outer = kind(f"{operand.name}_new", operand.type.name)
            inputs = (operand, *_zero_and_activation(draft, operand))
            _move_outward(draft, operand, outer)
            draft.operations.append(Step("ADD", inputs, (outer,), is_placeholder=True))


def _addable(draft: Draft, operands: list[Operand]) -> list[Operand]:
    """Those that an ADD of zero can carry. It would give a rank to one that has none."""
    chosen = [
        operand
        for operand in operands
        if operand.may_be_internal
        and (state := draft.states[operand]).type.name in ADDABLE_TYPES
        and 1 <= len(state.type.dimensions) <= MOST_ADDABLE_RANK
        and state.values is not None
        and state.values.size
    ]
    if len(draft.operations) != 1 or not chosen:
        raise NotApplicable
    return chosen


def _move_outward(draft: Draft, operand: Operand, outer: Operand) -> None:
    """`outer` takes over as the model's input or output, and `operand` becomes internal."""
    inner, state = draft.states[operand], draft.add(outer)
    state.type, state.values = inner.type, inner.values
    inner.lifetime, inner.values = Lifetime.TEMPORARY_VARIABLE, None


def _zero_and_activation(draft: Draft, operand: Operand) -> tuple[Operand, Operand]:
    like = draft.states[operand].type
    zero = Parameter("zero", (like.name, [1], like.scale, like.zero_point), [like.zero_point])
    activation = Int32Scalar("no_activation", 0)
    draft.add(zero)
    draft.add(activation)
    return zero, activation
