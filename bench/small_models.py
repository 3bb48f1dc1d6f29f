"""Writes models such as always-on sound and sensor programs use, with seeded random weights."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.append(str(Path(__file__).parents[1] / "bindings/tflite/tests"))
import tflite_builder as tfl

RANDOM = np.random.default_rng(0)
# LiteRT wants each table of options to state its type.
OPTION_TYPES = {
    "CONV_2D": 1,
    "SVDF": 6,
    "FULLY_CONNECTED": 8,
    "SOFTMAX": 9,
    "ADD": 11,
    "L2_NORMALIZATION": 12,
    "MUL": 21,
    "LEAKY_RELU": 75,
}


def signal(dtype: type, *shape: int) -> Any:
    return tfl.quantized(RANDOM.normal(size=shape), dtype)


def weights(dtype: type, *shape: int) -> Any:
    real = RANDOM.normal(size=shape) / np.sqrt(np.prod(shape[1:]))
    return tfl.quantized(real, dtype, symmetric=True)


def bias(x: Any, factors: Any, count: int) -> Any:
    dtype = np.int64 if x.value.dtype == np.int16 and factors.value.dtype == np.int8 else np.int32
    return tfl.quantized(RANDOM.normal(size=count) / 8, dtype, scale=x.scale * factors.scale)


def add(graph: Any, name: str, inputs: list[Any], result: Any, *options: object) -> Any:
    return graph.add(name, inputs, result, options, {3: OPTION_TYPES[name]} if options else {})


def dense(graph: Any, x: Any, units: int) -> Any:
    matrix = weights(np.int8, units, x.value.shape[-1])
    result = signal(x.value.dtype.type, 1, units)
    return add(graph, "FULLY_CONNECTED", [x, matrix, bias(x, matrix, units)], result, tfl.RELU)


def dense_stack(graph: Any, dtype: type, *widths: int) -> Any:
    x = tfl.given(signal(dtype, 1, widths[0]))
    for units in widths[1:]:
        x = dense(graph, x, units)
    return x


def svdf(graph: Any, x: Any, units: int, memory: int) -> Any:
    past = tfl.state(tfl.quantized(np.zeros((1, units * memory)), np.int16, scale=2**-12))
    times = weights(np.int16, units, memory)
    inputs = [x, weights(np.int8, units, x.value.shape[-1]), times, bias(past, times, units), past]
    return add(graph, "SVDF", inputs, signal(np.int8, 1, units), 1, tfl.RELU)


def keyword_spotter(graph: Any) -> None:
    x = tfl.given(signal(np.int8, 1, 96))
    for _ in range(4):
        x = dense(graph, svdf(graph, x, 64, 8), 16)
    for _ in range(3):
        x = svdf(graph, x, 32, 32)
    chances = tfl.Tensor(np.zeros((1, 2), np.int8), scale=1 / 256, zero=-128)
    add(graph, "SOFTMAX", [dense(graph, x, 2)], chances, 1.0)


def leaky_relu(graph: Any, x: Any) -> Any:
    return add(graph, "LEAKY_RELU", [x], signal(x.value.dtype.type, *x.value.shape), 0.3)


def residual_units(graph: Any) -> None:
    """As in a neural audio codec, with 16-bit signals."""
    x = tfl.given(signal(np.int16, 1, 1, 40, 32))
    for _ in range(3):
        y = x
        for taps in (3, 1):
            y, kernel = leaky_relu(graph, y), weights(np.int8, 32, 1, taps, 32)
            result = signal(np.int16, 1, 1, 40, 32)
            y = add(graph, "CONV_2D", [y, kernel, bias(y, kernel, 32)], result, tfl.SAME, 1, 1)
        x = add(graph, "ADD", [x, y], signal(np.int16, 1, 1, 40, 32), tfl.NONE, 0)


def gate(graph: Any) -> None:
    """A gated activation in 16 bits, at the scales that LiteRT asks for."""
    x = tfl.given(tfl.quantized(RANDOM.normal(size=(1, 512)), np.int16, scale=2**-12))
    unit = tfl.Tensor(x.value, scale=2**-15)
    factors = [add(graph, name, [x], unit) for name in ("LOGISTIC", "TANH")]
    add(graph, "MUL", factors, unit, tfl.NONE)


def nearest_classes(graph: Any) -> None:
    unit = tfl.Tensor(np.zeros((1, 64), np.int8), scale=1 / 128)
    x = add(graph, "L2_NORMALIZATION", [dense_stack(graph, np.int8, 128, 64)], unit, tfl.NONE)
    scores = dense(graph, x, 521)
    best = scores.like(scores.value[:, :5]), np.zeros((1, 5), np.int32)
    graph.add("TOPK_V2", [scores, 5], best)


MODELS: dict[str, Callable[[Any], object]] = {
    "dense_tiny_i8": lambda graph: dense_stack(graph, np.int8, 1, 16, 16, 1),
    "dense_stack_i8": lambda graph: dense_stack(graph, np.int8, 640, *[128] * 8, 640),
    "dense_narrow_i8": lambda graph: dense_stack(graph, np.int8, 33, *[20] * 12, 4),
    "dense_wide_i8": lambda graph: dense_stack(graph, np.int8, 1024, 1024, 512, 256, 12),
    "dense_stack_16x8": lambda graph: dense_stack(graph, np.int16, 257, 128, 128, 257),
    "leaky_relu_i8": lambda graph: leaky_relu(graph, tfl.given(signal(np.int8, 1, 1, 40, 32))),
    "leaky_relu_i16": lambda graph: leaky_relu(graph, tfl.given(signal(np.int16, 1, 1, 40, 32))),
    "svdf_i8": keyword_spotter,
    "residual_16x8": residual_units,
    "gate_i16": gate,
    "nearest_i8": nearest_classes,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, build in MODELS.items():
        graph = tfl.Graph()
        build(graph)
        (folder / name).mkdir(parents=True, exist_ok=True)
        (folder / name / "model.tflite").write_bytes(tfl.serialize(tfl.model_table(graph)))
        np.save(folder / name / "input_0.npy", graph.inputs[0].value)
    manifest = {"models": {name: {"set": "bench"} for name in MODELS}}
    (folder / "manifest.json").write_text(json.dumps(manifest))


if __name__ == "__main__":
    main()
