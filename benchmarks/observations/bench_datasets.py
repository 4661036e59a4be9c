"""The simulators, beside drawing about as many random numbers."""

import numpy as np

from benchmarks.harness import Feature, floor, tenfold
from stes import datasets


def simulating(simulate, unit, size, numbers_each):
    def draw(count):
        return np.random.default_rng(0).normal(size=count * numbers_each)

    name, drawing = f"datasets.{simulate.__name__}", floor("NumPy draws the numbers", draw)
    feature = Feature(name, lambda count: simulate(**{unit: count}), drawing)
    return tenfold(unit, int, size, feature)


def bench_simulators():
    yield from simulating(datasets.gauge_network, "sites", 50, 3_653)
    yield from simulating(datasets.hazard_reports, "cascades", 2_000, 32)
    yield from simulating(datasets.catchment_events, "catchments", 20, 146)
    yield from simulating(datasets.drifting_regions, "regions", 50, 3_168)
