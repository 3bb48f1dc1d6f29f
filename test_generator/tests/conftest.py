import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings
from nnapi_testgen.cli import main
from nnapi_testgen.loader import load_spec

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NNAPID_BUILD", ROOT / "build"))
SHARED = Path(os.environ.get("NNAPID_SHARED", ROOT.parent / "shared"))
LIBRARY = BUILD / "lib" / "libneuralnetworks.so"

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("quick")


def run(*command, cwd=ROOT, **environment):
    return subprocess.run(
        [str(part) for part in command],
        cwd=cwd,
        env=os.environ | {"NNAPID_ADDRESS": "embedded", "MAKEFLAGS": ""} | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )


class Project:
    """A folder of specs, and the tests made from them."""

    def __init__(self, folder, harness_objects=None):
        self.folder = folder
        self.specs, self.c, self.js = folder / "specs", folder / "c", folder / "js"
        self.harness_objects = harness_objects
        self.specs.mkdir()

    def write(self, text, name="sample"):
        path = self.specs / f"{name}.mod.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text), "utf-8")
        return path

    def cases(self, text, name="sample"):
        return {case.name: case for case in load_spec(self.write(text, name)).cases}

    def generate(self, *options):
        return main([str(part) for part in (self.specs, "--c", self.c, "--js", self.js, *options)])

    def build_c(self):
        for compiled in self.harness_objects or []:
            shutil.copy(compiled, self.c)
        built = run("make", "-s", "-C", self.c, f"LIBRARY={LIBRARY}", "CFLAGS=-Wall -Werror")
        assert built.returncode == 0, built.stderr

    def run_c(self, *options, **environment):
        """The specs' cases, without the API's rules unless a filter names them."""
        self.build_c()
        return run(self.c / "nnapi-tests", "--filter", "^specs/", *options, **environment)

    def run_js(self, *options):
        return run(ROOT / "node_modules/.bin/mocha", "--reporter", "json", *options, self.js)


@pytest.fixture(scope="session")
def harness_objects(tmp_path_factory):
    """Compiled once, because the harness is the same for every spec."""
    first = Project(tmp_path_factory.mktemp("harness"))
    first.write("""
        x, y = Input("x", ("TENSOR_FLOAT32", [1])), Output("y", ("TENSOR_FLOAT32", [1]))
        Example({x: [1], y: [1]}, model=Model().Operation("RELU", x).To(y))
    """)
    assert first.generate() == 0
    first.build_c()
    return list(first.c.glob("harness_*.o"))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def runnable(tmp_path, harness_objects):
    return Project(tmp_path, harness_objects)
