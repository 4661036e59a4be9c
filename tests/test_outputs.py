"""No command writes over what it reads."""

import json
import subprocess
import sys

import pytest

import stes

RAIN = "date,a,b\n2024-01-01,1,0\n2024-01-02,0,2\n2024-01-03,3,3\n"


@pytest.fixture
def rain(tmp_path):
    (tmp_path / "data").mkdir()
    (path := tmp_path / "data" / "rain.csv").write_text(RAIN)
    return path


@pytest.mark.parametrize("named", ["data", "data/*.csv", "**/r*.csv", "data/../data/rain.csv"])
def test_an_input_is_kept_however_it_was_named(run, rain, tmp_path, named):
    result = run("detect", tmp_path / named, "--when", ">= 1", "-o", rain)
    assert result.code == 2
    assert "would replace an input" in result.err
    assert rain.read_text() == RAIN


def test_a_job_keeps_an_input_in_its_folder(run, rain):
    kept = rain.rename(rain.with_name("clusters.csv"))
    assert run("compare", kept.parent, "--when", ">= 1", "-o", kept.parent).code == 2
    assert kept.read_text() == RAIN


def test_an_earlier_result_below_the_input_folder_is_replaced(run, rain):
    for _ in range(2):
        assert run("compare", rain.parent, "--when", ">= 1", "-o", rain.parent / "out").code == 0


def test_watch_does_not_add_to_its_input(run, rain):
    line = [sys.executable, "-m", "stes", "watch", "--when", ">= 1", "-o", rain]
    with rain.open() as rows:
        assert subprocess.run(line, stdin=rows, capture_output=True, timeout=60).returncode == 2
    assert run("watch", rain, "--when", ">= 1", "-o", rain).code == 2
    assert rain.read_text() == RAIN


def test_watch_reads_a_named_file(run, rain):
    result = run("watch", rain, "--when", ">= 1", "--final")
    assert [json.loads(line)["kind"] for line in result.out.splitlines()].count("event") == 3


def test_a_file_that_an_option_names_is_an_input(run, rain, tmp_path):
    known = tmp_path / "known.nc"
    stes.detect(stes.read_series(rain), ">= 1").save(known)
    options = "--detector", "DecisionTreeClassifier", "--known-events", known
    assert run("detect", rain, *options, "-o", known).code == 2
    assert run("compare", rain, *options, "-o", tmp_path / "out").code == 0
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert record["inputs"] == [str(rain), str(known)]
