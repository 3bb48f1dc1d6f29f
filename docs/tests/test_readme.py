"""Runs the README's commands and samples, in a folder of links that stands for the checkout."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
README = (ROOT / "README.md").read_text()
# The paragraph before each block, its language and its text.
BLOCK = re.compile(r"((?:^.+\n)*)\n```(\w*)\n((?s:.*?))^```$", re.MULTILINE)
BLOCKS = BLOCK.findall(README)
COMMANDS = [
    re.sub(r"\s+# .*", "", line)
    for _, language, text in BLOCKS
    if language == "sh"
    for line in text.replace("\\\n", "").splitlines()
]
PAGE_BLOCKS = BLOCK.findall((ROOT / "docs/webnn.md").read_text())
SAMPLES = [(before, text) for before, language, text in BLOCKS + PAGE_BLOCKS if language != "sh"]
RUNS_THIS_TEST = "make setup test"


@pytest.fixture
def checkout(tmp_path):
    """What the commands write stays apart from what other tests are writing."""
    (tmp_path / "build").mkdir()
    built = [ROOT / "build" / name for name in ("bin", "include", "lib", "obj", "venv")]
    for path in [*ROOT.iterdir(), *built]:
        link = tmp_path / path.relative_to(ROOT)
        if not link.exists():
            link.symlink_to(path)
    return tmp_path


def run(command, checkout):
    # With PACKAGES empty, `make setup` leaves the system's packages alone.
    environment = os.environ | {"MAKEFLAGS": "PACKAGES=", "NNAPID_ADDRESS": "embedded"}
    shell = ["bash", "-e", "-o", "pipefail", "-c", command]
    result = subprocess.run(shell, cwd=checkout, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_no_block_is_overlooked():
    assert COMMANDS
    assert SAMPLES
    assert not re.search(r"```|~~~|^\n {4}", BLOCK.sub("", README), re.MULTILINE)


@pytest.mark.parametrize("command", [line for line in COMMANDS if line != RUNS_THIS_TEST])
def test_command(command, checkout):
    run(command, checkout)


def test_ci_runs_the_command_that_cannot_run_inside_itself():
    assert RUNS_THIS_TEST in COMMANDS
    assert f"step {RUNS_THIS_TEST}" in (ROOT / ".ci/run").read_text().splitlines()


@pytest.mark.parametrize(("paragraph", "text"), SAMPLES, ids=range(len(SAMPLES)))
def test_sample(paragraph, text, checkout):
    """The paragraph says what to do with it, and a comment after console.log what that prints."""
    instruction = re.search(r"as\s`([\w.-]+)`,\sand\srun\s`(.+?)`", paragraph)
    assert instruction, "a sample needs: ... as `FILE`, and run `COMMAND`"
    file, command = instruction.groups()
    (checkout / file).unlink(missing_ok=True)
    (checkout / file).write_text(text)
    printed = run(command, checkout).splitlines()
    assert printed
    for expected in re.findall(r"console\.log\(.*\); // (.*)", text):
        assert expected in printed


def test_the_flags_in_its_sentences_exist():
    listed = (ROOT / "public/command-line.txt").read_text().splitlines()
    for command, flag in re.findall(r"`(nnapi[\w -]*?) (--[\w-]+)", README):
        assert f"{command} {flag}" in listed


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_among_the_pages_leads_somewhere():
    broken = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
