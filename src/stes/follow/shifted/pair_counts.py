"""The number of links from one type to another, in the data and in case-crossover surrogates.

Between two types, one is moved and the other stays, so each keeps its own clusters. Where a type
follows itself, its events are dealt at random into groups that move independently, and those of
one moment stay together. Either way the links are a sum over *cells*: a stratum, or a stratum and
the groups of leader and follower. So they are tallied once for each cell and shift, and a
surrogate only picks a shift for each cell.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import pandas as pd

from stes.chance import expected_total, surrogate_totals
from stes.follow.links import Links
from stes.follow.shifted.links import ShiftedLinks
from stes.runtime import Bools, Client, Floats, Ints, fits_in_memory, parallel_map, slices

_GROUPS = 8, 32
_GROUP_CELLS = 4_000
_LINKS_AT_ONCE = 1_000_000
_NUMBERS_AT_ONCE = 4_000_000


class Bands(Protocol):
    """A way to sort links into classes, such as bands of distance and delay."""

    @property
    def longest_delays(self) -> Floats:
        """The longest delay of a link in each band."""

    def __len__(self) -> int:
        """Return the number of bands."""

    def __call__(self, leaders: Ints, followers: Ints, delays: Floats) -> Ints:
        """Return the band of each link, counted from 0."""


@dataclass(frozen=True)
class _Tally:
    """Counts of links by (pair of types, band, cell, shift), of which the zeros are left out."""

    pair: Ints
    """Each count's `leader type * number of types + follower type`, in rising order."""
    band: Ints
    cell: Ints
    shift: Ints
    count: Floats

    def table(self, pairs: Ints, shape: tuple[int, int, int]) -> Floats:
        """Spread out the counts of some consecutive pairs, by (pair and band, cell, shift)."""
        rows = slice(*self.pair.searchsorted([pairs[0], pairs[-1] + 1]))
        row = pairs.searchsorted(self.pair[rows])
        is_wanted = pairs[row] == self.pair[rows]
        where = row, self.band[rows], self.cell[rows], self.shift[rows]
        table = np.zeros((len(pairs), *shape))
        table[tuple(index[is_wanted] for index in where)] = self.count[rows][is_wanted]
        return table.reshape(-1, *shape[1:])


@dataclass(frozen=True)
class PairCounts:
    """The links of every pair of types that has any, in the data or after a shift."""

    shifted: ShiftedLinks
    longest_delays: Floats
    """The longest delay of a link in each band."""
    groups: int
    leader_moved: _Tally
    follower_moved: _Tally
    own_type: _Tally
    group_cells: Ints
    """The cells of `own_type`, as `(stratum * groups + leader's group) * groups + follower's`."""
    unweighed: tuple[Ints, Floats]
    """Each `pair * bands + band` that has real links, and their plain number."""

    @classmethod
    def of(cls, shifted: ShiftedLinks, seed: int, bands: Bands | None, client: Client) -> Self:
        """Link the events after each distinct shift, and tally the links."""
        strata = shifted.strata
        groups = int(np.clip(math.sqrt(_GROUP_CELLS / max(len(strata), 1)), *_GROUPS))
        group = np.random.default_rng([seed, 0]).integers(groups, size=len(shifted.types))
        # The rows of one incident share a time, though their places may have been jittered.
        moment = pd.factorize(strata.start, sort=True)[0][shifted.instance]
        shared = shifted, bands, group[moment], groups
        client = None if shifted.stored else client
        parts = [
            *parallel_map(_tallies, range(strata.width), *shared, label="Counting", client=client)
        ]
        count = len(bands) if bands else 1
        cells = len(strata), len(strata), len(strata) * groups**2
        first, second, own = (
            _gathered([part[side] for part in parts], count, cells[side]) for side in range(3)
        )
        used, cell = np.unique(own.cell, return_inverse=True)
        own = _Tally(own.pair, own.band, cell, own.shift, own.count)
        real = _pieces(shifted, bands, shifted.links, shifted.start, shifted.start)
        unweighed = _merged([_summed(keys) for _, _, keys, _ in real])
        longest = bands.longest_delays if bands else np.array([strata.reach])
        return cls(shifted, longest, groups, first, second, own, used, unweighed)

    @property
    def bands(self) -> int:
        """The number of bands."""
        return len(self.longest_delays)

    def real(self, pairs: Ints) -> Floats:
        """Count the real links of some pairs, by (pair, band), with every row of an incident."""
        wanted = pairs[:, None] * self.bands + np.arange(self.bands)
        rows = pd.Index(self.unweighed[0]).get_indexer(pd.Index(wanted.ravel()))
        return np.asarray(np.append(self.unweighed[1], 0)[rows].reshape(wanted.shape))

    def pairs(self) -> Ints:
        """List the pairs in order, each as `leader type * number of types + follower type`."""
        tallies = self.leader_moved, self.follower_moved, self.own_type
        return np.unique(np.concatenate([tally.pair for tally in tallies]))

    def totals(self, pairs: Ints, shifts: Ints, seed: int) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Yield some of `pairs` at a time, with their links in surrogates and their expected links.

        `shifts` is from `Strata.draw`. The links are by (pair, type that moved, band, data and
        surrogates), and the expected links by (pair, band): the higher for the two types.
        """
        strata, types = self.shifted.strata, len(self.shifted.type_names)
        is_own = pairs // types == pairs % types
        for some in self._chunks(pairs[~is_own], len(strata), len(shifts)):
            shape = self.bands, len(strata), strata.width
            tables = self.leader_moved.table(some, shape), self.follower_moved.table(some, shape)
            # To move the follower back is much the same as to move the leader on.
            totals = (
                surrogate_totals(tables[0], shifts),
                surrogate_totals(tables[1], -shifts % strata.slots),
            )
            expected = np.maximum(*(expected_total(table, strata.slots) for table in tables))
            yield some, _by_pair(totals, self.bands), expected.reshape(-1, self.bands)
        if is_own.any():
            yield from self._own_totals(pairs[is_own], len(shifts), seed)

    def _own_totals(
        self, pairs: Ints, rows: int, seed: int
    ) -> Iterator[tuple[Ints, Floats, Floats]]:
        strata, groups, cells = self.shifted.strata, self.groups, self.group_cells
        stratum, (leader, follower) = cells // groups**2, np.divmod(cells % groups**2, groups)
        size = rows * (6.0 * len(cells) + 2 * groups * len(strata))
        fits_in_memory(size, f"{rows - 1:,} surrogates", "Lower `surrogates=`.")
        slots = strata.slots.astype(np.int16)
        random = np.random.default_rng([seed, 1])
        moves = random.integers(slots[:, None], size=(rows, len(strata), groups), dtype=np.int16)
        moves[0], slots = 0, slots[stratum]
        shifts = (moves[:, stratum, leader] - moves[:, stratum, follower]) % slots
        for some in self._chunks(pairs, len(cells), rows):
            table = self.own_type.table(some, (self.bands, len(cells), strata.width))
            # One unit back, a delay of over half a unit turns into the mirror image of a real link,
            # and lacks the ties that one place cannot have. Such a shift is no baseline.
            expected = np.empty(len(table))
            for band, longest in enumerate(self.longest_delays):
                own, mirrors = table[band :: self.bands], 2 * longest > strata.units[stratum]
                expected[band :: self.bands] = expected_total(own, np.maximum(slots - mirrors, 1))
                own[:, np.flatnonzero(mirrors), slots[mirrors] - 1] = own[:, mirrors, 0]
            totals = surrogate_totals(table, shifts)
            yield some, _by_pair((totals, totals), self.bands), expected.reshape(-1, self.bands)

    def _chunks(self, pairs: Ints, cells: int, rows: int) -> list[Ints]:
        each = self.bands * (cells * self.shifted.strata.width + rows)
        return [pairs[span] for span in slices(len(pairs), 1 + _NUMBERS_AT_ONCE // each)]


def _by_pair(totals: tuple[Floats, Floats], bands: int) -> Floats:
    return np.stack([side.reshape(-1, bands, side.shape[1]) for side in totals], axis=1)


def _tallies(
    shift: int, shifted: ShiftedLinks, bands: Bands | None, group: Ints, groups: int
) -> list[tuple[Ints, Floats]]:
    """Weigh one shift's links by (pair, band, cell), for each of the three ways of moving."""
    moved, stratum, strata = shifted.at(shift), shifted.stratum, len(shifted.strata)
    found: list[list[tuple[Ints, Floats]]] = [[], [], []]
    sides = (
        (moved.leader_moved, moved.start, shifted.start),
        (moved.follower_moved, shifted.start, moved.start),
    )
    for side, linked in enumerate(sides):
        for leaders, followers, keys, is_own in _pieces(shifted, bands, *linked):
            weights = shifted.weights.take(leaders) * shifted.weights.take(followers)
            keys = keys * strata + stratum.take(followers if side else leaders)
            found[side].append(_summed(keys[~is_own], weights[~is_own]))
            if side == 0:
                both = group.take(leaders[is_own]) * groups + group.take(followers[is_own])
                found[2].append(_summed(keys[is_own] * groups**2 + both, weights[is_own]))
    return [_merged(parts) for parts in found]


def _pieces(
    shifted: ShiftedLinks,
    bands: Bands | None,
    links: Links,
    leader_start: Floats,
    follower_start: Floats,
) -> Iterator[tuple[Ints, Ints, Ints, Bools]]:
    """Yield some links at a time: their ends, `pair * bands + band`, and if their types are one."""
    types, count = shifted.types.astype(np.int64), len(shifted.type_names)
    for span in slices(len(links.leaders), _LINKS_AT_ONCE) or [slice(0, 0)]:
        leaders, followers = links.leaders[span], links.followers[span]
        earlier, later = types.take(leaders), types.take(followers)
        keys = earlier * count + later
        if bands:
            delays = follower_start.take(followers) - leader_start.take(leaders)
            keys = keys * len(bands) + bands(leaders, followers, delays)
        yield leaders, followers, keys, earlier == later


def _merged(parts: list[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    return _summed(*map(np.concatenate, zip(*parts, strict=True)))


def _summed(keys: Ints, weights: Floats | None = None) -> tuple[Ints, Floats]:
    """Return the distinct keys, and the number or the total weight of each."""
    if keys.max(initial=0) > 8 * len(keys):
        distinct, keys = np.unique(keys, return_inverse=True)
        return distinct, np.bincount(keys, weights).astype(np.float64)
    sums = np.bincount(keys, weights).astype(np.float64)
    return np.flatnonzero(sums), sums[sums > 0]


def _gathered(by_shift: list[tuple[Ints, Floats]], bands: int, cells: int) -> _Tally:
    keys, counts = map(np.concatenate, zip(*by_shift, strict=True))
    shifts = np.repeat(np.arange(len(by_shift)), [len(part[0]) for part in by_shift])
    order = np.argsort(keys, kind="stable")
    test, cell = np.divmod(keys[order], max(cells, 1))
    return _Tally(*np.divmod(test, bands), cell, shifts[order], counts[order])
