"""What docs/protocol.md promises."""

import os
import re
import struct
import subprocess
import sys

import pytest
from harness import (
    ROOT,
    Client,
    Daemon,
    RefusalError,
    addition,
    floats,
    frame,
    lines,
    memory_file,
    tensor,
    wait_until,
)


def test_the_example_client_works(daemon):
    example = ROOT / "examples/python_client.py"
    printed = subprocess.check_output([sys.executable, "-I", "-S", example, daemon.path], text=True)
    assert printed == "11.0 22.0 0.0 44.0\n"
    assert len(example.read_text().splitlines()) <= 60


def test_the_page_describes_exactly_the_daemons_methods(client):
    described = re.findall(r"^### `(\S+)`", (ROOT / "docs/protocol.md").read_text(), re.MULTILINE)
    assert sorted(described) == sorted(client.call("daemon.hello")["methods"])


def test_tcp_carries_tensors_in_the_payloads(tmp_path):
    (tmp_path / "token").write_text("sixteen characters")
    flags = ("--listen", "tcp:0", "--token-file", tmp_path / "token")
    with Daemon(*flags) as daemon, Client(daemon.port()) as client:
        assert not client.call("daemon.hello", token="sixteen characters")["shared_memory"]
        values = range(600_000)
        compilation = client.compile(addition([1], len(values)))
        assert client.run(compilation, floats(values)) == floats(range(1, 600_001))


def test_frames_may_arrive_in_any_pieces(client):
    two = frame({"id": "a", "method": "daemon.ping"}, b"xyz") * 2
    for byte in two:
        client.socket.send(bytes([byte]))
    assert [client.receive()["id"] for _ in range(2)] == ["a", "a"]


def test_a_notification_gets_no_reply(client):
    client.socket.sendall(frame({"method": "object.release", "params": {"handle": 9}}))
    assert client.call("daemon.ping") == {"serving": True}


def test_a_graph_may_be_lines_of_the_payload(client):
    graph = addition([1, 2])
    for key in ("operands", "operations"):
        text = lines(graph[key]).replace(b"\n", b"\r\n")
        graph[key] = {"offset": len(graph["payload"]), "length": len(text)}
        graph["payload"] += text
    assert client.run(client.compile(graph), floats([5, 5])) == floats([6, 7])


def test_an_execution_keeps_what_it_uses(client):
    compilation = client.compile(addition([1, 2]))
    memory, mapping = client.share(16)
    source, target = ({"memory": memory, "offset": offset, "length": 8} for offset in (0, 8))
    execution = client.create(
        "execution", compilation=compilation, inputs=[source], outputs=[target]
    )
    for handle in (compilation, memory):
        client.call("object.release", handle=handle)
    for value in (10, 20):
        mapping[:8] = floats([value, value])
        client.call("execution.compute", execution=execution)
        assert mapping[8:] == floats([value + 1, value + 2])


def test_shapes_known_only_at_run_time(client):
    compilation = client.compile(addition([1], 0))
    run = {"compilation": compilation, "inputs": [{"length": 12, "dimensions": [3]}]}
    with pytest.raises(RefusalError, match="OUTPUT_INSUFFICIENT_SIZE") as refusal:
        client.call("compilation.execute", floats([1, 2, 3]), outputs=[{"length": 8}], **run)
    assert refusal.value.data["outputs"] == [{"dimensions": [3], "length": 12}]
    result = client.call("compilation.execute", floats([1, 2, 3]), outputs=[{"length": 999}], **run)
    assert result["outputs"] == [{"dimensions": [3], "length": 12, "offset": 0}]
    assert client.payload == floats([2, 3, 4])


def test_describing_and_profiling(client):
    compilation = client.compile(addition([1, 2]), device="nnapi-reference")
    steps = client.call("compilation.describe", compilation=compilation)["steps"]
    assert [(step["operation"], step["kernel"]) for step in steps] == [("ADD", "reference")]
    ends = {"inputs": [{"length": 8}], "outputs": [{"length": 8}]}
    result = client.call(
        "compilation.execute", bytes(8), compilation=compilation, profile=True, **ends
    )
    assert "duration_ns" in result["profile"]["steps"][0]


def test_the_mailbox_has_the_documented_layout(client):
    mailbox_handle, mailbox = client.share(33472)
    memory, mapping = client.share(16)
    mapping[:8] = floats([10, 20])
    struct.pack_into("<QQII", mailbox, 128, 0, 0, 1, 1)
    for index in range(2):
        struct.pack_into("<QQI", mailbox, 192 + 128 * index, 8 * index, 8, memory)
    struct.pack_into("<I", mailbox, 0, 7)  # Rung beforehand, since Python has no futex.
    client.create("burst", compilation=client.compile(addition([1, 2])), memory=mailbox_handle)
    wait_until(lambda: struct.unpack_from("<I", mailbox, 64) == (7,))
    assert struct.unpack_from("<i", mailbox, 160) == (0,)
    assert struct.unpack_from("<II", mailbox, 192 + 128 + 24) == (1, 2)
    assert mapping[8:] == floats([11, 22])


@pytest.mark.parametrize(
    ("message", "code", "words"),
    [
        (b"", -32700, "ends too early"),
        (b'{"id": 1} {', -32700, "bad JSON"),
        (b'{"id": 1}\0', -32700, "bad JSON"),
        (b"[1]", -32700, "not a single object"),
        (b'{"id": 1}', -32600, '"method" is missing'),
        (b'{"id": "\xff", "method": "daemon.ping"}', -32600, '"id" must be'),
        (b'{"id": 1, "method": "daemon.ping", "params": []}', -32600, "of type object, not array"),
        (b'{"id": 1, "method": "\xff"}', -32601, 'no method "?"'),
    ],
)
def test_a_bad_message_is_explained_and_the_connection_lives(client, message, code, words):
    client.socket.sendall(frame(message, b"payload"))
    error = client.receive()["error"]
    assert error["code"] == code
    assert words in error["message"]
    client.check_service()


@pytest.mark.parametrize(
    ("start", "words"),
    [(b"GET / HTTP/1.1", "not nnapid's protocol"), (b"NNAP\2\0", "protocol version 2, not 1")],
)
def test_another_protocol_is_told_so(client, start, words):
    client.socket.sendall(start.ljust(20, b"\0"))
    with pytest.raises(RefusalError, match=words):
        client.result()


@pytest.mark.parametrize(
    ("operand", "words"),
    [
        ({"type": "TENSOR_FLOAT128"}, r"operands\[1\]: there is no type TENSOR_FLOAT128"),
        (tensor(-2), '"dimensions" takes integers from 0'),
        (tensor(2, value={"offset": 8, "length": 8}), "outside the payload's 12 bytes"),
        (tensor(2, value={"offset": 2**63 - 1, "length": 2**63 - 1}), "outside the payload"),
        (tensor(2, value={"offset": 1, "length": 8}), "a multiple of 4"),
        (tensor(2, value={"length": 4}), "takes 8 bytes, not 4"),
        (tensor(2, kind="TENSOR_INT32", value={"length": 8}), "ADD"),
        ({"type": "MODEL", "model": 77}, "no model 77"),
        (None, '"type" is missing'),
    ],
)
def test_the_daemon_validates_the_graph_again(client, operand, words):
    graph = addition([1, 2])
    graph["operands"][1] = operand
    with pytest.raises(RefusalError, match=f"BAD_DATA: .*{words}"):
        client.create("model", **graph)


def test_places_are_checked(client):
    compilation = client.compile(addition([1, 2]))
    memory, _ = client.share(16, writable=False)
    good = [{"length": 8}]
    for inputs, outputs, words in [
        ([], good, "has 1 inputs and 1 outputs, but the execution has 0 and 1"),
        ([{"length": 4}], good, "input 0"),
        ([{"offset": 4, "length": 8}], good, "input 0: .* outside the payload"),
        ([{"memory": memory, "offset": 12, "length": 8}], good, "input 0: .* outside the memory"),
        ([{"memory": compilation, "length": 8}], good, "no memory"),
        (good, [{"memory": memory, "length": 8}], "output 0: memory .* is read-only"),
    ]:
        ends = {"inputs": inputs, "outputs": outputs}
        with pytest.raises(RefusalError, match=f"BAD_DATA: .*{words}"):
            client.call("compilation.execute", bytes(8), compilation=compilation, **ends)


def test_only_sealed_memory_is_mapped(client):
    read_end, write_end = os.pipe()
    unsealed, short = memory_file(4096, seals=0), memory_file(100)
    for fd, words in [
        (unsealed, "F_SEAL_SHRINK"),
        (read_end, "F_SEAL_SHRINK"),
        (short, "outside the file's 100 bytes"),
        (None, "no descriptor"),
    ]:
        with pytest.raises(RefusalError, match=words):
            client.create("memory", fd=fd, size=4096)
    for fd in (read_end, write_end, unsealed, short):
        os.close(fd)
