"""The classic Knox test, which permutes the times among the places of each type's events."""

from dataclasses import replace
from itertools import product

import numpy as np

from stes.chance import floor_of_p, westfall_young
from stes.forecast.scales.bands import Bands
from stes.runtime import Client, Floats, Ints, fits_in_memory, parallel_map, slices, stable_order, warn

_EVENTS_PER_TASK = 500_000


def knox_columns(bands: Bands, surrogates: int, seed: int, client: Client) -> Floats:
    """Return the links, expected links, p and q of each row of `bands.labels`, as four columns.

    References
    ----------
    Knox (1964). The detection of space-time interactions. Applied Statistics 13, 25-30.
    """
    tests = len(bands.events.rows.type_names) ** 2 * len(bands)
    fits_in_memory(16.0 * (tests + 10) * surrogates, f"{surrogates:,} surrogates", "Lower `surrogates=`.")
    if floor := floor_of_p(surrogates):
        warn(floor)
    tasks = slices(1 + surrogates, 1 + _EVENTS_PER_TASK // (len(bands.events) + 2_000))
    counts = np.hstack([*parallel_map(_counts, tasks, bands, seed, label="Permuting", client=client)])
    return np.column_stack([counts[:, 0], _expected(bands), *westfall_young(counts)])


def _counts(numbers: slice, bands: Bands, seed: int) -> Ints:
    """Count links by (test, permutation). Permutation 0 is the data."""
    start, types, count = bands.events.start, bands.events.types, len(bands.events.rows.type_names)
    members = np.split(stable_order(types), np.bincount(types).cumsum()[:-1])
    place, columns = np.arange(len(types), dtype=np.int32), []
    for number in range(numbers.start, numbers.stop):
        random = np.random.default_rng([seed, number])
        for own in members if number else ():
            place[own] = random.permutation(own)
        # The times stay in order and the places move, which is the same and saves a sort.
        linker = replace(bands.linker, points=bands.linker.points.take(place, axis=0))
        leaders, followers, _ = linker.links(start)
        keys = bands(place.take(leaders), place.take(followers), start.take(followers) - start.take(leaders))
        if count > 1:
            keys += (types.take(leaders) * count + types.take(followers)) * np.int64(len(bands))
        columns.append(np.bincount(keys, minlength=count**2 * len(bands)))
    return np.column_stack(columns)


def _expected(bands: Bands) -> Floats:
    """Multiply the pairs in each band of distance by the share of all pairs in each of delay."""
    from scipy.spatial import KDTree

    events, expected = bands.events, []
    members = [events.types == code for code in range(len(events.rows.type_names))]
    kinds = [(KDTree(bands.linker.points[own]), events.start[own]) for own in members]
    for (places, earlier), (other_places, later) in product(kinds, repeat=2):
        selves = len(earlier) if places is other_places else 0
        near = np.diff(places.count_neighbors(other_places, bands.radii), prepend=selves)
        by_limit = [later.searchsorted(earlier + limit, side="right").sum() for limit in (0, *bands.limits)]
        expected.append(np.outer(near, np.diff(by_limit) / max(len(earlier) * len(later) - selves, 1)))
    return np.concatenate(expected, axis=None)
