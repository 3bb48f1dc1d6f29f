"""Plants each fault of the shim in turn, and lists those that the generated tests do not find."""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from nnapi_testgen.codes import HEADERS, nnapi_operations

FUNCTIONS = re.findall(
    r"^\w+ ANeuralNetworks(\w+)\(", (HEADERS / "NeuralNetworks.h").read_text("utf-8"), re.MULTILINE
)
FUSING = (
    "ADD SUB MUL DIV CONV_2D DEPTHWISE_CONV_2D GROUPED_CONV_2D TRANSPOSE_CONV_2D FULLY_CONNECTED "
    "AVERAGE_POOL_2D L2_POOL_2D MAX_POOL_2D"
)
CONVOLVING = "CONV_2D DEPTHWISE_CONV_2D GROUPED_CONV_2D TRANSPOSE_CONV_2D"
COMPUTING = "Execution_compute Execution_burstCompute Event_wait"
SETTING = (
    "Model_addOperand Model_setOperandValue Model_setOperandValueFromMemory Model_addOperation "
    "Model_identifyInputsAndOutputs Model_finish Compilation_setPreference Compilation_setPriority "
    "Execution_setInput Execution_setOutput Execution_setInputFromMemory Execution_setTimeout "
    "Execution_setOutputFromMemory Execution_setMeasureTiming Execution_compute "
    "Execution_burstCompute Execution_getOutputOperandRank Execution_getDuration "
    "MemoryDesc_addInputRole MemoryDesc_setDimensions MemoryDesc_finish"
)
# The arguments with which each fault that takes one is tried.
FAMILIES = {
    "crashes_in": " ".join(FUNCTIONS),
    "accepts_bad_data": f"{SETTING} Memory_copy Model_setOperandSymmPerChannelQuantParams",
    "accepts_bad_state": f"{SETTING} Compilation_create Execution_create Execution_startCompute",
    "hides_insufficient_size": f"{COMPUTING} Execution_getOutputOperandDimensions",
    "hides_op_failed": COMPUTING,
    "ignores_relu": FUSING.replace(" L2_POOL_2D", ""),  # That is never negative.
    "ignores_relu1": FUSING,
    "takes_relu6_for_relu": FUSING,
    "ignores_left_padding": CONVOLVING,
    "ignores_top_padding": CONVOLVING,
    "takes_every_block_for_two": "SPACE_TO_DEPTH DEPTH_TO_SPACE",
    "quantized_one_higher_in": FUSING.replace(" DIV", "").replace(" L2_POOL_2D", "")
    + " SOFTMAX LOGISTIC TANH MEAN RESIZE_BILINEAR CONCATENATION QUANTIZE HARD_SWISH PRELU",
    "integers_one_higher_in": "ARGMAX ARGMIN TOPK_V2 RANK CAST LSH_PROJECTION",
    "nan_becomes_zero_in": "ADD MUL CONV_2D EXP SQRT TANH",
    "drops_output_past_64_kib_in": "CONV_2D DEPTHWISE_CONV_2D FULLY_CONNECTED SOFTMAX TRANSPOSE "
    "EXP GREATER L2_POOL_2D RNN LSTM",
    "wrong_for_preference": "0 1 2",
    "wrong_at_priority": "90 110",
}
# Each is part of the whole suite, which comes last. The cheap ones kill most mutants.
STAGES = (
    ("--way", "rules"),
    ("--way", "plain", "--shard", "1/7"),
    ("--shard", "1/101"),
    ("--way", "plain"),
    ("--shard", "1/7"),
    (),
)
PATIENCE_SECONDS = {"burst_hangs": 2}


def all_mutants() -> list[str]:
    sources = "".join(path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.c")))
    single = dict.fromkeys(re.findall(r'\bis\("(\w+)"\)', sources))
    families = dict.fromkeys(re.findall(r'\bis_for(?:_code)?\(\s*"(\w+)"', sources))
    return [*single, *(f"{name}:{each}" for name in families for each in FAMILIES[name].split())]


@dataclass(frozen=True)
class Suite:
    program: Path
    shim: Path

    def run(self, mutant: str, *options: str) -> subprocess.CompletedProcess[str]:
        name, _, argument = mutant.partition(":")
        if argument in nnapi_operations():
            mutant = f"{name}:{nnapi_operations().index(argument)}"
        settings = {"LD_PRELOAD": str(self.shim), "MUTANT": mutant, "NNAPID_ADDRESS": "embedded"}
        return subprocess.run(
            [self.program, *options],
            env=os.environ | settings,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )

    def killer(self, mutant: str) -> str | None:
        """The first test that fails, with its cause."""
        limit = f"--timeout={PATIENCE_SECONDS.get(mutant, 60)}"
        for stage in STAGES:
            tap = self.run(mutant, "--stop-on-failure", limit, *stage).stdout
            if failure := re.search(r"^not ok \d+ - (.*)\n# (.*)", tap, re.MULTILINE):
                return f"{failure[1]}, {failure[2]}"
        return None

    def flaws_without_a_fault(self, shard: str) -> list[str]:
        """Only if every test runs and passes is a mutant's failure the mutant's own."""
        done = self.run("", "--shard", shard)
        flaws = re.findall(r"^not ok.*\n.*|^ok .* # SKIP.*", done.stdout, re.MULTILINE)
        return flaws or ([done.stderr or done.stdout[-500:]] if done.returncode else [])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="nnapi-tests")
    parser.add_argument("shim", type=Path)
    parser.add_argument("record", type=Path, help="where to write what killed each mutant")
    parser.add_argument("--only", default="", metavar="REGEX", help="only these mutants")
    options = parser.parse_args()
    suite = Suite(options.program.resolve(), options.shim.resolve())
    mutants = [mutant for mutant in all_mutants() if re.search(options.only, mutant)]
    if not mutants:
        sys.exit(f"no mutant matches {options.only}")
    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        shards = pool.map(suite.flaws_without_a_fault, (f"{i + 1}/{cores}" for i in range(cores)))
        if flaws := [flaw for shard in shards for flaw in shard]:
            sys.exit("\n".join(["The unaltered library does not pass every test:", *flaws[:10]]))
        killers = dict(zip(mutants, pool.map(suite.killer, mutants), strict=True))
    options.record.write_text(json.dumps(killers, indent=1), "utf-8")
    survivors = [mutant for mutant, killer in killers.items() if killer is None]
    for mutant in survivors:
        print(f"survived: {mutant}")
    print(f"{len(mutants)} mutants, {len(survivors)} survived; {options.record} names each killer")
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main())
