"""Fixtures that the tests share."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from stes.cli.app import main

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real files, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("the real files in ../shared/data are absent")
    return DATA


@pytest.fixture(scope="session")
def examples():
    """The papers' example tables."""
    return Path(__file__).parent / "examples"


@pytest.fixture
def run(capsys):
    """Run the command in this process: `run("compare", path, ...)` has `.code`, `.out`, `.err`."""

    def command(*arguments):
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code or 0, out=out, err=err)

    return command
