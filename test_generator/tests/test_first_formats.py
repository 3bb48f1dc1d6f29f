"""What users stored with release 0.1.0 still opens whole. Never rewrite first_formats/: that
release wrote its golden file and its vectors, and read its spec and its profile."""

import gzip
import json
from collections import Counter
from pathlib import Path

from nnapi_testgen.cases import Skip
from nnapi_testgen.cli import main
from nnapi_testgen.emitters.vectors import vector
from nnapi_testgen.loader import load_spec
from nnapi_testgen.targets.fitting import fit
from nnapi_testgen.targets.profile import load_target

FOLDER = Path(__file__).parent / "first_formats"
SPEC = FOLDER / "dense.mod.py"


def test_the_spec_and_its_golden_file_give_the_same_vectors():
    stored = gzip.decompress((FOLDER / "dense.jsonl.gz").read_bytes()).splitlines()
    assert len(stored) == 48
    assert [vector(case) for case in load_spec(SPEC).cases] == list(map(json.loads, stored))


def test_the_golden_file_is_recorded_again_byte_for_byte(tmp_path):
    assert main(["record", str(SPEC), "--output", str(tmp_path / "again")]) == 0
    assert (tmp_path / "again").read_bytes() == (FOLDER / "dense.nnlayergolden").read_bytes()


def test_the_profile_skips_the_same_cases():
    target = load_target(str(FOLDER / "profile.json"))
    outcomes = [fit(case, target) for case in load_spec(SPEC).cases]
    assert target.name == "small-board"
    assert Counter(each.rule if isinstance(each, Skip) else "" for each in outcomes) == {
        "": 16,
        "unsupported operation": 16,
        "inputs differ in type, shape or quantization": 12,
        "unsupported type for the operation": 4,
    }
