"""What a vendor's specs and profiles may add: operations, helpers, tolerances and BF16."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT
from nnapi_testgen.cases import FLOAT32_TOLERANCE, Skip, Tolerance
from nnapi_testgen.emitters.vectors import vector
from nnapi_testgen.errors import GeneratorError
from nnapi_testgen.loader import load_spec
from nnapi_testgen.targets.fitting import fit
from nnapi_testgen.targets.profile import load_target

UNDECLARED = """
x, y = Input("x", ("TENSOR_FLOAT32", [2])), Output("y", ("TENSOR_FLOAT32", [2]))
Model().Operation("NEGATE_EX", x).To(y)
Example({x: [1, -2], y: [-1, 2]}).AddVariations("float16")
"""
DECLARED = 'VendorOperation("NEGATE_EX", 50001)' + UNDECLARED
DENSE = """
x, y = Input("x", ("TENSOR_FLOAT32", [1, 2])), Output("y", ("TENSOR_FLOAT32", [1, 1]))
w = Parameter("w", ("TENSOR_FLOAT32", [1, 2]), [1 + 2**-9, 2])
Model().Operation("FULLY_CONNECTED", x, w, [0.0], 0).To(y)
example = Example({x: [2, 4], y: [10 + 2**-8]})
"""


def profile(project, **entries):
    path = project.folder / "profile.json"
    path.write_text(json.dumps(entries))
    return path


def target(project, **entries):
    return load_target(str(profile(project, **entries)))


@pytest.mark.parametrize(
    ("spec", "entries", "code"),
    [
        (DECLARED, {}, 50001),
        (UNDECLARED, {"vendor_operations": {"NEGATE_EX": 7000}}, 7000),
        (UNDECLARED, {"vendor_operations": {"NEGATE_EX": 7000}, "operations": ["ADD"]}, 7000),
        (DECLARED, {"operations": {"NEGATE_EX": {"code": 7000, "ranks": [1]}}}, 7000),
    ],
    ids=["spec", "profile", "beside a list", "both"],
)
def test_an_operation_is_declared_by_a_spec_or_a_profile(project, spec, entries, code):
    chosen = target(project, **entries)
    case = fit(load_spec(project.write(spec), chosen.vendor_operations).cases[0], chosen)
    (operation,) = vector(case)["main"]["operations"]
    assert (operation["type"], operation["code"]) == ("NEGATE_EX", code)


def test_a_profile_that_lacks_the_operation_skips_it(project):
    outcome = fit(project.cases(DECLARED)["sample"], target(project, operations=["ADD"]))
    assert outcome.reason == "unsupported operation: NEGATE_EX"


def test_the_code_reaches_the_vendors_library(runnable):
    """This vendor's library is ours, with one more name for NEG."""
    (runnable.folder / "vendor.c").write_text("""
        #define _GNU_SOURCE
        #include <NeuralNetworks.h>
        #include <dlfcn.h>
        int ANeuralNetworksModel_addOperation(ANeuralNetworksModel *model, int32_t code,
                uint32_t reads, const uint32_t *in, uint32_t writes, const uint32_t *out) {
            typeof(ANeuralNetworksModel_addOperation) *next = dlsym(RTLD_NEXT, __func__);
            if (code == 50001) code = ANEURALNETWORKS_NEG;
            return next(model, code, reads, in, writes, out);
        }""")
    runnable.write(DECLARED)
    assert runnable.generate() == 0
    vendor = runnable.folder / "vendor.so"
    headers = f"-I{ROOT}/test_generator/nnapi_testgen/harness/include"
    subprocess.run(
        ["cc", "-shared", "-fPIC", headers, "vendor.c", "-o", vendor],
        cwd=runnable.folder,
        check=True,
    )
    assert runnable.run_c().returncode == 1
    result = runnable.run_c(LD_PRELOAD=str(vendor))
    assert result.returncode == 0, result.stdout
    assert "addOperation(50001, " in next(runnable.js.glob("*.test.js")).read_text()


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (UNDECLARED, "declare a vendor's with VendorOperation('NEGATE_EX', CODE)"),
        ('VendorOperation("ADD", 5000)', "NNAPI or nnapid has it"),
        ('VendorOperation("MINE", 3)', "past NNAPI's own"),
        ('VendorOperation("MINE", "5000")', "a whole number"),
        ('VendorOperation("a*/b", 5000)', "no name for an operation"),
        ('VendorOperation("MINE", 5000); VendorOperation("MINE", 5001)', "has the code 5000"),
    ],
)
def test_a_faulty_declaration(project, spec, cause):
    project.cases(DECLARED, "earlier")
    with pytest.raises(GeneratorError) as caught:
        project.cases(spec)
    assert cause in str(caught.value)


def test_a_helper_imports_the_language_as_on_android(project):
    (project.specs / "helper.py").write_text(
        "from test_generator import Internal\nimport test_generator as tg\n"
        "def negated(model, x):\n"
        "    t = Internal('t', 'TENSOR_FLOAT32', '{}')\n"
        "    assert isinstance(model, tg.Model)\n"
        "    model.Operation('NEG', x).To(t)\n"
        "    return t\n"
    )
    before = sys.modules.get("test_generator")
    cases = project.cases("""
        import helper
        x, y = Input("x", "TENSOR_FLOAT32", "{1}"), Output("y", "TENSOR_FLOAT32", "{1}")
        model = Model()
        model.Operation("ABS", helper.negated(model, x)).To(y)
        Example({x: [2], y: [2]})
    """)
    assert [each.name for each in cases["sample"].main.operations] == ["NEG", "ABS"]
    assert sys.modules.get("test_generator") is before


def test_a_profiles_tolerances(project):
    case = project.cases(DENSE)["sample_all_inputs_as_internal"]
    (output,) = case.main.pick(case.main.outputs)

    def tolerance(**entries):
        return fit(case, target(project, **entries)).tolerance(output.type)

    loose = {"float32": {"absolute": 0.5}}
    assert tolerance(tolerances={"float16": {"absolute": 0.5}}) == FLOAT32_TOLERANCE
    assert tolerance(tolerances=loose) == Tolerance(0.5, FLOAT32_TOLERANCE.relative)
    own = {"tolerances": {"float32": {"absolute": 0.25, "relative": 0}}}
    operations = {"FULLY_CONNECTED": own, "ADD": {"tolerances": {"float32": {"absolute": 9}}}}
    assert tolerance(tolerances=loose, operations=operations) == Tolerance(0.25, 0)


def test_an_examples_tolerance_gives_way_only_to_a_looser_one(project):
    case = project.cases(DENSE + "example.WithTolerance(0.25, 0.125)")["sample"]
    (output,) = case.main.pick(case.main.outputs)
    assert fit(case, target(project)).tolerance(output.type) == Tolerance(0.25, 0.125)
    looser = target(project, tolerances={"float32": {"absolute": 0.5}})
    assert fit(case, looser).tolerance(output.type) == Tolerance(0.5, 0.125)
    with pytest.raises(GeneratorError, match="finite and not negative"):
        project.cases(DENSE + "example.WithTolerance(math.nan)")


@pytest.mark.parametrize(("absolute", "status"), [(0.1, 1), (0.3, 0)])
def test_generated_tests_use_the_profiles_tolerance(runnable, absolute, status):
    runnable.write(DENSE.replace("[10 + 2**-8]", "[10.2]") + "example.DisableLifeTimeVariation()")
    path = profile(runnable, tolerances={"float32": {"absolute": absolute}})
    assert runnable.generate("--target", path) == 0
    assert (runnable.run_c().returncode, runnable.run_js().returncode) == (status, status)


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"tolerances": {"float": {}}}, "did you mean float"),
        ({"tolerances": {"float32": 0.1}}, '"tolerances" is an object such as'),
        ({"tolerances": {"float32": {"absolute": -1}}}, "is a number from 0"),
        ({"tolerances": {"float32": {"absolute": float("nan")}}}, "unlike NaN"),
        ({"tolerances": {"float32": {"abs": 1}}}, "unknown key 'abs'"),
        ({"vendor_operations": ["A"]}, "is an object such as"),
        ({"vendor_operations": {"A": 500}, "operations": {"A": {"code": 501}}}, "two codes"),
        ({"operations": {"NEGATE_EX": {}}}, "unknown operation 'NEGATE_EX'"),
    ],
)
def test_a_faulty_profile(project, entries, cause):
    with pytest.raises(GeneratorError) as caught:
        target(project, **entries)
    assert cause in str(caught.value)


def test_bf16_is_asked_of_the_library(runnable):
    """Under FP32's tolerance, only a library that really rounds the weight gives 10."""
    runnable.write(
        DENSE.replace("[10 + 2**-8]", "[10]")
        + 'example.DisableLifeTimeVariation().AddVariations("bf16", includeDefault=False)'
    )
    strict = {"bfloat16": {"absolute": 1e-5, "relative": 0}}
    assert runnable.generate("--target", profile(runnable, extensions=True, tolerances=strict)) == 0
    for result in (runnable.run_c("--device", "nnapid-cpu"), runnable.run_js()):
        assert result.returncode == 0, result.stdout


def test_a_plain_nnapi_library_is_asked_nothing_that_only_nnapid_does(project):
    plain = target(project)
    cases = [
        *load_spec(ROOT / "specs/extensions/convolution.mod.py").cases,
        project.cases(DENSE + 'example.AddVariations("bf16")')["sample_bf16"],
    ]
    assert any("transposed_without_bias_float32" in case.name for case in cases)
    assert [case.name for case in cases if not isinstance(fit(case, plain), Skip)] == []
