"""Clusters, tests against distance, classification, and the commands about sites."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.stats import rankdata
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import KNeighborsClassifier

import stes
from benchmarks.harness import Row, real, timed, timed_command
from stes.compare.places import Places


def gauges(sites):
    return stes.detect(stes.datasets.gauge_network(sites=sites), ">= 20")


def northeast():
    sites = real("stations/northeast_stations.csv")
    return real("stations/northeast_prcp_in.csv"), "--when", ">= 1", "--sites", sites


def bench_commands():
    record = "53 gauges by 1,827 days"
    yield Row("stes compare", record, timed_command("compare", *northeast()), most_seconds=5)
    further = "--stability", "--significance", "--lags", 3, "--within", 1, "--window", "YS"
    seconds = timed_command("compare", *northeast(), *further)
    yield Row("stes compare, every question", record, seconds)
    yield Row("stes neighbors", record, timed_command("neighbors", *northeast()), most_seconds=5)
    seconds = timed_command("classify", *northeast(), "--label", "state")
    yield Row("stes classify", record, seconds, most_seconds=5)


def bench_first_run():
    def compile_and_run():
        with tempfile.TemporaryDirectory() as empty:
            line = [sys.executable, "-m", "stes", "compare", *northeast(), "-o", f"{empty}/out"]
            cold = os.environ | {"NUMBA_CACHE_DIR": empty}
            subprocess.run(line, env=cold, check=True, capture_output=True)

    seconds = timed(compile_and_run, repeats=1)
    yield Row("stes compare, first run", "53 gauges by 1,827 days", seconds, most_seconds=25)


def bench_large_commands():
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "events.nc")
        gauges(5_000).save(saved)
        record = "5,000 gauges by 3,653 days"
        yield Row("stes compare", record, timed_command("compare", saved))
        yield Row("stes neighbors", record, timed_command("neighbors", saved))
        yield Row("stes classify", record, timed_command("classify", saved, "--label", "region"))


def bench_cluster():
    def usual(alike):
        distances = 1 - alike.to_numpy()
        tree = hierarchy.linkage(squareform(distances, checks=False), "ward")
        cuts = [hierarchy.fcluster(tree, k, "maxclust") for k in range(2, 11)]
        return max(cuts, key=lambda cut: silhouette_score(distances, cut, metric="precomputed"))

    for sites in (50, 5_000):
        alike = stes.similarity(gauges(sites))
        assert adjusted_rand_score(stes.cluster(alike).labels, usual(alike)) == 1
        ours, theirs = (timed(partial(each, alike)) for each in (stes.cluster, usual))
        yield Row("cluster", f"{sites:,} sites, best k", ours, "SciPy and scikit-learn", theirs)


def bench_mantel():
    def usual(alike, events):
        apart = squareform(Places.of(events).distances(events.sites, events.sites), checks=False)
        ranks = squareform(rankdata(apart))
        ours = rankdata(squareform(alike.to_numpy(), checks=False))
        orders = [np.arange(len(ranks))]
        orders += [np.random.default_rng(seed).permutation(len(ranks)) for seed in range(999)]
        permuted = (squareform(ranks[order][:, order], checks=False) for order in orders)
        return [np.corrcoef(ours, each)[0, 1] for each in permuted]

    for sites in (50, 500):
        events = gauges(sites)
        pair = stes.similarity(events), events
        assert np.isclose(stes.mantel(*pair).r, usual(*pair)[0])
        ours, theirs = (timed(partial(each, *pair)) for each in (stes.mantel, usual))
        yield Row("mantel", f"{sites} sites, 999 permutations", ours, "NumPy", theirs)
    events = gauges(5_000)
    pair = stes.similarity(events), events
    yield Row("mantel", "5,000 sites, p from 1,000", timed(partial(stes.mantel, *pair)))
    yield Row("distance_decay", "5,000 sites", timed(partial(stes.distance_decay, *pair)))
    yield Row("shifted_sites", "5,000 sites", timed(partial(stes.shifted_sites, events)))


def bench_stability():
    for sites in (50, 500):
        events = gauges(sites)
        seconds = timed(partial(stes.cluster_stability, events, stes.cluster(events)))
        yield Row("cluster_stability", f"{sites} sites by 10 years, 100 trials", seconds)


def bench_classifier():
    events = gauges(1_500)
    rows, labels = events.is_event(), events.site_table["region"].to_numpy()

    def predict(model):
        return model.fit(rows[:1_000], labels[:1_000]).predict(rows[1_000:])

    models = stes.SimilarityClassifier(), KNeighborsClassifier(1, metric="jaccard", n_jobs=-1)
    assert (predict(models[0]) == predict(models[1])).all()
    ours, theirs = (timed(partial(predict, model)) for model in models)
    workload = "500 rows from 1,000, by 3,653 steps"
    yield Row("SimilarityClassifier", workload, ours, "scikit-learn, Jaccard", theirs)


def bench_cluster_neighbors():
    random = np.random.default_rng(0)
    y, x = np.divmod(np.arange(100_000), 400)
    region = (x // 200) * 2 + y // 125
    storms = random.uniform(0, 1, (2, 512)) * [[400], [250]]
    cells = np.hypot(x[:, None] - storms[0], y[:, None] - storms[1]) < 30
    events = stes.EventMatrix.from_array(cells | (random.random((4, 512)) < 0.05)[region])
    events = replace(events, site_table=events.site_table.assign(x=x, y=y))
    grouping = partial(stes.cluster_neighbors, events, stes.neighbors(events))
    assert adjusted_rand_score(region, grouping().labels) > 0.99
    yield Row("cluster_neighbors", "100,000 cells, 10 neighbours each", timed(grouping))
