"""The peers' side of language_models.py: MODEL THREADS.

Each line of input has a `prompt`, the tokens that are then `fed` one by one, and a count of
`steps`, for the rest of which the model is fed its own best token. The answer has the times, each
step's `best` tokens, the `peak` of memory and the cache's `position_bytes`.
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
from first_result import resident_bytes
from numpy.typing import NDArray

Logits = NDArray[np.float32]


class OnnxRuntime:
    def __init__(self, model: Path, threads: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        ports = [
            port for port in self.session.get_inputs() if port.name.startswith("past_key_values")
        ]
        self.outputs = [
            "logits",
            *(port.name.replace("past_key_values", "present") for port in ports),
        ]
        self.empty = {
            port.name: np.zeros((1, port.shape[1], 0, self.depth(port.shape[3], model)), np.float32)
            for port in ports
        }
        self.position_bytes = sum(
            4 * cache.shape[1] * cache.shape[3] for cache in self.empty.values()
        )
        self.caches = self.empty

    @staticmethod
    def depth(stated: int | str, model: Path) -> int:
        if isinstance(stated, int):
            return stated
        settings = json.loads(model.with_name("genai_config.json").read_text())
        return int(settings["model"]["decoder"]["head_size"])

    def run(self, tokens: list[int], start: int) -> Logits:
        feed = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, start + len(tokens)), np.int64),
        }
        logits, *caches = self.session.run(
            self.outputs, {**feed, **(self.caches if start else self.empty)}
        )
        self.caches = dict(zip(self.empty, caches, strict=True))
        return np.asarray(logits[0, -1])


class LiteRT:
    """Each cache has one buffer, as both input and output, so that LiteRT need not copy it."""

    def __init__(self, model: Path, threads: int) -> None:
        from ai_edge_litert.compiled_model import CompiledModel
        from ai_edge_litert.hardware_accelerator import HardwareAccelerator
        from ai_edge_litert.options import Options

        options = Options.create()
        options.hardware_accelerators = HardwareAccelerator.CPU
        options.cpu_options.num_threads = threads
        self.model = CompiledModel.from_file(str(model), options=options)
        self.signatures = self.model.get_signature_list()
        self.buffers: dict[tuple[str, str], Any] = {}
        self.shapes = {
            key: {
                name: port["shape"]
                for name, port in (
                    self.model.get_input_tensor_details(key)
                    | self.model.get_output_tensor_details(key)
                ).items()
            }
            for key in self.signatures
        }
        caches = [shape for name, shape in self.shapes["decode"].items() if "kv_cache" in name]
        self.position_bytes = sum(4 * int(np.prod(shape)) // max(shape) for shape in caches)

    def ports(self, key: str, side: str) -> dict[str, Any]:
        found = {}
        for name in self.signatures[key][f"{side}s"]:
            place = ("" if "kv_cache" in name else key, name)
            if place not in self.buffers:
                self.buffers[place] = getattr(self.model, f"create_{side}_buffer_by_name")(
                    key, name
                )
                if "kv_cache" in name:
                    self.buffers[place].write(np.zeros(self.shapes[key][name], np.float32))
            found[name] = self.buffers[place]
        return found

    def run(self, tokens: list[int], start: int) -> Logits:
        key = "decode" if start else f"prefill_{len(tokens)}"
        inputs, outputs = self.ports(key, "input"), self.ports(key, "output")
        positions = np.arange(start, start + len(tokens), dtype=np.int32)
        inputs["tokens"].write(np.array(tokens, np.int32))
        inputs["input_pos"].write(positions)
        if "mask" in inputs:
            is_seen = np.arange(self.shapes[key]["mask"][-1]) <= positions[:, None]
            inputs["mask"].write(np.where(is_seen, np.float32(0), np.float32(-np.inf)))
        self.model.run_by_name(key, inputs, outputs)
        if not start:
            return np.zeros(0, np.float32)
        return np.asarray(outputs["logits"].read(self.shapes[key]["logits"][-1], np.float32))


def chat(
    peer: OnnxRuntime | LiteRT, prompt: list[int], fed: list[int], steps: int
) -> dict[str, Any]:
    began = time.perf_counter()
    peer.run(prompt, 0)
    prompt_ms = 1e3 * (time.perf_counter() - began)
    step_ms: list[float] = []
    best: list[list[int]] = []
    for step in range(steps):
        token = fed[step] if step < len(fed) else best[-1][0]
        began = time.perf_counter()
        logits = peer.run([token], len(prompt) + step)
        step_ms.append(1e3 * (time.perf_counter() - began))
        five = np.argpartition(-logits, 5)[:5]
        best.append(five[np.argsort(-logits[five])].tolist())
    return {"prompt_ms": prompt_ms, "step_ms": step_ms, "best": best}


def main() -> None:
    model, threads = Path(sys.argv[1]), int(sys.argv[2])
    is_onnx = model.suffix == ".onnx"
    __import__("onnxruntime" if is_onnx else "ai_edge_litert.compiled_model")
    before = resident_bytes("VmRSS")
    peer = OnnxRuntime(model, threads) if is_onnx else LiteRT(model, threads)
    for line in sys.stdin:
        result = chat(peer, **json.loads(line))
        result |= {"peak": resident_bytes("VmHWM") - before, "position_bytes": peer.position_bytes}
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
