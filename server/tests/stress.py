"""Many clients at once on a private daemon, some killed at random and some hostile. The daemon is
then frozen, and restarted.

Fails unless every answer to a well-behaved client is right, every client ends in time with nothing
leaked, and the daemon's memory, descriptors and threads return to where they started.
"""

import argparse
import contextlib
import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event
from typing import IO

from abuses import ABUSES
from harness import BUILD, PATIENCE, SANITIZED, Daemon, wait_until
from outages import freeze_until, restart_until

KILL_INTERVAL_SECONDS = 0.25
KILLS_PER_BRIEF_FREEZE = 8
# Of the whole time, for each of the two kinds of outage.
OUTAGE_SHARE = 0.15
# On a busy machine, a short run goes on until it has this many.
FEWEST_ANSWERS = 500
# What the C library may keep for reuse: thread stacks and the tops of its heaps.
MEMORY_SLACK_KIB = 8 << 10


def abuse_until(daemon: Daemon, seed: int, done: Event) -> int:
    """Goes through every abuse in turn, and returns how many it committed."""
    random, count = Random(seed), 0
    while not done.is_set():
        with daemon.connect_apart() as client:
            ABUSES[(seed + count) % len(ABUSES)](client, random)
            time.sleep(random.uniform(0, 0.3))
        count += 1
        done.wait(random.uniform(0, 1))
    return count


def start_client(daemon: Daemon, random: Random, tally: IO[bytes]) -> subprocess.Popen[bytes]:
    address = random.choice([f"unix:{daemon.path}"] * 3 + [f"tcp:127.0.0.1:{daemon.port()}"])
    command = [BUILD / "bindings/c/tests/stress/client", str(random.getrandbits(31))]
    return subprocess.Popen(command, stdout=tally, env=os.environ | {"NNAPID_ADDRESS": address})


def churn_until(daemon: Daemon, count: int, random: Random, end: float) -> tuple[int, int]:
    """Keeps `count` well-behaved clients running. Returns the right answers and the kills."""
    kills = 0
    with tempfile.TemporaryFile("ab") as tally:
        clients = [start_client(daemon, random, tally) for _ in range(count)]
        try:
            while time.monotonic() < end or os.fstat(tally.fileno()).st_size < FEWEST_ANSWERS:
                assert time.monotonic() < end + PATIENCE, "the clients get too few answers"
                freezes = kills % KILLS_PER_BRIEF_FREEZE == 1
                with daemon.frozen() if freezes else contextlib.nullcontext():
                    time.sleep(KILL_INTERVAL_SECONDS)
                status = daemon.process.poll()
                assert status is None, f"the daemon ended with {status}:\n{daemon.log()}"
                assert all(client.poll() is None for client in clients), "a client failed"
                victim = clients.pop(random.randrange(count))
                victim.kill()
                assert victim.wait() == -signal.SIGKILL, "a client failed"
                clients.append(start_client(daemon, random, tally))
                kills += 1
            for client in clients:
                client.terminate()
            for client in clients:
                assert client.wait(PATIENCE) in (0, -signal.SIGTERM), "a client failed"
        finally:
            for client in clients:
                client.kill()
        return os.fstat(tally.fileno()).st_size, kills


def resting_levels(daemon: Daemon, most_threads: int) -> dict[str, int]:
    def holds_nothing() -> bool:
        status = daemon.status()
        held = status["engine"]["weight_bytes"] + status["models"]["constant_bytes"]
        held += status["models"]["archived_bytes"]
        return len(status["clients"]) == 1 and not held and not status["queue"]["running"]

    wait_until(lambda: daemon.process_figure("Threads") <= most_threads)
    wait_until(holds_nothing)
    time.sleep(0.7)  # The daemon returns freed memory half a second after a client has left.
    return {
        "descriptors": daemon.descriptor_count(),
        "memory_kib": daemon.process_figure("RssAnon"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    random, outage_seconds = Random(options.seed), OUTAGE_SHARE * options.seconds
    survivors = max(4, options.clients // 4)
    with Daemon("--listen", "tcp:0", "--threads", 2, address_space=16 << 30) as daemon:
        # The engine's helper and the two standing workers start on demand.
        most_threads = daemon.process_figure("Threads") + 3
        before = resting_levels(daemon, most_threads)
        end = time.monotonic() + options.seconds - 2 * outage_seconds
        done = Event()
        with ThreadPoolExecutor(len(ABUSES)) as pool:
            abusers = [pool.submit(abuse_until, daemon, i, done) for i in range(len(ABUSES))]
            try:
                answers, kills = churn_until(daemon, options.clients, random, end)
            finally:
                done.set()
            abuses = sum(abuser.result() for abuser in abusers)
        freezes = freeze_until(daemon, survivors, random, time.monotonic() + outage_seconds)
        executions = daemon.status()["latency"]["executions"]
        after = resting_levels(daemon, most_threads)
    restarts = restart_until(survivors, random, time.monotonic() + outage_seconds)
    print(f"{survivors} clients lived through {freezes} long freezes and {restarts} restarts")
    print(f"{executions} executions; {answers} answers checked, and all right")
    print(f"{kills} clients killed, {abuses} abuses; before {before}, after {after}")
    assert after["descriptors"] == before["descriptors"]
    # A sanitizer keeps freed memory on purpose, and looks for leaks itself.
    assert SANITIZED or after["memory_kib"] <= before["memory_kib"] + MEMORY_SLACK_KIB


if __name__ == "__main__":
    main()
