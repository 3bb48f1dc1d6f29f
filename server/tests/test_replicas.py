"""The shipped HAProxy configuration, in front of two daemons."""

import contextlib
import os
import socket
import subprocess

import pytest
from harness import ROOT, Client, Daemon, wait_until
from tools import tool

TOKEN = "the same for every replica"


@pytest.fixture
def cluster(tmp_path):
    """Gives the proxy's port and the replicas."""
    (tmp_path / "token").write_text(TOKEN)
    flags = ("--listen", "tcp:0", "--token-file", tmp_path / "token")
    with Daemon(*flags) as first, Daemon(*flags) as second, socket.socket() as front:
        front.bind(("127.0.0.1", 0))
        front.listen()
        addresses = {
            "NNAPID_FRONT": f"fd@{front.fileno()}",
            "NNAPID_REPLICA_1": f"127.0.0.1:{first.port()}",
            "NNAPID_REPLICA_2": f"127.0.0.1:{second.port()}",
        }
        # The second file only makes each check's outcome appear in the log.
        (tmp_path / "log.cfg").write_text("global\n  log stderr daemon\n")
        shipped = (ROOT / "server/deploy/haproxy.cfg").read_text()
        logging = "option tcp-check\n    log global\n    option log-health-checks"
        (tmp_path / "haproxy.cfg").write_text(shipped.replace("option tcp-check", logging))
        command = [
            tool("haproxy"),
            "-db",
            "-f",
            tmp_path / "log.cfg",
            "-f",
            tmp_path / "haproxy.cfg",
        ]
        with (tmp_path / "log").open("w") as log:
            proxy = subprocess.Popen(
                command, env=os.environ | addresses, pass_fds=[front.fileno()], stderr=log
            )
        try:
            yield front.getsockname()[1], [first, second]
        finally:
            proxy.kill()
            proxy.wait()


def test_clients_are_spread_and_checks_tell_the_living_from_the_dead(cluster, tmp_path):
    port, replicas = cluster
    with contextlib.ExitStack() as stack:
        served_by = set()
        for _ in range(2):
            client = stack.enter_context(Client(port))
            client.call("daemon.hello", token=TOKEN)
            client.check_service()
            served_by.add(client.call("daemon.status")["daemon"]["pid"])
        assert served_by == {replica.process.pid for replica in replicas}
    wait_until(lambda: "replica1 succeeded" in (tmp_path / "log").read_text())
    replicas[0].process.kill()
    wait_until(lambda: "replica1 is DOWN" in (tmp_path / "log").read_text())
    assert "replica2 failed" not in (tmp_path / "log").read_text()
