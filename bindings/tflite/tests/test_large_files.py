"""Weights outside the FlatBuffer, and models inside a .litertlm."""

import struct

import numpy as np
import pytest
from nnapi_command import noise
from tflite_builder import given, model_table, one_operator, serialize

X, WEIGHTS = noise(2, 8), noise(40, 8)
MODEL, TOKENIZER, SECTION_OF_WEIGHTS = 3, 4, 7
BLOCK = 16384


def dense():
    return one_operator("FULLY_CONNECTED", [given(X), WEIGHTS, None], X @ WEIGHTS.T)


def with_external_weights(location, offset=0, packing=""):
    model = model_table(dense())
    (weights,) = (tensor for tensor in model[2][0][0] if tensor.pop(2, 0))
    weights[10] = 77
    buffer = {0: 77, 2: np.int64(offset), 3: np.int64(WEIGHTS.nbytes), 4: packing}
    return serialize(
        model | {4: [{}], 8: [{0: location}], 9: [buffer | {0: 5, 2: np.int64(0)}, buffer]}
    )


def signed(graph, name):
    return serialize(model_table(graph) | {7: [{2: name}]})


def container(*sections, version=1):
    """Each section is its type, its role and its bytes."""
    tables, body = [], b""
    for type_, role, data in sections:
        begin = np.int64(BLOCK + len(body))
        item = {0: "model_type", 1: 9, 2: {0: role}}
        tables.append({0: [item], 1: begin, 2: begin + len(data), 3: type_})
        body += data + bytes(-len(data) % BLOCK)
    header = serialize({1: {0: tables}})
    start = b"LITERTLM" + struct.pack("<4IQ", version, 5, 0, 0, 32 + len(header))
    return (start + header).ljust(BLOCK, b"\0") + body


def test_weights_in_another_file(nnapi):
    nnapi.write("poids é.bin", b"abc" + WEIGHTS.tobytes())
    nnapi.check(dense(), model=nnapi.write("m.tflite", with_external_weights("poids é.bin", 3)))


@pytest.mark.parametrize(
    ("details", "message"),
    [
        (["absent.bin"], '"absent.bin", which cannot be read: No such file'),
        (["../w.bin"], "not beneath the model's folder"),
        (["w.bin", 1], "too few for 1280 at offset 1"),
        (["w.bin", 0, "tiled"], 'packed as "tiled"'),
    ],
)
def test_external_weights_that_cannot_be_read(nnapi, details, message):
    nnapi.write("w.bin", WEIGHTS.tobytes())
    model = nnapi.write("m.tflite", with_external_weights(*details))
    assert message in nnapi.failure("inspect", model)


def test_a_container_has_the_signatures_of_all_its_models(nnapi):
    negation = one_operator("NEG", [given(X)], -X)
    sections = [
        (TOKENIZER, "", b"words"),
        (MODEL, "tf_lite_embedder", signed(negation, "embedder")),
        (MODEL, "TF_LITE_PREFILL_DECODE", signed(dense(), "decode")),
    ]
    model = nnapi.write("m.litertlm", container(*sections))
    assert nnapi.json("inspect", model)["signatures"] == ["decode", "embedder"]
    nnapi.check(dense(), model=model)
    nnapi.check(negation, model=model, flags=["--signature", "embedder"])


def test_a_container_with_its_weights_apart(nnapi):
    sections = [
        (SECTION_OF_WEIGHTS, "tf_lite_embedder", bytes(WEIGHTS.nbytes + 4)),
        (MODEL, "tf_lite_prefill_decode", with_external_weights("weights", 4)),
        (SECTION_OF_WEIGHTS, "tf_lite_prefill_decode", bytes(4) + WEIGHTS.tobytes()),
    ]
    nnapi.check(dense(), model=nnapi.write("m.litertlm", container(*sections)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (container((TOKENIZER, "", b"words")), "holds no .tflite model"),
        (container((MODEL, "", b"some words")), "no .tflite model"),
        (container((MODEL, "", signed(dense(), "a")), version=2), "version 2, not 1"),
        (container((MODEL, "", signed(dense(), "a")))[: BLOCK + 99], "damaged"),
        (b"LITERTLM", "damaged"),
    ],
    ids=["empty", "other_contents", "newer", "cut_short", "bare"],
)
def test_a_container_that_cannot_be_read(nnapi, data, message):
    assert message in nnapi.failure("inspect", nnapi.write("m.litertlm", data))
