"""What a terminal shows while a model loads. A paused daemon stands for a large model."""

import os
import pty
import signal
import subprocess

import pytest
from nnapi_command import BUILD, noise
from tflite_builder import given, one_operator

CLEAR = b"\r\x1b[K"


@pytest.fixture
def paused(tmp_path_factory):
    address = f"unix:{tmp_path_factory.mktemp('paused')}/socket"
    command = [BUILD / "bin/nnapid", "--listen", address]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert any("is ready" in line for line in process.stderr)
        process.send_signal(signal.SIGSTOP)
        yield process, address
        process.kill()


def read_until(terminal, wanted):
    shown = b""
    while wanted not in shown:
        shown += os.read(terminal, 1)
    return shown


@pytest.mark.parametrize("fate", [signal.SIGCONT, signal.SIGKILL])
def test_a_terminal_shows_the_step_and_is_cleared(nnapi, paused, fate):
    daemon, address = paused
    model = nnapi.model(one_operator("ABS", [given(noise(2))], noise(2)))
    ours, its = pty.openpty()
    with subprocess.Popen(
        [BUILD / "bin/nnapi", "inspect", nnapi.folder / model],
        env=os.environ | {"NNAPID_ADDRESS": address, "TERM": "xterm"},
        stdout=its,
        stderr=its,
    ) as process:
        os.close(its)
        assert read_until(ours, b" s\x1b").startswith(b"\rLoading the model, step ")
        daemon.send_signal(fate)
        following = b"Inputs" if fate == signal.SIGCONT else b"nnapi: "
        assert read_until(ours, following).endswith(CLEAR + following)
        process.wait()
    os.close(ours)


def test_a_pipe_gets_none_of_it(nnapi, paused, monkeypatch):
    _, nnapi.address = paused
    monkeypatch.setenv("NNAPID_SILENCE_MS", "800")
    model = nnapi.model(one_operator("ABS", [given(noise(2))], noise(2)))
    assert "Loading" not in nnapi.failure("inspect", model)
