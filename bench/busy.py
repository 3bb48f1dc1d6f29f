"""Times the default threads beside one thread, on two cores that other processes want too."""

from __future__ import annotations

import argparse
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import models
import runtimes

# The busy processes, and the cores that the engine's threads keep.
CONDITIONS = {"quiet": (0, 2), "one busy": (1, 2), "two busy": (2, 2), "one core": (0, 1)}


def confine(cores: list[int]) -> None:
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), cores)


@contextmanager
def busy_processes(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            process = stack.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            stack.callback(process.kill)
        yield


def mean_ms(run: runtimes.Run, seconds: float) -> float:
    """The mean, since a median would hide the stalls."""
    start, count = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        run()
        count += 1
    return 1e3 * elapsed / count


def cell(alone: runtimes.Run, shared: runtimes.Run, arguments: argparse.Namespace) -> str:
    totals = {alone: 0.0, shared: 0.0}
    for _ in range(arguments.rounds):
        for run in totals:
            totals[run] += mean_ms(run, arguments.seconds) / arguments.rounds
    return f"{totals[alone]:.3g} | {totals[shared] / totals[alone]:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.3, help="of each setting in a round")
    arguments = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))[:2]
    confine(cores)
    ours = runtimes.Nnapid(arguments.library)
    columns = "".join(f" {name}, ms | ratio |" for name in CONDITIONS)
    print(
        f"\n| One thread, and the default over it |{columns}\n|---|{'--:|--:|' * len(CONDITIONS)}"
    )
    for model in models.chosen(arguments):
        alone, shared = (ours.load(model.path, model.inputs(), threads) for threads in (1, 0))
        # Long enough for helpers to end the rest that the last row left them in.
        mean_ms(shared, 1.1)
        cells = [model.name]
        for busy, kept in CONDITIONS.values():
            confine(cores[:kept])
            with busy_processes(busy):
                cells.append(cell(alone, shared, arguments))
        confine(cores)
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
