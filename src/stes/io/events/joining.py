"""Merge the events read from several files into one event table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stes.io.events import places
from stes.io.plans.events import ROLES
from stes.io.tables.table import Table
from stes.io.times.zones import align_times
from stes.model.table import TIME_COLUMNS, clock_of, instance_numbers
from stes.runtime import Ints, counted, warn

_REVISION = 0.01
"""A later download may revise an event's time by this fraction of the file's time span."""


def joined(
    parts: list[pd.DataFrame], tables: Sequence[Table], timezone: str | None
) -> pd.DataFrame:
    """Concatenate per-file event tables on a common time axis and coordinate system.

    The index of the result is each row's position among the rows of all `tables`.
    """
    if len(parts) == 1:
        return parts[0]
    sources = [table.source for table in tables]
    parts = places.in_one_crs(parts, sources)
    slots = [(n, role) for n, part in enumerate(parts) for role in TIME_COLUMNS if role in part]
    times = [pd.Index(parts[n][role]) for n, role in slots]
    aligned = align_times(times, [sources[n] for n, _ in slots], timezone)
    for (n, role), column in zip(slots, aligned, strict=True):
        parts[n][role] = column
    events = pd.concat(_with_common_dtypes(parts), ignore_index=True)
    events = events[
        [*(r for r in ROLES[:-1] if r in events), *(c for c in events if c not in ROLES[:-1])]
    ]
    if "id" not in events or events["id"].is_unique:
        return events
    file = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    is_renumbered = _reuses_ids(events, file)
    events = _without_repeats(events, file)
    return _with_own_ids(events, file[events.index], tables) if is_renumbered else events


def _with_common_dtypes(parts: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Convert a column to text in every file's table if it is text in any of them."""
    texts = {name for part in parts for name, kind in part.dtypes.items() if kind == "str"}
    return [part.astype(dict.fromkeys(texts & set(part), "str")) for part in parts]


def _without_repeats(events: pd.DataFrame, file: Ints) -> pd.DataFrame:
    """Drop events that an earlier file also has, as overlapping downloads do."""
    keys = [
        events[role].to_wkb() if role == "geometry" else events[role]
        for role in ROLES
        if role in events
    ]
    first = pd.Series(file).groupby(keys, dropna=False).transform("first")
    repeats = (file != first) & events["id"].notna()
    if repeats.any():
        warn(f"Left out {counted(int(repeats.sum()), 'row')} that an earlier file also has.")
    return events[~repeats]


def _reuses_ids(events: pd.DataFrame, file: Ints) -> bool:
    """Return whether different files use the same ids for unrelated events.

    They do if most ids that recur in another file do so after a longer time gap than any within a
    file. That excludes a track that continues in the next file, and a revised event.
    """
    clock = clock_of(events)
    times = [clock.ticks(events[role]) for role in TIME_COLUMNS if role in events]
    if not times:
        return False
    start, end = np.fmin.reduce(times), np.fmax.reduce(times)
    instance = instance_numbers(events)
    order = np.lexsort([file, start, instance])
    pause = start[order][1:] - end[order][:-1]
    recurs = (np.diff(instance[order]) == 0) & ~np.isnan(pause)
    crosses = np.diff(file[order]) != 0
    starts = pd.Series(start).groupby(file)
    period = (starts.max() - starts.min()).max()
    if not (period > 0 and (recurs & crosses).any()):  # with no period, each file is a snapshot
        return False
    longest = pause[recurs & ~crosses].max(initial=_REVISION * period)
    return bool(np.median(pause[recurs & crosses]) > longest)


def _with_own_ids(events: pd.DataFrame, file: Ints, tables: Sequence[Table]) -> pd.DataFrame:
    titles = pd.Index([table.title for table in tables])
    labels = titles if titles.is_unique else pd.Index([table.source for table in tables])
    ids = labels[file] + ":" + events["id"].convert_dtypes().astype("str").array
    warn(
        "The files use the same ids at times far apart, so each file's ids are taken as its own, "
        f"as in {ids.dropna()[0]!r}. If an id means one event throughout, put the rows in one file."
    )
    return events.assign(id=ids)
