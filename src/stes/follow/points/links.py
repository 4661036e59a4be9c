"""The search for links between point events, split into parallel tasks by time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from stes.follow.links import Links
from stes.follow.points.link_kernels import sweep
from stes.follow.points.reach import grid_reach
from stes.model import whole_or_none
from stes.model.space import Distance
from stes.model.table import Instances
from stes.model.time import Duration
from stes.runtime import Client, Floats, Ints, LimitError, parallel_map, slices

MAX_LINKS = 200_000_000

_LEADERS_PER_TASK = 16_384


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
        rows, first = instances.rows, instances.first_row
        return cls(
            rows.space.cartesian(rows.x[first], rows.y[first]),
            rows.space.chord(rows.space.distance("distance", distance)),
            rows.clock.duration("within", within),
            whole_or_none("max_links", max_links),
        )

    def links(self, start: Floats, client: Client = None) -> Links:
        """Find the links if each point happened at its time in `start`, in clock ticks."""
        if (start[1:] >= start[:-1]).all():
            leaders, followers = self._in_time_order(self.points, start, client)
        else:
            order = np.argsort(start, kind="stable").astype(np.int32)
            leaders, followers = self._in_time_order(self.points[order], start[order], client)
            leaders, followers = order[leaders], order[followers]
            by_leader = np.argsort(leaders, kind="stable")
            leaders, followers = leaders[by_leader], followers[by_leader]
        return Links(leaders, followers, np.broadcast_to(1.0, len(leaders)))

    def _in_time_order(self, points: Floats, times: Floats, client: Client) -> tuple[Ints, Ints]:
        if not len(times):
            return np.empty(0, np.int32), np.empty(0, np.int32)
        radius, within, width = grid_reach(points, times, self.radius, self.within)

        # Tasks are spans of time. Each overlaps the next by `within`, so must not be much shorter.
        overlap = np.searchsorted(times, times[len(times) // 2] + within) - len(times) // 2
        spans = slices(len(times), max(_LEADERS_PER_TASK, int(overlap) // 8))
        tasks = []
        for span in spans:
            stop = np.searchsorted(times, times[span.stop - 1] + 1.001 * within, side="right")
            tasks.append((span, points[span.start : stop], times[span.start : stop]))

        counts, followers, total = [], [], 0
        shared = radius, within, width, self.max_links
        for part in parallel_map(_link_span, tasks, *shared, label="Linking", client=client):
            counts.append(part[0])
            followers.append(part[1])
            total += len(part[1])
            _check_size(total, self.max_links)
        leaders = np.repeat(np.arange(len(times), dtype=np.int32), np.concatenate(counts))
        return leaders, np.concatenate(followers)


def _link_span(
    task: tuple[slice, Floats, Floats],
    radius: float,
    within: float,
    width: float,
    max_links: int | None,
) -> tuple[Ints, Ints]:
    span, points, times = task
    counts = np.empty(span.stop - span.start, np.int32)
    room = 64 * len(counts)
    while True:
        followers = np.empty(room, np.int32)
        first = sweep(points, times, radius, within, width, counts, followers)
        if first >= 0:
            return counts, followers[first:] + np.int32(span.start)
        _check_size(room, max_links)
        room = 8 * room if max_links is None else min(8 * room, max_links + 1)


def _check_size(links: int, max_links: int | None) -> None:
    if max_links is not None and links > max_links:
        raise LimitError(
            f"There are more than {max_links:,} links, so nearly everything follows everything. "
            "Lower `distance=` or `within=`, or raise `max_links=`."
        )
