"""A language model's caches, carried in a state through the C API."""

import ctypes
import json

import numpy as np
import pytest
from nnapi_command import BUILD, noise
from onnx_builder import answers, build, ints, save

pytestmark = pytest.mark.skipif(BUILD.name != "build", reason="Python loads only the plain build")

ATTENTION = """ones = ReduceSum<keepdims=0>(mask, axis)
    count = Cast<to=6>(ones)
    last = Sub(count, one)
    size = Shape<start=1>(mask)
    total = Cast<to=6>(size)
    y, y_keys, y_values = com.microsoft.GroupQueryAttention<num_heads=2, kv_num_heads=1>
        (q, k, v, keys, values, last, total)"""
# Whatever else looks at a cache must see its true length.
LOOKING = f"""{ATTENTION.replace("y, ", "attended, ")}
    length = Shape<start=2, end=3>(keys)
    shift = Cast<to=1>(length)
    y = Add(attended, shift)"""


class Library:
    def __init__(self):
        self.functions = ctypes.CDLL(str(BUILD / "lib/libneuralnetworks.so"))
        self.functions.nnapid_last_error.restype = ctypes.c_char_p
        self.functions.nnapid_tflite_model.restype = ctypes.c_void_p

    def call(self, name, *arguments):
        assert self.functions[name](*arguments) == 0, self.functions.nnapid_last_error()

    def make(self, name, *arguments):
        made = ctypes.c_void_p()
        self.call(name, *arguments, ctypes.byref(made))
        return made

    def compile(self, path):
        feeds = (ctypes.c_char_p * 4)(b"y_keys", b"keys", b"y_values", b"values")
        plain = self.make("nnapid_tflite_open", bytes(path), None)
        file = self.make("nnapid_tflite_carry", plain, None, 2, feeds)
        model = ctypes.c_void_p(self.functions.nnapid_tflite_model(file))
        compilation = self.make("ANeuralNetworksCompilation_create", model)
        self.call("nnapid_compilation_carry", compilation, 2, (ctypes.c_char_p * 2)(b"k", b"v"))
        self.call("ANeuralNetworksCompilation_finish", compilation)
        return compilation

    def run(self, compilation, state, inputs):
        """Gives the output and the steps that made it."""
        execution = self.make("ANeuralNetworksExecution_create", compilation)
        output = np.zeros_like(inputs[0])
        for index, array in enumerate(inputs):
            sizes = (ctypes.c_uint32 * array.ndim)(*array.shape)
            self.call("nnapid_execution_set_input_shape", execution, index, array.ndim, sizes)
            self.call("ANeuralNetworksExecution_setInput", execution, index, None, *place(array))
        self.call("ANeuralNetworksExecution_setOutput", execution, 0, None, *place(output))
        self.call("nnapid_execution_set_state", execution, state)
        self.call("nnapid_execution_set_profiling", execution, True)
        self.call("ANeuralNetworksExecution_compute", execution)
        profile = ctypes.string_at(self.make("nnapid_execution_get_profile", execution))
        self.functions.ANeuralNetworksExecution_free(execution)
        return output, json.loads(profile)["steps"]


def place(array):
    return ctypes.c_void_p(array.ctypes.data), ctypes.c_size_t(array.nbytes)


def tokens(batches, count, before):
    q, k, v = (noise(batches, before + count, width)[:, before:].copy() for width in (32, 16, 16))
    return {"q": q, "k": k, "v": v * v, "mask": np.ones((batches, before + count), np.int64)}


@pytest.mark.parametrize(
    ("text", "batches", "counts", "capacities"),
    [
        (ATTENTION, 1, [3, 1, 251, 1, 1, 1, 200], [256, 256, 256, 256, 384, 384, 512]),
        (ATTENTION, 2, [3, 1, 1], [256, 256, 256]),
        (LOOKING, 1, [3, 1, 2], [3, 4, 6]),
    ],
    ids=["growing", "batch", "seen_by_others"],
)
def test_a_carried_cache_gives_what_a_passed_one_does(
    nnapi, monkeypatch, text, batches, counts, capacities
):
    monkeypatch.setenv("NNAPID_ADDRESS", "embedded")
    caches = dict.fromkeys(["keys", "values"], np.zeros((batches, 1, 0, 16), np.float32))
    ports = tokens(batches, 1, 0) | caches
    model = build(text, ports, {"axis": ints(1), "one": np.int32(1)}, open_inputs=ports)
    for cache in model.graph.input[-2:]:
        cache.type.tensor_type.shape.dim[1].dim_value = 1
    library = Library()
    compilation = library.compile(nnapi.folder / save(nnapi, model))
    state = library.make("nnapid_state_create")
    for count, capacity in zip(counts, capacities, strict=True):
        inputs = tokens(batches, count, caches["keys"].shape[2])
        names = [output.name for output in model.graph.output]
        expected = dict(zip(names, answers(model, inputs | caches), strict=True))
        caches = {name: expected[f"y_{name}"] for name in caches}
        library.run(compilation, state, [array[:, ::-1].copy() for array in inputs.values()])
        library.call("nnapid_state_undo", state)
        output, steps = library.run(compilation, state, list(inputs.values()))
        np.testing.assert_allclose(output, expected["y"], rtol=2e-5, atol=2e-5)
        updates = [step for step in steps if step["operation"] == "UPDATE_CACHE"]
        assert [step["shape"] for step in updates] == [[batches, 1, capacity, 16]] * 2
