"""One case in the making: a private copy of a model, which variations change in turn."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..cases import Lifetime
from ..errors import SpecError
from ..operand_types import Array, OperandType
from .model import Model
from .operands import Operand, SubgraphReference


@dataclass
class State:
    """What an operand has become. `values` is shared among cases: replace it, never change it."""

    name: str
    type: OperandType
    lifetime: Lifetime
    values: Array | None
    model: Draft | None = None


class Draft:
    def __init__(self, model: Model, drafts: dict[Model, Draft | None] | None = None) -> None:
        """`drafts` makes all references to one model share one draft."""
        drafts = {} if drafts is None else drafts
        drafts[model] = None
        self.source = model
        self.operations = list(model.operations)
        self.is_relaxed = model.is_relaxed
        self.has_dynamic_outputs = False
        self.precision: str | None = None
        self.states: dict[Operand, State] = {}
        for operand in model.operands:
            state = self.add(operand)
            if isinstance(operand, SubgraphReference):
                if operand.model not in drafts:
                    Draft(operand.model, drafts)
                state.model = drafts[operand.model]
                if state.model is None:
                    raise SpecError("a model refers to itself", operand.line)
        drafts[model] = self

    def add(self, operand: Operand) -> State:
        state = State(operand.name, operand.type, operand.lifetime, operand.values)
        self.states[operand] = state
        return state

    def state(self, operand: Operand) -> State:
        if operand not in self.states:
            raise SpecError(f"a variation names {operand!r}, which is not in the example's model")
        return self.states[operand]

    @property
    def inputs(self) -> list[Operand]:
        return self._with_lifetime(Lifetime.SUBGRAPH_INPUT, self.source.inputs)

    @property
    def outputs(self) -> list[Operand]:
        return self._with_lifetime(Lifetime.SUBGRAPH_OUTPUT, self.source.outputs)

    def _with_lifetime(self, lifetime: Lifetime, identified: list[Operand] | None) -> list[Operand]:
        ordered = dict.fromkeys([*(identified or []), *self.states])
        return [operand for operand in ordered if self.states[operand].lifetime is lifetime]

    def referenced(self) -> list[Draft]:
        """Every model below this one, once: a model's own references before theirs."""
        return list(dict.fromkeys(self._walk()))

    def _walk(self) -> Iterator[Draft]:
        children = list(dict.fromkeys(state.model for state in self.states.values() if state.model))
        yield from children
        for child in children:
            yield from child.referenced()
