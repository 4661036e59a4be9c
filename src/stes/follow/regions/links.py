"""Links between evolving regions: b follows a if its head window meets a's tail window."""

import math
import threading
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from stes.follow.links import Links
from stes.follow.regions.link_kernels import MEASURES, OPENS, candidates, strengths
from stes.follow.regions.outlines import outlines_of
from stes.follow.regions.sides import Part, Side
from stes.follow.regions.validity import Slices
from stes.follow.regions.window_kernels import Windows, windows
from stes.model import choice, share
from stes.model.space import Distance
from stes.model.table import Instances
from stes.model.time import Clock, Duration
from stes.runtime import Client, Floats, InputError, Ints, fits_in_memory, parallel_map, slices

_LEADERS_PER_SEARCH = 2048
_BYTES_PER_PAIR = 150
_TASKS = 40
_CORNERS_PER_TASK = 50_000, 1_000_000
_MOST_KEPT_CORNERS = 10_000_000
"""The most vertices, about a gigabyte, for which windows are cached between surrogates."""


class _StrengthOptions(NamedTuple):
    """The overlap measure, kind of space and tolerances that the `strengths` kernel takes."""

    measure: int
    lonlat: bool
    xy_tol: float
    time_tol: float


class _WindowCache:
    """A cache of all tail and head windows. It pickles as empty, so each process fills it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.windows: list[Windows] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _WindowCache, ()


@dataclass(frozen=True)
class RegionLinker:
    """Finds the links between evolving regions.

    Window times are relative to each region's start, so the same windows serve for surrogates.
    """

    tails: Side
    heads: Side
    options: _StrengthOptions
    cache: _WindowCache = field(default_factory=_WindowCache)

    @classmethod
    def of(
        cls,
        instances: Instances,
        *,
        buffer: Distance,
        tail_validity: Duration,
        head: float = 0.2,
        tail: float = 0.5,
        head_validity: Duration = 0,
        measure: str = "j*",
    ) -> Self:
        """Validate the options of `follow_regions` and build a linker for the instances."""
        head, tail = share("head", head, zero=False), share("tail", tail, zero=False)
        after = _validity("tail_validity", tail_validity, instances.rows.clock)
        before = _validity("head_validity", head_validity, instances.rows.clock)
        code = MEASURES.index(choice("measure", measure, MEASURES))
        outlines, boxes = outlines_of(instances.rows, buffer)
        lives = Slices.of(instances, after + before)
        return cls(
            Side.of(lives.tails(tail, after), outlines, boxes),
            Side.of(lives.heads(head, before), outlines, boxes),
            _StrengthOptions(code, outlines.lonlat, outlines.xy_tol, lives.time_tol),
        )

    def links(self, start: Floats, client: Client = None) -> Links:
        """Find the links if each region began at its time in `start` and kept its duration."""
        return self._measured(*self._pairs(start, start), client)

    def between(self, leader_start: Floats, follower_start: Floats) -> Links:
        """Find the links if each region had one start as a leader, and another as a follower.

        A null model asks this many times over, so all windows are built once and cached.
        """
        leaders, followers, delays = self._pairs(leader_start, follower_start)
        if self.tails.corners.sum() + self.heads.corners.sum() > _MOST_KEPT_CORNERS:
            return self._measured(leaders, followers, delays, None)
        tails, heads = self._whole_windows()
        values = strengths(tails, leaders, heads, followers, delays, *self.options)
        return _linked(leaders, followers, values)

    def _measured(self, leaders: Ints, followers: Ints, delays: Floats, client: Client) -> Links:
        """Link candidate pairs, building only the windows that they need."""
        tasks = self._tasks(leaders, followers, delays)
        parts = parallel_map(_measure, tasks, self.options, label="Linking", client=client)
        return _linked(leaders, followers, np.concatenate([np.empty(0), *parts]))

    def _pairs(self, leader_start: Floats, follower_start: Floats) -> tuple[Ints, Ints, Floats]:
        """Find the leaders and followers whose windows' bounding boxes meet, and their delays."""
        earlier, later = (
            np.argsort(start, kind="stable") for start in (leader_start, follower_start)
        )
        tails = self.tails.extents[earlier], leader_start[earlier]
        shared = *tails, self.heads.extents[later], follower_start[later], self.options
        spans = slices(len(earlier), _LEADERS_PER_SEARCH)
        found, count = [np.empty((2, 0), np.int64)], 0
        for pairs in parallel_map(_search, spans, *shared, label="Searching"):
            found.append(pairs)
            count += pairs.shape[1]
            fits_in_memory(
                count * _BYTES_PER_PAIR,
                f"The first {count:,} pairs of regions that might be linked",
                "Lower `buffer=` or `tail_validity=`.",
            )
        pairs = np.concatenate(found, axis=1)
        leaders, followers = earlier[pairs[0]], later[pairs[1]]
        return leaders, followers, follower_start[followers] - leader_start[leaders]

    def _tasks(
        self, leaders: Ints, followers: Ints, delays: Floats
    ) -> list[tuple[Part, Part, Floats]]:
        """Split the candidate pairs into tasks of similar cost, each with the slices it needs.

        The split does not depend on the number of threads, so no digit of a result does.
        """
        is_first = np.diff(leaders, prepend=-1) != 0
        costs = self.heads.corners[followers] + is_first * self.tails.corners[leaders]
        size = np.clip(costs.sum() / _TASKS, *_CORNERS_PER_TASK)
        firsts = np.flatnonzero(is_first)
        firsts = firsts[np.unique(np.cumsum(costs)[firsts] // size, return_index=True)[1]]

        # J* needs a window only while the other is open. The other measures need all of it.
        is_partial = MEASURES[self.options.measure] == "j*"
        margin = np.array([-1, 1]) * (2 * self.options.time_tol if is_partial else np.inf)
        tasks = []
        for first, stop in pairwise([*firsts, len(leaders)]):
            earlier, later, delay = leaders[first:stop], followers[first:stop], delays[first:stop]
            head_times = self.heads.extents[later, OPENS:] + delay[:, None] + margin
            tail_times = self.tails.extents[earlier, OPENS:] - delay[:, None] + margin
            tails, heads = self.tails.part(earlier, head_times), self.heads.part(later, tail_times)
            tasks.append((tails, heads, delay))
        return tasks

    def _whole_windows(self) -> list[Windows]:
        with self.cache.lock:
            if not self.cache.windows:
                sides, time_tol = (self.tails, self.heads), self.options.time_tol
                self.cache.windows = [
                    windows(side.outlines, side.valid, time_tol) for side in sides
                ]
        return self.cache.windows


def _search(
    span: slice,
    tails: Floats,
    tail_start: Floats,
    heads: Floats,
    start: Floats,
    options: _StrengthOptions,
) -> Ints:
    first = start.searchsorted(tail_start[span.start])
    boxes = tails[span], tail_start[span], heads[first:], start[first:]
    pairs = candidates(*boxes, options.lonlat, options.time_tol)
    return np.asarray(pairs + np.array([[span.start], [first]]))


def _linked(leaders: Ints, followers: Ints, values: Floats) -> Links:
    """Keep the candidate pairs that have some strength, in order of their leaders."""
    kept = np.flatnonzero(values > 0)
    kept = kept[np.argsort(leaders[kept], kind="stable")]
    return Links(leaders[kept].astype(np.int32), followers[kept].astype(np.int32), values[kept])


def _measure(task: tuple[Part, Part, Floats], options: _StrengthOptions) -> Floats:
    tail_part, head_part, delays = task
    tails, heads = (windows(part.outlines, part.valid, options.time_tol) for part in task[:2])
    return strengths(tails, tail_part.places, heads, head_part.places, delays, *options)


def _validity(option: str, value: Duration, clock: Clock) -> float:
    ticks = clock.duration(option, value)
    if ticks == math.inf:
        raise InputError(f"`{option}=` must be finite, not {value!r}.")
    return ticks
