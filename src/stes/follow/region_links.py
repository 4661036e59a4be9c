"""Links between evolving regions: b follows a if its head window meets a's tail window."""

import math
import threading
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import numpy as np

from stes.follow.links import Links
from stes.follow.region_buffer_kernels import Outlines
from stes.follow.region_holds import Slices, during, extents
from stes.follow.region_link_kernels import CLOSES, MEASURES, OPENS, candidates, strengths
from stes.follow.region_outlines import outlines_of
from stes.follow.region_window_kernels import Holds, Windows, windows
from stes.model.arrays import Floats, Ints
from stes.model.checks import choice, share
from stes.model.distances import Distance
from stes.model.errors import InputError
from stes.model.instances import Instances
from stes.model.times import Clock, Duration
from stes.model.work import Client, spread

_ARC_CORNERS = 48
"""About how many corners a buffer adds to a shape."""
_CORNERS_PER_TASK = 20_000, 400_000
_TASKS = 32
_MOST_KEPT_CORNERS = 10_000_000
"""Windows with more, about a gigabyte, are built again each time rather than kept."""


@dataclass(frozen=True)
class _Side:
    """The tails, or the heads, of all instances."""

    holds: Holds
    extents: Floats
    corners: Floats
    """In each instance's window, as a measure of its cost."""

    @classmethod
    def of(cls, holds: Holds, outlines: Outlines, boxes: Floats) -> Self:
        corners = np.diff(outlines.first_point[outlines.first_ring])[holds.shapes] + _ARC_CORNERS
        total = np.add.reduceat(corners, holds.first_slice[:-1])
        return cls(holds, extents(holds, boxes, outlines.lonlat), total)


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

    outlines: Outlines
    tails: _Side
    heads: _Side
    measure: str
    jitter: float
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
        measure = choice("measure", measure, MEASURES)
        outlines, boxes = outlines_of(instances.rows, buffer)
        slices = Slices.of(instances, after + before)
        tails = _Side.of(slices.tails(tail, after), outlines, boxes)
        heads = _Side.of(slices.heads(head, before), outlines, boxes)
        return cls(outlines, tails, heads, measure, slices.jitter, instances.start)

    def links(self, start: Floats, client: Client = None) -> Links:
        """The links if each instance began at its tick in `start`, keeping its duration.

        For the instances' own starts, only the windows that might meet are built. Other starts come
        by the hundred, so then all windows are built once and kept.
        """
        order = np.argsort(start, kind="stable")
        corners = self.tails.corners + self.heads.corners
        keep = corners.sum() <= _MOST_KEPT_CORNERS and not np.array_equal(start, self.own_start)
        spans = _spans(corners[order], 1 if keep else _TASKS)
        shared = self, order, start[order], keep
        nothing = Links(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        parts = spread(_link_span, spans, *shared, label="Linking", client=client)
        leaders, followers, values = map(np.concatenate, zip(nothing, *parts, strict=True))
        by_leader = np.argsort(leaders, kind="stable")
        return Links(leaders[by_leader], followers[by_leader], values[by_leader])

    def pairs(self, span: slice, order: Ints, starts: Floats) -> tuple[Ints, Ints]:
        """The places in `order` of the leaders in `span`, and of all that might follow them."""
        tails = self.tails.extents[order[span]]
        last = (starts[span] + tails[:, CLOSES]).max() - self.heads.extents[0, OPENS]
        later = slice(span.start, np.searchsorted(starts, last + self.jitter, side="right"))
        heads = self.heads.extents[order[later]]
        lonlat = self.outlines.lonlat
        found = candidates(tails, starts[span], heads, starts[later], lonlat, self.jitter)
        return found[0] + span.start, found[1] + span.start

    def whole_windows(self, side: int) -> Windows:
        """The tail (0) or head (1) windows of all instances."""
        with self.kept.lock:
            if not self.kept.windows:
                sides = self.tails, self.heads
                self.kept.windows = [windows(self.outlines, s.holds, self.jitter) for s in sides]
        return self.kept.windows[side]

    def needed_windows(self, side: _Side, instances: Ints, met: Floats) -> tuple[Windows, Ints]:
        """The windows of some instances, and each one's place among them.

        J* needs a window only while it might be `met`: the opening and closing of another.
        """
        distinct, places = np.unique(instances, return_inverse=True)
        since, until = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        margin = 2 * self.jitter if self.measure == "j*" else np.inf
        np.minimum.at(since, places, met[:, 0] - margin)
        np.maximum.at(until, places, met[:, 1] + margin)
        holds = during(side.holds, distinct, since, until)
        return windows(self.outlines, holds, self.jitter), places


def _link_span(span: slice, linker: RegionLinker, order: Ints, starts: Floats, keep: bool) -> Links:
    earlier, later = linker.pairs(span, order, starts)
    leaders, followers, delays = order[earlier], order[later], starts[later] - starts[earlier]
    if keep:
        tails, heads = (linker.whole_windows(0), leaders), (linker.whole_windows(1), followers)
    else:
        head_times = linker.heads.extents[followers, OPENS:] + delays[:, None]
        tail_times = linker.tails.extents[leaders, OPENS:] - delays[:, None]
        tails = linker.needed_windows(linker.tails, leaders, head_times)
        heads = linker.needed_windows(linker.heads, followers, tail_times)
    outlines, measure = linker.outlines, MEASURES.index(linker.measure)
    values = strengths(
        *tails, *heads, delays, measure, outlines.lonlat, outlines.noise, linker.jitter
    )
    linked = values > 0
    return Links(
        leaders[linked].astype(np.int32), followers[linked].astype(np.int32), values[linked]
    )


def _spans(costs: Floats, tasks: int) -> list[slice]:
    """Cut instances in time order into about `tasks` of equal cost, neither tiny nor long."""
    size = np.clip(costs.sum() / tasks, *_CORNERS_PER_TASK)
    firsts = np.unique((np.cumsum(costs) - costs) // size, return_index=True)[1]
    return [slice(first, stop) for first, stop in pairwise([*firsts.tolist(), len(costs)])]


def _validity(option: str, value: Duration, clock: Clock) -> float:
    ticks = clock.duration(option, value)
    if ticks == math.inf:
        raise InputError(f"`{option}=` must be finite, not {value!r}.")
    return ticks
