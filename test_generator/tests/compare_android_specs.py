"""Compares our reading of Android's specs with the vectors that Android's own generator gave."""

import base64
import gzip
import json
import os
from pathlib import Path

import numpy as np
from conftest import SHARED
from nnapi_testgen.emitters.vectors import vector
from nnapi_testgen.loader import load_spec

SPECS = os.environ["ANDROID_SPECS"]
VECTORS = SHARED / "cts" / "vectors"


def without_negative_zeros(case):
    """Android loses the sign of a zero when it converts to FP16. We keep it."""
    for operand in case["main"]["operands"]:
        if operand["type"] == "TENSOR_FLOAT16":
            values = np.frombuffer(base64.b64decode(operand["data"]), "<f2")
            operand["data"] = (values + np.float16(0)).tobytes()
    return case


def test_every_case_equals_androids():
    compared = 0
    for path in sorted(VECTORS.glob("*/*.jsonl.gz")):
        spec = load_spec(Path(SPECS, path.parent.name, path.name.replace(".jsonl.gz", ".mod.py")))
        ours = {case.name: without_negative_zeros(vector(case)) for case in spec.cases}
        theirs = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        assert ours == {case["name"]: without_negative_zeros(case) for case in theirs}, path
        compared += len(ours)
    assert compared == 9374
