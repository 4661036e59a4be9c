"""Durations, distances and positions as people type them."""

import pandas as pd
import pytest

from stes.model.space.distances import Space
from stes.model.table.located import Located
from stes.model.time.times import parse_duration
from stes.runtime.errors import InputError, StesWarning


@pytest.mark.parametrize("text", ["1,5h", "0,5D", ",5h", "1 5h", "1,500 s", "1h 2,5min", "1.5.5h"])
def test_digits_of_a_duration_are_not_run_together(text):
    with pytest.raises(InputError, match=r"`within=` needs a number with a decimal point"):
        parse_duration("within", text)


@pytest.mark.parametrize("text", ["1.5h", "1h 30min", "1 hour, 30 minutes", "0 days 01:30:00"])
def test_durations(text):
    assert parse_duration("within", text) == pd.Timedelta(minutes=90)


@pytest.mark.parametrize(
    ("text", "km"),
    [
        ("20 miles", 32.18688),
        ("500 metres", 0.5),
        ("1 Kilometer", 1),
        ("2 nautical miles", 3.704),
        ("1000feet", 0.3048),
    ],
)
def test_spelled_distances(text, km):
    assert Space(lonlat=True).distance("distance", text) == pytest.approx(km)


def located(columns, places):
    return Located.of(pd.DataFrame(places, columns=columns).assign(type="A", start=1), 1)


@pytest.mark.parametrize(
    ("columns", "value", "others"),
    [
        (["x", "y"], -9999, [(500_000, 4e6), (510_000, 4e6)]),
        (["x", "y"], -999, [(0, 0), (3, 4), (5, 1)]),
        (["x", "y"], 0, [(500_000, 4e6), (510_000, 4e6)]),
        (["lon", "lat"], -1, [(-71, 42), (-71.1, 42)]),
    ],
)
def test_placeholder_positions_are_left_out(columns, value, others):
    with pytest.warns(StesWarning, match=rf"2 rows .* \({value}, {value}\), far from all"):
        rows = located(columns, [(value, value)] * 2 + others)
    assert list(zip(rows.x, rows.y, strict=True)) == others


@pytest.mark.parametrize(
    "places",
    [
        [(0, 0), (5000, 0), (5010, 0)],
        [(0, 0), (1e5, 0), (2e5, 0)],
        [(-999, -999), (-990, -950), (0, 7)],
    ],
)
def test_real_places_on_a_plane_are_kept(places):
    assert len(located(["x", "y"], places).x) == 3
