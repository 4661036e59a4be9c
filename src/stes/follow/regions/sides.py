"""The tails, or the heads, of all instances; and the part of them that one task needs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stes.follow.regions.buffer_kernels import Outlines
from stes.follow.regions.window_kernels import Holds
from stes.model import ragged
from stes.runtime import Floats, Ints

_ARC_CORNERS = 48
"""About how many corners a buffer adds to a shape."""


class Part(NamedTuple):
    """Some instances' slices, with only their own shapes."""

    outlines: Outlines
    holds: Holds
    places: Ints
    """For each instance that was asked for, its number in `holds`."""


@dataclass(frozen=True)
class Side:
    """One of the two windows of every instance."""

    outlines: Outlines
    holds: Holds
    extents: Floats
    """Each window's west, south, east, north, opening and closing."""
    corners: Ints
    """In each window's slices, as a measure of its cost."""

    @classmethod
    def of(cls, holds: Holds, outlines: Outlines, boxes: Floats) -> Self:
        """`boxes` are those of the grown shapes."""
        first = holds.first_slice[:-1]
        extents = np.column_stack([boxes[holds.shapes], holds.opens, holds.closes])
        if outlines.lonlat:
            first_west = np.repeat(extents[first, 0], np.diff(holds.first_slice))
            extents[:, [0, 2]] -= 360 * np.round((extents[:, :1] - first_west[:, None]) / 360)
        least, most = np.fmin.reduceat(extents, first), np.fmax.reduceat(extents, first)
        extents = np.where([True, True, False, False, True, False], least, most)
        corners = np.diff(outlines.first_point[outlines.first_ring])[holds.shapes] + _ARC_CORNERS
        return cls(outlines, holds, extents, np.add.reduceat(corners, first))

    def part(self, instances: Ints, times: Floats) -> Part:
        """What is needed of some instances, which may repeat, each between its two `times`."""
        distinct, places = np.unique(instances, return_inverse=True)
        since, until = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(since, places, times[:, 0])
        np.maximum.at(until, places, times[:, 1])
        chosen, bounds = ragged.take(self.holds.first_slice, distinct)
        opens = np.maximum(self.holds.opens[chosen], np.repeat(since, np.diff(bounds)))
        closes = np.minimum(self.holds.closes[chosen], np.repeat(until, np.diff(bounds)))
        kept = np.flatnonzero(opens < closes)
        holds = Holds(
            np.searchsorted(kept, bounds), np.arange(len(kept)), opens[kept], closes[kept]
        )

        rings, first_ring = ragged.take(self.outlines.first_ring, self.holds.shapes[chosen[kept]])
        points, first_point = ragged.take(self.outlines.first_point, rings)
        outlines = self.outlines._replace(
            points=self.outlines.points.take(points, axis=0),
            first_point=first_point,
            first_ring=first_ring,
        )
        return Part(outlines, holds, places)
