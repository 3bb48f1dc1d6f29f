"""Holds the built product to the lists in public/, and to its one version number."""

import difflib
import json
import re
import subprocess
from pathlib import Path

import pytest
from nnapi_testgen import answers, language

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = {
    "nnapid": ROOT / "build/bin/nnapid",
    "nnapi": ROOT / "build/bin/nnapi",
    "nnapi-testgen": ROOT / "build/venv/bin/nnapi-testgen",
}


def output_of(*command):
    return subprocess.check_output(command, cwd=ROOT, text=True, errors="replace")


def c_symbols():
    table = output_of("nm", "--dynamic", "--defined-only", "build/lib/libneuralnetworks.so")
    return [name for _, kind, name in map(str.split, table.splitlines()) if kind != "A"]


def protocol_methods():
    source = '#include "server/protocol/methods.h"\n#define NAME(code, name) name\nNN_METHODS(NAME)'
    expanded = subprocess.check_output(["cc", "-E", "-P", "-"], cwd=ROOT, input=source, text=True)
    return re.findall(r'"(.+?)"', expanded)


def flags_of(program, *command):
    text = output_of(PROGRAMS[program], *command, "--help")
    flags = re.findall(r"^ {2,6}(?:-\S, )?(--[\w-]+)", text, re.MULTILINE)
    return [" ".join([program, *command, flag]) for flag in flags]


def command_line():
    commands = {
        "nnapi": r"^  ([a-z-]+)  ",
        "nnapi-testgen": r"^  nnapi-testgen ([a-z-]+) --help",
    }
    flags = [flag for program in PROGRAMS for flag in flags_of(program)]
    for program, pattern in commands.items():
        for command in re.findall(pattern, output_of(PROGRAMS[program], "--help"), re.MULTILINE):
            flags += flags_of(program, command)
    return flags


def environment():
    """Names that stand in the binaries as whole strings, as getenv takes them."""
    binaries = [ROOT / "build/lib/libneuralnetworks.so", PROGRAMS["nnapid"]]
    text = output_of("readelf", "--string-dump=.rodata", *binaries)
    return re.findall(r"\]  (NNAPID_[A-Z_]+)$", text, re.MULTILINE)


FINDERS = {
    "c-symbols.txt": c_symbols,
    "command-line.txt": command_line,
    "environment.txt": environment,
    "javascript.txt": lambda: output_of("node", "public/tests/list_exports.js").splitlines(),
    "numpy-answers.txt": lambda: answers.__all__,
    "protocol-methods.txt": protocol_methods,
    "spec-language.txt": lambda: language.__all__,
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("public/*.txt")), ids=lambda path: path.name)
def test_the_list_is_what_the_product_has(path):
    listed, found = path.read_text().splitlines(), sorted(set(FINDERS[path.name]()))
    changes = [line for line in difflib.ndiff(sorted(listed), found) if line[0] in "+-"]
    assert not changes, "\n".join(
        [f"'-' is gone, but users rely on it. '+' is new: hide it, or list it in {path}.", *changes]
    )


def test_no_list_is_missing():
    assert {path.name for path in ROOT.glob("public/*.txt")} == set(FINDERS)


def test_there_is_one_version_number():
    version = (ROOT / "VERSION").read_text().strip()
    for name, program in PROGRAMS.items():
        assert output_of(program, "--version") == f"{name} {version}\n"
    assert output_of("node", "--print", "require('nnapid').version") == f"{version}\n"
    for name in ("package.json", "package-lock.json"):
        assert json.loads((ROOT / name).read_text())["version"] == version
