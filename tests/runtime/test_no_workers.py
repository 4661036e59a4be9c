"""A Dask scheduler without workers is not waited for in silence."""

import threading

import distributed
import pytest

import stes
from stes.runtime import parallel_map


@pytest.fixture
def cluster():
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(n_workers=0, processes=False, **loopback) as empty:
        yield empty


def test_an_analysis_gives_up(cluster, monkeypatch):
    monkeypatch.setattr("stes.analyze.core.execution._PATIENCE_SECONDS", 0.1)
    series = stes.datasets.gauge_network(sites=4, years=1)
    with pytest.raises(stes.InputError, match=r"has no workers\. Start one with: dask worker"):
        stes.analyze.detect(series, when=">= 1", client=cluster.scheduler_address)


def test_a_client_of_your_own_says_that_it_waits(cluster, caplog):
    with distributed.Client(cluster, set_as_default=False) as client:
        threading.Timer(0.5, cluster.scale, [1]).start()
        assert list(parallel_map(abs, [-1], label="", client=client)) == [1]
    assert "no workers yet" in caplog.text
