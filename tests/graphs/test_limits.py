"""Hubs, cliques and bad options: solved, or refused with advice."""

import numpy as np
import pandas as pd
import pytest

from stes import InputError, LimitError, mine_graphs

LINKS = {"distance": 1, "within": 1}


def at_one_place(types, start):
    return pd.DataFrame({"type": list(types), "start": start, "x": 0, "y": 0})


@pytest.mark.parametrize("support", ["component", "participation"])
def test_a_hub_with_thousands_of_links(support):
    table = at_one_place("A" + "B" * 5_000 + "C", [0] + [1] * 5_001)
    result = mine_graphs(table, **LINKS, min_support=1, support=support)
    stars = {"A" + "B" * many + "C" * one for one in (0, 1) for many in range(5 - one)}
    assert set(map("".join, result.nodes)) == stars | {"B", "C"}


@pytest.mark.parametrize("support", ["component", "participation"])
def test_a_clique_holds_every_acyclic_pattern(support):
    table = at_one_place("A" * 300, np.linspace(0, 1, 300))
    result = mine_graphs(table, **LINKS, min_support=0.9, support=support)
    # With four edges: 27 trees, 3 squares, and 6 triangles with a tail.
    assert list(np.bincount(result.edges.map(len))) == [1, 1, 3, 9, 27 + 3 + 6]
    if support == "participation":
        chain = result[result.edges == ((0, 1), (1, 2), (2, 3), (3, 4))]
        assert chain.support.item() == pytest.approx(296 / 300)


def test_ties_in_a_giant_component_do_not_swamp_the_top():
    table = at_one_place("ABCDEFGH" * 30, np.linspace(0, 1, 240))
    result = mine_graphs(table, **LINKS, top=80, max_edges=None, max_patterns=5_000)
    assert list(np.bincount(result.edges.map(len))) == [8, 64, 8]


def test_too_many_patterns_are_refused():
    table = at_one_place("ABCD" * 10, np.linspace(0, 1, 40))
    with pytest.raises(LimitError, match=r"more than 2,000 frequent patterns.*max_edges"):
        mine_graphs(table, **LINKS, min_support=1, max_edges=None, max_patterns=2_000)


def test_patterns_past_the_largest_size_are_refused():
    table = at_one_place("A" * 70, np.arange(70))
    assert len(mine_graphs(table, **LINKS, min_support=1, max_edges=60)) == 61
    with pytest.raises(LimitError, match="60 edges"):
        mine_graphs(table, **LINKS, min_support=1, max_edges=None)


def test_too_many_links_are_refused(monkeypatch):
    monkeypatch.setattr("stes.follow.worlds.ensemble.MAX_LINKS", 100)
    with pytest.raises(LimitError, match=r"more than 100, .* or `within=`\.$"):
        mine_graphs(at_one_place("A" * 30, np.linspace(0, 1, 30)), **LINKS, min_support=0.5)


def test_worlds_that_would_not_fit_are_refused(monkeypatch):
    monkeypatch.setenv("STES_MEMORY", "240MB")
    table = at_one_place("AB" * 200, np.linspace(0, 1, 400)).assign(position_error=0.3)
    with pytest.raises(LimitError, match="fewer `worlds=`"):
        mine_graphs(table, **LINKS, min_support=0.5, worlds=100_000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_support": None}, "`min_support=` or `top=`"),
        ({"min_support": 10}, "share"),
        ({"support": "count"}, "component, participation"),
        ({"worlds": 1}, "at least 2"),
        ({"min_edges": 5}, "`max_edges=` must be a whole number of at least 5"),
        ({"merge_distance": 1}, "both"),
        ({"contain": "Z"}, "the types in use are A, B"),
        ({"distance": "5km"}, "bare number"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        mine_graphs(at_one_place("AB", [0, 1]), **LINKS | {"min_support": 0.5} | options)


@pytest.mark.parametrize("options", [{}, {"closed": True, "top": 3, "support": "participation"}])
def test_no_frequent_pattern_gives_an_empty_frame(options):
    result = mine_graphs(at_one_place("AB", [0, 5]), **LINKS, min_support=1, min_edges=1, **options)
    assert result.empty
    assert list(result)[:5] == ["nodes", "edges", "support", "expected_count", "error"]


def test_a_table_without_events_is_refused():
    with pytest.raises(InputError, match="no event"):
        mine_graphs(at_one_place("AB", [0, 1])[:0], **LINKS, min_support=0.5)
