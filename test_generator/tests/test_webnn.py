"""The webnn target, on nnapid's WebNN. open_in_browser.py tries its page."""

import json
import re

import pytest
from conftest import ROOT, Project, run
from nnapi_testgen.cli import main

SPEC = """
    x = Input("x", ("TENSOR_FLOAT32", [1, 2, 2, 1]))
    y = Output("y", ("TENSOR_FLOAT32", [1, 1, 1, 1]))
    layout = BoolScalar("layout", False)
    model = Model().Operation("AVERAGE_POOL_2D", x, 2, 1, 1, 2, 2, 0, layout).To(y)
    quant8 = DataTypeConverter().Identify({
        x: ("TENSOR_QUANT8_ASYMM", 0.5, 3), y: ("TENSOR_QUANT8_ASYMM", 0.5, 3)})
    example = Example({x: [1, 2, 3, 6], y: [3]}, model=model).DisableLifeTimeVariation()
    example.AddNchw(x, y, layout).AddVariations("float16", quant8)
"""
# Changes nnapid's WebNN before the tests load.
CHANGED = "require({register!r}); const {{ prototype: builder }} = MLGraphBuilder; {change}"
WITH_LIMITS = """
    const {{ opSupportLimits }} = MLContext.prototype;
    MLContext.prototype.opSupportLimits = function () {{
      const limits = opSupportLimits.call(this);
      {0};
      return limits;
    }};"""


@pytest.fixture(scope="module")
def pools(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("webnn"))
    project.write(SPEC)
    assert main([str(project.specs), "--js", str(project.js), "--target", "webnn"]) == 0
    return project


def results(project, change=""):
    setup = project.folder / "setup.js"
    setup.write_text(CHANGED.format(register=str(ROOT / "bindings/node/register"), change=change))
    return json.loads(project.run_js("--require", setup).stdout)


def test_a_quantized_case_is_dequantize_operate_quantize(pools):
    text = (pools.js / "specs-sample.test.js").read_text()
    last = text.rpartition("onWebnn(")[2]
    methods = [each for each in re.findall(r"builder\.(\w+)", last) if each != "constant"]
    assert methods == ["input", "dequantizeLinear", "averagePool2d", "quantizeLinear"]


def test_a_wrong_implementation_fails_every_case(pools):
    stats = results(pools, "builder.averagePool2d = builder.maxPool2d;")["stats"]
    assert (stats["passes"], stats["failures"]) == (0, 6)


@pytest.mark.parametrize(
    ("change", "reason", "count"),
    [
        (
            WITH_LIMITS.format("limits.averagePool2d.input.dataTypes = ['float32']"),
            "no float16 for the input of averagePool2d",
            2,
        ),
        (
            WITH_LIMITS.format("limits.quantizeLinear.zeroPoint.rankRange.max = 3"),
            "no rank 4 for the zeroPoint of quantizeLinear",
            2,
        ),
        (WITH_LIMITS.format("delete limits.dequantizeLinear"), "no dequantizeLinear", 2),
        (
            """const { averagePool2d } = builder;
            builder.averagePool2d = function (x, options) {
              if (options.layout === 'nchw') throw new TypeError('Unsupported layout');
              return averagePool2d.call(this, x, options);
            };""",
            "no nchw for averagePool2d",
            3,
        ),
    ],
    ids=["type", "rank", "method", "layout"],
)
def test_what_an_implementation_lacks_is_skipped_with_the_reason(pools, change, reason, count):
    report = results(pools, change)
    assert report["stats"]["passes"] == 6 - count
    assert all(f"[skipped: this WebNN has {reason}]" in each["title"] for each in report["pending"])
    assert len(report["pending"]) == count


def test_our_own_specs_pass(tmp_path):
    """A part of them. `make cts-webnn` takes all."""
    names = ("convolution/transpose_conv_2d", "movement/slices", "recurrent/rnn")
    specs = [str(ROOT / f"specs/{name}.mod.py") for name in names]
    assert main([*specs, "--js", str(tmp_path), "--target", "webnn"]) == 0
    ran = run(ROOT / "node_modules/.bin/mocha", "--reporter", "json", *tmp_path.glob("*.test.js"))
    report = json.loads(ran.stdout)
    assert not report["failures"]
    assert report["stats"]["passes"] > 100
