"""Region links, beside the paper's method in vectorised Shapely."""

import warnings
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely

import stes
from benchmarks.harness import Row, real, timed
from stes.datasets.regions import drifting_regions

SOLAR = {"buffer": 25, "tail_validity": "4h"}
HEAD, TAIL, BUFFER, VALIDITY = 0.2, 0.5, 25, 4 * 3600
BASELINE = "eager Shapely"


def eager_shapely(table: pd.DataFrame) -> pd.Series:
    """J* by (leader, follower): build every window, filter pairs with an STRtree, intersect."""
    table = table.assign(
        start=(table["start"] - table["start"].min()).dt.total_seconds(),
        end=(table["end"] - table["start"].min()).dt.total_seconds(),
    )
    tails, heads = [], []
    for name, rows in table.groupby("id"):
        start, end, shapes = (rows[column].to_numpy() for column in ("start", "end", "geometry"))
        born, life = start.min(), end.max() - start.min()
        head_end, tail_start = born + HEAD * life, end.max() - TAIL * life
        head, tail = start < head_end, end > tail_start
        grown = shapely.buffer(np.where(head | tail, shapes, None), BUFFER, quad_segs=8)
        head_frames = _frames(start[head], np.minimum(end[head], head_end), grown[head])
        tail_frames = _frames(
            np.maximum(start[tail], tail_start), end[tail] + VALIDITY, grown[tail]
        )
        heads += [(name, born, *frame) for frame in head_frames]
        tails += [(name, born, *frame) for frame in tail_frames]
    tail_id, tail_born, tail_opens, tail_closes, tails = map(np.array, zip(*tails, strict=True))
    head_id, head_born, head_opens, head_closes, heads = map(np.array, zip(*heads, strict=True))
    a, b = shapely.STRtree(heads).query(tails)
    time = np.minimum(tail_closes[a], head_closes[b]) - np.maximum(tail_opens[a], head_opens[b])
    together = (time > 1e-6) & (tail_born[a] < head_born[b])
    a, b, time = a[together], b[together], time[together]
    shared = shapely.area(shapely.intersection(tails[a], heads[b]))
    union = shapely.area(tails)[a] + shapely.area(heads)[b] - shared
    volumes = pd.DataFrame({"shared": shared * time, "union": union * time})
    volumes = volumes.set_axis([tail_id[a], head_id[b]])[shared > 0].groupby(level=[0, 1]).sum()
    return volumes["shared"] / volumes["union"]


def _frames(opens: np.ndarray, closes: np.ndarray, shapes: np.ndarray) -> Iterator[tuple]:
    times = np.unique([opens, closes])
    for since, until in pairwise(times):
        held = shapes[(opens <= since) & (closes > since)]
        if len(held):
            yield since, until, held[0] if len(held) == 1 else shapely.union_all(held)


def solar_reports() -> pd.DataFrame:
    """AR and CH tracked by their own ids; each SG and FL report an instance."""
    with warnings.catch_warnings(action="ignore"):
        reports = stes.read_events(real("regions/hek_2012_02"), types=["AR", "CH", "SG", "FL"])
        return stes.track(
            reports[["type", "start", "frm_specificid", "geometry"]],
            track_id="frm_specificid",
            separate=["SG", "FL"],
            lifetime={"AR": "4h", "CH": "4h", "SG": "1.5h", "FL": "0.5h"},
        )


def _beside_shapely(table: pd.DataFrame, workload: str, least_ratio: float) -> Row:
    links = stes.follow_regions(table, **SOLAR).links.set_index(["leader", "follower"])
    results = []
    peer_seconds = timed(lambda: results.append(eager_shapely(table)), repeats=1)
    errors = links["strength"].rename_axis([None, None]).sub(results[0], fill_value=0).abs()
    close = (errors <= 0.01).mean()
    assert close >= 0.99, f"only {close:.1%} of strengths are within 0.01"
    workload += f": {len(table):,} polygons, {len(links):,} links, {close:.1%} within 0.01"
    seconds = timed(lambda: stes.follow_regions(table, **SOLAR))
    return Row("follow_regions", workload, seconds, BASELINE, peer_seconds, least_ratio)


def bench_dense() -> Iterator[Row]:
    yield _beside_shapely(drifting_regions(), "250 drifting regions", 15)


def bench_crowded() -> Iterator[Row]:
    yield _beside_shapely(drifting_regions(per_day=250), "250 regions in one day", 15)


def bench_solar() -> Iterator[Row]:
    yield _beside_shapely(solar_reports(), "a month of solar reports", 3)


def bench_again() -> Iterator[Row]:
    graph = stes.follow_regions(drifting_regions(), **SOLAR)
    random = np.random.default_rng(0)
    starts = [random.permutation(graph.instances.start) for _ in range(100)]
    seconds = timed(lambda: [graph.linker.links(start) for start in starts], repeats=1)
    yield Row("follow_regions", "250 drifting regions, linked again at 100 other times", seconds)


def bench_sphere() -> Iterator[Row]:
    table = drifting_regions()
    table = table.set_geometry(shapely.transform(table.geometry.values, lambda xy: xy / 100 + 50))
    options = {"buffer": "25km", "tail_validity": "4h"}
    stes.follow_regions(table, **options)
    seconds = timed(lambda: stes.follow_regions(table, **options))
    yield Row("follow_regions", "250 drifting regions in lon/lat", seconds)


def bench_tenfold() -> Iterator[Row]:
    small, large = drifting_regions(regions=500), drifting_regions(regions=5000)
    stes.follow_regions(small, **SOLAR)
    base = timed(lambda: stes.follow_regions(small, **SOLAR))
    seconds = timed(lambda: stes.follow_regions(large, **SOLAR))
    workload = f"5,000 drifting regions, {len(large):,} polygons"
    yield Row("follow_regions", workload, seconds, "10 times 500 regions", 10 * base, 10 / 13)
