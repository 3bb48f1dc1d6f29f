"""Reads target profiles. Users store them, so every format ever released must still open."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..codes import EXPERIMENTAL_OPERATIONS, known_operations
from ..errors import GeneratorError, unknown
from ..operand_types import TRAITS, canonical_type_name
from .rewrites import REWRITES
from .rules import RULES

FORMAT = 1
BUILT_IN = ("nnapid", "webml")
APIS = ("nnapi", "webml")
LAYOUTS = ("NHWC", "NCHW")
PROFILE_KEYS = (
    *("format", "name", "api", "extensions", "layouts"),
    *("types", "operations", "rewrites", "rules"),
)
# The skip rules read the first three; `nnapi capabilities --json` also writes the others.
OPERATION_KEYS = ("types", "ranks", "rules", "code", "extension", "summary", "forms")


@dataclass(frozen=True)
class Limits:
    """An operation's limits on its first input. None is no limit, here and in Target."""

    types: tuple[str, ...] | None = None
    ranks: tuple[int, ...] | None = None
    rules: tuple[str, ...] = ()


@dataclass(frozen=True)
class Target:
    name: str
    api: str = "nnapi"
    has_extensions: bool = True
    layouts: tuple[str, ...] | None = None
    types: tuple[str, ...] | None = None
    operations: dict[str, Limits] | None = None
    rewrites: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()


def load_target(name_or_file: str) -> Target:
    name = name_or_file.lower()
    if name == "nnapid":
        # A case that our own table refuses is a fault to be seen, never one to be skipped. Only
        # Android's experiments, which its public API never took up, are left out.
        operations = known_operations() - EXPERIMENTAL_OPERATIONS
        return Target(name, operations=dict.fromkeys(operations, Limits()))
    path = Path(__file__).parent / f"{name}.json" if name in BUILT_IN else Path(name_or_file)
    if not path.exists():
        raise GeneratorError(f"the target {name_or_file!r} is not {', '.join(BUILT_IN)} or a file")
    try:
        return _target(json.loads(path.read_bytes()), path.stem)
    except json.JSONDecodeError as error:
        raise GeneratorError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except (GeneratorError, UnicodeDecodeError) as error:
        raise GeneratorError(f"{path}: {error}") from None


def _target(profile: Any, file_name: str) -> Target:
    if not isinstance(profile, dict):
        raise GeneratorError("a target profile is a JSON object")
    if profile.get("format", FORMAT) != FORMAT:
        raise GeneratorError(f"this release reads format {FORMAT}, not {profile['format']!r}")
    _names(profile, "key", PROFILE_KEYS)
    if not isinstance(profile.get("extensions", False), bool):
        raise GeneratorError('"extensions" is true or false')
    (api,) = _names([profile.get("api", "nnapi")], "API", APIS)
    operations = profile.get("operations")
    return Target(
        name=str(profile.get("name") or file_name),
        api=api,
        has_extensions=profile.get("extensions", False),
        layouts=_names(profile["layouts"], "layout", LAYOUTS) if "layouts" in profile else None,
        types=_types(profile.get("types")),
        operations=None if operations is None else _operations(operations),
        rewrites=_names(profile.get("rewrites", []), "rewrite", REWRITES),
        rules=_names(profile.get("rules", []), "rule", RULES),
    )


def _operations(entries: Any) -> dict[str, Limits]:
    operations = {}
    for name in _names(entries, "operation", known_operations()):
        try:
            operations[name] = _limits(entries[name] if isinstance(entries, dict) else {})
        except GeneratorError as error:
            raise GeneratorError(f"{name}: {error}") from None
    return operations


def _limits(entry: Any) -> Limits:
    if not isinstance(entry, dict):
        raise GeneratorError('expected an object such as {"types": [...], "ranks": [...]}')
    _names(entry, "key", OPERATION_KEYS)
    ranks = entry.get("ranks")
    if not (ranks is None or (isinstance(ranks, list) and all(type(r) is int for r in ranks))):
        raise GeneratorError('"ranks" is a list of whole numbers')
    return Limits(
        _types(entry.get("types")),
        None if ranks is None else tuple(ranks),
        _names(entry.get("rules", []), "rule", RULES),
    )


def _types(entries: Any) -> tuple[str, ...] | None:
    if entries is None:
        return None
    return tuple(map(canonical_type_name, _names(entries, "type", [*TRAITS, "MODEL"])))


def _names(entries: Any, kind: str, known: Collection[str]) -> tuple[str, ...]:
    """Checks a list's entries or an object's keys, because a misspelling would go unnoticed."""
    if not isinstance(entries, list | dict):
        raise GeneratorError(f"expected a list of {kind} names, not {json.dumps(entries)}")
    for name in entries:
        if not isinstance(name, str) or name not in known:
            raise GeneratorError(unknown(kind, name, known))
    return tuple(entries)
