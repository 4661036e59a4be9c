import numpy as np
import pandas as pd
import pytest
from naive import sequences as naive
from naive.points import point_links
from sequence_cases import district, random_graph, random_points

import stes
from stes.follow.links import Links
from stes.sequences.inference.sequence_tests import _surrogate
from stes.sequences.options import Strength


class Echo:
    """A linker that gives back the start times that it is asked about."""

    def links(self, start):
        return Links(start, start, start)


def permuted_starts(graph, number, seed):
    instances = graph.instances
    return _surrogate(
        number, Echo(), instances.types, instances.start, Strength(0, 1), seed
    ).leaders


def test_a_surrogate_permutes_times_within_each_type():
    graph = district(0)
    types, start = graph.instances.types, graph.instances.start
    permuted = permuted_starts(graph, 0, 0)
    assert (permuted != start).mean() > 0.9
    for code in range(5):
        assert sorted(permuted[types == code]) == sorted(start[types == code])


@pytest.mark.parametrize("participation", ["exact", "forward"])
def test_expected_and_p_equal_mining_each_surrogate(participation):
    graph = stes.follow_points(random_points(0, events=30), distance=2, within=3)
    found = stes.mine_sequences(graph, max_length=3, participation=participation)
    result = stes.sequence_chance(graph, found, surrogates=70, seed=4, participation=participation)

    events, values = graph.instances.to_frame(), []
    for number in range(70):
        links = point_links(events[["x", "y"]].to_numpy(), permuted_starts(graph, number, 4), 2, 3)
        index = naive.indices(dict(events["type"]), links, 3, participation)
        values.append([index.get(sequence, 0) for sequence in found["sequence"]])
    values, observed = np.array(values), found["participation"].to_numpy()
    np.testing.assert_allclose(result["expected"], values.mean(axis=0))
    np.testing.assert_allclose(result["lift"], observed / values.mean(axis=0))
    np.testing.assert_allclose(result["p"], (1 + (values >= observed).sum(axis=0)) / 71)
    assert (result["q"] >= result["p"]).all()


def test_a_shared_district_and_season_give_a_lift_near_one():
    result = stes.sequence_chance(district(0, events=600), ["A -> B", "B -> A"], surrogates=39)
    assert (result["participation"] > 0.5).all()
    np.testing.assert_allclose(result["lift"], 1, atol=0.08)
    assert (result["q"] > 0.05).all()


def test_a_planted_sequence_is_significant_among_all_that_were_searched():
    graph = district(0, planted=50)
    result = stes.sequence_chance(graph, stes.mine_sequences(graph)).set_index("sequence")
    assert result["q"][[("A", "B"), ("B", "C"), ("A", "B", "C")]].max() <= 0.01
    assert result["lift"][[("A", "B", "C")]].item() > 3
    assert result["q"][[("B", "A"), ("C", "B"), ("A", "A")]].min() > 0.05


def test_q_allows_for_having_picked_the_best():
    """With nothing to find, the best of many often has a small p, but seldom a small q."""
    small = []
    for seed in range(40):
        graph = district(seed, events=100)
        found = stes.mine_sequences(graph, max_length=3)
        best = pd.concat([rows.head(1) for _, rows in found.groupby("length")])
        small.append(
            [
                stes.sequence_chance(graph, best, surrogates=39, planned=planned)["q"].min() <= 0.1
                for planned in (True, False)
            ]
        )
    unaware, honest = np.mean(small, axis=0)
    assert honest <= 0.2 < unaware


def test_rows_keep_their_order_and_a_sequence_without_chains_is_no_discovery():
    sequences = ["D -> E -> D -> E", ("A", "B"), "a → b"]
    result = stes.sequence_chance(district(0, planted=50), sequences, surrogates=19, planned=True)
    assert result["sequence"].tolist() == [("D", "E", "D", "E"), ("A", "B"), ("A", "B")]
    assert result["p"].tolist() == [1, 0.05, 0.05]
    assert result["q"].tolist() == [1, 0.05, 0.05]


def test_the_result_depends_on_the_seed_alone(monkeypatch):
    graph = district(0)
    found = stes.mine_sequences(graph, top=5)
    first = stes.sequence_chance(graph, found, surrogates=19, seed=1)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    pd.testing.assert_frame_equal(stes.sequence_chance(graph, found, surrogates=19, seed=1), first)
    assert not stes.sequence_chance(graph, found, surrogates=19, seed=2).equals(first)


def test_sequences_mined_with_other_options_are_refused():
    graph = random_graph(0)
    with pytest.raises(stes.InputError, match="the same `min_strength=`"):
        stes.sequence_chance(graph, stes.mine_sequences(graph, min_strength=0.5))


def test_an_empty_result_gains_the_columns():
    graph = random_graph(0)
    result = stes.sequence_chance(graph, stes.mine_sequences(graph).head(0))
    assert " ".join(result) == "sequence length participation expected lift p q"
