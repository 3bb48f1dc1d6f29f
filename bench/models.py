"""The models to time."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Model:
    name: str
    path: Path

    def inputs(self) -> list[NDArray[Any]]:
        """Those saved beside the model, or else seeded random ones."""
        if files := sorted(self.path.parent.glob("input_*.npy")):
            return [np.ascontiguousarray(np.load(file)) for file in files]
        from ai_edge_litert.interpreter import Interpreter

        random = np.random.default_rng(0)
        return [
            (
                random.random(details["shape"]) * (1 if details["dtype"] == np.float32 else 127)
            ).astype(details["dtype"])
            for details in Interpreter(model_path=str(self.path)).get_input_details()
        ]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "models", nargs="+", type=Path, help=".tflite files, or folders with a manifest.json"
    )
    parser.add_argument("--library", type=Path, default=Path("build/lib/libneuralnetworks.so"))
    parser.add_argument("--only", default="", help="models whose name contains this")


def chosen(arguments: argparse.Namespace) -> list[Model]:
    models = []
    for path in arguments.models:
        if path.is_dir():
            listed = json.loads((path / "manifest.json").read_text())["models"]
            names = [name for name, facts in listed.items() if facts["set"] == "bench"]
            models += [Model(name, path / name / "model.tflite") for name in names]
        else:
            models.append(Model(path.parent.name if path.stem == "model" else path.stem, path))
    return [model for model in models if arguments.only in model.name]
