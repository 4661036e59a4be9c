"""Writing that fails or is cut short names its file, and leaves nothing behind."""

import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
import pytest

import stes
from stes.analyze import Result
from stes.report import Page
from stes.runtime import staged

POINTS = pd.DataFrame(
    {"type": list("AB" * 40), "start": np.arange(80.0), "lon": np.linspace(0, 0.01, 80), "lat": 1.0}
)
WRITERS = {
    **{
        f"table{suffix}": partial(stes.write_table, POINTS)
        for suffix in (".csv", ".csv.gz", ".parquet", ".geojson", ".gpkg")
    },
    "cases.arff": partial(stes.write_arff, POINTS),
    "events.nc": lambda path: stes.detect(np.eye(9), "> 0").save(path),
    "graph.parquet": lambda path: stes.follow_points(POINTS, distance="1km", within=1).save(path),
    "checkpoint": lambda path: stes.SimilarityStream("> 0").update(np.eye(9)).save(path),
}


@contextmanager
def room_for(size):
    """Make every write fail beyond `size` bytes of a file, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def result_of(**tables):
    writers = {f"{name}.csv": partial(stes.write_table, table) for name, table in tables.items()}
    blank = {"notes": [], "settings": {}, "inputs": [], "checksums": {}, "arguments": None}
    return Result(name="a", summary="", tables=tables, page=Page("", ""), writers=writers, **blank)


@pytest.mark.parametrize("name", WRITERS)
def test_a_full_disk_names_the_file_and_keeps_the_old_one(name, tmp_path):
    path = tmp_path / name
    WRITERS[name](path)
    whole = path.read_bytes()
    for size in (0, len(whole) // 2, len(whole) - 30):
        with pytest.raises(OSError, match=name) as caught, room_for(size):
            WRITERS[name](path)
        assert caught.value.filename == str(path)
        assert list(tmp_path.iterdir()) == [path]
        assert path.read_bytes() == whole


@pytest.mark.parametrize(("rows", "name"), [(80, "big.csv"), (1, "report.html")])
def test_a_full_disk_names_the_file_in_a_folder(rows, name, tmp_path):
    with pytest.raises(OSError, match="too large") as caught, room_for(1000):
        result_of(big=POINTS[:rows]).write(tmp_path / "out")
    assert caught.value.filename == str(tmp_path / "out" / name)
    assert not list(tmp_path.iterdir())


def test_an_earlier_runs_tables_go_and_edited_ones_are_kept_whatever_their_dates(tmp_path):
    result_of(plain=POINTS, edited=POINTS, again=POINTS).write(tmp_path)
    (tmp_path / "edited.csv").write_text("my notes")
    (tmp_path / "mine.csv").write_text("my data")
    os.utime(tmp_path / "edited.csv", (0, 0))  # as in a copy of the folder
    with pytest.warns(stes.StesWarning, match="edited.csv"):
        written = result_of(again=POINTS).write(tmp_path)
    assert {path.name for path in tmp_path.glob("*.*")} == {*written, "mine.csv"}
    assert (tmp_path / "edited-from-earlier-run" / "edited.csv").read_text() == "my notes"
    assert json.loads((tmp_path / "run.json").read_text())["outputs"] == written[:-1]


STALLED_COMMAND = """
import sys, time
from stes.cli import app
from stes.runtime import staged

def stall(*_, **__):
    with staged(sys.argv[1]) as scratch:
        (scratch / "half.csv").write_text("a")
        print(flush=True)
        time.sleep(60)

app.build = lambda only: stall
app.script()
"""


@contextmanager
def stalled_in_writing(folder):
    line = [sys.executable, "-c", STALLED_COMMAND, folder]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdout.readline()
        try:
            yield process
        finally:
            process.kill()


def test_sigterm_leaves_nothing(tmp_path):
    with stalled_in_writing(tmp_path / "out") as process:
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_later_run_removes_what_a_killed_one_left_and_not_what_a_live_one_holds(tmp_path):
    with stalled_in_writing(tmp_path / "live"):
        (live,) = tmp_path.iterdir()
        with stalled_in_writing(tmp_path / "out"):
            pass
        assert len(list(tmp_path.iterdir())) == 2
        with staged(tmp_path / "out"):
            pass
        assert list(tmp_path.iterdir()) == [live]
        assert list(live.rglob("half.csv"))
