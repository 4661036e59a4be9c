"""Many follow graphs on the same instances, packed so that kernels score them together.

Each graph is a *version*: the observed graph, a resampling trial, a possible world or a
surrogate. A *layer* packs up to 64 versions, with a bit for each in every link's *mask*.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from stes.follow import Links
from stes.model import ragged
from stes.runtime import Floats, Ints, Words, fits_in_memory, stable_order, threads
from stes.sequences.search import index_kernels
from stes.sequences.search.focus import Codes
from stes.sequences.search.index_kernels import ForwardPass, Members

VERSIONS_PER_LAYER = 64


@dataclass(frozen=True)
class Population:
    """The event instances grouped by type, which all versions of a follow graph share."""

    type_names: tuple[str, ...]
    types: Ints
    sizes: Ints
    """The number of instances of each type."""
    members: Members
    """Each instance's number within its type."""

    @classmethod
    def of(cls, type_names: tuple[str, ...], types: Ints) -> Self:
        """Count and number the instances of each type, given as positions in `type_names`."""
        sizes = np.bincount(types, minlength=len(type_names))
        members = np.empty(len(types), np.uint32)
        members[stable_order(types)] = ragged.places(ragged.bounds(sizes))
        return cls(type_names, types, sizes, members)


@dataclass(frozen=True)
class Layer:
    """The links of up to 64 versions of a follow graph, in a block for each pair of types."""

    pairs: Ints
    """Each block's key, `leader type * number of types + follower type`, in rising order."""
    bounds: Ints
    leaders: Members
    followers: Members
    masks: Words
    """For each link, a 64-bit word with a bit set for each version that contains it."""
    versions: int

    @classmethod
    def of(cls, population: Population, links: Links, masks: Words | None, versions: int) -> Self:
        """Sort links and their masks into blocks. With `masks=None` there is a single version."""
        count = len(population.sizes)
        types = population.types.astype(np.min_scalar_type(count**2))
        pairs = types.take(links.leaders) * count + types.take(links.followers)
        order = stable_order(pairs)
        pairs = pairs[order]
        firsts = _run_starts(pairs)
        # Indexing, unlike `take`, makes no 64-bit copy of the instance numbers.
        leaders, followers = (population.members[ends[order]] for ends in links[:2])
        masks = None if masks is None else masks[order]
        del order
        masks = np.ones(len(pairs), np.uint64) if masks is None else masks
        blocks = pairs[firsts].astype(np.int64), np.append(firsts, len(pairs))
        return cls(*blocks, leaders, followers, masks, versions)

    @classmethod
    def stacked(cls, population: Population, versions: Sequence[Links]) -> Self:
        """Pack the links of up to 64 versions, storing once a link that several contain."""
        # Leader, follower and version share one number, which sorts far faster than three.
        count = len(population.types)
        keys = np.concatenate(
            [
                (links.leaders.astype(np.int64) * count + links.followers) << 6 | version
                for version, links in enumerate(versions)
            ]
        )
        keys.sort()
        firsts = _run_starts(keys >> 6)
        masks = np.bitwise_or.reduceat(np.uint64(1) << (keys & 63).view(np.uint64), firsts)
        leaders, followers = np.divmod(keys[firsts] >> 6, max(count, 1))
        return cls.of(population, Links(leaders, followers, np.empty(0)), masks, len(versions))

    def blocks(self, sequences: Ints, types: int) -> tuple[Ints, Ints]:
        """Find where the links of each step begin and end, both by (sequence, step)."""
        pairs = sequences[:, :-1].astype(np.int64) * types + sequences[:, 1:]
        firsts = self.bounds[self.pairs.searchsorted(pairs, side="left")]
        return firsts, self.bounds[self.pairs.searchsorted(pairs, side="right")]

    def score(self, sequences: Ints, sizes: Ints, exact: bool, threshold: float) -> Floats:
        """Compute the participation index, by (sequence, version), of sequences of one length."""
        firsts, stops = self.blocks(sequences, len(sizes))
        widest, largest = (stops - firsts).max(initial=0), sizes[sequences].max(initial=0)
        forward = _forward_pass(firsts.shape[1], widest, largest, self.versions)
        index = np.empty((len(sequences), self.versions))
        links = self.leaders, self.followers, self.masks
        index_kernels.participation(
            sequences, firsts, stops, *links, sizes, exact, threshold, forward, index
        )
        return index


@dataclass(frozen=True)
class Versions:
    """Any number of follow graphs on the same instances, in all of which a sequence is scored."""

    type_names: tuple[str, ...]
    sizes: Ints
    layers: Sequence[Layer]

    @classmethod
    def of(cls, population: Population, layers: Sequence[Layer]) -> Self:
        """Gather layers with only the type names and counts, which is all that a worker needs."""
        return cls(population.type_names, population.sizes, layers)

    @classmethod
    def single(cls, population: Population, links: Links) -> Self:
        """Pack the links of one follow graph as the only version."""
        advice = "Link over a shorter distance or time."
        fits_in_memory(
            search_bytes(len(links.leaders)), f"A search of {len(links.leaders):,} links", advice
        )
        return cls.of(population, [Layer.of(population, links, None, 1)])

    @classmethod
    def stacked(
        cls, population: Population, links: Iterable[Links], total: int, advice: str
    ) -> Self:
        """Pack the links of `total` graphs. If they will not fit in memory, raise with `advice`."""
        layers: list[Layer] = []
        waiting = iter(links)
        for first in waiting:
            # A link takes 16 bytes in a layer, and about 60 while its layer is being built.
            building = 60 * len(first.leaders) * min(total, VERSIONS_PER_LAYER)
            built = 16 * len(layers[0].masks) * total / VERSIONS_PER_LAYER if layers else 0
            fits_in_memory(building + built, f"The links of {total:,} graphs", advice)
            batch = [first, *islice(waiting, VERSIONS_PER_LAYER - 1)]
            layers.append(Layer.stacked(population, batch))
        return cls.of(population, layers)

    def __len__(self) -> int:
        return sum(layer.versions for layer in self.layers)

    def pairs(self) -> Ints:
        """List, in order, the pairs of types (leader, follower) that are linked in any version."""
        pairs = np.unique(np.concatenate([layer.pairs for layer in self.layers]))
        return np.column_stack(np.divmod(pairs, len(self.sizes))).astype(np.int32)

    def weighed_links(self, population: Population, weights: Floats) -> Links:
        """List all versions' links, with the total weight of those that have each as its
        strength.
        """
        count, instances = len(population.types), stable_order(population.types)
        first_member, keys, sums = ragged.bounds(self.sizes), [], []
        for layer, own in self._with(weights):
            types = np.divmod(np.repeat(layer.pairs, np.diff(layer.bounds)), len(self.sizes))
            leaders = instances[first_member[types[0]] + layer.leaders]
            keys.append(leaders * count + instances[first_member[types[1]] + layer.followers])
            sums.append(_weighed(layer.masks, own))
        distinct, places = np.unique(np.concatenate(keys), return_inverse=True)
        leaders, followers = np.divmod(distinct, count)
        return Links(leaders, followers, np.bincount(places, np.concatenate(sums)).astype(float))

    def participants(self, pair: Codes, weights: Floats) -> Floats:
        """Count the distinct leaders and followers of a pair of types, averaged by `weights`."""
        key, totals = pair[0] * len(self.sizes) + pair[1], np.zeros(2)
        for layer, own in self._with(weights):
            links = slice(*layer.bounds[layer.pairs.searchsorted([key, key + 1])])
            for position, members in enumerate([layer.leaders, layer.followers]):
                marks = np.zeros(self.sizes[pair[position]], np.uint64)
                np.bitwise_or.at(marks, members[links], layer.masks[links])
                totals[position] += _weighed(marks[marks > 0], own).sum()
        return totals

    def _with(self, weights: Floats) -> Iterator[tuple[Layer, Floats]]:
        """Pair each layer with the weights of its own versions."""
        firsts = ragged.bounds([layer.versions for layer in self.layers])
        return zip(self.layers, np.split(weights, firsts[1:-1]), strict=True)

    def links_per_step(self) -> float:
        """Estimate how many links are read to extend one sequence's chains by one type."""
        blocks = [np.diff(layer.bounds) for layer in self.layers if len(layer.pairs)]
        return sum(float(np.sqrt(np.mean(block**2.0))) for block in blocks)

    def score(self, sequences: Ints, *, exact: bool, threshold: float = 0.0) -> Floats:
        """Compute the participation index of sequences of one length, by (sequence, version).

        With a single version, an index under `threshold` may be overestimated, but stays under
        it.
        """
        threshold = threshold if len(self) == 1 else 0.0
        return np.hstack(
            [layer.score(sequences, self.sizes, exact, threshold) for layer in self.layers]
        )


def search_bytes(links: int) -> float:
    """Estimate the peak memory to pack this many links into a layer, and to score sequences."""
    return links * (24.0 + 16 * threads())


def _weighed(masks: Words, weights: Floats) -> Floats:
    """Sum, for each bit mask, the weights of the versions whose bits are set."""
    return np.asarray(sum((masks >> bit & 1) * weight for bit, weight in enumerate(weights)))


def _forward_pass(steps: int, links: int, members: int, versions: int) -> ForwardPass:
    marks = np.zeros((steps + 2, members), np.uint64)
    marks[0] = ~np.uint64(0)
    return ForwardPass(
        reached=np.zeros(steps, np.int64),
        leaders=np.empty((steps + 2, links), np.uint32),
        followers=np.empty((steps + 2, links), np.uint32),
        masks=np.empty((steps + 2, links), np.uint64),
        marks=marks,
        lowest=np.ones((steps + 1, versions)),
        fresh=np.empty(links, np.uint64),
        counts=np.empty(versions, np.int64),
    )


def _run_starts(ordered: Ints) -> Ints:
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return np.flatnonzero(is_first)
