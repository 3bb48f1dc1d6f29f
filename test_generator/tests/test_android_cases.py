"""Writes Android's plain cases as specs, from which we must derive the cases that Android did."""

import base64
import gzip
import json

import numpy as np
import pytest
from conftest import SHARED
from nnapi_testgen.emitters.vectors import vector
from nnapi_testgen.operand_types import OperandType

VECTORS = SHARED / "cts" / "vectors"
LARGEST_FILE = 1500  # To be quick.
KINDS = {"SUBGRAPH_INPUT": "Input", "SUBGRAPH_OUTPUT": "Output", "TEMPORARY_VARIABLE": "Internal"}


def values_of(operand):
    element = OperandType(operand["type"]).element
    return np.frombuffer(base64.b64decode(operand["data"]), element).tolist()


def declaration(name, operand):
    kind = "IgnoredOutput" if operand["isIgnored"] else KINDS.get(operand["lifetime"], "Parameter")
    type_ = tuple(operand[key] for key in ("type", "dimensions", "scale", "zeroPoint"))
    details = f", {values_of(operand) or None}" if kind == "Parameter" else ""
    if channels := operand["channelQuant"]:
        details += f", extraParams=SymmPerChannelQuantParams(**{channels})"
    return f"{name} = {kind}('{name}', {type_}{details})"


def spec_of(graph, variations):
    def names(indexes):
        return ", ".join(f"v{index}" for index in indexes)

    operands, (operation,) = graph["operands"], graph["operations"]
    ports = graph["inputIndexes"] + graph["outputIndexes"]
    return "\n".join(
        [
            *(declaration(f"v{index}", operand) for index, operand in enumerate(operands)),
            f"model = Model().Operation('{operation['type']}', {names(operation['inputs'])})",
            f"model.To({names(operation['outputs'])})",
            f"feed = {{{', '.join(f'v{i}: {values_of(operands[i])}' for i in ports)}}}",
            f"Example(feed).AddVariations(*{variations})",
        ]
    )


def with_values(graph):
    """Not bytes, because Android loses the sign of a zero when it converts to FP16."""
    return graph | {"operands": [each | {"data": values_of(each)} for each in graph["operands"]]}


@pytest.mark.skipif(not VECTORS.is_dir(), reason=f"there is no {VECTORS}")
def test_variations_of_a_plain_case_are_androids(project):
    compared = 0
    for path in sorted(VECTORS.glob("*/*.jsonl.gz")):
        name = path.name.removesuffix(".jsonl.gz")
        if path.stat().st_size > LARGEST_FILE:
            continue
        lines = gzip.decompress(path.read_bytes()).splitlines()
        theirs = {case["name"]: case for case in map(json.loads, lines)}
        plain = theirs.get(name)
        if not plain or plain["referenced"] or plain["expectFailure"] or plain["isRelaxed"]:
            continue
        if len(plain["main"]["operations"]) > 1:
            continue
        variations = ["relaxed", *["float16"] * (f"{name}_float16" in theirs)]
        ours = project.cases(spec_of(plain["main"], variations), name)
        for key in ours.keys() & theirs.keys():
            case, expected = vector(ours[key]), theirs[key]
            assert case["isRelaxed"] == expected["isRelaxed"], key
            assert with_values(case["main"]) == with_values(expected["main"]), key
            compared += 1
    assert compared == 891
