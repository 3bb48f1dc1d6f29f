import numpy as np
import pytest
from nnapi_testgen.cases import Lifetime
from nnapi_testgen.errors import GeneratorError
from nnapi_testgen.loader import load_spec

CONVOLUTION = """
x = Input("x", "TENSOR_FLOAT32", "{1, 1, 2, 2}")
w = Parameter("w", ("TENSOR_FLOAT32", [2, 1, 1, 2]), [1, 0, 0, -2])
b = Parameter("b", "TENSOR_FLOAT32", "{2}", [0, 1])
y = Output("y", ("TENSOR_FLOAT32", [1, 1, 2, 2]))
act, layout = Int32Scalar("act", 0), BoolScalar("layout", False)
model = Model().Operation("CONV_2D", x, w, b, 1, 1, 1, act, layout).To(y)
example = Example({x: [1, 2, 7, 4], y: [1, -3, 7, -7]})
"""
PLAIN = CONVOLUTION + "example.DisableLifeTimeVariation()\n"


def operand(case, name):
    return next(each for each in case.main.operands if each.name == name)


def values(case, name):
    return operand(case, name).values.tolist()


def test_implicit_variations_move_constants_and_inputs(project):
    cases = project.cases(CONVOLUTION)
    assert list(cases) == [
        "sample",
        "sample_all_inputs_as_internal",
        "sample_all_tensors_as_inputs",
        "sample_all_tensors_as_inputs_all_inputs_as_internal",
    ]
    graph = cases["sample_all_tensors_as_inputs"].main
    assert [each.name for each in graph.pick(graph.inputs)] == ["x", "w", "b"]
    internal = cases["sample_all_inputs_as_internal"]
    assert [each.name for each in internal.main.operations] == ["ADD", "CONV_2D"]
    assert operand(internal, "x").lifetime is Lifetime.TEMPORARY_VARIABLE
    assert values(internal, "x_new") == [1, 2, 7, 4]


def test_groups_multiply_and_repeated_names_are_numbered(project):
    cases = project.cases(
        PLAIN
        + 'example.AddNchw(x, y, layout).AddVariations("relaxed", includeDefault=False)\n'
        + "feed = {x: [0] * 4, y: [0, 1] * 2}\n"
        + 'Example(feed, feed, name="zero").DisableLifeTimeVariation()'
    )
    assert list(cases) == [
        *("sample_nhwc_relaxed", "sample_nchw_relaxed"),
        *("sample_zero", "sample_zero_2"),
    ]
    assert [case.example for case in cases.values()] == [1, 1, 2, 3]


def test_layout_and_activation(project):
    cases = project.cases(PLAIN + "example.AddNchw(x, y, layout).AddAllActivations(y, act)")
    case = cases["sample_nchw_relu6"]
    assert operand(case, "x").type.dimensions == (1, 2, 1, 2)
    assert [values(case, name) for name in ("x", "y", "act", "layout")] == [
        *([1, 7, 2, 4], [1, 6, 0, 0], [3], [1])
    ]
    assert values(cases["sample_nhwc_none"], "y") == [1, -3, 7, -7]


def test_quantization_per_tensor_and_per_channel(project):
    case = project.cases(
        PLAIN
        + """example.AddVariations(DataTypeConverter().Identify({
            x: ("TENSOR_QUANT8_ASYMM", 0.05, 10),
            w: ("TENSOR_QUANT8_SYMM_PER_CHANNEL", 0, 0, SymmPerChannelQuantParams(0, [0.5, 0.25])),
            b: ("TENSOR_INT32", 0, 0, SymmPerChannelQuantParams(0, [0.025, 0.0125], hide=True)),
            y: ("TENSOR_QUANT8_ASYMM", 0.5, 100),
        })).AddRelu(y, act)"""
    )["sample_channelQuant8_relu"]
    assert values(case, "x") == [30, 50, 150, 90]
    assert values(case, "w") == [2, 0, 0, -8]
    assert values(case, "b") == [0, 80]
    assert values(case, "y") == [102, 100, 114, 100]
    assert operand(case, "b").type.channels is None


def test_axis_converter_transposes_and_then_drops(project):
    cases = project.cases("""
        x = Input("x", ("TENSOR_INT32", [2, 3, 4, 5]))
        y = Output("y", ("TENSOR_INT32", [2, 3, 4, 5]))
        axis = Int32Scalar("axis", -1)
        Model().Operation("REVERSE", x, axis).To(y)
        Example({x: range(120), y: range(120)}).AddVariations(
            AxisConverter(-1, -2, 4, drop=[0, 1]).Identify([x, y, axis]))
    """)
    case = cases["sample_dim2_axis0_neg"]
    assert operand(case, "x").type.dimensions == (5, 4)
    assert values(case, "x") == np.arange(20).reshape(4, 5).T.ravel().tolist()
    assert values(case, "axis") == [-2]


@pytest.mark.parametrize(
    ("call", "labels"),
    [
        ("AddAxis([0], x, y, a)", ["", "dim2_axis0"]),
        ("AddAllPositiveAxis(x, y, a)", ["dim2_axis0", "dim2_axis1"]),
        ("AddAllAxis(x, y, a)", ["dim2_axis0_neg", "dim2_axis1_neg", "dim2_axis0", "dim2_axis1"]),
        ("AddDims([1], x, y, a)", ["", "dim1_axis0"]),
        ("AddAllDims(x, y, a)", ["dim2_axis1", "dim1_axis0"]),
        ("AddAllDimsAndPositiveAxis(x, y, a)", ["dim2_axis0", "dim2_axis1", "dim1_axis0"]),
    ],
)
def test_axis_shorthands(project, call, labels):
    cases = project.cases(f"""
        x, y = Input("x", ("TENSOR_FLOAT32", [2, 2])), Output("y", ("TENSOR_FLOAT32", [2, 2]))
        a = Int32Scalar("a", -1)
        Model().Operation("SOFTMAX", x, 1.0, a).To(y)
        Example({{x: [0] * 4, y: [0.5] * 4}}).DisableLifeTimeVariation().{call}
    """)
    assert [case.label for case in cases.values()] == labels


def test_android_10_dialect(project):
    cases = project.cases(
        PLAIN
        + "Configuration.test_dynamic_output_shape = False\n"
        + "example.AddInput(w, b).AddVariations(DynamicOutputShapeConverter())\n"
        + 'Example.SetVersion("V1_0", "sample_weight_as_input", "sample_dynamic_output_shape_2")\n'
        + 'none = Output("none", "TENSOR_FLOAT32", "{0, 2}")\n'
        + 'Model("empty").Operation("RELU", x).To(none)\n'
        + "Example({x: [0] * 4, none: [0]})"
    )
    assert len(cases["sample_weight_as_input"].main.inputs) == 3
    assert cases["sample_weight_as_input"].version == "V1_0"
    assert cases["sample_dynamic_output_shape"].has_dynamic_outputs
    assert operand(cases["sample_empty"], "none").data == b""


def test_inputs_become_constants(project):
    cases = project.cases(
        PLAIN + "example.AddInput(w).AddVariations(InputAsParameterConverter().Identify(x))"
    )
    case = cases["sample_weight_as_input_input_as_constant"]
    assert [each.name for each in case.main.pick(case.main.inputs)] == ["w"]
    assert operand(case, "x").is_constant


def test_versions_come_from_folder_model_and_override(project):
    text = PLAIN + "example.AddRelaxed().AddVariations('float16')\n"

    def versions(more):
        return [case.version for case in project.cases(text + more, "V1_2/s").values()]

    assert versions("") == ["V1_2", "V1_2", "UNKNOWN", "UNKNOWN"]
    more = "model.IntroducedIn('V1_0'); Example.SetVersion('V1_3', 's_float16')"
    assert versions(more)[:2] == ["V1_0", "V1_3"]


def test_operations_are_put_in_running_order(project):
    case = project.cases("""
        x, t, y = (kind("v", ("TENSOR_FLOAT32", [1])) for kind in (Input, Internal, Output))
        Model().Operation("NEG", t).To(y).Operation("ABS", x).To(t)
        Example({x: [2], y: [-2]})
    """)["sample"]
    assert [each.name for each in case.main.operations] == ["ABS", "NEG"]


def test_a_spec_does_not_affect_the_next(project):
    text = PLAIN.replace("[0, 1]", "[__import__('helper').BIAS, np.random.rand()]")
    for folder, bias in (("one", 1), ("two", 2)):
        (project.specs / folder).mkdir()
        (project.specs / folder / "helper.py").write_text(f"BIAS = {bias}")
    first = project.cases("Configuration.use_shm_for_weights = True" + text, "one/s")["s"]
    second = project.cases(text, "two/s")["s"]
    assert operand(first, "w").lifetime is Lifetime.CONSTANT_REFERENCE
    assert operand(second, "w").lifetime is Lifetime.CONSTANT_COPY
    assert values(second, "b") == [2, values(first, "b")[1]]


def test_byte_order_mark_and_crlf(project):
    path = project.write(CONVOLUTION)
    clean = load_spec(path)
    path.write_bytes(b"\xef\xbb\xbf" + CONVOLUTION.replace("\n", "\r\n").encode())
    assert load_spec(path) == clean


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ('"CONV_2D"', '"CONV2D"', 7, "unknown operation 'CONV2D'; did you mean CONV_2D?"),
        ('x", "TENSOR_FLOAT32', 'x", "TENSOR_FLOT32', 2, "did you mean TENSOR_FLOAT32?"),
        ('"{2}"', '"2"', 4, "cannot read the shape '2'"),
        ('"{2}"', '"{2}, nan, 0"', 4, "the scale nan is not a finite FLOAT32"),
        ("[0, 1]", "[0]", 4, "'b' has 1 values, but its shape [2] holds 2"),
        ("[0, 1]", "[0, '1']", 4, "not all numbers"),
        ("[1, -3, 7, -7]", "[1]", 8, "'y' has 1 values"),
        ("x: [1, 2, 7, 4], ", "", 8, "no values for 'x'"),
        ('"act", 0', '"act", 0.5', 6, "'act' has the value 0.5, which is no INT32"),
        ('"act", 0', '"act", 2**31', 6, "which is no INT32"),
        (".To(y)", "", 7, "CONV_2D has no outputs"),
        (".To(y)", ".To(x)", 7, "'x' is Input"),
        (", x, w", ", y, w", 7, "depends on its own output"),
        (", x, w", ", z, w", 7, "NameError: name 'z' is not defined"),
        ("model =", "model = =", 7, "SyntaxError"),
        ("model =", "raise SystemExit(0);", 7, "SystemExit"),
        ("-7]})", "-7]})\nexample.AddVariations('flaot16')", 9, "did you mean float16?"),
        ("-7]})", "-7]})\nexample.AddNchw(b)", 9, "'b' is not a 4-D tensor"),
        ("-7]})", "-7]})\nExample.SetVersion('V1_0', 'smaple')", 9, "did you mean sample?"),
        ("example = Example", "print", 1, "no Example"),
    ],
)
def test_mistakes_name_file_line_and_cause(project, old, new, line, cause):
    path = project.write(CONVOLUTION.replace(old, new))
    with pytest.raises(GeneratorError) as caught:
        load_spec(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert cause in str(caught.value)
