"""Each plot, drawn and saved as a PNG, beside bare Matplotlib with about as many marks."""

import io
from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection

import stes
from benchmarks.harness import LINEAR, PAIRS, Feature, floor, tenfold
from benchmarks.inputs import NEAR, SEED, episodes, gauge_events, incidents, regions
from stes import plot

plt.switch_backend("agg")

RANDOM = np.random.default_rng(SEED)
BARE = {
    "points": lambda ax, count: ax.scatter(*RANDOM.random((2, count)), s=4),
    "lines": lambda ax, count: ax.add_collection(LineCollection(RANDOM.random((count, 2, 2)) / 9)),
    "bars": lambda ax, count: ax.barh(range(count), RANDOM.random(count)),
    "cells": lambda ax, shape: ax.imshow(RANDOM.random(shape, np.float32), aspect="auto"),
}


def save():
    plt.savefig(io.BytesIO(), format="png")
    plt.close()


def drawing(function, inputs, kind, count, needs=LINEAR):
    """The plot of the inputs that are named, beside `count(given)` marks of one kind."""

    def ours(given):
        function(*(getattr(given, name) for name in inputs.split()))
        save()

    def bare(given):
        BARE[kind](plt.figure().add_subplot(), count(given))
        save()

    return Feature(f"plot.{function.__name__}", ours, floor(f"Matplotlib's {kind}", bare), needs)


def compared(sites):
    events = gauge_events(sites)
    clusters, pairs = stes.cluster(events), stes.neighbors(events)
    return SimpleNamespace(
        events=events,
        alike=stes.similarity(events),
        clusters=clusters,
        stability=stes.cluster_stability(events, clusters, trials=3),
        local=stes.local_similarity(events, "YS"),
        decay=stes.distance_decay(events),
        shifted=stes.shifted_sites(events),
        pairs=pairs,
        degree=stes.degree(pairs),
        labelled=stes.classify(events, events.site_table["region"]),
        lon=events.site_table["lon"],
        lat=events.site_table["lat"],
    )


def bench_sites():
    def sites(given):
        return len(given.alike)

    yield from tenfold(
        "gauges by 6 years",
        compared,
        100,
        drawing(plot.event_raster, "events clusters", "cells", lambda given: given.events.shape),
        drawing(plot.heatmap, "alike clusters", "cells", lambda given: given.alike.shape, PAIRS),
        drawing(plot.confusion, "labelled", "cells", lambda _: (4, 4)),
        drawing(plot.coverage, "events", "points", lambda given: given.events.shape[1]),
        drawing(plot.distance_decay, "decay", "points", lambda given: len(given.decay), PAIRS),
        drawing(plot.local_similarity, "local clusters", "points", lambda _: 12, PAIRS),
        drawing(plot.site_histogram, "degree", "bars", lambda _: 20),
        drawing(plot.cluster_stability, "stability", "bars", lambda given: len(given.stability)),
        drawing(plot.shifted_sites, "shifted", "bars", lambda given: len(given.shifted)),
        drawing(plot.basemap, "lon lat", "lines", lambda _: 1_000),
        drawing(plot.cluster_map, "clusters events", "points", sites),
        drawing(plot.label_map, "labelled events", "points", sites),
        drawing(plot.site_map, "degree events", "points", sites),
        drawing(plot.network, "pairs events", "lines", lambda given: min(5 * sites(given), 1_500)),
    )


def mined(count):
    table, cases = incidents(count), episodes(count // 8)
    graph = stes.follow_points(table, **NEAR)
    found = stes.resample_sequences(graph, max_length=3)
    graphs = stes.mine_graphs(table, **NEAR, top=30, min_edges=2)
    return SimpleNamespace(
        graph=graph,
        sequences=found,
        chains=stes.sequence_chains(graph, "A -> B -> C"),
        graphs=graphs,
        best=graphs.iloc[0],
        cascades=stes.graph_cascades(table, graphs.iloc[0], **NEAR),
        patterns=stes.mine_patterns(cases, min_support=0.02, max_size=3),
        rules=stes.mine_rules(cases, min_support=0.02, max_size=3, min_confidence=0),
        regions=regions(count // 66),
    )


def bench_events():
    yield from tenfold(
        "events",
        mined,
        3_000,
        drawing(plot.top_sequences, "sequences", "bars", lambda _: 20),
        drawing(plot.follow_diagram, "sequences", "lines", lambda _: 20),
        drawing(plot.follow_delays, "graph sequences", "bars", lambda _: 15),
        drawing(plot.chain_map, "graph chains", "lines", lambda given: len(given.chains)),
        drawing(plot.top_graphs, "graphs", "lines", lambda _: 30),
        drawing(plot.component_sizes, "graphs", "bars", lambda _: 10),
        drawing(plot.cascade_map, "cascades best", "lines", lambda given: len(given.cascades)),
        drawing(plot.pattern_bars, "patterns", "bars", lambda _: 10),
        drawing(plot.rule_bars, "rules", "bars", lambda _: 15),
        drawing(plot.support_confidence, "rules", "points", lambda given: len(given.rules)),
        drawing(plot.track_map, "regions", "lines", lambda _: 60),
    )
