"""Reports of regions: table rows that each give a region's type, shape and period of validity."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import shapely

from stes.model.space import EARTH_RADIUS_KM, Distance, mended
from stes.model.table import Located
from stes.model.time import Duration
from stes.runtime import Array, Bools, Floats, InputError, Ints, listing, warn
from stes.tracking.reports.by_type import ByType, by_type, durations


@dataclass(frozen=True)
class Reports:
    """Validated reports of regions, sorted by start, type and position, with times in ticks."""

    table: pd.DataFrame
    rows: Located
    """The parsed input table, which supplies the clock, the coordinate space and the type names."""
    types: Ints
    start: Floats
    end: Floats
    shapes: Array
    buffered: Array
    """The shapes enlarged by their `buffer` distance, which are used only to test for overlap."""

    @classmethod
    def of(cls, table: pd.DataFrame, lifetime: ByType[Duration], buffer: ByType[Distance]) -> Self:
        """Validate a table of reports. One without an `end` is valid for its type's `lifetime`."""
        buffers = buffer.values() if isinstance(buffer, Mapping) else [buffer]
        rows = Located.of(table, next(filter(None, buffers), 0))
        rows = rows.without(np.isnan(rows.ticks("start")), "no start")
        shapes = shapely.points(rows.x, rows.y) if rows.shapes is None else rows.shapes
        start, end = rows.ticks("start"), rows.ticks("end")
        endless = ~(end > start)
        end = np.where(endless, start + _lifetimes(rows, endless, lifetime)[rows.types], end)
        order = np.lexsort([shapely.area(shapes), end, rows.y, rows.x, rows.types, start])
        shapes = mended(shapes, rows.space.lonlat)
        columns: list[Array] = [rows.types, start, end, shapes, _buffered(shapes, rows, buffer)]
        return cls(rows.table.iloc[order], rows, *(column[order] for column in columns))


def _buffered(shapes: Array, rows: Located, buffer: ByType[Distance]) -> Array:
    """Buffer each shape; for lon/lat, in an equirectangular projection true at its own latitude."""
    lengths = [rows.space.distance("buffer", item or 0) for item in by_type("buffer", buffer, rows)]
    if np.inf in lengths:
        raise InputError("`buffer=` must be finite.")
    reach, buffered = np.array(lengths)[rows.types], shapes.copy()
    some, narrowing = reach > 0, np.ones(len(shapes))
    if rows.space.lonlat:
        reach = np.degrees(reach / EARTH_RADIUS_KM)
        narrowing = np.maximum(np.cos(np.radians(rows.y)), reach / 180)
    flat = shapely.buffer(_stretched(shapes[some], narrowing[some]), reach[some])
    buffered[some] = _stretched(flat, 1 / narrowing[some])
    return buffered


def _stretched(shapes: Array, factors: Floats) -> Array:
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    points[:, 0] *= factors[owners]
    return np.asarray(shapely.set_coordinates(shapes.copy(), points))


def _lifetimes(rows: Located, endless: Bools, lifetime: ByType[Duration]) -> Floats:
    """Return each type's lifetime in ticks, by default the median time between its reports."""
    ticks, start, assumed = durations("lifetime", lifetime, rows), rows.ticks("start"), []
    for kind in np.unique(rows.types[endless & np.isnan(ticks)[rows.types]]):
        gaps, name = np.diff(np.unique(start[rows.types == kind])), rows.type_names[kind]
        if not len(gaps):
            raise InputError(f"The reports of {name} have no end. Give them a `lifetime=`.")
        ticks[kind] = np.quantile(gaps, 0.5, method="lower")
        assumed.append(f"{name} {rows.clock.say(ticks[kind])}")
    if assumed:
        warn(
            "A report with no end holds for the usual time between reports of its type: "
            f"{listing(assumed, 30)}. Set it with `lifetime=`."
        )
    return ticks
