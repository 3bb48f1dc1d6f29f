"""Runs the nnapi command in a test's own folder. It is a pytest plugin."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from tflite_builder import model_table, one_operator, serialize

ROOT = Path(__file__).parents[3]
BUILD = Path(os.environ.get("NNAPID_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("NNAPID_SHARED", ROOT.parent / "shared"))


def assert_close(actual, expected, steps=1):
    """Quantized results may be `steps` apart, as the answers are worked in real numbers."""
    wanted = expected.value
    assert (actual.dtype, actual.shape) == (wanted.dtype, wanted.shape)
    if wanted.dtype.kind == "f":
        tolerance = 5e-3 if wanted.dtype == np.float16 else 2e-5
        np.testing.assert_allclose(actual, wanted, rtol=tolerance, atol=tolerance)
    else:
        allowed = 0 if expected.scale is None else steps
        # Python's integers, since a float cannot tell large ones apart.
        errors = np.abs(actual.ravel().astype(object) - wanted.ravel().astype(object))
        assert (errors <= allowed).all(), f"{actual} is not {wanted}"


class Nnapi:
    def __init__(self, folder):
        self.folder, self.address = folder, "embedded"

    def call(self, *arguments, **details):
        return subprocess.run(
            [BUILD / "bin/nnapi", *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | {"NNAPID_ADDRESS": self.address},
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | details,
        )

    def text(self, *arguments, **details):
        done = self.call(*arguments, **details)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return done.stdout.decode()

    def json(self, *arguments):
        return json.loads(self.text(*arguments, "--json"))

    def failure(self, *arguments, status=1):
        done = self.call(*arguments)
        assert done.returncode == status, done.stderr
        assert done.stderr.startswith(b"nnapi: ")
        return done.stderr.decode()

    def write(self, name, contents):
        if isinstance(contents, bytes):
            (self.folder / name).write_bytes(contents)
        else:
            np.save(self.folder / name, contents)
        return name

    def model(self, *graphs):
        return self.write("model.tflite", serialize(model_table(*graphs)))

    def run(self, model, inputs, *flags):
        paths = [self.write(f"input_{index}.npy", x) for index, x in enumerate(inputs)]
        report = self.json(
            "run", model, *(f"--input={path}" for path in paths), "--output-dir", "out", *flags
        )
        return [np.load(self.folder / output["file"]) for output in report["outputs"]]

    def check(self, graph, *subgraphs, steps=1, flags=(), model=None):
        """Runs the graph on its inputs' values and compares with its outputs'."""
        model = model or self.model(graph, *subgraphs)
        outputs = self.run(model, [x.value for x in graph.inputs], *flags)
        for actual, expected in zip(outputs, graph.outputs, strict=True):
            assert_close(actual, expected, steps)

    def check_operator(self, name, inputs, results, options=(), **details):
        self.check(one_operator(name, inputs, results, options), **details)

    def refusal(self, *graphs):
        return self.failure("inspect", self.model(*graphs))


@pytest.fixture
def nnapi(tmp_path):
    return Nnapi(tmp_path)


@pytest.fixture
def daemon(tmp_path_factory):
    """The address of a daemon of the test's own."""
    address = f"unix:{tmp_path_factory.mktemp('daemon')}/socket"
    command = [BUILD / "bin/nnapid", "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("is ready" in line for line in process.stderr)
            yield address
        finally:
            process.terminate()


def noise(*shape):
    """The same numbers for the same shape, about one in size."""
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def counting(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)
