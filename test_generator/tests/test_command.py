import gzip
import json
import re
import sys

import numpy as np
import pytest
from conftest import ROOT, run
from hypothesis import example, given
from hypothesis import strategies as st
from nnapi_testgen.cli import main
from nnapi_testgen.emitters.literals import float_text

TANH = """
x, y = Input("x", ("TENSOR_FLOAT32", [20])), Output("y", ("TENSOR_FLOAT32", [20]))
Model().Operation("TANH", x).To(y)
values = np.random.rand(20)
quant8 = DataTypeConverter("quant8", scale=1 / 128, zeroPoint=128)
Example({x: values, y: np.tanh(values)}).AddVariations("float16", quant8)
"""


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_mistake_costs_only_its_own_spec(project, capsys):
    broken = project.write("\nModel().Operation(1 / 0)", "a_broken")
    project.write(TANH)
    assert project.generate() == 1
    assert capsys.readouterr().err == f"{broken}:2: ZeroDivisionError: division by zero\n"
    assert [path.name for path in project.js.glob("*.test.js")] == ["specs-sample.test.js"]


def test_output_is_the_same_on_every_run(project):
    project.write(TANH)
    for seed in "12":
        out = project.folder / seed
        options = ("--c", out, "--js", out, "--json", out, "--report", out / "report.html")
        command = (sys.executable, "-m", "nnapi_testgen", project.specs, *options)
        assert run(*command, PYTHONHASHSEED=seed).returncode == 0
    assert contents(project.folder / "1") == contents(project.folder / "2")


def test_a_target_changes_no_vector(project):
    project.write(TANH)
    project.generate("--json", project.folder / "plain")
    project.generate("--json", project.folder / "webml", "--target", "webml")
    assert contents(project.folder / "plain") == contents(project.folder / "webml")
    lines = gzip.decompress((project.folder / "webml/specs/sample.jsonl.gz").read_bytes())
    types = [json.loads(line)["main"]["operands"][0]["type"] for line in lines.splitlines()]
    assert types[::2] == ["TENSOR_FLOAT32", "TENSOR_FLOAT16", "TENSOR_QUANT8_ASYMM"]


def test_counts_and_report(project, capsys):
    project.write(TANH)
    target, report = project.folder / "target.json", project.folder / "report.html"
    target.write_text('{"name": "<b>", "types": ["INT32", "TENSOR_FLOAT32", "TENSOR_FLOAT16"]}')
    assert project.generate("--target", target, "--report", report) == 0
    assert capsys.readouterr().out == (
        "1 spec for <b>, 6 cases: 4 generated, 2 skipped\n       2 unsupported operand type\n"
    )
    page = report.read_text()
    assert "<b>" not in page
    row = re.search("<tr><th>TANH</th>.*", page)[0]
    assert re.findall(r'class="(\w+)"[^>]*>([^<]*)', row)[:4] == [
        *(("generated", "2"), ("generated", "2")),
        *(("skipped", "2 skipped"), ("lacking", "no spec")),
    ]
    assert "<th>CONV_2D</th><td>NCHW</td>" in page


def test_a_name_outside_the_locale(project):
    target = project.folder / "target.json"
    target.write_text('{"name": "Zo\\u00eb"}')
    command = (sys.executable, "-m", "nnapi_testgen", project.write(TANH), "--target", target)
    assert run(*command, PYTHONIOENCODING="ascii").stdout.startswith("1 spec for Zo\\xeb,")


def test_specs_that_would_replace_each_other(project, capsys):
    project.write(TANH)
    project.write(TANH, "specs/sample")
    assert project.generate() == 1
    assert "would replace those of" in capsys.readouterr().err


def test_a_users_makefile_is_left_alone(project, capsys):
    project.write(TANH)
    project.c.mkdir()
    (project.c / "Makefile").write_text("all:")
    assert project.generate() == 1
    assert "is not ours to replace" in capsys.readouterr().err
    assert (project.c / "Makefile").read_text() == "all:"


def test_paths_that_cannot_be_used(project, capsys):
    assert main([str(project.folder / "absent")]) == 1
    assert main([str(project.specs)]) == 1
    spec = str(project.write(TANH))
    assert main([spec, "--js", spec]) == 1
    assert main([spec, "--target", "wbml"]) == 1
    causes = ["no such file or folder", "no *.mod.py file", "File exists", "not nnapid, webml"]
    for line, cause in zip(capsys.readouterr().err.splitlines(), causes, strict=True):
        assert cause in line


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"nnapi-testgen {(ROOT / 'VERSION').read_text()}"


@given(st.floats(width=32, allow_nan=False))
@example(np.uint32(0x15AE43FD).view(np.float32).item())  # Its shortest form rounds twice.
def test_a_literal_reads_back_through_a_double(value):
    assert np.float32(float(float_text(value))).tobytes() == np.float32(value).tobytes()


def test_a_removed_specs_tests_go_and_nothing_else(project):
    def generate():
        assert main([str(project.specs), *(f"--{kind}={out}" for kind in ("c", "js", "json"))]) == 0

    out = project.folder / "out"
    project.write(TANH)
    generate()
    (out / "spec-mine.c").write_bytes((out / "spec-specs-sample.c").read_bytes())
    expected = contents(out)
    removed = [project.write(TANH.replace("20", "2000"), name) for name in ("old/a", "edited")]
    generate()
    assert list(out.glob("c-data/*")) and list(out.glob("js-data/*"))
    edited = out / "specs-edited.test.js"
    edited.write_text("// Mine now.")
    for spec in removed:
        spec.unlink()
    generate()
    assert contents(out) == expected | {edited.relative_to(out): b"// Mine now."}
    assert {path.name for path in out.iterdir() if path.is_dir()} == {"include", "specs"}


def test_a_folder_from_the_first_release_is_cleaned_too(project):
    old = project.write(TANH, "old")
    project.generate()
    for folder in (project.c, project.js):
        next(folder.glob(".nnapi-testgen-*")).unlink()
    (project.js / "my-own.test.js").write_text("// Mine.")
    old.rename(old.with_name("new.mod.py"))
    project.generate()
    assert [path.name for path in project.c.glob("spec-*")] == ["spec-specs-new.c"]
    assert {path.name for path in project.js.glob("*.test.js")} == {
        *("my-own.test.js", "specs-new.test.js")
    }


def test_vectors_mark_indexes_as_exact(project):
    project.write("""
        x = Input("x", ("TENSOR_QUANT8_ASYMM", [2], 1.0))
        best, index = Output("best", (x.type.name, [1], 1.0)), Output("i", ("TENSOR_INT32", [1]))
        Example({x: [1, 2], index: [1]}, model=Model("a").Operation("ARGMAX", x, 0).To(index))
        topk = Model("b").Operation("TOPK_V2", x, 1).To(best, index)
        Example({x: [1, 2], best: [2], index: [1]}, model=topk)
    """)
    assert project.generate("--json", project.folder / "json") == 0
    lines = gzip.decompress((project.folder / "json/specs/sample.jsonl.gz").read_bytes())
    cases = {case["name"]: case for case in map(json.loads, lines.splitlines())}
    assert cases["sample_a"]["exactIntegers"] and "exactIntegers" not in cases["sample_b"]
    graph = cases["sample_b"]["main"]
    assert [graph["operands"][i].get("isExact") for i in graph["outputIndexes"]] == [None, True]
