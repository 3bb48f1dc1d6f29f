"""The nnapi-testgen command."""

import argparse
import importlib
import sys
from pathlib import Path

from .emitters.vectors import write_vectors
from .errors import GeneratorError
from .loader import find_specs, load_spec


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    if argv[:1] == ["fuzz"]:
        return int(importlib.import_module(".random_graphs.cli", __package__).main(argv[1:]))
    parser = argparse.ArgumentParser(prog="nnapi-testgen")
    parser.add_argument("specs", nargs="+", type=Path)
    parser.add_argument("--json", type=Path)
    options = parser.parse_args(argv)
    status = 0
    for path in find_specs(options.specs):
        try:
            spec = load_spec(path)
        except GeneratorError as error:
            print(error, file=sys.stderr)
            status = 1
        else:
            if options.json:
                write_vectors(options.json, spec)
    return status
