"""A client of nnapid in plain Python, written from docs/protocol.md: python_client.py SOCKET."""

import fcntl
import json
import mmap
import os
import socket
import struct
import sys
from typing import Any

HEADER = struct.Struct("<4sHHIQ")  # magic, version, descriptors, JSON bytes, payload bytes
daemon = socket.socket(socket.AF_UNIX)
daemon.connect(sys.argv[1].removeprefix("unix:"))
replies = daemon.makefile("rb")


def call(method: str, payload: bytes = b"", fd: int | None = None, **params: Any) -> Any:
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
    fds = [] if fd is None else [fd]
    socket.send_fds(daemon, [HEADER.pack(b"NNAP", 1, len(fds), len(message), len(payload))], fds)
    daemon.sendall(message + payload)
    *_, message_length, payload_length = HEADER.unpack(replies.read(HEADER.size))
    reply = json.loads(replies.read(message_length))
    replies.read(payload_length)  # Empty here, since the output goes to shared memory.
    if "error" in reply:
        sys.exit(f"{method}: {reply['error']['message']}")
    return reply["result"]


# output = RELU(input + [10, 20, 30, 40]). The constants travel in the payload.
vector = {"type": "TENSOR_FLOAT32", "dimensions": [4]}
model = call(
    "model.create",
    payload=struct.pack("<4fi", 10, 20, 30, 40, 1),
    operands=[
        vector,
        {**vector, "value": {"offset": 0, "length": 16}},
        {"type": "INT32", "value": {"offset": 16, "length": 4}},
        vector,
    ],
    operations=[{"type": "ADD", "inputs": [0, 1, 2], "outputs": [3]}],
    inputs=[0],
    outputs=[3],
)["handle"]
compilation = call("compilation.create", model=model)["handle"]

# The daemon maps only memory that cannot shrink under it.
fd = os.memfd_create("tensors", os.MFD_ALLOW_SEALING)
os.ftruncate(fd, 32)
fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
tensors = mmap.mmap(fd, 32)
memory = call("memory.create", fd=fd, size=32)["handle"]

tensors[:16] = struct.pack("<4f", 1, 2, -100, 4)
source, target = ({"memory": memory, "offset": offset, "length": 16} for offset in (0, 16))
call("compilation.execute", compilation=compilation, inputs=[source], outputs=[target])
print(*struct.unpack("<4f", tensors[16:]))
