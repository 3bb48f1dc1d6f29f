"""Published models, from the folder of shared material when there is one."""

import subprocess
import sys

import pytest
from nnapi_command import SHARED

MODELS = SHARED / "models"
pytestmark = pytest.mark.skipif(not MODELS.is_dir(), reason=f"there is no {MODELS}")
NAMES = sorted(path.parent.name for path in MODELS.glob("*/model.tflite")) or ["none"]


@pytest.mark.parametrize("name", NAMES)
def test_a_model_gives_the_right_answers_here_and_in_a_daemon(nnapi, daemon, name):
    folder, results = MODELS / name, []
    for index, address in enumerate(["embedded", daemon]):
        nnapi.address = address
        nnapi.text(
            "run",
            folder / "model.tflite",
            "--input",
            *sorted(folder.glob("input_*.npy")),
            "--output-dir",
            index,
        )
        results.append(
            {path.name: path.read_bytes() for path in (nnapi.folder / str(index)).iterdir()}
        )
    subprocess.run(
        [sys.executable, MODELS / "check_outputs.py", folder, nnapi.folder / "0"], check=True
    )
    assert results[0] == results[1]


def test_a_photograph_is_classified(nnapi):
    samples = MODELS / "samples"
    text = nnapi.text(
        "run", MODELS / "mobilenet_v2_u8/model.tflite", "--input", samples / "grace_hopper.jpg",
        "--labels", samples / "imagenet_labels.txt", "--top", 3,
    )  # fmt: skip
    assert [line.endswith("653  military uniform") for line in text.splitlines()] == [
        True,
        False,
        False,
    ]
