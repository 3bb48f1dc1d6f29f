"""Expands a spec's examples into cases: one for each combination of variations."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from ..cases import TOLERANCES, Case, Lifetime
from ..errors import SpecError, unknown
from ..targets.signatures import omits_required_input
from .draft import Draft
from .example import Example, Feed
from .freezing import freeze
from .lifetimes import AllInputsAsInternalCoverter, AllTensorsAsInputsConverter
from .model import VERSIONS
from .operands import IgnoredOutput, Operand
from .recording import Recording
from .variations import DefaultVariation, ModelVariation, NotApplicable
from .verification import check_counts, fault_of_variation


def expand(recording: Recording, folder: str, spec_name: str) -> tuple[Case, ...]:
    if not recording.examples:
        raise SpecError("the spec has no Example", 1)
    feeds = [(example, feed) for example in recording.examples for feed in example.feeds]
    uses: Counter[str] = Counter()
    cases: dict[str, Case] = {}
    for number, (example, feed) in enumerate(feeds, 1):
        for case in _cases_of(example, feed):
            name = stem = _joined(spec_name, case.label)
            while name in cases:
                uses[stem] += 1
                name = f"{stem}_{uses[stem] + 1}"
            version = example.model.version or (folder if folder in VERSIONS else "UNKNOWN")
            if name in recording.versions:
                version, _ = recording.versions[name]
            if case.is_relaxed:
                version = "UNKNOWN"  # Relaxation is a permission, which any version may ignore.
            cases[name] = replace(case, name=name, example=number, version=version)
    for name, (_, line) in recording.versions.items():
        # Android 10 made cases with dynamic output shapes implicitly, and its specs name them.
        if name not in cases and "_dynamic_output_shape" not in name:
            raise SpecError("SetVersion: " + unknown("case", name, cases), line)
    if not cases:
        raise SpecError("no variation applies, so the spec has no case", feeds[0][0].line)
    return tuple(cases.values())


def _joined(*parts: str | None) -> str:
    return "_".join(str(part) for part in parts if part)


def _cases_of(example: Example, feed: Feed) -> Iterator[Case]:
    groups: list[list[ModelVariation]] = []
    if example.varies_lifetimes:
        groups.append([DefaultVariation(), AllTensorsAsInputsConverter()])
        groups.append([DefaultVariation(), AllInputsAsInternalCoverter()])
    plain = cache(lambda: _make_case(example, feed, (), ()))
    for variations in itertools.product(*example.groups):
        for number, implicit in enumerate(itertools.product(*groups)):
            try:
                case = _make_case(example, feed, variations, implicit)
                if number == 0:
                    _verify(case, variations, plain)
                yield case
            except NotApplicable:
                continue
            except SpecError as error:
                raise SpecError(str(error), error.line or example.line) from None


def _verify(case: Case, variations: Sequence[ModelVariation], plain: Callable[[], Case]) -> None:
    suspects = [each for each in variations if each.changes_values]
    if suspects and not case.expects_failure and (fault := fault_of_variation(case, plain)):
        label = _joined(*(each.label() for each in suspects))
        raise SpecError(f"the variation {label!r} makes a wrong test: {fault}", suspects[-1].line)


def _make_case(
    example: Example,
    feed: Feed,
    variations: Sequence[ModelVariation],
    implicit: Sequence[ModelVariation],
) -> Case:
    draft = Draft(example.model)
    _fill(draft, feed)
    for variation in variations:
        try:
            variation.apply(draft)
        except SpecError as error:
            raise SpecError(str(error), variation.line) from None
    if example.multinomial_tolerance and not _has_logits_first(draft):
        raise SpecError("a distribution needs [batches, classes] as input 0, and INT32 samples")
    for variation in implicit:
        variation.apply(draft)
    if example.multinomial_tolerance and not _has_logits_first(draft):
        raise NotApplicable
    main, *referenced = freeze(draft, checks_counts=not example.expects_failure)
    if not example.expects_failure:
        check_counts(draft)
    return Case(
        name="",
        main=main,
        referenced=tuple(referenced),
        label=_joined(
            example.model.name, example.name, *(each.label() for each in (*variations, *implicit))
        ),
        is_relaxed=draft.is_relaxed,
        is_exact=example.is_exact,
        expects_failure=example.expects_failure,
        allows_extensions=any(
            model.source.allows_extensions for model in (draft, *draft.referenced())
        ),
        has_dynamic_outputs=draft.has_dynamic_outputs,
        multinomial_tolerance=example.multinomial_tolerance,
        tolerances=tuple((name, example.tolerance) for name in TOLERANCES if example.tolerance),
        precision=draft.precision,
        goes_beyond_nnapi=any(
            omits_required_input(graph, graph is main) for graph in (main, *referenced)
        ),
    )


def _has_logits_first(draft: Draft) -> bool:
    logits = [draft.states[each] for each in draft.inputs[:1]]
    return all(draft.states[each].type.name == "TENSOR_INT32" for each in draft.outputs) and any(
        len(each.type.dimensions) == 2 and each.values is not None and each.values.size
        for each in logits
        if each.type.count
    )


def _fill(draft: Draft, feed: Feed) -> None:
    """Gives the main model's inputs and outputs the example's values."""
    for operand in (*draft.inputs, *draft.outputs):
        # A dictionary may serve several models, so it may hold others' operands too.
        draft.states[operand].values = feed.get(operand, feed.get(operand.name))
        _settle(draft, operand)


def _settle(draft: Draft, operand: Operand) -> None:
    state = draft.states[operand]
    is_output = state.lifetime is Lifetime.SUBGRAPH_OUTPUT
    if isinstance(operand, IgnoredOutput):
        state.values = np.zeros(state.type.count)
    elif state.values is None:
        raise SpecError(f"the example has no values for {operand!r}")
    elif is_output and state.type.count == 0 and state.values.tolist() == [0]:
        state.values = state.values[:0]  # Android 10 writes a zero-sized output as [0].
