"""Random events for tests, as matrices and as the lists that the naive references take."""

from dataclasses import replace

import numpy as np
import pandas as pd
from naive.sites.similarity import MISSING, NO
from scipy.signal import lfilter

from stes import EventMatrix


def random_events(seed, sites, steps, *, density=0.3, missing=0.1, levels=(-2.5, -1, 0, 0.5, 3)):
    rng = np.random.default_rng(seed)
    gaps = rng.random((sites, steps)) < missing
    met = (rng.random((sites, steps)) < density) & ~gaps
    values = rng.choice(np.array(levels, float), met.sum())
    return replace(EventMatrix.from_array(met, missing=gaps), levels=values)


def as_lists(events):
    cells = events.to_array().astype(object)
    cells[~events.is_event()] = NO
    cells[events.is_missing()] = MISSING
    return cells.tolist()


def dated(events, start="2000-01-01", freq="D"):
    edges = pd.date_range(start, periods=events.shape[1] + 1, freq=freq, name="time")
    return replace(events, edges=edges)


def weather(seed, sites, steps, *, year=365.2425, share=0.1):
    """Simulate events at independent sites that share a strong season and have lasting spells."""
    noise = np.random.default_rng(seed).standard_normal((sites, steps))
    values = lfilter([0.7], [1, -0.7], noise) + np.sin(2 * np.pi * np.arange(steps) / year)
    return values > np.quantile(values, 1 - share)
