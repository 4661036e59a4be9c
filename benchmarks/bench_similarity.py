"""All pairs of sites, timed from a plain array to the full float64 matrix."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import stes
from benchmarks.harness import Row, timed
from stes.model.work import slices, threads

STEPS = 14_610


def random_cells(sites, density, seed=0):
    return np.random.default_rng(seed).random((sites, STEPS), np.float32) < density


def daily(cells, **options):
    edges = pd.date_range("1981-01-01", periods=cells.shape[1] + 1, name="time")
    return replace(stes.EventMatrix.from_array(cells, **options), edges=edges)


def ours(cells, missing=None, **options):
    return stes.similarity(stes.EventMatrix.from_array(cells, missing=missing), **options)


def numkong_triangle(cells):
    """Distances as NumKong leaves them: float32, and only above the diagonal."""
    import numkong

    packed = np.packbits(cells, axis=1)
    out = numkong.empty((len(cells), len(cells)), dtype="float32")

    def work(rows):
        span = {"start_row": rows.start, "end_row": rows.stop}
        numkong.jaccards_symmetric(packed, dtype="uint1", out=out, **span)

    with ThreadPoolExecutor(threads()) as pool:
        list(pool.map(work, slices(len(cells), 256)))
    return np.asarray(out)


def simsimd_square(cells):
    import simsimd

    packed = np.packbits(cells, axis=1)
    return np.asarray(simsimd.cdist(packed, packed, "jaccard", dtype="bin8", threads=threads()))


def dense_product(cells):
    numbers = cells.astype(np.float32)
    return distances(numbers @ numbers.T)


def sparse_product(cells):
    numbers = sparse.csr_array(cells).astype(np.float32)
    return distances((numbers @ numbers.T).toarray())


def distances(shared):
    events = shared.diagonal()
    return 1 - shared / (events[:, None] + events - shared)


def bench_binary():
    peers = {
        "NumKong (float32, upper triangle)": numkong_triangle,
        "SimSIMD": simsimd_square,
        "float32 matrix product": dense_product,
        "SciPy sparse product": sparse_product,
    }
    for density in 0.005, 0.05, 0.3:
        cells = random_cells(4000, density)
        expected, times = np.triu(1 - ours(cells), 1), {}
        for name, peer in peers.items():
            # The sparse product's time grows with the square of the density.
            if peer is not sparse_product or density <= 0.05:
                assert_allclose(np.triu(peer(cells), 1), expected, atol=1e-6)
                times[name] = timed(partial(peer, cells), repeats=15, budget=1)
        fastest, seconds = min(times, key=times.get), timed(partial(ours, cells), repeats=15)
        workload = f"4,000 sites by {STEPS:,} steps, {density:.1%} events"
        yield Row("similarity, binary", workload, seconds, fastest, times[fastest], least_ratio=2)


def bench_missing():
    gaps = random_cells(4000, 0.05, seed=1)
    for density in 0.005, 0.05, 0.3:
        cells = random_cells(4000, density)
        numbers = np.where(gaps, np.nan, cells)
        assert ours(cells, gaps).equals(ours(numbers))
        complete = timed(partial(ours, cells), repeats=9)
        for form, arguments in ("a mask", (cells, gaps)), ("NaN in float64", (numbers,)):
            workload = f"4,000 sites, {density:.1%} events, 5% missing as {form}"
            seconds = timed(partial(ours, *arguments), repeats=9)
            baseline = "stes, on complete booleans"
            yield Row("similarity, gaps", workload, seconds, baseline, complete, least_ratio=1 / 3)


def bench_ratio():
    for density, target in (0.05, 50), (0.3, 10):
        cells = random_cells(2000, density)
        levels = cells * np.random.default_rng(1).uniform(1, 9, cells.shape)
        found = ours(levels, measure="ratio").to_numpy()[:500, :500]
        unions = stes.pair_counts(stes.EventMatrix.from_array(cells[:500]))["union"].to_numpy()
        assert_allclose(found, 1 - squareform(pdist(levels[:500], "canberra")) / unions, atol=1e-9)
        peer = timed(partial(pdist, levels[:500], "canberra"), repeats=1) * 16
        seconds = timed(partial(ours, levels, measure="ratio"))
        workload = f"2,000 sites by {STEPS:,} steps, {density:.0%} events"
        name = "SciPy's Canberra, scaled from 500 sites"
        yield Row("similarity, ratio", workload, seconds, name, peer, least_ratio=target)


def bench_options():
    for sites in 50, 2000:
        cells = random_cells(sites, 0.05)
        events, warm = daily(cells), daily(random_cells(sites, 0.1, seed=1))
        classes = daily(cells * np.random.default_rng(2).integers(1, 5, cells.shape, np.uint8))
        jobs = {
            "similarity, binary": partial(stes.similarity, events),
            "similarity, ordinal": partial(stes.similarity, classes, measure="ordinal"),
            "similarity, two variables": partial(stes.similarity, [events, warm]),
            "pair_counts": partial(stes.pair_counts, events),
            "local_similarity, 40 years": partial(stes.local_similarity, events, "YS"),
        }
        for feature, job in jobs.items():
            yield Row(feature, f"{sites:,} sites by {STEPS:,} steps, 5% events", timed(job))
