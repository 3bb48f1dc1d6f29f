"""The commands that take a model apart: compare, record and `nnapi-testgen from-model`."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from nnapi_command import BUILD, ROOT, noise
from nnapi_testgen.cli import main as generator
from nnapi_testgen.loader import load_spec
from tflite_builder import SAME, Graph, given, one_operator, quantized, unshaped

X, WEIGHTS, BIAS = noise(1, 4, 4, 16), noise(16, 1, 1, 16), noise(16)
CONVOLVED = X @ WEIGHTS.reshape(16, 16).T + BIAS


def three_layers(factor=3):
    """CONV_2D, MUL and TANH."""
    graph, factors = Graph(), np.full(16, factor, np.float32)
    y = graph.add("CONV_2D", [given(X), WEIGHTS, BIAS], CONVOLVED, (SAME, 1, 1))
    y = graph.add("MUL", [y, factors], CONVOLVED * factor)
    graph.add("TANH", [y], np.tanh(CONVOLVED * factor))
    return graph


def compare(nnapi, graph, *flags):
    return nnapi.json("compare", nnapi.model(graph), "--input", nnapi.write("x.npy", X), *flags)


def test_compare_ranks_layers_by_their_own_error(nnapi):
    exact, half = (compare(nnapi, three_layers(), "--precision", each) for each in ("fp32", "fp16"))
    assert sorted((each["index"], each["operation"]) for each in half["layers"]) == [
        *((0, "CONV_2D"), (1, "MUL"), (2, "TANH"))
    ]
    errors = [each["error"] for each in half["layers"]]
    assert errors == sorted(errors, reverse=True)
    assert all(1e-5 < each < 2e-3 for each in errors)
    assert max(each["error"] for each in exact["layers"] + exact["outputs"]) < 1e-5

    (actual,) = nnapi.run("model.tflite", [X], "--precision", "fp16")
    expected = np.tanh(CONVOLVED.astype(float) * 3)
    error = np.sqrt(np.mean((actual - expected) ** 2)) / expected.std()
    assert half["outputs"][0]["error"] == pytest.approx(error, rel=0.01)


def test_compare_tells_a_layers_error_from_what_it_inherits(nnapi):
    by_name = {
        each["operation"]: each
        for each in compare(nnapi, three_layers(), "--precision", "bf16")["layers"]
    }
    assert by_name["CONV_2D"]["error"] > 1e-3  # The only one that BF16 touches.
    assert by_name["MUL"]["error"] < 1e-6
    assert by_name["MUL"]["accumulated"] == pytest.approx(by_name["CONV_2D"]["error"], rel=0.01)


def test_compare_puts_an_overflow_first(nnapi, daemon):
    nnapi.address = daemon
    (worst,) = compare(nnapi, three_layers(30000), "--precision", "fp16", "--top", 1)["layers"]
    assert (worst["operation"], worst["error"]) == ("MUL", None)
    text = nnapi.text("compare", "model.tflite", "--precision", "fp16")
    assert text.splitlines()[1].split()[:2] == ["1", "MUL"]
    assert "inf" in text and "on noise" in text


def sized_by_data(truths):
    """Its first layer's size depends on the input, and may be 0."""
    graph, places = Graph(), np.argwhere(truths)
    found = graph.add("WHERE", [given(truths)], unshaped(places))
    graph.add("CAST", [found], unshaped(places.astype(np.float32)))
    return graph


@pytest.mark.parametrize("count", [0, 20000])
def test_compare_follows_sizes_that_depend_on_the_data(nnapi, count):
    truths = np.arange(30000) < count
    model, path = nnapi.model(sized_by_data(truths)), nnapi.write("x.npy", truths)
    report = nnapi.json("compare", model, "--input", path)
    assert report["outputs"][0]["shape"] == [count, 1]
    assert {each["error"] for each in report["layers"]} == {0}


def test_record_writes_weights_and_activations(nnapi):
    model = nnapi.model(three_layers())
    nnapi.text("record", model, "--input", nnapi.write("x.npy", X), "--output-dir", "out")
    graph = json.loads((nnapi.folder / "out/layers.json").read_text())

    def values(index):
        operand = graph["operands"][index]
        return np.fromfile(nnapi.folder / "out" / operand["file"], "<f4").reshape(operand["shape"])

    first = graph["operations"][0]
    assert (first["operation"], first["extended"]) == ("CONV_2D", False)
    np.testing.assert_array_equal(values(first["inputs"][1]), WEIGHTS)
    np.testing.assert_allclose(values(first["outputs"][0]), CONVOLVED, atol=1e-5)
    assert "needs --output-dir" in nnapi.failure("record", model, status=2)


@pytest.fixture
def from_model(nnapi, monkeypatch):
    monkeypatch.chdir(nnapi.folder)
    monkeypatch.setenv("NNAPID_ADDRESS", "embedded")

    def call(graphs, inputs, *flags, name="model.tflite"):
        os.rename(nnapi.model(*graphs), name)
        paths = [nnapi.write(f"{index}.npy", x) for index, x in enumerate(inputs)]
        return generator(
            ["from-model", name, f"--nnapi={BUILD}/bin/nnapi", "--input", *paths, *flags]
        )

    return call


def test_a_library_that_gets_a_model_wrong_is_told_which_layer(nnapi, from_model):
    assert from_model([three_layers()], [X], "--output", "layers", "--c", "c") == 0
    condition = one_operator("IF", [given(True), given(X), X + 1], X + X + 1, (1, 2))
    branches = [one_operator(name, [given(X), given(X)], X) for name in ("ADD", "MUL")]
    assert (
        from_model([condition, *branches], [True, X], "--output", "layers", name="if é.tflite") == 0
    )
    assert generator(["layers", "--c", "c"]) == 0
    nnapi.write(
        "faulty.c",
        b"""
        #define _GNU_SOURCE
        #include <NeuralNetworks.h>
        #include <dlfcn.h>
        int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model, int32_t code,
                uint32_t reads, const uint32_t *in, uint32_t writes, const uint32_t *out) {
            typeof(ANeuralNetworksModel_addOperation) *next = dlsym(RTLD_NEXT, __func__);
            if (code == ANEURALNETWORKS_TANH) code = ANEURALNETWORKS_RELU1;
            return next(model, code, reads, in, writes, out);
        }""",
    )
    headers = f"-I{ROOT}/bindings/c/include"
    subprocess.run(["cc", "-shared", "-fPIC", headers, "faulty.c", "-o", "faulty.so"], check=True)
    library = f"LIBRARY={BUILD}/lib/libneuralnetworks.so"
    subprocess.run(["make", "-sC", "c", library], env=os.environ | {"MAKEFLAGS": ""}, check=True)

    def failures(**environment):
        command = ["c/nnapi-tests", "--filter", "layers/"]
        tap = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
        lines = tap.stdout.splitlines()
        assert any("model_0_conv_2d" in line for line in lines)
        assert any(line.startswith("ok") and "_if" in line for line in lines)
        return {line.split(" - ")[1].split()[0] for line in lines if line.startswith("not ok")}

    assert failures() == set()
    planted = {"LD_PRELOAD": "./faulty.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    assert failures(**planted) == {"layers/model_2_tanh"}


@pytest.mark.parametrize("axis", [None, 0])
def test_quantized_layers_are_plain_nnapi_with_its_usual_tolerance(from_model, axis):
    x = quantized(X, np.int8)
    weights = quantized(WEIGHTS, np.int8, axis=axis, symmetric=True)
    bias = quantized(BIAS, np.int32, axis=axis, scale=np.multiply(x.scale, weights.scale))
    x.role = "input"
    graph = one_operator("CONV_2D", [x, weights, bias], quantized(CONVOLVED, np.int8), (SAME, 1, 1))
    assert from_model([graph], [x.value], name="mobilenet.tflite") == 0
    (case,) = load_spec(Path("mobilenet.mod.py")).cases
    (output,) = case.main.pick(case.main.outputs)
    assert case.main.operands[case.main.operations[0].inputs[1]].data == weights.value.tobytes()
    assert case.tolerance(output.type).absolute == 1
    assert not case.uses_extensions


def test_from_model_names_what_went_wrong_and_keeps_a_users_spec(nnapi, from_model, capsys):
    assert from_model([three_layers()], [noise(2, 3)]) == 1
    assert "0.npy is float32 [2, 3], but input" in capsys.readouterr().err
    assert from_model([three_layers()], [X], "--signature", "decode") == 1
    assert "decode" in capsys.readouterr().err
    assert from_model([three_layers()], [X], "--nnapi", "/nowhere") == 1
    assert "needs nnapid's command /nowhere" in capsys.readouterr().err
    nnapi.write("model.mod.py", b"# Mine.")
    assert from_model([three_layers()], [X]) == 1
    assert (nnapi.folder / "model.mod.py").read_bytes() == b"# Mine."
