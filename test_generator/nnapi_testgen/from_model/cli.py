"""The `nnapi-testgen from-model` command."""

from __future__ import annotations

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ..errors import GeneratorError
from ..files import write_file
from ..generate import Destinations, generate
from ..targets.profile import load_target
from .layer_spec import LayerSpec

# Options that go to `nnapi record` as they are.
_VALUES = {
    "signature": "use this entry of the file, not its first",
    "shape": "replace an input's shape; give it once for each, in order",
    "mean": "subtract this from a picture's pixels",
    "std": "then divide by this",
    "resize": "fit a picture by stretch, crop or pad",
}
_FLAGS = {
    "bgr": "put a picture's blue channel first",
    "quantize": "quantize a .npy of real numbers for a quantized input",
}


def _parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="nnapi-testgen from-model",
        description="Writes a spec with a case for each layer of a model, with its real weights "
        "and the activations that nnapid's reference device gives.",
        epilog="example: nnapi-testgen from-model mobilenet.tflite --input cat.jpg --output layers",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="any file that nnapi runs")
    inputs = "one for each input, as for nnapi run (default: noise)"
    add("--input", nargs="+", action="extend", default=[], metavar="FILE", help=inputs)
    add("--output", type=Path, metavar="DIR", help="where the spec and its values go")
    add("--c", type=Path, metavar="DIR", help="write the cases in C")
    add("--js", type=Path, metavar="DIR", help="write them as Mocha tests")
    add("--json", type=Path, metavar="DIR", help="write them as JSON vectors")
    add("--target", default="nnapid", metavar="NAME_OR_FILE", help="nnapid, webml or a profile")
    add("--nnapi", metavar="FILE", help="the nnapi command, if it is not on PATH")
    for name, text in _VALUES.items():
        add(f"--{name}", action="append", default=[], metavar="VALUE", help=text)
    for name, text in _FLAGS.items():
        add(f"--{name}", action="store_true", help=text)
    return parser.parse_args(arguments)


def _nnapi(given: str | None) -> str:
    """The one that was built or installed beside this Python, or else the one on PATH."""
    beside = Path(sys.prefix).parent / "bin" / "nnapi"
    found = shutil.which(given) if given else shutil.which(beside) or shutil.which("nnapi")
    if not found:
        raise GeneratorError(
            f"from-model needs nnapid's command {given or 'nnapi'}: install nnapid, or give --nnapi"
        )
    return found


def _record(options: argparse.Namespace, folder: Path) -> None:
    command = [_nnapi(options.nnapi), "record", f"--output-dir={folder}"]
    for name in ("input", *_VALUES):
        command += [f"--{name}={value}" for value in getattr(options, name)]
    command += [f"--{name}" for name in _FLAGS if getattr(options, name)]
    done = subprocess.run([*command, "--", options.model], capture_output=True, check=False)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").partition("\n")[0].removeprefix("nnapi: ")
        raise GeneratorError(cause or f"nnapi ended with status {done.returncode}")


def main(arguments: list[str]) -> int:
    options = _parse(arguments)
    target = load_target(options.target)
    destinations = Destinations(options.c, options.js, options.json)
    wants_tests = destinations != Destinations()
    name = re.sub(r"\W+", "_", options.model.stem)
    with tempfile.TemporaryDirectory() as temporary:
        _record(options, Path(temporary))
        spec = LayerSpec(Path(temporary), name)
        folder = options.output or (Path(temporary, "layers") if wants_tests else Path())
        path = folder / f"{name}.mod.py"
        if path.exists() and not path.read_bytes().startswith(spec.MARK.encode()):
            raise GeneratorError(f"{path} is not ours to replace; give --output another folder")
        write_file(folder / f"{name}.npz", spec.values())
        write_file(path, spec.text().encode())
        for note in spec.left_out:
            print(note)
        if options.output or not wants_tests:
            print(f"{spec.count} layer{'' if spec.count == 1 else 's'}: {path}")
        return 1 if wants_tests and generate([path], target, destinations) else 0
