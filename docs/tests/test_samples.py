"""Runs every sample of every page, in the page's order."""

import re

import pytest
from reader import Reader
from samples import NOT_SAMPLES, PAGES, prose_of, samples_of
from stand_ins import write_stand_ins

TAGS = {"file", "before", "part", "from", "slow", "dry", "varies"}


def pages(is_wanted=lambda sample: True):
    chosen = [page for page in PAGES if any(map(is_wanted, runnable(page)))]
    return pytest.mark.parametrize("page", chosen, ids=lambda page: page.stem)


def runnable(page):
    return [sample for sample in samples_of(page) if sample.language not in NOT_SAMPLES]


@pytest.fixture(scope="session")
def stand_ins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stand-ins")
    write_stand_ins(folder)
    return folder


@pytest.fixture
def reader(tmp_path_factory, stand_ins):
    with Reader(tmp_path_factory.mktemp("home"), stand_ins) as reader:
        yield reader
        reader.finish()


def test_no_sample_is_overlooked():
    for page in PAGES:
        unfenced = re.search(r"^.*(```|~~~).*|(?<=\n\n) {4}.*", prose_of(page), re.MULTILINE)
        assert not unfenced, f"{page.name}: put this in a fence, with a language: {unfenced[0]}"
        for sample in samples_of(page):
            assert set(sample.tags) <= TAGS, sample.place
            if sample.language in NOT_SAMPLES:
                assert not re.search(r"^\$ ", sample.text, re.MULTILINE), sample.place
            elif "part" in sample.tags:
                last = runnable(page)[-1]
                assert last.language in ("sh", "console", "js"), f"nothing runs {sample.place}"
            else:
                assert hasattr(Reader, f"follow_{sample.language}"), f"nothing runs {sample.place}"


@pages(lambda sample: "slow" not in sample.tags)
def test_quick_samples(page, reader):
    for sample in runnable(page):
        if "slow" not in sample.tags:
            reader.follow(sample)


@pages(lambda sample: "slow" in sample.tags)
def test_slow_samples(page, reader):
    for sample in runnable(page):
        if "slow" in sample.tags or "file" in sample.tags:
            reader.follow(sample)
