"""Combine the observations from all input files into one site-by-time Dataset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from stes.io.series.duplicates import (
    DUPLICATE_RULES,
    DuplicatesError,
    IndexedValues,
    resolve_duplicates,
)
from stes.io.series.sentinels import kept_sentinels, without_sentinels, without_stated
from stes.io.series.units import SharedUnit, check_shared, unit_key
from stes.io.tables import names
from stes.io.times.zones import align_times, to_standard_time, zone_option
from stes.model.time import time_text
from stes.runtime import Array, Floats, InputError, Ints, counted, fits_in_memory, listing, warn

_DIMS = ("site", "time")


@dataclass(frozen=True, kw_only=True)
class ValueBlock:
    """This holds values of one variable in one unit, read from one source.

    `site` and `time` index the source's sites and times, and broadcast against `values`. `low` and
    `high` bound the censored values.
    """

    name: str
    unit: str
    site: Ints
    time: Ints
    values: Array
    """The values are floats with NaN for missing, or text labels with None for missing."""
    low: Floats | None = None
    high: Floats | None = None
    place: Callable[[int], str] | None = None
    """This function describes where in its file the value at a flat index was found."""


@dataclass(frozen=True, kw_only=True)
class Observations:
    """This holds the sites, times and values that were read from one table or file."""

    source: str
    sites: pd.DataFrame
    """This table of site metadata is indexed by site id."""
    times: pd.Index
    pieces: Sequence[ValueBlock]
    layout: str
    is_ordered: bool = False
    """If true, the sites keep their order, as a wide table's do, and are not sorted."""
    doubt: str = ""
    """This advice is added to the error raised for duplicate values at a site and time."""
    unread: Callable[[], str] = str
    """This function names a column that explains such duplicates, with the remedy, if one does."""
    shared_unit: SharedUnit | None = None
    stated_codes: Sequence[float] = ()
    """The file says that these numbers stand for missing values."""


@dataclass
class _Variable:
    name: str
    unit: str
    parts: list[IndexedValues] = field(default_factory=list)

    @property
    def has_values(self) -> bool:
        return any(part.has_values for part in self.parts)


def assemble(
    sources: Sequence[Observations],
    *,
    variables: Sequence[str] | None,
    duplicates: str | None,
    timezone: str | None,
    keep_sentinels: bool,
    is_whole: bool = False,
) -> xr.Dataset:
    """Merge sources into one (site, time) Dataset, with a variable per quantity and unit.

    `is_whole` says that the sources are a whole record, and not one batch of a stream.
    """
    check_shared([source.shared_unit for source in sources if source.shared_unit])
    sites = _all_sites(sources)
    clocks = align_times([s.times for s in sources], [s.source for s in sources], timezone)
    clocks = [_unzoned(times, timezone) for times in clocks]
    times = clocks[0].append(clocks[1:]).unique().sort_values()
    placed = [
        pair
        for source, own_times in zip(sources, clocks, strict=True)
        for pair in _place(source, sites.index, own_times, times)
    ]
    found = _by_name_and_unit(placed)
    chosen = [found[name] for name in choose(list(found), variables)]
    fits_in_memory(
        8.0 * len(sites) * len(times) * len(chosen),
        f"{counted(len(chosen), 'variable')} at {len(sites):,} sites by {len(times):,} times",
        "Read fewer with `variables=` or `where=`. If each row is an event, read it as events.",
    )
    stated = {code for source in sources if is_whole for code in source.stated_codes}
    data: dict[str, Any] = {}
    coords: dict[str, Any] = {"site": sites.index.astype(object).rename("site"), "time": times}
    for variable in chosen:
        name = variable.name
        try:
            values, low, high = _fill(variable, sites.index, times, duplicates)
        except DuplicatesError as error:
            raise _explained(error, sources) from None
        if values.dtype.kind == "f" and not keep_sentinels:
            values = without_stated(values, name, stated) if stated else values
            values = without_sentinels(values, name, is_whole=is_whole)
        data[name] = wrap(_DIMS, values, {"units": variable.unit} if variable.unit else {})
        if low is not None and high is not None:
            coords[f"{name}_low"] = wrap(_DIMS, low)
            coords[f"{name}_high"] = wrap(_DIMS, _bound_traces(low, high, values))
    for name in sites.columns.difference([*data, *coords], sort=False):
        coords[name] = wrap("site", sites[name].to_numpy())
    attrs: dict[str, Any] = {
        "layout": ", ".join(dict.fromkeys(source.layout for source in sources))
    }
    if any(getattr(source.times, "tz", None) for source in sources):
        attrs["timezone"] = timezone or "UTC"
    return xr.Dataset(data, coords, attrs | kept_sentinels(keep_sentinels))


def _explained(error: DuplicatesError, sources: Sequence[Observations]) -> InputError:
    """Add the remedy to a report of conflicting values, which may not be duplicates at all."""
    if unread := next(filter(None, (source.unread() for source in sources)), ""):
        return InputError(f"{error}{unread}")
    doubt = next((source.doubt for source in sources if source.doubt), "")
    rules = ", ".join(DUPLICATE_RULES[1:])
    return DuplicatesError(f'{error} Settle them with `duplicates="mean"`, or with {rules}.{doubt}')


def wrap(dims: Any, values: Array, attrs: dict[str, str] | None = None) -> xr.Variable:
    """Wrap an array as an xarray Variable without turning None into NaN or importing Dask."""
    return xr.Variable(dims, values, attrs, fastpath=True)


def choose(available: Sequence[str], wanted: Sequence[str] | None) -> list[str]:
    """Match the requested variable names to the available ones, ignoring case and units."""
    if not wanted:
        return list(available)
    chosen: list[str] = []
    for name in wanted:
        matches = (
            [name]
            if name in available
            else [
                other
                for other in available
                if names.key(name) in (names.key(other), names.stem(other))
            ]
        )
        if not matches:
            raise InputError(
                f"`variables=` names {name!r}, but the variables are {listing(available, 30)}."
            )
        chosen += matches
    return list(dict.fromkeys(chosen))


def _all_sites(sources: Sequence[Observations]) -> pd.DataFrame:
    sites = pd.concat([source.sites for source in sources])
    if not sites.index.is_unique:
        sites = sites.groupby(level=0, sort=False).last()
    return sites if all(source.is_ordered for source in sources) else sites.sort_index()


def _unzoned(times: pd.Index, timezone: str | None) -> pd.Index:
    if getattr(times, "tz", None) is not None:
        times = to_standard_time(times, zone_option(timezone))
    return times.as_unit("us") if times.dtype.kind == "M" else times


def _place(
    source: Observations, sites: pd.Index, own_times: pd.Index, times: pd.Index
) -> Iterator[tuple[ValueBlock, IndexedValues]]:
    """Yield each block of values with its flat indices in the merged site-by-time array."""
    kind = np.int32 if len(sites) * len(times) < 2**31 else np.int64
    firsts = (sites.get_indexer(source.sites.index) * len(times)).astype(kind)
    steps = times.get_indexer(own_times).astype(kind)
    known: dict[tuple[int, int], Ints] = {}  # the columns of a long table share their positions
    for piece in source.pieces:
        shared = id(piece.site), id(piece.time)
        if shared not in known:
            known[shared] = (firsts[piece.site] + steps[piece.time]).reshape(-1)
        values = piece.values.reshape(-1)
        yield piece, IndexedValues(known[shared], values, piece.low, piece.high, piece.place)


def _by_name_and_unit(placed: Sequence[tuple[ValueBlock, IndexedValues]]) -> dict[str, _Variable]:
    """Group values by variable and unit, so that different units are never mixed."""
    groups: dict[str, dict[str, _Variable]] = {}
    for piece, cells in placed:
        # PRCP and prcp are one variable, but CO and Co are not.
        units = groups.setdefault(piece.name.casefold() if len(piece.name) > 2 else piece.name, {})
        units.setdefault(unit_key(piece.unit), _Variable(piece.name, piece.unit)).parts.append(
            cells
        )
    found: list[_Variable] = []
    for units in groups.values():
        kinds = [units[unit] for unit in sorted(units)]
        kinds = [kind for kind in kinds if kind.has_values] or kinds[:1]
        if len(kinds) > 1:
            name = kinds[0].name
            kinds = [replace(kind, name=f"{name} ({kind.unit or 'no unit'})") for kind in kinds]
            apart = listing([kind.name for kind in kinds], 10)
            warn(f"{name} comes in {len(kinds)} units, each kept as its own variable: {apart}.")
        found += kinds
    filled = [variable for variable in found if variable.has_values]
    return {variable.name: variable for variable in filled or found}


def _fill(
    variable: _Variable, sites: pd.Index, times: pd.Index, duplicates: str | None
) -> tuple[Array, Floats | None, Floats | None]:
    """Build a variable's site-by-time array, and the bounds of any censored values."""
    parts = [part for part in variable.parts if part.has_values] or variable.parts[:1]
    kinds = {part.values.dtype for part in parts}
    if len({kind.kind for kind in kinds}) > 1:
        raise InputError(f"{variable.name} holds numbers in some files and labels in others.")
    # The coarser precision, since widening a float32 25.4 would put it below 25.4.
    kind = min(kinds, key=lambda kind: kind.itemsize)
    shape = len(sites), len(times)
    censored = any(part.low is not None for part in parts)

    def describe(cell: int) -> str:
        time = time_text(times[cell % len(times)])
        return f"{variable.name} at site {sites[cell // len(times)]} and time {time}"

    if len(parts) == 1 and not censored and _is_whole(parts[0].cells, len(sites) * len(times)):
        return np.require(parts[0].values, requirements="W").reshape(shape), None, None
    seen = np.zeros(len(sites) * len(times), bool)
    for part in parts:
        seen[part.cells] = True
    if np.count_nonzero(seen) < sum(len(part.cells) for part in parts):
        parts = resolve_duplicates(parts, duplicates, describe)
    values = np.full(shape, None if kind.hasobject else np.nan, kind)
    for part in parts:
        values.reshape(-1)[part.cells] = part.values
    if not censored:
        return values, None, None
    low, high = np.full((2, *shape), np.nan)
    for part in parts:
        if part.low is not None and part.high is not None:
            bounded = np.flatnonzero(~np.isnan(part.low))
            low.flat[part.cells[bounded]] = part.low[bounded]
            high.flat[part.cells[bounded]] = part.high[bounded]
    return values, low, high


def _is_whole(cells: Ints, count: int) -> bool:
    """Return whether flat indices cover the whole array in order, as a wide table's do."""
    return len(cells) == count and bool((cells[1:] > cells[:-1]).all())


def _bound_traces(low: Floats, high: Floats, values: Array) -> Floats:
    """Set the upper bound of trace amounts to the smallest positive measured value."""
    is_trace = (low == 0) & np.isnan(high)
    if is_trace.any():
        high[is_trace] = np.min(values, where=values > 0, initial=np.inf)
    return high
