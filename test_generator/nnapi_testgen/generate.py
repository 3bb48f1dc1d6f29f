"""Takes specs through a target to each emitter, one spec at a time."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .cases import Spec
from .coverage import Coverage
from .emitters.c import write_c, write_harness
from .emitters.mocha import write_helpers, write_mocha
from .emitters.report import write_report
from .emitters.vectors import write_vectors
from .errors import GeneratorError
from .loader import load_spec
from .targets.fitting import fit
from .targets.profile import Target


@dataclass(frozen=True)
class Destinations:
    c: Path | None = None
    js: Path | None = None
    json: Path | None = None
    report: Path | None = None


def generate(paths: Sequence[Path], target: Target, destinations: Destinations) -> int:
    """Reports each faulty spec and goes on. Returns how many there were."""
    if destinations.c:
        write_harness(destinations.c)
    if destinations.js:
        write_helpers(destinations.js)
    coverage = Coverage(target.name)
    emitted: dict[tuple[str, str], Path] = {}
    for path in paths:
        try:
            spec = load_spec(path, target.vendor_operations)
            if other := emitted.get((spec.folder, spec.name)):
                raise GeneratorError(
                    f"{path}:1: its cases would replace those of {other}; rename it or its folder"
                )
        except GeneratorError as error:
            print(error, file=sys.stderr)
            continue
        emitted[spec.folder, spec.name] = path
        _emit(spec, target, destinations, coverage)
    if destinations.report:
        write_report(destinations.report, coverage)
    faulty = len(paths) - len(emitted)
    _print_summary(coverage, len(emitted), faulty)
    return faulty


def _emit(spec: Spec, target: Target, destinations: Destinations, coverage: Coverage) -> None:
    outcomes = [fit(case, target) for case in spec.cases]
    for case, outcome in zip(spec.cases, outcomes, strict=True):
        coverage.add(case, outcome)
    if destinations.c:
        write_c(destinations.c, spec, outcomes)
    if destinations.js:
        write_mocha(destinations.js, spec, outcomes, target.api)
    if destinations.json:
        write_vectors(destinations.json, spec)  # The format has no skips, and knows no target.


def _print_summary(coverage: Coverage, spec_count: int, faulty: int) -> None:
    specs = f"{spec_count} spec{'' if spec_count == 1 else 's'}"
    print(f"{specs} for {coverage.target_name}, {coverage.headline()}")
    for rule, count in coverage.total.reasons():
        print(f"{count:8} {rule}")
    if faulty:
        print(f"{faulty} more {'has a mistake' if faulty == 1 else 'have mistakes'}")
