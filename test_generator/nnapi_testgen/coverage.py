"""Counts what was generated and what was skipped: by reason, and by operation, layout and type."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from .cases import Case, Skip
from .operand_types import canonical_type_name
from .targets.profile import LAYOUTS
from .targets.signatures import layout_of, operation_table, takes_layout

# An operation, its layout (None if it has none) and its first input's type.
Cell = tuple[str, str | None, str]


def table_cells() -> list[Cell]:
    """Every cell that nnapid's operation table has."""
    return [
        (name, layout, canonical_type_name(type_name))
        for name, entry in operation_table().items()
        for layout in (LAYOUTS if takes_layout(name) else [None])
        for type_name in entry["types"]
    ]


@dataclass
class Tally:
    generated: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # By rule.

    def add(self, outcome: Case | Skip) -> None:
        if isinstance(outcome, Skip):
            self.skipped[outcome.rule] += 1
        else:
            self.generated += 1

    def reasons(self) -> list[tuple[str, int]]:
        return sorted(self.skipped.items(), key=lambda entry: (-entry[1], entry[0]))


class Coverage:
    def __init__(self, target_name: str) -> None:
        self.target_name = target_name
        self.total = Tally()
        self.cells: dict[Cell, Tally] = defaultdict(Tally)

    def add(self, case: Case, outcome: Case | Skip) -> None:
        """A case counts under the types that its spec gave it, whatever the target made of them."""
        self.total.add(outcome)
        for cell in {
            (each.name, layout_of(graph, each), graph.operands[each.inputs[0]].type.name)
            for graph, each in case.operations()
            if each.inputs and not each.is_placeholder
        }:
            self.cells[cell].add(outcome)

    def headline(self) -> str:
        generated, skipped = self.total.generated, self.total.skipped.total()
        return f"{generated + skipped} cases: {generated} generated, {skipped} skipped"
