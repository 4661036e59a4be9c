"""Scenarios for a stream's alert that a site disagrees with its neighbours."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import stes
from calibration.harness import null, planted

METHOD = "watch, disagreement"
DAYS, SITES, FAULT_DAY = 3650, 32, 2200
FAULTY = 5


def rain(seed):
    """Ten years of gauges in four regions, with wet seasons of their own and outages."""
    series = stes.datasets.gauge_network(sites=SITES, seed=seed)["rain"]
    return pd.DataFrame(series.to_numpy().T[:DAYS]), ">= 1"


def heavy_rain(seed):
    return rain(seed)[0], ">= 10"


def field(seed, *, memory, trend=0.0):
    """A field that is correlated in space and time, with a season whose phase varies by site.

    In summer the weather is local, so neighbours agree far less than in winter.
    """
    rng = np.random.default_rng(seed)
    places, days = rng.random((SITES, 2)), np.arange(DAYS)[:, None]
    nearness = np.exp(-np.linalg.norm(places[:, None] - places, axis=2) / 3)
    shared = rng.normal(size=(DAYS, SITES)) @ np.linalg.cholesky(nearness).T
    local = 0.03 + 0.2 * (1 - np.cos(2 * np.pi * days / 365)) / 2
    noise = np.sqrt(1 - local) * shared + np.sqrt(local) * rng.normal(size=(DAYS, SITES))
    values = lfilter([np.sqrt(1 - memory**2)], [1, -memory], noise, axis=0)
    values += 0.6 * np.sin(2 * np.pi * (days / 365 + 0.3 * places[:, 0] + rng.random()))
    values += trend * days / DAYS
    return pd.DataFrame(np.where(rng.random(values.shape) < 0.03, np.nan, values)), ">= 1"


def noise(seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(DAYS, SITES))), ">= 1"


def disagreements(frame, when):
    stream = stes.SimilarityStream(when, window=1, level="none").monitor("disagreement")
    return stream.update(frame).take_alerts()


def has_alert(simulate, seed):
    return len(disagreements(*simulate(seed))) > 0


def is_found(simulate, fault, days, seed):
    """Tell whether a fault is reported within `days`, and no other site ever."""
    frame, when = simulate(seed)
    frame.loc[FAULT_DAY:, FAULTY] = fault(frame[FAULTY]).loc[FAULT_DAY:]
    # An outage of the faulty site is for the alert of silence.
    observed = frame[FAULTY].loc[FAULT_DAY:].dropna().index[:days]
    alerts = disagreements(frame, when)
    in_time = alerts["time"].between(FAULT_DAY, observed[-1])
    return bool((alerts["case"] == FAULTY).all() and in_time.any())


def stuck_at(value):
    return lambda own: own * 0 + value


def sinking(own):
    return own - 3 * (own.index - FAULT_DAY) / 365


weather, rivers = partial(field, memory=0.5), partial(field, memory=0.95)

SCENARIOS = [
    *(
        null(METHOD, f"ten years of {data}", partial(has_alert, simulate), quick_runs=2)
        for data, simulate in {
            "rain with regional seasons and outages": rain,
            "heavy rain": heavy_rain,
            "weather that is local in summer": weather,
            "the same with a trend": partial(field, memory=0.5, trend=1.0),
            "rivers with long floods": rivers,
            "independent noise": noise,
        }.items()
    ),
    *(
        planted(METHOD, data, partial(is_found, *fault), quick_runs=2 if "stuck" in data else 0)
        for data, fault in {
            "a rain gauge stuck at 0, within a year": (rain, stuck_at(0), 365),
            "a rain gauge stuck at 5 mm, within a year": (rain, stuck_at(5), 365),
            "weather booked a day late, within two years": (weather, pd.Series.shift, 730),
            "a drift of 3 standard deviations a year, within two years": (weather, sinking, 730),
        }.items()
    ),
]
