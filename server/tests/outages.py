"""The part of the stress trial in which the daemon fails its clients."""

import contextlib
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BUILD, PATIENCE, Daemon

SILENCE_SECONDS = 1
# A client may wait out the silence twice: on its old connection, and to be greeted on a new one.
NOTICE_SECONDS = 2 * SILENCE_SECONDS + 8


class Survivors:
    """Clients that must notice every outage, recover from it, and leak nothing."""

    def __init__(self, addresses, random):
        self.folder = tempfile.TemporaryDirectory(prefix="nnapid-")
        self.tallies = [Path(self.folder.name, str(index)) for index in range(len(addresses))]
        self.processes = []
        for address, tally in zip(addresses, self.tallies, strict=True):
            command = [BUILD / "bindings/c/tests/stress/survivor", str(random.getrandbits(31))]
            settings = {"NNAPID_ADDRESS": address, "NNAPID_SILENCE_MS": f"{SILENCE_SECONDS}000"}
            with tally.open("ab") as file:
                process = subprocess.Popen(command, stdout=file, env=os.environ | settings)
            self.processes.append(process)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        for process in self.processes:
            process.kill()
            process.wait()
        self.folder.cleanup()

    def await_each(self, mark, seconds):
        for tally in self.tallies:
            os.truncate(tally, 0)
        deadline = time.monotonic() + seconds
        while not all(mark in tally.read_bytes() for tally in self.tallies):
            assert all(process.poll() is None for process in self.processes), "a client failed"
            assert time.monotonic() < deadline, f"a client did not report {mark} in time"
            time.sleep(0.05)

    def await_answers(self):
        self.await_each(b".", PATIENCE)

    def await_notice(self):
        self.await_each(b"x", NOTICE_SECONDS)

    def end_while_frozen(self, daemon):
        with daemon.frozen():
            for process in self.processes:
                process.terminate()
            for process in self.processes:
                assert process.wait(NOTICE_SECONDS) == 0, "a client failed"


def freeze_until(daemon, count, random, end):
    """Returns how often it froze the daemon until all its clients had given up."""
    addresses = [f"unix:{daemon.path}"] * 3 + [f"tcp:127.0.0.1:{daemon.port()}"]
    freezes = 0
    with Survivors([addresses[i % 4] for i in range(count)], random) as survivors:
        survivors.await_answers()
        while not freezes or time.monotonic() < end:
            with daemon.frozen():
                survivors.await_notice()
            survivors.await_answers()
            freezes += 1
        survivors.end_while_frozen(daemon)
    return freezes


def restart_until(count, random, end):
    """Kills, stops, or freezes and then kills one daemon after another. Returns their number."""
    restarts = 0
    with tempfile.TemporaryDirectory(prefix="nnapid-") as folder:
        path = Path(folder, "socket")
        with Survivors([f"unix:{path}"] * count, random) as survivors:
            while True:
                with Daemon("--threads", 2, path=path, address_space=16 << 30) as daemon:
                    survivors.await_answers()
                    if restarts >= 3 and time.monotonic() >= end:
                        survivors.end_while_frozen(daemon)
                        return restarts
                    with daemon.frozen() if restarts % 3 == 2 else contextlib.nullcontext():
                        time.sleep(random.uniform(0, 0.2))
                        is_orderly = restarts % 3 == 1
                        daemon.process.send_signal(signal.SIGTERM if is_orderly else signal.SIGKILL)
                    assert daemon.process.wait(PATIENCE) == (0 if is_orderly else -signal.SIGKILL)
                    survivors.await_notice()
                restarts += 1
