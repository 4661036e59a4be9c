"""Many versions of one follow graph, laid out for the kernels: trials, worlds or surrogates."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from stes.follow import Links
from stes.model import ragged
from stes.runtime import Floats, Ints, Words, fits_in_memory, stable_order
from stes.sequences.search import index_kernels
from stes.sequences.search.focus import Codes
from stes.sequences.search.index_kernels import Members, Trail

VERSIONS_PER_LAYER = 64


@dataclass(frozen=True)
class Population:
    """The instances, which all versions share."""

    type_names: tuple[str, ...]
    types: Ints
    sizes: Ints
    """The instances of each type."""
    members: Members
    """Each instance's number within its type."""

    @classmethod
    def of(cls, type_names: tuple[str, ...], types: Ints) -> Self:
        """From each instance's type, as a position in `type_names`."""
        sizes = np.bincount(types, minlength=len(type_names))
        members = np.empty(len(types), np.uint32)
        members[stable_order(types)] = ragged.places(ragged.bounds(sizes))
        return cls(type_names, types, sizes, members)


@dataclass(frozen=True)
class Layer:
    """The links of up to 64 versions, in a block for each pair of types."""

    pairs: Ints
    """Each block's `leader type * types + follower type`, in order."""
    bounds: Ints
    leaders: Members
    followers: Members
    masks: Words
    """A bit for each version that has the link."""
    versions: int

    @classmethod
    def of(cls, population: Population, links: Links, masks: Words | None, versions: int) -> Self:
        """From links and their masks. Without masks, there is one version."""
        count = len(population.sizes)
        types = population.types.astype(np.min_scalar_type(count**2))
        pairs = types.take(links.leaders) * count + types.take(links.followers)
        order = stable_order(pairs)
        pairs = pairs[order]
        firsts = _run_starts(pairs)
        return cls(
            pairs[firsts].astype(np.int64),
            np.append(firsts, len(pairs)),
            population.members.take(links.leaders.take(order)),
            population.members.take(links.followers.take(order)),
            np.ones(len(pairs), np.uint64) if masks is None else masks[order],
            versions,
        )

    @classmethod
    def stacked(cls, population: Population, versions: Sequence[Links]) -> Self:
        """From the links of each version. A link that several have is kept once."""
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

    def score(self, sequences: Ints, sizes: Ints, exact: bool, floor: float) -> Floats:
        """The index (sequence, version) of some sequences of one length."""
        pairs = sequences[:, :-1].astype(np.int64) * len(sizes) + sequences[:, 1:]
        firsts = self.bounds[self.pairs.searchsorted(pairs, side="left")]
        stops = self.bounds[self.pairs.searchsorted(pairs, side="right")]
        widest, largest = (stops - firsts).max(initial=0), sizes[sequences].max(initial=0)
        trail = _trail(pairs.shape[1], widest, largest, self.versions)
        index = np.empty((len(sequences), self.versions))
        links = self.leaders, self.followers, self.masks
        index_kernels.participation(
            sequences, firsts, stops, *links, sizes, exact, floor, trail, index
        )
        return index


@dataclass(frozen=True)
class Versions:
    """Graphs on the same instances. A search scores each sequence in all of them."""

    type_names: tuple[str, ...]
    sizes: Ints
    layers: Sequence[Layer]

    @classmethod
    def of(cls, population: Population, layers: Sequence[Layer]) -> Self:
        """Keep only what a worker needs."""
        return cls(population.type_names, population.sizes, layers)

    @classmethod
    def single(cls, population: Population, links: Links) -> Self:
        """Just one graph."""
        return cls.of(population, [Layer.of(population, links, None, 1)])

    @classmethod
    def stacked(
        cls, population: Population, links: Iterable[Links], total: int, advice: str
    ) -> Self:
        """From the links of each of `total` versions. `advice` tells how to need less memory."""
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
        """The sequences of two types that any version has, in order."""
        pairs = np.unique(np.concatenate([layer.pairs for layer in self.layers]))
        return np.column_stack(np.divmod(pairs, len(self.sizes))).astype(np.int32)

    def weighed_links(self, population: Population, weights: Floats) -> Links:
        """The links of all versions. A link's strength is the weight of those that have it."""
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
        """How many instances lead in a pair's links, and how many follow: means by `weights`."""
        key, totals = pair[0] * len(self.sizes) + pair[1], np.zeros(2)
        for layer, own in self._with(weights):
            links = slice(*layer.bounds[layer.pairs.searchsorted([key, key + 1])])
            for position, members in enumerate([layer.leaders, layer.followers]):
                marks = np.zeros(self.sizes[pair[position]], np.uint64)
                np.bitwise_or.at(marks, members[links], layer.masks[links])
                totals[position] += _weighed(marks[marks > 0], own).sum()
        return totals

    def _with(self, weights: Floats) -> Iterator[tuple[Layer, Floats]]:
        """Each layer with the weights of its versions."""
        firsts = ragged.bounds([layer.versions for layer in self.layers])
        return zip(self.layers, np.split(weights, firsts[1:-1]), strict=True)

    def links_per_step(self) -> float:
        """About how many links one step of one sequence reads."""
        blocks = [np.diff(layer.bounds) for layer in self.layers if len(layer.pairs)]
        return sum(float(np.sqrt(np.mean(block**2.0))) for block in blocks)

    def score(self, sequences: Ints, *, exact: bool, floor: float = 0.0) -> Floats:
        """The index (sequence, version). With one version, it is rough where under `floor`."""
        floor = floor if len(self) == 1 else 0.0
        return np.hstack(
            [layer.score(sequences, self.sizes, exact, floor) for layer in self.layers]
        )


def _weighed(masks: Words, weights: Floats) -> Floats:
    """For each mask, the weight of the versions that it holds."""
    return np.asarray(sum((masks >> bit & 1) * weight for bit, weight in enumerate(weights)))


def _trail(steps: int, links: int, members: int, versions: int) -> Trail:
    marks = np.zeros((steps + 2, members), np.uint64)
    marks[0] = ~np.uint64(0)
    return Trail(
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
