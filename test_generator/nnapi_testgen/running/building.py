"""Builds a folder of C tests against one library, which no other can then stand in for."""

import os
import re
import subprocess
from pathlib import Path

from ..errors import GeneratorError

LINKED_NAME = "libneuralnetworks.so"
# An RPATH, unlike a RUNPATH, precedes LD_LIBRARY_PATH. make and the shell each undo one quoting.
LINK_FLAGS = (
    "-Llibrary -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/library/found',-rpath-link,library/found"
)
MOST_LINES = 12


def _output_of(*command: str | Path) -> str:
    environment = os.environ | {"MAKEFLAGS": "", "LC_ALL": "C"}
    environment.pop("LIBRARY", None)
    try:
        done = subprocess.run(command, capture_output=True, errors="replace", env=environment)
    except FileNotFoundError:
        raise GeneratorError(
            f"{command[0]} is missing: the tests need make, cc and binutils"
        ) from None
    if done.returncode:
        raise GeneratorError("\n".join(done.stderr.splitlines()[:MOST_LINES]))
    return done.stdout


def loaded_name(library: Path) -> str:
    """The name by which a program that is linked to it asks for it."""
    if not library.is_file():
        raise GeneratorError(f"{library}: {'not a file' if library.exists() else 'no such file'}")
    with library.open("rb") as file:
        if file.read(4) != b"\x7fELF":
            raise GeneratorError(f"{library}: not a shared library")
    soname = re.search(r"\(SONAME\).*\[(.*)\]", _output_of("readelf", "-d", library.resolve()))
    return Path(soname[1]).name if soname else LINKED_NAME


def build(folder: Path, library: Path) -> Path:
    """Gives the program. Links stand for the library, so that its own path may hold any text."""
    name, real = loaded_name(library), library.resolve()
    links = folder / "library"
    links.mkdir(exist_ok=True)
    for old in filter(Path.is_symlink, list(links.iterdir())):
        old.unlink()
    for each in {LINKED_NAME, name}:
        (links / each).symlink_to(real)
    # From its own folder if it can be, where it finds what it depends on.
    is_at_home = (real.parent / name).resolve() == real
    (links / "found").symlink_to(real.parent if is_at_home else ".")
    flags = f"LDFLAGS={os.environ.get('LDFLAGS', '')} {LINK_FLAGS}"
    try:
        _output_of("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "-C", folder.resolve(), flags)
    except GeneratorError as error:
        raise GeneratorError(f"cannot build the tests against {library}:\n{error}") from None
    return folder.resolve() / "nnapi-tests"
