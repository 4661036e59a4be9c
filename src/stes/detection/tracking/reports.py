"""Tracks from reports: each holds for a lifetime, and is continued by the next that overlaps it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pandas as pd
import shapely

from stes.detection.tracking.lineage import Lineage, groups
from stes.model.arrays import Array, Bools, Floats, Ints
from stes.model.errors import InputError, counted, listing, warn
from stes.model.located import Located
from stes.model.shapes import mended, shifted
from stes.model.times import Duration
from stes.model.work import Client, slices, spread

Value = TypeVar("Value")
ByType: TypeAlias = Value | Mapping[str | None, Value] | None
"""One value, or one for each type. In a mapping, the key None stands for all other types."""

_REPORTS_PER_TASK = 512


@dataclass(frozen=True)
class Reports:
    """Reports in order of start, type and place. Times are ticks."""

    table: pd.DataFrame
    rows: Located
    """For its clock, space and type names."""
    types: Ints
    start: Floats
    end: Floats
    shapes: Array

    @classmethod
    def of(cls, table: pd.DataFrame, lifetime: ByType[Duration]) -> Self:
        """A report holds until its `end`, or else for its type's `lifetime`."""
        rows = Located.of(table, 0)
        rows = rows.without(np.isnan(rows.ticks("start")), "no start")
        shapes = shapely.points(rows.x, rows.y) if rows.shapes is None else rows.shapes
        start, end = rows.ticks("start"), rows.ticks("end")
        endless = ~(end > start)
        end = np.where(endless, start + _lifetimes(rows, endless, lifetime)[rows.types], end)
        order = np.lexsort([shapely.area(shapes), end, rows.y, rows.x, rows.types, start])
        shapes = mended(shapes[order], rows.space.lonlat)
        return cls(
            rows.table.iloc[order], rows, rows.types[order], start[order], end[order], shapes
        )

    def lineage(
        self,
        *,
        track_id: Any,
        separate: Collection[str],
        max_gap: ByType[Duration],
        min_overlap: float,
        client: Client,
    ) -> Lineage:
        """Reports that have a track id are linked by it, and the others by overlap."""
        alone = np.array(by_type("separate", dict.fromkeys(separate, True), self.rows), bool)
        linked, ids = ~alone[self.types], self._ids(track_id)
        gaps = durations("max_gap", max_gap, self.rows)[self.types]

        named = np.flatnonzero(linked & (ids >= 0))
        named = named[np.argsort(ids[named], kind="stable")]
        earlier, later = named[:-1], named[1:]
        same = (ids[earlier] == ids[later]) & ~(self.start[later] > (self.end + gaps)[earlier])

        reach = self.end + np.where(np.isnan(gaps), self.end - self.start, gaps)
        lineage = Lineage.of(
            len(ids), *self._overlaps(linked & (ids < 0), reach, min_overlap, client)
        )
        joined = lineage.track[earlier[same]], lineage.track[later[same]]
        return lineage._replace(track=groups(len(ids), *joined)[lineage.track])

    def _ids(self, track_id: Any) -> Ints:
        """Each report's track, from 0, or -1 where it has no id."""
        ids = np.full(len(self.table), -1)
        for kind, column in enumerate(by_type("track_id", track_id, self.rows)):
            name, of_type = column or "id", self.types == kind
            if column and name not in self.table:
                raise InputError(
                    f"`track_id=` names {name}, but the columns are "
                    f"{listing(self.table.columns, 30)}."
                )
            if column is not False and name in self.table:
                codes = pd.factorize(self.table[name][of_type])[0]
                # An `id` that never recurs names reports, not tracks.
                if column or codes.max(initial=-1) + 1 < (codes >= 0).sum():
                    ids[of_type] = np.where(codes < 0, -1, codes + kind * len(ids))
        return ids

    def _overlaps(
        self, chosen: Bools, reach: Floats, min_overlap: float, client: Client
    ) -> tuple[Ints, Ints]:
        """The pairs that overlap: the soonest first, and then those that share the most."""
        if flat := int((shapely.area(self.shapes[chosen]) == 0).sum()):
            warn(
                f"{counted(flat, 'report')} of points or lines overlap nothing, and stay apart. "
                "To link them, name their `track_id=`."
            )
        tasks = []
        for kind in np.unique(self.types[chosen]):
            numbers = np.flatnonzero(chosen & (self.types == kind))
            start = self.start[numbers]
            for span in slices(len(numbers), _REPORTS_PER_TASK):
                near = numbers[
                    span.start : np.searchsorted(start, reach[numbers[span]].max(), "right")
                ]
                tasks.append((near, self.shapes[near], self.start[near], reach[numbers[span]]))
        shared = self.rows.space.lonlat, min_overlap
        found = spread(_overlaps_of, tasks, *shared, label="Tracking", client=client)
        *pairs, areas = np.concatenate([np.empty((3, 0)), *found], axis=1)
        earlier, later = np.array(pairs, np.int64)
        order = np.lexsort([later, earlier, -areas, self.start[later] - self.start[earlier]])
        return earlier[order], later[order]


def _overlaps_of(
    task: tuple[Ints, Array, Floats, Floats], lonlat: bool, min_overlap: float
) -> Floats:
    """Three rows: one of the reports that have a `reach`, a later one, and the area they share."""
    numbers, shapes, start, reach = task
    tree, sizes, found = shapely.STRtree(shapes), shapely.area(shapes), []
    for degrees in (0, -360, 360) if lonlat else (0,):
        moved = shifted(shapes[: len(reach)], degrees)
        one, other = tree.query(moved)
        soon = (start[one] < start[other]) & (start[other] <= reach[one])
        one, other = one[soon], other[soon]
        shared = shapely.area(shapely.intersection(moved[one], shapes[other]))
        least = max(min_overlap * (1 - 1e-12), 1e-12) * np.minimum(sizes[one], sizes[other])
        enough = (shared >= least) & (shared > 0)
        found.append(np.stack([numbers[one], numbers[other], shared])[:, enough])
    return np.concatenate(found, axis=1)


def by_type(option: str, value: Any, rows: Located) -> list[Any]:
    """An option's value for each type. A type may be named in any letter case."""
    if not isinstance(value, Mapping):
        return [value] * len(rows.type_names)
    known = {name.casefold() for name in rows.type_names}
    given = {str(name).casefold(): item for name, item in value.items() if name is not None}
    if unknown := [
        name for name in value if name is not None and str(name).casefold() not in known
    ]:
        raise InputError(
            f"`{option}=` names {listing(unknown)}, but the types are "
            f"{listing(rows.type_names, 30)}."
        )
    return [
        value.get(name, given.get(name.casefold(), value.get(None))) for name in rows.type_names
    ]


def durations(option: str, value: ByType[Duration], rows: Located) -> Floats:
    """An option's duration for each type, in ticks; NaN where it has none."""
    items = by_type(option, value, rows)
    return np.array(
        [np.nan if item is None else rows.clock.duration(option, item) for item in items]
    )


def _lifetimes(rows: Located, endless: Bools, lifetime: ByType[Duration]) -> Floats:
    """Each type's lifetime. Where one is needed and not given, the usual time between reports."""
    ticks, start, assumed = durations("lifetime", lifetime, rows), rows.ticks("start"), []
    if np.isinf(ticks).any():
        raise InputError("`lifetime=` must be finite.")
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
