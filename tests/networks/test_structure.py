"""Noise, gradients and groups each get their own word, wherever sites are clustered."""

import numpy as np
import pandas as pd
import pytest
from naive.sites.clusters import border_share as naive_border_share

import stes
from calibration import clusters as made
from calibration.site_fields import series
from stes.compare.clustering.structure import border_share


def events_of(simulate, **options):
    return stes.detect(series(simulate(np.random.default_rng(1), **options)), "> 1.6")


@pytest.mark.parametrize(
    ("simulate", "structure"),
    [(made.uneven, "none"), (made.transect, "gradient"), (made.groups, "groups")],
)
def test_every_way_in_gives_the_same_structure(simulate, structure):
    events = events_of(simulate)
    direct, from_table = stes.cluster(events), stes.cluster(stes.similarity(events))
    assert direct.structure == from_table.structure == structure
    assert direct.labels.equals(from_table.labels)
    assert (direct.k == 1) == (structure == "none")
    assert stes.cluster(stes.similarity(events).to_numpy()).structure == structure
    pairs = stes.neighbors(events, k=5)
    assert stes.cluster_neighbors(events, pairs, max_sites=24).structure == structure
    asked = stes.cluster(events, k=3)
    assert (asked.structure, asked.k) == (structure, 3)


def test_the_range_of_k_grows_until_the_best_is_inside_it():
    assert stes.cluster(events_of(made.groups, count=50, sites=150)).k == 50


def test_one_linked_pair_among_unrelated_sites_is_not_called_noise():
    cells = np.random.default_rng(0).random((30, 2000)) < 0.05
    cells[7] = cells[20]
    assert stes.cluster(stes.EventMatrix.from_array(cells)).structure != "none"


def test_a_few_unrelated_sites_do_not_hide_the_groups():
    rng = np.random.default_rng(0)
    values = np.vstack([made.groups(rng), made.noise(rng)[:5]])
    assert stes.cluster(stes.detect(series(values), "> 1.6")).structure == "groups"


@pytest.mark.parametrize("seed", range(4))
def test_the_border_share_equals_the_naive_twin(seed):
    points = np.random.default_rng(seed).random((45, 2))
    alike = np.exp(-3 * np.linalg.norm(points[:, None] - points, axis=2))
    groups = stes.cluster(alike, k=2 + 4 * seed).labels.to_numpy() - 1
    found = border_share(1 - alike, groups, np.arange(45))
    assert found == pytest.approx(naive_border_share(alike, groups))


@pytest.mark.parametrize("analysis", [stes.analyze.compare, stes.analyze.neighbors])
def test_noise_is_called_noise(analysis):
    result = analysis(events_of(made.shared_season))
    assert "no more alike than chance" in result.summary
    assert result.tables["clusters"]["cluster"].eq(1).all()
    assert "keep" not in result.summary


def test_only_a_tested_lead_is_a_finding_and_a_tie_is_listed_once():
    rng = np.random.default_rng(0)
    cells = rng.random((5, 3000)) < 0.05
    cells[0, :5] = cells[0, -5:] = False
    cells[1] = np.roll(cells[0], 2)
    cells[2] = np.roll(cells[3], 1) | np.roll(cells[3], -1)
    result = stes.analyze.compare(stes.EventMatrix.from_array(cells), lags=2, surrogates=199)
    leads = result.tables["best_lag"]
    assert (
        len({frozenset(pair) for pair in leads[["site", "other"]].to_numpy()}) == len(leads) == 10
    )
    assert leads.query("direction_q <= 0.05")[["site", "other", "lag"]].to_numpy().tolist() == [
        [0, 1, 2]
    ]
    assert "leads the other in 1 of 10 pairs" in result.summary


def test_classify_is_held_to_chance_and_to_the_map():
    rain = stes.datasets.gauge_network(sites=16, years=3)
    regions = rain["region"].to_series()
    summary = stes.analyze.classify(rain, when=">= 20", labels=regions).summary
    assert "the nearest site on the map gets" in summary
    assert "do not tell" not in summary
    mixed = pd.Series(np.arange(16) // 4, regions.index)
    assert "do not tell" in stes.analyze.classify(rain, when=">= 20", labels=mixed).summary


def test_a_billion_trials_are_refused_at_once(run, tmp_path):
    done = run("compare", tmp_path / "unread.csv", "--stability", "--trials", 1_000_000_000)
    assert done.code == 2
    assert "--trials" in done.err
    events = events_of(made.groups)
    with pytest.raises(stes.LimitError, match="trials"):
        stes.cluster_stability(events, stes.cluster(events), trials=1_000_000_000)
