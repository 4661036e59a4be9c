"""All tail windows or all head windows, and the subset of them that one parallel task needs."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from stes.follow.regions.buffer_kernels import Outlines
from stes.follow.regions.window_kernels import ValidSlices
from stes.model import ragged
from stes.runtime import Floats, Ints

_ARC_CORNERS = 48
"""The approximate number of vertices that buffering adds to a shape."""


class Part(NamedTuple):
    """The window slices and shapes of only those regions that one parallel task measures."""

    outlines: Outlines
    valid: ValidSlices
    places: Ints
    """The position in `valid` of each instance that was requested."""


@dataclass(frozen=True)
class Side:
    """The unbuffered slices of every region's tail window, or of every region's head window."""

    outlines: Outlines
    valid: ValidSlices
    extents: Floats
    """Each window's space-time bounding box: west, south, east, north, start and end."""
    corners: Ints
    """The approximate number of vertices in each window, which estimates its cost."""

    @classmethod
    def of(cls, valid: ValidSlices, outlines: Outlines, boxes: Floats) -> Self:
        """Compute each window's extent and cost, given the buffered shapes' bounding `boxes`."""
        first = valid.first_slice[:-1]
        extents = np.column_stack([boxes[valid.shapes], valid.opens, valid.closes])
        if outlines.lonlat:
            first_west = np.repeat(extents[first, 0], np.diff(valid.first_slice))
            extents[:, [0, 2]] -= 360 * np.round((extents[:, :1] - first_west[:, None]) / 360)
        least, most = np.fmin.reduceat(extents, first), np.fmax.reduceat(extents, first)
        extents = np.where([True, True, False, False, True, False], least, most)
        corners = np.diff(outlines.first_point[outlines.first_ring])[valid.shapes] + _ARC_CORNERS
        return cls(outlines, valid, extents, np.add.reduceat(corners, first))

    def part(self, instances: Ints, times: Floats) -> Part:
        """Extract the windows of some instances, each clipped to its row (from, to) of `times`.

        An instance that repeats is extracted once, for a period that covers all its rows.
        """
        distinct, places = np.unique(instances, return_inverse=True)
        since, until = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(since, places, times[:, 0])
        np.maximum.at(until, places, times[:, 1])
        chosen, bounds = ragged.take(self.valid.first_slice, distinct)
        opens = np.maximum(self.valid.opens[chosen], np.repeat(since, np.diff(bounds)))
        closes = np.minimum(self.valid.closes[chosen], np.repeat(until, np.diff(bounds)))
        kept = np.flatnonzero(opens < closes)
        valid = ValidSlices(
            np.searchsorted(kept, bounds), np.arange(len(kept)), opens[kept], closes[kept]
        )

        rings, first_ring = ragged.take(self.outlines.first_ring, self.valid.shapes[chosen[kept]])
        points, first_point = ragged.take(self.outlines.first_point, rings)
        outlines = self.outlines._replace(
            points=self.outlines.points.take(points, axis=0),
            first_point=first_point,
            first_ring=first_ring,
        )
        return Part(outlines, valid, places)
