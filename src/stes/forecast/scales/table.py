"""`scales`, the near-repeat table of every pair of types."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from stes.follow import SURROGATES, PairCounts, PairTests, ShiftedLinks, drawn_shifts
from stes.forecast.scales.bands import Bands
from stes.forecast.scales.knox import knox_columns
from stes.model import choice, seed_of, whole
from stes.model.space import Distance
from stes.model.time import Duration
from stes.runtime import Client, Floats, counted, warn


def scales(
    table: pd.DataFrame,
    *,
    distances: Sequence[Distance] | None = None,
    delays: Sequence[Duration] | None = None,
    null: Literal["strata", "knox"] = "strata",
    surrogates: int = SURROGATES,
    seed: int = 0,
    client: Client = None,
) -> pd.DataFrame:
    """Find at what distances and delays each type of event follows each other more than by chance.

    This is the near-repeat table of crime analysis and epidemiology, for every pair of types.

    Parameters
    ----------
    table
        The event table. A region or track counts once, at the start and centre of its first slice.
    distances, delays
        The upper edges of the bands, which are inclusive, such as ["100m", "500m"] and ["1D",
        "7D"]. A delay is above 0. By default they are round numbers that suit the data.
    null
        "strata" shifts events in time within strata of about four weeks, as `sequence_chance`
        does. "knox" permutes each type's times over the whole record, to compare with published
        tables. That takes seasons and trends that differ by place for an effect.
    surrogates
        The number of surrogates. The smallest possible p is 1 / (surrogates + 1).
    seed
        The seed of the surrogates.
    client
        A Dask client to run on. By default the work runs on this machine's threads.

    Returns
    -------
    pandas.DataFrame
        A row for each `leader`, `follower` and band, which is labelled by its upper `distance` (in
        kilometres on lon/lat data) and `delay`. It has its `links`, the `expected` links, their
        `ratio`, `p`, and `q`, the family-wise error rate over the whole table. Events at the same
        time are in no band: `attrs["simultaneous"]` counts those pairs.

    References
    ----------
    Knox (1964). The detection of space-time interactions. Applied Statistics 13, 25-30. Johnson
    and others (2007). Space-time patterns of risk. Journal of Quantitative Criminology 23, 201-219.

    Examples
    --------
    >>> import stes
    >>> found = scales(stes.datasets.triggered_events(), distances=[300, 1000], delays=["2D"])
    >>> found.nlargest(1, "ratio")[["leader", "follower", "distance"]]
       leader follower  distance
    10      B        C     300.0
    """
    is_knox = choice("null", null, ("strata", "knox")) == "knox"
    surrogates, seed = whole("surrogates", surrogates), seed_of(seed)
    return band_table(Bands.of(table, distances, delays), is_knox, surrogates, seed, client)


def band_table(
    bands: Bands, is_knox: bool, surrogates: int, seed: int, client: Client
) -> pd.DataFrame:
    """Test each band, and tell of the pairs of events at the same time, which are in none."""
    if is_knox:
        result = _with_columns(bands.labels(), knox_columns(bands, surrogates, seed, client))
    else:
        result = _against_shifts(bands, surrogates, seed, client, cumulative=False)
    result.attrs["simultaneous"] = pairs = bands.simultaneous()
    if pairs:
        warn(f"Left out {counted(pairs, 'pair')} of nearby events at the same time.")
    return result


def window_table(bands: Bands, surrogates: int, seed: int, client: Client) -> pd.DataFrame:
    """Test all the links up to each distance and delay, in a table like that of `scales`."""
    return _against_shifts(bands, surrogates, seed, client, cumulative=True)


def _against_shifts(
    bands: Bands, surrogates: int, seed: int, client: Client, *, cumulative: bool
) -> pd.DataFrame:
    labels, types = bands.labels(), len(bands.events.rows.type_names)
    shifted = ShiftedLinks.of(bands.graph(client), client=client)
    shifts = drawn_shifts(shifted, surrogates, seed)
    pooled = partial(_cumulated, len(bands.delays)) if cumulative else np.asarray
    tests = PairTests.of(PairCounts.of(shifted, seed, bands, client), shifts, seed, pooled=pooled)
    columns = np.tile([0.0, 0, 1, 1], (types, types, len(bands), 1))
    columns[*tests.pairs.T] = np.stack([tests.links, tests.expected, tests.p, tests.q], axis=-1)
    result = _with_columns(labels, columns.reshape(-1, 4))
    result.attrs["null_model"] = shifted.strata.sentence
    return result


def _cumulated(delays: int, counts: Floats) -> Floats:
    *leading, bands, surrogates = counts.shape
    grid = counts.reshape(*leading, bands // delays, delays, surrogates)
    return grid.cumsum(axis=-2).cumsum(axis=-3).reshape(counts.shape)


def _with_columns(labels: pd.DataFrame, columns: Floats) -> pd.DataFrame:
    links, expected, p, q = columns.T
    result = labels.assign(links=links.round().astype(np.int64), expected=expected)
    return result.assign(ratio=result["links"] / result["expected"], p=p, q=q)
