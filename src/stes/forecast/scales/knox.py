"""The classic Knox test, which permutes the times among the places of each type's events.

Each permutation can be linked anew. But where few pairs of places are near, it is far quicker to
list those once, and compare their times in many permutations at once. Both give the same counts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np

from stes.chance import floor_of_p, westfall_young
from stes.forecast.scales.band_kernels import count_by_limit
from stes.forecast.scales.bands import Bands
from stes.model import ragged
from stes.runtime import (
    Client,
    Floats,
    Ints,
    fits_in_memory,
    parallel_map,
    slices,
    stable_order,
    warn,
)

_EVENTS_PER_TASK = 500_000
_PERMUTATIONS_AT_ONCE = 128
_MOST_NEAR_PAIRS = 10_000_000
_EVENT_COST, _LINK_COST = 1_500, 450
"""The time to link an event anew, and to find a link, in comparisons of two ranks."""


def knox_columns(bands: Bands, surrogates: int, seed: int, client: Client) -> Floats:
    """Return the links, expected links, p and q of each row of `bands.labels`, as four columns.

    References
    ----------
    Knox (1964). The detection of space-time interactions. Applied Statistics 13, 25-30.
    """
    tests = len(bands.events.rows.type_names) ** 2 * len(bands)
    fits_in_memory(
        16.0 * (tests + 10) * surrogates, f"{surrogates:,} surrogates", "Lower `surrogates=`."
    )
    if floor := floor_of_p(surrogates):
        warn(floor)
    expected, near = _expected(bands)
    relinking = _EVENT_COST * len(bands.events) + _LINK_COST * expected.sum()
    if near <= _MOST_NEAR_PAIRS and near * (len(bands.delays) + 1) <= relinking:
        tasks = slices(
            1 + surrogates, min(_PERMUTATIONS_AT_ONCE, 1 + 10_000_000 // len(bands.events))
        )
        parts = parallel_map(
            _compared, tasks, _NearPairs.of(bands), seed, label="Permuting", client=client
        )
    else:
        tasks = slices(1 + surrogates, 1 + _EVENTS_PER_TASK // (len(bands.events) + 2_000))
        parts = parallel_map(_relinked, tasks, bands, seed, label="Permuting", client=client)
    counts = np.hstack(list(parts))
    return np.column_stack([counts[:, 0], expected, *westfall_young(counts)])


def _permutations(numbers: slice, types: Ints, seed: int) -> Iterator[Ints]:
    """Yield for each event the one of its type whose place it takes. Permutation 0 is the data."""
    members = np.split(stable_order(types), np.bincount(types).cumsum()[:-1])
    place = np.arange(len(types), dtype=np.int32)
    for number in range(numbers.start, numbers.stop):
        random = np.random.default_rng([seed, number])
        for own in members if number else ():
            place[own] = random.permutation(own)
        yield place


def _relinked(numbers: slice, bands: Bands, seed: int) -> Ints:
    """Count links by (test, permutation), linking each permutation anew."""
    start, types, count = bands.events.start, bands.events.types, len(bands.events.rows.type_names)
    columns = []
    for place in _permutations(numbers, types, seed):
        linker = replace(bands.linker, points=bands.linker.points.take(place, axis=0))
        leaders, followers, _ = linker.links(start)
        keys = bands(
            place.take(leaders), place.take(followers), start.take(followers) - start.take(leaders)
        )
        keys += (types.take(leaders) * count + types.take(followers)) * np.int64(len(bands))
        columns.append(np.bincount(keys, minlength=count**2 * len(bands)))
    return np.column_stack(columns)


@dataclass(frozen=True)
class _NearPairs:
    """The ordered pairs of places within the last distance, as `count_by_limit` takes them."""

    types: Ints
    pairs: tuple[Ints, Ints, Ints]
    tests: int
    moment: Ints
    latest: Ints

    @classmethod
    def of(cls, bands: Bands) -> Self:
        from scipy.spatial import KDTree

        types, count = bands.events.types, len(bands.events.rows.type_names)
        pairs = KDTree(bands.linker.points).query_pairs(bands.radii[-1], output_type="ndarray")
        pairs = np.vstack([pairs, pairs[:, ::-1]]).astype(np.int32)
        places, others = np.ascontiguousarray(pairs[stable_order(pairs[:, 0])].T)
        far = bands(places, others, np.zeros(len(places))) // len(bands.delays)
        tests = (types[places] * count + types[others]) * len(bands.distances) + far
        times, moment = np.unique(bands.events.start, return_inverse=True)
        latest = [
            times.searchsorted(times + limit, side="right") - 1 for limit in (0, *bands.limits)
        ]
        listed = ragged.bounds(np.bincount(places, minlength=len(types))), others, tests
        return cls(
            types,
            listed,
            count**2 * len(bands.distances),
            moment.astype(np.int32),
            np.array(latest, np.int32),
        )


def _compared(numbers: slice, near: _NearPairs, seed: int) -> Ints:
    """Count links by (test, permutation), comparing the times at the pairs of places."""
    moments = np.empty((numbers.stop - numbers.start, len(near.types)), np.int32)
    for row, place in zip(moments, _permutations(numbers, near.types, seed), strict=True):
        row.put(place, near.moment)
    counts = np.zeros((near.tests, len(near.latest), len(moments)), np.int32)
    count_by_limit(*near.pairs, np.ascontiguousarray(moments.T), near.latest, counts)
    return np.diff(counts, axis=1).reshape(-1, len(moments))


def _expected(bands: Bands) -> tuple[Floats, int]:
    """Return the expected links, and the number of ordered pairs within the last distance.

    They are the pairs in each band of distance, times the share of all pairs in each band of delay.
    """
    from scipy.spatial import KDTree

    events, expected, pairs = bands.events, [], 0
    members = [events.types == code for code in range(len(events.rows.type_names))]
    kinds = [(KDTree(bands.linker.points[own]), events.start[own]) for own in members]
    for (places, earlier), (other_places, later) in product(kinds, repeat=2):
        selves = len(earlier) if places is other_places else 0
        near = np.diff(places.count_neighbors(other_places, bands.radii), prepend=selves)
        pairs += int(near.sum())
        by_limit = [
            later.searchsorted(earlier + limit, side="right").sum() for limit in (0, *bands.limits)
        ]
        expected.append(
            np.outer(near, np.diff(by_limit) / max(len(earlier) * len(later) - selves, 1))
        )
    return np.concatenate(expected, axis=None), pairs
