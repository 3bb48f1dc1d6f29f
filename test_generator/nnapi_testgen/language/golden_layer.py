"""Lets a spec take its weights, inputs and answers from a golden file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..golden import Shape, read_golden
from .recording import current


class GoldenFile:
    """`weights`, `inputs` and `outputs` are lists of arrays in the shapes asked for."""

    def __init__(
        self,
        path: str | Path,
        *,
        inputs: Sequence[Shape],
        outputs: Sequence[Shape],
        weights: Sequence[Shape] = (),
        gradients: Sequence[Shape] | None = None,
        precision: str = "float32",
    ) -> None:
        layer = read_golden(
            current.get().path.parent / path, precision, weights, inputs, outputs, gradients
        )
        self.weights, self.inputs, self.outputs = layer.weights, layer.inputs, layer.outputs
