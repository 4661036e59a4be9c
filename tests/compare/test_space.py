import numpy as np
import pandas as pd
import pytest
from naive.sites import clusters as naive
from scipy.spatial.distance import cdist
from scipy.stats import pearsonr, spearmanr

import stes
from stes import InputError


def scattered(seed, sites, signal=1.0):
    random = np.random.default_rng(seed)
    places = pd.DataFrame(random.random((sites, 2)), columns=["x", "y"])
    noise = random.random((sites, sites))
    alike = np.exp(-signal * cdist(places, places)) * (noise + noise.T) / 2
    return pd.DataFrame(alike.round(1)), places


@pytest.mark.parametrize("seed", range(3))
def test_mantel_equals_the_test_over_all_permutations(seed):
    alike, places = scattered(seed, 5)
    r, p = naive.mantel(alike.to_numpy(), cdist(places, places))
    test = stes.mantel(alike, places, permutations=20_000)
    assert test.r == pytest.approx(r)
    assert test.p == pytest.approx(p, abs=0.015)


def test_unknown_pairs_and_unplaced_sites_are_left_out():
    alike, places = scattered(0, 6)
    alike.iloc[0, 1] = alike.iloc[1, 0] = places.iloc[5, 0] = np.nan
    r, p = naive.mantel(alike.to_numpy()[:5, :5], cdist(places[:5], places[:5]))
    test = stes.mantel(alike, places, permutations=5_000)
    assert (test.r, test.pairs, test.sites) == (pytest.approx(r), 9, 5)
    assert test.p == pytest.approx(p, abs=0.05)
    pairs = stes.distance_decay(alike, places)
    expected = pearsonr(pairs["distance"], pairs["similarity"]).statistic
    assert stes.mantel(alike, places, method="pearson").r == pytest.approx(expected)


@pytest.mark.parametrize("max_sites", [None, 8])
def test_p_is_uniform_where_place_does_not_matter(max_sites):
    tests = [
        stes.mantel(*scattered(seed, 12, signal=0), permutations=99, max_sites=max_sites, seed=seed)
        for seed in range(100)
    ]
    assert 0.1 <= np.mean([test.p <= 0.2 for test in tests]) <= 0.3


def test_a_sample_gives_p_but_not_r():
    alike, places = scattered(0, 150, signal=3)
    whole, sampled = stes.mantel(alike, places), stes.mantel(alike, places, max_sites=40)
    assert (sampled.r, sampled.p, sampled.sites) == (whole.r, 0.001, 40)


def test_only_the_seed_moves_p(monkeypatch):
    alike, places = scattered(1, 9, signal=0)
    test = stes.mantel(alike, places)
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert stes.mantel(alike.iloc[::-1, ::-1], places.sample(frac=1, random_state=0)) == test
    assert stes.mantel(alike, places, seed=1).p != test.p


@pytest.mark.parametrize("alike", [np.ones((4, 4)), np.eye(2), np.full((4, 4), np.nan)])
def test_nothing_to_correlate_gives_nan(alike):
    test = stes.mantel(alike, scattered(0, 4)[1])
    assert np.isnan([test.r, test.p]).all()


def test_distances_go_round_the_date_line():
    places = pd.DataFrame({"site": list("abc"), "lon": [179.5, -179.5, 170], "lat": 0})
    alike = pd.DataFrame([[1, 0.5, 0.2], [0.5, 1, 0.1], [0.2, 0.1, 1]], list("abc"), list("abc"))
    pairs = stes.distance_decay(alike, places)
    assert pairs["similarity"].tolist() == [0.5, 0.2, 0.1]
    np.testing.assert_allclose(pairs["distance"], np.array([1, 9.5, 10.5]) * 111.195, rtol=1e-5)
    assert pairs.attrs["unit"] == "km"


def test_positions_are_asked_for():
    with pytest.raises(InputError, match="No site has a position"):
        stes.mantel(stes.EventMatrix.from_array(np.eye(3)))
    with pytest.raises(InputError, match="names none"):
        stes.distance_decay(np.eye(2), pd.DataFrame({"x": [0], "y": [0]}, index=["a"]))


def test_ranks_tell_apart_values_that_differ_in_their_last_bits():
    line = pd.DataFrame({"x": 2.0 ** np.arange(12), "y": 0})
    apart = np.abs(line[["x"]].to_numpy() - line["x"].to_numpy())
    assert stes.mantel(1 - apart * 2.0**-53, line).r == pytest.approx(-1, abs=1e-12)


def test_ranks_from_bins_give_the_same_correlation():
    rng = np.random.default_rng(0)
    places = pd.DataFrame(rng.lognormal(size=(1100, 2)), columns=["x", "y"])
    apart = cdist(places, places)
    noise = rng.random(apart.shape)
    alike = (np.exp(-apart) * (noise + noise.T) / 2).round(3)
    pairs = np.triu_indices(1100, 1)
    test = stes.mantel(alike, places, permutations=9)
    assert test.r == pytest.approx(spearmanr(alike[pairs], apart[pairs]).statistic, abs=1e-7)
