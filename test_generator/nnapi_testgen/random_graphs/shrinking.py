"""Finds a small graph that still shows a fault.

Simpler decisions give fewer steps, smaller sizes and plainer parameters, and always a valid graph.
Single operations are then cut out, their results becoming inputs.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from .choices import Script
from .comparison import Verdict
from .recipes import Recipe, Trial, build

_MOST_ATTEMPTS = {"hang": 0, "crash": 150}
_USUAL_ATTEMPTS = 3000


def _size(trial: Trial) -> tuple[int, int, int]:
    elements = sum(operand.stored.size for operand in trial.graph.operands)
    return len(trial.graph.operations), elements, sum(map(sum, trial.script))


def _with_decision(script: Script, step: int, position: int, value: int) -> Script:
    changed = [list(decisions) for decisions in script]
    changed[step][position] = value
    return changed


class _Shrinker:
    def __init__(
        self, recipe: Recipe, verdict: Verdict, judge: Callable[[Recipe], Verdict]
    ) -> None:
        self.trial = build(recipe)
        self.recipe, self.verdict = replace(recipe, script=self.trial.script), verdict
        self._judge = judge
        self._attempts_left = _MOST_ATTEMPTS.get(verdict.kind, _USUAL_ATTEMPTS)

    def adopt(self, recipe: Recipe) -> bool:
        """Moves on to `recipe` if its graph is smaller and has the same kind of fault."""
        if self._attempts_left == 0:
            return False
        trial = build(recipe)
        if not trial.graph.operations or _size(trial) >= _size(self.trial):
            return False
        self._attempts_left -= 1
        verdict = self._judge(recipe)
        if verdict.kind != self.verdict.kind:
            return False
        self.trial, self.recipe, self.verdict = trial, replace(recipe, script=trial.script), verdict
        return True

    def drop_steps(self) -> bool:
        script = self.trial.script
        fewer = (script[:step] + script[step + 1 :] for step in range(len(script) - 1, 0, -1))
        return any(self.adopt(replace(self.recipe, script=each)) for each in fewer)

    def _positions(self) -> Iterator[tuple[int, int]]:
        """Follows the script as it changes."""
        for step in range(len(self.trial.script)):
            position = 0
            while step < len(self.trial.script) and position < len(self.trial.script[step]):
                yield step, position
                position += 1

    def simplify_decisions(self) -> bool:
        before = self.trial
        for step, position in self._positions():
            script = self.trial.script
            value = script[step][position]
            lower = sorted({0, value // 2, value - 2, value - 1} & set(range(value)))
            scripts = (_with_decision(script, step, position, each) for each in lower)
            any(self.adopt(replace(self.recipe, script=each)) for each in scripts)
        return self.trial is not before

    def cut_operations(self) -> bool:
        cuts = (self.recipe.cuts | {place} for place in reversed(self.trial.places))
        return any(self.adopt(replace(self.recipe, cuts=each)) for each in cuts)


def shrink(
    recipe: Recipe, verdict: Verdict, judge: Callable[[Recipe], Verdict]
) -> tuple[Trial, Verdict]:
    shrinker = _Shrinker(recipe, verdict, judge)
    while shrinker.drop_steps():
        pass
    while shrinker.cut_operations() or shrinker.simplify_decisions() or shrinker.drop_steps():
        pass
    return shrinker.trial, shrinker.verdict
