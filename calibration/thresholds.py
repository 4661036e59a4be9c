"""Percentile thresholds on a stationary climate, in which spells must not rise after a baseline."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import stes
from calibration.harness import null

DAYS = pd.date_range("1961", "2020-12-31")


def rise_after_baseline(seed, rule="> p90", sites=200, in_base="exclude"):
    """The relative excess of spells in 1991 to 2020 over those in the baseline, 1961 to 1990."""
    noise = np.random.default_rng(seed).standard_normal((sites, len(DAYS)), np.float32)
    weather = lfilter([1], [1, -0.75], noise) - 8 * np.cos(DAYS.day_of_year.to_numpy() / 58.1)
    series = pd.DataFrame(weather.T, DAYS, dtype=np.float32)
    options = {"baseline": (1961, 1990), "day_window": 5, "min_duration": 6, "level": "none"}
    onsets = stes.detect(series, rule, in_base=in_base, **options).onsets()
    inside, after = (onsets.sel(time=years).offsets[-1] for years in ((1961, 1990), (1991, 2020)))
    return after / inside - 1


def _changes(seed, rule):
    return abs(rise_after_baseline(seed, rule)) > 0.05


SCENARIOS = [
    null(
        "percentile thresholds",
        "a stationary climate at 200 sites; a finding is a change of over 5% in warm spells",
        partial(_changes, rule="> p90"),
        quick_runs=1,
    ),
]
