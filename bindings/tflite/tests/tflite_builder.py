"""Writes small .tflite files. A tensor carries its value: an input's, or the one expected of it."""

import io
import re
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import flatbuffers
import numpy as np

SCHEMA = (Path(__file__).parents[1] / "schema.h").read_text()
BUILTINS = re.findall(r"X\((\w+)\)", SCHEMA[: SCHEMA.index("TFL_TENSOR_TYPES")])
TYPES = re.findall(r"X\((\w+)\)", SCHEMA[SCHEMA.index("TFL_TENSOR_TYPES") :])

SAME, VALID = 0, 1
NONE, RELU, RELU1, RELU6, TANH = range(5)


def as_array(value):
    """Python's numbers become 32 bits wide; NumPy's floats too, as answers are worked in 64."""
    array = np.asarray(value)
    if array.dtype == np.float64:
        return array.astype(np.float32)
    is_python = not isinstance(value, np.ndarray | np.generic)
    return array.astype(np.int32) if is_python and array.dtype == np.int64 else array


@dataclass(eq=False)
class Tensor:
    value: np.ndarray
    role: str = "constant"  # Or "input", "result" or "state".
    scale: object = None
    zero: object = 0
    axis: int = 0
    name: str | None = None
    stored: tuple | None = None  # The type's name and the bytes, where they are not NumPy's.
    fields: dict = field(default_factory=dict)  # Further fields of its table.

    def __post_init__(self):
        self.value = as_array(self.value)

    @property
    def real(self):
        if self.scale is None:
            return self.value.astype(float)
        shape = [-1 if axis == self.axis else 1 for axis in range(self.value.ndim)]
        return (self.value - np.reshape(self.zero, shape) * 1.0) * np.reshape(self.scale, shape)

    def like(self, stored_values):
        return Tensor(stored_values, scale=self.scale, zero=self.zero)


def as_tensor(value, role):
    return replace(value, role=role) if isinstance(value, Tensor) else Tensor(value, role)


def given(value, **details):
    return replace(as_tensor(value, "input"), **details)


def state(value):
    return as_tensor(value, "state")


def unshaped(value):
    """A result of which the file knows only the rank."""
    rank = as_array(value).ndim
    return Tensor(value, fields={0: np.ones(rank, np.int32), 7: np.full(rank, -1, np.int32)})


def quantized(real, dtype, axis=None, symmetric=False, scale=None):
    """The tensor nearest to `real`, with a scale that spans it unless one is given."""
    real, limits, zero = np.asarray(real, float), np.iinfo(dtype), 0
    if scale is None and (symmetric or axis is not None or dtype == np.int16):
        others = tuple(each for each in range(real.ndim) if each != axis)
        scale = np.abs(real).max(others) / limits.max
    elif scale is None:
        lowest = min(real.min(), 0)
        scale = (max(real.max(), 0) - lowest) / (limits.max - limits.min)
        zero = round(limits.min - lowest / scale)
    scale = np.float32(scale)
    steps = np.reshape(scale, [-1 if each == (axis or 0) else 1 for each in range(real.ndim)])
    stored = np.clip(np.round(real / steps) + zero, limits.min, limits.max).astype(dtype)
    return Tensor(stored, scale=scale, zero=zero, axis=axis or 0)


@dataclass
class Operator:
    name: str
    inputs: list
    outputs: list
    options: tuple | bytes
    fields: dict

    def table(self, graph, codes):
        table = {
            0: codes.index(self.name),
            1: graph.indexes(self.inputs),
            2: graph.indexes(self.outputs),
        }
        if isinstance(self.options, bytes):
            table[5] = self.options
        elif self.options:
            table[4] = dict(enumerate(self.options))
        return table | self.fields


class Graph:
    def __init__(self, *inputs):
        self.inputs, self.outputs, self.operators, self.tensors = list(inputs), [], [], []

    def add(self, name, inputs, results, options=(), fields=None):
        """`results` is one expected value or a tuple of them, and so is what this gives.
        `options` are the fields of the operator's table of options, in order."""
        inputs = [x if x is None or isinstance(x, Tensor) else Tensor(x) for x in inputs]
        for x in inputs:
            if x and x.role == "input" and x not in self.inputs:
                self.inputs.append(x)
        is_many = isinstance(results, tuple)
        outputs = [as_tensor(y, "result") for y in (results if is_many else [results])]
        self.operators.append(Operator(name, inputs, outputs, options, fields or {}))
        self.outputs = outputs or self.outputs
        return outputs if is_many else outputs[0]

    def giving(self, *outputs):
        self.outputs = list(outputs)
        return self

    def indexes(self, tensors):
        for tensor in tensors:
            if tensor and tensor not in self.tensors:
                self.tensors.append(tensor)
        return np.array([self.tensors.index(x) if x else -1 for x in tensors], np.int32)

    def table(self, codes, buffers):
        operators = [operator.table(self, codes) for operator in self.operators]
        inputs, outputs = self.indexes(self.inputs), self.indexes(self.outputs)
        tensors = [tensor_table(x, index, buffers) for index, x in enumerate(self.tensors)]
        return {0: tensors, 1: inputs, 2: outputs, 3: operators}


def tensor_table(tensor, index, buffers):
    type_name, data = tensor.stored or (tensor.value.dtype.name.upper(), tensor.value.tobytes())
    table = {0: np.array(tensor.value.shape, np.int32), 1: TYPES.index(type_name), 8: True}
    table |= {3: tensor.name or f"tensor{index}", 5: tensor.role == "state"}
    if tensor.role == "constant":
        table[2] = len(buffers)
        buffers.append({0: data})
    if tensor.scale is not None:
        scales = np.ravel(tensor.scale).astype(np.float32)
        table[4] = {2: scales, 3: np.full(scales.size, tensor.zero, np.int64), 6: tensor.axis}
    return table | tensor.fields


def code_table(name):
    if name not in BUILTINS:
        return {0: BUILTINS.index("CUSTOM"), 1: name, 3: BUILTINS.index("CUSTOM")}
    return {0: min(BUILTINS.index(name), 127), 3: BUILTINS.index(name)}


def model_table(*graphs):
    codes = list(dict.fromkeys(operator.name for graph in graphs for operator in graph.operators))
    buffers = [{}]
    subgraphs = [graph.table(codes, buffers) for graph in graphs]
    return {0: 3, 1: [code_table(name) for name in codes], 2: subgraphs, 4: buffers}


def _write(builder, value):
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, bytes):
        builder.Prep(16, len(value))
        return builder.CreateByteVector(value)
    if isinstance(value, np.ndarray):
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_write(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    numbers = {slot: x for slot, x in value.items() if isinstance(x, int | float | np.int64)}
    children = {slot: _write(builder, x) for slot, x in value.items() if slot not in numbers}
    builder.StartObject(max(value, default=0) + 1)
    for slot, offset in children.items():
        builder.PrependUOffsetTRelativeSlot(slot, offset, 0)
    # A small 32-bit number also reads rightly as the byte that the schema may have there.
    writers = {float: builder.PrependFloat32Slot, np.int64: builder.PrependInt64Slot}
    for slot, number in numbers.items():
        writers.get(type(number), builder.PrependInt32Slot)(slot, number, None)
    return builder.EndObject()


def serialize(model, identifier=b"TFL3"):
    """Tables are dictionaries from field numbers to values."""
    builder = flatbuffers.Builder()
    builder.Finish(_write(builder, model), identifier)
    return bytes(builder.Output())


def with_metadata(model, metadata, files, method=zipfile.ZIP_STORED):
    """As the metadata writer does it: a buffer in the model, and a zip archive appended."""
    entries = [{0: "min_runtime_version", 1: 0}, {0: "TFLITE_METADATA", 1: len(model[4])}]
    buffers = [*model[4], {0: serialize(metadata, b"M001")}]
    file = io.BytesIO(serialize(model | {4: buffers, 6: entries}))
    with zipfile.ZipFile(file, "a", method) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return file.getvalue()


def one_operator(name, inputs, results, options=(), fields=None):
    graph = Graph()
    graph.add(name, inputs, results, options, fields)
    return graph
