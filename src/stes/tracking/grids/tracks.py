"""Tracking on a grid, which finds each time step's regions and links them by their overlap."""

import math
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from stes.detection import Source, in_steps
from stes.model import NEARLY, ragged, whole
from stes.model.time import Clock, Duration, as_number, infer_time_grid
from stes.runtime import Bools, Client, InputError, Ints, fits_in_memory, parallel_map, slices, warn
from stes.tracking.grids.blocks import Block, Criteria, find_block
from stes.tracking.grids.frames import Frames, LabelFrames, frames_of
from stes.tracking.grids.mesh import Mesh
from stes.tracking.lineage import Lineage, lifetimes

_CELLS_PER_TASK = 4_000_000
_BYTES_PER_RING, _BYTES_PER_CORNER = 600, 30
_SAME_LABEL = 0.9
"""Labels may be track ids if at least this share of the links by overlap keep their label."""


def track_grid(
    grid: Any, when: Any, criteria: Criteria, **options: Any
) -> tuple[pd.DataFrame, Any]:
    """Track each type of region on a grid, and return the event table and its coordinate system."""
    grid = as_grid(grid)
    source = Source.of(grid)
    mesh, tables, first_id = Mesh.of(source), [], 1
    for frames in frames_of(grid, source, when, options["client"]):
        tables.append(_track_frames(frames, mesh, criteria, first_id=first_id, **options))
        first_id += tables[-1]["id"].nunique()
    return pd.concat(tables, ignore_index=True), mesh.crs


def as_grid(grid: Any) -> xr.Dataset | xr.DataArray:
    """Return a grid as xarray. A bare array is by time, row and column."""
    if isinstance(grid, np.ndarray) and grid.ndim == 3:
        places = {"y": range(grid.shape[1]), "x": range(grid.shape[2])}
        return xr.DataArray(grid, places, ("time", "y", "x"))
    if not isinstance(grid, xr.Dataset | xr.DataArray):
        raise InputError(
            "Expected a grid (xarray, or an array by time, row and column) or a table of reports, "
            f"not {type(grid).__name__}. To read files, use stes.read_grid or stes.read_events."
        )
    return grid


def _track_frames(
    frames: Frames,
    mesh: Mesh,
    criteria: Criteria,
    *,
    min_overlap: float,
    min_duration: Duration | None,
    track_id: object,
    first_id: int,
    client: Client,
) -> pd.DataFrame:
    """Track one type of region, and return its event table with ids that start at `first_id`."""
    labelled = isinstance(frames, LabelFrames)
    if not (track_id is None or track_id is False or (labelled and track_id == "label")):
        raise InputError('On a grid, `track_id=` can only be "label", where it holds labels.')
    blocks = _blocks(frames, mesh, criteria, client)
    regions = pd.concat([block.regions for block in blocks], ignore_index=True)
    bounds = ragged.bounds([len(block.regions) for block in blocks])
    overlaps = np.concatenate([block.overlaps for block in blocks], axis=1)
    overlaps[:2] += np.repeat(bounds[:-1], [block.overlaps.shape[1] for block in blocks])
    lineage = _lineage(regions, overlaps, min_overlap)
    if labelled and (track_id or (track_id is None and _labels_persist(regions, lineage))):
        lineage = Lineage.given(regions["label"].to_numpy())

    step = regions["step"].to_numpy()
    kept = _long_enough(lineage.track, step, frames.edges, min_duration)
    parts = zip(blocks, np.split(kept, bounds[1:-1]), strict=True)
    return (
        regions[kept]
        .drop(columns="step")
        .assign(
            type=frames.name,
            start=frames.edges[step[kept]],
            end=frames.edges[step[kept] + 1],
            geometry=np.concatenate([block.shapes(part, mesh) for block, part in parts]),
            **lineage.columns(kept, first_id),
        )
    )


def _blocks(frames: Frames, mesh: Mesh, criteria: Criteria, client: Client) -> list[Block]:
    tasks = slices(len(frames.edges) - 1, max(4, _CELLS_PER_TASK // mesh.sites.size))
    blocks, size = [], 0
    for block in parallel_map(
        find_block, tasks, frames, mesh, criteria, label="Tracking", client=client
    ):
        blocks.append(block)
        size += _BYTES_PER_RING * len(block.ring_sizes) + _BYTES_PER_CORNER * len(block.corners)
        fits_in_memory(
            size,
            f'The "{frames.name}" regions of the first {len(blocks) / len(tasks):.0%} of the steps',
            "Leave out specks with `min_cells=`, or give a stricter rule.",
        )
    return blocks


def _lineage(regions: pd.DataFrame, overlaps: Ints, min_overlap: float) -> Lineage:
    """Link regions into tracks, ranking overlaps by shared cells and then by the regions' size."""
    sizes = regions["cells"].to_numpy()[overlaps[:2]]
    order = np.lexsort([-sizes.sum(axis=0), -overlaps[2]])
    enough = overlaps[2] >= min_overlap * sizes.min(axis=0) * NEARLY
    earlier, later, _ = overlaps[:, order[enough[order]]]
    return Lineage.of(len(regions), earlier, later)


def _labels_persist(regions: pd.DataFrame, lineage: Lineage) -> bool:
    """Return whether a grid's labels identify tracks, and not only regions within each step."""
    labels = regions["label"]
    previous = labels.groupby(lineage.track).shift().dropna()
    if labels.is_unique or (labels[previous.index] == previous).sum() < _SAME_LABEL * len(previous):
        return False
    counts = labels.groupby(regions["step"]).agg(["max", "size"])
    afresh = bool((counts["max"] == counts["size"]).all())
    if not afresh:
        warn("Labels recur from step to step, so each was taken as one track.")
    elif len(previous) != len(labels) - labels.nunique():
        warn(
            "Labels count from 1 at every step, so regions were linked by overlap. "
            'If each label is one track, give `track_id="label"`.'
        )
    return not afresh


def _long_enough(track: Ints, step: Ints, edges: pd.Index, min_duration: Duration | None) -> Bools:
    """Return which regions are in a track that lasts `min_duration` (steps, or a duration)."""
    if min_duration is None:
        return np.ones(len(track), bool)
    time_grid, number = infer_time_grid(edges), as_number(min_duration)
    if time_grid is None and number is None:
        clock = Clock.of(edges)
        ticks, least = clock.ticks(edges), clock.duration("min_duration", min_duration)
        return np.asarray(lifetimes(track, ticks[step], ticks[step + 1]) >= least)
    if time_grid is None:
        least = whole("min_duration", number)
    else:
        least = in_steps(time_grid, "min_duration", min_duration, 1, math.ceil)
    return np.asarray(lifetimes(track, step, step + 1) >= least)
