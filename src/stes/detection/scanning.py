"""Out-of-core event detection, which reads each stored chunk of a series only once.

A *band* is a group of sites, a *slab* is a range of times, and a *tile* is one band in one slab.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from stes.detection.cells import Cells, chained
from stes.detection.pipeline import BLOCK_CELLS, Pipeline, SiteEvents, block_height, read
from stes.detection.series.diagnostics import Diagnostics
from stes.detection.series.source import Field, Region, Source
from stes.detection.series.tiling import Spill, Tiling
from stes.runtime import Client, Ints, fits_in_memory, parallel_map, slices, threads

TILE_CELLS = 8_000_000
"""The target number of cells in a tile, which is made of whole storage chunks."""

_BYTES_PER_CELL, _BYTES_PER_RECORD_STEP = 32, 55
_LABEL = "Detecting events"


@dataclass(frozen=True)
class _Tile:
    region: Region
    sites: Ints
    samples: slice


def scan(
    source: Source, fields: dict[str, Field], pipeline: Pipeline, client: Client
) -> tuple[list[SiteEvents], Diagnostics]:
    """Detect events tile by tile, and return them by site group, with the data's diagnostics."""
    needs = pipeline.evaluator.needs
    whole_rows = needs != "cells" or pipeline.leveller.level == "share"
    if needs == "all":
        cells = len(source.site_table) * pipeline.resampler.axis.steps * len(fields)
        fits_in_memory(
            _BYTES_PER_CELL * cells,
            "A function or classifier sees the whole series at once, which",
            "A rule reads it piece by piece.",
        )
        tiling = Tiling.whole(source)
    else:
        first, steps = (
            fields[pipeline.evaluator.variables[0]].values,
            pipeline.resampler.axis.positions,
        )
        if whole_rows:
            length = pipeline.resampler.axis.steps
            rows = min(len(source.site_table), threads() * block_height(length))
            fits_in_memory(
                _BYTES_PER_RECORD_STEP * rows * length * len(fields),
                f"Judging whole records of {length:,} steps",
                "Give a longer `step=`.",
            )
        # A small series is split too, so that every thread has work.
        share = len(source.site_table) * len(steps) // (2 * threads(client))
        size = 1 if needs == "row" else min(TILE_CELLS, max(share, BLOCK_CELLS))
        tiling = Tiling.of(source, first, steps, size, whole_rows=whole_rows)
    bands = []
    for band in tiling.bands:
        sites = source.sites_in(band)
        bands.append([_Tile({**band, source.time: slab}, sites, slab) for slab in tiling.slabs])

    diagnostics = Diagnostics()
    if len(tiling.slabs) == 1:
        tiles = [band[0] for band in bands]
        results = parallel_map(_find_in_tile, tiles, fields, pipeline, label=_LABEL, client=client)
        found = list(diagnostics.collect(results))
    elif whole_rows:
        found = [
            part for band in bands for part in diagnostics.collect(_spilled(band, fields, pipeline))
        ]
    else:
        found = list(_slab_by_slab(bands, fields, pipeline, diagnostics, client))
    return found, diagnostics


def _evaluate_tile(
    tile: _Tile, fields: dict[str, Field], pipeline: Pipeline
) -> tuple[Cells, Diagnostics]:
    diagnostics = Diagnostics()
    return pipeline.evaluated(
        read(fields, tile.region), tile.sites, tile.samples, diagnostics
    ), diagnostics


def _find_in_tile(
    tile: _Tile, fields: dict[str, Field], pipeline: Pipeline
) -> tuple[SiteEvents, Diagnostics]:
    cells, diagnostics = _evaluate_tile(tile, fields, pipeline)
    return pipeline.finished(cells, tile.sites), diagnostics


def _slab_by_slab(
    bands: list[list[_Tile]],
    fields: dict[str, Field],
    pipeline: Pipeline,
    diagnostics: Diagnostics,
    client: Client,
) -> Iterator[SiteEvents]:
    """Evaluate the rule on all tiles in parallel, then join each band's slabs to find its runs."""
    tiles = [tile for band in bands for tile in band]
    evaluated = diagnostics.collect(
        parallel_map(_evaluate_tile, tiles, fields, pipeline, label=_LABEL, client=client)
    )
    for band in bands:
        groups = _groups(band, pipeline)
        pieces = zip(*(cells.split(groups) for cells in islice(evaluated, len(band))), strict=True)
        tasks = [(parts, band[0].sites[rows]) for parts, rows in zip(pieces, groups, strict=True)]
        yield from parallel_map(_find_in_pieces, tasks, pipeline, label="Finding runs")
    next(evaluated, None)  # lets its progress bar and threads end


def _find_in_pieces(task: tuple[list[Cells], Ints], pipeline: Pipeline) -> SiteEvents:
    return pipeline.finished(chained(task[0]), task[1])


def _spilled(
    band: list[_Tile], fields: dict[str, Field], pipeline: Pipeline
) -> Iterator[tuple[SiteEvents, Diagnostics]]:
    """Detect a band's events from a copy in local scratch files, which gives whole site records."""
    with tempfile.TemporaryDirectory(prefix="stes-", ignore_cleanup_errors=True) as folder:
        spills = {
            name: Spill(field, Path(folder, str(number)))
            for number, (name, field) in enumerate(fields.items())
        }
        list(parallel_map(_spill_slab, range(len(band)), band, spills, label="Regrouping by site"))
        groups = _groups(band, pipeline)
        yield from parallel_map(_find_in_spill, groups, band, spills, pipeline, label=_LABEL)


def _spill_slab(slab: int, band: list[_Tile], spills: dict[str, Spill]) -> None:
    for spill in spills.values():
        spill.write(band[slab].region, slab)


def _find_in_spill(
    rows: slice, band: list[_Tile], spills: dict[str, Spill], pipeline: Pipeline
) -> tuple[SiteEvents, Diagnostics]:
    diagnostics, sites = Diagnostics(), band[0].sites[rows]
    tile = {name: spill.read(rows, len(band)) for name, spill in spills.items()}
    cells = pipeline.evaluated(tile, sites, slice(0, band[-1].samples.stop), diagnostics)
    return pipeline.finished(cells, sites), diagnostics


def _groups(band: list[_Tile], pipeline: Pipeline) -> list[slice]:
    """Split a band's sites into groups whose whole records hold about `TILE_CELLS` cells."""
    length = max(pipeline.resampler.axis.steps, band[-1].samples.stop)
    return slices(len(band[0].sites), max(1, TILE_CELLS // length))
