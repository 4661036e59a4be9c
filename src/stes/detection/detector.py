"""`detect`: from a series and a rule to an `EventMatrix`."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from stes.detection.detectors.functions import FunctionJudge
from stes.detection.detectors.learned import Detector, Learned
from stes.detection.judging import Judge, check_percentile_options, rule_judge
from stes.detection.language.binding import Binder
from stes.detection.levels import Level, Leveller
from stes.detection.percentiles import Climatology
from stes.detection.pipeline import Pipeline, assemble, run_lengths
from stes.detection.scanning import scan
from stes.detection.series.cadence import check_step_options
from stes.detection.series.diagnostics import Tally
from stes.detection.series.source import Source
from stes.detection.series.stepping import How, how_for, stepping_of
from stes.model.matrix import EventMatrix
from stes.model.time import Axis, Duration, TimeGrid
from stes.runtime import Client, InputError, counted, fits_in_memory, warn


def detect(
    series: Any,
    when: str | Callable[[Any], Any] | Detector,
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
        steps and returns booleans. Or a detector: `Anomalies()`, `Learned(...)`, or a bare
        scikit-learn outlier detector.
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
        "none" saves the memory that levels take, where only the binary measure is wanted.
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
    check_step_options(step, how, day_start, min_coverage)
    relative = check_percentile_options(when, baseline, day_window, among)
    leveller = Leveller.of(level, bins)
    source = Source.of(series)
    stepping = stepping_of(source, step, day_start, min_coverage)
    axis = stepping.axis
    fits_in_memory(
        len(source.site_table) * axis.steps / 2,
        f"The events of {len(source.site_table):,} sites by {axis.steps:,} steps",
        "Look for a mistyped time, or give a longer `step=`.",
    )
    field = cache(source.field)
    binder = Binder(source.names, lambda variable: field(variable).labels)
    judge: Judge
    if isinstance(when, str):
        judge = rule_judge(
            binder, when, among, Climatology.of(axis.edges[:-1], baseline, day_window)
        )
    else:
        judge = _other_judge(when, source, binder, axis)
    fields = {variable: field(variable) for variable in judge.variables}
    hows = {variable: how_for(how, variable, fields[variable].labels) for variable in fields}
    lengths = run_lengths(axis.time_grid, min_duration, join_gap)
    found, tally = scan(source, fields, Pipeline(stepping, hows, judge, leveller, *lengths), client)
    for variable, survey in tally.surveys.items():
        survey.tell(variable, source.dataset)
    events = assemble(found, source.site_table, axis.edges, name or _name_of(when))
    _tell_of_few_events(events, tally, lengths[0], relative=relative)
    if step is None:
        _tell_of_few_samples(events, axis.time_grid)
    leveller.tell(np.asarray(events.levels))
    return leveller.scaled(events, fields[tally.subject].labels)


def _other_judge(when: Any, source: Source, binder: Binder, axis: Axis) -> Judge:
    if isinstance(when, Detector):
        return when.judge(binder, source, axis)
    if hasattr(when, "get_params"):
        return Learned(when).judge(binder, source, axis)
    if not callable(when):
        raise InputError(f'`when=` must be a rule such as ">= 1", or a function, not {when!r}.')
    labels = {name: binder.labels(name) for name in source.names}
    return FunctionJudge(when, source.kind, labels, source.site_table, axis.edges[:-1])


def _name_of(when: Any) -> str:
    if isinstance(when, str):
        return when.strip()
    name = getattr(when, "__name__", getattr(when, "name", type(when).__name__))
    return "event" if name == "<lambda>" else str(name)


def _tell_of_few_events(
    events: EventMatrix, tally: Tally, min_duration: int, *, relative: bool
) -> None:
    lasting = f" that lasts {min_duration:,} steps" if min_duration > 1 else ""
    if not events.offsets[-1]:
        spans = "; ".join(f"{name} {survey.span}" for name, survey in tally.surveys.items())
        warn(f'There is no event for "{events.name}"{lasting}. In the data, {spans}.')
    elif relative:
        counts = events.coverage().query("observed > 0")["events"]
        if 10 * (idle := int((counts == 0).sum())) > len(counts):
            warn(
                f'{idle:,} of {counted(len(counts), "site")} have no event for "{events.name}"'
                f"{lasting}. Where many values are equal, as on dry days, a percentile may be the "
                "lowest or highest of them: then use <= or >=, `among=`, or a longer `step=`."
            )


def _tell_of_few_samples(events: EventMatrix, time_grid: TimeGrid) -> None:
    if 0 < events.coverage()["observed"].max() < 0.05 * events.shape[1]:
        warn(
            f"No site is observed at even 5% of the steps of {time_grid}. If these are occasional "
            'samples, gather them, for example with `step="MS"` and `how="mean"`.'
        )
