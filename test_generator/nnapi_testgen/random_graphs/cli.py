"""The `nnapi-testgen fuzz` command."""

import argparse
import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from pathlib import Path

from ..errors import GeneratorError
from ..files import write_file
from ..generate import Destinations, generate
from ..targets.profile import load_target
from .comparison import Verdict
from .recipes import Recipe
from .shrinking import shrink
from .spec_text import spec_text
from .worker import Worker

# Three threads split work unevenly. NumPy's own threads would only compete with the library's.
_ENVIRONMENT = {"NNAPID_ADDRESS": "embedded", "NNAPID_THREADS": "3", "OPENBLAS_NUM_THREADS": "1"}


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nnapi-testgen fuzz",
        description="Compares nnapid-cpu with nnapi-reference on random graphs, or any other NNAPI "
        "library with NumPy, and shrinks each disagreement to a small spec.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--seed", type=int, default=0, metavar="N", help="picks the series of graphs (default 0)")
    add("--count", type=int, default=1000, metavar="N", help="graphs to try (default 1000)")
    add("--first", type=int, default=0, metavar="N", help="the first graph's number (default 0)")
    add("--findings", type=int, default=1, metavar="N", help="stop after this many (default 1)")
    add("--output", type=Path, default=Path(), metavar="DIR", help="where shrunk specs go")
    add("--c", type=Path, metavar="DIR", help="also write them as C tests, with a Makefile")
    add("--jobs", type=int, default=os.cpu_count() or 1, metavar="N", help="processes to use")
    add("--library", default=default_library(), metavar="FILE", help="libneuralnetworks.so")
    add("--device", metavar="NAME", help="hold this device alone to NumPy")
    add("--coverage", action="store_true", help="list the steps and kernels that ran")
    options = parser.parse_args(argv)
    for name, least in {"seed": 0, "first": 0, "count": 1, "findings": 1, "jobs": 1}.items():
        if getattr(options, name) < least:
            parser.error(f"--{name} must be at least {least}")
    return options


def default_library() -> str:
    """The one that was built or installed beside this Python, or else the system's."""
    name = "libneuralnetworks.so"
    beside = Path(sys.prefix).parent / "lib" / name
    return str(beside) if beside.exists() else name


class _Search:
    """Hands out graph numbers in order, so the earliest faults are found whatever the timing."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._indexes = iter(range(options.first, options.first + options.count))
        self._lock = threading.Lock()
        self.stopped = False
        self.tried = self.skipped = 0
        self.faults: dict[int, Verdict] = {}
        self.kernels: Counter[str] = Counter()

    def _remaining(self) -> Iterator[int]:
        while not self.stopped and len(self.faults) < self._options.findings:
            with self._lock:
                index = next(self._indexes, None)
            if index is None:
                return
            yield index

    def _work(self) -> None:
        with closing(Worker(self._options.library, self._options.device)) as worker:
            for index in self._remaining():
                verdict = worker.judge(Recipe(self._options.seed, index))
                with self._lock:
                    self.tried += not verdict.is_skipped
                    self.skipped += verdict.is_skipped
                    self.kernels.update(verdict.kernels)
                    if verdict.fault:
                        self.faults[index] = verdict

    def run(self) -> None:
        jobs = min(self._options.jobs, self._options.count)
        with ThreadPoolExecutor(jobs) as pool:
            try:
                for done in as_completed(pool.submit(self._work) for _ in range(jobs)):
                    done.result()
            finally:
                self.stopped = True


def _report(options: argparse.Namespace, index: int, verdict: Verdict) -> Path:
    print(f"graph {index}: {verdict.fault}", flush=True)
    with closing(Worker(options.library, options.device)) as worker:
        trial, verdict = shrink(Recipe(options.seed, index), verdict, worker.judge)
    path: Path = options.output / f"fuzz_{options.seed}_{index}.mod.py"
    origin = f"nnapi-testgen fuzz --seed {options.seed} --first {index} --count 1"
    write_file(path, spec_text(trial, verdict, origin).encode())
    operations = ", ".join(step.name for step in trial.graph.operations)
    print(f"  shrunk to {operations}: {path}", flush=True)
    return path


def main(argv: list[str]) -> int:
    options = _parse(argv)
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    search = _Search(options)
    try:
        search.run()
        found = sorted(search.faults)[: options.findings]
        specs = [_report(options, index, search.faults[index]) for index in found]
        if specs and options.c:
            generate(specs, load_target("nnapid"), Destinations(c=options.c))
    except (GeneratorError, OSError) as error:
        print(f"nnapi-testgen fuzz: {error}", file=sys.stderr)
        return 2
    if options.coverage:
        for kernel, count in sorted(search.kernels.items()):
            print(f"{count:7} {kernel}")
    if search.skipped:
        print(f"{search.skipped} graphs were skipped: the library supports no part of them")
    print(f"{search.tried - len(search.faults)} graphs agreed, {len(search.faults)} did not")
    return 1 if search.faults else 0
