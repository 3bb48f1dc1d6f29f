"""Times nnapid beside its peers, interleaved, and prints Markdown tables of ratios."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import models
import runtimes
from chart import draw_chart

# Long enough for the threads of the runtime that ran last to stop spinning.
SETTLE_SECONDS = 0.02
ONNX_RUNTIME_SETTLE_SECONDS = 0.3


@dataclass(frozen=True)
class Result:
    model: str
    is_float: bool
    is_unsigned: bool
    multiply_adds: int
    rounds_ms: dict[str, list[float]]

    def median(self, runtime: str) -> float:
        return statistics.median(self.rounds_ms[runtime])

    def ratio(self, peer: str) -> float:
        """The peer's time over ours, paired round by round, so that a drifting clock cancels."""
        pairs = zip(self.rounds_ms[peer], self.rounds_ms["nnapid"], strict=True)
        return statistics.median(theirs / ours for theirs, ours in pairs)

    def cell(self, runtime: str) -> str:
        rounds = self.rounds_ms[runtime]
        spread = (max(rounds) - min(rounds)) / 2 / self.median(runtime)
        return f"{self.median(runtime):.3g} ±{spread:.0%}"


def median_ms(run: runtimes.Run, seconds: float) -> float:
    time.sleep(SETTLE_SECONDS)
    run()
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < 3 or time.perf_counter() < end:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def measure(
    model: models.Model,
    ours: runtimes.Nnapid,
    peers: dict[str, runtimes.Loader],
    threads: int,
    arguments: argparse.Namespace,
) -> Result:
    inputs = model.inputs()
    runs = {"nnapid": ours.load(model.path, inputs, threads)}
    runs["nnapid"]()  # Open sizes are planned by the first run.
    steps = ours.describe()["steps"]
    is_float = not any(step["kernel"].startswith(("q8_gemm", "q8_by_")) for step in steps)
    for name, load in peers.items():
        if is_float or name != "OpenVINO":
            runs[name] = load(model.path, inputs, threads)
    rounds: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(arguments.rounds):
        for name, run in runs.items():
            rounds[name].append(median_ms(run, arguments.seconds))
            if name == "ONNX Runtime" and threads > 1:
                time.sleep(ONNX_RUNTIME_SETTLE_SECONDS)
    multiply_adds = sum(step["multiply_adds"] for step in steps)
    return Result(model.name, is_float, model.name.endswith("_u8"), multiply_adds, rounds)


def print_row(result: Result, peers: list[str], peak: dict[str, float], threads: int) -> None:
    rate = result.multiply_adds / result.median("nnapid") / 1e6
    share = rate / threads / peak["fp32" if result.is_float else "int8"]
    cells = [result.model, result.cell("nnapid"), f"{share:.0%}"]
    for peer in peers:
        timed = peer in result.rounds_ms
        cells += [result.cell(peer), f"{result.ratio(peer):.2f}"] if timed else ["", ""]
    print(f"| {' | '.join(cells)} |", flush=True)


def print_means(results: list[Result], peer: str) -> None:
    timed = [result for result in results if peer in result.rounds_ms]
    if not timed:
        return
    mean = statistics.geometric_mean(result.ratio(peer) for result in timed)
    line = f"{peer} over nnapid: geometric mean {mean:.2f}"
    rest = [result.ratio(peer) for result in timed if not result.is_unsigned]
    if 0 < len(rest) < len(timed):
        line += f", {statistics.geometric_mean(rest):.2f} without the *_u8 models"
    print(f"{line}, lowest {min(result.ratio(peer) for result in timed):.2f}.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--peak", type=Path, default=Path("build/bench/peak"))
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--peers", nargs="+", choices=runtimes.PEERS, default=list(runtimes.PEERS))
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--seconds", type=float, default=0.12, help="of each runtime in a round")
    parser.add_argument("--chart", type=Path, help="write the first peer's ratios as an SVG file")
    return parser.parse_args()


def print_table(
    chosen: list[models.Model],
    peers: dict[str, runtimes.Loader],
    peak: dict[str, float],
    threads: int,
    arguments: argparse.Namespace,
) -> list[Result]:
    ours = runtimes.Nnapid(arguments.library)
    columns = [title_of(threads), "nnapid, ms", "of peak"]
    columns += [text for peer in peers for text in (f"{peer}, ms", "ratio")]
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")
    results = []
    for model in chosen:
        results.append(measure(model, ours, peers, threads, arguments))
        print_row(results[-1], list(peers), peak, threads)
    print()
    for peer in peers:
        print_means(results, peer)
    return results


def title_of(threads: int) -> str:
    return f"{threads} thread{'s' * (threads > 1)}"


def main() -> None:
    arguments = parse_arguments()
    peak = json.loads(subprocess.check_output([arguments.peak]))
    print(f"One core's peak: {peak['fp32']:.0f} GMAC/s in FP32, {peak['int8']:.0f} in 8 bits.")
    chart = arguments.chart
    for suffix, chosen in models.by_format(arguments).items():
        names = [name for name in arguments.peers if name in runtimes.PEERS_OF_FORMAT[suffix]]
        peers = {name: runtimes.PEERS[name]() for name in names}
        tables = {
            title_of(threads): print_table(chosen, peers, peak, threads, arguments)
            for threads in arguments.threads
        }
        if chart and names:
            ratios = {
                title: {result.model: result.ratio(names[0]) for result in results}
                for title, results in tables.items()
            }
            chart.write_text(draw_chart(f"{names[0]}'s time over nnapid's", ratios))
            chart = None


if __name__ == "__main__":
    main()
