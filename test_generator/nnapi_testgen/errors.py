"""The errors that a user can cause, each with a sentence that names the cause."""

import difflib
from collections.abc import Iterable


class GeneratorError(Exception):
    """A fault in what the user gave us. The command prints it without a traceback."""


class SpecError(GeneratorError):
    """A mistake in a spec. `line` is for one that is found after its statement has run."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Says that a name is unknown, and which one may have been meant."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f"unknown {kind} {name!r}" + (f"; did you mean {by_folded[close[0]]}?" if close else "")
