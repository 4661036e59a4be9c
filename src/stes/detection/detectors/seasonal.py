"""Anomaly detection by a robust z-score of the departure from each site's seasonal cycle."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stes.detection.detectors.learned import Detector, numeric_variables
from stes.detection.evaluation import Evaluator, Outcome
from stes.detection.language.binding import Binder
from stes.detection.series.readings import Block
from stes.detection.series.source import Source
from stes.detection.thresholds.percentiles import percentile
from stes.model import checks
from stes.model.matrix import bits
from stes.model.time import DAY, Axis, as_number, days_of_year, wall_ticks
from stes.runtime import Array, Bools, Floats, InputError, Ints, warn

SIDES = ("both", "high", "low")

_SEASONS = 24
_MIN_VALUES = 10
"""The fewest values for a season's median. With fewer, it is interpolated from its neighbours."""
_SD_PER_MEDIAN_DEVIATION = 1.4826
_SD_PER_MEAN_DEVIATION = 1.2533
_SD_PER_DECILE = 1.2816
_CLEAR_SKEW = 7
"""The least significant skewness times √n: about three standard errors for n normal values."""


@dataclass(frozen=True, kw_only=True)
class Anomalies(Detector):
    """A detector, for `detect`, of values far from what is usual for the site and season.

    The score is the residual from the site's cycle over the residuals' robust spread at that time
    of year: Iglewicz and Hoaglin's modified z-score. The cycle joins the medians of 24 parts of the
    year; steps shorter than a day have a daily cycle too. Numeric time has no cycle. Where a site's
    residuals are clearly skewed, as a river's are, their long side is scored on a log scale.

    Parameters
    ----------
    min_score
        The least score of an event, in robust standard deviations.
    side
        Which anomalies are events: "high", "low" or "both".
    variable
        The name of the variable to read, if the series has several.

    References
    ----------
    Iglewicz and Hoaglin (1993), "How to Detect and Handle Outliers", for the modified z-score.

    Examples
    --------
    A summer's day in winter is an event, although every summer is as warm.

    >>> import pandas as pd
    >>> from stes import detect
    >>> days = pd.date_range("2020", "2023-12-31")
    >>> noise = np.random.default_rng(0).uniform(-2, 2, len(days))
    >>> warmth = pd.Series(10 - 12 * np.cos(days.day_of_year / 58.1) + noise, days)
    >>> warmth["2022-01-15"] = 20
    >>> detect(warmth, Anomalies()).to_table()[["start", "peak"]]
           start  peak
    0 2022-01-15  20.0
    """

    min_score: float = 3.5
    side: str = "both"
    variable: str | None = None

    name = "anomaly"

    def judge(self, binder: Binder, source: Source, axis: Axis) -> Evaluator:
        """Validate the options and find each step's season in one series. `detect` calls this.

        Parameters
        ----------
        binder
            The resolver of variable names for the series.
        source
            The series of observations.
        axis
            The regular time steps on which events are detected.

        Returns
        -------
        Evaluator
            The object that decides which cells of the series are events.
        """
        least = as_number(self.min_score)
        if least is None or not least > 0:
            raise InputError(f"`min_score=` must be a number above 0, not {self.min_score!r}.")
        return _ScoreEvaluator(
            numeric_variables(binder, self.variable),
            least,
            checks.choice("side", self.side, SIDES),
            *_phases(axis),
        )


@dataclass(frozen=True)
class _ScoreEvaluator:
    """The evaluator that compares each value's seasonal modified z-score with `min_score`."""

    variables: tuple[str, ...]
    min_score: float
    side: str
    season: Floats
    """Each step's time of year, as a fraction from 0 to 1."""
    hour: Ints
    needs: Literal["rows"] = "rows"

    def outcome(self, block: Block, sites: Ints) -> Outcome:
        scores = self._scores(block[self.variables[0]].value.astype(np.float64))
        scores = {"both": np.abs, "high": np.positive, "low": np.negative}[self.side](scores)
        return Outcome(bits.pack(scores >= self.min_score), bits.pack(scores < self.min_score))

    def _scores(self, values: Floats) -> Floats:
        residuals = values - self._seasonal_cycle(values)
        if self.hour.any():
            for hour in np.unique(self.hour):
                steps = self.hour == hour
                part = residuals.compress(steps, axis=1)
                residuals[:, steps] = part - self._seasonal_cycle(part, steps)
        deviations = np.abs(residuals)
        spread = self._seasonal_cycle(deviations) * _SD_PER_MEDIAN_DEVIATION
        # Where a quarter of the values are the same, as on dry days, only the others show a spread.
        usual = deviations <= 1e-9 * np.abs(values)
        observed = ~np.isnan(values)
        flat = 4 * usual.sum(axis=1) >= observed.sum(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            others = observed & ~usual
            mean = deviations.sum(axis=1, where=others) / others.sum(axis=1)
            fallback = mean[:, None] * _SD_PER_MEAN_DEVIATION
            np.copyto(spread, fallback, where=flat[:, None] | (spread == 0))
            scores = np.where(usual, 0, residuals / spread)
            _unskew(scores, ~flat)
        return scores

    def _seasonal_cycle(self, values: Floats, steps: Array | slice = slice(None)) -> Floats:
        """Return each site's seasonal cycle, interpolated linearly between seasonal medians."""
        season = self.season[steps]
        parts = (season * _SEASONS).astype(np.intp)
        used = np.unique(parts)
        centres = np.array([np.median(season[parts == part]) for part in used])
        medians = np.column_stack(
            [_median(values.compress(parts == part, axis=1)) for part in used]
        )
        days, day_of_step = np.unique(season, return_inverse=True)
        line = np.empty((len(values), len(days)))
        for row, knots in enumerate(medians):
            known = ~np.isnan(knots)
            if known.any():
                line[row] = np.interp(days, centres[known], knots[known], period=1)
            else:
                line[row] = _median(values[row : row + 1])
        return line.take(day_of_step, axis=1)


def _unskew(scores: Floats, rows: Bools) -> None:
    """Shrink, in place, the long tail of the scores in each of `rows` that is clearly skewed.

    The transform inverts Tukey's g distribution (a shifted lognormal), fitted to the outer deciles.
    """
    high, low = percentile(scores, 90), -percentile(scores, 10)
    skews, longs = np.log(high / low), np.maximum(high, low)
    clear = np.abs(skews) * np.sqrt((~np.isnan(scores)).sum(axis=1)) > _CLEAR_SKEW
    skewed = rows & clear & np.isfinite(skews)
    part, skew, long = scores[skewed], skews[skewed, None], longs[skewed, None]
    drawn_in = np.log1p(np.abs(part) / long * np.expm1(np.abs(skew))) * _SD_PER_DECILE / skew
    scores[skewed] = np.where(part * skew > 0, drawn_in, part)


def _median(values: Floats) -> Floats:
    enough = np.count_nonzero(~np.isnan(values), axis=1) >= _MIN_VALUES
    return np.where(enough, percentile(values, 50), np.nan)


def _phases(axis: Axis) -> tuple[Floats, Ints]:
    """Return each step's time of year (0 to 1), and its hour of the day if steps are sub-daily."""
    time_grid, time = axis.time_grid, axis.edges[:-1]
    none = np.zeros(len(time), np.int64)
    if time_grid.clock.numeric:
        return none.astype(np.float64), none
    wall = wall_ticks(time_grid.clock, time)
    days, year = days_of_year(time)
    if wall[-1] - wall[0] < 1.9 * year * DAY:
        warn("The record is shorter than two years, so a long anomaly may pass for the season.")
    daily = not time_grid.months and time_grid.size < DAY
    return (days + 0.5) / year, (wall % DAY * 24 // DAY).astype(np.int64) if daily else none
