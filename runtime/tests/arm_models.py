"""Runs published models on the AArch64 daemon under qemu.

Each must give the right answers on Neoverse N1, and the benchmarks must do without reference code.
One whose inputs and outputs are all integers must also give the host's very bytes, on each CPU and
at one thread and two.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

# What each must choose.
CPUS = {"cortex-a53": "neon", "neoverse-n1": "neon-fp16", "max,sve=off": "neon-bf16"}
WITH_DAEMON = Path(__file__).parents[2] / "make/with_daemon.sh"


def nnapi(options, arguments, log, cpu=None):
    """What the command prints, by the emulated daemon or, with no `cpu`, by the host's engine."""
    command = [options.native / "bin/nnapi", *arguments]
    environment = os.environ | {"NNAPID_ADDRESS": "embedded", "NNAPID_THREADS": "2"}
    environment.pop("NNAPID_ISA", None)
    if cpu:
        command = [WITH_DAEMON, options.build, log, *command]
        environment["NNAPID_EMULATOR"] = f"{options.emulator} -cpu {cpu}"
    text = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    if cpu and f"2 threads, {CPUS[cpu]} kernels" not in log.read_text():
        sys.exit(f"On {cpu} the daemon did not choose {CPUS[cpu]} kernels:\n{log.read_text()}")
    return text


def run(options, folder, results, cpu=None, threads=2):
    arguments = ["run", folder / "model.tflite", "--threads", str(threads), "--output-dir", results]
    arguments += ["--input", *sorted(folder.glob("input_*.npy"))]
    nnapi(options, arguments, results.with_suffix(".log"), cpu)
    return {path.name: path.read_bytes() for path in results.iterdir()}


def check_kernels(options, folder, log):
    plan = nnapi(options, ["inspect", folder / "model.tflite", "--json"], log, "neoverse-n1")
    slow = {
        step["operation"] for step in json.loads(plan)["steps"] if step["kernel"] == "reference"
    }
    if slow:
        sys.exit(f"{folder.name} runs {', '.join(sorted(slow))} on reference code.")


def check(options, name, facts, scratch):
    folder = options.models / name
    outputs = {("neoverse-n1", 2): run(options, folder, scratch / "checked", "neoverse-n1")}
    checker = [sys.executable, options.models / "check_outputs.py", folder, scratch / "checked"]
    verdict = subprocess.run(checker, capture_output=True, text=True, check=False)
    if verdict.returncode:
        sys.exit(f"{name} is wrong on neoverse-n1:\n{verdict.stdout}{verdict.stderr}")
    if facts["set"] == "bench":
        check_kernels(options, folder, scratch / "inspect.log")
    if any("float" in port["dtype"] for port in facts["inputs"] + facts["outputs"]):
        return "right"
    expected = run(options, folder, scratch / "host")
    for cpu, threads in ((cpu, threads) for cpu in CPUS for threads in (1, 2)):
        actual = outputs.get((cpu, threads)) or run(
            options, folder, scratch / f"{CPUS[cpu]}-{threads}", cpu, threads
        )
        if actual != expected:
            sys.exit(f"{name} differs between the host and {cpu} at {threads} threads.")
    return "right, and bit-identical on the host and three CPUs"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--emulator", required=True)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--native", type=Path, required=True)
    parser.add_argument("models", type=Path, help="a folder with a manifest.json")
    parser.add_argument("names", nargs="*", help="all of them by default")
    options = parser.parse_args()
    listed = json.loads((options.models / "manifest.json").read_text())["models"]
    for name in options.names or listed:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {check(options, name, listed[name], Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
