import json

import numpy as np
import pytest
from conftest import SHARED
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from nnapi_testgen.cli import main
from nnapi_testgen.errors import GeneratorError
from nnapi_testgen.golden import Layer, encode_golden, read_golden

GOLDEN = SHARED / "golden"

# A golden file's activations are NCHW, its filters [out, in, height, width], its dense weights
# [in, units].
LAYER = """
def layer(path, precision, weights, source, result, padding=None, stride=1, dilation=1):
    golden = GoldenFile(path, weights=[weights, [weights[0] if padding else weights[1]]],
                        inputs=[source], outputs=[result], precision=precision)
    (w, b), (x,), (y,) = golden.weights, golden.inputs, golden.outputs
    w = w.transpose(0, 2, 3, 1) if padding else w.T
    if not padding:
        y = y.reshape(len(y), -1)
    kind = "TENSOR_" + precision.upper()
    source, result = Input("x", (kind, x.shape)), Output("y", (kind, y.shape))
    operands = source, Parameter("w", (kind, w.shape), w), Parameter("b", (kind, b.shape), b)
    if padding:
        settings = padding, stride, stride, 0, True, dilation, dilation
        Model().Operation("CONV_2D", *operands, *settings).To(result)
    else:
        Model().Operation("FULLY_CONNECTED", *operands, 0).To(result)
    Example({source: x, result: y}).DisableLifeTimeVariation()
"""
SAME, VALID = 1, 2
LAYERS = {
    "fc_plain": ([10, 5], [3, 1, 1, 10], [3, 1, 1, 5]),
    "fc_single_batch": ([10, 4], [1, 1, 1, 10], [1, 1, 1, 4]),
    "conv2d_mb_minimum": ([3, 1, 2, 2], [3, 1, 4, 4], [3, 3, 3, 3], VALID),
    "conv2d_mb_same_remain": ([2, 1, 3, 3], [3, 1, 4, 4], [3, 2, 4, 4], SAME),
    "conv2d_mb_same_uneven_remain": ([2, 3, 3, 3], [3, 3, 4, 4], [3, 2, 2, 2], SAME, 2),
    "conv2d_mb_valid_drop_last": ([2, 3, 3, 3], [3, 3, 7, 7], [3, 2, 3, 3], VALID, 2),
    "conv2d_mb_dilation": ([2, 3, 3, 3], [3, 3, 11, 11], [3, 2, 7, 7], VALID, 1, 2),
}


@pytest.mark.skipif(not GOLDEN.is_dir(), reason=f"needs the golden files in {GOLDEN}")
def test_keras_layers_pass(runnable):
    calls = [
        f"layer({str(GOLDEN / f'{name}{suffix}.nnlayergolden')!r}, {precision!r}, *{shapes})"
        for name, shapes in LAYERS.items()
        for suffix, precision in (("", "float32"), ("_w16a16", "float16"))
    ]
    runnable.write(LAYER + "\n".join(calls))
    assert runnable.generate() == 0
    assert runnable.run_c().stdout.endswith("# 14 passed, 0 failed, 0 skipped\n")
    assert json.loads(runnable.run_js().stdout)["stats"]["passes"] == 14


@pytest.mark.parametrize("precision", ["float32", "float16"])
@given(data=st.data())
def test_a_file_reads_back_equal(tmp_path_factory, precision, data):
    tensors = st.lists(arrays(precision, array_shapes(min_side=0, max_side=3)), max_size=2)
    groups = [data.draw(tensors) for _ in range(3)]
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(encode_golden(Layer(*groups), precision))
    read = read_golden(path, precision, *([each.shape for each in group] for group in groups))
    assert [[each.tobytes() for each in group] for group in vars(read).values()] == [
        [each.tobytes() for each in group] for group in groups
    ]


def test_a_recorded_case_makes_the_same_case(project):
    spec = """
        x, y = Input("x", ("TENSOR_FLOAT32", [2])), Output("y", ("TENSOR_FLOAT32", [2]))
        Model().Operation("ADD", x, Parameter("w", ("TENSOR_FLOAT32", [1]), {}), 0).To(y)
        Example({{x: {}, y: {}}}).AddVariations("float16")
    """
    original = project.cases(spec.format([0.1], [1, 2], [1.1, 2.1]))
    for name, precision in (("sample", "float32"), ("sample_float16", "float16")):
        project.write(spec.format([0.1], [1, 2], [1.1, 2.1]))
        output = str(project.specs / "add.nnlayergolden")
        assert (
            main(
                ["record", str(project.specs / "sample.mod.py"), "--case", name, "--output", output]
            )
            == 0
        )
        reading = f"""
        g = GoldenFile("add.nnlayergolden", weights=[[1]], inputs=[[2]], outputs=[[2]],
                       precision="{precision}")"""
        again = project.cases(reading + spec.format("g.weights[0]", "g.inputs[0]", "g.outputs[0]"))
        assert again[name] == original[name]


def tensor(count):
    return np.int32(count).tobytes() + np.arange(1, count + 1, dtype="<f4").tobytes()


WHOLE = tensor(2) + tensor(3) + tensor(4)
TRAINING = tensor(2) + tensor(2) + tensor(3)


@pytest.mark.parametrize(
    ("content", "precision", "cause"),
    [
        (WHOLE[:-1], "float32", r"output 0 of shape \[4\] takes 20 bytes .* only 19 left"),
        (b"", "float32", r"weight 0 of shape \[2\] takes 12 bytes .* only 0 left"),
        (WHOLE, "float16", r"input 0 of shape \[3\] has 3 elements, but the file counts 16256"),
        (WHOLE + TRAINING[:-4], "float32", "input derivative 0 .* 16 bytes .* only 12"),
        (WHOLE + tensor(5), "float32", "gradient 0 .* has 2 elements, but the file counts 5"),
        (WHOLE + TRAINING + b"x", "float32", "1 bytes follow"),
    ],
)
def test_a_faulty_file_names_the_tensor_and_both_sizes(tmp_path, content, precision, cause):
    (tmp_path / "layer").write_bytes(content)
    with pytest.raises(GeneratorError, match=cause):
        read_golden(tmp_path / "layer", precision, [[2]], [[3]], [[4]])


def test_what_float16_cannot_hold_is_refused():
    assert len(encode_golden(Layer([], [np.zeros(32767)], []), "float16")) == 65536
    with pytest.raises(GeneratorError, match=r"input 0 has 32768 elements.*at most 32767"):
        encode_golden(Layer([], [np.zeros(32768)], []), "float16")
    with pytest.raises(GeneratorError, match=r"output 0 has 70000\.0, too large"):
        encode_golden(Layer([], [], [np.array([7e4])]), "float16")
