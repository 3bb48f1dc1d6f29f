"""Writes generated files."""

import os
from pathlib import Path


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
