"""The `nnapi-testgen run` command."""

from __future__ import annotations

import argparse
import fcntl
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..cases import Case, Skip, Spec
from ..files import write_file
from ..generate import Destinations, generate
from ..loader import find_specs
from ..targets.profile import load_target
from .building import build, loaded_name
from .page import Run, results_page
from .results import CaseKey, Result, headline, read_results, skip_reasons

SHIPPED_SPECS = Path(__file__).parents[1] / "shipped-specs"
PASSED_ON = ("filter", "shard", "device", "known_failures", "timeout")
LIBRARY_LINE = "# The library: "
MOST_PRINTED = 10


def _shard(text: str) -> str:
    found = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise argparse.ArgumentTypeError("takes I/N, with I from 1 to N")
    return text


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nnapi-testgen run",
        description="Tests an NNAPI library: generates C tests, builds and runs them, and writes "
        "JUnit XML and a page of results. What the library does not support is skipped.",
        epilog="example: nnapi-testgen run --library /opt/npu/libneuralnetworks.so",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("specs", nargs="*", type=Path, metavar="SPEC_OR_DIR", help="by default, the shipped specs")
    add("--library", type=Path, required=True, metavar="FILE", help="the libneuralnetworks.so")
    add("--device", metavar="NAME", help="compile for this device alone")
    add("--target", default="nnapid", metavar="NAME_OR_FILE", help="a profile, to skip more")
    add("--filter", metavar="REGEX", help="only the cases whose FOLDER/NAME matches")
    add("--way", action="append", default=[], metavar="NAME", help="only this way; may be repeated")
    add("--shard", type=_shard, metavar="I/N", help="only the Ith of N equal parts, from 1")
    add("--known-failures", type=Path, metavar="FILE", help="failures that do not count")
    add("--timeout", metavar="SECONDS", help="the limit for each way of each case (60)")
    add("--output", type=Path, default=Path("nnapi-results"), metavar="DIR", help="(nnapi-results)")
    add("--junit", type=Path, metavar="FILE", help="by default, results.xml in that folder")
    add("--html", type=Path, metavar="FILE", help="by default, results.html in that folder")
    options = parser.parse_intermixed_args(argv)
    # Shards may share a folder.
    stem = "results" + (f"-{options.shard.replace('/', '-of-')}" if options.shard else "")
    options.junit = options.junit or options.output / f"{stem}.xml"
    options.html = options.html or options.output / f"{stem}.html"
    options.tap, options.json = (options.output / f"{stem}.{kind}" for kind in ("tap", "jsonl"))
    return options


def _harness_options(options: argparse.Namespace, names: Iterable[str]) -> list[str]:
    given = {name: value for name in names if (value := getattr(options, name)) is not None}
    return [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]


def _follow(tap: Iterable[str], path: Path) -> str:
    """Keeps the TAP, and shows progress and the first failures. Gives the library's description."""
    library, total, shown, is_shown = "", "?", 0, False
    clear = "\r\x1b[K" if sys.stdout.isatty() else ""
    with path.open("w", encoding="utf-8") as file:
        for line in tap:
            file.write(line)
            if line.startswith(LIBRARY_LINE):
                library = line.removeprefix(LIBRARY_LINE).strip()
                print(f"Running {total} tests at {library}", flush=True)
            elif line.startswith("1.."):
                total = line[3:].strip()
            elif point := re.match(r"(not )?ok (\d+)", line):
                is_shown = bool(point[1]) and " # TODO" not in line and shown < MOST_PRINTED
                shown += is_shown
                if is_shown or clear:
                    print(
                        clear + (line if is_shown else f"{point[2]} of {total}"), end="", flush=True
                    )
            elif line.startswith("# After") or (is_shown and re.match(r"# \w+: ", line)):
                print(clear + line, end="", flush=True)
    print(clear, end="")
    return library


def _print_summary(results: Sequence[Result], options: argparse.Namespace) -> None:
    reasons = skip_reasons(results)
    for reason, count in reasons[:MOST_PRINTED]:
        print(f"{count:8} skipped: {reason}")
    if others := reasons[MOST_PRINTED:]:
        print(f"{sum(count for _, count in others):8} skipped for {len(others)} other reasons")
    if mended := sum(each.was_known_to_fail for each in results):
        print(f"{mended:8} listed as known failures, but passing")
    print(f"The results are in {options.html} and {options.junit}")
    print(headline(results))


def main(argv: list[str]) -> int:
    options = _parse(argv)
    # Whatever is wrong with the arguments is said before the slow steps.
    loaded_name(options.library)
    specs, target = find_specs(options.specs or [SHIPPED_SPECS]), load_target(options.target)
    if options.known_failures:
        options.known_failures.open().close()
    for folder in (options.output, options.junit.parent):
        folder.mkdir(parents=True, exist_ok=True)
    cases: dict[CaseKey, Case] = {}

    def keep(spec: Spec, outcomes: Sequence[Case | Skip]) -> None:
        for outcome in outcomes:
            case = outcome.case if isinstance(outcome, Skip) else outcome
            cases[spec.folder, spec.name, case.name] = case

    tests = options.output / "tests"
    with (options.output / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        faulty = generate(specs, target, Destinations(c=tests), keep)
        print("Building", flush=True)
        program = str(build(tests, options.library))
        command = [program, f"--junit={options.junit}", f"--json={options.json}"]
        command += _harness_options(options, PASSED_ON) + [f"--way={way}" for way in options.way]
        harness = subprocess.Popen(
            command, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
        )
    with harness:
        library = _follow(harness.stdout or (), options.tap)
    if harness.returncode not in (0, 1):
        return 2  # It has said why.
    results = read_results(options.json, cases)
    repeat = [program, *_harness_options(options, ("device", "timeout"))]
    page = results_page(Run(str(options.library), library, repeat, options.shard), results)
    write_file(options.html, page.encode(errors="backslashreplace"))
    _print_summary(results, options)
    return 1 if faulty or harness.returncode else 0
