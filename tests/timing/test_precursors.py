"""Whether one kind of event precedes another."""

from dataclasses import replace

import numpy as np
import pytest
from compare.made_events import as_lists, dated, random_events, weather
from naive.sites import precursors as naive

import stes
from stes import EventMatrix, InputError

pytestmark = pytest.mark.filterwarnings("ignore:The record is so short", "ignore:With . surrogates")


def placed(events, x):
    return replace(events, site_table=events.site_table.assign(x=x, y=0.0))


@pytest.mark.parametrize(("steps", "within"), [(64, 1), (200, 3), (700, 70)])
@pytest.mark.parametrize("distance", [None, 1.5])
def test_counts_and_lead_times_equal_their_twins(steps, within, distance):
    options = {"density": 0.2 / within, "missing": 0.1 / within}
    leader = placed(random_events(steps, 4, steps, **options), [0, 1, 2, 9])
    follower = placed(random_events(1, 4, steps, **options), [0, 1, 2, 9]).select([2, 0, 3, 1])
    leaders, followers = ([naive.onsets(s) for s in as_lists(each)] for each in (leader, follower))
    near = {0: [0, 1], 1: [0, 1, 2], 2: [1, 2], 3: [3]} if distance else {n: [n] for n in range(4)}
    pairs = [
        (naive.any_of([leaders[n] for n in near[site]]), series)
        for site, series in zip(follower.sites, followers, strict=True)
    ]
    found = stes.precursors(leader, follower, within=within, distance=distance, surrogates=19)
    counts = [naive.preceded(*pair, within) for pair in pairs]
    assert found["site"].tolist() == [2, 0, 3, 1]
    assert list(zip(found["preceded"], found["followers"], strict=True)) == counts
    assert found["reversed"].tolist() == [naive.reversed_(*pair, within) for pair in pairs]
    assert found.attrs["pooled"]["preceded"] == sum(met for met, _ in counts)

    table = stes.lead_times(leader, follower, within=within, distance=distance)
    assert table["lead"].iloc[[0, -1]].tolist() == [1, within]
    for row in table.iloc[[0, -1]].itertuples():
        for share, given in (row.with_leader, True), (row.without_leader, False):
            met, known = np.sum([naive.followed(*p, row.lead, with_leader=given) for p in pairs], 0)
            assert share == pytest.approx(met / known)


def test_only_the_site_with_a_precursor_is_found():
    cells = weather(0, 12, 7300, share=0.03)
    cells[8] = np.roll(cells[2], 2)
    rain, floods = (dated(EventMatrix.from_array(half)) for half in (cells[:6], cells[6:]))
    found = stes.precursors(rain, floods, within="3D")
    assert found.query("q <= 0.01")["site"].tolist() == [2]
    assert found["ratio"][2] > 6
    assert found["ratio"].drop(2).mean() == pytest.approx(1, abs=0.25)
    assert found.attrs["pooled"]["p"] == 0.001
    last = stes.lead_times(rain.select([0, 1]), floods.select([0, 1]), within=10).iloc[-1]
    assert last["with_leader"] == pytest.approx(last["expected"], rel=0.25)
    assert last["expected"] > 1.5 * last["without_leader"]


def test_copies_of_one_site_are_no_more_evidence_than_it():
    cells = weather(1, 2, 3650)
    one, many = (
        stes.precursors(*(dated(EventMatrix.from_array([row] * n)) for row in cells), within=3)
        for n in (1, 30)
    )
    assert many.attrs["pooled"]["p"] == pytest.approx(one.attrs["pooled"]["p"], abs=0.06)
    assert one.attrs["pooled"]["p"] == pytest.approx(one["p"][0], abs=0.15)


def test_events_that_only_come_together_are_no_precursors():
    rng = np.random.default_rng(0)
    stormy = (rng.random(730) < 0.1).repeat(10)
    one, other = (
        dated(EventMatrix.from_array(stormy & (rng.random((5, 7300)) < 0.3))) for _ in "ab"
    )
    found = stes.precursors(one, other, within=3)
    assert found["ratio"].min() > 3
    assert min(found["q"].min(), found.attrs["pooled"]["p"]) > 0.05


def test_sites_without_a_leader_are_not_tested():
    events = random_events(0, 3, 400, missing=0)
    found = stes.precursors(events.select([1]), events, within=2)
    assert found["p"].notna().tolist() == (found["followers"] > 0).tolist() == [False, True, False]
    with pytest.raises(InputError, match="Give a `distance=`"):
        stes.precursors(events.select([1]), events.select([2]), within=2)
    with pytest.raises(InputError, match="at least 1"):
        stes.precursors(events, events, within=0)


def test_rain_precedes_floods_at_cauquenes(data):
    series = stes.read_series(data / "stations/cauquenes_rain_flow.csv.gz")
    rain, floods = (stes.detect(series, f"{name} > p99") for name in ("P_mm", "Qobs_m3s"))
    found = stes.precursors(rain, floods, within="3D").iloc[0]
    assert (found["preceded"], found["followers"], found["q"]) == (44, 72, 0.001)
    assert found["ratio"] > 5
    assert stes.precursors(floods, rain, within="3D")["q"].item() > 0.5
