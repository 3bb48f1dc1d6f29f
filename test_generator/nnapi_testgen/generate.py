"""Takes specs through a target to each emitter, one spec at a time."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .cases import Case, Skip, Spec
from .coverage import Coverage
from .emitters.c import c_folder, write_c, write_harness
from .emitters.mocha import mocha_folder, write_helpers, write_mocha
from .emitters.report import write_report
from .emitters.vectors import write_vectors
from .emitters.webnn import WebnnTests
from .errors import GeneratorError
from .files import OutputFolder
from .loader import load_spec
from .targets.fitting import fit
from .targets.profile import Target


@dataclass(frozen=True)
class Destinations:
    c: Path | None = None
    js: Path | None = None
    json: Path | None = None
    report: Path | None = None


Emitter = Callable[[Spec, Sequence[Case | Skip]], None]


def generate(
    paths: Sequence[Path], target: Target, destinations: Destinations, *observers: Emitter
) -> int:
    """Reports each faulty spec and goes on. Returns how many there were."""
    coverage = Coverage(target.name)
    emitted: dict[tuple[str, str], Path] = {}
    with ExitStack() as folders:
        emitters = [*_open_emitters(folders, target, destinations), *observers]
        for path in paths:
            try:
                spec = load_spec(path, target.vendor_operations)
                if other := emitted.get((spec.folder, spec.name)):
                    raise GeneratorError(
                        f"{path}:1: its cases would replace those of {other}; "
                        "rename it or its folder"
                    )
            except GeneratorError as error:
                print(error, file=sys.stderr)
                continue
            emitted[spec.folder, spec.name] = path
            outcomes = [fit(case, target) for case in spec.cases]
            for case, outcome in zip(spec.cases, outcomes, strict=True):
                coverage.add(case, outcome)
            for emit in emitters:
                emit(spec, outcomes)
    if destinations.report:
        write_report(destinations.report, coverage)
    faulty = len(paths) - len(emitted)
    _print_summary(coverage, len(emitted), faulty)
    return faulty


def _open_emitters(
    folders: ExitStack, target: Target, destinations: Destinations
) -> Iterator[Emitter]:
    if destinations.c:
        c = folders.enter_context(c_folder(destinations.c))
        write_harness(c)
        yield partial(write_c, c)
    if destinations.js:
        js = folders.enter_context(mocha_folder(destinations.js))
        if target.api == "webnn":
            tests = WebnnTests(js)
            folders.callback(tests.write_page)
            yield tests.write
        else:
            write_helpers(js)
            yield partial(write_mocha, js, api=target.api)
    if destinations.json:
        vectors = folders.enter_context(OutputFolder(destinations.json, "json"))
        yield lambda spec, _: write_vectors(vectors, spec)  # The format knows no target.


def _print_summary(coverage: Coverage, spec_count: int, faulty: int) -> None:
    specs = f"{spec_count} spec{'' if spec_count == 1 else 's'}"
    print(f"{specs} for {coverage.target_name}, {coverage.headline()}")
    for rule, count in coverage.total.reasons():
        print(f"{count:8} {rule}")
    if faulty:
        print(f"{faulty} more {'has a mistake' if faulty == 1 else 'have mistakes'}")
