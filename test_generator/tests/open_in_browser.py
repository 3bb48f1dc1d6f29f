"""Opens the webnn target's page in headless Chromium. `make test-browser` runs this."""

import contextlib
import os
import re
import signal
import subprocess
import threading

from conftest import ROOT
from nnapi_testgen.cli import main

SECONDS = 120
FLAGS = (
    "--headless --no-sandbox --disable-gpu --no-first-run --enable-logging=stderr "
    "--disable-background-networking --disable-component-update "
    "--enable-features=WebMachineLearningNeuralNetwork"
)
RELU = """
    x, y = Input("x", ("TENSOR_FLOAT32", [2])), Output("y", ("TENSOR_FLOAT32", [2]))
    model = Model().Operation("RELU", x).To(y)
    Example({x: [1, 2], y: [1, 2]}, model=model).DisableLifeTimeVariation().AddVariations("float16")
    Example({x: [1, -2], y: [1, 0]}, model=model).DisableLifeTimeVariation()
"""
# A WebNN with no float16, whose relu only copies.
FAULTY_WEBNN = """<script>
  const limits = { dataTypes: ['float32'] };
  const context = {
    opSupportLimits: () => ({ input: limits, output: limits, relu: { input: limits } }),
    createTensor: async () => ({}),
    writeTensor: (tensor, data) => (tensor.bytes = data.buffer),
    dispatch: (graph, from, to) => Object.assign(...Object.values(to), ...Object.values(from)),
    readTensor: async (tensor) => tensor.bytes,
    destroy() {},
  };
  Object.defineProperty(navigator, 'ml', { value: { createContext: async () => context } });
  window.MLGraphBuilder = class {
    input = (name, descriptor) => descriptor;
    relu = (x) => x;
    build = async () => ({});
  };
</script>"""


def verdict_of(folder):
    """The sentence that the page ends with, which it also writes to the console."""
    command = ["chromium", *FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    command += [f"--user-data-dir={folder / 'profile'}", (folder / "index.html").as_uri()]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, errors="replace", start_new_session=True
    ) as browser:

        def close():
            with contextlib.suppress(ProcessLookupError):
                os.killpg(browser.pid, signal.SIGKILL)

        timer = threading.Timer(SECONDS, close)
        timer.start()
        try:
            found = (re.search(r'"nnapi-testgen: (.*)", source', line) for line in browser.stderr)
            return next(filter(None, found), [None, "the page gave no verdict"])[1]
        finally:
            timer.cancel()
            close()


def generate(specs, folder):
    assert main([str(specs), "--js", str(folder), "--target", "webnn"]) == 0


def test_every_test_loads_and_none_passes_without_webnn(tmp_path, capsys):
    generate(ROOT / "specs", tmp_path)
    count = re.search(r"(\d+) cases", capsys.readouterr().out)[1]
    verdict = verdict_of(tmp_path)
    assert verdict.startswith("This browser has no WebNN: ")
    assert verdict.endswith(f" {count} tests loaded, and none ran.")
    assert "pass" not in verdict


def test_the_tests_run_where_there_is_a_webnn(project):
    generate(project.write(RELU), project.js)
    with (project.js / "index.html").open("a") as page:
        page.write(FAULTY_WEBNN)
    assert verdict_of(project.js) == "1 passed, 1 failed, 1 skipped."


def test_a_file_that_does_not_load_fails_the_page(project):
    project.write(RELU, "missing"), project.write(RELU, "broken")
    generate(project.specs, project.js)
    (project.js / "specs-missing.test.js").unlink()
    (project.js / "specs-broken.test.js").write_text("it(")
    assert verdict_of(project.js) == "2 of the files did not load."
