import re

import pytest
from support import ODD_PREFIX, ROOT, VERSION, run


@pytest.mark.parametrize("source", ["pip-wheel", "pip-git"])
def test_the_generator_writes_tests_that_pass(installed, source, tmp_path):
    testgen = installed / source / "bin/nnapi-testgen"
    assert run(testgen, "--version") == f"nnapi-testgen {VERSION}\n"
    spec = ROOT / "examples/average.mod.py"

    run(testgen, spec, "--c", tmp_path / "c", cwd=tmp_path)
    run("make", "-C", tmp_path / "c", f"LIBRARY={installed / ODD_PREFIX}/lib/libneuralnetworks.so")
    assert re.search(r"^ok 3 ", run(tmp_path / "c/nnapi-tests"), re.MULTILINE)

    for target in ("nnapid", "webml"):
        run(testgen, spec, "--target", target, "--js", tmp_path / target, cwd=tmp_path)
        printed = run("npx", "--no", "--", "mocha", tmp_path / target, cwd=installed / "mocha")
        assert re.search(r"\b[1-9]\d* passing", printed)


def test_the_shipped_specs_test_a_library(installed, tmp_path):
    library = installed / ODD_PREFIX / "lib/libneuralnetworks.so"
    options = "--library", library, "--shard", "1/50"
    printed = run(installed / "pip-wheel/bin/nnapi-testgen", "run", *options, cwd=tmp_path)
    assert printed.startswith(f"{len(list(ROOT.glob('specs/**/*.mod.py')))} specs ")
    assert printed.endswith(" passed, 0 failed, 0 skipped\n")
    assert (tmp_path / "nnapi-results/results-1-of-50.html").is_file()
