"""The test of sequences against chance, for points, regions and uncertain events."""

from collections.abc import Callable
from itertools import starmap

import numpy as np
import pandas as pd
import shapely

import stes
from calibration import event_data as data
from calibration.event_data import NULLS, PLANTED, Simulation
from calibration.harness import null, planted


def as_points(simulation: Simulation, seed: int, length: int) -> pd.DataFrame:
    scale = {"distance": simulation.distance, "within": simulation.within}
    graph = stes.follow_points(simulation.table(seed), **scale)
    return stes.sequence_chance(graph, stes.mine_sequences(graph, max_length=length), seed=seed)


def as_regions(simulation: Simulation, seed: int, length: int) -> pd.DataFrame:
    """Each event is a square that lasts a third of `within`."""
    table, within = simulation.table(seed), pd.Timedelta(simulation.within)
    x, y, half = table.pop("x"), table.pop("y"), 0.4 * float(simulation.distance)
    shapes = shapely.box(x - half, y - half, x + half, y + half)
    regions = table.assign(geometry=shapes, end=table["start"] + within / 3)
    graph = stes.follow_regions(regions, buffer=0, tail_validity=2 * within / 3)
    return stes.sequence_chance(graph, stes.mine_sequences(graph, max_length=length), seed=seed)


def as_uncertain(simulation: Simulation, seed: int, length: int) -> pd.DataFrame:
    """Each event has a position error, and a window of time that holds its true start."""
    table, window = simulation.table(seed), pd.Timedelta(simulation.within) / 6
    incident = table.groupby(list(table)).ngroup()
    before = window * np.random.default_rng(seed).random(len(table))[incident]
    earliest = table.pop("start") - pd.to_timedelta(before).round("s")
    table = table.assign(earliest=earliest, latest=earliest + window, position_error=50)
    scale = {"distance": simulation.distance, "within": simulation.within}
    return stes.expected_sequences(
        table, **scale, max_length=length, worlds=4, surrogates=999, seed=seed
    )


Analysis = Callable[[Simulation, int, int], pd.DataFrame]


def _found(tested: pd.DataFrame) -> list[tuple[str, ...]]:
    return tested.loc[tested["q"] <= 0.05, "sequence"].tolist()


def _errs(analysis: Analysis, simulation: Simulation) -> Callable[[int], bool]:
    """Pairs settle this, since no sequence is a finding unless each of its steps is one."""
    return lambda seed: not all(starmap(simulation.is_real, _found(analysis(simulation, seed, 2))))


def _finds(analysis: Analysis, simulation: Simulation, sequence: str) -> Callable[[int], bool]:
    return lambda seed: tuple(sequence) in _found(analysis(simulation, seed, len(sequence)))


def _short(days: int, rate: data.Rate | None) -> Callable[[int], pd.DataFrame]:
    return lambda seed: data.dated(data.background(np.random.default_rng(seed), rate, days=days))


def _day_numbers(seed: int) -> pd.DataFrame:
    table = data.with_rate(data.office_and_nightlife)(seed)
    return table.assign(start=(table["start"] - table["start"].min()) / pd.Timedelta(days=1))


def _one_place(seed: int) -> pd.DataFrame:
    table = data.with_rate(lambda day, east: data.season(day))(seed)
    return table.assign(start=table["start"].dt.floor("D"), x=1.0, y=2.0)


def _two_couples(seed: int) -> pd.DataFrame:
    first, second = data.caused(seed, 0.5, "AB"), data.caused(seed + 10**6, 0.5, "CD")
    return pd.concat([first[first["type"] < "C"], second[second["type"] >= "C"]], ignore_index=True)


def _doubles(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    first = data.background(random, size=150)
    return data.dated(first, data.offspring(random, first, random.uniform(0, 2, len(first))))


def _has_long_run(seed: int) -> bool:
    found = _found(as_points(Simulation("", _doubles), seed, 4))
    return any(len(sequence) > 2 for sequence in found)


def _claims_direction(seed: int) -> bool:
    random = np.random.default_rng(seed)
    table = data.background(random, size=150)
    near = table[table["type"] == "A"]
    table = data.dated(table, data.offspring(random, near, random.normal(0, 1, 150), type="B"))
    tested = as_points(Simulation("", lambda _: table), seed, 2).set_index("sequence")
    return tested["direction_p"][[("A", "B"), ("B", "A")]].min() <= 0.05


def _jittered_rows(seed: int) -> pd.DataFrame:
    table = data.duplicated_rows(seed)
    x, y = np.random.default_rng(seed).normal(0, 50, (2, len(table)))
    return table.assign(x=table["x"] + x, y=table["y"] + y)


def _late_types(seed: int) -> pd.DataFrame:
    table = data.with_rate(None, 3_000)(seed)
    return table[(table["type"] < "C") | table["start"].between("2018-05-09", "2018-08-01")]


OWN_NULLS = [
    Simulation("two types recorded for twelve weeks only", _late_types, 200),
    Simulation("duplicated rows with jittered places", _jittered_rows),
    Simulation("a sharp season, in 20,000 events", data.with_rate(data.season, 5_000), 100),
    Simulation("a 12-day outage", data.with_rate(lambda day, _: abs(day - 100) > 6, 1_500), 200),
    Simulation("office and nightlife, six weeks", _short(42, data.office_and_nightlife), 200, "6h"),
    Simulation("a record of five days", _short(5, None), 500, "1h"),
    Simulation("office and nightlife, in day numbers", _day_numbers, 500, 0.25),
    Simulation("a season, at one place, with dates only", _one_place, 1, "1D"),
    Simulation("regional seasons, linked over two weeks", data.with_rate(data.season), 200, "14D"),
    Simulation(
        "a real A → B and a real C → D",
        _two_couples,
        is_real=lambda leader, follower: leader + follower in ("AB", "CD"),
    ),
]
_CHAIN = Simulation("A → B → C in 15% of each type", lambda seed: data.caused(seed, chain="ABC"))
_ANALYSES = {"points": as_points, "regions": as_regions, "uncertain events": as_uncertain}


def _unaided(simulation: Simulation, seed: int, length: int) -> pd.DataFrame:
    table = simulation.table(seed)
    found = stes.analyze.sequences(table, max_length=length, min_participation=0, seed=seed)
    tested = found.tables["sequences"]
    return tested.assign(sequence=tested["sequence"].str.split(" -> ").map(tuple))


SCENARIOS = [
    *(
        null("sequences with no thresholds", each.name, _errs(_unaided, each), quick_runs=0)
        for each in (NULLS[2], NULLS[6])
    ),
    planted(
        "sequences with no thresholds", PLANTED.name, _finds(_unaided, PLANTED, "AB"), quick_runs=1
    ),
    *(
        null(
            f"sequences of {kind}",
            each.name,
            _errs(analysis, each),
            quick_runs=2 * (kind == "points"),
        )
        for kind, analysis in _ANALYSES.items()
        for each in NULLS
        if kind == "points" or not isinstance(each.distance, str)
    ),
    *(
        null("sequences of points", each.name, _errs(as_points, each), quick_runs=0)
        for each in OWN_NULLS
    ),
    null(
        "sequences of points", "repeats in twos only (a run of three)", _has_long_run, quick_runs=2
    ),
    null(
        "sequences of points",
        "A and B in either order (a direction)",
        _claims_direction,
        quick_runs=2,
    ),
    *(
        planted(f"sequences of {kind}", PLANTED.name, _finds(analysis, PLANTED, "AB"), quick_runs=2)
        for kind, analysis in _ANALYSES.items()
    ),
    planted("sequences of points", _CHAIN.name, _finds(as_points, _CHAIN, "ABC"), quick_runs=2),
]
