"""The nnapi-testgen command."""

from __future__ import annotations

import argparse
import importlib.metadata
import io
import sys
from pathlib import Path

from .errors import GeneratorError, unknown
from .files import write_file
from .from_model.cli import main as from_model
from .generate import Destinations, generate
from .golden import PRECISIONS, encode_golden, layer_of
from .loader import find_specs, load_spec
from .random_graphs.cli import main as fuzz
from .running.cli import main as run
from .targets.profile import load_target

EPILOG = """\
other commands:
  nnapi-testgen run --help         test a library: generate, build, run and report
  nnapi-testgen record --help      write a golden file from a case
  nnapi-testgen fuzz --help        compare two devices on random graphs
  nnapi-testgen from-model --help  make a case of each layer of a model

example:
  nnapi-testgen specs --c out/c --js out/js --target webml --report out/report.html

A spec is a Python program, and runs with your rights.
"""


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may lie outside the locale.
    try:
        commands = {"run": run, "record": _record, "fuzz": fuzz, "from-model": from_model}
        if arguments and arguments[0] in commands:
            return commands[arguments[0]](arguments[1:])
        return _generate(arguments)
    except GeneratorError as error:
        print(f"nnapi-testgen: {error}", file=sys.stderr)
    except OSError as error:
        path = error.filename2 or error.filename
        print(f"nnapi-testgen: {f'{path}: ' if path else ''}{error.strerror}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1


def _generate(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nnapi-testgen",
        description="Turns NNAPI specs into tests. With no output option, it checks and counts.",
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("specs", nargs="+", type=Path, metavar="SPEC_OR_DIR", help="*.mod.py files or folders")
    add("--c", type=Path, metavar="DIR", help="write C cases, their harness and a Makefile")
    add("--js", type=Path, metavar="DIR", help="write Mocha tests")
    add("--json", type=Path, metavar="DIR", help="write every case as a JSON vector")
    add("--target", default="nnapid", metavar="NAME_OR_FILE", help="nnapid, webml, webnn or a file")
    add("--report", type=Path, metavar="FILE", help="write an HTML page of what is covered")
    version = importlib.metadata.version("nnapi-testgen")
    add("--version", action="version", version=f"%(prog)s {version}")
    options = parser.parse_intermixed_args(arguments)
    destinations = Destinations(options.c, options.js, options.json, options.report)
    faulty = generate(find_specs(options.specs), load_target(options.target), destinations)
    return 1 if faulty else 0


def _record(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="nnapi-testgen record",
        description="Writes a case's weights, inputs and expected outputs as a golden file.",
        epilog="example: nnapi-testgen record dense.mod.py --output dense.nnlayergolden",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("spec", type=Path, metavar="SPEC")
    add("--output", type=Path, required=True, metavar="FILE")
    add("--case", metavar="NAME", help="by default, the spec's first")
    add("--precision", choices=PRECISIONS, help="by default, that of the case's outputs")
    options = parser.parse_args(arguments)
    cases = {case.name: case for case in load_spec(options.spec).cases}
    name = options.case or next(iter(cases))
    if name not in cases:
        raise GeneratorError(f"{options.spec}: {unknown('case', name, cases)}")
    layer = layer_of(cases[name])
    is_half = all(output.dtype.name == "float16" for output in layer.outputs)
    precision = options.precision or ("float16" if is_half else "float32")
    write_file(options.output, encode_golden(layer, precision))
    print(f"{name} in {precision}, to be read with")
    for group, tensors in vars(layer).items():
        print(f"  {group}={[list(tensor.shape) for tensor in tensors]}")
    return 0
