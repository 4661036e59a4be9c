"""Describe series and event tables for `stes inspect`, and choose a command to try next."""

import keyword
import math
import re
import shlex
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from stes.model.space import place_columns
from stes.model.table import TIME_COLUMNS, clock_of, instance_numbers
from stes.model.time import DAY, Clock, infer_axis, time_text
from stes.runtime import counted, listing

_MOST_LISTED = 12
_MOST_COMPARED = 20_000
"""Beyond this many sites, neighbours serve better than a square matrix."""
_FEWEST_FOR_PERCENTILE = 100
"""With fewer values than this at the average site, a fixed threshold is proposed."""
_SUBJECTS = (
    "discharge flow streamflow qobs",
    "prcp precip precipitation rain rainfall pr rr tp",
    "tmax tasmax tx",
    "temp temperature tas tair ta t atmp level stage",
)
"""A variable with one of these words in its name is asked about first, the earlier the better."""


@dataclass(frozen=True)
class Description:
    """This holds facts by their heading, and the command and options that go around the files."""

    facts: dict[str, str]
    command: str = ""
    options: str = ""


def describe_series(series: xr.Dataset) -> Description:
    """Describe what `read_series` gave, and propose a rule on its most telling variable."""
    times, sites = series.indexes["time"], series.sizes["site"]
    axis = infer_axis(times)
    step = f"{counted(axis.steps, 'step')} of {axis.time_grid}" if axis else "irregular"
    if not axis or axis.steps != len(times):
        step += f", with {counted(len(times), 'time')} present"
    calendar = Clock.of(times).calendar
    clock = series.attrs.get("timezone") if calendar == "timestamp" else calendar
    cells = sites * axis.steps if axis else None
    variables = {str(name): _variable(series, str(name), cells) for name in series}
    facts = {
        "Layout": series.attrs["layout"],
        "Sites": _sites(series),
        "Places": _extent({name: series[name].to_numpy() for name in place_columns(series.coords)}),
        "Span": _span(times[0], times[-1]) + (f" ({clock})" if clock else ""),
        "Step": step,
        "Variables": "\n".join(f"{name}: {text}" for name, text in variables.items()),
    }
    name = max(variables, key=lambda name: _interest(series[name]))
    options = f"--when {shlex.quote(_rule(series, name))}"
    if axis is None:
        gap = np.median(np.diff(Clock.of(times).ticks(times)))
        coarse = f"{gap:g}" if calendar is None else "1D"
        options += f" --step {coarse} --how {'first' if series[name].dtype == object else 'max'}"
    if sites == 1:
        return Description(facts, "detect", f"{options} -o events.csv")
    return Description(
        facts, "compare" if sites <= _MOST_COMPARED else "neighbors", f"{options} -o out"
    )


def _sites(series: xr.Dataset) -> str:
    if series.attrs["layout"] == "NetCDF grid":
        rows, columns = (int(series[name].max()) + 1 for name in ("row", "column"))
        return f"{counted(rows * columns, 'cell')}, in {rows:,} rows of {columns:,}"
    return f"{series.sizes['site']:,}: {listing(series.indexes['site'], 4)}"


def _first_values(array: xr.DataArray) -> np.ndarray:
    return np.asarray(array.data.blocks[0, 0] if array.chunks else array.data)


def _variable(series: xr.Dataset, name: str, cells: int | None) -> str:
    """Describe a variable's range, unit and gaps."""
    array = series[name]
    values = _first_values(array)
    known = values[pd.notna(values)]
    censored = int(series[f"{name}_low"].count()) if f"{name}_low" in series.coords else 0
    if values.dtype == object:
        words = [f"labels {listing(pd.Series(known).value_counts().index)}"]
    else:
        span = f"{known.min():g} to {known.max():g}" if len(known) else "no number"
        words = [f"{span} {array.attrs.get('units', '(no unit stated)')}"]
    words += [f"{counted(censored, 'bound')} such as <1"] if censored else []
    if array.chunks:
        words.append(f"{1 - len(known) / values.size:.1%} missing (judging by its first chunk)")
    elif cells and len(known) + censored > cells / 100:
        words.append(f"{1 - (len(known) + censored) / cells:.1%} missing")
    else:
        words.append(counted(len(known) + censored, "value"))
    return ", ".join(words)


def _interest(array: xr.DataArray) -> tuple[bool, bool, int, int]:
    """Rank a variable as the subject of a first question: numbers that vary, of a usual hazard."""
    values = _first_values(array)
    known = values[pd.notna(values)]
    varies = len(known) > 0 and bool((known != known[0]).any())
    words = re.findall("[a-z]+", str(array.name).lower())
    ranks = (-rank for rank, usual in enumerate(_SUBJECTS) if set(usual.split()) & set(words))
    is_filled = 20 * len(known) >= values.size
    rank = max(ranks, default=-len(_SUBJECTS)) if is_filled else -len(_SUBJECTS)
    return values.dtype != object and len(known) > 0, varies, rank, len(known)


def _rule(series: xr.Dataset, name: str) -> str:
    """Return a rule that picks out a variable's highest tenth, or its rarest label."""
    is_plain = name.isidentifier() and not keyword.iskeyword(name)
    subject = "" if len(series) == 1 else f"{name} " if is_plain else f"`{name}` "
    values = _first_values(series[name])
    known = values[pd.notna(values)]
    if values.dtype == object and len(known):
        return f"{subject}== {pd.Series(known).value_counts().index[-1]!r}"
    if not len(known):
        return f"{subject}> 0"
    threshold = np.percentile(known, 90, method="higher")
    is_long = len(known) >= _FEWEST_FOR_PERCENTILE * len(values)
    if is_long and threshold < known.max() and not _lack_seasons(values, series.indexes["time"]):
        return f"{subject}> p90"
    sign = ">" if known.min() == threshold < known.max() else ">="
    return f"{subject}{sign} {np.format_float_positional(threshold, trim='-')}"


def _lack_seasons(values: np.ndarray, times: pd.Index) -> bool:
    """Return whether many sites nearly lack some month, so that their percentiles are unlike."""
    if len(values) == 1 or Clock.of(times).numeric:
        return False
    months, is_known = np.asarray(times.month)[: values.shape[1]], pd.notna(values)
    shares = np.array([is_known[:, months == month].mean(axis=1) for month in set(months)])
    is_lacking = shares.min(axis=0) < shares.mean(axis=0) / 3
    return bool(is_lacking.sum() > 0.1 * is_known.any(axis=1).sum())


def describe_events(events: pd.DataFrame) -> Description:
    """Describe an event table, and propose an analysis at the scale of its events."""
    instances = len(np.unique(instance_numbers(events)))
    types = events["type"].value_counts()
    clock = clock_of(events)
    ticks = np.concatenate(
        [[], *(clock.ticks(events[name]) for name in TIME_COLUMNS if name in events)]
    )
    ticks = ticks[~np.isnan(ticks)]
    uncertain = [name for name in ("probability", "position_error", "earliest") if name in events]
    has_areas = "geometry" in events and events.geom_type.str.contains("Polygon").any()
    facts = {
        "Layout": events.attrs.get("layout", "event table"),
        "Events": f"{instances:,}"
        + (f", in {len(events):,} rows" if instances < len(events) else ""),
        "Cases": f"{events['case'].nunique():,}" if "case" in events else "",
        "Types": f"{len(types):,}: "
        + listing([f"{name} ({count:,})" for name, count in types.items()], _MOST_LISTED),
        "Span": _span(*clock.times(np.array([ticks.min(), ticks.max()]))) if len(ticks) else "",
        "Durations": _durations(events, clock),
        "Places": ("regions; " if has_areas else "") + _extent(_places(events)),
        "Uncertain": listing(uncertain),
        "Columns": listing(events.columns, _MOST_LISTED),
    }
    if facts["Places"] == "none" or not len(ticks):
        cases = "" if "case" in events else f"--period {_length(clock, np.ptp(ticks) / 50)} "
        return Description(facts, "rules", f"{cases}--min-support 0.5 --max-size 3 -o out")
    if has_areas and "end" not in events:
        return Description(
            facts, "track", f"--lifetime {_length(clock, _usual_gap(ticks) * 4)} -o tracked.csv"
        )
    distance, within = _nearby(events, ticks, clock)
    if has_areas:
        return Description(
            facts, "sequences", f"--buffer {distance} --tail-validity {within} -o out"
        )
    return Description(facts, "sequences", f"--distance {distance} --within {within} -o out")


def _durations(events: pd.DataFrame, clock: Clock) -> str:
    if "start" not in events or "end" not in events or events["end"].isna().all():
        return "none stated, so each event is an instant"
    lengths = clock.ticks(events["end"]) - clock.ticks(events["start"])
    blank = int((events["end"].isna() & events["start"].notna()).sum())
    usual = (
        f"{clock.say(np.nanmedian(lengths))} at the median, {clock.say(np.nanmax(lengths))} at most"
    )
    return usual + (f"; {counted(blank, 'row')} with no end" if blank else "")


def _places(events: pd.DataFrame) -> dict[str, np.ndarray]:
    """Return a point for each row. Shapes with no CRS count as lon/lat where they can be."""
    if "geometry" not in events:
        return {name: events[name].to_numpy() for name in place_columns(events)}
    west, south, east, north = events.bounds.to_numpy().T
    x, y = (west + east) / 2, (south + north) / 2
    fits = not ((np.abs(x) > 360) | (np.abs(y) > 90)).any()
    is_lonlat = events.crs.is_geographic if events.crs else fits
    return {"lon": x, "lat": y} if is_lonlat else {"x": x, "y": y}


def _extent(places: dict[str, np.ndarray]) -> str:
    unplaced = np.isnan(list(places.values())).any(axis=0)
    if len(places) < 2 or unplaced.all():
        return "none"
    spans = [
        f"{name} {np.nanmin(values):g} to {np.nanmax(values):g}" for name, values in places.items()
    ]
    return ", ".join(spans) + (f"; {unplaced.sum():,} with no place" if unplaced.any() else "")


def _span(*ends: Any) -> str:
    return " to ".join(f"{end:g}" if isinstance(end, float) else time_text(end) for end in ends)


def _usual_gap(ticks: np.ndarray) -> float:
    gaps = np.diff(np.unique(ticks))
    return float(np.median(gaps)) if len(gaps) else 1.0


def _nearby(events: pd.DataFrame, ticks: np.ndarray, clock: Clock) -> tuple[str, str]:
    """Return a distance and a delay to start from, on the scale of the events' spread and pace."""
    places = _places(events)
    spread = max(
        np.nan_to_num(np.subtract(*np.nanpercentile(axis, [75, 25]))) for axis in places.values()
    )
    reach = (spread or 1.0) / math.sqrt(len(events)) * (111 if "lon" in places else 1)
    unit = "km" if "lon" in places else ""
    reach, unit = (reach * 1000, "m") if unit and reach < 1 else (reach, unit)
    delay = min(20 * _usual_gap(ticks), np.ptp(ticks) or np.inf)
    return f"{_round(reach)}{unit}", _length(
        clock, delay if clock.numeric else min(delay, 365 * DAY)
    )


def _length(clock: Clock, ticks: float) -> str:
    name, size = clock.unit(ticks)
    return f"{_round(ticks / size or 1)}{name.replace('days', 'D')}"


def _round(number: float) -> str:
    return np.format_float_positional(float(f"{number:.1g}"), trim="-")
