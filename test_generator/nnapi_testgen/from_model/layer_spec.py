"""Writes what `nnapi record` saw as a spec, and an archive of the values that the spec reads."""

from __future__ import annotations

import io
import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from ..cases import FLOAT32_TOLERANCE, INTEGER_TOLERANCE
from ..errors import GeneratorError
from ..operand_types import Array, OperandType, canonical_type_name

Json = dict[str, Any]

_LITERALS = {"INT32": int, "BOOL": bool, "FLOAT32": float}
# Their rounding errors grow with the terms that they add up, however small the total is.
_SUMS = re.compile(
    "CONV|FULLY_CONNECTED|MATMUL|ATTENTION|MEAN|SUM|AVERAGE|NORM|RESIZE_BILINEAR|LSTM|RNN|GRU|SVDF"
    "|^IF$|^WHILE$"
)


class LayerSpec:
    MARK = "# Written by nnapi-testgen from-model."

    def __init__(self, recording: Path, name: str) -> None:
        self._recording, self._name = recording, name
        self._arrays: dict[str, Array] = {}
        self._lines: list[str] = []
        self._model_count = 0
        self.count = 0
        self.left_out: list[str] = []
        graph = json.loads((recording / "layers.json").read_bytes())
        digits = len(str(len(graph["operations"]) - 1))
        for number, layer in enumerate(graph["operations"]):
            self._add_layer(f"{number:0{digits}}_{layer['operation'].lower()}", layer, graph)
        if not self.count:
            raise GeneratorError("the model has no layer to test")

    def text(self) -> str:
        opening = [
            f"{self.MARK} The answers are those of nnapid's reference device.",
            "from pathlib import Path",
            "",
            f"values = np.load(Path(__file__).with_name({self._name + '.npz'!r}))",
        ]
        return "\n".join([*opening, *self._lines, ""])

    def values(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, **self._arrays)  # type: ignore[arg-type]
        return archive.getvalue()

    def _add_layer(self, label: str, layer: Json, graph: Json) -> None:
        inputs, outputs = (
            {index: graph["operands"][index] for index in layer[side]}
            for side in ("inputs", "outputs")
        )
        given = [each for each in inputs.values() if "file" in each]
        if not all(self._read(each).size for each in given):
            self.left_out.append(f"layer {label} is left out: NNAPI cannot pass its empty input")
            return
        # NNAPI has no input of rank 0. A layer that only prepares weights needs some input.
        tensors = [index for index, each in inputs.items() if "file" in each and each["shape"]]
        fed = [index for index in tensors if not inputs[index]["constant"]] or tensors[:1]
        self._lines.append("")
        names = {
            index: self._declare("Input", f"t{index}", operand)
            if index in fed
            else self._constant(f"t{index}", operand)
            for index, operand in inputs.items()
        }
        for position, (index, operand) in enumerate(outputs.items()):
            is_scratch = layer["operation"] == "LSTM" and position == 0
            kind = "IgnoredOutput" if is_scratch else "Output"
            names[index] = self._declare(kind, f"t{index}", operand)
        self._lines.append(f"model = Model({label!r})" + ".AllowExtensions()" * layer["extended"])
        self._lines.append(_call("model", layer, names))
        feed = ", ".join(
            f"t{index}: {self._stored(graph['operands'][index])}" for index in (*fed, *outputs)
        )
        tolerance = self._tolerance(layer, [*(inputs[index] for index in fed), *outputs.values()])
        self._lines.append(f"Example({{{feed}}}).DisableLifeTimeVariation(){tolerance}")
        self.count += 1

    def _tolerance(self, layer: Json, activations: list[Json]) -> str:
        result = activations[-1]
        if result["scale"] and "mobilenet" in self._name:  # Which Android would allow more.
            return f".WithTolerance({INTEGER_TOLERANCE.absolute})"
        if result["type"] != "TENSOR_FLOAT32" or not _SUMS.search(layer["operation"]):
            return ""
        reals = [self._read(each) for each in activations if each["type"] == "TENSOR_FLOAT32"]
        largest = max(float(np.abs(each).max(where=np.isfinite(each), initial=1)) for each in reals)
        absolute = FLOAT32_TOLERANCE.absolute * largest
        return f".WithTolerance({absolute:.3g}, {FLOAT32_TOLERANCE.relative:.3g})"

    def _read(self, operand: Json) -> Array:
        key = Path(operand["file"]).stem
        if key not in self._arrays:
            element = OperandType(canonical_type_name(operand["type"])).element
            self._arrays[key] = np.fromfile(self._recording / operand["file"], element)
        return self._arrays[key]

    def _stored(self, operand: Json) -> str:
        self._read(operand)
        return f"values[{Path(operand['file']).stem!r}]"

    def _kept(self, numbers: list[Any], element: str) -> str:
        key = f"channels_{len(self._arrays)}"
        self._arrays[key] = np.array(numbers, element)
        return f"values[{key!r}]"

    def _declare(self, kind: str, name: str, operand: Json, *value: str) -> str:
        parts = [repr(operand["type"]), str(operand["shape"])]
        if "scales" in operand:
            channels = [str(operand["axis"]), self._kept(operand["scales"], "<f4")]
            if any(operand["zero_points"]):
                channels.append(self._kept(operand["zero_points"], "<i4"))
            parts += ["0", "0", f"PerChannelQuantParams({', '.join(channels)})"]
        elif operand["scale"] or operand["zero_point"]:
            parts += [repr(operand["scale"]), str(operand["zero_point"])]
        arguments = [repr(name), f"({', '.join(parts)})", *value]
        self._lines.append(f"{name} = {kind}({', '.join(arguments)})")
        return name

    def _constant(self, name: str, operand: Json) -> str:
        if "model" in operand:
            return self._referenced(operand["model"])
        if "file" not in operand:
            return self._declare("Parameter", name, operand, "None")
        if operand["type"] in _LITERALS and np.isfinite(value := self._read(operand)[0]):
            return repr(_LITERALS[operand["type"]](value))
        return self._declare("Parameter", name, operand, self._stored(operand))

    def _referenced(self, graph: Json) -> str:
        """A model of IF or WHILE, whole."""
        self._model_count += 1
        model = f"referenced{self._model_count}"
        used = [*graph["inputs"], *graph["outputs"]]
        used += [
            index for each in graph["operations"] for index in each["inputs"] + each["outputs"]
        ]
        kinds = dict.fromkeys(graph["inputs"], "Input") | dict.fromkeys(graph["outputs"], "Output")
        names = {}
        for index in dict.fromkeys(used):
            name, operand = f"{model}_t{index}", graph["operands"][index]
            if operand["constant"] or "model" in operand:
                names[index] = self._constant(name, operand)
            else:
                names[index] = self._declare(kinds.get(index, "Internal"), name, operand)
        self._lines.append(f"{model} = Model().AllowExtensions()")
        for side in ("inputs", "outputs"):
            listed = ", ".join(names[index] for index in graph[side])
            self._lines.append(f"{model}.Identify{side.title()}({listed})")
        self._lines += [_call(model, each, names) for each in graph["operations"]]
        return model


def _call(model: str, layer: Json, names: dict[int, str]) -> str:
    inputs, outputs = (
        ", ".join(names[index] for index in layer[side]) for side in ("inputs", "outputs")
    )
    return f"{model}.Operation({layer['operation']!r}, {inputs}).To({outputs})"
