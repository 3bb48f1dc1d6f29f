"""States, as docs/protocol.md has them."""

import struct

import pytest
from harness import Daemon, RefusalError, floats, tensor


def compile_totalling(client, length=1):
    """The output is the sum of the inputs so far. A second value, of that length, only passes."""
    operands = [tensor(1)] * 4 + [tensor(length)] * 2 + [{"type": "INT32", "value": {"length": 4}}]
    operations = [{"type": "ADD", "inputs": [0, 1, 6], "outputs": [y]} for y in (2, 3)]
    operations.append({"type": "NEG", "inputs": [4], "outputs": [5]})
    graph = {"operands": operands, "operations": operations, "payload": bytes(4)}
    graph |= {"inputs": [0, 1, 4], "outputs": [2, 3, 5]}
    return client.compile(graph, carried=["total", "ballast"])


def add(client, compilation, x, **params):
    return struct.unpack("<f", client.run(compilation, floats([x]), **params))[0]


def test_a_state_passes_from_run_to_run_and_to_its_clone(client):
    compilation, state = compile_totalling(client), client.create("state")
    assert [add(client, compilation, x, state=state) for x in (1, 2)] == [1, 3]
    clone = client.call("state.clone", state=state)["handle"]
    with pytest.raises(RefusalError, match="OUTPUT_INSUFFICIENT_SIZE"):
        add(client, compilation, 100, state=state, output_length=1)
    assert add(client, compilation, 4, state=state) == 7
    assert add(client, compilation, 5, state=clone) == 8
    assert add(client, compilation, 6) == 6


def test_versions_undo_a_run_that_the_client_gave_up_on(client):
    compilation, state = compile_totalling(client), client.create("state")

    def step(x, start, end):
        return add(client, compilation, x, state=state, **{"from": start, "to": end})

    assert [step(1, 0, 1), step(10, 1, 2), step(100, 1, 4)] == [1, 11, 101]
    for late_or_unknown in [(1, 3), (2, 5), (0, 5)]:
        with pytest.raises(RefusalError, match="BAD_STATE"):
            step(1000, *late_or_unknown)
    assert step(2, 4, 6) == 103


def test_a_state_is_its_connections_own(daemon, client):
    state = client.create("state")
    with daemon.connect() as other, pytest.raises(RefusalError, match="has no state"):
        add(other, compile_totalling(other), 1, state=state)


def test_states_count_against_the_clients_memory():
    with Daemon("--client-memory", "40M") as daemon, daemon.connect() as client:
        compilation = compile_totalling(client, 2 << 20)  # Each state takes twice 8 MiB.
        first, second, third = (client.create("state") for _ in range(3))
        for state in (first, second):
            add(client, compilation, 1, state=state)
        with pytest.raises(RefusalError, match="RESOURCE_EXHAUSTED"):
            add(client, compilation, 1, state=third)
        client.call("object.release", handle=first)
        assert [add(client, compilation, 2, state=state) for state in (second, third)] == [3, 2]
