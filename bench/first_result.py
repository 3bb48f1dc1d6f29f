"""Compares nnapid and a peer from opening a file to its first result: time, and memory grown.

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
OURS = ("nnapid", "nnapid-low-power")


def resident_bytes(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found, f"the kernel reports no {field}"
    return 1024 * int(found[1])


def unmapped_bytes() -> int:
    """What nnapid's copies of files take in memory that the kernel does not count as resident."""
    copy = r"/memfd:nnapid-model.*\nSize: *(\d+) kB\n(?:.*\n)*?Rss: *(\d+) kB"
    found = re.findall(copy, Path("/proc/self/smaps").read_text())
    return sum(1024 * (int(size) - int(resident)) for size, resident in found)


def sample(runtime: str, model: models.Model, library: Path) -> dict[str, float]:
    inputs = model.inputs()
    if runtime not in OURS:
        load = runtimes.PEERS[runtime]()
    else:
        ours = runtimes.Nnapid(library)
        ours.low_power = runtime == "nnapid-low-power"
        load = ours.load
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, start = resident_bytes("VmRSS"), time.perf_counter()
    run = load(model.path, inputs, 1)
    run()
    milliseconds = 1e3 * (time.perf_counter() - start)
    plan = ours.describe() if runtime in OURS else {}
    return {
        "ms": milliseconds,
        "peak": max(resident_bytes("VmHWM"), resident_bytes("VmRSS") + unmapped_bytes()) - before,
        **{key: plan.get(key, 0) for key in ("winograd_bytes", "arena_bytes", "live_bytes")},
    }


def medians(
    model: models.Model, peer: str, arguments: argparse.Namespace
) -> list[dict[str, float]]:
    command = [sys.executable, __file__, str(model.path), f"--library={arguments.library}"]
    command.append(f"--rules={json.dumps(model.rules)}")
    rounds = [
        [
            json.loads(
                subprocess.check_output([*command, "--sample", runtime], stderr=subprocess.DEVNULL)
            )
            for runtime in (*OURS, peer)
        ]
        for _ in range(arguments.rounds)
    ]
    return [
        {key: statistics.median(one[key] for one in samples) for key in samples[0]}
        for samples in zip(*rounds, strict=True)
    ]


def print_table(chosen: list[models.Model], peer: str, arguments: argparse.Namespace) -> None:
    print(
        f"| Model | nnapid, ms | {peer}, ms | nnapid, peak MiB | Winograd's share | with low power "
        f"| {peer}, peak MiB | arena over live |\n|---|{'--:|' * 7}"
    )
    ratios = []
    for model in chosen:
        ours, frugal, theirs = medians(model, peer, arguments)
        ratios.append((theirs["ms"] / ours["ms"], theirs["peak"] / ours["peak"]))
        sizes = ours["peak"], ours["winograd_bytes"], frugal["peak"], theirs["peak"]
        cells = [model.name, f"{ours['ms']:.1f}", f"{theirs['ms']:.1f}"]
        cells += [f"{size / MEGABYTE:.1f}" for size in sizes]
        cells.append(f"{ours['arena_bytes'] / max(ours['live_bytes'], 1):.2f}")
        print(f"| {' | '.join(cells)} |", flush=True)
    times, peaks = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"\n{peer} over nnapid, in geometric mean: time {times:.2f}, memory {peaks:.2f}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sample", help="take one sample of this runtime, in this process")
    parser.add_argument("--rules", type=json.loads, help="for that sample's inputs")
    arguments = parser.parse_args()
    if arguments.sample:
        model = models.Model("", arguments.models[0], arguments.rules)
        print(json.dumps(sample(arguments.sample, model, arguments.library)))
        return
    for suffix, chosen in models.by_format(arguments).items():
        print_table(chosen, runtimes.PEERS_OF_FORMAT[suffix][0], arguments)


if __name__ == "__main__":
    main()
