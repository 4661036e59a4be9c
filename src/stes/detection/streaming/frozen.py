"""The settings of a stream's event rule, with percentile thresholds fixed from a baseline."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from stes.detection.evaluation import (
    Outcome,
    RuleEvaluator,
    bound_rules,
    calendar_block,
    check_percentile_options,
    evaluate,
)
from stes.detection.language.binding import BOOLEANS, Binder, find_variable, named
from stes.detection.language.rule import (
    Quantity,
    Variable,
    comparisons,
    label_in,
    operands,
    parse,
    percentiles,
)
from stes.detection.levels import Leveller
from stes.detection.pipeline import check_length
from stes.detection.series.cadence import check_step_options
from stes.detection.series.diagnostics import summarised
from stes.detection.series.readings import Block
from stes.detection.series.resampling import How, how_for, resampler_for
from stes.detection.series.source import Source
from stes.detection.series.timeline import Timeline
from stes.detection.thresholds.baseline import Baseline
from stes.detection.thresholds.review import review
from stes.model.time import as_number, days_of_year
from stes.runtime import Floats, InputError, listing, warn


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The detection options of a stream, as plain values that can be saved in a checkpoint."""

    when: str
    name: str
    min_duration: str
    join_gap: str
    bins: list[float] | None
    level: str
    step: str | None
    how: How
    day_start: str | None
    min_coverage: float
    day_window: str | None
    among: str | None
    max_delay: str

    def __post_init__(self) -> None:
        check_step_options(self.step, self.how, self.day_start, self.min_coverage)
        check_length("min_duration", self.min_duration, least=1)
        check_length("join_gap", self.join_gap, least=0)
        if not isinstance(self.when, str) or self.leveller.level == "share" or callable(self.level):
            raise InputError(
                "A stream takes a rule with fixed thresholds or frozen percentiles, and the "
                "`level=` value, log, log1p, label or none. Anything else could change with later "
                "data."
            )
        for text in filter(None, (self.when, self.among)):
            rule = parse(text)
            if any(operand.transforms for operand in operands(rule)):
                raise InputError(
                    f'A stream keeps no past values, which the functions in "{text}" need. '
                    "Aggregate with `step=` and `how=`, or detect on the whole record."
                )
            if any(isinstance(leaf.other, Quantity) for leaf in comparisons(rule)):
                raise InputError(
                    f'The rows of a stream state no units, so "{text}" cannot be converted. Give '
                    "a bare number in the data's own units."
                )

    @cached_property
    def leveller(self) -> Leveller:
        """The conversion of observed values to event levels that `level` and `bins` specify."""
        return Leveller.of(self.level, self.bins)

    def columns(self, names: tuple[str, ...]) -> dict[str, list[str] | None]:
        """Map each variable that the rule reads to the labels it is compared with, or to None."""
        labels: dict[str, list[str]] = {}
        binder, subject = Binder(names, labels.get), None
        for leaf in comparisons(parse(self.when)):
            name, text = leaf.variable.name, label_in(leaf)
            if binder.is_term(leaf.variable):
                continue
            subject = name or subject
            is_word = isinstance(leaf.other, Variable) and named(names, text) is None
            is_word = is_word and text.lower() not in BOOLEANS
            if is_word or (isinstance(leaf.other, str) and as_number(text) is None):
                known = labels.setdefault(find_variable(names, subject), [])
                known += [] if text in known else [text]
        rule, _ = bound_rules(binder, self.when, None)
        read = (str(operand) for operand in operands(rule) if operand.kind == "series")
        return {name: labels.get(name) for name in read}


@dataclass(frozen=True)
class Thresholds:
    """A stream's fixed percentile thresholds, computed for each site from baseline data."""

    sites: pd.Index = field(default_factory=lambda: pd.Index([]))
    tables: dict[tuple[str, float], Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, baseline: Any) -> "Thresholds":
        """Compute the percentiles that the rule mentions from the series `baseline`."""
        if not check_percentile_options(
            settings.when, baseline, settings.day_window, settings.among
        ):
            return cls()
        if baseline is None or isinstance(baseline, tuple | slice):
            raise InputError(
                "Percentiles would change with every row, so a stream needs them frozen: give "
                "earlier observations of the same sites as `baseline=`."
            )
        source = Source.of(baseline)
        resampler = resampler_for(source, settings.step, settings.day_start, settings.min_coverage)
        base = Baseline.of(Timeline(resampler.axis), day_window=settings.day_window)
        binder = Binder(source.names, lambda name: source.field(name).labels)
        evaluator = RuleEvaluator(*bound_rules(binder, settings.when, settings.among), base)
        sites = source.site_table.index
        rows, block = (
            np.arange(len(sites)),
            calendar_block(evaluator.operands, resampler.axis.edges[:-1]),
        )
        for name in evaluator.variables:
            variable = source.field(name)
            readings, summary = summarised(variable.read(source.whole))
            summary.report(name, source.dataset)
            how = how_for(settings.how, name, variable.labels)
            block[name], _ = resampler.resample(readings, rows, slice(0, len(source.times)), how)
        tables = {}
        for leaf, fit in evaluator.outcome(block, rows).fits.items():
            aside = review(leaf, fit, base, sites)[:, None]
            key = str(leaf.variable), percentiles(leaf)[leaf]
            tables[key] = np.where(aside, np.nan, fit.threshold)
        return cls(sites, tables)


def evaluated(
    settings: Settings,
    thresholds: Thresholds,
    block: Block,
    labels: dict[str, list[str] | None],
    sites: pd.Index,
    time: pd.Index,
) -> Outcome:
    """Evaluate a stream's rule on a block of observations, whose steps start at `time`."""
    binder = Binder(list(labels), labels.get)
    rows = thresholds.sites.get_indexer(sites)
    if thresholds.tables and (rows < 0).any():
        warn(f"The baseline lacks {listing(sites[rows < 0])}, whose percentiles are unknown.")
    tables = {
        (find_variable(list(labels), None if len(labels) == 1 else name), rank): np.pad(
            table, ((0, 1), (0, 0)), constant_values=np.nan
        )[rows]
        for (name, rank), table in thresholds.tables.items()
    }
    days = np.zeros(len(time), np.int64) if settings.day_window is None else days_of_year(time)[0]
    rule = binder.bind(parse(settings.when))
    limits = {
        leaf: tables[str(leaf.variable), rank].take(days, axis=1)
        for leaf, rank in percentiles(rule).items()
    }
    return evaluate(rule, block | calendar_block(operands(rule), time), limits)
