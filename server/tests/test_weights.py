"""Sharing, the cache and the budget, from inside the daemon's system call filter."""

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


def test_clients_share_packed_weights(daemon, client):
    size = compile_and_check(client)["weight_bytes"]
    with daemon.connect() as other:
        compile_and_check(other)
        assert daemon.status()["engine"]["weight_bytes"] == size > 0


def test_a_second_start_uses_the_cache(tmp_path):
    for outcome in ("miss", "hit"):
        with Daemon("--cache-dir", tmp_path / "new/cache") as daemon, daemon.connect() as client:
            assert compile_and_check(client)["cache"] == outcome


def test_a_cache_that_cannot_be_written_costs_only_the_entry(tmp_path):
    with Daemon("--cache-dir", tmp_path) as daemon, daemon.connect() as client:
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
        assert compile_and_check(client)["cache"] != "hit"
    assert not [entry for entry in tmp_path.rglob("*") if entry.stat().st_size > 50_000]


def test_a_model_larger_than_the_budget_runs():
    with Daemon("--memory-budget", "1M") as daemon, daemon.connect() as client:
        assert compile_and_check(client)["weight_bytes"] >= 2 << 20
        assert daemon.status()["engine"]["resident_weight_bytes"] <= 1 << 20
