"""The answer function of each operation, by name.

A function takes the operation's inputs in the specification's order: tensors as arrays of real
numbers (float64, int64 or bool), scalars as Python values and omitted operands as None. It returns
one array or a list of them.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Answer = Callable[..., Any]
_Function = TypeVar("_Function", bound=Answer)

ANSWERS: dict[str, Answer] = {}


def answer(function: _Function) -> _Function:
    """Registers a function that is named after its operation."""
    ANSWERS[function.__name__.upper()] = function
    return function
