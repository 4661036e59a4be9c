"""This module simulates regions that drift, grow and fade, with a planted sequence."""

from typing import Any

import numpy as np
import pandas as pd

from stes.model import checks
from stes.runtime import Floats

PLANTED = ("emergence", "spot", "flare")
"""Each of these types tends to begin where the one before it ends."""

_TYPES = (*PLANTED, "filament", "hole")
_FOLLOWED = 0.7
_SLICE = pd.Timedelta("10min")
_SLICES_A_DAY = 144
_SLICES = 24, 110
_HALF_WIDTH = 700.0
_VERTICES = 24


def drifting_regions(*, regions: int = 250, per_day: int = 25, seed: int = 0) -> Any:
    """Simulate moving regions like those on the Sun, with a planted sequence of types.

    Each region lives 4 to 18 hours. Seven in ten of type "emergence" are followed by a "spot", and
    as many of those by a "flare". The types "filament" and "hole" come at random.
    `stes.follow_regions` links the planted sequence with `buffer=25` and `tail_validity="4h"`.

    Parameters
    ----------
    regions
        The number of regions.
    per_day
        The mean number of regions that begin each day.
    seed
        The seed of the random number generator.

    Returns
    -------
    GeoDataFrame
        An event table with a row for each 10-minute time slice of a region. Its geometry is a
        polygon of 24 vertices, in planar arcseconds.

    Examples
    --------
    >>> table = drifting_regions(regions=20)
    >>> table["id"].nunique(), list(table.columns)
    (20, ['id', 'type', 'start', 'end', 'geometry'])
    """
    import geopandas
    import shapely

    regions, per_day = checks.whole("regions", regions), checks.whole("per_day", per_day)
    random = np.random.default_rng(checks.seed_of(seed))
    kinds, steps, outlines = [], [], []
    follower = None
    for _ in range(regions):
        kind, first, centre = follower or (
            random.choice(len(_TYPES), p=[0.34, 0.08, 0.08, 0.25, 0.25]),
            random.integers(_SLICES_A_DAY * regions // per_day or 1),
            random.uniform(-_HALF_WIDTH, _HALF_WIDTH, 2),
        )
        life = _evolving_outline(centre, random)
        kinds.append(_TYPES[kind])
        steps.append(first + np.arange(len(life)))
        outlines.append(life)
        follower = None
        if kind < len(PLANTED) - 1 and random.random() < _FOLLOWED:
            place = life[-1].mean(axis=0) + random.normal(0, 15, 2)
            follower = kind + 1, first + len(life) + random.integers(-6, 15), place

    counts = [len(life) for life in outlines]
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.concatenate(steps) * _SLICE)
    columns = {
        "id": np.repeat(np.arange(1, regions + 1), counts),
        "type": np.repeat(kinds, counts),
        "start": start,
        "end": start + _SLICE,
    }
    return geopandas.GeoDataFrame(columns, geometry=shapely.polygons(np.concatenate(outlines)))


def _evolving_outline(centre: Floats, random: np.random.Generator) -> Floats:
    """Return the polygon vertices of each time slice of one drifting, slowly changing region."""
    slices = random.integers(*_SLICES)
    age = np.linspace(0, 1, slices)[:, None]
    size = random.uniform(25, 70) * (0.6 + 0.4 * np.sin(np.pi * age))
    young, old = random.uniform(0.75, 1.25, (2, _VERTICES))
    radii = size * (young + age * (old - young) + random.normal(0, 0.01, (slices, _VERTICES)))
    angles = np.linspace(0, 2 * np.pi, _VERTICES, endpoint=False) + random.uniform(0, 1)
    track = centre + np.arange(slices)[:, None] * random.normal([1.5, 0], 0.3)
    spokes = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(track[:, None] + radii[..., None] * spokes).round(2)
