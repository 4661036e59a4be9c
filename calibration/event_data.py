"""Seeded tables of point events, with nothing to find or with one planted effect.

Unless said otherwise there are four types of 300 events in a year, at six hot spots that they
share, with coordinates in metres.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import stes

TYPES = "ABCD"
STORMS = Path(__file__).parents[2] / "shared/data/points/noaa_storm_events_2019q1.csv"

_MONDAY = pd.Timestamp("2018-01-01")
_SPOTS = np.array([(x, y) for x in (2_000, 5_000, 8_000, 12_000, 15_000, 18_000) for y in [5_000]])
_SPOTS[::2, 1] += 4_000

Rate = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""The relative rate, from 0 to 1, given the day and whether the place is in the east."""


@dataclass(frozen=True)
class Simulation:
    """A kind of data, the scale at which to link it, and which types really follow which."""

    name: str
    table: Callable[[int], pd.DataFrame]
    distance: float | str = 500
    within: float | str = "3D"
    is_real: Callable[[str, str], bool] = lambda leader, follower: False
    """Whether a link between two types is truly more common than chance."""


def background(random, rate: Rate | None = None, *, size=300, days=365) -> pd.DataFrame:
    """Independent events of each type, with their time as a number in the column `day`."""
    parts = []
    for name in TYPES:
        drawn = size * (1 if rate is None else 60)
        place = _SPOTS[random.integers(len(_SPOTS), size=drawn)] + random.normal(0, 300, (drawn, 2))
        day = random.uniform(0, days, drawn)
        kept = slice(None) if rate is None else random.random(drawn) < rate(day, place[:, 0] > 1e4)
        part = pd.DataFrame({"type": name, "day": day, "x": place[:, 0], "y": place[:, 1]})
        parts.append(part[kept].head(size))
    return pd.concat(parts, ignore_index=True)


def dated(*parts: pd.DataFrame, days=365) -> pd.DataFrame:
    """Join tables, drop what falls after the record's end, and turn `day` into `start`."""
    table = pd.concat(parts, ignore_index=True)
    table = table[table["day"] < days].reset_index(drop=True)
    start = _MONDAY + pd.to_timedelta((table["day"] * 86_400).round(), unit="s")
    return table.drop(columns="day").assign(start=start)


def offspring(random, parents: pd.DataFrame, delays, spread=100, **columns) -> pd.DataFrame:
    """An event near each parent, so many days after it."""
    x, y = random.normal(0, spread, (2, len(parents)))
    day = parents["day"] + delays
    return parents.assign(day=day, x=parents["x"] + x, y=parents["y"] + y, **columns)


def with_rate(rate: Rate | None, size=300) -> Callable[[int], pd.DataFrame]:
    return lambda seed: dated(background(np.random.default_rng(seed), rate, size=size))


def season(day, east=False):
    return np.exp(1.5 * (np.cos(2 * np.pi * (day - 120 - 122 * east) / 365) - 1))


def _trends(day, east):
    return 0.1 + 0.9 * np.where(east, 1 - day / 365, day / 365)


def office_and_nightlife(day, east):
    hour, is_weekend = day % 1 * 24, day % 7 >= 5
    return 0.02 + 0.98 * np.where(
        east, is_weekend & ((hour >= 20) | (hour < 3)), 0.5 * (~is_weekend & (abs(hour - 13) < 3))
    )


def near_repeats(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    first = background(random, size=150)
    parents = first.loc[first.index.repeat(random.poisson(1, len(first)))]
    return dated(first, offspring(random, parents, random.exponential(1.5, len(parents))))


def aftershocks(seed: int) -> pd.DataFrame:
    """Clusters with Pareto sizes, and delays that follow Omori's law."""
    random = np.random.default_rng(seed)
    first = background(random, size=100)
    sizes = np.minimum(random.pareto(1.3, len(first)), 150).round().astype(int)
    parents = first.loc[first.index.repeat(sizes)]
    return dated(first, offspring(random, parents, 0.1 * random.pareto(0.5, len(parents))))


def duplicated_rows(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    first = background(random, size=180)
    return dated(first.loc[first.index.repeat(random.geometric(0.6, len(first)))])


def gauges(seed: int) -> pd.DataFrame:
    """Daily events at 12 gauges, whose records begin and end on different days of ten years."""
    random, parts = np.random.default_rng(seed), []
    for gauge in range(12):
        first = random.integers(0, 2_900)
        days = np.arange(first, first + random.integers(365, 750))
        for name in TYPES:
            day = days[random.random(len(days)) < 0.045]
            parts.append(pd.DataFrame({"type": name, "day": day, "x": 2_000.0 * gauge, "y": 5e3}))
    return dated(*parts, days=3_650)


@cache
def _storms() -> pd.DataFrame:
    return stes.read_events(STORMS).dropna(subset=["lon", "lat"])[["type", "start", "lon", "lat"]]


def slid_storms(seed: int) -> pd.DataFrame:
    """NOAA's storm reports, each type slid round the quarter by its own number of whole weeks."""
    table, week = _storms(), pd.Timedelta(weeks=1)
    codes, first = pd.factorize(table["type"], sort=True)[0], table["start"].min()
    weeks = np.random.default_rng(seed).permutation(13)[codes % 13]
    return table.assign(start=first + (table["start"] - first + weeks * week) % (13 * week))


def caused(seed: int, share=0.15, chain="AB") -> pd.DataFrame:
    """Along `chain`, a share of each type's events come up to two days after one of the last's."""
    random = np.random.default_rng(seed)
    table, count = background(random), round(300 * share)
    parents = table[table["type"] == chain[0]].head(count)
    for name in chain[1:]:
        parents = offspring(random, parents, random.uniform(0, 2, count), type=name)
        table = pd.concat([table.drop(table.index[table["type"] == name][:count]), parents])
        table = table.reset_index(drop=True)
    return dated(table)


def _itself(leader: str, follower: str) -> bool:
    return leader == follower


def _a_then_b(leader: str, follower: str) -> bool:
    return (leader, follower) == ("A", "B")


NULLS = [
    Simulation("shared hot spots", with_rate(None)),
    Simulation("one shared season", with_rate(lambda day, east: season(day))),
    Simulation("a season that peaks four months later in the east", with_rate(season)),
    Simulation("a rising trend in the west, a falling one in the east", with_rate(_trends)),
    Simulation("office and nightlife districts", with_rate(office_and_nightlife), within="6h"),
    Simulation("near repeats", near_repeats, is_real=_itself),
    Simulation("heavy-tailed aftershocks", aftershocks, is_real=_itself),
    Simulation("duplicated rows", duplicated_rows),
    Simulation("gauges whose records begin and end in different years", gauges),
    Simulation(
        "a real A → B, with unrelated C and D", lambda seed: caused(seed, 0.5), 500, "3D", _a_then_b
    ),
]
"""Data in which a finding is false unless all its links are real."""
if STORMS.exists():
    NULLS.append(
        Simulation("storm reports, each type slid by weeks", slid_storms, "30km", "1h", _itself)
    )

PLANTED = Simulation("an A causes 15% of the Bs", caused, is_real=_a_then_b)
