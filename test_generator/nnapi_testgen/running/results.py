"""What `nnapi-tests --json` writes, joined with the cases that it ran."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cases import Case

CaseKey = tuple[str, str, str]  # Folder, spec and name.
FAILURES = ("failed", "known")


@dataclass(frozen=True)
class WayResult:
    verdict: str  # passed, failed, skipped or known.
    cause: str = ""
    output: int = 0
    values: Sequence[dict[str, Any]] = ()  # Of that output, around the first that is wrong.


@dataclass(frozen=True)
class Result:
    folder: str
    spec: str
    name: str
    verdict: str
    seconds: float
    ways: dict[str, WayResult]
    case: Case | None  # A test of the API's rules has none.
    cause: str = ""  # Of a skip.
    was_known_to_fail: bool = False

    @property
    def id(self) -> str:
        return f"{self.folder}/{self.name}"

    @property
    def failures(self) -> dict[str, WayResult]:
        return {name: way for name, way in self.ways.items() if way.verdict in FAILURES}


def read_results(path: Path, cases: Mapping[CaseKey, Case]) -> list[Result]:
    results = []
    for line in path.read_bytes().splitlines():
        entry = json.loads(line.decode(errors="replace"))  # A library's messages may be any bytes.
        entry["ways"] = {name: WayResult(**way) for name, way in entry["ways"].items()}
        case = cases.get((entry["folder"], entry["spec"], entry["name"]))
        results.append(Result(**entry, case=case))
    return results


def skip_reasons(results: Iterable[Result]) -> list[tuple[str, int]]:
    return Counter(each.cause for each in results if each.verdict == "skipped").most_common()


def headline(results: Iterable[Result]) -> str:
    totals = Counter(each.verdict for each in results)
    known = f", {totals['known']} known to fail" if totals["known"] else ""
    return (
        f"{totals['passed']} passed, {totals['failed']} failed, {totals['skipped']} skipped{known}"
    )
