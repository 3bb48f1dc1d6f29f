"""`nnapi-testgen run` and the rest of the kit, on libraries that are faulty, partial or old."""

import json
import re
import shutil
import sys
from html import unescape
from xml.etree import ElementTree

import pytest
from conftest import BUILD, LIBRARY, ROOT, run
from nnapi_testgen.cli import main

SHIM = BUILD / "mutants" / "shim.so"
ADD_AND_CONV = " 0 3 "
SPEC = """
from nnapi_testgen.answers import *
draw = Samples(1)
for type_ in (F32, U8, S8):
    x = draw.tensor(type_, [1, 5, 5, 2])
    example("add", apply("ADD", x, draw.tensor(type_, [2]), NONE)).DisableLifeTimeVariation()
x = draw.tensor(F32, [1, 5, 5, 2])
weights, bias = constant(F32, np.ones([2, 3, 3, 2])), constant(F32, [1, 2])
example("<conv>.", apply("CONV_2D", x, weights, bias, SAME, 1, 1, NONE)).DisableLifeTimeVariation()
example("mul", apply("MUL", x, x, NONE)).DisableLifeTimeVariation()
example("abs", apply("ABS", x)).DisableLifeTimeVariation()
example("gelu", apply("GELU", x, False)).DisableLifeTimeVariation()
"""
CONV = "specs/sample_<conv>._float32"


@pytest.fixture(scope="module")
def partial(tmp_path_factory):
    """For each level. Neither its folder nor its name is the one by which it is loaded."""
    folder = tmp_path_factory.mktemp("a vendor's $libs,")
    source, soname = ROOT / "test_generator/tests/partial_library.c", "-Wl,-soname,libnpu.so.1"
    libraries = {level: folder / f"level{level}.so" for level in (1, 3)}
    for level, path in libraries.items():
        built = run("cc", "-shared", "-fPIC", f"-DLEVEL={level}", soname, source, "-o", path)
        assert built.returncode == 0, built.stderr
    return libraries


@pytest.fixture
def kit(runnable, monkeypatch):
    """Gives the exit status and each test's result. The harness is already compiled."""
    runnable.write(SPEC)
    monkeypatch.setenv("NNAPID_ADDRESS", "embedded")
    monkeypatch.setenv("WHOLE_LIBRARY", str(LIBRARY))
    assert runnable.generate() == 0
    tests = shutil.copytree(runnable.c, runnable.folder / "out" / "tests")
    for compiled in runnable.harness_objects:
        shutil.copy(compiled, tests)

    def run_kit(library, *options, stem="results"):
        places = (runnable.specs, "--library", library, "--output", tests.parent)
        status = main(["run", *map(str, (*places, *options))])
        lines = (tests.parent / f"{stem}.jsonl").read_text().splitlines()
        return status, {f"{each['folder']}/{each['name']}": each for each in map(json.loads, lines)}

    run_kit.folder = tests.parent
    return run_kit


def skips(results):
    return {
        name.removeprefix("specs/sample_"): each["cause"]
        for name, each in results.items()
        if each["verdict"] == "skipped" and name.startswith("specs/")
    }


def test_a_partial_library_is_blamed_for_nothing(kit, partial, monkeypatch):
    monkeypatch.setenv("SUPPORTED", ADD_AND_CONV)
    status, results = kit(partial[3])
    assert status == 0
    assert skips(results) == {
        "add_quant8_asymm_signed": "needs feature level 4, and the library has 3",
        "mul_float32": "the library does not support this MUL",
        "abs_float32": "the library does not support this ABS",
        "gelu_float32": "needs nnapid's extensions, which the library lacks",
    }
    ways = results[CONV]["ways"]
    assert (ways["burst"]["verdict"], ways["fenced"]["verdict"]) == ("passed", "skipped")
    assert results["api/an_execution_computes_once"]["verdict"] == "passed"

    monkeypatch.setenv("REFUSES", "1")
    status, results = kit(partial[1])
    assert status == 0
    assert skips(results)["mul_float32"] == "the library refuses every MUL"
    assert results[CONV]["ways"]["shared_memory"]["verdict"] == "passed"


def test_a_failure_is_shown_with_its_way_and_can_be_repeated(kit, monkeypatch):
    faulty = {"LD_PRELOAD": str(SHIM), "MUTANT": "wrong_in_a_burst"}
    for name, value in faulty.items():
        monkeypatch.setenv(name, value)
    status, results = kit(LIBRARY, "--filter", "^specs/")
    assert status == 1
    assert [name for name, each in results.items() if each["verdict"] != "passed"] == [CONV]
    suite = ElementTree.parse(kit.folder / "results.xml").getroot()
    (failure,) = suite.iter("failure")
    assert failure.get("message").startswith("burst: output 0")
    assert all(float(case.get("time")) > 0 for case in suite)

    page = (kit.folder / "results.html").read_text()
    assert "<conv>" not in page
    assert re.search(r'<th>CONV_2D</th><td class="failed"[^>]*><a href="#case-3">', page)
    assert 'id="case-3"' in page and "<th>Actual</th>" in page and "→ CONV_2D →" in page
    (command,) = re.findall(r'<pre class="command">(.*?)</pre>', page)
    again = run("sh", "-c", unescape(command), cwd="/")
    assert again.stdout.endswith("# 0 passed, 1 failed, 0 skipped\n")

    known = kit.folder / "known.txt"
    known.write_bytes(
        b"\xef\xbb\xbf# Ours.\r\n *conv*:burst\xc2\xa0# Soon.\rsample_abs_float32\r\n"
    )
    status, results = kit(LIBRARY, "--filter", "^specs/", "--known-failures", known)
    assert (status, results[CONV]["verdict"]) == (0, "known")
    assert results["specs/sample_abs_float32"]["was_known_to_fail"]
    known.write_text("*conv*:async")
    assert kit(LIBRARY, "--filter", "conv", "--known-failures", known)[0] == 1


def test_shards_divide_the_tests(kit):
    _, whole = kit(LIBRARY, "--way", "plain")
    parts = [
        kit(LIBRARY, "--way", "plain", "--shard", f"{i}/2", stem=f"results-{i}-of-2")[1]
        for i in (1, 2)
    ]
    assert [len(part) for part in parts] == [4, 3]
    assert parts[0].keys() | parts[1].keys() == whole.keys()


def test_what_cannot_be_used_gets_a_sentence(kit, partial, runnable, capfd):
    def complaint(*options):
        assert main(["run", str(runnable.specs), "--output", str(kit.folder), *map(str, options)])
        return capfd.readouterr().err

    assert "no such file" in complaint("--library", kit.folder / "absent.so")
    assert "not a shared library" in complaint("--library", __file__)
    assert "No such file" in complaint("--library", LIBRARY, "--known-failures", "absent.txt")
    assert "only nnapid-cpu, nnapi-reference" in complaint("--library", LIBRARY, "--device", "npu")
    assert "ways: plain async" in complaint("--library", LIBRARY, "--way", "sideways")


def test_mocha_tests_run_on_another_library(runnable, partial):
    runnable.write(SPEC)
    assert runnable.generate() == 0
    mocha = ROOT / "node_modules/.bin/mocha", "--reporter", "json", runnable.js
    for level, supported, passing in ((3, {"SUPPORTED": ADD_AND_CONV}, 3), (1, {}, 4)):
        where = {"NNAPID_LIBRARY": str(partial[level]), "WHOLE_LIBRARY": str(LIBRARY)}
        report = json.loads(run(*mocha, **where, **supported).stdout)
        assert (len(report["passes"]), report["failures"]) == (passing, [])
        assert all("[skipped: " in each["title"] for each in report["pending"])
    loading = run("node", "-e", "require('nnapid').load('any.tflite')", **where)
    assert "NNAPID_LIBRARY names another" in loading.stderr
    absent = run("node", "-e", "require('nnapid')", NNAPID_LIBRARY="/absent.so")
    assert "NNAPID_LIBRARY: /absent.so" in absent.stderr


def test_random_graphs_run_on_another_library(partial, tmp_path):
    def fuzz(level, whole, count, **environment):
        command = sys.executable, "-m", "nnapi_testgen", "fuzz", "--library", partial[level]
        options = "--count", count, "--jobs", 1, "--output", tmp_path
        return run(*command, *options, WHOLE_LIBRARY=str(whole), **environment).stdout

    assert re.search(r"\b[1-9]\d graphs agreed, 0 did not", fuzz(1, LIBRARY, 40))
    planted = BUILD / "planted" / "libneuralnetworks.so.1"
    found = fuzz(3, planted, 300, SUPPORTED=" 3 9 ", PLANTED_FAULT="gemm")
    assert "the library differs from NumPy" in found
    assert re.search(r"shrunk to (CONV_2D|FULLY_CONNECTED):", found)
