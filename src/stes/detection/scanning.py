"""Passing a whole series through the pipeline, tile by tile, with each chunk read once."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from stes.detection.cells import Cells, chained
from stes.detection.pipeline import Found, Pipeline, read
from stes.detection.series.diagnostics import Tally
from stes.detection.series.source import Field, Region, Source
from stes.detection.series.tiling import Spill, Tiling
from stes.runtime import Client, Ints, fits_in_memory, parallel_map, slices

TILE_CELLS = 8_000_000
"""What a tile grows to, by whole chunks."""

_BYTES_PER_CELL = 32
_LABEL = "Detecting events"


@dataclass(frozen=True)
class _Tile:
    region: Region
    sites: Ints
    samples: slice


def scan(
    source: Source, fields: dict[str, Field], pipeline: Pipeline, client: Client
) -> tuple[list[Found], Tally]:
    """The events of every site, in parts, and what was noticed on the way."""
    needs = pipeline.judge.needs
    whole_rows = needs != "cells" or pipeline.leveller.level == "share"
    if needs == "all":
        cells = len(source.site_table) * pipeline.stepping.axis.steps * len(fields)
        fits_in_memory(
            _BYTES_PER_CELL * cells,
            "A function or classifier sees the whole series at once, which",
            "A rule reads it piece by piece.",
        )
        tiling = Tiling.whole(source)
    else:
        first, steps = fields[pipeline.judge.variables[0]].values, pipeline.stepping.axis.positions
        size = 1 if needs == "row" else TILE_CELLS
        tiling = Tiling.of(source, first, steps, size, whole_rows=whole_rows)
    bands = []
    for band in tiling.bands:
        sites = source.sites_in(band)
        bands.append([_Tile({**band, source.time: slab}, sites, slab) for slab in tiling.slabs])

    tally = Tally()
    if len(tiling.slabs) == 1:
        tiles = [band[0] for band in bands]
        results = parallel_map(_find_in_tile, tiles, fields, pipeline, label=_LABEL, client=client)
        found = list(tally.collect(results))
    elif whole_rows:
        found = [part for band in bands for part in tally.collect(_spilled(band, fields, pipeline))]
    else:
        found = list(_slab_by_slab(bands, fields, pipeline, tally, client))
    return found, tally


def _judge_tile(tile: _Tile, fields: dict[str, Field], pipeline: Pipeline) -> tuple[Cells, Tally]:
    tally = Tally()
    return pipeline.judged(read(fields, tile.region), tile.sites, tile.samples, tally), tally


def _find_in_tile(tile: _Tile, fields: dict[str, Field], pipeline: Pipeline) -> tuple[Found, Tally]:
    cells, tally = _judge_tile(tile, fields, pipeline)
    return pipeline.finished(cells, tile.sites), tally


def _slab_by_slab(
    bands: list[list[_Tile]],
    fields: dict[str, Field],
    pipeline: Pipeline,
    tally: Tally,
    client: Client,
) -> Iterator[Found]:
    """Judge tiles wherever they are read, and find runs once a band's slabs are all packed."""
    tiles = [tile for band in bands for tile in band]
    judged = tally.collect(
        parallel_map(_judge_tile, tiles, fields, pipeline, label=_LABEL, client=client)
    )
    for band in bands:
        groups = _groups(band, pipeline)
        pieces = zip(*(cells.split(groups) for cells in islice(judged, len(band))), strict=True)
        tasks = [(parts, band[0].sites[rows]) for parts, rows in zip(pieces, groups, strict=True)]
        yield from parallel_map(_find_in_pieces, tasks, pipeline, label="Finding runs")
    next(judged, None)  # lets its progress bar and threads end


def _find_in_pieces(task: tuple[list[Cells], Ints], pipeline: Pipeline) -> Found:
    return pipeline.finished(chained(task[0]), task[1])


def _spilled(
    band: list[_Tile], fields: dict[str, Field], pipeline: Pipeline
) -> Iterator[tuple[Found, Tally]]:
    """Regroup a band by site in scratch files. Only this machine can see them."""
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
) -> tuple[Found, Tally]:
    tally, sites = Tally(), band[0].sites[rows]
    tile = {name: spill.read(rows, len(band)) for name, spill in spills.items()}
    cells = pipeline.judged(tile, sites, slice(0, band[-1].samples.stop), tally)
    return pipeline.finished(cells, sites), tally


def _groups(band: list[_Tile], pipeline: Pipeline) -> list[slice]:
    """A band's sites, in groups whose whole records make a tile."""
    length = max(pipeline.stepping.axis.steps, band[-1].samples.stop)
    return slices(len(band[0].sites), max(1, TILE_CELLS // length))
