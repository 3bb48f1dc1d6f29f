"""The nnapid_tflite calls themselves."""

import ctypes
import os
import random
from pathlib import Path

import numpy as np
import pytest
from nnapi_command import BUILD, noise
from tflite_builder import Graph, Tensor, given, model_table, serialize

pytestmark = pytest.mark.skipif(BUILD.name != "build", reason="Python loads only the plain build")

UNEXPECTED_NULL, BAD_DATA = 3, 4
X, WEIGHTS = noise(2, 40), noise(30, 40)


@pytest.fixture
def library(monkeypatch):
    monkeypatch.setenv("NNAPID_ADDRESS", "embedded")
    loaded = ctypes.CDLL(str(BUILD / "lib/libneuralnetworks.so"))
    loaded.nnapid_last_error.restype = ctypes.c_char_p
    loaded.nnapid_tflite_model.restype = loaded.nnapid_tflite_input.restype = ctypes.c_void_p
    return loaded


def model_bytes():
    """It has weights that are used in place, and a bias that has to be converted."""
    graph, bias = Graph(), np.ones(40)
    shifted = graph.add("ADD", [given(X), Tensor(bias, stored=("FLOAT64", bias.tobytes()))], X)
    graph.add("FULLY_CONNECTED", [shifted, WEIGHTS, None], X @ WEIGHTS.T)
    return serialize(model_table(graph))


def read(library, data):
    tflite = ctypes.c_void_p()
    return library.nnapid_tflite_read(
        data, ctypes.c_size_t(len(data)), None, ctypes.byref(tflite)
    ), tflite


def test_a_compilation_outlives_the_file_whatever_becomes_of_it(library, tmp_path):
    path, (tflite, compilation, execution) = (
        tmp_path / "m.tflite",
        (ctypes.c_void_p() for _ in range(3)),
    )
    path.write_bytes(model_bytes())
    assert library.nnapid_tflite_open(bytes(path), None, ctypes.byref(tflite)) == 0
    path.write_bytes(b"")
    model = ctypes.c_void_p(library.nnapid_tflite_model(tflite))
    assert library.ANeuralNetworksCompilation_create(model, ctypes.byref(compilation)) == 0
    assert library.ANeuralNetworksCompilation_finish(compilation) == 0
    library.nnapid_tflite_free(tflite)
    assert "nnapid-model" not in Path("/proc/self/maps").read_text()

    y = np.zeros((2, 30), np.float32)
    assert library.ANeuralNetworksExecution_create(compilation, ctypes.byref(execution)) == 0
    for setter, array in (
        (library.ANeuralNetworksExecution_setInput, X),
        (library.ANeuralNetworksExecution_setOutput, y),
    ):
        assert setter(execution, 0, None, array.ctypes, ctypes.c_size_t(array.nbytes)) == 0
    assert library.ANeuralNetworksExecution_compute(execution) == 0
    np.testing.assert_allclose(y, (X + 1) @ WEIGHTS.T, atol=1e-4)
    library.ANeuralNetworksExecution_free(execution)
    library.ANeuralNetworksCompilation_free(compilation)


def test_damage_gives_a_model_or_a_sentence_and_leaks_no_descriptor(library):
    whole, chance = model_bytes(), random.Random(1)
    descriptors = len(os.listdir("/proc/self/fd"))
    copies = [bytearray(whole[:length]) for length in range(0, len(whole), 7)]
    for _ in range(2000):
        copies.append(bytearray(whole))
        copies[-1][chance.randrange(-400, 400)] = chance.randrange(256)
    results = set()
    for data in copies:
        result, tflite = read(library, bytes(data))
        assert tflite if result == 0 else library.nnapid_last_error() and not tflite
        results.add(result)
        library.nnapid_tflite_free(tflite)
    assert results == {0, BAD_DATA}
    assert len(os.listdir("/proc/self/fd")) == descriptors


def test_arguments(library, tmp_path):
    result, tflite = read(library, model_bytes())
    assert result == 0
    assert library.nnapid_tflite_input(tflite, 0) and not library.nnapid_tflite_input(tflite, 1)
    library.nnapid_tflite_free(tflite)
    assert library.nnapid_tflite_open(None, None, ctypes.byref(tflite)) == UNEXPECTED_NULL
    assert library.nnapid_tflite_open(b"model", None, None) == UNEXPECTED_NULL
    eight = ctypes.c_size_t(8)
    assert library.nnapid_tflite_read(None, eight, None, ctypes.byref(tflite)) == UNEXPECTED_NULL
    assert library.nnapid_tflite_open(bytes(tmp_path), None, ctypes.byref(tflite)) == BAD_DATA
    assert b"not a regular file" in library.nnapid_last_error()
