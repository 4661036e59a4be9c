"""Simulated inputs that several topics share. Each keeps its density as it grows."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import ndimage

import stes

SEED = 9
STEPS = 14_610
NEAR = {"distance": 0.6, "within": 1.5}
"""Gives each of `incidents` about one link."""
SOLAR = {"buffer": 25, "tail_validity": "4h"}


def random_cells(sites, density, seed=0):
    return np.random.default_rng(seed).random((sites, STEPS), np.float32) < density


def rain(sites, steps, seed=SEED):
    """Tenths of a millimetre, of which 5% reach 10, with a column for each site."""
    amounts = np.random.default_rng(seed).exponential(10 / np.log(20), (steps, sites)).round(1)
    days = pd.date_range("1981", periods=steps, name="time")
    return pd.DataFrame(amounts, days).rename_axis(columns="site")


def gauge_rain(sites, years=6):
    """Daily rain with seasons, regions and outages."""
    return stes.datasets.gauge_network(sites=sites, years=years, seed=SEED)


def gauge_events(sites, years=6, **options):
    return stes.detect(gauge_rain(sites, years), ">= 12", **options)


def incidents(count):
    """Points of five unequally common types, which come in bursts at 40 hot spots."""
    random = np.random.default_rng(SEED)
    bursts = count // 5
    burst = random.integers(bursts, size=count)
    spots = random.uniform(0, 30, (40, 2))[random.integers(40, size=bursts)]
    x, y = (spots[burst] + random.normal(0, 0.3, (count, 2))).T
    start = random.uniform(0, bursts, bursts)[burst] + random.exponential(1.5, count)
    types = random.choice(list("ABCDE"), count, p=[0.35, 0.25, 0.2, 0.12, 0.08])
    return pd.DataFrame({"type": types, "start": start, "x": x, "y": y})


def reports(count):
    """`incidents` as a file would hold them: with dates, names, longitudes and latitudes."""
    table = incidents(count)
    columns = {
        "type": "offence " + table["type"],
        "start": pd.Timestamp("2001") + pd.to_timedelta((3600 * table["start"]).round(), "s"),
        "lon": (table["x"] / 100 - 77).round(5),
        "lat": (table["y"] / 100 + 39).round(5),
    }
    return pd.DataFrame(columns)


def two_places(table):
    """Each row as an instance that has a second, less likely place."""
    shift = np.random.default_rng(SEED).normal(0, 0.5, len(table))
    here, there = table.assign(probability=0.7), table.assign(probability=0.3, x=table.x + shift)
    return pd.concat([here, there]).sort_index(kind="stable").reset_index(names="id")


def episodes(cases):
    """Cases of eight intervals in a year, of six types, and each case's `group` of three."""
    random = np.random.default_rng(SEED)
    case = np.arange(cases).repeat(8)
    start = pd.Timestamp("2022") + pd.to_timedelta(random.integers(365 * 24, size=len(case)), "h")
    end = start + pd.to_timedelta(random.integers(1, 1500, len(case)), "h")
    types = random.choice(list("abcdef"), len(case))
    columns = {"case": case, "type": types, "start": start, "end": end, "group": case % 3}
    return pd.DataFrame(columns)


def weather(steps):
    """A planar field of 90 by 120 cells, whose patches above 1.3 last a few steps."""
    noise = np.random.default_rng(SEED).standard_normal((steps, 90, 120), np.float32)
    field = ndimage.gaussian_filter(noise, (1.5, 2.5, 2.5), mode="wrap")
    axes = {"time": pd.date_range("2001", periods=steps), "y": range(90), "x": range(120)}
    return xr.DataArray(field / field.std(), axes, name="anomaly")


def regions(count):
    return stes.datasets.drifting_regions(regions=count, per_day=40, seed=SEED)
