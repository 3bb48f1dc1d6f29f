"""Ways in which a client can misbehave. Each takes a connected client and a random generator, and
leaves the connection in whatever state that comes to."""

import contextlib
import os
import socket
import struct

from harness import RefusalError, addition, floats, frame, memory_file, tensor

PING = {"jsonrpc": "2.0", "id": 1, "method": "daemon.ping"}


def stall_mid_frame(client, random):
    whole = frame(PING, bytes(5000))
    client.socket.sendall(whole[: random.choice([7, 30, 3000])])


def send_garbage(client, random):
    client.socket.sendall(frame(random.randbytes(200)) + random.randbytes(500))


def never_read(client, random):
    size = 50_000
    compilation = client.compile(addition([1], size))
    client.socket.settimeout(0.2)
    ends = {"inputs": [{"length": 4 * size}], "outputs": [{"length": 4 * size}]}
    with contextlib.suppress(TimeoutError):
        for _ in range(random.randint(20, 60)):
            client.send("compilation.execute", bytes(4 * size), compilation=compilation, **ends)


def flood_with_requests(client, random):
    client.socket.settimeout(0.2)
    with contextlib.suppress(TimeoutError):
        client.socket.sendall(frame(PING | {"method": "daemon.status"}) * random.randint(500, 3000))


def flood_with_endless_work(client, random):
    compilation = client.compile_endless(priority=random.choice(["low", "medium", "high"]))
    for _ in range(300):
        client.start_endless(compilation)


def send_stray_descriptors(client, random):
    fd = memory_file(4096)
    try:
        for _ in range(20):
            data = frame(PING, descriptors=random.randint(0, 1))
            socket.send_fds(client.socket, [data], [fd] * random.randint(1, 200))
            client.receive()
    finally:
        os.close(fd)


def shrink_shared_memory(client, random):
    compilation = client.compile(addition([1], 2048))
    fd = memory_file(16384, seals=0)
    try:
        with contextlib.suppress(RefusalError):
            place = [{"memory": client.create("memory", fd=fd, size=16384), "length": 8192}]
            os.ftruncate(fd, random.choice([0, 4096]))
            client.call("compilation.execute", compilation=compilation, inputs=place, outputs=place)
    finally:
        os.close(fd)


def rewrite_indexes_during_a_run(client, random):
    count = 4096
    gather = {
        "payload": bytes(4) + floats(range(16)),
        "operands": [
            tensor(16, value={"offset": 4, "length": 64}),
            {"type": "INT32", "value": {"length": 4}},
            tensor(count, kind="TENSOR_INT32"),
            tensor(count),
        ],
        "operations": [{"type": "GATHER", "inputs": [0, 1, 2], "outputs": [3]}],
        "inputs": [2],
        "outputs": [3],
    }
    compilation = client.compile(gather)
    for _ in range(10):
        # One run for each memory: a sanitizer would take two at once for the daemon's own race.
        memory, mapping = client.share(8 * count)
        indexes, values = ({"memory": memory, "offset": o, "length": 4 * count} for o in (0, 16384))
        client.send(
            "compilation.execute", compilation=compilation, inputs=[indexes], outputs=[values]
        )
        for _ in range(50):
            mapping[: 4 * count] = struct.pack("<i", random.choice([3, -1, 2**31 - 1])) * count
        client.receive()


def scribble_on_a_mailbox(client, random):
    memory, mailbox = client.share(33472)
    mailbox[:4] = b"\1\0\0\0"
    mailbox[144:152] = struct.pack("<II", 1, 1)
    mailbox[192:448] = random.randbytes(256)
    client.create("burst", compilation=client.compile(addition([1, 2])), memory=memory)
    for _ in range(100):
        start = random.randrange(448)
        mailbox[start : start + 16] = random.randbytes(16)


def guess_handles(client, random):
    for method in ("object.release", "compilation.describe", "execution.compute", "burst.cancel"):
        handle = random.randint(1, 8)
        client.send(method, handle=handle, compilation=handle, execution=handle, burst=handle)
        assert "error" in client.receive()


ABUSES = [
    stall_mid_frame,
    send_garbage,
    never_read,
    flood_with_requests,
    flood_with_endless_work,
    send_stray_descriptors,
    shrink_shared_memory,
    rewrite_indexes_during_a_run,
    scribble_on_a_mailbox,
    guess_handles,
]
