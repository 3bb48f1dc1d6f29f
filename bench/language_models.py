"""Compares nnapid's rates on language models with those of each file's own runtime, as Markdown."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).parent
PROMPT, STEPS = 128, 64
# Two sentences about a night train, in SmolLM2's vocabulary. The prompt repeats them.
TOKENS = (
    504, 3163, 4445, 2049, 260, 2240, 418, 3772, 284, 30324, 6351, 618, 260, 8718, 30,
    533, 260, 1596, 28199, 354, 1573, 9191, 16201, 436, 9728, 288, 253, 2222, 638, 253,
    35436, 8211, 655, 28, 1701, 357, 7313, 2890, 281, 4018, 28, 284, 638, 650, 19756,
    761, 14168, 338, 1732, 351, 827, 5479, 282, 4718, 30,
)  # fmt: skip
MEGABYTE = 1 << 20
# Long enough for the threads of whoever ran last to stop spinning.
PAUSE_SECONDS = 0.1

Chat = dict[str, Any]


def ask(worker: subprocess.Popen[str], request: dict[str, Any]) -> Chat:
    assert worker.stdin and worker.stdout
    time.sleep(PAUSE_SECONDS)
    print(json.dumps(request), file=worker.stdin, flush=True)
    line = worker.stdout.readline()
    if not line:
        sys.exit(f"{worker.args!r} failed")
    chat: Chat = json.loads(line)
    return chat


def take_turns(
    model: Path, threads: int, tokens: list[int], rounds: int
) -> tuple[list[Chat], list[Chat]]:
    """Our chats and the peer's, after one each to warm up. Both are fed the peer's tokens."""
    with ExitStack() as stack:
        ours, peer = (
            stack.enter_context(
                subprocess.Popen(
                    [program, HERE / script, model, str(threads)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for program, script in (("node", "chat_worker.js"), (sys.executable, "chat_peers.py"))
        )
        request: dict[str, Any] = {"prompt": tokens[:-1], "fed": tokens[-1:], "steps": STEPS}
        request["fed"] += [best[0] for best in ask(peer, request)["best"][:-1]]
        ask(ours, request)
        pairs = [(ask(ours, request), ask(peer, request)) for _ in range(rounds)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def rates(chats: list[Chat]) -> tuple[float, float]:
    """Tokens a second, in the prompt and in decoding."""
    return (
        1e3 * PROMPT / median(chat["prompt_ms"] for chat in chats),
        1e3 / median(ms for chat in chats for ms in chat["step_ms"]),
    )


def bandwidth_share(model: Path, threads: int, peer: Chat, rate: float, meter: Path) -> str:
    """A step reads the model's files, and the part of the cache that is filled."""
    step_bytes = sum(file.stat().st_size for file in model.parent.glob(f"{model.name}*"))
    step_bytes += peer["position_bytes"] * (PROMPT + STEPS // 2)
    bandwidth = float(subprocess.check_output([meter, str(step_bytes), str(threads)]))
    return f"{step_bytes * rate / 1e9 / bandwidth:.0%} of {bandwidth:.0f} GB/s"


def compare(
    model: Path, threads: int, tokens: list[int], arguments: argparse.Namespace
) -> list[str]:
    ours, theirs = take_turns(model, threads, tokens, arguments.rounds)
    cells = []
    for own, peer in zip(rates(ours), rates(theirs), strict=True):
        cells += [f"{own:,.0f}", f"{peer:,.0f}", f"{own / peer:.2f}"]
    picks = list(zip(ours[-1]["best"], theirs[-1]["best"], strict=True))
    same = sum(own[0] == five[0] for own, five in picks)
    near = sum(own[0] in five for own, five in picks)
    return [
        *cells,
        bandwidth_share(model, threads, theirs[-1], rates(ours)[1], arguments.meter),
        *(f"{chats[-1]['peak'] / MEGABYTE:,.0f}" for chats in (ours, theirs)),
        f"{same}, {near}",
    ]


def llama_rates(model: Path, threads: int, arguments: argparse.Namespace) -> list[str]:
    def rate(prompt: int, steps: int, depth: int) -> str:
        options = {
            "-m": model,
            "-t": threads,
            "-r": arguments.rounds,
            "-p": prompt,
            "-n": steps,
            "-d": depth,
            "-o": "json",
        }
        words = [str(word) for option in options.items() for word in option]
        (result,) = json.loads(
            subprocess.check_output([arguments.llama_bench, *words], stderr=subprocess.DEVNULL)
        )
        return f"{median(result['samples_ts']):,.0f}"

    return ["", rate(PROMPT, 0, 0), "", "", rate(0, STEPS, PROMPT), *[""] * 5]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "models", nargs="+", type=Path, help=".onnx, .tflite, or .gguf for llama.cpp alone"
    )
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--llama-bench", default="llama-bench")
    parser.add_argument("--meter", type=Path, default=HERE.parent / "build/bench/bandwidth")
    arguments = parser.parse_args()
    tokens = list(islice(cycle(TOKENS), PROMPT + 1))
    print(
        "| Model | Threads | Prompt, tokens/s | peer's | ratio "
        "| Decoding, tokens/s | peer's | ratio "
        "| of bandwidth | Peak MiB | peer's | Same best, among five |"
    )
    print("|---|" + "--:|" * 11)
    for model in arguments.models:
        for threads in arguments.threads:
            cells = (
                llama_rates(model, threads, arguments)
                if model.suffix == ".gguf"
                else compare(model, threads, tokens, arguments)
            )
            print(f"| {model.name} | {threads} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
