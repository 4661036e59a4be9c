import io

import numpy as np
import pandas as pd
import pytest
from detection.cases import assert_same, random_values

from stes import EventMatrix, detect, read_events, read_series


@pytest.fixture
def path(tmp_path):
    """A long table of two variables at four sites."""
    rows = pd.MultiIndex.from_product(
        [["007", "b", "c", "d"], pd.date_range("2020", periods=130)], names=["site", "date"]
    )
    table = pd.DataFrame(
        {"PRCP (mm)": random_values(0).ravel(), "tmax": random_values(1).ravel()}, rows
    )
    table.to_csv(tmp_path / "weather.csv")
    return tmp_path / "weather.csv"


def table_of(result):
    assert result.code == 0, result.err
    return pd.read_csv(io.StringIO(result.out), dtype={"case": str})


@pytest.mark.filterwarnings("ignore:1 of 4 sites have no event")
def test_named_rules_make_one_event_table(run, path, tmp_path):
    rules = ["--when", "wet: prcp >= 1", "--when", "tmax > p90", "--baseline", "2020-01,2020-02"]
    result = run("detect", path, *rules, "--min-duration", "2D", "-o", tmp_path / "events.csv")
    series = read_series(path)
    wet = detect(series, "prcp >= 1", min_duration=2, name="wet").to_table()
    hot = detect(series, "tmax > p90", min_duration=2, baseline=("2020-01", "2020-02")).to_table()
    assert sorted(read_events(tmp_path / "events.csv")["id"]) == sorted([*wet["id"], *hot["id"]])
    assert f'"wet": {len(wet)} events' in result.err


def test_saved_events_need_no_rule_and_combine(run, path, tmp_path):
    saved, series = tmp_path / "events.nc", read_series(path)
    run("detect", path, "--when", "wet: prcp >= 1", "--when", "hot: tmax > 2", "-o", saved)
    wet, hot = detect(series, "prcp >= 1"), detect(series, "tmax > 2")
    assert_same(EventMatrix.load(saved, name="hot"), hot)
    for text, expected in {
        "wet & ~hot": wet & ~hot,
        "not (wet or hot)": ~(wet | hot),
        "wet and hot then not wet within 3 days": (wet & hot).then(~wet, within=3),
    }.items():
        assert run("detect", saved, "--combine", f"x: {text}", "-o", tmp_path / "x.nc").code == 0
        assert_same(EventMatrix.load(tmp_path / "x.nc"), expected)
    assert "already detected" in run("detect", saved, "--when", "> 1").err
    assert "no events named cold" in run("detect", saved, "--combine", "cold").err


def test_coarser_steps_and_bins(run, path):
    options = ["--step", "W", "--how", "prcp=sum", "--how", "tmax=max", "--min-coverage", "0.5"]
    table = table_of(
        run("detect", path, "--when", "prcp > 5 and tmax > 2", "--bins", "5,9", *options)
    )
    assert set(table["peak"]) == {1, 2}
    assert set(pd.to_datetime(table["start"]).dt.day_name()) == {"Monday"}


def test_shapes_and_detectors(run, path):
    found = [
        "--shape",
        "increase",
        "--detector",
        "odd: isolation-forest in tmax window=2 n_estimators=5",
    ]
    table = table_of(run("detect", path, *found, "--detector", "anomaly in prcp min_score=1"))
    assert set(table["type"]) == {
        "PRCP (mm)_increase",
        "tmax_increase",
        "odd",
        "anomaly in prcp min_score=1",
    }


def test_a_classifier_learns_from_saved_events(run, path, tmp_path):
    known = detect(read_series(path), "tmax > 2")
    known.select(["b", "c"]).save(tmp_path / "known.nc")
    options = [
        "--detector",
        "DecisionTreeClassifier in tmax",
        "--known-events",
        tmp_path / "known.nc",
    ]
    assert np.sum(table_of(run("detect", path, *options))["steps"]) == known.is_event().sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--when"),
        (["--when", ">= 1"], "The variables are"),
        (["--when", "a: tmax > 1", "--when", "a: tmax > 2"], "Two rules"),
        (["--when", "tmax > 1", "--step", "2D"], "--how sum"),
        (["--when", "tmax > 1", "--bins", "x"], "--bins 1,2,4"),
        (["--when", "tmax > p9", "--baseline", "2020"], "--baseline 1991,2020"),
        (["--detector", "os.system"], "no detector"),
        (["--detector", "anomaly"], "which variable"),
        (["--detector", "IsolationForest trees=3"], "options of IsolationForest"),
        (["--detector", "DecisionTreeClassifier in tmax"], "--known-events"),
        (["--when", "tmax > 1", "-o", "events.doc"], "format"),
    ],
)
def test_mistakes(run, path, options, message):
    result = run("detect", path, *options)
    assert result.code == 2
    assert message in result.err


def test_the_input_is_never_written_over(run, path):
    before = path.read_bytes()
    assert run("detect", path, "--when", "tmax > 1", "-o", path).code == 2
    assert path.read_bytes() == before
