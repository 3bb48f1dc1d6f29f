"""Compares nnapid and LiteRT from opening a file to its first result: time, and memory grown.

Each figure comes from a fresh process whose libraries are already loaded.
"""

from __future__ import annotations

import argparse
import json
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import models
import runtimes

MEGABYTE = 1 << 20
RUNTIMES = ("nnapid", "nnapid-low-power", "LiteRT")


def resident_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found, f"the kernel reports no {field}"
    return 1024 * int(found[1])


def sample(runtime: str, model: models.Model, library: Path) -> dict[str, float]:
    inputs = model.inputs()
    if runtime == "LiteRT":
        load = runtimes.litert()
    else:
        ours = runtimes.Nnapid(library)
        ours.low_power = runtime == "nnapid-low-power"
        load = ours.load
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    run = load(model.path, inputs, 1)
    run()
    milliseconds = 1e3 * (time.perf_counter() - start)
    plan = {} if runtime == "LiteRT" else ours.describe()
    return {
        "ms": milliseconds,
        "peak": resident_bytes("VmHWM") - before,
        **{key: plan.get(key, 0) for key in ("winograd_bytes", "arena_bytes", "live_bytes")},
    }


def medians(model: models.Model, arguments: argparse.Namespace) -> list[dict[str, float]]:
    command = [sys.executable, __file__, str(model.path), f"--library={arguments.library}"]
    rounds = [
        [
            json.loads(
                subprocess.check_output([*command, "--sample", runtime], stderr=subprocess.DEVNULL)
            )
            for runtime in RUNTIMES
        ]
        for _ in range(arguments.rounds)
    ]
    return [
        {key: statistics.median(one[key] for one in samples) for key in samples[0]}
        for samples in zip(*rounds, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sample", choices=RUNTIMES, help="take one sample, in this process")
    arguments = parser.parse_args()
    if arguments.sample:
        print(json.dumps(sample(arguments.sample, models.chosen(arguments)[0], arguments.library)))
        return
    print(
        "| Model | nnapid, ms | LiteRT, ms | nnapid, peak MiB | Winograd's share | with low power "
        f"| LiteRT, peak MiB | arena over live |\n|---|{'--:|' * 7}"
    )
    ratios = []
    for model in models.chosen(arguments):
        ours, frugal, theirs = medians(model, arguments)
        ratios.append(theirs["ms"] / ours["ms"])
        sizes = ours["peak"], ours["winograd_bytes"], frugal["peak"], theirs["peak"]
        cells = [model.name, f"{ours['ms']:.1f}", f"{theirs['ms']:.1f}"]
        cells += [f"{size / MEGABYTE:.1f}" for size in sizes]
        cells.append(f"{ours['arena_bytes'] / max(ours['live_bytes'], 1):.2f}")
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nLiteRT's time over nnapid's: geometric mean {statistics.geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
