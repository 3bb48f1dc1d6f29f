"""What the spec that is now running has declared so far."""

from __future__ import annotations

import inspect
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .example import Example
    from .model import Model


class Configuration:
    """Settings that a spec assigns to. They start afresh for each spec."""

    use_shm_for_weights = False


@dataclass
class Recording:
    path: Path
    latest_model: Model | None = None
    examples: list[Example] = field(default_factory=list)
    versions: dict[str, tuple[str, int | None]] = field(default_factory=dict)  # With their lines.
    vendor_operations: dict[str, int] = field(default_factory=dict)
    target_operations: frozenset[str] = frozenset()  # Those of them that the profile declares.


current: ContextVar[Recording] = ContextVar("recording")


def spec_line() -> int | None:
    """The line of the spec that led to this call, for mistakes that come to light later."""
    path = str(current.get().path)
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename != path:
        frame = frame.f_back
    return frame.f_lineno if frame else None
