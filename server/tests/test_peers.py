"""The daemon tells users and processes apart, and a client tells daemons apart."""

import contextlib
import json
import os
import subprocess
import sys

import pytest
from harness import (
    BUILD,
    EMULATOR,
    PATIENCE,
    Client,
    Daemon,
    RefusalError,
    addition,
    floats,
    tensor,
    wait_until,
)
from tools import tool

ALICE, BOB = 61001, 61002
MIB = 1 << 20
TOKEN = "sixteen characters"

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")
natively = pytest.mark.skipif(bool(EMULATOR), reason="an emulator cannot look up sockets")


@pytest.fixture
def keep():
    """Keeps a daemon or a connection until the test ends."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def with_token(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    return ("--listen", "tcp:0", "--token-file", tmp_path / "token")


def connect_with_token(daemon):
    client = Client(daemon.port())
    client.call("daemon.hello", token=TOKEN)
    return client


def test_a_process_has_one_memory_limit_for_all_its_connections(keep):
    daemon = keep(Daemon("--client-memory", "32M"))
    first, second = keep(daemon.connect()), keep(daemon.connect())
    first.share(28 * MIB)
    with pytest.raises(RefusalError, match="RESOURCE_EXHAUSTED_PERSISTENT"):
        second.share(28 * MIB)
    other = keep(daemon.connect_apart())
    other.share(28 * MIB)
    for client in (first, other):
        client.close()
    wait_until(lambda: daemon.status()["memory"]["client_bytes"] == 0)
    second.share(28 * MIB)


def test_a_host_has_one_memory_limit_but_a_queue_for_each_connection(keep, with_token):
    daemon = keep(Daemon("--client-memory", "4M", "--client-queue", 1, *with_token))
    first, second = (keep(connect_with_token(daemon)) for _ in range(2))
    large = addition([1]) | {"payload": bytes(3 * MIB)}
    first.create("model", **large)
    with pytest.raises(RefusalError, match="RESOURCE_EXHAUSTED_PERSISTENT"):
        second.create("model", **large)
    first.start_endless(first.compile_endless())
    first.call("daemon.ping")
    second.check_service()


def test_a_process_has_one_queue_and_one_count_of_objects(keep):
    daemon = keep(Daemon("--client-queue", 1, "--client-objects", 3))
    first, second = keep(daemon.connect()), keep(daemon.connect())
    endless = first.compile_endless()
    second.share(1)
    with pytest.raises(RefusalError, match="at most 3 objects"):
        second.share(1)
    first.start_endless(endless)
    first.call("daemon.ping")
    with pytest.raises(RefusalError, match=r"TRANSIENT: .* at most 1 unanswered"):
        second.create("model", operands=[tensor(1)])
    keep(daemon.connect_apart()).check_service()


@pytest.mark.parametrize("flag", ["--user-memory", "--total-memory"])
def test_more_processes_meet_a_wider_limit(keep, flag):
    daemon = keep(Daemon("--client-memory", "32M", flag, "64M"))
    clients = [keep(daemon.connect_apart()) for _ in range(3)]
    handles = [client.share(28 * MIB)[0] for client in clients[:2]]
    with pytest.raises(RefusalError, match=f"RESOURCE_EXHAUSTED_TRANSIENT: .*{flag}"):
        clients[2].share(28 * MIB)
    clients[0].call("object.release", handle=handles[0])
    clients[2].share(28 * MIB)


def test_the_total_is_bounded_by_default(client):
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert 0 < client.call("daemon.status")["memory"]["limit_bytes"] < machine


@as_root
def test_one_users_memory_leaves_room_for_another(keep):
    daemon = keep(Daemon("--user-memory", "32M"))
    keep(daemon.connect_apart(ALICE)).share(28 * MIB)
    with pytest.raises(RefusalError, match="--user-memory"):
        keep(daemon.connect_apart(ALICE)).share(28 * MIB)
    keep(daemon.connect_apart(BOB)).share(28 * MIB)


@as_root
def test_one_user_cannot_keep_others_from_connecting(keep):
    daemon = keep(Daemon("--max-connections", 16))
    for _ in range(16):
        keep(daemon.connect_apart(ALICE)).call("daemon.ping")
    keep(daemon.connect_apart(BOB)).check_service()


@pytest.mark.parametrize("crowd", ["connections", pytest.param("processes", marks=as_root)])
def test_a_crowd_earns_no_more_time_than_one(keep, crowd):
    daemon = keep(Daemon("--threads", 1))
    connect = daemon.connect if crowd == "connections" else lambda: daemon.connect_apart(ALICE)
    clients = [keep(daemon.connect_apart()), *(keep(connect()) for _ in range(16))]
    compiled = [(client, client.compile_endless()) for client in clients]
    starter = keep(daemon.connect_apart())
    hold_up = starter.start_endless(starter.compile_endless(priority="high"))
    # Each of these loops ends 1 ms after it starts, so their numbers are the shares of time.
    for client, endless in compiled:
        for _ in range(240 if client is clients[0] else 15):
            client.start_endless(endless, loop_timeout_ns=10**6)
    starter.send("request.cancel", id=hold_up)

    def counts():
        entries = sorted(daemon.status()["clients"], key=lambda entry: entry["id"])
        return entries[0]["executions"], sum(entry["executions"] for entry in entries[1:17])

    alone, together = wait_until(lambda: (now := counts())[1] >= 120 and now)
    assert alone > together / 4


def granted_priority(client):
    model = client.create("model", **addition([1]), priority="high")
    compilation = client.call("compilation.create", model=model, priority="high")
    assert client.run(compilation["handle"], floats([1])) == floats([2])
    return compilation["priority"]


@as_root
def test_only_named_users_take_high_priority(keep):
    daemon = keep(Daemon("--high-priority", ALICE))
    granted = [granted_priority(keep(daemon.connect_apart(user))) for user in (None, ALICE, BOB)]
    assert granted == ["high", "high", "medium"]


@pytest.mark.parametrize(
    ("flags", "granted"), [((), "medium"), (("--high-priority", "tcp:"), "high")]
)
def test_the_token_gives_high_priority_only_if_named(keep, with_token, flags, granted):
    daemon = keep(Daemon(*with_token, *flags))
    assert granted_priority(keep(connect_with_token(daemon))) == granted


@as_root
def test_status_lists_a_users_own_clients_and_totals(keep):
    daemon = keep(Daemon())
    alice, _, bob = (keep(daemon.connect_apart(user)) for user in (ALICE, ALICE, BOB))
    bob.share(MIB)
    seen = alice.call("daemon.status")
    assert sorted(entry["id"] for entry in seen["clients"]) == [1, 2]
    assert (seen["daemon"]["connections"], seen["memory"]["client_bytes"] // MIB) == (3, 1)
    assert len(daemon.status()["clients"]) == 4


def test_the_token_shows_no_local_process(keep, with_token):
    daemon = keep(Daemon(*with_token))
    keep(daemon.connect()).call("daemon.ping")
    seen = keep(connect_with_token(daemon)).call("daemon.status")["clients"]
    assert [entry["transport"] for entry in seen] == ["tcp"]


@natively
def test_a_port_with_no_token_serves_the_daemons_user(keep):
    keep(Client(keep(Daemon("--listen", "tcp:0")).port())).check_service()


@as_root
def test_a_port_with_no_token_serves_no_other_user(keep):
    client = keep(Client(keep(Daemon("--listen", "tcp:0")).port(), apart=True, user=ALICE))
    assert client.call("daemon.ping")["serving"]
    for method in ("daemon.hello", "daemon.status"):
        with pytest.raises(RefusalError, match=r"UNAVAILABLE_DEVICE: .*only its own user"):
            client.call(method, token="")


# Listens at argv[1] as the user argv[2], runs the command, and prints what that sent and printed.
LISTEN_AS = """
import json, os, socket, subprocess, sys
listener = socket.socket(socket.AF_UNIX)
listener.bind(sys.argv[1])
os.seteuid(int(sys.argv[2]))
listener.listen()
os.seteuid(0)
command = subprocess.Popen(sys.argv[3:], stdout=subprocess.PIPE)
with listener.accept()[0] as connection:
    sent = connection.recv(1000)
print(json.dumps([b"daemon.hello" in sent, json.load(command.stdout)["mode"]]))
"""


@as_root
@natively
@pytest.mark.parametrize("path", ["/run/nnapid.sock", "/run/user/nnapid.sock"])
@pytest.mark.parametrize(("owner", "is_greeted"), [(0, True), (ALICE, False)])
def test_a_client_says_nothing_to_a_strangers_default_socket(path, owner, is_greeted):
    """The test has a /run of its own, so that it meets no daemon of the machine's."""
    prepare = 'mount -t tmpfs none /run && mkdir /run/user && exec "$@"'
    apart = [tool("unshare"), "--mount", "--propagation", "private", "sh", "-c", prepare, "sh"]
    if subprocess.run([*apart, "true"], capture_output=True).returncode:
        pytest.skip("there are no mount namespaces")
    status = [BUILD / "bin/nnapi", "status", "--json"]
    printed = subprocess.check_output(
        [*apart, sys.executable, "-c", LISTEN_AS, path, str(owner), *status],
        env=os.environ | {"NNAPID_ADDRESS": "", "XDG_RUNTIME_DIR": "/run/user"},
        timeout=PATIENCE,
    )
    assert json.loads(printed) == [is_greeted, "embedded"]
