"""Cases as JSON vectors: a gzipped file for each spec, with a line for each case."""

from __future__ import annotations

import base64
import gzip
import io
import json
import posixpath
from collections import Counter
from typing import Any

from ..cases import EXACT, Case, Graph, Operand, Spec
from ..files import OutputFolder
from .literals import shortest_float32

Json = dict[str, Any]

ANDROID_FOLDERS = ("V1_", "AIDL_V")


def write_vectors(folder: OutputFolder, spec: Spec) -> None:
    # The vectors of Android's own specs stay Android's, byte for byte.
    convert = vector if spec.folder.startswith(ANDROID_FOLDERS) else _vector_with_exactness
    buffer = io.BytesIO()
    with gzip.GzipFile(fileobj=buffer, mode="wb", compresslevel=6, mtime=0) as file:
        for case in spec.cases:
            file.write(json.dumps(convert(case), separators=(",", ":")).encode() + b"\n")
    folder.write(posixpath.join(spec.folder, f"{spec.name}.jsonl.gz"), buffer.getvalue())


def _vector_with_exactness(case: Case) -> Json:
    """Marks the integer outputs that may not be off by one, and the case if that is all of them."""
    made = vector(case)
    types = {index: case.main.operands[index].type for index in case.main.outputs}
    integers = [index for index, each in types.items() if not (each.is_float or each.is_bool)]
    exact = [index for index in integers if case.tolerance(types[index]) == EXACT]
    for index in exact:
        made["main"]["operands"][index]["isExact"] = True
    return made | ({"exactIntegers": True} if exact and exact == integers else {})


def vector(case: Case) -> Json:
    # Written only when set, so that NNAPI's own cases have exactly the established keys.
    additions = {
        "allowExtensions": case.allows_extensions,
        "exactIntegers": case.is_exact,
        "dynamicOutputs": case.has_dynamic_outputs,
        "precision": case.precision,
    }
    return {
        "name": case.name,
        "main": _graph(case.main),
        "referenced": [_graph(graph) for graph in case.referenced],
        "isRelaxed": case.is_relaxed,
        "expectFailure": case.expects_failure,
        "expectedMultinomialDistributionTolerance": case.multinomial_tolerance,
        "minSupportedVersion": case.version,
    } | {key: value for key, value in additions.items() if value}


def _graph(graph: Graph) -> Json:
    consumers = Counter(index for operation in graph.operations for index in operation.inputs)
    return {
        "operands": [_operand(each, consumers[index]) for index, each in enumerate(graph.operands)],
        "operations": [
            {"type": each.name, "inputs": list(each.inputs), "outputs": list(each.outputs)}
            | ({"code": each.code} if each.code else {})
            for each in graph.operations
        ],
        "inputIndexes": list(graph.inputs),
        "outputIndexes": list(graph.outputs),
    }


def _operand(operand: Operand, consumers: int) -> Json:
    quantization: Json | None = None
    if channels := operand.type.channels:
        scales = [shortest_float32(scale) for scale in channels.scales]
        quantization = {"scales": scales, "channelDim": channels.axis}
        if channels.zero_points is not None:
            quantization["zeroPoints"] = list(channels.zero_points)
    return {
        "type": operand.type.name,
        "dimensions": list(operand.type.dimensions),
        "numberOfConsumers": consumers,
        "scale": shortest_float32(operand.type.scale),
        "zeroPoint": operand.type.zero_point,
        "lifetime": operand.lifetime.name,
        "channelQuant": quantization,
        "isIgnored": operand.is_ignored,
        "data": base64.b64encode(operand.data).decode(),
    }
