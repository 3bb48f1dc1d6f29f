"""nnapid and its peers behind one interface, each given a model file and its inputs."""

from __future__ import annotations

import ctypes
import json
import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Inputs = Sequence[NDArray[Any]]
Run = Callable[[], object]
Loader = Callable[[Path, Inputs, int], Run]


class _TfliteTensor(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("type", ctypes.c_byte * 24), ("bytes", c_size_t))


class Nnapid:
    """The library, embedded, through its C API."""

    def __init__(self, library: Path) -> None:
        os.environ["NNAPID_ADDRESS"] = "embedded"
        self.api = ctypes.CDLL(str(library))
        self.api.nnapid_last_error.restype = c_char_p
        self.api.nnapid_tflite_model.restype = c_void_p
        self.api.nnapid_tflite_output.restype = ctypes.POINTER(_TfliteTensor)
        self.api.nnapid_tflite_state.restype = ctypes.POINTER(_TfliteTensor)
        self.low_power = False

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self.api, name)(*arguments):
            raise RuntimeError(f"{name}: {self.api.nnapid_last_error().decode()}")

    def _create(self, name: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self._call(name, *arguments, byref(handle))
        return handle

    def load(self, model: Path, inputs: Inputs, threads: int) -> Run:
        tflite = self._create("nnapid_tflite_open", os.fsencode(model), None)
        graph = c_void_p(self.api.nnapid_tflite_model(tflite))
        self.compilation = compilation = self._create("ANeuralNetworksCompilation_create", graph)
        self._call("nnapid_compilation_set_threads", compilation, threads)
        if self.low_power:
            self._call("ANeuralNetworksCompilation_setPreference", compilation, 0)
        self._call("ANeuralNetworksCompilation_finish", compilation)
        outputs: list[NDArray[Any]] = []
        open_outputs = set()
        while tensor := self.api.nnapid_tflite_output(tflite, len(outputs)):
            if not tensor.contents.bytes:
                open_outputs.add(len(outputs))
            outputs.append(np.empty(tensor.contents.bytes or 1, np.uint8))
        # A recurrent layer's state goes in and out beside the file's own tensors.
        states: list[NDArray[Any]] = []
        while tensor := self.api.nnapid_tflite_state(tflite, len(states)):
            states.append(np.zeros(tensor.contents.bytes, np.uint8))
        inputs, outputs = [*inputs, *states], outputs + [state.copy() for state in states]
        self.api.nnapid_tflite_free(tflite)

        execution = self._create("ANeuralNetworksExecution_create", compilation)
        self._call("ANeuralNetworksExecution_setReusable", execution, True)
        for index, array in enumerate(inputs if model.suffix == ".onnx" else ()):
            sizes = (ctypes.c_uint32 * array.ndim)(*array.shape)
            self._call("nnapid_execution_set_input_shape", execution, index, array.ndim, sizes)
        for side, arrays in (("Input", inputs), ("Output", outputs)):
            for index, array in enumerate(arrays):
                buffer = c_void_p(array.ctypes.data), c_size_t(array.nbytes)
                self._call(f"ANeuralNetworksExecution_set{side}", execution, index, None, *buffer)
                if side == "Output" and index in open_outputs:
                    self._call("nnapid_execution_let_output_grow", execution, index)
        compute = self.api.ANeuralNetworksExecution_compute

        def run() -> object:
            if compute(execution):
                raise RuntimeError(self.api.nnapid_last_error().decode())
            return inputs, outputs

        return run

    def describe(self) -> dict[str, Any]:
        """The plan of the model that was loaded last."""
        text = self._create("nnapid_compilation_describe", self.compilation)
        description: dict[str, Any] = json.loads(ctypes.string_at(text))
        ctypes.CDLL(None).free(text)
        return description


def litert() -> Loader:
    """LiteRT with its default XNNPACK delegate."""
    from ai_edge_litert.interpreter import Interpreter

    def load(model: Path, inputs: Inputs, threads: int) -> Run:
        interpreter = Interpreter(model_path=str(model), num_threads=threads)
        interpreter.allocate_tensors()
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        run: Run = interpreter.invoke
        return run

    return load


def onnx_runtime() -> Loader:
    """ONNX Runtime's CPU provider, with all its graph optimizations."""
    import onnxruntime

    def load(model: Path, inputs: Inputs, threads: int) -> Run:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        names = [port.name for port in session.get_inputs()]
        return partial(session.run, None, dict(zip(names, inputs, strict=True)))

    return load


def openvino() -> Loader:
    """OpenVINO's CPU plugin, tuned for latency and held to FP32."""
    import openvino as ov

    core = ov.Core()

    def load(model: Path, inputs: Inputs, threads: int) -> Run:
        settings = {
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_CPU_PINNING": False,
        }
        request = core.compile_model(str(model), "CPU", settings).create_infer_request()
        for index, array in enumerate(inputs):
            request.set_input_tensor(index, ov.Tensor(array))
        return partial(request.infer, share_outputs=True)

    return load


PEERS = {"LiteRT": litert, "OpenVINO": openvino, "ONNX Runtime": onnx_runtime}
# By a file's suffix. The first is the format's own runtime.
PEERS_OF_FORMAT = {".tflite": ("LiteRT", "OpenVINO"), ".onnx": ("ONNX Runtime",)}
