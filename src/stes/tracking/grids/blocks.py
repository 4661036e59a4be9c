"""The regions of a grid in a block of time steps, with their sizes, outlines and overlaps.

A *patch* is a 4-connected component of cells with the same value at one step. A *region* is one or
more patches that share a label, or that touch diagonally or across the seam of a global grid. A
*ring* is the closed outline of a patch or of a hole in it.
"""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import shapely

from stes.model import NEARLY, as_written, label_components, narrowed, whole
from stes.runtime import Array, Bools, Floats, InputError, Ints
from stes.tracking.grids.frames import EventFrames, Frames
from stes.tracking.grids.mesh import Mesh
from stes.tracking.grids.patch_kernels import number_patches, trace_rings
from stes.tracking.lineage import NONE
from stes.tracking.motion import centroid_columns


class Criteria(NamedTuple):
    """The definition of a region: whether diagonal cells are connected, and its minimum size."""

    diagonal: bool
    min_cells: int
    min_area: float

    @classmethod
    def of(cls, diagonal: bool, min_cells: int, min_area: float) -> Self:
        """Validate the options `diagonal`, `min_cells` and `min_area` of `track`."""
        if not (isinstance(min_area, Real) and min_area >= 0):
            raise InputError(f"`min_area=` must be a number of 0 or more, not {min_area!r}.")
        return cls(diagonal, whole("min_cells", min_cells), min_area)


@dataclass(frozen=True)
class Block:
    """The regions found in consecutive time steps, numbered from 0 in time order.

    Regions of the step before the block have negative numbers, and appear only in `overlaps`.
    """

    regions: pd.DataFrame
    """A table with a row for each region, with its `step` and its columns of the event table."""
    overlaps: Ints
    """A column for each overlap: a region, a region of the next step, and their shared cell count.
    """
    corners: Ints
    """The vertices of all outlines, ring after ring, as flat indices into the mesh's corners."""
    ring_sizes: Ints
    ring_patches: Ints
    ring_regions: Ints

    def shapes(self, kept: Bools, mesh: Mesh) -> Array:
        """Return a polygon for each region in `kept`, or a multipolygon if it has several parts."""
        wanted = kept[self.ring_regions]
        if not wanted.any():
            return np.empty(0, object)
        points = mesh.corners.reshape(-1, 2)[self.corners[np.repeat(wanted, self.ring_sizes)]]
        ring_of_point = np.repeat(np.arange(wanted.sum()), self.ring_sizes[wanted])
        rings = shapely.linearrings(points, indices=ring_of_point)
        patches, regions = self.ring_patches[wanted], self.ring_regions[wanted]
        order = np.lexsort([patches, regions])
        is_shell = np.diff(patches[order], prepend=NONE) != 0
        polygons = shapely.polygons(rings[order], indices=np.cumsum(is_shell) - 1)
        _, first, region, counts = np.unique_all(regions[order][is_shell])
        shapes, several = polygons[first], counts[region] > 1
        if several.any():
            shapely.multipolygons(polygons[several], indices=region[several], out=shapes)
        return np.asarray(shapes)


def find_block(steps: slice, frames: Frames, mesh: Mesh, criteria: Criteria) -> Block:
    """Find the regions in a range of time steps, and their overlaps with the preceding step's."""
    first = max(steps.start - 1, 0)
    values, labels = frames.read(slice(first, steps.stop), mesh.sites)
    patches = np.zeros_like(values)
    count = number_patches(values, patches)
    cells = np.flatnonzero(values != 0)
    step, place = np.divmod(cells, mesh.sites.size)
    patch, code = patches.take(cells) - 1, values.take(cells)
    if labels is None:
        region = label_components(count, *_touching(patches, mesh.wraps, criteria.diagonal))[patch]
    else:
        region = pd.factorize(step * len(labels) + code)[0]

    sizes, areas = np.bincount(region), np.bincount(region, mesh.areas.take(place))
    large = (sizes >= criteria.min_cells) & (areas >= criteria.min_area * NEARLY)
    a_cell = np.empty(len(large), np.int64)
    a_cell[region] = np.arange(len(region))
    before = large & (step[a_cell] < steps.start - first)
    own = large & ~before
    regions = {
        "step": first + step[a_cell[own]],
        "cells": sizes[own],
        "area": areas[own].astype(float),
    }
    if labels is not None:
        regions["label"] = labels[code[a_cell[own]]]
    levels = None
    if isinstance(frames, EventFrames):
        levels = frames.levels_at(mesh.sites.take(place), first + step)
    regions |= {
        name: values[own] for name, values in _properties(region, place, levels, mesh).items()
    }

    of_patch = np.full(count + 1, NONE)
    of_patch[patch + 1] = np.where(large, np.cumsum(large) - 1, NONE)[region]
    overlaps = _overlaps(patches, cells[step < len(values) - 1], of_patch)
    overlaps[:2] -= before.sum()
    corners, rings, ring_sizes = _rings(patches, cells[own[region]], mesh.stride)
    ring_regions = of_patch[rings] - before.sum()
    return Block(pd.DataFrame(regions), overlaps, corners, ring_sizes, rings, ring_regions)


def _properties(region: Ints, place: Ints, levels: Floats | None, mesh: Mesh) -> dict[str, Floats]:
    """Return each region's centroid and intensity, from its cells' places and levels."""
    weights = mesh.areas.take(place)
    moments = np.column_stack([np.bincount(region, axis.take(place)) for axis in mesh.moments])
    centroids = mesh.space.coordinates(moments / np.bincount(region, weights)[:, None])
    found = dict(zip(centroid_columns(mesh.space), centroids, strict=True))
    if levels is None:
        return found
    peak, lowest = np.full((2, len(moments)), np.nan)
    np.fmax.at(peak, region, levels)
    np.fmin.at(lowest, region, levels)
    weights = np.where(np.isnan(levels), 0, weights)
    with np.errstate(invalid="ignore"):
        mean = np.bincount(region, weights * np.nan_to_num(levels)) / np.bincount(region, weights)
    ends = {"peak": as_written(narrowed(peak)), "lowest": as_written(narrowed(lowest))}
    return found | ends | {"mean": mean}


def _touching(patches: Ints, wraps: bool, diagonal: bool) -> tuple[Ints, Ints]:
    """Return the pairs of patches, numbered from 0, that meet across the seam or diagonally."""
    west, east = patches[..., :-1], patches[..., 1:]
    seam = patches[..., -1:], patches[..., :1]
    neighbours = [seam] if wraps else []
    for left, right in [(west, east), *neighbours] if diagonal else []:
        neighbours += [(left[:, 1:], right[:, :-1]), (left[:, :-1], right[:, 1:])]
    pairs = [np.empty((2, 0), np.int32)]
    for one, other in neighbours:
        meet = (one != other) & (one > 0) & (other > 0)
        pairs.append(np.stack([one[meet], other[meet]]))
    ones, others = np.concatenate(pairs, axis=1) - 1
    return ones, others


def _overlaps(patches: Ints, cells: Ints, of_patch: Ints) -> Ints:
    earlier, later = (of_patch[patches.take(at)] for at in (cells, cells + patches[0].size))
    both = (earlier != NONE) & (later != NONE)
    pairs, shared = np.unique(earlier[both] * len(of_patch) + later[both], return_counts=True)
    return np.stack([*np.divmod(pairs, len(of_patch)), shared])


def _rings(patches: Ints, cells: Ints, stride: int) -> tuple[Ints, Ints, Ints]:
    """Trace the patches' outlines, and return the vertices and each ring's patch and length."""
    corners, rings = np.empty(4 * len(cells) + 1, np.int32), np.empty(4 * len(cells) + 1, np.int64)
    count = trace_rings(patches, cells, stride, corners, rings)
    first_cells, sizes = np.unique(rings[:count], return_counts=True)
    return corners[:count].copy(), patches.take(first_cells), sizes
