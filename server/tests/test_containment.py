"""A client harms only itself, and sees only its own."""

import contextlib
import struct
import subprocess
import sys
from random import Random

import pytest
from abuses import ABUSES
from harness import ROOT, Daemon, RefusalError, addition, floats, tensor, wait_until


def is_idle(client):
    status = client.call("daemon.status")
    queue = status["queue"]
    return len(status["clients"]) == 1 and queue["running"] == queue["waiting"] == 0


@pytest.mark.parametrize("abuse", ABUSES)
def test_others_are_served_and_nothing_is_left(daemon, client, abuse):
    wait_until(lambda: is_idle(client))
    descriptors = daemon.descriptor_count()
    with daemon.connect_apart() as abuser:
        abuse(abuser, Random(1))
        client.check_service()
        assert daemon.descriptor_count() <= descriptors + 3
    wait_until(lambda: is_idle(client) and daemon.descriptor_count() == descriptors)


def test_handles_belong_to_their_connection(daemon, client):
    compilation = client.compile(addition([1]))
    with daemon.connect() as other:
        with pytest.raises(RefusalError, match="has no compilation"):
            other.run(compilation, floats([1]))
        with pytest.raises(RefusalError, match="has no object"):
            other.call("object.release", handle=compilation)
    assert client.run(compilation, floats([1])) == floats([2])


def test_padding_in_a_reply_is_zeros(daemon, client):
    with daemon.connect() as other:
        for size in range(1, 40):
            other.run(other.compile(addition([0], size)), floats([1234.5] * size))
    graph = addition([1])
    graph["operands"].append(graph["operands"][3])
    graph["operations"].append({"type": "ADD", "inputs": [3, 1, 2], "outputs": [4]})
    graph["outputs"].append(4)
    ends = {"inputs": [{"length": 4}], "outputs": [{"length": 4}] * 2}
    client.call("compilation.execute", floats([1]), compilation=client.compile(graph), **ends)
    assert client.payload == floats([2]) + bytes(60) + floats([3])


def test_equal_constants_are_held_once_and_unequal_ones_apart(daemon, client):
    wait_until(lambda: client.call("daemon.status")["models"]["constant_bytes"] == 0)
    same, different = [1.0] * 20_000, [1.0] * 19_999 + [2.0]
    size = len(addition(same)["payload"])
    with daemon.connect() as other:
        other.create("model", **addition(same))
        model = client.create("model", **addition(same))
        assert daemon.status()["models"]["constant_bytes"] == size
        other.create("model", **addition(different))
        assert daemon.status()["models"]["constant_bytes"] == 2 * size
    wait_until(lambda: daemon.status()["models"]["constant_bytes"] == size)
    assert client.run(client.create("compilation", model=model), bytes(80_000)) == floats(same)


@pytest.mark.parametrize("place_in_queue", [0, 5])
def test_a_cancel_or_a_deadline_stops_work_that_runs_or_waits(client, place_in_queue):
    compilation = client.compile_endless()
    for _ in range(place_in_queue):
        client.start_endless(compilation)
    late = client.start_endless(compilation, timeout_ns=10**7)
    reply = client.receive()
    assert (reply["id"], reply["error"]["data"]["name"]) == (late, "MISSED_DEADLINE_TRANSIENT")

    unwanted = client.start_endless(compilation)
    client.send("request.cancel", id=unwanted)
    replies = {reply["id"]: reply for reply in (client.receive(), client.receive())}
    assert replies[unwanted]["error"]["data"]["name"] == "OP_FAILED"


def long_operation(name):
    """Minutes of work in one operation, from a 8 MiB image to another."""
    numbers = [{"type": "INT32", "value": {"offset": 4 * i, "length": 4}} for i in range(3)]
    zero, one, window = range(3)
    image, result, weights, bias = range(3, 7)
    channels = 1 if name == "CONV_2D" else 2
    operands = [*numbers, tensor(1, 1024, 1024, 2), tensor(1, 1024, 1024, channels)]
    operands.append(tensor(1, 511, 511, 2, value={"offset": 12, "length": 8 * 511 * 511}))
    operands.append(tensor(channels, value={"length": 4 * channels}))
    inputs = {
        "CONV_2D": [image, weights, bias, one, one, one, zero],
        "DEPTHWISE_CONV_2D": [image, weights, bias, one, one, one, one, zero],
        "AVERAGE_POOL_2D": [image, one, one, one, window, window, zero],
    }[name]
    return {
        "payload": struct.pack("<3i", 0, 1, 511) + bytes(8 * 511 * 511),
        "operands": operands,
        "operations": [{"type": name, "inputs": inputs, "outputs": [result]}],
        "inputs": [image],
        "outputs": [result],
    }


@pytest.mark.parametrize("device", ["nnapid-cpu", "nnapi-reference"])
@pytest.mark.parametrize("name", ["CONV_2D", "DEPTHWISE_CONV_2D", "AVERAGE_POOL_2D"])
def test_a_deadline_or_a_disconnect_stops_one_long_operation(daemon, client, name, device):
    with daemon.connect() as leaver:
        inputs, outputs = ([{"memory": leaver.share(8 << 20)[0], "length": 8 << 20}] for _ in "io")
        compilation = leaver.compile(long_operation(name), device=device)
        run = {"compilation": compilation, "inputs": inputs, "outputs": outputs}
        with daemon.within_a_second(), pytest.raises(RefusalError, match="MISSED_DEADLINE"):
            leaver.call("compilation.execute", timeout_ns=2 * 10**7, **run)
        leaver.send("compilation.execute", **run)
        leaver.call("daemon.ping")
        wait_until(lambda: client.call("daemon.status")["queue"]["running"])
    with daemon.within_a_second():
        wait_until(lambda: is_idle(client))


def test_one_process_cannot_keep_others_from_connecting():
    with Daemon("--max-connections", 16) as daemon, contextlib.ExitStack() as hoard:
        for _ in range(16):
            hoard.enter_context(daemon.connect()).call("daemon.ping")
        subprocess.run(
            [sys.executable, ROOT / "examples/python_client.py", daemon.path], check=True
        )
