import re
import sys
from collections import Counter

import numpy as np
import pytest
from conftest import BUILD, LIBRARY, run
from nnapi_testgen.answers import F16, F32, NONE, U8, Samples, apply, tensor
from nnapi_testgen.answers.graph import Graph
from nnapi_testgen.loader import load_spec
from nnapi_testgen.random_graphs.bounds import Bounds
from nnapi_testgen.random_graphs.comparison import Verdict
from nnapi_testgen.random_graphs.recipes import Recipe, build
from nnapi_testgen.random_graphs.spec_text import spec_text

FAULTY = BUILD / "planted" / "libneuralnetworks.so.1"


def fuzz(*options, library=LIBRARY, **environment):
    command = sys.executable, "-m", "nnapi_testgen", "fuzz", "--library", library, *options
    return run(*command, **environment)


@pytest.mark.parametrize(("isa", "seed", "count"), [("", 1, 400), ("portable", 2, 150)])
def test_the_devices_agree(tmp_path, isa, seed, count):
    cap = {"NNAPID_ISA": isa} if isa else {}
    result = fuzz("--seed", seed, "--count", count, "--output", tmp_path, **cap)
    assert result.stdout == f"{count} graphs agreed, 0 did not\n", result.stderr
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("binary", "nnapid-cpu differs from nnapi-reference"),
        ("gemm", "nnapid-cpu differs from nnapi-reference"),
        ("pool", "the library ended the process"),
    ],
)
def test_a_planted_fault_is_found_and_shrunk_to_a_spec_that_shows_it(runnable, fault, message):
    places = "--output", runnable.specs, "--c", runnable.c
    result = fuzz("--count", 300, *places, library=FAULTY, PLANTED_FAULT=fault)
    assert result.returncode == 1, result.stderr
    assert message in result.stdout
    (path,) = runnable.specs.iterdir()
    (case,) = load_spec(path).cases
    assert len(case.main.operations) == 1
    assert sum(operand.type.count for operand in case.operands()) < 1000

    assert runnable.run_c().returncode == 0
    spoilt = runnable.run_c(LD_PRELOAD=str(FAULTY), PLANTED_FAULT=fault)
    assert "not ok 1" in spoilt.stdout


def test_a_seed_and_a_number_fix_a_graph_and_its_spec_holds_it_whole(project):
    for index in range(12):
        trial = build(Recipe(3, index))
        text = spec_text(trial, Verdict(), "")
        assert text == spec_text(build(Recipe(3, index, trial.script)), Verdict(), "")
        (case,) = project.cases(text).values()
        for side, operands in (("inputs", trial.graph.inputs), ("outputs", trial.graph.outputs)):
            written = [each.data for each in case.main.pick(getattr(case.main, side))]
            assert written == [each.stored.tobytes() for each in operands]


def test_graphs_are_varied_and_their_bounds_tight():
    trials = [build(Recipe(4, index)) for index in range(300)]
    names = Counter(step.name for trial in trials for step in trial.graph.operations)
    assert len(names) > 70
    assert names.total() > 5 * len(trials)
    for type_, most in ((F32, 1e-4), (F16, 3e-3)):
        shares = [
            np.median(trial.bounds[output]) / np.abs(output.real).max()
            for trial in trials
            for output in trial.graph.outputs
            if output.type == type_ and output.real.any()
        ]
        assert np.median(shares) < most


def bound(output):
    return Bounds(Graph.leading_to([output]).operations)[output]


def test_only_elements_near_a_discontinuity_are_excused():
    x = apply("MUL", tensor(F32, [[1, 1.0000001], [1.25, 2.5]]), tensor(F32, [3]), NONE)
    assert bound(apply("FLOOR", x)).tolist() == [[1, 1], [0, 0]]
    assert bound(apply("ARGMAX", x, 1)).tolist() == [np.inf, 0]


def test_cancellation_widens_the_bound_and_integers_have_none():
    x = apply("TANH", tensor(F32, [0.5, 0.5]))
    nearly = apply("SUB", x, tensor(F32, [0.4621, -0.5]), NONE)
    ill, well = bound(apply("DIV", tensor(F32, [1]), nearly, NONE))
    assert ill > 1000
    assert well < 1e-4
    assert bound(apply("TANH", Samples(0).tensor(U8, [5]))) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--library", "/nowhere.so"], "cannot use /nowhere.so"),
        (["--library", "libm.so.6"], "cannot use libm.so.6"),
        (["--seed", "-1"], "--seed must be at least 0"),
    ],
)
def test_a_wrong_option_gets_a_sentence(options, message):
    result = fuzz(*options, "--jobs", 1)
    assert result.returncode == 2
    assert re.search(message, result.stderr)
    assert "Traceback" not in result.stderr
