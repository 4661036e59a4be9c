"""Simulated daily values at sites, for scenarios of clusters, selection, faults and change."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy.signal import lfilter
from scipy.spatial.distance import cdist

YEAR = 365.2425


def weather(rng, sites, years, *, persistence=0.4):
    """Draw independent standard normal series, site by day, with a lag-one autocorrelation."""
    noise = rng.standard_normal((sites, round(years * YEAR)), np.float32)
    return lfilter([np.sqrt(1 - persistence**2)], [1, -persistence], noise)


def field(rng, places, years, *, reach=0.5, persistence=0.4):
    """Draw standard normal series whose correlation falls exponentially with distance."""
    mixing = np.linalg.cholesky(np.exp(-cdist(places, places) / reach) + 1e-9 * np.eye(len(places)))
    return mixing @ weather(rng, len(places), years, persistence=persistence)


def season(values, phase=0.0):
    """Return a yearly cycle of amplitude 1 for these values. `phase` is in years, for each site."""
    days = np.arange(values.shape[1])
    return np.cos(2 * np.pi * (days / YEAR - np.reshape(phase, (-1, 1))))


def with_gaps(rng, values):
    """Let a third of the sites open late, and give another third an outage."""
    values, steps = values.copy(), values.shape[1]
    for site in range(0, len(values) - 1, 3):
        values[site, : rng.integers(steps // 2)] = np.nan
        first = rng.integers(steps)
        values[site + 1, first : first + rng.integers(steps // 5)] = np.nan
    return values


def as_rain(values):
    """Turn standard normal values into millimetres: two days in three are dry."""
    return (9 * np.maximum(values - 0.4, 0) ** 1.5).round(1)


def series(values, places=None):
    """Label values, site by day, as a series that begins in 1990."""
    coordinates = {"time": pd.date_range("1990-01-01", periods=values.shape[1])}
    if places is not None:
        coordinates |= {"x": ("site", places[:, 0]), "y": ("site", places[:, 1])}
    coordinates["site"] = np.arange(len(values))
    return xr.DataArray(values, coordinates, ("site", "time"), name="value")
