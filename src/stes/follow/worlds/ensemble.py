"""The possible worlds of an uncertain table: one location for each instance, and their links."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from stes.follow.links import Links
from stes.follow.points.links import MAX_LINKS, PointLinker
from stes.follow.worlds.locations import Locations
from stes.follow.worlds.merging import Merging
from stes.model import seed_of, whole
from stes.model.space import Distance
from stes.model.table import Located
from stes.model.time import Duration
from stes.runtime import Client, Floats, Ints, LimitError, slices

MAX_LISTED = 4_096
"""Up to this many worlds are listed. More are sampled."""

DEFAULT_SAMPLES = 200

_INSTANCES_PER_TASK = 30_000


class World(NamedTuple):
    """Vertices in order of time, and their links. A vertex is an instance or a microcluster."""

    types: Ints
    links: Links
    points: Floats
    times: Floats
    chosen: Ints
    """The location that each instance takes."""
    vertex: Ints
    """The vertex that each instance stands in."""


@dataclass(frozen=True)
class Worlds:
    """What makes any world of a table. It holds only arrays, so it travels well to workers."""

    type_names: tuple[str, ...]
    lonlat: bool
    locations: Locations
    linker: PointLinker
    merging: Merging | None = None
    clusters: Ints | None = None
    """Each location's microcluster. Under continuous uncertainty, each world forms its own."""

    @classmethod
    def of(
        cls, rows: Located, *, distance: Distance, within: Duration, merging: Merging | None = None
    ) -> Self:
        """From a table's rows and the options of `follow_points`."""
        locations = Locations.of(rows)
        radius = rows.space.chord(rows.space.distance("distance", distance))
        within_ticks = rows.clock.duration("within", within)
        linker = PointLinker(np.empty((0, 3)), radius, within_ticks, MAX_LINKS)
        clusters = None
        if merging is not None and not locations.continuous:
            locations, clusters = _merged(locations, rows, merging)
        return cls(rows.type_names, rows.space.lonlat, locations, linker, merging, clusters)

    @property
    def instances(self) -> Ints:
        """The numbers of all the instances."""
        return np.arange(len(self.locations.counts))

    @property
    def count(self) -> float:
        """How many worlds there are, which may be infinity."""
        if self.locations.continuous:
            return math.inf
        with np.errstate(over="ignore"):
            return float(np.prod(self.locations.counts, dtype=np.float64))

    def ensemble(self, worlds: int | None, seed: int) -> "Ensemble":
        """`worlds` samples. With None: every world where they are few, else `DEFAULT_SAMPLES`."""
        seed = seed_of(seed)
        samples = DEFAULT_SAMPLES if worlds is None else whole("worlds", worlds, least=2)
        if self.count <= (MAX_LISTED if worlds is None else 1):
            return Ensemble(self, self.instances, int(self.count), None)
        return Ensemble(self, self.instances, samples, seed)

    def listed(self, number: int) -> Ints:
        """The locations of world `number`. The last instance changes fastest."""
        counts = self.locations.counts
        strides = np.cumprod(counts[::-1])[::-1] // counts
        return np.asarray(self.locations.firsts + number // strides % counts)

    def sample(self, instances: Ints, seed: int, number: int) -> World:
        """Draw a world of some instances."""
        random = np.random.default_rng([seed, number])
        chosen = self.locations.pick(instances, random)
        if not self.locations.continuous:
            return self.at(chosen)
        points, times = self.locations.scatter(chosen, self.lonlat, random)
        if self.merging is None:
            return self._linked(chosen, points, times, None)
        types = self.locations.types[chosen]
        clusters = self.merging.clusters(types, points, times, points[:, 0], points[:, 1])
        return self._linked(chosen, points, times, clusters)

    def at(self, chosen: Ints) -> World:
        """The world in which some instances take the locations `chosen`."""
        clusters = None if self.clusters is None else self.clusters[chosen]
        points, times = self.locations.points[chosen], self.locations.times[chosen]
        return self._linked(chosen, points, times, clusters)

    def link(self, points: Floats, times: Floats, client: Client = None, **reach: Any) -> Links:
        """Link any points, at the linker's own `radius` and `within` unless those are given."""
        try:
            return replace(self.linker, points=points, **reach).links(times, client)
        except LimitError:
            raise LimitError(
                f"The possible links are more than {self.linker.max_links:,}, so nearly everything "
                "follows everything. Lower `distance=` or `within=`."
            ) from None

    def _linked(self, chosen: Ints, points: Floats, times: Floats, clusters: Ints | None) -> World:
        types, vertex = self.locations.types[chosen], np.arange(len(chosen))
        if self.merging is not None and clusters is not None:
            _, member, vertex = np.unique(clusters, return_index=True, return_inverse=True)
            types, (points, times) = types[member], self.merging.means(vertex, points, times)
        order = np.argsort(times, kind="stable")
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        points, times = points[order], times[order]
        links = self.link(points, times)
        return World(types[order], links, points, times, chosen, place[vertex])


@dataclass(frozen=True)
class Ensemble:
    """The worlds that an expectation is taken over: all of them, or a sample."""

    worlds: Worlds
    instances: Ints
    """All of them, unless only a part of the table is sampled."""
    size: int
    seed: int | None
    """None where every world is listed."""

    @property
    def exact(self) -> bool:
        """Whether these are all the worlds."""
        return self.seed is None

    def world(self, number: int) -> World:
        """World `number`, from 0. It is the same wherever and whenever it is made."""
        if self.seed is None:
            return self.worlds.at(self.worlds.listed(number))
        return self.worlds.sample(self.instances, self.seed, number)

    def tasks(self, count: int) -> list[slice]:
        """Cut the making of `count` worlds into tasks."""
        return slices(count, _INSTANCES_PER_TASK // (len(self.instances) + 500) + 1)

    def weights(self) -> Floats:
        """Each world's probability, or an equal share for each sample."""
        if not self.exact:
            return np.full(self.size, 1 / self.size)
        locations, weights = self.worlds.locations, np.ones(1)
        for instance in np.flatnonzero(locations.counts > 1):
            chances = locations.probability[locations.instance == instance]
            weights = np.outer(weights, chances).ravel()
        return weights


def _merged(locations: Locations, rows: Located, merging: Merging) -> tuple[Locations, Ints]:
    """Form the microclusters, and make one location of an instance's locations in each."""
    x, y = rows.x[locations.row], rows.y[locations.row]
    clusters = merging.clusters(locations.types, locations.points, locations.times, x, y)
    keys = locations.instance * len(clusters) + clusters
    _, kept, groups = np.unique(keys, return_index=True, return_inverse=True)
    points, times = merging.means(groups, locations.points, locations.times)
    probability = np.bincount(groups, locations.probability).astype(float)
    merged = replace(locations.take(kept), points=points, times=times, probability=probability)
    return merged, clusters[kept]
