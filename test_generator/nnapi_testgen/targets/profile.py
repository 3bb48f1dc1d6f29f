"""Reads target profiles. Users store them, so every format ever released must still open."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cases import TOLERANCES, Tolerance
from ..codes import EXPERIMENTAL_OPERATIONS, check_vendor_operation, known_operations
from ..errors import GeneratorError, unknown
from ..operand_types import TRAITS, canonical_type_name
from .rewrites import REWRITES
from .rules import RULES

FORMAT = 1
BUILT_IN = ("nnapid", "webml", "webnn")
APIS = ("nnapi", "webml", "webnn")
MOST_TOLERANCE = 1e9
LAYOUTS = ("NHWC", "NCHW")
PROFILE_KEYS = (
    *("format", "name", "api", "extensions", "layouts"),
    *("types", "operations", "rewrites", "rules"),
    *("vendor_operations", "tolerances"),
)
OPERATION_KEYS = (
    *("types", "ranks", "rules", "tolerances", "code"),
    *("extension", "summary", "forms"),  # `nnapi capabilities --json` writes these too.
)


@dataclass(frozen=True)
class Limits:
    """An operation's limits on its first input. None is no limit, here and in Target."""

    types: tuple[str, ...] | None = None
    ranks: tuple[int, ...] | None = None
    rules: tuple[str, ...] = ()
    tolerances: dict[str, Tolerance] = field(default_factory=dict)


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
    tolerances: dict[str, Tolerance] = field(default_factory=dict)
    vendor_operations: dict[str, int] = field(default_factory=dict)
    takes_any_vendor_operation: bool = False  # Even though `operations` does not list it.


def load_target(name_or_file: str) -> Target:
    name = name_or_file.lower()
    if name == "nnapid":
        # A case that our own table refuses is a fault to be seen, never one to be skipped. Only
        # Android's experiments, which its public API never took up, are left out.
        operations = dict.fromkeys(known_operations() - EXPERIMENTAL_OPERATIONS, Limits())
        return Target(name, operations=operations, takes_any_vendor_operation=True)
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
    vendors = _vendor_operations(profile.get("vendor_operations", {}), operations)
    return Target(
        name=str(profile.get("name") or file_name),
        api=api,
        has_extensions=profile.get("extensions", False),
        layouts=_names(profile["layouts"], "layout", LAYOUTS) if "layouts" in profile else None,
        types=_types(profile.get("types")),
        operations=None if operations is None else _operations(operations, vendors),
        rewrites=_names(profile.get("rewrites", []), "rewrite", REWRITES),
        rules=_names(profile.get("rules", []), "rule", RULES),
        tolerances=_tolerances(profile.get("tolerances", {})),
        vendor_operations=vendors,
    )


def _vendor_operations(declared: Any, operations: Any) -> dict[str, int]:
    """Those under "vendor_operations", and unknown ones that have a code under "operations"."""
    if not isinstance(declared, dict):
        raise GeneratorError('"vendor_operations" is an object such as {"COS_EX": 50001}')
    listed = operations.items() if isinstance(operations, dict) else ()
    vendors = {
        name: entry["code"]
        for name, entry in listed
        if name not in known_operations() and isinstance(entry, dict) and "code" in entry
    }
    for name, code in declared.items():
        if vendors.setdefault(name, code) != code:
            raise GeneratorError(f"{name} has two codes, {vendors[name]!r} and {code!r}")
    for name, code in vendors.items():
        check_vendor_operation(name, code)
    return vendors


def _tolerances(entries: Any) -> dict[str, Tolerance]:
    """A part that is left out keeps its default."""
    if not isinstance(entries, dict) or not all(isinstance(e, dict) for e in entries.values()):
        raise GeneratorError('"tolerances" is an object such as {"float32": {"absolute": 1e-4}}')
    tolerances = {}
    for name in _names(entries, "tolerance", TOLERANCES):
        parts = entries[name]
        for part in _names(parts, "key", ("absolute", "relative")):
            if type(parts[part]) not in (int, float) or not 0 <= parts[part] <= MOST_TOLERANCE:
                raise GeneratorError(
                    f"the {part} tolerance of {name} is a number from 0 to {MOST_TOLERANCE:g}, "
                    f"unlike {json.dumps(parts[part])}"
                )
        tolerances[name] = replace(TOLERANCES[name], **parts)
    return tolerances


def _operations(entries: Any, vendors: Collection[str]) -> dict[str, Limits]:
    operations = dict.fromkeys(vendors, Limits())
    for name in _names(entries, "operation", {*known_operations(), *vendors}):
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
        _tolerances(entry.get("tolerances", {})),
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
