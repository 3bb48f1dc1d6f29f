"""Sharing and the budget, from inside the daemon's system call filter."""

import resource

from harness import Daemon, floats, tensor

SIZE = 256
INPUT = floats([index % 5 for index in range(SIZE)])


def layers(count=8):
    """Fully connected layers that each rotate their input by a different amount."""
    graph = {
        "payload": bytes(4 * SIZE),
        "operands": [
            tensor(SIZE, value={"length": 4 * SIZE}),
            {"type": "INT32", "value": {"length": 4}},
            tensor(1, SIZE),
        ],
        "operations": [],
        "inputs": [2],
        "outputs": [2 + 2 * count],
    }
    for layer in range(count):
        rows = ((bytes(4 * ((row + layer) % SIZE)) + floats([1])) for row in range(SIZE))
        value = {"offset": len(graph["payload"]), "length": 4 * SIZE * SIZE}
        graph["payload"] += b"".join(row.ljust(4 * SIZE, b"\0") for row in rows)
        source = len(graph["operands"]) - 1
        graph["operands"] += [tensor(SIZE, SIZE, value=value), tensor(1, SIZE)]
        ends = {"inputs": [source, source + 1, 0, 1], "outputs": [source + 2]}
        graph["operations"].append({"type": "FULLY_CONNECTED", **ends})
    return graph


def compile_and_check(client):
    compilation = client.compile(layers())
    turn = 4 * sum(range(8))
    assert client.run(compilation, INPUT) == INPUT[turn:] + INPUT[:turn]
    return client.call("compilation.describe", compilation=compilation)


def charges(daemon):
    return daemon.status()["memory"]["client_bytes"]


def test_clients_share_packed_weights(daemon, client):
    first = compile_and_check(client)
    with daemon.connect() as other:
        assert (first["cache"], compile_and_check(other)["cache"]) == ("miss", "hit")
        engine = daemon.status()["engine"]
        assert engine["weight_bytes"] == first["weight_bytes"] > 0
        assert (engine["cache_misses"], engine["cache_hits"]) == (8, 8)


def test_a_client_is_charged_once_for_weights_that_it_compiles_again(daemon, client):
    size = compile_and_check(client)["weight_bytes"]
    before = charges(daemon)
    compile_and_check(client)
    assert charges(daemon) - before < size / 4


def test_the_flags_of_the_disk_cache_are_still_accepted(tmp_path):
    flags = ("--cache-dir", tmp_path / "missing", "--cache-limit", "1G", "--memory-budget", "1M")
    with Daemon(*flags) as daemon, daemon.connect() as client:
        compile_and_check(client)
        assert daemon.status()["engine"]["resident_weight_bytes"] <= 1 << 20


def test_weights_stay_in_memory_if_no_scratch_file_can_be_written():
    with Daemon("--memory-budget", "1M") as daemon, daemon.connect() as client:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        size = compile_and_check(client)["weight_bytes"]
        assert daemon.status()["engine"]["resident_weight_bytes"] == size


def test_a_model_larger_than_the_budget_runs():
    with Daemon("--memory-budget", "1M") as daemon, daemon.connect() as client:
        assert compile_and_check(client)["weight_bytes"] >= 2 << 20
        assert daemon.status()["engine"]["resident_weight_bytes"] <= 1 << 20
