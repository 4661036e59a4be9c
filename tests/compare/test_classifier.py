from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import check_estimator

import stes
from stes import EventMatrix, InputError, StesWarning


def rows(seed, count=60):
    """Levels whose events are densest in one of three stretches, which is the label."""
    random = np.random.default_rng(seed)
    labels = random.integers(3, size=count)
    chance = np.where(np.arange(90) // 30 == labels[:, None], 0.7, 0.2)
    return (random.random(chance.shape) < chance) * random.uniform(1, 5, chance.shape), labels


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("options", [{}, {"k": 3, "measure": "ratio"}])
def test_scikit_learn_accepts_the_classifier(options):
    check_estimator(stes.SimilarityClassifier(**options))


def test_distances_equal_scipys_jaccard():
    X, Y = rows(0)[0], rows(1, 7)[0]
    np.testing.assert_allclose(stes.event_distances(X, Y), cdist(X > 0, Y > 0, "jaccard"))
    assert stes.event_distances([[0, 0]], unknown=1).item() == 1


@pytest.mark.parametrize("k", [1, 4])
def test_votes_equal_those_of_scikit_learn(k):
    (X, y), (new, _) = rows(0), rows(1, 25)
    plain = KNeighborsClassifier(k, metric="precomputed", weights=lambda distance: 1 - distance)
    plain.fit(stes.event_distances(X, measure="ratio"), y)
    expected = plain.predict_proba(stes.event_distances(new, X, measure="ratio"))
    model = stes.SimilarityClassifier(k=k, measure="ratio").fit(EventMatrix.from_array(X), y)
    np.testing.assert_allclose(model.predict_proba(new), expected)

    events = EventMatrix.from_array(np.vstack([X, new]))
    found = stes.classify(events, pd.Series(y), k=k, measure="ratio").iloc[len(X) :]
    assert found["predicted"].tolist() == expected.argmax(axis=1).tolist()
    np.testing.assert_allclose(found["share"], expected.max(axis=1))


def test_the_classifier_learns_through_missing_cells():
    X, y = rows(2, 120)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    assert cross_val_score(stes.SimilarityClassifier(k=3), X, y).mean() > 0.95


def test_a_row_like_no_other_gets_the_overall_shares():
    model = stes.SimilarityClassifier().fit([[1, 0, 0], [1, 0, 0], [0, 1, 0]], list("aab"))
    with pytest.warns(StesWarning, match="2 rows"):
        shares = model.predict_proba([[0, 0, 1], [np.nan] * 3])
    np.testing.assert_allclose(shares, [[2 / 3, 1 / 3]] * 2)


def test_no_site_votes_for_itself_and_no_label_is_invented():
    cells = [[1, 1, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]]
    events = EventMatrix.from_array(cells, sites=["a", "b", "new"])
    found = stes.classify(events, {"a": "x", "b": "y", "new": " "}, min_union=1)
    assert found["predicted"].fillna("none").tolist() == ["y", "x", "none"]
    assert found["given"].isna().tolist() == [False, False, True]


def test_letter_case_makes_no_new_class():
    events = EventMatrix.from_array(np.ones((3, 9)))
    with pytest.warns(StesWarning, match="Took .Coast. as .coast."):
        found = stes.classify(events, {0: "Coast", 1: "coast", 2: "coast"})
    assert set(found["predicted"]) == set(found["given"]) == {"coast"}


def test_labels_that_fit_no_site_are_explained():
    events = EventMatrix.from_array(np.ones((2, 9)), sites=["007", "008"])
    with pytest.raises(InputError, match="The sites are 007, 008; the labels are for 7"):
        stes.classify(events, {7: "x"})
    with pytest.raises(InputError, match="two labels"):
        stes.classify(events, pd.Series(["x", "y"], ["007", "007"]))
    with pytest.warns(StesWarning, match="unused: 009"):
        stes.classify(events, {"007": "x", "009": "y"})


def test_the_nearest_labelled_site_on_the_map_is_the_baseline():
    events = EventMatrix.from_array(np.ones((5, 9)), sites=list("abcde"))
    places = events.site_table.assign(lon=[179, -179, 170, 171, np.nan], lat=0.0)
    events = replace(events, site_table=places)
    found = stes.classify(events, {"a": 1, "b": 2, "c": 3, "e": 4})["nearest_on_map"]
    assert found.fillna(0).tolist() == [2, 1, 1, 3, 0]
    assert stes.classify(events, {"a": 1})["nearest_on_map"].count() == 3
    assert stes.classify(events, {"e": 1})["nearest_on_map"].count() == 0
