"""The command line itself, and bench, inspect, capabilities and status."""

import json
from pathlib import Path

import numpy as np
import pytest
from nnapi_command import ROOT, noise
from tflite_builder import SAME, Graph, given

COMMANDS = ["run", "bench", "inspect", "compare", "record", "capabilities", "status"]
X = noise(1, 8, 8, 16)
MULTIPLY_ADDS = 8 * 8 * 16 * 16


@pytest.fixture
def model(nnapi):
    graph = Graph()
    y = graph.add(
        "CONV_2D", [given(X, name='in "é" \\'), noise(16, 1, 1, 16), noise(16)], X, (SAME, 1, 1)
    )
    graph.add("SOFTMAX", [y], X, (1.0,))
    return nnapi.model(graph)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_the_manual_has_each_option(nnapi, command):
    text = nnapi.text(command, "--help")
    assert f"Example:\n  nnapi {command} " in text
    assert command in nnapi.text("--help")
    options = [line.split()[0] for line in text.splitlines() if line.startswith("  --")]
    manual = (ROOT / "docs/command-line.md").read_text()
    assert "--json" in options and [each for each in options if f"`{each}" not in manual] == []


def test_version(nnapi):
    assert nnapi.text("--version") == f"nnapi {(ROOT / 'VERSION').read_text().strip()}\n"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "name a command"),
        ("walk", "no command 'walk'"),
        ("run", "needs a model"),
        ("inspect m x", "does not expect 'x'"),
        ("run m --dot", "no option '--dot'"),
        ("run m --top", "--top needs a value"),
        ("run m --std 0", "cannot be 0"),
        ("bench m --threads 0", "--threads takes a whole number"),
        ("bench m --runs 1x", "not '1x'"),
        ("bench m --precision fp8", "fp32, fp16 or bf16, not 'fp8'"),
        ("inspect m --json --dot", "exclude each other"),
        ("status -x", "no option '-x'"),
    ],
)
def test_a_wrong_command_line_exits_with_2(nnapi, line, cause):
    assert cause in nnapi.failure(*line.split(), status=2)


def test_a_failure_to_print_is_a_failure(nnapi):
    with Path("/dev/full").open("w") as full:
        assert nnapi.call("capabilities", stdout=full).returncode == 1


@pytest.mark.parametrize("flags", [[], ["--burst"], ["--device", "nnapi-reference"]])
def test_bench(nnapi, model, flags):
    report = nnapi.json("bench", model, "--runs", 7, "--threads", 1, *flags)
    assert (report["runs"], report["threads"], report["mode"]) == (7, 1, "embedded")
    assert 0 < report["min_ms"] <= report["median_ms"] <= report["p90_ms"] <= report["max_ms"]
    assert nnapi.text("bench", model, "--seconds", 0.001, *flags).startswith("median ")


def test_profile_and_trace(nnapi, model):
    steps = nnapi.json("bench", model, "--runs", 2, "--profile", "--trace", "t.json")["steps"]
    assert [step["operation"] for step in steps] == ["CONV_2D", "SOFTMAX"]
    assert sum(step["share"] for step in steps) == pytest.approx(1, abs=1e-4)
    assert steps[0]["gmac_per_second"] == pytest.approx(
        MULTIPLY_ADDS / steps[0]["time_ms"] / 1e6, 1e-4
    )
    events = json.loads((nnapi.folder / "t.json").read_text())["traceEvents"]
    assert [(event["ph"], event["name"]) for event in events] == [
        ("X", "CONV_2D"),
        ("X", "SOFTMAX"),
    ] * 2
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    assert steps[0]["kernel"] in nnapi.text("bench", model, "--runs", 2, "--profile")


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_lower_precision_comes_close(nnapi, model, precision):
    (exact,), (rough,) = nnapi.run(model, [X]), nnapi.run(model, [X], "--precision", precision)
    np.testing.assert_allclose(rough, exact, atol=0.03)
    assert (rough != exact).any()


def test_inspect(nnapi, model):
    report = nnapi.json("inspect", model)
    assert report["inputs"] == [{"name": 'in "é" \\', "type": "float32", "shape": [1, 8, 8, 16]}]
    assert report["operations"] == {"CONV_2D": 1, "SOFTMAX": 1}
    assert report["multiply_adds"] == MULTIPLY_ADDS
    assert report["weight_bytes"] >= 16 * 16 * 4 and report["winograd_bytes"] == 0
    text = nnapi.text("inspect", model)
    assert all(
        part in text for part in ("float32 [1, 8, 8, 16]", "1  SOFTMAX", "arena", "Winograd")
    )


def test_graphviz_keeps_names_as_text(nnapi, model):
    lines = nnapi.text("inspect", model, "--dot").splitlines()
    assert r'  input0 [shape=ellipse, label="in \"é\" \\\nfloat32 [1, 8, 8, 16]"];' in lines
    edges = [line.split()[:3:2] for line in lines if "->" in line]
    assert edges == [
        ["input0", "operation0"],
        ["operation0", "operation1"],
        ["operation1", "output0"],
    ]


def test_capabilities(nnapi):
    operations = nnapi.json("capabilities")["operations"]
    listed = [line.split()[0].rstrip("*") for line in nnapi.text("capabilities").splitlines()[1:]]
    assert listed == list(operations) and operations["CONV_2D"]["code"] == 3


def test_capabilities_leave_out_the_types_that_bitcast_refuses(nnapi):
    types = nnapi.json("capabilities")["operations"]["BITCAST"]["types"]
    assert {"TENSOR_FLOAT32", "TENSOR_QUANT8_ASYMM"} <= set(types)
    assert not [name for name in types if "BOOL" in name or "PER_CHANNEL" in name]


def test_status_and_runs_through_a_daemon(nnapi, model, daemon):
    assert "No daemon is in use" in nnapi.text("status")
    (embedded,) = nnapi.run(model, [X])
    nnapi.address = daemon
    np.testing.assert_array_equal(nnapi.run(model, [X])[0], embedded)
    assert nnapi.json("bench", model, "--runs", 2, "--profile", "--burst")["mode"] == "daemon"
    assert nnapi.json("status")["latency"]["executions"] > 0
    text = nnapi.text("status")
    assert all(
        part in text
        for part in ("clients:", "models:", "memory:", "queue:", "latency:", "seccomp:")
    )


def test_a_named_daemon_that_is_absent_is_an_error(nnapi, model):
    nnapi.address = f"unix:{nnapi.folder}/absent"
    assert "absent" in nnapi.failure("status")
    assert "absent" in nnapi.failure("bench", model)
