"""This module simulates a network of rain gauges."""

import numpy as np
import pandas as pd
import xarray as xr

from stes.model import checks
from stes.model.space import Space
from stes.runtime import Floats

_CENTRES = np.array([[-0.1, 47.3], [2.9, 48.6], [4.6, 46.3], [1.5, 45.0]])
_REGIONS = np.array(["west", "north", "east", "south"])
_STORMS_A_YEAR = 28
_SAMPLES_A_DAY = 4
"""A storm's position is sampled this many times a day."""


def gauge_network(*, sites: int = 48, years: int = 10, seed: int = 0) -> xr.Dataset:
    """Simulate daily rainfall at gauges that form four planted clusters.

    The gauges stand in four regions of France. Each region has its own wet season and storms, which
    drift east for one to three days. A few storms cross all regions, every gauge has showers of its
    own, and about one in four has an outage. The first gauge records most of its rain a day early.

    Parameters
    ----------
    sites
        The number of gauges.
    years
        The length of the record in years. It ends on 31 December 2020.
    seed
        The seed of the random number generator.

    Returns
    -------
    Dataset
        The variable `rain` in millimetres, by site and time, in the form that `stes.read_series`
        returns. The coordinate `region` holds each gauge's true cluster.

    Examples
    --------
    >>> rain = gauge_network(sites=8, years=1)
    >>> dict(rain.sizes), rain["region"].values[:5].tolist()
    ({'site': 8, 'time': 366}, ['west', 'north', 'east', 'south', 'west'])
    """
    sites, years = checks.whole("sites", sites), checks.whole("years", years)
    random = np.random.default_rng(checks.seed_of(seed))
    days = pd.date_range(f"{2021 - years}-01-01", "2020-12-31")
    regions = np.arange(sites) % len(_CENTRES)
    angles, radii = random.uniform(0, 2 * np.pi, sites), np.sqrt(random.uniform(0.02, 1, sites))
    lon = (_CENTRES[regions, 0] + 1.05 * radii * np.cos(angles)).round(3)
    lat = (_CENTRES[regions, 1] + 0.85 * radii * np.sin(angles)).round(3)

    shape = sites, len(days)
    rain = random.exponential(4.5, shape) * (random.random(shape) < 0.2)
    for number, centre in enumerate(_CENTRES):
        season = 1.4 + np.cos(2 * np.pi * (days.day_of_year.to_numpy() / 365 - number / 4))
        for day in random.choice(len(days), _STORMS_A_YEAR * years, p=season / season.sum()):
            _add_storm(rain[:, day:], lon, lat, centre, random.uniform(50, 110), random)
    for day in random.choice(len(days), 3 * years):
        _add_storm(rain[:, day:], lon, lat, _CENTRES.mean(axis=0), 300, random)
    early = rain[0] * (random.random(len(days)) < 0.7)
    rain[0] = rain[0] - early + np.roll(early, -1)
    for site in np.flatnonzero(random.random(sites) < 0.25):
        first = random.integers(len(days))
        rain[site, first : first + random.integers(10, len(days) // 8)] = np.nan

    ids = [f"G{number:0{len(str(sites))}}" for number in range(1, sites + 1)]
    about = {"lon": lon, "lat": lat, "region": _REGIONS[regions]}
    return xr.Dataset(
        {"rain": (("site", "time"), rain.round(1), {"units": "mm"})},
        {"site": ids, "time": days, **{name: ("site", values) for name, values in about.items()}},
    )


def _add_storm(
    rain: Floats,
    lon: Floats,
    lat: Floats,
    centre: Floats,
    radius_km: float,
    random: np.random.Generator,
) -> None:
    """Add a storm that begins on the first day of `rain`, and passes near `centre`."""
    days = min(int(random.choice([1, 2, 3], p=[0.7, 0.25, 0.05])), rain.shape[1])
    heading = np.array([1.6, random.normal(0, 0.5)])
    track = centre + random.normal(0, 0.4, 2)
    track = track + np.linspace(-0.5, 0.5, days * _SAMPLES_A_DAY)[:, None] * heading
    away = Space(lonlat=True).between(lon[:, None], lat[:, None], track[:, 0], track[:, 1])
    strength = random.gamma(4, 11) * np.exp(-0.5 * (away / radius_km) ** 2)
    daily = strength.reshape(len(lon), days, _SAMPLES_A_DAY).mean(axis=2)
    rain[:, :days] += daily * random.lognormal(0, 0.25, daily.shape)
