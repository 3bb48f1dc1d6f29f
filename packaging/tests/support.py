import os
import platform
import subprocess
from contextlib import contextmanager
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
VERSION = (ROOT / "VERSION").read_text().strip()
DEBIAN_ARCHES = {"x86_64": "amd64", "aarch64": "arm64"}
HOST = platform.machine()
(OTHER,) = set(DEBIAN_ARCHES) - {HOST}
ODD_PREFIX = "prefix é & 100%"


def attempt(*command, cwd=None, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, errors="replace"
    )


def run(*command, **settings):
    result = attempt(*command, **settings)
    assert result.returncode == 0, f"{command}\n{result.stdout[-3000:]}{result.stderr[-3000:]}"
    return result.stdout


def emulator(*library_folders):
    search_path = "LD_LIBRARY_PATH=" + ":".join(map(str, library_folders))
    return f"qemu-{OTHER}", "-L", f"/usr/{OTHER}-linux-gnu", "-E", search_path


def check_nnapi(command, model, folder, **settings):
    """`command` starts nnapi, which must compute the model's sum."""
    inputs = [folder / "a.npy", folder / "b.npy"]
    np.save(inputs[0], np.float32([[1, 2]]))
    np.save(inputs[1], np.float32([[3, 4]]))
    (folder / "output_0.npy").unlink(missing_ok=True)
    run(*command, "run", model, "--input", *inputs, "--output-dir", folder, **settings)
    assert np.load(folder / "output_0.npy").tolist() == [[4, 6]]
    assert run(*command, "--version", **settings) == f"nnapi {VERSION}\n"


@contextmanager
def daemon(command, folder):
    """Gives the address of a daemon, which must exit cleanly afterwards."""
    address = f"unix:{folder}/socket"
    with subprocess.Popen([*command, "--listen", address], stderr=subprocess.PIPE) as process:
        try:
            assert any(b"is ready" in line for line in process.stderr)
            yield address
        finally:
            process.terminate()
    assert process.returncode == 0
