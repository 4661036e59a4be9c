import numpy as np
import pandas as pd
import pytest
from naive.events import sequences as naive
from sequence_cases import pairs_of, random_graph, random_points, scored, types_of

import stes
from stes.sequences.resampling import _draw
from stes.sequences.search.versions import stable_order


def bits(masks, versions):
    return (masks[None] >> np.arange(versions, dtype=np.uint64)[:, None] & 1).astype(bool)


def links_of_trials(graph, trials, ratio, seed):
    """The masks are drawn for the links in order of their pair of types."""
    leaders, followers, _ = graph.arrays
    types, ids = graph.instances.types, graph.instances.ids
    order = stable_order(types[leaders] * 3 + types[followers])
    links = np.column_stack([ids[leaders], ids[followers]])[order]
    kept = round(ratio * len(links))
    spans = slice(0, 64), slice(64, trials + 1)
    rows = [bits(_draw(span, len(links), kept, seed), span.stop - span.start) for span in spans]
    return [links[row] for row in np.concatenate(rows)[1:]]


@pytest.mark.parametrize("participation", ["exact", "forward"])
@pytest.mark.parametrize(("seed", "ratio"), [(0, 0.1), (1, 0.3), (2, 0.8)])
def test_each_trial_equals_mining_its_own_links(seed, ratio, participation):
    graph = random_graph(seed)
    types = types_of(graph)
    trials = [
        naive.indices(types, links, 4, participation)
        for links in links_of_trials(graph, 70, ratio, seed)
    ]
    found = stes.resample_sequences(
        graph, trials=70, ratio=ratio, seed=seed, participation=participation
    )

    whole = naive.indices(types, pairs_of(graph.links), 4, participation)
    assert scored(found) == naive.select({s: whole[s] for trial in trials for s in trial})
    values = np.array([[trial.get(s, 0) for trial in trials] for s in found["sequence"]])
    np.testing.assert_array_equal(np.stack(found["values"]), values)
    np.testing.assert_allclose(found["mean"], values.mean(axis=1))
    np.testing.assert_allclose(found["found"], (values > 0).mean(axis=1))
    percentiles = np.percentile(values, [2.5, 50, 97.5], axis=1).T
    np.testing.assert_allclose(found[["low", "median", "high"]], percentiles, atol=1e-12)


@pytest.mark.parametrize("kept", [1, 6, 15, 20])
def test_a_trial_keeps_exactly_its_share_and_favours_no_link(kept):
    spans = [slice(first, first + 64) for first in range(64, 6400, 64)]
    drawn = np.concatenate([bits(_draw(span, 20, kept, 0), 64) for span in spans])
    assert (drawn.sum(axis=1) == kept).all()
    np.testing.assert_allclose(drawn.mean(axis=0), kept / 20, atol=0.025)


def test_a_trial_keeps_at_least_one_link():
    found = stes.resample_sequences(random_graph(0), ratio=1e-9)
    assert found["found"].sum() == pytest.approx(1)


def test_with_all_links_each_trial_is_the_whole_graph():
    graph = random_graph(1)
    options = {"end_with": "A", "min_strength": 0.3, "closed": True}
    found = stes.resample_sequences(graph, trials=3, ratio=1, **options)
    assert scored(found) == scored(stes.mine_sequences(graph, **options))
    assert found["low"].equals(found["participation"])


def test_the_result_depends_on_the_seed_alone(monkeypatch):
    table = random_points(0, events=80)

    def resample(rows, seed):
        found = stes.resample_sequences(stes.follow_points(rows, distance=2, within=3), seed=seed)
        return found.assign(values=found["values"].map(tuple))

    first = resample(table, 1)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    pd.testing.assert_frame_equal(resample(table.sample(frac=1, random_state=0), 1), first)
    assert not resample(table, 2).equals(first)


def test_no_links_give_an_empty_result():
    found = stes.resample_sequences(stes.follow_points(random_points(0), distance=2, within=0))
    assert found.empty
    assert " ".join(found) == "sequence length participation mean median low high found values"


def test_too_many_trials_are_refused_at_once():
    with pytest.raises(stes.LimitError, match="Lower `trials=`"):
        stes.resample_sequences(random_graph(0), trials=10**12)
