"""Numbers as text that reads back to the same bits, and tables of them."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..cases import Operand
from ..operand_types import Array

MOST_INLINE = 16
PER_LINE = 8
MOST_BYTES_AS_TEXT = 4096


def float_texts(values: Array) -> list[str]:
    """The fewest digits for each FP32 value, or nan, inf or -inf."""
    single = values.astype(np.float32)
    texts = [str(value) for value in single]
    # JavaScript rounds to a double first, which takes a rare short form to the wrong FP32.
    read_back = np.array(texts, np.float64).astype(np.float32)
    for index in np.flatnonzero(np.isfinite(single) & (read_back != single)):
        texts[index] = repr(float(single[index]))
    return texts


def float_text(value: float) -> str:
    return float_texts(np.array([value]))[0]


def shortest_float32(value: float) -> float:
    return float(float_text(value))


class Tables:
    """Gives each long list of values a name, so that a file's cases share one copy."""

    def __init__(
        self, texts: Callable[[Operand], list[str]], indent: str, uses_files: bool = False
    ) -> None:
        self._texts, self._indent, self._uses_files = texts, indent, uses_files
        self.in_files: list[tuple[str, Operand]] = []  # Those that are too long for text.
        self._names: dict[tuple[str, bytes], str] = {}
        self.entries: list[tuple[str, Operand, str]] = []  # Name, first owner and lines of values.

    def inline(self, operand: Operand) -> str | None:
        return ", ".join(self._texts(operand)) if operand.values.size <= MOST_INLINE else None

    def name(self, operand: Operand) -> str:
        key = (operand.type.traits.element, operand.data)
        if key not in self._names:
            self._names[key] = f"values{len(self._names)}"
            if self._uses_files and len(operand.data) > MOST_BYTES_AS_TEXT:
                self.in_files.append((self._names[key], operand))
                return self._names[key]
            texts = self._texts(operand)
            lines = (", ".join(texts[at : at + PER_LINE]) for at in range(0, len(texts), PER_LINE))
            body = "".join(f"{self._indent}{line},\n" for line in lines)
            self.entries.append((self._names[key], operand, body))
        return self._names[key]
