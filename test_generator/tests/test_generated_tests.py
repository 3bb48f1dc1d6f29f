"""Builds and runs what the generator writes, in both languages."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import run

HERE = Path(__file__).parent

COPY = """
def copy(name, type_name, values, expected=None, shape=None):
    scale = 1.0 if "QUANT" in type_name else 0.0
    x = Input(name, (type_name, [len(values)], scale))
    y = Output(name, (type_name, shape or [len(values)], scale))
    model = Model().AllowExtensions() if type_name == "TENSOR_INT64" else Model()
    model.Operation("CAST", x).To(y)
    return Example({x: values, y: expected or values}, name=name).DisableLifeTimeVariation()
"""


@pytest.fixture(scope="module")
def spy(tmp_path_factory):
    library = tmp_path_factory.mktemp("spy") / "spy.so"
    flags = ("-shared", "-fPIC", "-D_GNU_SOURCE", "-Ibindings/c/include")
    assert run("cc", *flags, HERE / "spy.c", "-o", library).returncode == 0
    return str(library)


def c_verdicts(output):
    """Each case's name, with the cause of its failure or None."""
    found = re.findall(r"^(?:ok \d+ - \S+?_(\S+)|not ok \d+ - \S+?_(\S+)\n# (.*))$", output, re.M)
    return {passed or failed: cause or None for passed, failed, cause in found}


def js_verdicts(output):
    tests = json.loads(output)["tests"]
    return {re.search(r"\((.*)\)", each["title"])[1]: each["err"].get("message") for each in tests}


def test_only_wrong_expectations_fail(runnable):
    runnable.write(
        COPY
        + """
F, H = "TENSOR_FLOAT32", "TENSOR_FLOAT16"
copy("good_float", F, [1, 100], [1.000009, 100.00005])
copy("bad_float", F, [1, 100], [1, 100.0001])
copy("good", F, [1], [1.009]).AddRelaxed(includeDefault=False)
copy("bad", F, [1], [1.011]).AddRelaxed(includeDefault=False)
copy("good_half", H, [1], [1.009])
copy("bad_half", H, [1], [1.011])
copy("bad_nan", F, [math.nan], [1])
copy("bad_not_nan", F, [1], [math.nan])
copy("bad_finite", F, [1], [math.inf])
copy("bad_sign", H, [-math.inf], [math.inf])
copy("bad_bool", "TENSOR_BOOL8", [1, 0], [1, 1])
copy("good_open_shape", F, [1, 2], shape=[0])
copy("good_shape", F, [1, 2]).AddVariations(DynamicOutputShapeConverter(), includeDefault=False)
copy("bad_shape", F, [1, 2], [1, 2, 3], shape=[0])
copy("good_refusal", F, [1, 2], [1], shape=[1]).ExpectFailure()
copy("bad_refusal", F, [1]).ExpectFailure()
copy("bad_exact", "TENSOR_QUANT8_ASYMM", [5], [6]).ExpectExactIntegers()
copy("bad_large", "TENSOR_INT64", [2**62], [2**62 + 1])
copy("bad_plain", "TENSOR_INT32", [3, 4], [3, 5])
steps = np.arange(1, 101)
copy("good_few_off", "TENSOR_QUANT8_ASYMM", steps, list(steps + (steps % 4 == 0)))
copy("good_all_alike", "TENSOR_QUANT8_ASYMM", [7] * 100, [8] * 100)
copy("bad_bias", "TENSOR_QUANT8_ASYMM", steps, list(steps + 1))
copy("bad_noise", "TENSOR_QUANT8_ASYMM", steps, list(steps + steps % 2 * 2 - 1))
long = np.arange(3000) % 1000
copy("good_in_a_file", H, long, list(long))
copy("bad_in_a_file", F, long, [*long[:-1], 0])
for name in ("QUANT8_ASYMM", "QUANT8_ASYMM_SIGNED", "QUANT8_SYMM",
             "QUANT16_ASYMM", "QUANT16_SYMM"):
    copy("good_" + name, "TENSOR_" + name, [3, 4], [3, 5])
    copy("bad_" + name, "TENSOR_" + name, [3, 4], [3, 6])
for name, tolerance in (("good_draws", 0.1), ("bad_draws", 1e-9)):
    x, y = Input("x", (F, [1, 2])), IgnoredOutput("y", ("TENSOR_INT32", [1, 999]))
    Model(name).Operation("RANDOM_MULTINOMIAL", x, 999, [1, 2]).To(y)
    Example({x: [0, 1]}).WithMultinomialDistributionTolerance(tolerance).DisableLifeTimeVariation()
"""
    )
    assert runnable.generate() == 0
    c, js = runnable.run_c(), runnable.run_js()
    assert c.returncode and js.returncode
    for verdicts in (c_verdicts(c.stdout), js_verdicts(js.stdout)):
        assert len(verdicts) == 37
        assert {
            name: cause for name, cause in verdicts.items() if ("bad" in name) != bool(cause)
        } == {}
    assert c_verdicts(c.stdout)["bad_plain"].startswith(
        "plain: output 0 (bad_plain), index 1: expected 5, actual 4, tolerance 0"
    )
    assert "bias -1.000 (limit 0.500)" in c_verdicts(c.stdout)["bad_bias"]
    assert js_verdicts(js.stdout)["bad_plain"] == "bad_plain[1]: expected 5, actual 4"
    assert (runnable.c / "spec-specs-sample.c").read_text().count("VALUES_IN_FILE") == 3


def test_awkward_names_and_values_come_through(runnable, spy):
    name = "a\"b'c`${d}\n*/ ??/ \\ # </script> & é\u2028"
    floats = [np.nan, np.inf, -np.inf, -0.0, 2.0**-24, -1023 * 2.0**-24, 65504, 0.1]
    arrays = {
        "TENSOR_FLOAT16": np.array(floats, "<f2"),
        "TENSOR_FLOAT32": np.array([*floats, 1e-45, 3.4028235e38] * 2, "<f4"),
        "TENSOR_INT32": np.array([-(2**31), 2**31 - 1], "<i4"),
        "TENSOR_INT64": np.array([-(2**63), 2**63 - 1], "<i8"),
    }
    lines = [f"copy({name!r}, {key!r}, {values.tolist()})" for key, values in arrays.items()]
    runnable.write("from math import inf, nan" + COPY + "\n".join(lines), "my spéc's $(name)")
    assert runnable.generate() == 0
    junit = runnable.folder / "junit.xml"
    c = runnable.run_c("--way", "plain", "--junit", junit, LD_PRELOAD=spy)
    js = runnable.run_js("--require", HERE / "spy.js")
    for result in (c, js):
        assert result.returncode == 0, result.stdout
        assert re.findall("input (.*)", result.stderr) == [
            a.tobytes().hex() for a in arrays.values()
        ]
    assert c.stdout.count("\n") == 3 + len(arrays) + 2
    assert ElementTree.parse(junit).find("testcase").get("name") == f"my spéc's $(name)_{name}"
    assert json.loads(js.stdout)["passes"][0]["title"].endswith(f"example-1 ({name})")


def test_the_harness_outlives_a_faulty_library(runnable, spy):
    runnable.write(
        COPY + 'for name in ("before", "x", "after"): copy(name, "TENSOR_BOOL8", [0] * len(name))'
    )
    assert runnable.generate() == 0
    for fault, cause in (("crash", "crash: Killed"), ("exit", "crash: the"), ("hang", "hang")):
        options = ("--timeout", "1", "--filter", "_x$") if fault == "hang" else ()
        result = runnable.run_c("--way", "plain", *options, LD_PRELOAD=spy, SPY_FAULT=fault)
        verdicts = c_verdicts(result.stdout)
        assert result.returncode == 1
        assert verdicts.pop("x").startswith(f"plain: {cause}")
        assert verdicts == ({} if options else {"before": None, "after": None})
    for fault, cause in (("overrun", "past the end"), ("unwritten", "expected 0, actual 1")):
        assert cause in c_verdicts(runnable.run_c(LD_PRELOAD=spy, SPY_FAULT=fault).stdout)["after"]
    assert runnable.run_c("--list", "--filter", "aft").stdout == "specs/sample_after\n"
    assert runnable.run_c("--filter", "nothing").returncode == 2


def test_nnapi_cases_need_nothing_of_nnapid(runnable):
    runnable.write(COPY + 'copy("x", "TENSOR_OEM_BYTE", [1])')
    assert runnable.generate() == 0
    runnable.build_c()
    assert not list(runnable.c.rglob("nnapid*"))
    needed = re.findall(r" U (\w+)", run("nm", runnable.c / "nnapi-tests").stdout)
    assert "ANeuralNetworksModel_create" in needed
    assert not [name for name in needed if "nnapid" in name]
    assert ".quant8AsymmOperands" in (runnable.c / "spec-specs-sample.c").read_text()


def test_webml_tests_pass_or_skip_with_a_reason(runnable):
    runnable.write(
        """
        x = Input("x", ("TENSOR_FLOAT32", [1, 1, 2, 1]))
        y = Output("y", ("TENSOR_FLOAT32", [1, 1, 4, 1]))
        layout = BoolScalar("layout", False)
        Model().Operation("RESIZE_BILINEAR", x, 4, 1, layout).To(y)
        feed = {x: [0, 2], y: [0, 1, 2, 2]}
        Example(feed).DisableLifeTimeVariation()
        Example(feed).DisableLifeTimeVariation().AddNchw(x, y, layout).AddVariations("float16")
        """,
        "resize_float_2",
    )
    assert runnable.generate("--target", "webml") == 0
    c = runnable.run_c().stdout
    assert "resize_float_2_nchw # SKIP unsupported layout: NCHW\n" in c
    assert c.endswith("# 3 passed, 0 failed, 2 skipped\n")
    js = json.loads(runnable.run_js().stdout)
    title = "check result for Resize float example/2"
    assert [test["title"] for test in js["passes"]] == [
        *(f"{title}-1", f"{title}-2 (nhwc)", f"{title}-2 (nhwc_float16)")
    ]
    assert js["pending"][0]["title"] == f"{title}-2 (nchw) [skipped: unsupported layout: NCHW]"
    assert "nnapid" not in (runnable.js / "specs-resize_float_2.test.js").read_text()
