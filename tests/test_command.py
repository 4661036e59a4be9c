"""What all commands share."""

import pkgutil
import signal
import subprocess
import sys

import pytest

import stes
from stes.cli import commands

NAMES = [module.name for module in pkgutil.iter_modules(commands.__path__)]


@pytest.fixture
def rain(tmp_path):
    table = stes.datasets.gauge_network(sites=8, years=9)["rain"].T.to_pandas()
    table.to_csv(tmp_path / "rain.csv")
    return tmp_path / "rain.csv"


@pytest.mark.parametrize("name", NAMES)
def test_every_command_has_help(run, name):
    result = run(name, "--help")
    assert result.code == 0
    assert f"stes {name}" in result.out


def test_version(run):
    assert run("--version").out == f"stes {stes.__version__}\n"


def test_a_mistake_gets_a_message_and_leaves_nothing(run, rain):
    result = run(
        "compare", rain, "--when", ">= 1", "--min-duration", "0", "-o", rain.parent / "out"
    )
    assert result.code == 2
    assert "error: --min-duration must be a whole number" in result.err
    assert list(rain.parent.iterdir()) == [rain]


def test_a_job_does_not_write_over_its_input(run, rain):
    before = rain.read_bytes()
    source = rain.rename(rain.with_name("similarity.csv"))
    result = run("compare", source, "--when", ">= 10", "-o", source.parent)
    assert (result.code, source.read_bytes()) == (2, before)


def test_ctrl_c_leaves_no_partial_file(rain):
    endless = ["--significance", "--surrogates", "9999999"]
    command = [sys.executable, "-m", "stes", "compare", rain.name, "--when", ">= 10", *endless]
    with subprocess.Popen(
        command,
        cwd=rain.parent,
        stderr=subprocess.PIPE,
        text=True,
        # A test runner in the background hands down an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        assert any("cluster" in line for line in job.stderr)
        job.send_signal(signal.SIGINT)
        assert job.wait(timeout=120) == 130
    assert list(rain.parent.iterdir()) == [rain]
