"""Runs graphs through libneuralnetworks.so: nnapid's, or one that has only NNAPI."""

import ctypes
import json
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import POINTER, byref, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_void_p
from typing import Any

import numpy as np

from ..answers.graph import Graph
from ..answers.operands import Array, Operand
from ..errors import GeneratorError, unknown
from ..targets.signatures import TABLE
from .builder import Settings

TUNED, REFERENCE = "nnapid-cpu", "nnapi-reference"
_PREFER_LOW_POWER = 0
_GUARD_BYTES, _GUARD = 64, 0xA5
_BAD_DATA = 4
# A function that each feature level added.
_LEVEL_MARKS = {
    1: "Model_create",
    2: "Model_relaxComputationFloat32toFloat16",
    3: "Model_getSupportedOperationsForDevices",
    4: "Execution_setLoopTimeout",
}


class CallFailed(Exception):
    """The library refused a valid graph, or wrote outside an output."""


class Unsupported(Exception):
    """The library has said that it does not run the graph."""


class _OperandType(ctypes.Structure):
    _fields_ = (
        ("type", c_int32),
        ("rank", c_uint32),
        ("dimensions", POINTER(c_uint32)),
        ("scale", c_float),
        ("zero_point", c_int32),
    )


class _Channels(ctypes.Structure):
    _fields_ = (("axis", c_uint32), ("count", c_uint32), ("scales", POINTER(c_float)))


def _counted(items: Sequence[Any], element: Any = c_uint32) -> tuple[int, Any]:
    return len(items), (element * len(items))(*items)


def _buffer(array: Array) -> tuple[c_void_p, c_size_t]:
    return c_void_p(array.ctypes.data if array.size else None), c_size_t(array.nbytes)


def _full_name(name: str) -> str:
    return name if name.startswith("nnapid") else "ANeuralNetworks" + name


class Library:
    """`is_nnapid` if it has both of nnapid's devices to compare, and no one device is wanted."""

    def __init__(self, path: str, device: str | None = None) -> None:
        try:
            self._library = ctypes.CDLL(path)
            self.level = self._feature_level()
            self._devices = dict(self._list_devices() if self.level >= 3 else ())
            self.is_nnapid = (
                not device
                and self._has("nnapid_capabilities")
                and {TUNED, REFERENCE} <= self._devices.keys()
            )
            self.capabilities = (
                self._report("nnapid_capabilities")
                if self.is_nnapid
                else json.loads(TABLE.read_bytes())
            )
            if device and device not in self._devices:
                raise CallFailed(unknown("device", device, self._devices))
        except (OSError, AttributeError, CallFailed) as error:
            raise GeneratorError(f"cannot use {path} as an NNAPI library: {error}") from None
        self.device = device

    def _has(self, name: str) -> bool:
        return hasattr(self._library, _full_name(name))

    def _feature_level(self) -> int:
        if not self._has(_LEVEL_MARKS[1]):
            raise CallFailed(f"it lacks {_full_name(_LEVEL_MARKS[1])}")
        if not self._has("_getRuntimeFeatureLevel"):
            return max(level for level, mark in _LEVEL_MARKS.items() if self._has(mark))
        self._library.ANeuralNetworks_getRuntimeFeatureLevel.restype = ctypes.c_int64
        code = int(self._library.ANeuralNetworks_getRuntimeFeatureLevel())
        return code - 1_000_000 if code > 1_000_000 else code - 26  # The first five are Android's.

    def _call(self, name: str, *arguments: Any) -> None:
        code = getattr(self._library, _full_name(name))(*arguments)
        if code == _BAD_DATA and name == "Model_addOperation" and self.level < 3:
            raise Unsupported  # It has no other way to say so.
        if code and self._has("nnapid_last_error"):
            self._library.nnapid_last_error.restype = c_char_p
            raise CallFailed(f"{_full_name(name)}: {self._library.nnapid_last_error().decode()}")
        if code:
            raise CallFailed(f"{_full_name(name)} returned {code}")

    def _report(self, name: str, *arguments: Any) -> Any:
        text = c_char_p()
        self._call(name, *arguments, byref(text))
        report = json.loads(text.value or b"")
        ctypes.CDLL(None).free(text)
        return report

    def _list_devices(self) -> list[tuple[str, c_void_p]]:
        count, name, found = c_uint32(), c_char_p(), []
        self._call("_getDeviceCount", byref(count))
        for index in range(count.value):
            device = c_void_p()
            self._call("_getDevice", index, byref(device))
            self._call("Device_getName", device, byref(name))
            found.append(((name.value or b"").decode(), device))
        return found

    def _create(self, scope: ExitStack, function: str, *arguments: Any) -> c_void_p:
        handle = c_void_p()
        self._call(function, *arguments, byref(handle))
        kind = function.partition("_")[0]
        scope.callback(getattr(self._library, f"ANeuralNetworks{kind}_free"), handle)
        return handle

    def _add_operand(self, model: c_void_p, index: int, operand: Operand, hidden: bool) -> None:
        encoding = operand.encoding
        code = self.capabilities["types"][encoding.type]["code"]
        shape = _counted([0 if hidden else size for size in operand.shape])
        quantization = (encoding.scale, encoding.zero_point) if encoding.axis is None else ()
        self._call("Model_addOperand", model, byref(_OperandType(code, *shape, *quantization)))
        if encoding.axis is not None:
            channels = _Channels(encoding.axis, *_counted(encoding.scale, c_float))
            arguments = model, index, byref(channels)
            if self.is_nnapid:
                _, zero_points = _counted(encoding.zero_point, c_int32)
                self._call("nnapid_model_set_channel_quantization", *arguments, zero_points)
            else:
                self._call("Model_setOperandSymmPerChannelQuantParams", *arguments)
        if operand.constant:
            self._call("Model_setOperandValue", model, index, *_buffer(operand.stored))

    def _describe(self, scope: ExitStack, graph: Graph, settings: Settings) -> c_void_p:
        model = self._create(scope, "Model_create")
        if settings.extended:
            self._call("nnapid_model_allow_extensions", model)
        indexes = {operand: index for index, operand in enumerate(graph.operands)}
        hidden = graph.temporaries if settings.hidden_shapes else []
        for operand, index in indexes.items():
            self._add_operand(model, index, operand, operand in hidden)

        def listed(inputs: list[Operand], outputs: list[Operand]) -> list[Any]:
            lists = ([indexes[operand] for operand in each] for each in (inputs, outputs))
            return [argument for each in lists for argument in _counted(each)]

        for step in graph.operations:
            code = self.capabilities["operations"][step.name]["code"]
            self._call("Model_addOperation", model, code, *listed(step.inputs, step.outputs))
        self._call("Model_identifyInputsAndOutputs", model, *listed(graph.inputs, graph.outputs))
        self._call("Model_finish", model)
        return model

    def _require_support(self, model: c_void_p, graph: Graph, device: str | None) -> None:
        if self.is_nnapid or not self._devices:
            return
        devices = [self._devices[device]] if device else list(self._devices.values())
        count, handles = _counted(devices, c_void_p)
        flags = (ctypes.c_bool * len(graph.operations))()
        self._call("Model_getSupportedOperationsForDevices", model, handles, count, flags)
        if not all(flags):
            raise Unsupported

    def _compile(
        self, scope: ExitStack, graph: Graph, settings: Settings, device: str | None
    ) -> c_void_p:
        model = self._describe(scope, graph, settings)
        self._require_support(model, graph, device)
        if device:
            devices = byref(self._devices[device])
            compilation = self._create(scope, "Compilation_createForDevices", model, devices, 1)
        else:
            compilation = self._create(scope, "Compilation_create", model)
        if self.is_nnapid:
            self._call("nnapid_compilation_set_threads", compilation, int(settings.one_thread))
        if settings.low_power:
            self._call("Compilation_setPreference", compilation, _PREFER_LOW_POWER)
        self._call("Compilation_finish", compilation)
        return compilation

    def _execute(self, compilation: c_void_p, graph: Graph, inputs: list[Array]) -> list[Array]:
        rooms = [
            np.full(output.stored.nbytes + 2 * _GUARD_BYTES, _GUARD, np.uint8)
            for output in graph.outputs
        ]
        outputs = [room[_GUARD_BYTES:-_GUARD_BYTES] for room in rooms]
        with ExitStack() as scope:
            execution = self._create(scope, "Execution_create", compilation)
            for function, arrays in (
                ("Execution_setInput", inputs),
                ("Execution_setOutput", outputs),
            ):
                for index, array in enumerate(arrays):
                    self._call(function, execution, index, None, *_buffer(array))
            if self._has("Execution_compute"):
                self._call("Execution_compute", execution)
            else:
                event = c_void_p()
                self._call("Execution_startCompute", execution, byref(event))
                scope.callback(self._library.ANeuralNetworksEvent_free, event)
                self._call("Event_wait", event)
        for index, room in enumerate(rooms):
            if (room[:_GUARD_BYTES] != _GUARD).any() or (room[-_GUARD_BYTES:] != _GUARD).any():
                raise CallFailed(f"bytes beside output {index} were overwritten")
        return [
            raw.view(output.stored.dtype).reshape(output.shape)
            for raw, output in zip(outputs, graph.outputs, strict=True)
        ]

    def run(
        self, graph: Graph, settings: Settings, device: str | None, feeds: Sequence[list[Array]]
    ) -> tuple[list[Array], Any]:
        """Executes one compilation on each list of inputs. Gives the last outputs and the plan."""
        try:
            with ExitStack() as scope:
                compilation = self._compile(scope, graph, settings, device)
                outputs = [self._execute(compilation, graph, inputs) for inputs in feeds]
                if not self.is_nnapid:
                    return outputs[-1], None
                return outputs[-1], self._report("nnapid_compilation_describe", compilation)
        except CallFailed as error:
            raise CallFailed(f"{device or 'the library'}: {error}") from None
