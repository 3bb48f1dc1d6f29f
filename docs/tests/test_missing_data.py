"""A check that is asked for by name does not pass for want of its data."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def make(target, shared):
    command = ["env", "MAKEFLAGS=", "make", "--no-print-directory", target, f"SHARED={shared}"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_conformance_fails_without_its_cases(tmp_path):
    done = make("conformance", tmp_path)
    assert done.returncode
    assert f"There is no {tmp_path}/cts" in done.stderr


def test_ci_says_that_it_skips_them(tmp_path):
    assert "step make conformance-if-shared" in (ROOT / ".ci/run").read_text().splitlines()
    done = make("conformance-if-shared", tmp_path)
    assert done.returncode == 0
    assert "Skipping conformance" in [line.split(":")[0] for line in done.stdout.splitlines()]
