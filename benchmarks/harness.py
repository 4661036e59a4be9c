"""The row that a benchmark yields, and `tenfold`, which makes most of them.

A module `bench_<topic>.py` has functions `bench_<case>`, each of which yields rows. Each function
runs in a process of its own, in an empty scratch folder.
"""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.costs import Cost, measure, timed

DATA = Path(__file__).parents[2] / "shared" / "data"
LINEAR, PAIRS = 10, 100
"""How much more a job needs for ten times the input."""
BRIEFLY = {"repeats": 3, "budget": 0.4}
PEER_SECONDS = 0.7
"""A peer also runs on the tenfold input, if that should take no longer than this."""


class Skipped(Exception):
    """A benchmark cannot run here, for the reason given."""


@dataclass(frozen=True)
class Tenfold:
    """A feature on ten times the input."""

    cost: Cost
    needs: float = LINEAR
    peer_seconds: float | None = None
    allowed: float = 1.3
    """The target for the growth in time and in memory, as a multiple of `needs`."""


@dataclass(frozen=True)
class Row:
    """A feature's cost, beside its peer or baseline."""

    feature: str
    workload: str
    cost: Cost
    peer: str
    peer_seconds: float
    least_ratio: float | None = None
    """The target for the peer's time over ours."""
    most_seconds: float | None = None
    most_gb: float | None = None
    """The target for the memory of the whole process, with its input."""
    tenfold: Tenfold | None = None


@dataclass(frozen=True)
class Failure:
    """Stands in for the row of something that raised an exception."""

    name: str


@dataclass(frozen=True)
class Peer:
    """Another way to do a feature's job, from the same input."""

    name: str
    run: Callable[[Any], Any]
    read: Callable[[Any], Any] | None = lambda ours: ours
    """Puts our result in the form of the peer's, so that they can be compared."""
    tolerance: float = 1e-6
    """The mean difference that is allowed, as between two random samples."""
    read_theirs: Callable[[Any], Any] = lambda theirs: theirs
    """As `read`, for the peer's result, where that is no part of the job: to read a file back."""


@dataclass(frozen=True)
class Feature:
    name: str
    run: Callable[[Any], Any]
    peer: Peer
    needs: float = LINEAR


def floor(name: str, run: Callable[[Any], Any]) -> Peer:
    """A baseline that does only a part of the job, and so has no result to compare."""
    return Peer(f"floor: {name}", run, read=None)


def real(name: str) -> Path:
    """A file under ../shared/data."""
    if not DATA.is_dir():
        raise Skipped("the real files in ../shared/data are absent")
    return DATA / name


def assert_same(ours: Any, theirs: Any, tolerance: float = 1e-6) -> None:
    """Sets must be equal. Numbers, also those of dicts, may differ by `tolerance` on average."""
    if isinstance(theirs, set | dict):
        assert theirs, "there is nothing to compare"
        assert set(ours) == set(theirs), list(set(ours) ^ set(theirs))[:5]
        if isinstance(theirs, dict):
            assert_same([ours[key] for key in theirs], list(theirs.values()), tolerance)
        return
    ours, theirs = np.asarray(ours), np.asarray(theirs)
    if ours.dtype.kind not in "biuf":
        np.testing.assert_array_equal(ours, theirs)
        return
    np.testing.assert_array_equal(np.isnan(ours), np.isnan(theirs))
    difference = np.nanmean(np.abs(np.subtract(ours, theirs, dtype=float)))
    assert difference <= tolerance, f"the results differ by {difference:.3g} on average"


def tenfold(
    workload: str, build: Callable[[int], Any], size: int, *features: Feature
) -> Iterator[Row | Failure]:
    """A row for each feature, on `build(size)` and on `build(10 * size)`.

    `workload` begins with the unit of `size`, as in "gauges by 6 years".
    """
    usual, large = build(size), build(10 * size)
    for feature in features:
        yield from guarded(feature.name, _rows(feature, f"{size:,} {workload}", usual, large))


def guarded(name: str, rows: Iterator[Row]) -> Iterator[Row | Failure]:
    """The rows, or a failure that does not stop those after them."""
    try:
        yield from rows
    except Exception:
        traceback.print_exc()
        yield Failure(name)


def _rows(feature: Feature, workload: str, usual: Any, large: Any) -> Iterator[Row]:
    peer = feature.peer
    ours, theirs = feature.run(usual), peer.run(usual)
    if peer.read:
        assert_same(peer.read(ours), peer.read_theirs(theirs), peer.tolerance)
    cost, large_cost = (measure(partial(feature.run, each), **BRIEFLY) for each in (usual, large))
    seconds = timed(partial(peer.run, usual), **BRIEFLY)
    is_quick = seconds * feature.needs <= PEER_SECONDS
    large_seconds = timed(partial(peer.run, large), **BRIEFLY) if is_quick else None
    growth = Tenfold(large_cost, feature.needs, large_seconds)
    yield Row(feature.name, workload, cost, peer.name, seconds, tenfold=growth)
