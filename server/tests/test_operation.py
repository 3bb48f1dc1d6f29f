"""Starting, stopping, access and monitoring."""

import contextlib
import os
import re
import socket
import stat
import subprocess
from pathlib import Path

import pytest
from harness import (
    COMMAND,
    EMULATOR,
    PATIENCE,
    ROOT,
    SANITIZED,
    Client,
    Daemon,
    RefusalError,
    wait_until,
)
from tools import tool

TOKEN = "correct horse battery staple"


def run_daemon(*flags):
    return subprocess.run([*COMMAND, *flags], capture_output=True, text=True, timeout=PATIENCE)


def test_version_and_help():
    assert run_daemon("--version").stdout == f"nnapid {(ROOT / 'VERSION').read_text().strip()}\n"
    page = (ROOT / "docs/operating.md").read_text()
    flags = {word.split("=")[0] for word in run_daemon("--help").stdout.split() if word[:2] == "--"}
    assert "--listen" in flags
    assert {flag for flag in flags if flag not in page} <= {"--usage"}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--threads", "-1"], "--threads takes a whole number"),
        (["--memory-budget", "lots"], "--memory-budget"),
        (["--listen", "localhost:80"], "neither unix:PATH nor tcp:HOST:PORT"),
        (["--listen", "tcp:127.0.0.1:65536"], "a port from 0 to 65535"),
        (["--listen", "unix:/" + "x" * 107], "needs 1 to 107"),
        (["--listen", "tcp:0.0.0.0:0"], "beyond loopback needs --token-file"),
        (["--high-priority", "no such user"], "there is no user"),
        (["--user-memory", "1K"], "--user-memory needs 1M or more"),
        (["--token-file", "/dev/null"], "one line of 16 to 255"),
        (["--socket-group", "no such group"], "there is no group"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, flags, words):
    result = run_daemon("--listen", f"unix:{tmp_path}/socket", *flags)
    assert result.returncode != 0
    assert words in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_socket_is_its_owners_alone_unless_a_group_is_named(daemon):
    assert stat.S_IMODE(os.stat(daemon.path).st_mode) == 0o600
    with Daemon("--socket-group", os.getgid()) as shared:
        assert stat.S_IMODE(os.stat(shared.path).st_mode) == 0o660


def test_a_live_socket_is_refused_and_a_stale_one_replaced(tmp_path):
    path = tmp_path / "sócket one"
    with Daemon(path=path) as first:
        assert "already listening" in run_daemon("--listen", f"unix:{path}").stderr
        assert first.status()["mode"] == "daemon"
        first.process.kill()
        first.process.wait()
    with Daemon(path=path) as second, second.connect() as client:
        client.check_service()
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_sockets_place_is_left_alone(tmp_path):
    path = tmp_path / "notes"
    path.write_text("mine")
    assert "not a socket" in run_daemon("--listen", f"unix:{path}").stderr
    assert path.read_text() == "mine"


def test_tcp_clients_need_the_token(tmp_path):
    (tmp_path / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())
    with Daemon("--listen", "tcp:0", "--token-file", tmp_path / "token") as daemon:
        with Client(daemon.port()) as client, contextlib.ExitStack() as strangers:
            assert client.call("daemon.ping")["serving"]
            for wrong in (None, "", TOKEN[:-1], TOKEN + "x", TOKEN + "\0", TOKEN * 20):
                with pytest.raises(RefusalError, match="token"):
                    client.call("daemon.hello", token=wrong)
            with pytest.raises(RefusalError, match="needs a token"):
                client.call("daemon.status")
            client.call("daemon.hello", token=TOKEN)
            for _ in range(70):
                strangers.enter_context(Client(daemon.port())).call("daemon.ping")
            assert len(client.call("daemon.status")["clients"]) == 1 + 64
            client.check_service()
        assert daemon.status()["mode"] == "daemon"


def test_sigterm_answers_accepted_work_and_refuses_more():
    with Daemon() as daemon, daemon.connect() as client:
        accepted = client.start_endless(client.compile_endless())
        wait_until(lambda: daemon.status()["queue"]["running"])
        daemon.process.terminate()
        wait_until(lambda: not os.path.exists(daemon.path))
        with pytest.raises(RefusalError, match="DEAD_OBJECT: the daemon is shutting down"):
            client.call("daemon.ping")
        client.send("request.cancel", id=accepted)
        assert accepted in (client.receive()["id"], client.receive()["id"])
        assert daemon.process.wait(PATIENCE) == 0


def test_status_tells_whether_system_calls_are_filtered(daemon):
    filtered = not (SANITIZED or EMULATOR)
    assert daemon.status()["daemon"]["seccomp"] == filtered
    assert ("without a system call filter" in daemon.log()) != filtered
    assert daemon.process_figure("NoNewPrivs") == 1
    if filtered:
        assert daemon.process_figure("Seccomp") == 2
        descriptors = Path(f"/proc/{daemon.process.pid}/fd").iterdir()
        assert not any("io_uring" in os.path.realpath(each) for each in descriptors)


def test_a_clients_text_cannot_forge_a_log_line():
    with Daemon("--log-level", "debug") as daemon, daemon.connect() as client:
        with pytest.raises(RefusalError):
            client.call("x\nerror: forged\x1b[2J")
        assert '"x?error: forged?[2J"' in daemon.log()


def test_a_full_log_stops_nobody_and_its_losses_are_counted(tmp_path):
    path = str(tmp_path / "socket")
    command = [*COMMAND, "--listen", f"unix:{path}", "--log-level", "debug"]

    def connect():
        with contextlib.suppress(FileNotFoundError, ConnectionRefusedError):
            return Client(path)

    with subprocess.Popen(command, stderr=subprocess.PIPE, pipesize=4096, bufsize=0) as process:
        try:
            # So small a pipe may lose even the line that says that the daemon is ready.
            with wait_until(connect) as client:
                for count in (1000, 1):
                    for _ in range(count):
                        with pytest.raises(RefusalError):
                            client.call("nothing")
                    log = process.stderr.read(1 << 20).decode()
            assert re.search(r"warning: dropped [1-9]\d* lines", log)
        finally:
            process.kill()


def scrape(daemon, path):
    with socket.create_connection(("127.0.0.1", daemon.port("metrics"))) as connection:
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return connection.makefile("rb").read().decode().split("\r\n\r\n")


def test_metrics():
    with Daemon("--metrics", "127.0.0.1:0") as daemon, daemon.connect() as client:
        client.check_service()
        assert "404" in scrape(daemon, "/")[0]
        head, text = scrape(daemon, "/metrics")
    assert "200 OK" in head
    for line in ("execution_duration_seconds_count 1", "clients 1", "compilations 1"):
        assert f"\nnnapid_{line}\n" in text
    subprocess.run([tool("promtool"), "check", "metrics"], input=text, text=True, check=True)


@pytest.mark.skipif(bool(EMULATOR), reason="the units start the daemon directly")
def test_socket_activation_and_readiness(tmp_path):
    path = tmp_path / "socket"
    launcher = [tool("systemd-socket-activate"), "-l", path, "-E", f"NOTIFY_SOCKET={tmp_path}/n"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(f"{tmp_path}/n")
        notices.settimeout(PATIENCE)
        with Daemon(path=path, launcher=launcher) as daemon:
            wait_until(lambda: "Listening" in daemon.log())
            assert daemon.status()["daemon"]["addresses"] == [f"unix:{path}"]
            assert notices.recv(100) == b"READY=1"
        assert notices.recv(100) == b"STOPPING=1"
    assert path.exists()


def test_the_units_are_valid(tmp_path):
    units = [tmp_path / name for name in ("nnapid.service", "nnapid.socket")]
    for unit in units:
        text = (ROOT / "server/deploy" / unit.name).read_text()
        unit.write_text(text.replace("/usr/bin/nnapid", COMMAND[-1]))
    command = [tool("systemd-analyze"), "verify", *units]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0
    assert "nnapid" not in result.stderr
