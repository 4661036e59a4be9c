"""One graph of the events and all their referents, in which patterns are matched."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from stes.chance import Strata
from stes.follow import World, Worlds
from stes.graphs.gspan.code_batches import pattern_of
from stes.graphs.gspan.code_kernels import KIND_BITS
from stes.graphs.gspan.match_kernels import Graphs, Matcher, blank_matcher
from stes.graphs.gspan.search import TOO_DENSE
from stes.graphs.inference.referent_kernels import find_standing
from stes.graphs.shapes import Shape
from stes.graphs.worlds.components import DENSE_ADVICE, from_arcs, side_by_side
from stes.runtime import Bools, Client, Ints, LimitError, fits_in_memory, parallel_map, stable_order

WORLDS = 4
"""The test of uncertain events averages its counts over this many sampled worlds.

The data and the surrogates share them, so p is valid for any number."""

_BYTES_PER_LINK = 110
_EVENTS_PER_TASK = 50_000


@dataclass(frozen=True)
class Referents:
    """The linked events of some worlds, followed by each referent that would link to one of them.

    A referent has links to events, but they have none back, so no embedding holds two referents.
    """

    graphs: Graphs
    worlds: int
    origins: Ints
    """For each vertex, the event's vertex that it is, or is a referent of."""
    shifts: Ints
    """For each vertex, its shift, which is 0 for an event."""
    members: Ints
    """For each event's vertex, the position in the strata of an event that it represents."""
    runs: Ints
    """The runs of neighbours, in order of `keys` and then of vertex."""
    keys: Ints
    """For each of `runs`, a number for the type of its vertex and the kind of its links."""
    owners: Ints
    """For each of `runs`, its vertex."""

    @classmethod
    def of(
        cls, possible: Worlds, instances: Ints, strata: Strata, seed: int, client: Client
    ) -> Self:
        """Link some instances, whose starts are those of `strata`, and link their referents."""
        count = 1 if possible.count == 1 else WORLDS
        numbers, shared = range(count), (possible, instances, seed)
        worlds = list(parallel_map(_world, numbers, *shared, label="Linking", client=client))
        bases, leaders, followers = side_by_side(worlds)
        step = max(1, _EVENTS_PER_TASK // len(instances))
        spans = [range(k, min(k + step, strata.width)) for k in range(1, strata.width, step)]
        tasks = [(number, span) for number in numbers for span in spans]
        origins, shifts = [np.arange(bases[-1])], [np.zeros(bases[-1], np.int64)]
        forward, backward = [(leaders, followers)], [(followers, leaders)]
        first, links, label = bases[-1], 0, "Linking the shifted events"
        parts = parallel_map(_linked, tasks, possible, worlds, strata, label=label, client=client)
        for done, ((number, _), (near, far, leads)) in enumerate(zip(tasks, parts, strict=True), 1):
            links += len(near)
            expected = 2 * len(leaders) + links * len(tasks) / done
            fits_in_memory(expected * _BYTES_PER_LINK, "The test against chance", DENSE_ADVICE)
            near, distinct = pd.factorize(near)
            shift, origin = np.divmod(distinct, len(worlds[number].types))
            near, far = near + first, far + bases[number]
            forward.append((near[leads], far[leads]))
            backward.append((near[~leads], far[~leads]))
            origins.append(origin + bases[number])
            shifts.append(shift)
            first += len(distinct)

        origin = np.concatenate(origins)
        types = np.concatenate([world.types for world in worlds])[origin]
        graphs = from_arcs(np.array([0, first]), types, _joined(forward), _joined(backward))
        graphs = graphs._replace(bases=np.array([0, bases[-1]], np.int32))
        owners = np.repeat(np.arange(first), np.diff(graphs.runs))
        keys = _key(types[owners].astype(np.int64), graphs.kinds)
        runs = stable_order(keys)
        members = np.concatenate([_members(world) for world in worlds])
        return cls(
            graphs, count, origin, np.concatenate(shifts), members, runs, keys[runs], owners[runs]
        )

    def matcher(self) -> Matcher:
        """Allocate the working arrays that `standing` needs."""
        matcher = blank_matcher(self.graphs)
        matcher.domains[:] = -1
        return matcher

    def linked(self, code: int, kind: int) -> tuple[Ints, Ints]:
        """Return the vertices of one type that have links of one kind, and how many each has."""
        span = slice(*self.keys.searchsorted([_key(code, kind), _key(code, kind) + 1]))
        runs, starts = self.runs[span], self.graphs.starts
        return self.owners[span], starts[runs + 1] - starts[runs]

    def standing(self, shape: Shape, node: int, matcher: Matcher, *, moved: bool = True) -> Ints:
        """Return the vertices that stand at a node. Without `moved`, referents are left out."""
        code = int(shape.types[node])
        candidates = min((self.linked(code, kind)[0] for kind in set(shape.kinds(node))), key=len)
        if not moved:
            candidates = candidates[: candidates.searchsorted(len(self.members))]
        rest = pattern_of(shape.types, shape.edges_without(node))
        arguments = self.graphs, pattern_of(*shape), rest, matcher, node, candidates, self.origins
        stands = np.zeros(len(candidates), bool)
        if not find_standing(*arguments, stands):
            raise LimitError(TOO_DENSE)
        return candidates[stands]


def _key(code: Any, kind: Any) -> Any:
    return code << KIND_BITS | kind


def _joined(parts: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    near, far = map(np.concatenate, zip(*parts, strict=True))
    return near, far


def _world(number: int, possible: Worlds, instances: Ints, seed: int) -> World:
    return possible.sample(instances, seed, number)


def _members(world: World) -> Ints:
    """Return the first of the world's instances in each vertex."""
    return np.unique(world.vertex, return_index=True)[1]


def _linked(
    task: tuple[int, range], possible: Worlds, worlds: list[World], strata: Strata
) -> tuple[Ints, Ints, Bools]:
    """Link one world's referents at some shifts to its events.

    Returns each link's referent (its shift times the world's size, plus its origin), the link's
    event, and whether the referent leads.
    """
    world = worlds[task[0]]
    members, size, parts = _members(world), len(world.types), []
    slots = strata.slots[strata.of_event[members]]
    for shift in task[1]:
        origins = np.append(np.arange(size), np.flatnonzero(shift < slots))
        times = world.times[origins]
        times[size:] += (strata.moved(shift) - strata.start)[members[origins[size:]]]
        order = np.argsort(times, kind="stable")
        leaders, followers, _ = possible.link(world.points[origins[order]], times[order])
        is_moved = order >= size
        is_across = is_moved[leaders] != is_moved[followers]
        leaders, followers = order[leaders[is_across]], order[followers[is_across]]
        near, far = origins[np.maximum(leaders, followers)], np.minimum(leaders, followers)
        is_other = near != far
        parts.append((shift * size + near[is_other], far[is_other], (leaders >= size)[is_other]))
    near, far, leads = map(np.concatenate, zip(*parts, strict=True))
    return near, far, leads
