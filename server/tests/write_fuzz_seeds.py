"""Writes valid conversations for fuzz_frames to start from: write_fuzz_seeds.py FOLDER."""

import json
import struct
import sys
from pathlib import Path

from harness import addition, floats, frame, tensor


def call(method, payload=b"", **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, payload


def conversations():
    place = {"memory": 3, "offset": 512, "length": 8, "dimensions": [2]}
    shared = {"compilation": 2, "inputs": [place], "outputs": [place | {"offset": 576}]}
    inline = {"compilation": 2, "inputs": [{"length": 8}], "outputs": [{"length": 8}]}
    mailbox = struct.pack("<I140xII40xQQI108xQQI", 1, 1, 1, 512, 8, 3, 576, 8, 3)
    options = {"device": "nnapid-cpu", "precision": "default", "priority": "low", "threads": 1}
    objects = [
        call("model.create", **addition([1, 2]), relaxed=True, extended=True),
        call("compilation.create", model=1, low_power=True, **options),
        call("memory.create", mailbox, size=36864, offset=0, writable=True),
    ]
    yield [call("daemon.hello", token="x"), call("daemon.ping"), call("daemon.status")]
    yield [*objects, call("compilation.execute", floats([1, 2]), profile=True, **inline)]
    yield [*objects, call("compilation.describe", compilation=2), call("request.cancel", id=1)]
    yield [*objects, call("burst.create", compilation=2, memory=3), call("burst.cancel", burst=4)]
    yield [
        *objects,
        call("execution.create", **shared),
        call("object.release", handle=2),
        call("execution.compute", execution=4, timeout_ns=99999999, loop_timeout_ns=1000),
    ]
    referring = addition([1, 2])
    referring["operands"][1]["value"] = {"constant": 0}
    yield [
        call("constants.create", struct.pack("<QQ", 8, 0)),
        call("constants.claim", bytes(16), constants=1),
        call("constants.upload", floats([1, 2]), constants=1),
        call("model.create", **referring, constants=1),
    ]
    channels = {"axis": 0, "scales": {"length": 8}, "zero_points": {"offset": 8, "length": 8}}
    operands = [
        tensor(2, kind="TENSOR_QUANT8_ASYMM_PER_CHANNEL", channels=channels),
        tensor(2, kind="TENSOR_QUANT8_ASYMM", scale=0.5, zero_point=3, omitted=True),
        {"type": "MODEL", "model": 1},
    ]
    yield [objects[0], call("model.create", floats([1, 2, 0, 0]), operands=operands)]
    yield [call("model.create", b'{"type":"INT32"}', operands={"offset": 0, "length": 16})]


folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
for number, calls in enumerate(conversations()):
    as_lines = (json.dumps(message).encode() + b"\t" + payload for message, payload in calls)
    (folder / f"lines-{number}").write_bytes(b"\n".join(as_lines))
    (folder / f"stream-{number}").write_bytes(b"".join(frame(*each) for each in calls))
