"""Counts the instructions of one inference on one thread, on each kind of Arm CPU under qemu."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from collections import Counter

import models

CPUS = ["cortex-a53", "neoverse-n1", "max,sve=off"]


def count(arguments: argparse.Namespace, model: models.Model, cpu: str) -> Counter[str]:
    """The instructions of each function."""
    command = [*arguments.emulator.split(), "-cpu", cpu]
    # qemu reads a program's symbols only if it logs something.
    command += ["-d", "plugin", "-plugin", f"{arguments.tools}/count_instructions.so"]
    command += [f"{arguments.tools}/nnapi", "bench", model.path, "--precision", arguments.precision]
    environment = os.environ | {"NNAPID_ADDRESS": "embedded", "NNAPID_THREADS": "1"}
    lines = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if lines.returncode:
        sys.exit(f"{model.name} did not run on {cpu}.")
    counts: Counter[str] = Counter()
    for instructions, function in map(str.split, lines.stdout.splitlines()):
        counts[function] += int(instructions)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    models.add_arguments(parser)
    parser.add_argument("--emulator", required=True)
    parser.add_argument("--tools", required=True, help="the folder of the plugin and of nnapi")
    parser.add_argument("--cpus", nargs="+", default=CPUS)
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--functions", type=int, default=0, help="list this many of the busiest")
    arguments = parser.parse_args()
    print(f"\n{'Millions of instructions':<28}" + "".join(f"{cpu:>14}" for cpu in arguments.cpus))
    for model in models.chosen(arguments):
        counts = [count(arguments, model, cpu) for cpu in arguments.cpus]
        cells = "".join(f"{each.total() / 1e6:14.2f}" for each in counts)
        print(f"{model.name:<28}{cells}", flush=True)
        for cpu, each in zip(arguments.cpus, counts, strict=True):
            for function, instructions in each.most_common(arguments.functions):
                print(f"    {cpu:<14}{instructions / each.total():6.1%}  {function}")


if __name__ == "__main__":
    main()
