"""Finds spec files and runs them. A spec is a Python program, and is trusted as one."""

from __future__ import annotations

import math
import os
import random
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from . import language
from .cases import Spec
from .errors import GeneratorError, SpecError
from .language.expansion import expand
from .language.recording import Recording, current

SUFFIX = ".mod.py"
ANDROID_MODULE = "test_generator"  # What helpers written for Android import the language from.


def find_specs(paths: Iterable[Path]) -> list[Path]:
    """The named files, and the specs anywhere under the named folders, each once."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise GeneratorError(f"{path}: no such file or folder")
        specs = sorted(filter(_is_spec, path.rglob("*"))) if path.is_dir() else [path]
        if not specs:
            raise GeneratorError(f"{path}: no *{SUFFIX} file in this folder")
        for spec in specs:
            found.setdefault(spec.resolve(), spec)
    return list(found.values())


def _is_spec(path: Path) -> bool:
    # Editors and macOS leave hidden companions beside a file.
    return path.name.lower().endswith(SUFFIX) and not path.name.startswith(".") and path.is_file()


def load_spec(path: Path, vendor_operations: Mapping[str, int] | None = None) -> Spec:
    """Raises a GeneratorError that reads `file:line: cause` if the spec has a mistake.
    `vendor_operations` are a profile's, whose codes go before any that the spec declares."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise GeneratorError(f"{path}: {error.strerror}") from None
    folder = Path(os.path.abspath(path)).parent.name
    name = path.name[: -len(SUFFIX)] if path.name.lower().endswith(SUFFIX) else path.stem
    scope = {each: getattr(language, each) for each in language.__all__}
    scope |= {"np": np, "math": math, "__file__": str(path), "__name__": "__main__"}
    try:
        with _fresh_surroundings(path) as recording:
            recording.vendor_operations.update(vendor_operations or {})
            recording.target_operations = frozenset(recording.vendor_operations)
            exec(compile(source, str(path), "exec", dont_inherit=True), scope)
            return Spec(path, folder, name, expand(recording, folder, name))
    except (Exception, SystemExit) as error:
        raise GeneratorError(_describe(path, error)) from error


@contextmanager
def _fresh_surroundings(path: Path) -> Iterator[Recording]:
    """Keeps a spec's result independent of the run and of the specs before it."""
    random.seed(0)
    np.random.seed(0)
    language.Configuration.use_shm_for_weights = False
    folder = path.resolve().parent
    search_path, modules = list(sys.path), set(sys.modules)
    importable = (folder, folder.parent)
    sys.path += map(str, importable)
    shadowed = sys.modules.get(ANDROID_MODULE)
    sys.modules[ANDROID_MODULE] = language
    token = current.set(Recording(path))
    try:
        yield current.get()
    finally:
        current.reset(token)
        sys.path[:] = search_path
        del sys.modules[ANDROID_MODULE]
        if shadowed:
            sys.modules[ANDROID_MODULE] = shadowed
        # Another folder may have a helper module of the same name.
        for name in set(sys.modules) - modules:
            package = name.partition(".")[0]
            if any(_holds_module(each, package) for each in importable):
                del sys.modules[name]


def _holds_module(folder: Path, name: str) -> bool:
    return (folder / name).is_dir() or (folder / f"{name}.py").is_file()


def _describe(path: Path, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    line = next((each.lineno for each in reversed(frames) if each.filename == str(path)), None)
    cause = str(error) if isinstance(error, GeneratorError) else f"{type(error).__name__}: {error}"
    if isinstance(error, SpecError):
        line = error.line or line
    elif isinstance(error, SyntaxError) and error.filename == str(path):
        line, cause = error.lineno, f"{type(error).__name__}: {error.msg}"
    return f"{path}:{line or 1}: {cause}"
