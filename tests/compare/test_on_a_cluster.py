from functools import partial

import pytest
from compare.made_events import random_events

import stes
from stes.compare.engine import tiles

JOBS = [
    stes.similarity,
    partial(stes.similarity, measure="ratio", lag=1),
    partial(stes.pair_counts, tolerance=1),
    partial(stes.local_similarity, window=100),
    partial(stes.best_lag, lags=2),
    partial(stes.neighbors, k=3),
    partial(stes.significance, surrogates=19, period=20, max_surrogates=100, max_q=0.9),
    partial(stes.coincidence, within=2),
    stes.synchronization,
]


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    with distributed.Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


@pytest.mark.parametrize("job", JOBS)
def test_a_cluster_gives_the_same_result(job, client, monkeypatch):
    monkeypatch.setattr(tiles, "HEIGHT", 8)
    events = random_events(0, 20, 200)
    assert job(events, client=client).equals(job(events))


def test_a_cluster_gives_the_same_network_and_precursors(client):
    events, later = random_events(0, 20, 900, missing=0.01), random_events(1, 20, 900)
    here, there = (
        stes.event_network(events, within=1, max_q=1, client=on) for on in (None, client)
    )
    assert len(here.links) == 190
    assert there.links.equals(here.links)
    here, there = (stes.precursors(events, later, within=1, client=on) for on in (None, client))
    assert there.equals(here)
    assert there.attrs == here.attrs
