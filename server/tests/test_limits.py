"""Each limit in docs/operating.md, at it and just past it. A refusal must be quick, and the
daemons' memory is capped."""

import contextlib
import json

import pytest
from harness import HEADER, Client, Daemon, RefusalError, addition, frame, lines, tensor, wait_until


@contextlib.contextmanager
def refused(daemon, words):
    with daemon.within_a_second(), pytest.raises(RefusalError, match=words):
        yield


def test_json_bytes(daemon, client):
    ping = b'{"id": 1, "method": "daemon.ping"}'
    client.socket.sendall(frame(ping.rjust(256 << 10)))
    assert client.result()["serving"]
    client.socket.sendall(HEADER.pack(b"NNAP", 1, 0, (256 << 10) + 1, 0))
    with refused(daemon, "262145 bytes of JSON; the limit is 262144"):
        client.result()


def test_json_depth(daemon, client):
    assert client.call("daemon.ping", x=json.loads("[" * 14 + "]" * 14))["serving"]
    with refused(daemon, "nesting too deep"):
        client.call("daemon.ping", x=json.loads("[" * 15 + "]" * 15))


def test_descriptors_in_a_frame(daemon, client):
    client.socket.sendall(frame(b"{}", descriptors=2))
    with refused(daemon, "2 descriptors; the limit is 1"):
        client.result()


@pytest.mark.parametrize("size", [(256 << 20) + 1, 2**64 - 1])
def test_a_payload_is_refused_before_it_arrives(daemon, client, size):
    message = b'{"id": 1, "method": "model.create"}'
    client.socket.sendall(HEADER.pack(b"NNAP", 1, 0, len(message), size) + message)
    with refused(daemon, "RESOURCE_EXHAUSTED_PERSISTENT: the payload"):
        client.result()


def test_a_graphs_line(daemon, client):
    text = lines([tensor(1)]).rjust((256 << 10) + 2)
    with refused(daemon, "262145 bytes; the limit is 262144"):
        client.create("model", payload=text, operands={"length": len(text)})


@pytest.mark.parametrize(("key", "most"), [("operands", 1 << 22), ("operations", 1 << 20)])
def test_operands_and_operations(daemon, client, key, most):
    text = b"{}\n" * (most + 1)
    with refused(daemon, f"BAD_DATA: a model has at most {most} {key}"):
        client.create("model", payload=text, **{key: {"length": len(text)}})
    with refused(daemon, rf'{key}\[0\]: "type" is missing'):
        client.create("model", payload=text, **{key: {"length": len(text) - 3}})


def test_a_graph_counts_against_a_clients_memory():
    text = lines([{"type": "BOOL"}]) * 100_000
    with (
        Daemon("--client-memory", "4M") as daemon,
        daemon.connect() as client,
        refused(daemon, r"RESOURCE_EXHAUSTED_PERSISTENT: operands\[\d+\]"),
    ):
        client.create("model", payload=text, operands={"length": len(text)})


def test_rank(daemon, client):
    with refused(daemon, "the rank is 11; the limit is 10"):
        client.create("model", operands=[tensor(*[1] * 11)])


def test_tensor_bytes(daemon, client):
    with refused(daemon, r"operands\[0\]: .*2147483647"):
        client.create("model", operands=[tensor(2**29)])


def test_subgraph_nesting(daemon, client):
    flags = tensor(1, kind="TENSOR_BOOL8")
    ends = {"inputs": [0], "outputs": [1]}

    def wrap(inner):
        choice = {"type": "IF", "inputs": [0, 2, 2, 0], "outputs": [1]}
        operands = [flags, flags, {"type": "MODEL", "model": inner}]
        return client.create("model", operands=operands, operations=[choice], **ends)

    negation = {"type": "LOGICAL_NOT", **ends}
    model = client.create("model", operands=[flags, flags], operations=[negation], **ends)
    for _ in range(64):
        model = wrap(model)
    assert client.run(client.create("compilation", model=model), b"\1") == b"\0"
    with refused(daemon, "nest at most 64 deep"):
        wrap(model)


def test_shared_memory_counts_against_a_clients_memory(daemon, client):
    memory, _ = client.share(255 << 20)
    with refused(daemon, "RESOURCE_EXHAUSTED_PERSISTENT"):
        client.share(1 << 20)
    client.call("object.release", handle=memory)
    client.share(1 << 20)


def test_an_arena_counts_against_a_clients_memory(daemon, client):
    side = 1 << 13  # Two small inputs broadcast to 256 MiB.
    scalar = {"type": "INT32", "value": {"length": 4}}
    axes = tensor(2, kind="TENSOR_INT32", value={"length": 8})
    graph = {
        "payload": b"\0\0\0\0\1\0\0\0",
        "operands": [tensor(side, 1), tensor(1, side), scalar, tensor(side, side), axes, tensor(1)],
        "operations": [
            {"type": "ADD", "inputs": [0, 1, 2], "outputs": [3]},
            {"type": "MEAN", "inputs": [3, 4, 2], "outputs": [5]},
        ],
        "inputs": [0, 1],
        "outputs": [5],
    }
    ends = {"inputs": [{"length": 4 * side}] * 2, "outputs": [{"length": 4}]}
    with refused(daemon, "RESOURCE_EXHAUSTED_PERSISTENT"):
        client.call(
            "compilation.execute", bytes(4 * side), compilation=client.compile(graph), **ends
        )
    client.check_service()


def test_unread_replies_count_against_a_clients_memory():
    with Daemon("--client-memory", "4M") as daemon, daemon.connect() as client:
        chain = addition([1])
        chain["operands"] += [tensor(1)] * 999
        chain["operations"] += [
            {"type": "ADD", "inputs": [index, 1, 2], "outputs": [index + 1]}
            for index in range(3, 1002)
        ]
        chain["outputs"] = [1002]
        for key in ("operands", "operations"):
            text = lines(chain[key])
            chain[key] = {"offset": len(chain["payload"]), "length": len(text)}
            chain["payload"] += text
        params = {"compilation": client.compile(chain, device="nnapi-reference")}
        request = frame({"id": 1, "method": "compilation.describe", "params": params})
        client.socket.sendall(request * 40)  # The answers come to over 5 MB.
        wait_until(lambda: daemon.status()["clients"][-1]["memory_bytes"] > 3 << 20)
        wait_until(lambda: not daemon.status()["clients"][-1]["pending"])
        replies = [client.receive() for _ in range(40)]
        assert len(replies[0]["result"]["steps"]) == 1000
        assert any("the reply: " in reply.get("error", {}).get("message", "") for reply in replies)
        assert len(client.call("compilation.describe", **params)["steps"]) == 1000


def test_memory_objects(daemon, client):
    for _ in range(1024):
        client.share(1)
    with refused(daemon, "at most 1024 memory objects"):
        client.share(1)


def test_bursts(daemon, client):
    burst = {"compilation": client.compile(addition([1])), "memory": client.share(33472)[0]}
    for _ in range(64):
        client.create("burst", **burst)
    with refused(daemon, "at most 64 burst objects"):
        client.create("burst", **burst)


def test_objects():
    with Daemon("--client-objects", 3) as daemon, daemon.connect() as client:
        handles = [client.create("model", **addition([1])) for _ in range(3)]
        with refused(daemon, "at most 3 objects"):
            client.create("model", **addition([1]))
        client.call("object.release", handle=handles[0])
        assert client.create("model", **addition([1])) not in handles


def test_a_full_queue_answers_at_once(client):
    compilation = client.compile_endless()
    last = [client.start_endless(compilation) for _ in range(257)][-1]
    reply = client.receive()
    assert (reply["id"], reply["error"]["data"]["name"]) == (last, "RESOURCE_EXHAUSTED_TRANSIENT")


def test_connections():
    with Daemon("--max-connections", 2) as daemon, daemon.connect() as first:
        with daemon.connect(), daemon.connect() as third, refused(daemon, "at most 2 connections"):
            third.result()
        wait_until(lambda: len(first.call("daemon.status")["clients"]) == 1)
        with daemon.connect() as fourth:
            fourth.check_service()


def test_a_message_before_the_token(tmp_path):
    (tmp_path / "token").write_text("sixteen characters")
    flags = ("--listen", "tcp:0", "--token-file", tmp_path / "token")
    with Daemon(*flags) as daemon, Client(daemon.port()) as client:
        client.socket.sendall(frame(b'{"id": 1, "method": "daemon.ping"}'.rjust(1024)))
        assert client.result()["serving"]
        with refused(daemon, "1025 bytes of JSON; the limit is 1024"):
            client.socket.sendall(HEADER.pack(b"NNAP", 1, 0, 1025, 0))
            client.result()
