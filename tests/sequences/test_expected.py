import itertools
import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from naive.events import sequences as naive
from naive.events.points import point_links
from sequence_cases import random_points, scored

import stes
from stes.follow.worlds.ensemble import Worlds
from stes.model.table.located import Located
from stes.sequences.expected import LinkedWorlds

NEAR = {"distance": 3, "within": 5}


def uncertain_points(seed, uncertain=7):
    first, second = random_points(seed, events=12), random_points(seed + 100, events=uncertain)
    chance = np.random.default_rng(seed).uniform(0.1, 0.9, uncertain)
    first["probability"] = np.append(chance, np.ones(12 - uncertain))
    return pd.concat([first, second.assign(type=first["type"], probability=1 - chance)])


def listed_worlds(table):
    """Each world's probability, types and links."""
    for rows in itertools.product(*(rows.itertuples() for _, rows in table.groupby("id"))):
        links = point_links([(r.x, r.y) for r in rows], [r.start for r in rows], *NEAR.values())
        named = [(rows[a].id, rows[b].id) for a, b in links]
        yield math.prod(r.probability for r in rows), {r.id: r.type for r in rows}, named


@pytest.mark.parametrize("participation", ["exact", "forward"])
@pytest.mark.parametrize("seed", range(4))
def test_few_worlds_are_exact(seed, participation):
    table, expected = uncertain_points(seed), Counter()
    for probability, types, links in listed_worlds(table):
        index = naive.indices(types, links, 4, participation)
        expected.update({sequence: probability * value for sequence, value in index.items()})
    for least in (0, 0.11):
        found = stes.expected_sequences(
            table, **NEAR, participation=participation, min_participation=least
        )
        assert dict(scored(found)) == pytest.approx(dict(naive.select(expected, least)), abs=1e-9)
        assert not found["error"].any()


def test_each_link_has_its_probability():
    table, expected = uncertain_points(0), Counter()
    for probability, _, links in listed_worlds(table):
        expected.update(dict.fromkeys(links, probability))
    links = stes.analyze.sequences(table, **NEAR, surrogates=0).tables["links"]
    assert dict(links.set_index(["leader", "follower"])["probability"]) == pytest.approx(expected)
    assert links["probability"].is_monotonic_decreasing


def test_sampled_indices_are_within_two_errors_about_95_times_in_100():
    table = uncertain_points(1)
    exact = stes.expected_sequences(table, **NEAR, max_length=2).set_index("sequence")[
        "participation"
    ]
    covered = []
    for seed in range(30):
        found = stes.expected_sequences(table, **NEAR, max_length=2, worlds=70, seed=seed)
        found = found[found["error"] > 0]
        missed = found["participation"] - exact[found["sequence"].tolist()].to_numpy()
        covered += list(missed.abs() <= 2 * found["error"])
    assert 0.9 <= np.mean(covered) <= 0.99


def test_the_expected_events_at_each_end_of_a_pair():
    table, expected = uncertain_points(3), Counter()
    for probability, types, links in listed_worlds(table):
        for end in (0, 1):
            for pair, _ in {((types[link[0]], types[link[1]]), link[end]) for link in links}:
                expected[pair, end] += probability
    rows = Located.of(table, 3)
    worlds = LinkedWorlds.of(rows, Worlds.of(rows, **NEAR).ensemble(None, 0))
    assert len(worlds.versions.layers) > 1
    for codes in itertools.product(range(len(rows.type_names)), repeat=2):
        pair = tuple(rows.type_names[code] for code in codes)
        found = worlds.versions.participants(codes, worlds.ensemble.weights())
        assert found == pytest.approx([expected[pair, 0], expected[pair, 1]])


def vague_events(seed, planted=0):
    """Three types in one hot spot, each known to within a window. Some B follow an A."""
    random = np.random.default_rng(seed)
    x, y = random.normal(0, 8, (2, 3, 60))
    start = random.uniform(0, 300, (3, 60))
    for values, step in (x, 1), (y, 0), (start, 3):
        values[1, :planted] = values[0, :planted] + step
    table = pd.DataFrame({"type": np.repeat(list("ABC"), 60), "x": x.ravel(), "y": y.ravel()})
    return table.assign(earliest=start.ravel(), latest=start.ravel() + 4)


def test_a_planted_sequence_of_uncertain_events_is_beyond_chance():
    found = stes.expected_sequences(vague_events(0, planted=25), **NEAR, surrogates=99, top=5)
    assert found.loc[found["q"] <= 0.05, "sequence"].tolist() == [("A", "B")]
    assert found["p"][0] == 0.01
    assert found["lift"][0] > 5


def test_uncertain_events_that_only_share_a_place_are_not():
    options = {"surrogates": 39, "worlds": 39, "max_length": 3, **NEAR}
    results = [stes.expected_sequences(vague_events(seed), **options) for seed in range(30)]
    assert np.mean([(found["q"] <= 0.05).any() for found in results]) <= 0.1
    pairs = pd.concat(results).query("length == 2")
    assert (pairs["p"] <= 0.05).mean() <= 0.07
    assert pairs["participation"].sum() / pairs["expected"].sum() == pytest.approx(1, abs=0.25)


def test_a_window_of_time_is_uniform():
    table = pd.DataFrame({"type": list("AB"), "earliest": [1, 0], "latest": [1, 4], "x": 0, "y": 0})
    found = stes.expected_sequences(table, distance=1, within=2, worlds=2000)
    assert dict(scored(found)) == pytest.approx({("A", "B"): 0.5, ("B", "A"): 0.25}, abs=0.04)


def test_certain_events_are_one_world():
    table = random_points(0)
    certain = stes.mine_sequences(stes.follow_points(table, **NEAR))
    assert dict(scored(stes.expected_sequences(table, **NEAR))) == pytest.approx(
        dict(scored(certain))
    )


def test_row_order_changes_nothing():
    table = uncertain_points(2)
    first, second = (
        stes.expected_sequences(rows, **NEAR, worlds=20)
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize("events", [0, 3])
def test_no_links_give_an_empty_result(events):
    assert stes.expected_sequences(random_points(0, events), distance=0, within=0).empty


def test_follow_points_says_that_it_ignores_position_errors():
    with pytest.warns(stes.StesWarning, match="use expected_sequences"):
        stes.follow_points(random_points(0).assign(position_error=1), **NEAR)
