"""Sibling functions take the same options, and every result on pairs converts to a graph."""

import numpy as np
import pandas as pd
import pytest

import stes
from stes import EventMatrix, InputError

CELLS = np.random.default_rng(0).integers(1, 5, (6, 800)) * (
    np.random.default_rng(1).random((6, 800)) < 0.2
)
EVENTS = EventMatrix.from_array(CELLS)
PLACES = pd.DataFrame({"x": 2.0 ** np.arange(6), "y": 0})
MATRICES = {
    "similarity": (lambda: stes.similarity(EVENTS), False),
    "lagged": (lambda: stes.similarity(EVENTS, lag=1), True),
    "pair_counts": (lambda: stes.pair_counts(EVENTS), False),
    "best_lag": (lambda: stes.best_lag(EVENTS, 2), True),
    "coincidence": (lambda: stes.coincidence(EVENTS, within=2), True),
    "synchronization": (lambda: stes.synchronization(EVENTS), True),
    "window": (lambda: stes.local_similarity(EVENTS, 400).isel(window=0), False),
}
TABLES = {
    "significance": lambda: stes.significance(EVENTS, surrogates=9, max_q=None),
    "neighbors": lambda: stes.neighbors(EVENTS),
    "distance_decay": lambda: stes.distance_decay(EVENTS, PLACES),
}


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_becomes_a_graph(name):
    make, directed = MATRICES[name]
    result = make()
    graph = stes.to_networkx(result)
    assert (graph.is_directed(), len(graph.edges)) == (directed, 30 if directed else 15)
    layers = getattr(result, "data_vars", {"similarity": result})
    assert graph.edges[4, 1] == {key: np.asarray(layer)[4, 1] for key, layer in layers.items()}
    assert len(stes.to_networkx(result, directed=True).edges) == 30
    assert len(stes.to_lines(result, PLACES)) == len(graph.edges)
    assert stes.degree(result).tolist() == [5] * 6


@pytest.mark.parametrize("name", TABLES)
def test_a_table_becomes_a_graph(name):
    graph = stes.to_networkx(TABLES[name]())
    assert len(graph.edges) == 15
    assert graph.edges[4, 1]["similarity"] == stes.similarity(EVENTS).loc[4, 1]


def test_nan_is_no_edge():
    table = stes.similarity(EVENTS)
    assert len(stes.to_networkx(table.where(table >= table.loc[0, 1])).edges) == (
        np.triu(table >= table.loc[0, 1], 1).sum()
    )


def test_a_graph_that_would_lose_values_is_refused():
    with pytest.raises(InputError, match="directed=True"):
        stes.to_networkx(stes.similarity(EVENTS, lag=1), directed=False)
    with pytest.raises(InputError, match="one window"):
        stes.to_networkx(stes.local_similarity(EVENTS, 400))


@pytest.mark.parametrize(
    "options", [{"measure": "ratio"}, {"lag": 1}, {"tolerance": 1}, {"weights": [1, 3]}]
)
def test_distance_decay_and_mantel_take_the_options_of_similarity(options):
    pooled = [EVENTS, EventMatrix.from_array(CELLS > 2)]
    table = stes.similarity(pooled, min_union=5, **options)
    table = np.fmax(table, table.to_numpy().T)
    assert stes.mantel(pooled, PLACES, **options).r == stes.mantel(table, PLACES).r
    assert stes.distance_decay(pooled, PLACES, **options).equals(stes.distance_decay(table, PLACES))
    with pytest.raises(InputError, match="Pass the events"):
        stes.mantel(table, PLACES, **options)


def test_best_lag_takes_a_tolerance():
    found = stes.best_lag(EVENTS, [2], tolerance=1)["similarity"]
    np.testing.assert_array_equal(found, stes.similarity(EVENTS, lag=2, tolerance=1))


@pytest.mark.parametrize("options", [{"lag": 1}, {"tolerance": 1}])
def test_the_classifier_takes_a_lag_and_a_tolerance(options):
    model = stes.SimilarityClassifier(min_union=1, **options).fit(
        [[0, 0, 0, 0, 1], [0, 1, 0, 0, 0]], ["a", "b"]
    )
    assert model.predict([[1, 0, 0, 0, 0]]).tolist() == ["b"]
