"""The search for links between point events, split into parallel tasks by time."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stes.follow.links import Links
from stes.follow.points.link_kernels import sweep
from stes.follow.points.reach import grid_reach
from stes.model import inclusive, whole_or_none
from stes.model.space import Distance
from stes.model.table import Instances
from stes.model.time import Duration
from stes.runtime import Client, Floats, Ints, LimitError, fits_in_memory, parallel_map, slices

MAX_LINKS = 200_000_000

_LEADERS_PER_TASK = 16_384


def points_of(instances: Instances) -> Floats:
    """Return each instance's place in three dimensions: for a region, that of its first slice."""
    rows, first = instances.rows, instances.first_row
    return rows.space.cartesian(rows.x[first], rows.y[first])


@dataclass(frozen=True)
class PointLinker:
    """Finds the links between point events, whose coordinates come from `Space.cartesian`."""

    points: Floats
    radius: float
    """The greatest straight-line distance between linked points (a chord, on the sphere)."""
    within: float
    """The longest delay between linked points, in clock ticks."""
    max_links: int | None = MAX_LINKS

    @classmethod
    def of(
        cls, instances: Instances, *, distance: Distance, within: Duration, max_links: int | None
    ) -> Self:
        """Validate the options of `follow_points` and build a linker for the instances."""
        rows = instances.rows
        return cls(
            points_of(instances),
            rows.space.chord(rows.space.distance("distance", distance)),
            rows.clock.duration("within", within),
            whole_or_none("max_links", max_links),
        )

    def links(self, start: Floats, client: Client = None) -> Links:
        """Find the links if each point happened at its time in `start`, in clock ticks."""
        timeline = _Timeline.of(self.points, start)
        links = self._among(timeline, timeline, client)
        if timeline.order is None:
            return links
        by_leader = np.argsort(links.leaders, kind="stable")
        return Links(links.leaders[by_leader], links.followers[by_leader], links.strengths)

    def between(self, leader_start: Floats, follower_start: Floats) -> Links:
        """Find the links if each point had one time as a leader, and another as a follower."""
        # Rounding error in a shifted time must not turn a tie into a delay.
        slack = inclusive(0, np.abs(leader_start).max(initial=0))
        leaders = _Timeline.of(self.points, leader_start + slack)
        return self._among(leaders, _Timeline.of(self.points, follower_start), None)

    def _among(self, earlier: "_Timeline", later: "_Timeline", client: Client) -> Links:
        times = earlier.times
        if not len(times):
            return Links(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        radius, within, width = grid_reach(self.points, times, self.radius, self.within)

        # Tasks are spans of time. Each overlaps the next by `within`, so must not be much shorter.
        overlap = np.searchsorted(times, times[len(times) // 2] + within) - len(times) // 2
        tasks = []
        for span in slices(len(times), max(_LEADERS_PER_TASK, int(overlap) // 8)):
            ends = times[span.start], times[span.stop - 1] + 1.001 * within
            reached = slice(*later.times.searchsorted(ends, side="right"))
            arrays = earlier.points[span], times[span], later.points[reached], later.times[reached]
            tasks.append((reached.start, arrays))

        counts, followers, total = [], [], 0
        shared = radius, within, width, self.max_links
        for part in parallel_map(_link_span, tasks, *shared, label="Linking", client=client):
            counts.append(part[0])
            followers.append(part[1])
            total += len(part[1])
            _check_size(total, self.max_links)
            fits_in_memory(
                14.0 * total, f"The first {total:,} links", "Lower `distance=` or `within=`."
            )
        leaders = np.repeat(np.arange(len(times), dtype=np.int32), np.concatenate(counts))
        ends = earlier.numbers(leaders), later.numbers(np.concatenate(followers))
        return Links(*ends, np.broadcast_to(1.0, total))


class _Timeline(NamedTuple):
    """Points in order of time, with the order that sorted them, or None if they were sorted."""

    points: Floats
    times: Floats
    order: Ints | None

    @classmethod
    def of(cls, points: Floats, times: Floats) -> Self:
        if (times[1:] >= times[:-1]).all():
            return cls(points, times, None)
        order = np.argsort(times, kind="stable").astype(np.int32)
        return cls(points.take(order, axis=0), times[order], order)

    def numbers(self, positions: Ints) -> Ints:
        """Convert positions in order of time back to instance numbers."""
        return positions if self.order is None else self.order.take(positions)


def _link_span(
    task: tuple[int, tuple[Floats, Floats, Floats, Floats]],
    radius: float,
    within: float,
    width: float,
    max_links: int | None,
) -> tuple[Ints, Ints]:
    offset, arrays = task
    counts = np.empty(len(arrays[0]), np.int32)
    room = 64 * len(counts)
    while True:
        followers = np.empty(room, np.int32)
        first = sweep(*arrays, radius, within, width, counts, followers)
        if first >= 0:
            return counts, followers[first:] + np.int32(offset)
        _check_size(room, max_links)
        room = 8 * room if max_links is None else min(8 * room, max_links + 1)


def _check_size(links: int, max_links: int | None) -> None:
    if max_links is not None and links > max_links:
        raise LimitError(
            f"There are more than {max_links:,} links, so nearly everything follows everything. "
            "Lower `distance=` or `within=`, or raise `max_links=`."
        )
