"""The decisions that shape a graph. They are recorded, so that simpler ones can be replayed."""

import random
from collections.abc import Sequence
from typing import TypeVar

_Option = TypeVar("_Option")

# One list of decisions for each step of building a graph. A smaller number is a simpler decision.
Script = list[list[int]]


class Choices:
    def __init__(self, seed: str, script: Script | None = None) -> None:
        self._random = random.Random(seed)
        self._script = script
        self.made: Script = [[]]

    def next_step(self, stop_chance: float) -> bool:
        """Begins another step, unless the graph is complete."""
        if self._script is None:
            more = len(self.made) == 1 or self._random.random() > stop_chance
        else:
            more = len(self.made) < len(self._script)
        if more:
            self.made.append([])
        return more

    def _decide(self, count: int, drawn: int) -> int:
        if self._script is not None:
            scripted, position = self._script[len(self.made) - 1], len(self.made[-1])
            drawn = min(scripted[position], count - 1) if position < len(scripted) else 0
        self.made[-1].append(drawn)
        return drawn

    def between(self, least: int, most: int) -> int:
        count = max(1, most - least + 1)
        return least + self._decide(count, self._random.randrange(count))

    def chance(self, probability: float) -> bool:
        return bool(self._decide(2, int(self._random.random() < probability)))

    def pick(self, options: Sequence[_Option]) -> _Option:
        """List the simplest option first."""
        return options[self.between(0, len(options) - 1)]

    def shuffled(self, options: Sequence[_Option]) -> list[_Option]:
        left = list(options)
        return [left.pop(self.between(0, len(left) - 1)) for _ in options]
