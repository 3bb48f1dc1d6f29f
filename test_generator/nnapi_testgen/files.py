"""Writes generated files."""

import hashlib
import os
import re
from pathlib import Path

from .cases import Spec


def file_stem(spec: Spec) -> str:
    """A name that tells specs apart, and that make and any shell take as it is."""
    plain = "-".join(re.sub(r"\W", "_", part, flags=re.ASCII) for part in (spec.folder, spec.name))
    if plain.split("-") == [spec.folder, spec.name]:
        return plain
    digest = hashlib.sha256(os.fsencode(f"{spec.folder}/{spec.name}")).hexdigest()
    return f"{plain[:200]}-{digest[:8]}"


def write_file(path: Path, content: bytes) -> None:
    """Leaves no half-written file, and leaves an unchanged one alone so that make can skip it."""
    if path.is_file() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".nnapi-testgen-{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
