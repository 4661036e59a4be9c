from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from detection.cases import dataset, gauge, random_values

from stes import EventMatrix, InputError, StesWarning, detect, similarity
from stes.compare.streaming import totals
from stes.compare.streaming.stream import SimilarityStream
from stes.detection.streaming import feed

pytestmark = pytest.mark.filterwarnings("ignore:There is no event", "ignore:Took", "ignore:Put")

NAN = np.nan
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """So that short records cross many of the places where a stream lets go of its past."""
    monkeypatch.setattr(totals, "BLOCK_STEPS", 8)
    monkeypatch.setattr(feed, "LEARNING_TIMES", 16)


def record(seed, steps=200, freq="D", missing=0.08):
    """Five sites, of which one is always wet, with absent rows after the first twenty."""
    time = pd.date_range("2020-01-01", periods=steps, freq=freq)
    frame = pd.DataFrame(random_values(seed, 5, steps, missing).T, time, list("abcde"))
    frame["e"] = 2.5
    return frame.drop(time[[30, 77, 78, *range(100, 130)]]) if seed % 2 else frame


def chunks(frame, seed, count=12):
    cuts = np.random.default_rng(seed).choice(np.arange(1, len(frame)), count, replace=False)
    return [frame.iloc[a:b] for a, b in pairwise([0, *sorted(cuts), len(frame)])]


def assert_equal(ours, batch):
    pd.testing.assert_frame_equal(
        ours, batch, atol=1e-12, rtol=0, check_index_type=False, check_column_type=False
    )


def by_id(table):
    return table.sort_values("id", ignore_index=True)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("measure", "options"),
    [
        ("binary", {"level": "none"}),
        ("ratio", {"min_duration": 3}),
        ("ratio-reciprocal", {"join_gap": 2}),
        ("ordinal", {"min_duration": 2, "join_gap": "3D", "bins": [1, 2, 3]}),
        ("nominal", {"level": "label"}),
        ("ratio", {"min_duration": 5, "join_gap": 11}),
    ],
)
def test_any_split_equals_the_batch(seed, measure, options, tmp_path):
    frame = record(seed)
    stream = SimilarityStream(">= 1", measure=measure, keep_events=True, **options)
    taken = []
    for number, chunk in enumerate(chunks(frame, seed)):
        stream.update(chunk)
        batch = detect(frame.loc[: chunk.index[-1]], ">= 1", **options)
        assert_equal(stream.similarity(), similarity(batch, measure=measure))
        if number % 3 == seed % 3:
            stream.save(tmp_path / "checkpoint")
            stream = SimilarityStream.load(tmp_path / "checkpoint")
        if number % 2:
            taken.append(stream.take_events())
    taken.append(stream.take_events(final=True))
    pd.testing.assert_frame_equal(by_id(pd.concat(filter(len, taken))), by_id(batch.to_table()))


@pytest.mark.parametrize("window", [1, 7, 60])
@pytest.mark.parametrize("seed", range(2))
def test_a_window_is_the_end_of_the_batch(seed, window):
    frame, options = record(seed), {"min_duration": 3, "join_gap": 1}
    stream = SimilarityStream("> 0", measure="ratio", window=f"{window}D", **options)
    for chunk in chunks(frame, seed):
        events = detect(frame.loc[: chunk.index[-1]], "> 0", **options)
        levels = np.where(events.is_event() & (events.to_array() == 0), 1e-300, events.to_array())
        last = EventMatrix.from_array(levels[:, -window:], sites=events.sites)
        assert_equal(stream.update(chunk).similarity(), similarity(last, measure="ratio"))


@pytest.mark.parametrize("seed", range(2))
def test_coarser_steps_equal_the_batch(seed):
    frame = record(seed, steps=600, freq="3h", missing=0.02)
    options = {"step": "1D", "how": "sum", "day_start": "09:00", "min_coverage": 0.8, "join_gap": 1}
    stream = SimilarityStream(">= 8", keep_events=True, **options)
    taken = []
    for chunk in chunks(frame, seed):
        batch = detect(frame.loc[: chunk.index[-1]], ">= 8", **options)
        assert_equal(stream.update(chunk).similarity(), similarity(batch))
        taken.append(stream.take_events())
    taken.append(stream.take_events(final=True))
    pd.testing.assert_frame_equal(by_id(pd.concat(filter(len, taken))), by_id(batch.to_table()))


def test_the_split_does_not_even_change_the_rounding():
    frame = record(1)
    results = []
    for count in (0, 5, 100):
        stream = SimilarityStream(">= 1", measure="ratio")
        for chunk in chunks(frame, 0, count):
            stream.update(chunk)
        results.append(stream.similarity().to_numpy().tobytes())
    assert len(set(results)) == 1


def test_labels_several_variables_and_another_calendar():
    sky = np.random.default_rng(0).choice(np.array(["fog", "sun", "rain", None]), (4, 90))
    time = xr.date_range("2001", periods=90, calendar="360_day")
    series = dataset(time, sky=sky, t=random_values(0, 4, 90).astype(np.float32))
    rule = "sky != 'sun' and t >= 0.7"
    stream = SimilarityStream(rule, measure="nominal")
    for step in range(90):
        stream.update(series.isel(time=[step]))
    assert_equal(stream.similarity(), similarity(detect(series, rule), measure="nominal"))


def test_sites_may_come_late_and_one_at_a_time():
    frame = record(0, steps=60)
    frame.loc[: frame.index[40], "d"] = NAN
    stream = SimilarityStream(">= 1", min_duration=2, keep_events=True)
    taken = []
    for (time, site), value in frame.stack().dropna().items():
        stream.update(pd.DataFrame({site: [value]}, [time]))
        if site == "b":
            taken.append(stream.take_events())
    batch = detect(frame, ">= 1", min_duration=2)
    assert_equal(
        stream.similarity()
        .loc[frame.columns, frame.columns]
        .rename_axis(index="site", columns="other"),
        similarity(batch),
    )
    taken.append(stream.take_events(final=True))
    pd.testing.assert_frame_equal(by_id(pd.concat(filter(len, taken))), by_id(batch.to_table()))


def test_an_event_is_handed_out_as_soon_as_nothing_can_change_it():
    stream = SimilarityStream(">= 1", min_duration=2, join_gap=1, keep_events=True)
    counts = [len(stream.update([[x]]).take_events()) for x in (0, 5, 5, 0, 5, 0, 0, 5, 5, 0, 0)]
    assert counts == [0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1]


def test_late_and_repeated_rows_change_nothing():
    frame = record(0)
    stream = SimilarityStream(">= 1").update(frame.iloc[:150])
    with pytest.warns(StesWarning) as notes:
        stream.update(frame.iloc[100:150] + 1).update(frame.iloc[149:])
    assert len(notes) == 2
    assert stream.left_out == {"late": 49, "repeated": frame.iloc[149].count()}
    assert_equal(stream.similarity(), similarity(detect(frame, ">= 1")))


def test_rows_may_be_as_late_as_allowed():
    frame = record(0)
    order = np.argsort(np.arange(200) + np.random.default_rng(0).uniform(0, 4, 200))
    stream = SimilarityStream(">= 1", join_gap=1, max_delay="4D", keep_events=True)
    taken = [stream.update(frame.iloc[[row]]).take_events() for row in order[:100]]
    taken.append(stream.update(frame.iloc[order[100:]]).take_events(final=True))
    batch = detect(frame, ">= 1", join_gap=1)
    assert_equal(stream.similarity(), similarity(batch))
    pd.testing.assert_frame_equal(by_id(pd.concat(filter(len, taken))), by_id(batch.to_table()))


@pytest.mark.parametrize(
    ("stray", "reason"), [("2220-01-01", "far ahead"), ("2020-04-09 12:00", "between steps")]
)
def test_a_mistyped_time_does_not_stop_the_stream(stray, reason):
    frame = record(0)
    stream = SimilarityStream(">= 1").update(frame.iloc[:100])
    with pytest.warns(StesWarning, match="Left out"):
        stream.update(frame.iloc[[0]].set_axis([pd.Timestamp(stray)])).update(frame.iloc[100:])
    assert stream.left_out == {reason: 1}
    assert_equal(stream.similarity(), similarity(detect(frame, ">= 1")))


def test_a_long_true_gap_costs_nothing():
    values = pd.DataFrame(random_values(0).T)
    stream = SimilarityStream(">= 1", min_duration=2).update(values.iloc[:60])
    for step in range(60, 130):
        stream.update(values.iloc[[step]].set_axis([10**9 + step]))
    near = values.set_axis([*range(60), *range(70, 140)])
    assert_equal(stream.similarity(), similarity(detect(near, ">= 1", min_duration=2)))


@pytest.mark.parametrize("options", [{}, {"day_window": 31, "among": "> 0"}])
def test_percentiles_are_frozen_from_a_baseline(options, tmp_path):
    frame = record(0, steps=730).drop(columns="e")
    stream = SimilarityStream("> p70", baseline=frame.loc["2020"].iloc[:, ::-1], **options)
    stream.save(tmp_path / "checkpoint")
    stream = SimilarityStream.load(tmp_path / "checkpoint").update(frame)
    batch = detect(frame, "> p70", baseline=(2020, 2020), **options)
    assert_equal(stream.similarity(), similarity(batch))


@pytest.mark.parametrize(
    ("when", "options", "message"),
    [
        ("> p90", {}, "frozen"),
        (np.isnan, {}, "fixed thresholds"),
        ("> 1", {"level": "share"}, "fixed thresholds"),
        ("> 1", {"measure": "ordinal"}, "bins"),
        (">", {}, "ends where"),
        ("> 1", {"min_duration": 0}, "at least 1"),
        ("> 1", {"window": "soon"}, "window"),
    ],
)
def test_what_a_stream_cannot_do_is_refused_at_once(when, options, message):
    with pytest.raises(InputError, match=message):
        SimilarityStream(when, **options)


def test_a_refused_chunk_changes_nothing():
    stream = SimilarityStream(">= 1").update(gauge([1, 0, 1]))
    for chunk in (pd.DataFrame({"b": [1]}), gauge([-9999, 1], "2020-02-01")):
        with pytest.raises(InputError):
            stream.update(chunk)
    assert stream.update(gauge([])).latest == pd.Timestamp("2020-01-03")
    assert stream.similarity().shape == (1, 1)


def test_single_rows_are_checked_like_any_chunk():
    frame = record(0, steps=20)
    frame.iloc[12, 0] = np.inf
    stream = SimilarityStream(">= 1")
    for row in range(19):
        stream.update(frame.iloc[[row], :: -1 if row == 7 else 1])
    last = frame.iloc[[19]]
    for refused in (last * 0 - 9999, last.astype(np.float32), last.tz_localize("UTC")):
        with pytest.raises(InputError):
            stream.update(refused)
    with pytest.raises(InputError, match="blank time"):
        stream.update(last.set_axis(pd.DatetimeIndex([None])))
    assert_equal(stream.update(last).similarity(), similarity(detect(frame, ">= 1")))


@pytest.mark.parametrize("window", [None, 50])
def test_the_checkpoint_does_not_grow_with_history(window, tmp_path):
    stream = SimilarityStream(">= 1", min_duration=2, join_gap=1, window=window)
    sizes = []
    for seed in range(30):
        stream.update(random_values(seed, steps=64)).save(tmp_path / "checkpoint")
        sizes.append((tmp_path / "checkpoint").stat().st_size)
    assert max(sizes[20:]) < 1.1 * max(sizes[2:6])


def test_version_1_still_opens():
    frame = pd.DataFrame(
        {"a": np.arange(400) % 5, "b": np.arange(400) % 7}, pd.date_range("2020", periods=400)
    )
    stream = SimilarityStream.load(STORED / "stream_v1.npz").update(frame.iloc[340:])
    batch = detect(frame, ">= 2", min_duration=2)
    assert_equal(stream.similarity(), similarity(batch, measure="ratio"))
    table = batch.to_table()
    assert set(stream.take_events(final=True)["id"]) == set(
        table["id"][table["end"] >= frame.index[340]]
    )


def test_other_files_are_no_checkpoints(tmp_path):
    for content in (b"", b"a,b", (STORED / "stream_v1.npz").read_bytes()[:-200]):
        (tmp_path / "checkpoint").write_bytes(content)
        with pytest.raises(InputError, match="no checkpoint"):
            SimilarityStream.load(tmp_path / "checkpoint")
