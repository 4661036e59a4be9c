"""Whether `change` finds nothing in stationary records, and finds planted changes."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import stes
from calibration.harness import null, planted
from calibration.site_fields import YEAR, as_rain, field, season, series, with_gaps

SITES, YEARS = 20, 30


def stationary(rng, *, persistence=0.4, reach=0.5):
    values = field(rng, rng.random((SITES, 2)), YEARS, reach=reach, persistence=persistence)
    return values + 0.5 * season(values)


def wet_and_dry_years(rng, memory=0.0):
    values = stationary(rng)
    anomalies = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(0, 0.25, YEARS + 20))
    return values + anomalies[19 + (np.arange(values.shape[1]) / YEAR).astype(int)]


def uneven(rng):
    return with_gaps(rng, stationary(rng) + np.resize([0.5, 0, -0.5], (SITES, 1)))


def changes(values, when=">= 10", season=None, **options):
    return stes.change(stes.detect(series(as_rain(values)), when, season=season), **options)


def has_finding(table):
    overall = pd.DataFrame(table.attrs["overall"]).loc["q"]
    return (table.filter(regex="q$") <= 0.05).any(axis=None) or (overall <= 0.05).any()


def is_fooled(simulate, seed, **options):
    return has_finding(changes(simulate(np.random.default_rng(seed)), **options))


def two_sources_differ(seed):
    rng = np.random.default_rng(seed)
    places = rng.random((SITES, 2))
    sources = (series(as_rain(field(rng, places, years))) for years in (20, 15))
    return has_finding(stes.change(*(stes.detect(each, ">= 10") for each in sources)))


def more_events_found(seed):
    values = stationary(np.random.default_rng(seed))
    values[:5, values.shape[1] // 2 :] += 0.3
    table = changes(values)
    return ((table["q"] <= 0.05) & (table["ratio"] > 1))[:5].sum() >= 4


def trend_found(seed):
    values = stationary(np.random.default_rng(seed))
    found = changes(values + np.linspace(0, 0.3, values.shape[1])).attrs["overall"]["trend"]
    return found["q"] <= 0.05 and found["slope"] > 0


def steep_rise_found(seed):
    values = stationary(np.random.default_rng(seed))[:1]
    table = changes(values + np.linspace(-1.5, 0.5, values.shape[1]))
    return table.loc[0, "q"] <= 0.05


def wider_storms_found(seed):
    rng = np.random.default_rng(seed)
    places = rng.random((SITES, 2))
    values = np.hstack([field(rng, places, YEARS // 2, reach=reach) for reach in (0.5, 0.8)])
    return changes(values).attrs["overall"]["similarity"]["q"] <= 0.05


NULLS = {
    "a correlated field with a season": partial(is_fooled, stationary),
    "a lag-one autocorrelation of 0.95": partial(is_fooled, partial(stationary, persistence=0.95)),
    "wet and dry years shared by all sites": partial(is_fooled, wet_and_dry_years),
    "wet and dry years that persist (0.3)": partial(
        is_fooled, partial(wet_and_dry_years, memory=0.3)
    ),
    "wetter sites that open late, and gaps": partial(is_fooled, uneven),
    "rare events, in 5 years against 25": partial(is_fooled, stationary, when=">= 35", split=1995),
    "winters only": partial(is_fooled, stationary, season="DJF"),
    "two sources of one climate": two_sources_differ,
}
SCENARIOS = [
    *(null("change", data, run, quick_runs=1) for data, run in NULLS.items()),
    planted(
        "change", "half as many events again at 5 of 20 sites", more_events_found, quick_runs=2
    ),
    planted("change", "a trend of 0.3 standard deviations in 30 years", trend_found, quick_runs=2),
    planted("change", "a steep, steady rise at one site", steep_rise_found, quick_runs=2),
    planted("change", "storms that reach 60% farther", wider_storms_found, quick_runs=2),
]
