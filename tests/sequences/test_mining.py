import itertools

import numpy as np
import pandas as pd
import pytest
from naive.events import sequences as naive
from sequence_cases import pairs_of, random_graph, random_points, scored, types_of

import stes
from stes.sequences.search import levelwise

QUERIES = [
    {},
    {"min_participation": 0.25},
    {"top": 1},
    {"top": 12},
    {"top": 40, "min_participation": 0.2},
    {"closed": True},
    {"closed": True, "top": 15},
    {"start_with": ["A"]},
    {"end_with": ["B", "C"], "min_participation": 0.1},
    {"end_with": ["C"], "top": 7, "closed": True},
    {"start_with": ["A", "B"], "end_with": ["B"], "closed": True},
    {"contain": ["A", "C"], "top": 9},
]


def line(types, starts):
    table = pd.DataFrame({"type": list(types), "start": starts, "x": 0, "y": 0})
    return stes.follow_points(table, distance=1, within=1)


def dense(events=3000):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((events, 3)), columns=["x", "y", "start"])
    table["type"] = random.integers(8, size=events)
    return stes.follow_points(table, distance=0.2, within=0.04)


def test_only_complete_chains_count_unless_looking_forward():
    graph = line("ABCAB", [0, 1, 2, 5, 6])
    assert dict(scored(stes.mine_sequences(graph)))[("A", "B", "C")] == 0.5
    assert dict(scored(stes.mine_sequences(graph, participation="forward")))[("A", "B", "C")] == 1


@pytest.mark.parametrize("participation", ["exact", "forward"])
@pytest.mark.parametrize("seed", range(12))
def test_every_query_equals_listing_all_paths(seed, participation):
    graph, max_length = random_graph(seed), [2, 3, 4, None][seed % 4]
    index = naive.indices(types_of(graph), pairs_of(graph.links), max_length, participation)
    for query in QUERIES:
        found = stes.mine_sequences(
            graph, max_length=max_length, participation=participation, **query
        )
        assert scored(found) == naive.select(index, **query), query
        assert found["length"].tolist() == list(map(len, found["sequence"]))


def test_counts_pass_what_a_byte_holds_and_tasks_may_be_cut_anywhere(monkeypatch):
    monkeypatch.setattr(levelwise, "_LINKS_PER_TASK", 1)
    table = random_points(0, events=1500, kinds="AAAAAABCDE")
    table["x"] += np.arange(1500) // 25 * 100
    graph = stes.follow_points(table, distance=2, within=3)
    expected = naive.select(naive.indices(types_of(graph), pairs_of(graph.links), 4))
    assert scored(stes.mine_sequences(graph)) == expected


def test_more_types_than_a_short_code_holds():
    names = [f"t{number:03}" for number in range(300)]
    found = stes.mine_sequences(line(names, range(300)), max_length=3)
    assert set(found["sequence"]) == {
        tuple(names[first : first + size]) for size in (2, 3) for first in range(301 - size)
    }


@pytest.mark.parametrize("seed", range(4))
def test_weak_links_are_left_out_and_ties_kept(seed):
    graph = random_graph(seed)
    links = graph.links
    cut = links["strength"].iloc[int(np.ceil(0.3 * len(links))) - 1]
    for options, least in [({"min_strength": 3 * 0.1}, 0.3), ({"strongest": 0.3}, cut)]:
        index = naive.indices(types_of(graph), pairs_of(links[links["strength"] >= least]), 4)
        assert scored(stes.mine_sequences(graph, top=20, **options)) == naive.select(index, top=20)


def test_strongest_has_no_effect_on_points_and_says_so():
    with pytest.warns(stes.StesWarning, match="equally strong"):
        assert len(stes.mine_sequences(line("ABC", range(3)), strongest=0.1)) == 3


def test_the_threshold_is_inclusive():
    starts = [*range(0, 250, 10), *range(1, 70, 10)]
    assert len(stes.mine_sequences(line("A" * 25 + "B" * 7, starts), min_participation=0.28)) == 1


def test_row_order_changes_nothing():
    table = random_points(3, events=80)
    first, second = (
        stes.mine_sequences(stes.follow_points(rows, distance=2, within=3))
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(("types", "starts"), [("", []), ("A", [0]), ("AB", [5, 5])])
def test_no_links_give_an_empty_result(types, starts):
    found = stes.mine_sequences(line(types, starts))
    assert found.empty
    assert list(found) == ["sequence", "length", "participation"]


def test_the_limit_is_inclusive_and_gives_advice():
    graph = random_graph(0)
    count = len(stes.mine_sequences(graph))
    assert len(stes.mine_sequences(graph, max_sequences=count)) == count
    with pytest.raises(stes.LimitError, match=r"more than .* Raise `min_participation=`"):
        stes.mine_sequences(graph, max_sequences=count - 1)


def test_an_explosion_is_foreseen_after_little_work(monkeypatch):
    counts, score = [], levelwise.Versions.score

    def counting(versions, sequences, **options):
        counts.append(len(sequences))
        return score(versions, sequences, **options)

    monkeypatch.setattr(levelwise.Versions, "score", counting)
    with pytest.raises(stes.LimitError, match=r"Judging by a sample.* limit is 2,000,000"):
        stes.mine_sequences(dense(), max_length=None)
    assert sum(counts) < 100_000


def test_the_forecast_lets_a_search_within_the_limit_through(monkeypatch):
    monkeypatch.setattr(levelwise, "_LINKS_BEFORE_FORECAST", 0)
    graph = dense(800)
    for options in ({}, {"end_with": "3"}):
        count = len(stes.mine_sequences(graph, max_length=5, max_sequences=None, **options))
        assert (
            len(stes.mine_sequences(graph, max_length=5, max_sequences=count + 64, **options))
            == count
        )


def test_top_needs_no_bound_on_length():
    found = stes.mine_sequences(dense(), top=100, max_length=None)
    assert scored(found) == scored(stes.mine_sequences(dense()).head(100))


def test_an_endless_chain_asks_for_a_length():
    graph = line("A" * 400, range(400))
    with pytest.raises(stes.LimitError, match="max_length"):
        stes.mine_sequences(graph, max_length=None)
    assert stes.mine_sequences(graph, max_length=300)["length"].max() == 300


def test_types_may_be_named_in_any_case_or_as_numbers():
    graph = line(["Hail", 7, "Hail"], range(3))
    for start_with, end_with in itertools.product(["hail", ["Hail"]], [7, "7"]):
        found = stes.mine_sequences(graph, start_with=start_with, end_with=end_with)
        assert found["sequence"].tolist() == [("Hail", "7")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_participation": 30}, "share from 0 to 1"),
        ({"top": 0}, "at least 1"),
        ({"max_length": 1}, "at least 2"),
        ({"strongest": 0}, "above 0"),
        ({"participation": "both"}, "exact, forward"),
        ({"end_with": "Z"}, "the types in use are A, B"),
    ],
)
def test_wrong_options_are_explained(options, message):
    with pytest.raises(stes.InputError, match=message):
        stes.mine_sequences(line("AB", range(2)), **options)


def test_a_table_is_no_graph():
    with pytest.raises(stes.InputError, match="follow_points or follow_regions"):
        stes.mine_sequences(random_points(0))
