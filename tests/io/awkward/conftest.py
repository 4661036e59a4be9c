"""Small files, with invented contents, in the forms that providers and people really use."""

import warnings
from pathlib import Path

import pytest

import stes

SAMPLES = {path.name: path for path in sorted(Path(__file__).parent.glob("[a-z]*/*"))}


def pytest_generate_tests(metafunc):
    if "each_sample" in metafunc.fixturenames:
        metafunc.parametrize("each_sample", SAMPLES.values(), ids=list(SAMPLES))


@pytest.fixture(autouse=True)
def _quietly():
    with warnings.catch_warnings(action="ignore", category=stes.StesWarning):
        yield


@pytest.fixture
def sample():
    """The path of a sample, by its name."""
    return SAMPLES.__getitem__


@pytest.fixture
def series(sample):
    return lambda name, **options: stes.read_series(sample(name), **options)


@pytest.fixture
def events(sample):
    return lambda name, **options: stes.read_events(sample(name), **options)


@pytest.fixture
def inspected(sample):
    return lambda name, **options: stes.analyze.inspect([sample(name)], **options)


@pytest.fixture
def detected(series):
    """The table of the events that a rule finds in a sample."""
    return lambda name, when, **options: stes.detect(series(name, **options), when).to_table()
