"""Estimates the speed of each NEON inner loop, as compiled, with llvm-mca.

A loop's share is the cycles that its multiplications alone would need, over the cycles it takes.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CORES = {"neoverse-n1": "N1", "neoverse-v2": "V2", "cortex-a510": "A510"}
HELD_CORES = ("neoverse-n1", "neoverse-v2")
LEAST_SHARE = 0.9
ITERATIONS = 100
MULTIPLY = re.compile(r"(fmla|smlal2?|smull2?|sdot|smmla|bfdot|bfmmla)\s")
BRANCH = re.compile(r"(b|b\.\w+|cbn?z|tbn?z)\s.*?0x([0-9a-f]+) <")
SPILL = re.compile(r"(ld|st)\w+\s+(\{ )?[qdv]\d.*\[(sp\b|x29(]|, #))")


@dataclass(frozen=True)
class Kernel:
    source: str
    function: str
    is_held: bool = False  # To LEAST_SHARE, and to no spill.
    runs_on_n1: bool = True


KERNELS = (
    Kernel("gemm_f32", "tile_of_4", is_held=True),
    Kernel("gemm_narrow", "tile_of_4", is_held=True),
    Kernel("gemm_wide", "tile_of_4", is_held=True),
    Kernel("gemm_dot", "tile_of_4", is_held=True),
    Kernel("gemm_half_sums", "tile_of_4", is_held=True),
    Kernel("gemm_i8mm", "tile_of_6", is_held=True, runs_on_n1=False),
    Kernel("gemm_bfmmla", "tile_of_6", is_held=True, runs_on_n1=False),
    Kernel("gemm_bfdot", "tile_of_4", is_held=True, runs_on_n1=False),
    Kernel("gemm_f16", "tile_of_4"),
    *(
        Kernel(source, f"{tile}_{bits}", runs_on_n1=source != "compressed_i8mm")
        for source in ("compressed", "compressed_dot", "compressed_i8mm")
        for tile in (("tall",) if source == "compressed_i8mm" else ("tall", "single"))
        for bits in (8, 4, 2)
    ),
    *(Kernel("compressed", f"multiply_row_{bits}") for bits in (16, 8, 4)),
    Kernel("depthwise_f32", "strip_of_reals_3s1_inside"),
    Kernel("depthwise_f16", "strip_of_reals_3s1_inside"),
    Kernel("depthwise_half_sums", "strip_of_halves_3s1_inside"),
    Kernel("depthwise_wide", "strip_of_signed_3s1_inside"),
    Kernel("depthwise_dot", "strip_of_symmetric_3s1_inside"),
    Kernel("depthwise_dot", "strip_of_general_3s1_inside"),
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


def report(kernel: Kernel, objects: Path) -> bool:
    """Prints a row of the table, and tells whether the loop is good enough."""
    loop = inner_loop(disassemble(objects / f"{kernel.source}.o", kernel.function))
    spills = sum(bool(SPILL.match(line)) for line in loop)
    is_good, cells = spills == 0, []
    for core in CORES:
        if core == "neoverse-n1" and not kernel.runs_on_n1:
            cells.append("-")
            continue
        cycles = analyse(loop, core, "Total Cycles") / ITERATIONS
        share = analyse(multiplications(loop), core, "Block RThroughput") / cycles
        is_good &= share >= LEAST_SHARE or core not in HELD_CORES
        cells.append(f"{cycles:.1f} {share:4.0%}")
    name = f"{kernel.source} {kernel.function.removeprefix('strip_of_').removesuffix('_inside')}"
    counts = f"{len(loop):>6}{len(multiplications(loop)):>11}{spills:>7}"
    print(f"{name:<32}{counts}" + "".join(f"{cell:>13}" for cell in cells))
    return is_good or not kernel.is_held


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, help="AArch64 build folders")
    short = []
    for build in parser.parse_args().builds:
        print(f"\nEstimated cycles a turn, and share of the multiply pipes' limit, in {build}")
        cores = "".join(f"{core:>13}" for core in CORES.values())
        print(f"{'loop':<32}{'length':>6}{'multiplies':>11}{'spills':>7}{cores}")
        objects = build / "obj/runtime/kernels/neon"
        short += [f"{build}: {each.source}" for each in KERNELS if not report(each, objects)]
    if short:
        sys.exit(f"These spill or fall below {LEAST_SHARE:.0%}: {', '.join(short)}")


if __name__ == "__main__":
    main()
