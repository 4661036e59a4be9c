"""Every method gives the same result on a real scheduler and two workers, even if one is killed."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from killer import Killer

import stes
from stes.compare.engine import tiles

# One cluster serves them all.
pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def armed(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster") / "armed"


@pytest.fixture(scope="module")
def cluster(armed):
    """A client, and the list of its worker processes."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=0, silence_logs=50, **loopback) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        client.register_plugin(Killer(armed))
        workers = []
        yield client, workers
        for worker in workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def client(cluster, armed):
    """The client, with two live workers again."""
    client, workers = cluster
    armed.unlink(missing_ok=True)
    command = [sys.executable, "-m", "dask", "worker", client.scheduler.address, "--no-nanny"]
    command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    for _ in range(2 - len(client.nthreads())):
        workers.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))
    client.wait_for_workers(2, timeout=120)
    return client


def rain():
    return stes.datasets.gauge_network(sites=20, years=9)


@cache
def events():
    return stes.detect(rain(), ">= 10")


def points(**more):
    rng = np.random.default_rng(0)
    x, y, start = rng.uniform(0, 40, (3, 600))
    return pd.DataFrame(
        {"type": rng.choice(list("ABCD"), 600), "x": x, "y": y, "start": start, **more}
    )


def graph(client=None):
    return stes.follow_points(points(), distance=5, within=5, client=client)


def cases():
    return points(case=np.arange(600) // 10).assign(end=lambda table: table.start + 5)


def field():
    values = np.random.default_rng(0).random((20, 12, 12))
    return xr.DataArray(values, {"time": range(20), "y": range(12), "x": range(12)})


def regions(client):
    table = stes.datasets.drifting_regions(regions=40)
    return stes.follow_regions(table, buffer=25, tail_validity="4h", client=client).links


NEAR = {"distance": 2, "within": 4}
JOBS = {
    "detect": lambda **on: stes.detect(rain(), "> p90", min_duration=2, **on).to_frame(),
    "track": lambda **on: stes.track(field(), "> 0.7", **on),
    "similarity": lambda **on: stes.similarity(events(), **on),
    "ratio": lambda **on: stes.similarity(events(), measure="ratio", lag=1, **on),
    "counts": lambda **on: stes.pair_counts(events(), tolerance=1, **on),
    "windows": lambda **on: stes.local_similarity(events(), "YS", **on),
    "lags": lambda **on: stes.best_lag(events(), 2, **on),
    "neighbors": lambda **on: stes.neighbors(events(), k=3, **on),
    "surrogates": lambda **on: stes.significance(events(), surrogates=19, max_surrogates=99, **on),
    "coincidence": lambda **on: stes.coincidence(events(), within=2, **on),
    "synchronization": lambda **on: stes.synchronization(events(), **on),
    "stability": lambda **on: stes.cluster_stability(
        events(), stes.cluster(events()), trials=10, **on
    ),
    "point links": lambda client: graph(client).links,
    "region links": regions,
    "sequences": lambda **on: stes.mine_sequences(graph(), min_participation=0.05, **on),
    "trials": lambda **on: stes.resample_sequences(graph(), trials=20, ratio=0.5, **on),
    "chance": lambda **on: stes.sequence_chance(
        graph(), stes.mine_sequences(graph(), top=5), surrogates=19, **on
    ),
    "worlds": lambda **on: stes.expected_sequences(
        points(position_error=0.5), **NEAR, worlds=10, top=10, **on
    ),
    "patterns": lambda **on: stes.mine_patterns(cases(), min_support=0.1, **on),
    "rules": lambda **on: stes.mine_rules(cases(), min_support=0.1, min_confidence=0.1, **on),
    "graphs": lambda **on: stes.mine_graphs(
        points(position_error=0.5), **NEAR, worlds=10, min_support=0.002, **on
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_cluster_gives_the_same_result_though_a_worker_dies(name, client, armed, monkeypatch):
    monkeypatch.setattr(tiles, "HEIGHT", 8)
    alone = JOBS[name](client=None)
    assert len(alone)
    assert JOBS[name](client=client).equals(alone)
    armed.touch()
    assert JOBS[name](client=client).equals(alone)
    assert not armed.exists(), "no worker was killed"


def test_the_command_takes_a_scheduler(client, armed, run, tmp_path):
    stes.write_table(points(), tmp_path / "points.csv")
    command = "sequences", tmp_path / "points.csv", "--distance", 5, "--within", 5, "--top", 9
    assert run(*command, "-o", tmp_path / "alone").code == 0
    armed.touch()
    assert (
        run(*command, "-o", tmp_path / "spread", "--scheduler", client.scheduler.address).code == 0
    )
    assert not armed.exists()
    alone, spread = (
        (tmp_path / name / "sequences.csv").read_text() for name in ("alone", "spread")
    )
    assert spread == alone
