"""Links between evolving regions: b follows a if its head window meets a's tail window."""

import math
import threading
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from stes.follow.links import Links
from stes.follow.regions.holds import Slices
from stes.follow.regions.link_kernels import MEASURES, OPENS, candidates, strengths
from stes.follow.regions.outlines import outlines_of
from stes.follow.regions.sides import Part, Side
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
"""Windows with more, about a gigabyte, are built again each time rather than kept."""


class _Measuring(NamedTuple):
    """The last arguments of `strengths`."""

    measure: int
    lonlat: bool
    noise: float
    jitter: float


class _Kept:
    """Whole windows, built once in each process that asks for them. They are never pickled."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.windows: list[Windows] = []

    def __reduce__(self) -> tuple[Any, ...]:
        return _Kept, ()


@dataclass(frozen=True)
class RegionLinker:
    """Links regions. Its windows are relative to each instance's start, so serve for any start."""

    tails: Side
    heads: Side
    measuring: _Measuring
    own_start: Floats
    kept: _Kept = field(default_factory=_Kept)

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
        """From the options of `follow_regions`."""
        head, tail = share("head", head, zero=False), share("tail", tail, zero=False)
        after = _validity("tail_validity", tail_validity, instances.rows.clock)
        before = _validity("head_validity", head_validity, instances.rows.clock)
        code = MEASURES.index(choice("measure", measure, MEASURES))
        outlines, boxes = outlines_of(instances.rows, buffer)
        lives = Slices.of(instances, after + before)
        return cls(
            Side.of(lives.tails(tail, after), outlines, boxes),
            Side.of(lives.heads(head, before), outlines, boxes),
            _Measuring(code, outlines.lonlat, outlines.noise, lives.jitter),
            instances.start,
        )

    def links(self, start: Floats, client: Client = None) -> Links:
        """The links if each instance began at its tick in `start`, keeping its duration.

        For the instances' own starts, only the windows that might meet are built. Other starts come
        by the hundred, so then all windows are built once and kept.
        """
        leaders, followers = self._pairs(start)
        delays = start[followers] - start[leaders]
        fits = self.tails.corners.sum() + self.heads.corners.sum() <= _MOST_KEPT_CORNERS
        if fits and not np.array_equal(start, self.own_start):
            tails, heads = self._whole_windows()
            values = strengths(tails, leaders, heads, followers, delays, *self.measuring)
        else:
            tasks = self._tasks(leaders, followers, delays)
            parts = parallel_map(_measure, tasks, self.measuring, label="Linking", client=client)
            values = np.concatenate([np.empty(0), *parts])
        linked = np.flatnonzero(values > 0)
        linked = linked[np.argsort(leaders[linked], kind="stable")]
        return Links(
            leaders[linked].astype(np.int32), followers[linked].astype(np.int32), values[linked]
        )

    def _pairs(self, start: Floats) -> tuple[Ints, Ints]:
        """The leaders, in time order, and the followers whose windows' boxes meet in time."""
        order = np.argsort(start, kind="stable")
        shared = self.tails.extents[order], self.heads.extents[order], start[order], self.measuring
        spans = slices(len(start), _LEADERS_PER_SEARCH)
        found, count = [np.empty((2, 0), np.int64)], 0
        for pairs in parallel_map(_search, spans, *shared, label="Searching"):
            found.append(pairs)
            count += pairs.shape[1]
            fits_in_memory(
                count * _BYTES_PER_PAIR,
                f"The first {count:,} pairs of regions that might be linked",
                "Lower `buffer=` or `tail_validity=`.",
            )
        leaders, followers = order[np.concatenate(found, axis=1)]
        return leaders, followers

    def _tasks(
        self, leaders: Ints, followers: Ints, delays: Floats
    ) -> list[tuple[Part, Part, Floats]]:
        """Spans of time that cost about the same, each with only the slices that it needs.

        They do not depend on the number of threads, so that no digit of a result does.
        """
        is_first = np.diff(leaders, prepend=-1) != 0
        costs = self.heads.corners[followers] + is_first * self.tails.corners[leaders]
        size = np.clip(costs.sum() / _TASKS, *_CORNERS_PER_TASK)
        firsts = np.flatnonzero(is_first)
        firsts = firsts[np.unique(np.cumsum(costs)[firsts] // size, return_index=True)[1]]

        # J* needs a window only while the other is open. The other measures need all of it.
        is_partial = MEASURES[self.measuring.measure] == "j*"
        margin = np.array([-1, 1]) * (2 * self.measuring.jitter if is_partial else np.inf)
        tasks = []
        for first, stop in pairwise([*firsts, len(leaders)]):
            earlier, later, delay = leaders[first:stop], followers[first:stop], delays[first:stop]
            head_times = self.heads.extents[later, OPENS:] + delay[:, None] + margin
            tail_times = self.tails.extents[earlier, OPENS:] - delay[:, None] + margin
            tails, heads = self.tails.part(earlier, head_times), self.heads.part(later, tail_times)
            tasks.append((tails, heads, delay))
        return tasks

    def _whole_windows(self) -> list[Windows]:
        with self.kept.lock:
            if not self.kept.windows:
                sides, jitter = (self.tails, self.heads), self.measuring.jitter
                self.kept.windows = [windows(side.outlines, side.holds, jitter) for side in sides]
        return self.kept.windows


def _search(span: slice, tails: Floats, heads: Floats, start: Floats, how: _Measuring) -> Ints:
    pairs = candidates(
        tails[span], heads[span.start :], start[span.start :], how.lonlat, how.jitter
    )
    return np.asarray(pairs + span.start)


def _measure(task: tuple[Part, Part, Floats], how: _Measuring) -> Floats:
    tail_part, head_part, delays = task
    tails, heads = (windows(part.outlines, part.holds, how.jitter) for part in task[:2])
    return strengths(tails, tail_part.places, heads, head_part.places, delays, *how)


def _validity(option: str, value: Duration, clock: Clock) -> float:
    ticks = clock.duration(option, value)
    if ticks == math.inf:
        raise InputError(f"`{option}=` must be finite, not {value!r}.")
    return ticks
