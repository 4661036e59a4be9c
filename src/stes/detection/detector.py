"""`detect`: from a series and a rule to an `EventMatrix`."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from stes.detection.binding import Binder
from stes.detection.functions import FunctionJudge
from stes.detection.judging import Judge, RuleJudge, ranks
from stes.detection.levels import Level, Leveller
from stes.detection.percentiles import Climatology
from stes.detection.pipeline import Found, Pipeline
from stes.detection.rule import parse
from stes.detection.scanning import scan
from stes.detection.source import Source
from stes.detection.stepping import How, Stepping, how_for
from stes.detection.survey import Tally
from stes.model import bits, checks
from stes.model.arrays import Bools
from stes.model.errors import InputError, warn
from stes.model.matrix import EventMatrix
from stes.model.ruler import Ruler
from stes.model.times import Duration, as_number
from stes.model.work import Client

_SAMPLED_CELLS = 20_000_000
"""Larger series than this are taken to come from instruments or models, not from field samples."""


def detect(
    series: Any,
    when: str | Callable[[Any], Any],
    *,
    min_duration: Duration = 1,
    join_gap: Duration = 0,
    bins: Sequence[float] | None = None,
    level: Level = "value",
    step: Duration | None = None,
    how: How = None,
    day_start: str | None = None,
    min_coverage: float = 1.0,
    baseline: Sequence[Any] | None = None,
    day_window: Duration | None = None,
    among: str | None = None,
    name: str | None = None,
    client: Client = None,
) -> EventMatrix:
    """Find the events in a series. A cell is missing where the data cannot decide it.

    Parameters
    ----------
    series
        An xarray Dataset or DataArray (stations or a grid, in memory or not), a DataFrame with a
        row per time and a column per site, or a 2-D array, site by time.
    when
        A rule, such as ">= 25.4", "< p10", "== 'fog'" or "prcp >= 1 and not tmax > p90". `p90` is
        each site's own 90th percentile. Or a function, which gets the whole series on its regular
        steps and returns booleans.
    min_duration
        The shortest run that is an event, in steps or as a duration such as "5D". A shorter run is
        missing if adjoining missing steps could have made it long enough.
    join_gap
        Events at most this far apart are joined, if no step between them is missing.
    bins
        The lower edges of ordinal classes for the levels, such as [1, 2, 4].
    level
        An event's level: the "value" of the rule's first variable, its "log" or "log1p", its
        "share" of the site's maximum, the value as a nominal "label", or a function of an array.
    step, how
        Gather samples into coarser steps first: "6h", "1D", "W", "MS" or "YS-OCT", by "sum",
        "mean", "min", "max", "median", "first", "last" or "mode", or by a mapping from each
        variable to one of these. Irregular samples need a step.
    day_start
        The time of day at which coarser steps begin, such as "09:00".
    min_coverage
        The share of its samples that a coarser step needs. Of irregular samples it needs one.
    baseline
        The first and last time, such as ("1991", "2020"), of the values that give percentiles.
    day_window
        Take percentiles from a window of this many days, centred on the day of the year.
    among
        Take percentiles among the values that meet this rule, such as ">= 1" for wet days.
    name
        The events' type in the event table. It is the rule unless given.
    client
        A Dask client, to read and judge the tiles on its cluster.

    Examples
    --------
    >>> rain = [[2, 1, 2, 0, 0], [0, 3, np.nan, 0, 4]]
    >>> detect(rain, ">= 1", min_duration=2).to_array()
    array([[ 2.,  1.,  2.,  0.,  0.],
           [ 0., nan, nan,  0.,  0.]])
    """
    if step is None and (how is not None or day_start is not None or min_coverage != 1):
        raise InputError(
            '`how=`, `day_start=` and `min_coverage=` describe a coarser step, such as `step="1D"`.'
        )
    leveller = Leveller.of(level, bins)
    source = Source.of(series)
    binder = Binder(source)
    observed = None if step is None else _samples(source)
    stepping = Stepping.of(source.times, observed, step, day_start, min_coverage)
    axis = stepping.axis
    checks.fits_in_memory(
        len(source.site_table) * axis.steps / 2,
        f"The events of {len(source.site_table):,} sites by {axis.steps:,} steps",
        "Look for a mistyped time, or give a longer `step=`.",
    )
    judge = _judge(when, binder, axis.edges[:-1], baseline, day_window, among)
    fields = binder.fields
    hows = {name: how_for(how, name, field.labels is not None) for name, field in fields.items()}
    pipeline = Pipeline(
        stepping, hows, judge, leveller, *run_lengths(axis.ruler, min_duration, join_gap)
    )
    found, tally = scan(source, fields, pipeline, client)
    events = _assemble(found, source.site_table, axis.edges, name or _name_of(when))
    _tell(events, tally, axis.ruler, stepped=step is not None)
    return leveller.scaled(events, fields[tally.subject].labels)


def run_lengths(ruler: Ruler, min_duration: Duration, join_gap: Duration) -> tuple[int, int]:
    """`min_duration` and `join_gap` in steps. A run must last that long, and a gap no longer."""

    def in_steps(option: str, value: Duration, least: int, rounded: Callable[[float], int]) -> int:
        number = as_number(value)
        if number is not None:
            return checks.whole(option, number, least=least)
        return max(least, rounded(round(ruler.count(option, value), 9)))

    return in_steps("min_duration", min_duration, 1, math.ceil), in_steps(
        "join_gap", join_gap, 0, math.floor
    )


def _judge(
    when: Any,
    binder: Binder,
    time: pd.Index,
    baseline: Any,
    day_window: Duration | None,
    among: str | None,
) -> Judge:
    rule = binder.bind(parse(when)) if isinstance(when, str) else None
    if not (rule and ranks(rule)) and any(x is not None for x in (baseline, day_window, among)):
        raise InputError(
            "`baseline=`, `day_window=` and `among=` describe percentiles, but the rule has none, "
            "such as p90."
        )
    if rule is not None:
        subjects = {name for name, _ in ranks(rule)}
        subject = subjects.pop() if len(subjects) == 1 else None
        pool = None if among is None else binder.bind(parse(among), subject)
        if pool is not None and ranks(pool):
            raise InputError(f'`among=` takes fixed thresholds, such as ">= 1", not {among!r}.')
        return RuleJudge(rule, Climatology.of(time, baseline, day_window), pool)
    if not callable(when):
        raise InputError(f'`when=` must be a rule such as ">= 1", or a function, not {when!r}.')
    source = binder.source
    labels = {name: binder.fields[binder.variable(name)].labels for name in source.names}
    return FunctionJudge(when, source.kind, labels, source.site_table, time)


def _name_of(when: Any) -> str:
    name = when.strip() if isinstance(when, str) else getattr(when, "__name__", "<lambda>")
    return "event" if name == "<lambda>" else name


def _samples(source: Source) -> Bools | None:
    """Where each site has a sample of any variable."""
    if len(source.site_table) * len(source.times) > _SAMPLED_CELLS:
        return None
    region = dict.fromkeys([*source.space, source.time], slice(None))
    blank = [np.isnan(source.field(name).read(region).value) for name in source.names]
    return np.asarray(~np.all(blank, axis=0))


def _assemble(
    found: list[Found], site_table: pd.DataFrame, edges: pd.Index, name: str
) -> EventMatrix:
    """Put the parts in the order of the sites, letting go of each as soon as it is copied."""
    counts = np.zeros(len(site_table), np.int64)
    for part in found:
        counts[part.sites] = bits.count(part.events)
    ends = np.cumsum(counts)
    shape = len(site_table), found[0].events.shape[1]
    events, missing = np.zeros(shape, np.uint64), np.zeros(shape, np.uint64)
    levels = np.empty(ends[-1])
    while found:
        part = found.pop()
        events[part.sites], missing[part.sites] = part.events, part.missing
        moves = ends[part.sites] - np.cumsum(counts[part.sites])
        levels[np.repeat(moves, counts[part.sites]) + np.arange(len(part.levels))] = part.levels
    return EventMatrix(
        event_bits=events,
        missing_bits=missing,
        levels=levels,
        site_table=site_table,
        edges=edges,
        name=name,
    )


def _tell(events: EventMatrix, tally: Tally, ruler: Ruler, *, stepped: bool) -> None:
    for name, survey in tally.surveys.items():
        survey.tell(name)
    if not events.offsets[-1]:
        spans = "; ".join(f"{name} {survey.span}" for name, survey in tally.surveys.items())
        warn(f'There is no event for "{events.name}". In the data, {spans}.')
    coverage = events.coverage()["observed"]
    if not stepped and 0 < coverage.max() < 0.05 * events.shape[1]:
        warn(
            f"No site is observed at even 5% of the steps of {ruler}. If these are occasional "
            'samples, gather them, for example with `step="MS"` and `how="mean"`.'
        )
