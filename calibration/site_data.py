"""Simulated events at sites: a hidden series at each, and an event wherever that is high."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter

import stes


def season(days, east):
    return np.sin(2 * np.pi * days / 365.2425)


def regional_season(days, east):
    return 1.5 * season(days - 120 * east, east)


def sharp_season(days, east):
    return 2.5 * (abs(days % 365.2425 - 200) < 15)


def trend(days, east):
    return season(days, east) + days / (30 * 365)


def regional_trend(days, east):
    return (4 * east - 2) * (days / days[-1] - 0.5)


def weekdays(days, east):
    return season(days, east) / 2 + 0.8 * (days % 7 < 2)


def holidays(days, east):
    dates = pd.Timestamp("1991-01-01") + pd.to_timedelta(days, "D")
    return 3 * np.isin(dates.month * 100 + dates.day, [101, 704, 1105, 1225])


def rush_hours(days, east):
    return 1.5 * (abs(days % 1 - 0.35) < 0.07) * (days % 7 < 5) + np.sin(2 * np.pi * days) / 2


def both(one, other):
    return lambda days, east: one(days, east) + other(days, east)


def staggered(rng, sites, time):
    """Records that begin and end at different times, with outages of a month."""
    share = np.linspace(0, 1, len(time))
    outside = (share < rng.uniform(0, 0.45, (sites, 1))) | (share > rng.uniform(0.6, 1, (sites, 1)))
    return outside | (rng.random((sites, len(time) // 30 + 1)) < 0.1).repeat(30, 1)[:, : len(time)]


def shared_outages(rng, sites, time):
    """Days, and stretches of 50 days, that are missing at every site."""
    long = (rng.random(len(time) // 50 + 1) < 0.15).repeat(50)[: len(time)]
    return np.tile(long | (rng.random(len(time)) < 0.1), (sites, 1))


def winters(rng, sites, time):
    return np.tile(~np.isin(time.month, [12, 1, 2]), (sites, 1))


@dataclass(frozen=True)
class Climate:
    """Sites on a line from west to east, whose events share only a signal that is no relation."""

    name: str
    years: float
    signal: Callable = season
    """The mean of the hidden series, from the day and from each site's position between 0 and 1."""
    persistence: float = 0.6
    """The lag-one autocorrelation of the hidden series, whose standard deviation is 1."""
    gaps: Callable | None = None
    step: str = "D"
    calendar: str | None = "standard"
    """None numbers the steps instead."""

    def noise(self, seed, sites):
        """Return independent hidden series, without the signal."""
        steps = round(self.years * {"D": 365.25, "h": 8766, "MS": 12}[self.step])
        shocks = np.random.default_rng([seed, 1]).standard_normal((sites, steps + 200))
        gain = np.sqrt(1 - self.persistence**2)
        return lfilter([gain], [1, -self.persistence], shocks)[:, 200:]

    def events(self, seed, sites=10, *, noise=None, share=0.1):
        """Return the events: the highest `share` of the signal plus the noise, at each site."""
        noise = self.noise(seed, sites) if noise is None else noise
        sites, steps = noise.shape
        edges = xr.date_range(
            "1991-01-01", periods=steps + 1, freq=self.step, calendar=self.calendar or "standard"
        )
        days = np.arange(steps) * {"D": 1, "h": 1 / 24, "MS": 365.2425 / 12}[self.step]
        days = days * 365.2425 / 360 if self.calendar == "360_day" else days
        east = np.linspace(0, 1, sites)
        values = noise + self.signal(days, east[:, None])
        missing = self.gaps and self.gaps(np.random.default_rng([seed, 2]), sites, edges[:-1])
        high = values > np.quantile(values, 1 - share, axis=1, keepdims=True)
        events = stes.EventMatrix.from_array(high, missing=missing)
        events = replace(events, site_table=events.site_table.assign(x=100 * east, y=0.0))
        return replace(events, edges=edges.rename("time")) if self.calendar else events


FIVE_YEARS = Climate("a shared season, 5 years", 5)
TREND = Climate("a shared trend of one standard deviation in 30 years", 30, trend)
WEEKDAYS = Climate("a weekday effect, 10 years", 10, weekdays)
SHARP = Climate("a sharp season of 30 days, 20 years", 20, sharp_season)
PERSISTENT = Climate("a lag-one autocorrelation of 0.98, 20 years", 20, persistence=0.98)
REGIONAL = Climate("a season that peaks four months later in the east", 10, regional_season)
REGIONAL_TREND = Climate("a trend that rises in the east and falls in the west", 20, regional_trend)
STAGGERED = Climate(
    "records that begin and end in different years, with gaps", 20, trend, gaps=staggered
)
OUTAGES = Climate("outages shared by all sites", 10, gaps=shared_outages)
WINTERS = Climate("winters only, 20 years", 20, trend, gaps=winters)

CLIMATES = [
    FIVE_YEARS,
    TREND,
    WEEKDAYS,
    SHARP,
    PERSISTENT,
    Climate("a lag-one autocorrelation of 0.98, 8 years", 8, persistence=0.98),
    REGIONAL,
    REGIONAL_TREND,
    STAGGERED,
    OUTAGES,
    WINTERS,
    Climate("four holidays at fixed dates, 12 years", 12, holidays, 0.3),
    Climate("a weekday effect and four holidays, 12 years", 12, both(weekdays, holidays), 0.3),
    Climate("a weekday effect and a sharp season, 20 years", 20, both(weekdays, sharp_season)),
    Climate("a sharp season, with numbers for time", 10, sharp_season, calendar=None),
    Climate("a sharp season, in a 360-day calendar", 10, sharp_season, calendar="360_day"),
    Climate("a shared season, in one year", 1),
    Climate("hourly steps with weekday rush hours, 4 months", 1 / 3, rush_hours, 0.8, step="h"),
    Climate("monthly steps with a season and a trend, 60 years", 60, trend, 0.5, step="MS"),
    Climate("a season and a weekday effect, with numbers for time", 10, weekdays, calendar=None),
]
