"""Estimates the speed of each NEON inner loop, as compiled, with llvm-mca.

A loop's share is the cycles that its multiplications alone would need, over the cycles it takes.
LLVM's tables for Cortex-A53 and A55 lack their rules on loads, so a second figure applies those.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

N1, V2, A510, A55, A53 = "neoverse-n1", "neoverse-v2", "cortex-a510", "cortex-a55", "cortex-a53"
CORES = {N1: "N1", V2: "V2", A510: "A510", A55: "A55", A53: "A53"}
LEAST_SHARES = {N1: 0.9, V2: 0.9}
ITERATIONS = 100
MULTIPLY = re.compile(r"(fmla|smlal2?|smull2?|sdot|smmla|bfdot|bfmmla)\s")
HALF_LOAD = re.compile(r"ldr\s+d\d")
BRANCH = re.compile(r"(b|b\.\w+|cbn?z|tbn?z)\s.*?0x([0-9a-f]+) <")
SPILL = re.compile(r"(ld|st)\w+\s+(\{ )?[qdv]\d.*\[(sp\b|x29(]|, #))")


@dataclass(frozen=True)
class Kernel:
    source: str
    function: str
    cores: tuple[str, ...]  # Those that run it.
    is_held: bool = False  # To LEAST_SHARES, and to no spill.


LARGER = (N1, V2, A510)
KERNELS = (
    Kernel("gemm_f32", "tile_of_4", LARGER, is_held=True),
    Kernel("gemm_narrow", "tile_of_4", (N1, V2), is_held=True),
    Kernel("gemm_wide", "tile_of_4", LARGER, is_held=True),
    Kernel("gemm_dot", "tile_of_4", LARGER, is_held=True),
    Kernel("gemm_half_sums", "tile_of_4", LARGER, is_held=True),
    Kernel("gemm_i8mm", "tile_of_6", (V2, A510), is_held=True),
    Kernel("gemm_bfmmla", "tile_of_6", (V2, A510), is_held=True),
    Kernel("gemm_bfdot", "tile_of_4", (V2, A510), is_held=True),
    Kernel("gemm_f32", "split_tile_of_4", (A55, A53), is_held=True),
    Kernel("gemm_wide", "split_tile_of_4", (A55, A53), is_held=True),
    Kernel("gemm_dot", "split_tile_of_4", (A55,), is_held=True),
    Kernel("gemm_half_sums", "split_tile_of_4", (A55,), is_held=True),
    Kernel("gemm_f16", "tile_of_4", LARGER),
    *(
        Kernel(source, f"{tile}_{bits}", (V2, A510) if source == "compressed_i8mm" else LARGER)
        for source in ("compressed", "compressed_dot", "compressed_i8mm")
        for tile in (("tall",) if source == "compressed_i8mm" else ("tall", "single"))
        for bits in (8, 4, 2)
    ),
    *(Kernel("compressed", f"multiply_row_{bits}", LARGER) for bits in (16, 8, 4)),
    Kernel("depthwise_f32", "strip_of_reals_3s1_inside", LARGER),
    Kernel("depthwise_f16", "strip_of_reals_3s1_inside", LARGER),
    Kernel("depthwise_half_sums", "strip_of_halves_3s1_inside", LARGER),
    Kernel("depthwise_wide", "strip_of_signed_3s1_inside", LARGER),
    Kernel("depthwise_dot", "strip_of_looked_up_3s1_inside", LARGER),
    Kernel("depthwise_dot", "strip_of_general_3s1_inside", LARGER),
)


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def disassemble(path: Path, function: str) -> dict[int, str]:
    listing = output_of(
        "llvm-objdump-19",
        "--no-show-raw-insn",
        "--mattr=+all",
        f"--disassemble-symbols={function}",
        path,
    )
    lines = re.findall(r"^ +([0-9a-f]+):\s+(.*?)\s*(?://.*)?$", listing, re.MULTILINE)
    return {int(address, 16): text for address, text in lines}


def multiplications(code: list[str]) -> list[str]:
    return [line for line in code if MULTIPLY.match(line)]


def inner_loop(code: dict[int, str]) -> list[str]:
    """The shortest way from the straight run with the most multiplications back to its start."""
    targets = {at: int(found[2], 16) for at, line in code.items() if (found := BRANCH.match(line))}
    starts = sorted({min(code), *targets.values(), *(at + 4 for at in targets)} & code.keys())
    runs = {
        start: [code[at] for at in range(start, end, 4)]
        for start, end in zip(starts, [*starts[1:], max(code) + 4], strict=True)
    }
    first = max(runs, key=lambda start: len(multiplications(runs[start])))
    paths = [(first, runs[first])]
    seen: set[int | None] = set()
    while paths:
        paths.sort(key=lambda path: -len(path[1]))
        start, lines = paths.pop()
        end = start + 4 * len(runs[start])
        onward = {targets.get(end - 4), None if re.match(r"(b|ret)(\s|$)", lines[-1]) else end}
        if first in onward:
            return [re.sub(r"0x[0-9a-f]+ <.*", ".", line) for line in lines]
        paths += [(at, lines + runs[at]) for at in runs if at in onward - seen]
        seen |= onward
    sys.exit("The multiplications are in no loop.")


def analyse(code: list[str], core: str, figure: str) -> float:
    report = output_of(
        "llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-mattr=+bf16,+i8mm",
        f"-iterations={ITERATIONS}", "-all-views=false", "-summary-view", text="\n".join(code),
    )  # fmt: skip
    return float(report.split(f"{figure}:")[1].split()[0])


def cycles_by_rules(loop: list[str], core: str) -> float:
    """The fewest cycles that the issue rules of Cortex-A53 or A55 allow the loop."""
    cycles = len(multiplications(loop))
    for before, line in zip([loop[-1], *loop], loop, strict=False):
        cycles += 2 * len(re.findall(r"\bq\d", line)) + bool(re.match(r"mov\s+v\d+\.16b", line))
        if core == A53:
            is_lone_insert = re.match(r"mov\s+v\d+\.d\[", line) and not HALF_LOAD.match(before)
            cycles += bool(HALF_LOAD.match(line) or is_lone_insert)
    return max(cycles, len(loop) / 2)


def estimate(loop: list[str], core: str) -> tuple[float, str]:
    """The loop's share by llvm-mca, and its cell."""
    cycles = analyse(loop, core, "Total Cycles") / ITERATIONS
    if core not in (A55, A53):
        share = analyse(multiplications(loop), core, "Block RThroughput") / cycles
        return share, f"{cycles:.1f} {share:4.0%}"
    # These start one multiplication a cycle, though the A55's table allows two of floats.
    least = len(multiplications(loop))
    share = least / max(cycles, least)
    return share, f"{cycles:.1f} {share:4.0%} ({least / cycles_by_rules(loop, core):.0%})"


def report(kernel: Kernel, objects: Path) -> bool:
    """Prints a row of the table, and tells whether the loop is good enough."""
    loop = inner_loop(disassemble(objects / f"{kernel.source}.o", kernel.function))
    spills = sum(bool(SPILL.match(line)) for line in loop)
    is_good, cells = spills == 0, []
    for core in CORES:
        share, cell = estimate(loop, core) if core in kernel.cores else (1, "-")
        is_good &= share >= LEAST_SHARES.get(core, 0)
        cells.append(cell)
    name = f"{kernel.source} {kernel.function.removeprefix('strip_of_').removesuffix('_inside')}"
    counts = f"{len(loop):>6}{len(multiplications(loop)):>11}{spills:>7}"
    print(f"{name:<32}{counts}" + "".join(f"{cell:>18}" for cell in cells))
    return is_good or not kernel.is_held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="AArch64 build folders")
    short = []
    for build in parser.parse_args().builds:
        print(f"\nEstimated cycles a turn, and share of the multiply pipes' limit, in {build}")
        cores = "".join(f"{core:>18}" for core in CORES.values())
        print(f"{'loop':<32}{'length':>6}{'multiplies':>11}{'spills':>7}{cores}")
        objects = build / "obj/runtime/kernels/neon"
        short += [f"{build}: {each.source}" for each in KERNELS if not report(each, objects)]
    if short:
        sys.exit(f"These spill or fall below their least shares: {', '.join(short)}")


if __name__ == "__main__":
    main()
