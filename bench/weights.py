"""Measure what sharing, the cache and the memory budget do for one .tflite model."""

import argparse
import ctypes
import hashlib
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

CLIENTS = 8
RUNS_PER_PROCESS = 15
Report = dict[str, Any]


class Tensor(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("type", ctypes.c_byte * 24), ("size", ctypes.c_size_t))


class Client:
    """One compilation of the model, through the C API."""

    def __init__(self, build: Path, model: Path) -> None:
        self.library = ctypes.CDLL(str(build / "lib/libneuralnetworks.so"))
        self.library.nnapid_last_error.restype = ctypes.c_char_p
        self.library.nnapid_tflite_model.restype = ctypes.c_void_p
        self.file = self.create("nnapid_tflite_open", bytes(model), None)
        graph = ctypes.c_void_p(self.library.nnapid_tflite_model(self.file))
        self.compilation = self.create("ANeuralNetworksCompilation_create", graph)
        self.compile_ms = self.time("ANeuralNetworksCompilation_finish", self.compilation)
        self.inputs, self.outputs = self.buffers("input"), self.buffers("output")
        self.library.nnapid_tflite_free(self.file)

    def call(self, name: str, *arguments: object) -> None:
        if getattr(self.library, name)(*arguments):
            sys.exit(self.library.nnapid_last_error().decode())

    def time(self, name: str, *arguments: object) -> float:
        start = time.perf_counter()
        self.call(name, *arguments)
        return (time.perf_counter() - start) * 1000

    def create(self, name: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(handle))
        return handle

    def describe(self, name: str, *arguments: object) -> Report:
        return dict(json.loads(ctypes.string_at(self.create(name, *arguments))))

    def buffers(self, side: str) -> list[ctypes.Array[ctypes.c_char]]:
        find = getattr(self.library, f"nnapid_tflite_{side}")
        find.restype = ctypes.POINTER(Tensor)
        found: list[ctypes.Array[ctypes.c_char]] = []
        while tensor := find(self.file, len(found)):
            size = tensor.contents.size
            # Bytes from 56 to 63 are ordinary numbers in every type.
            data = bytes(random.Random(0).choices(range(56, 64), k=size))
            found.append(ctypes.create_string_buffer(data, size))
        return found

    def run(self) -> float:
        execution = self.create("ANeuralNetworksExecution_create", self.compilation)
        for side, buffers in (("Input", self.inputs), ("Output", self.outputs)):
            for index, buffer in enumerate(buffers):
                size = ctypes.c_size_t(len(buffer))
                self.call(
                    f"ANeuralNetworksExecution_set{side}", execution, index, None, buffer, size
                )
        milliseconds = self.time("ANeuralNetworksExecution_compute", execution)
        self.library.ANeuralNetworksExecution_free(execution)
        return milliseconds


def act_as_client(options: argparse.Namespace) -> None:
    """Print one line of figures, then stay connected until the input closes."""
    client = Client(options.build, options.model)
    times = [client.run() for _ in range(options.client)]
    report = client.describe("nnapid_compilation_describe", client.compilation)
    figures = {
        "compile_ms": client.compile_ms,
        "run_ms": statistics.median(times),
        "output": hashlib.sha256(b"".join(output.raw for output in client.outputs)).hexdigest(),
        "cache": report["cache"],
        "engine": client.describe("nnapid_status")["engine"],
    }
    print(json.dumps(figures), flush=True)
    sys.stdin.read()


def start_client(scope: ExitStack, runs: int = 1, **settings: str) -> Report:
    command = [sys.executable, *sys.argv, "--client", str(runs)]
    environment = {**os.environ, "NNAPID_ADDRESS": "embedded", "NNAPID_THREADS": "1", **settings}
    pipe = subprocess.PIPE
    client = scope.enter_context(
        subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe)
    )
    assert client.stdout
    return dict(json.loads(client.stdout.readline() or sys.exit("a client failed")))


def run_client(runs: int = 1, **settings: str) -> Report:
    with ExitStack() as scope:
        return start_client(scope, runs, **settings)


def median_of(reports: list[Report], key: str) -> float:
    return float(statistics.median(report[key] for report in reports))


def measure_sharing(build: Path) -> None:
    with ExitStack() as scope:
        address = f"unix:{scope.enter_context(tempfile.TemporaryDirectory())}/socket"
        command = [str(build / "bin/nnapid"), "--listen", address]
        daemon = scope.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE))
        scope.callback(daemon.terminate)
        if not any(b"is ready" in line for line in daemon.stderr or ()):
            sys.exit("the daemon did not start")
        for count in range(1, CLIENTS + 1):
            weights = start_client(scope, NNAPID_ADDRESS=address)["engine"]["weight_bytes"]
            status = Path(f"/proc/{daemon.pid}/status").read_text()
            resident = int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024
            if count in (1, CLIENTS):
                print(f"{count} clients: weights {weights / 1e6:.1f} MB, ", end="")
                print(f"daemon resident {resident / 1e6:.1f} MB")


def measure_cache(rounds: int) -> None:
    reports = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            reports += [run_client(NNAPID_CACHE_DIR=path) for path in ("", folder, folder)]
    if len({report["output"] for report in reports}) != 1:
        sys.exit("the cache changed the output")
    for outcome in ("unused", "miss", "hit"):
        chosen = [report for report in reports if report["cache"] == outcome]
        print(f"cache {outcome}: compile {median_of(chosen, 'compile_ms'):.1f} ms")


def measure_budget(rounds: int) -> None:
    half = str(run_client()["engine"]["weight_bytes"] // 2)
    free, capped = [], []
    for _ in range(rounds):
        free.append(run_client(RUNS_PER_PROCESS))
        capped.append(run_client(RUNS_PER_PROCESS, NNAPID_MEMORY_BUDGET=half))
    if len({report["output"] for report in free + capped}) != 1:
        sys.exit("the budget changed the output")
    print(f"no budget: run {median_of(free, 'run_ms'):.2f} ms")
    print(f"budget {half}: run {median_of(capped, 'run_ms'):.2f} ms, with identical output")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=15, help="processes for each median")
    parser.add_argument("--client", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.client:
        act_as_client(options)
    else:
        measure_sharing(options.build)
        measure_cache(options.rounds)
        measure_budget(options.rounds)


if __name__ == "__main__":
    main()
