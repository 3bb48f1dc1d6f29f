"""A variation that would give a test which a right library fails is a mistake in the spec."""

import pytest
from nnapi_testgen.errors import GeneratorError

CONVOLUTION = """
x = Input("x", ("TENSOR_FLOAT32", [1, 1, 2, 2]))
w = Parameter("w", ("TENSOR_FLOAT32", [2, 1, 1, 2]), [1, 0, 0, -2.5])
b = Parameter("b", ("TENSOR_FLOAT32", [2]), [0, 1])
y = Output("y", ("TENSOR_FLOAT32", [1, 1, 2, 2]))
act, layout, stride = Int32Scalar("act", 0), BoolScalar("layout", False), Int32Scalar("stride", 1)
Model().Operation("CONV_2D", x, w, b, 1, stride, stride, act, layout).To(y)
example = Example({x: [-1, 2, 7, 4], y: [-1, -4, 7, -9]})
def quantized(scale, *left_out):
    types = {x: (Q, scale, 128), w: (Q, 0.5, 128), b: ("TENSOR_INT32", scale / 2), y: (Q, 0.25, 99)}
    return DataTypeConverter().Identify({k: v for k, v in types.items() if k not in left_out})
Q = "TENSOR_QUANT8_ASYMM"
"""
REDUCTION = """
x = Input("x", ("TENSOR_FLOAT32", [2, 2]))
y = Output("y", ("TENSOR_FLOAT32", [2, 2]))
axis = Int32Scalar("axis", 1)
Model().Operation("L2_NORMALIZATION", x, axis).To(y)
example = Example({x: [3, 4, 0, 2], y: [0.6, 0.8, 0, 1]})
"""
HALVES = """
x, y = Input("x", ("TENSOR_FLOAT32", [2])), Output("y", ("TENSOR_FLOAT32", [2]))
Model().Operation("MUL", x, [0.5], 0).To(y)
example = Example({x: [8, 140000], y: [4, 70000]})
"""
CLAMPED = CONVOLUTION.replace('"act", 0', '"act", 1').replace("[-1, -4, 7, -9]", "[0, 0, 7, 0]")


@pytest.mark.parametrize(
    ("spec", "call", "cause"),
    [
        (CONVOLUTION, "AddAllActivations(y)", "needs the INT32 activation operand"),
        (CONVOLUTION, "AddRelu(y)", "needs the INT32 activation operand"),
        (CONVOLUTION, "AddAllActivations(act)", "needs the output that it clamps"),
        (CONVOLUTION, "AddVariations(ActivationConverter('relu'))", "needs the output"),
        (CONVOLUTION, "AddRelu(y, stride)", "'y' would be -1 at index 0, but 0 is expected"),
        (CONVOLUTION, "AddVariations(('relu1', [x, w, y, act]))", None),
        (CLAMPED, "AddAllActivations(y, act)", "'none' makes a wrong test"),
        (CONVOLUTION, "AddNchw()", "needs its operands"),
        (CONVOLUTION, "AddNchw(x, y)", "needs the BOOL layout flag of CONV_2D"),
        (CONVOLUTION, "AddNchw(x, layout)", "'y' would have the shape [1, 2, 1, 2]"),
        (CONVOLUTION, "AddNchw(y, layout)", "'nchw' makes a wrong test"),
        (CONVOLUTION, "AddNchw(x, w, y, layout)", "'nchw' makes a wrong test"),
        (CONVOLUTION, "AddInput()", "needs its operands"),
        (CONVOLUTION, "AddVariations(quantized(0.5, y))", "'y' TENSOR_FLOAT32"),
        (CONVOLUTION, "AddVariations(quantized(0.5, b))", "does not take these types together"),
        (CONVOLUTION, "AddVariations(quantized(0.02))", "'quant8' makes a wrong test: 'y' would"),
        (CONVOLUTION, "AddVariations('quant8')", "needs scale="),
        (CONVOLUTION, "AddVariations('fp64')", "(known: relaxed, bf16, bfloat16, float16, int32"),
        (REDUCTION, "AddAllAxis(x, y)", "'dim2_axis0_neg' makes a wrong test"),
        (REDUCTION, "AddAllAxis(x, axis)", "makes a wrong test"),
        (REDUCTION, "AddAllDims(y, axis)", "makes a wrong test"),
        (HALVES, "AddVariations('int32')", "'y' would be 0 at index 0, but 4 is expected"),
        (
            HALVES.replace("140000", "80000").replace("70000", "40000"),
            "AddVariations('float16')",
            "inf",
        ),
    ],
    ids=lambda value: None if value is None or "\n" not in value else "",
)
def test_a_variation_that_would_give_a_wrong_test(project, spec, call, cause):
    with pytest.raises(GeneratorError) as caught:
        project.cases(f"{spec}example.{call}")
    line = (
        11 if "quantized(" in call else len(spec.splitlines()) + 1
    )  # Where the converter is made.
    assert f"sample.mod.py:{line}: " in str(caught.value)
    assert (cause or "makes a wrong test") in str(caught.value)


@pytest.mark.parametrize(
    ("spec", "call", "count"),
    [
        (CONVOLUTION, "AddAllActivations(y, act).AddNchw(x, y, layout)", 8),
        (CONVOLUTION, "AddVariations(quantized(0.5), 'float16', 'bf16').AddRelu(y, act)", 8),
        (CLAMPED, "AddVariations(('relu6', [y, act]))", 2),
        (REDUCTION, "AddAllDimsAndAxis(x, y, axis)", 6),
        (REDUCTION, "AddAllDims(x, y, axis)", 2),
        # These are for the library to judge.
        (REDUCTION.replace("0.6", "0.7"), "AddAllAxis(x, y, axis)", 4),
        (CONVOLUTION, "AddVariations(quantized(0.5, y)).ExpectFailure()", 2),
        (REDUCTION, "AddVariations(DataTypeConverter().Identify({x: 'TENSOR_INT32'}))", 2),
    ],
    ids=lambda value: None if "\n" not in str(value) else "",
)
def test_other_variations_are_accepted(project, spec, call, count):
    assert len(project.cases(f"{spec}example.DisableLifeTimeVariation().{call}")) == count


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (", act, layout)", ")", "CONV_2D has 6 inputs here, but takes 7, 8, 10, 11 or 13"),
        (".To(y)", ".To(y, Internal('z', 'TENSOR_FLOAT32'))", "has 2 outputs here, but takes 1"),
        ('"CONV_2D", x, w, b, 1, stride, stride, act, layout', '"PACK", x', "takes 2 or more"),
    ],
)
def test_a_wrong_number_of_operands(project, old, new, cause):
    spec = CONVOLUTION.replace(old, new)
    with pytest.raises(GeneratorError, match=f"sample.mod.py:7: .*{cause}"):
        project.cases(spec)
    assert project.cases(spec + "example.ExpectFailure()")["sample"].expects_failure


def test_an_implicit_variation_that_cannot_apply_is_left_out(project):
    cases = project.cases("""
        logits = Input("logits", ("TENSOR_FLOAT32", [1, 2]))
        seeds = Input("seeds", ("TENSOR_INT32", [2]))
        draws = Output("draws", ("TENSOR_INT32", [1, 64]))
        Model().Operation("RANDOM_MULTINOMIAL", logits, 64, seeds).To(draws)
        values = {logits: [0, 1], seeds: [1, 2], draws: [0] * 64}
        Example(values).WithMultinomialDistributionTolerance(0.2)
    """)
    assert list(cases) == ["sample"]


def test_an_input_with_no_rank_does_not_pass_through_an_add(project):
    cases = project.cases("""
        x, y = Input("x", "TENSOR_FLOAT32", "{}"), Output("y", "TENSOR_FLOAT32", "{}")
        Example({x: [2], y: [-2]}, model=Model().Operation("NEG", x).To(y))
    """)
    assert list(cases) == ["sample"]
