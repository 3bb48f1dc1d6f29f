"""Never rewrite first_formats/: release 0.1.0 wrote its state folder, in two runs on [1, 2].

The model's first layer adds up its inputs, and its second 1 and 10 times those totals."""

import shutil
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "first_formats"


def test_a_third_run_goes_on_from_the_stored_state(nnapi):
    state = shutil.copytree(FOLDER / "state", nnapi.folder / "state")
    (total,) = nnapi.run(FOLDER / "totals.tflite", [np.float32([[1, 2]])], "--state-dir", state)
    assert total.tolist() == [[21 + 42 + 63]]
    assert [np.load(path).tolist() for path in sorted(state.iterdir())] == [[[3, 6]], [[126]]]
