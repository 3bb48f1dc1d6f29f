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
