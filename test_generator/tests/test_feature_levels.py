import base64
import gzip
import json

import pytest
from conftest import SHARED
from nnapi_testgen.cases import Case, Graph, Lifetime, Operand, Operation
from nnapi_testgen.feature_levels import OF_VERSION, feature_level
from nnapi_testgen.operand_types import OperandType

VECTORS = SHARED / "cts" / "vectors"
LARGEST_FILE = 30_000  # To be quick.


def case_of(graph):
    operands = [
        Operand(
            "",
            OperandType(each["type"], tuple(each["dimensions"]), each["scale"], each["zeroPoint"]),
            Lifetime[each["lifetime"]],
            base64.b64decode(each["data"]),
        )
        for each in graph["operands"]
    ]
    operations = [
        Operation(each["type"], tuple(each["inputs"]), tuple(each["outputs"]))
        for each in graph["operations"]
    ]
    ports = (tuple(graph[key]) for key in ("inputIndexes", "outputIndexes"))
    return Case("", Graph(tuple(operands), tuple(operations), *ports))


@pytest.mark.skipif(not VECTORS.is_dir(), reason=f"there is no {VECTORS}")
def test_the_level_of_a_graph_is_never_below_androids():
    """Android's is that of a driver, for which its runtime drops operands that have the default."""
    excess = {}
    for path in VECTORS.glob("*/*.jsonl.gz"):
        if path.stat().st_size > LARGEST_FILE:
            continue
        for theirs in map(json.loads, gzip.decompress(path.read_bytes()).splitlines()):
            version = theirs["minSupportedVersion"]
            if version != "UNKNOWN" and not theirs["expectFailure"]:
                ours = feature_level(case_of(theirs["main"]))
                excess[theirs["name"]] = ours - OF_VERSION.get(version, 1)
    assert len(excess) > 4000
    assert [name for name, levels in excess.items() if levels < 0] == []
    assert sum(map(bool, excess.values())) < len(excess) / 15
