import json

import pytest
from conftest import LIBRARY, ROOT, run
from nnapi_testgen.cases import FLOAT16_TOLERANCE, Skip
from nnapi_testgen.codes import extension_operations, nnapi_operations
from nnapi_testgen.errors import GeneratorError
from nnapi_testgen.operand_types import TRAITS, UNDECLARED_TYPES, canonical_type_name
from nnapi_testgen.targets.fitting import fit
from nnapi_testgen.targets.profile import load_target
from nnapi_testgen.targets.signatures import TABLE
from nnapi_testgen.targets.webml import to_webml

WEBML = load_target("webml")

# Enough of a spec to write one operation on one line. Its values are never run.
PREAMBLE = """
F, H, Q, S = ("TENSOR_" + n for n in ("FLOAT32", "FLOAT16", "QUANT8_ASYMM", "QUANT8_ASYMM_SIGNED"))
I, IMAGE, feed = "TENSOR_INT32", [1, 2, 2, 1], {}
def make(kind, name, shape=IMAGE, scale=0, omitted=False):
    operand = kind("operand", (name, shape, scale))
    feed[operand] = [] if omitted else [1] * math.prod(shape)
    return operand
def i(*description, **options): return make(Input, *description, **options)
def o(*description): return make(Output, *description)
def check(name, *operands):
    model = Model().Operation(name, *operands[:-1]).To(operands[-1])
    return Example(feed, model=model).DisableLifeTimeVariation()
def conv(*options, stride=1):
    return check("CONV_2D", i(F), i(F), i(F, [1]), 1, stride, stride, 0, *options, o(F))
def quantized_conv(name, scale):
    weights = i(name, IMAGE, 0.1), i(I, [1], 0.01)
    return check("CONV_2D", i(name, IMAGE, 0.1), *weights, 1, 1, 1, 0, o(name, IMAGE, scale))
"""


def case_of(project, line):
    return list(project.cases(PREAMBLE + line).values())[-1]


def settings(case):
    """The values of the first operation's scalar inputs."""
    inputs = case.main.pick(case.main.operations[0].inputs)
    return [each.values.item() for each in inputs if not each.type.is_tensor]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('check("RELU", i(F), o(F))', "unsupported operation: RELU"),
        ('check("RESHAPE", i("TENSOR_BOOL8"), [4], o(F))', "operand type: TENSOR_BOOL8"),
        ('check("TANH", i(Q, IMAGE, 1), o(Q, IMAGE, 1))', "TANH on TENSOR_QUANT8_ASYMM"),
        ('check("SOFTMAX", i(F, [1, 2, 3]), 1.0, o(F, [1, 2, 3]))', "SOFTMAX on rank 3"),
        ("conv(True)", "unsupported layout: NCHW"),
        ('check("ADD", i(F), i(F, [1]), 0, o(F))', "inputs differ"),
        ('check("MUL", i(Q, IMAGE, 1), i(Q, IMAGE, 2), 0, o(Q, IMAGE, 4))', "inputs differ"),
        ('check("ADD", i(F), i(I), 0, o(F))', "inputs differ"),
        ("quantized_conv(Q, 0.01)", "output scale not above"),
        (
            'check("FULLY_CONNECTED", i(F), i(F), i(F, omitted=True), 0, o(F))',
            "input with no value",
        ),
        ('check("SOFTMAX", i(F), True, o(F))', "BOOL that is no layout flag"),
        ("conv(False, 2, 2, stride=2)", "dilation together with a stride"),
        ('check("RESIZE_BILINEAR", i(F), 2, 2, False, False, True, o(F))', "half-pixel"),
        ('check("TANH", i(F), o(F, [0]))', "zero-sized output"),
        ("conv().AddVariations(DynamicOutputShapeConverter())", "unknown dimensions"),
        ("conv().model.AllowExtensions()", "needs nnapid's extensions"),
    ],
)
def test_webml_skips(project, line, reason):
    case = case_of(project, line)
    outcome = fit(case, WEBML)
    assert isinstance(outcome, Skip)
    assert reason in outcome.reason
    assert fit(case, load_target("nnapid")) is case


@pytest.mark.parametrize(
    ("line", "name", "scalars"),
    [
        ('check("ADD", i(F, [3]), i(F, [1]), 0, o(F, [3]))', "ADD", [0]),
        ("quantized_conv(Q, 0.011)", "CONV_2D", [1, 1, 1, 0]),
        ("quantized_conv(S, 0.001)", "CONV_2D", [1, 1, 1, 0]),
        ("conv(False)", "CONV_2D", [1, 1, 1, 0]),
        ("conv(False, 1, 1, stride=2)", "CONV_2D", [1, 2, 2, 0]),
        ("conv(False, 2, 3)", "ATROUS_CONV_2D", [1, 2, 3, 0]),
        ('check("RESIZE_BILINEAR", i(F), 5, 3, False, o(F))', "RESIZE_BILINEAR", [3, 5]),
        ('check("RESIZE_BILINEAR", i(F), 5, 3, False, True, o(F))', "RESIZE_BILINEAR", [3, 5, 1]),
        ('check("RESIZE_BILINEAR", i(F), 2., 3., o(F, [1, 6, 4, 1]))', "RESIZE_BILINEAR", [6, 4]),
    ],
)
def test_webml_forms(project, line, name, scalars):
    case = to_webml(fit(case_of(project, line), WEBML))
    assert (case.main.operations[0].name, settings(case)) == (name, scalars)
    assert len(case.main.inputs) == 1
    assert "BOOL" not in {operand.type.name for operand in case.operands()}


def test_webml_fills_in_a_permutation(project):
    case = fit(case_of(project, 'check("TRANSPOSE", i(F), i(I, [0]), o(F))'), WEBML)
    assert [each.values.tolist() for each in case.main.operands if each.is_constant] == [
        [3, 2, 1, 0]
    ]
    assert len(case.main.operands) == 3


@pytest.mark.parametrize("variation", ["float16", "relaxed"])
def test_webml_keeps_the_float16_tolerance(project, variation):
    case = to_webml(fit(case_of(project, f"conv().AddVariations('{variation}')"), WEBML))
    (output,) = case.main.pick(case.main.outputs)
    assert (output.type.name, output.values.tolist()) == ("TENSOR_FLOAT32", [1] * 4)
    assert not case.is_relaxed
    assert case.tolerance(output.type) == FLOAT16_TOLERANCE


def test_nnapid_skips_androids_experiment_and_nothing_else(project):
    nnapid = load_target("nnapid")
    experiment = case_of(project, 'check("DENSIFY", i(F), o(F))')
    assert fit(experiment, nnapid).reason == "unsupported operation: DENSIFY"
    for line in ('check("EXP", i(I), o(I))', 'check("OEM_OPERATION", i(F), o(F))'):
        assert not isinstance(fit(case_of(project, line), nnapid), Skip)


def test_a_users_profile(project):
    path = project.folder / "mine.json"
    profile = {"layouts": ["NHWC"], "operations": {"CONV_2D": {"ranks": [4]}, "DEPTH_TO_SPACE": {}}}
    path.write_text(json.dumps(profile), "utf-8-sig")
    target = load_target(str(path))
    assert target.name == "mine"
    assert not isinstance(fit(case_of(project, "conv(False, 2, 2, stride=2)"), target), Skip)
    nchw = case_of(project, 'check("DEPTH_TO_SPACE", i(F), 1, True, o(F))')
    assert fit(nchw, target).reason == "unsupported layout: NCHW"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"types": [}', "bad.json:2: not JSON"),
        ("[]", "is a JSON object"),
        ('{"format": 2}', "reads format 1, not 2"),
        ('{"layout": []}', "did you mean layouts?"),
        ('{"types": "INT32"}', "expected a list"),
        ('{"operations": {"add": {}}}', "did you mean ADD?"),
        ('{"operations": {"ADD": {"ranks": ["4"]}}}', 'ADD: "ranks" is a list of whole numbers'),
        ('{"rewrites": [{}]}', "unknown rewrite"),
    ],
)
def test_a_faulty_profile(tmp_path, text, cause):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(GeneratorError) as caught:
        load_target(str(tmp_path / "bad.json"))
    assert cause in str(caught.value)


def test_the_copy_of_the_operation_table_is_current():
    copied = run("python3", ROOT / "test_generator" / "copy_table.py", LIBRARY)
    is_current = copied.stdout == TABLE.read_text()
    assert is_current, "run `make operations-page`"


def test_the_table_is_a_profile_with_every_operation_and_type(project):
    target = load_target(str(TABLE))
    assert set(target.operations) == {*nnapi_operations(), *extension_operations()}
    assert set(map(canonical_type_name, target.types)) == TRAITS.keys() - UNDECLARED_TYPES.keys()
    assert not isinstance(fit(case_of(project, "conv(True)"), target), Skip)
    assert isinstance(fit(case_of(project, 'check("EXP", i(I), o(I))'), target), Skip)
