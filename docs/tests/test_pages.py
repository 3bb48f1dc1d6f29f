"""What the pages say outside their samples."""

import re

from reader import RUNS_THIS_TEST
from samples import PAGES, ROOT

README = (ROOT / "README.md").read_text()


def test_ci_runs_the_command_that_cannot_run_inside_itself():
    assert RUNS_THIS_TEST in README.splitlines()
    assert f"step {RUNS_THIS_TEST}" in (ROOT / ".ci/run").read_text().splitlines()


def test_the_flags_in_its_sentences_exist():
    listed = (ROOT / "public/command-line.txt").read_text().splitlines()
    for command, flag in re.findall(r"`(nnapi[\w -]*?) (--[\w-]+)", README):
        assert f"{command} {flag}" in listed


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_among_the_pages_leads_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
