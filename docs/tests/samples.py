"""Finds the samples in the pages. docs/contributing.md says how to write one."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("specs/**/*.md")])
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)
NOT_SAMPLES = ("text", "mermaid")


@dataclass
class Sample:
    place: str
    language: str
    tags: dict
    text: str


def samples_of(page):
    text = page.read_text()
    found = []
    for fence in FENCE.finditer(text):
        language, *tags = fence[2].split() or [""]
        line = text.count("\n", 0, fence.start()) + 1
        body = re.sub(f"^{fence[1]}", "", fence[3], flags=re.MULTILINE)
        tags = dict(tag.partition("=")[::2] for tag in tags)
        found.append(Sample(f"{page.name}:{line}", language, tags, body))
    return found


def prose_of(page):
    return FENCE.sub("FENCE", page.read_text())
