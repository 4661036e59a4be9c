"""The near-repeat table, beside the one band of pointpats' Knox test."""

from functools import partial

import numpy as np
import pandas as pd

import stes
from benchmarks.costs import measure, timed
from benchmarks.harness import Row, Skipped

EDGES = {"distances": [100, 200, 300, 400], "delays": [3, 7, 14, 28]}
PERMUTATIONS = 19


def burglaries():
    """Three years of one type in a town, with near repeats, and times in whole days."""
    table = stes.datasets.triggered_events(
        excitation={("A", "A"): 0.2}, background=9_360, days=1_095
    )
    return table.assign(start=(table["start"] - table["start"].min()) // pd.Timedelta(days=1))


def bench_knox():
    try:
        from pointpats import Knox
    except ImportError:
        raise Skipped("pointpats is not installed") from None
    table = burglaries()
    knox = partial(
        Knox, table[["x", "y"]].to_numpy(), table[["start"]].to_numpy(np.float64), 400, 14
    )
    band = stes.scales(table, distances=[400], delays=[14], null="knox")
    assert band["links"].item() + band.attrs["simultaneous"] == knox(0).statistic_
    setup, some = (timed(partial(knox, count), repeats=1) for count in (0, PERMUTATIONS))
    seconds = setup + (some - setup) * 999 / PERMUTATIONS
    peer = f"pointpats Knox, one band, scaled up from {PERMUTATIONS} permutations"
    for name, options, least in [
        ("16 bands, Knox", EDGES | {"null": "knox"}, 50),
        ("16 bands, within strata", EDGES, 50),
        ("default bands, Knox", {"null": "knox"}, None),
    ]:
        stes.scales(table, **options, surrogates=19)
        cost = measure(partial(stes.scales, table, **options), repeats=2)
        yield Row(
            f"scales, {name}", f"{len(table):,} events, 999 surrogates", cost, peer, seconds, least
        )
