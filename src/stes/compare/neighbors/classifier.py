"""The similarity in scikit-learn's terms: a classifier, and a pairwise distance."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stes.compare.neighbors.nearest import neighbors
from stes.compare.neighbors.voting import vote
from stes.compare.pairwise import MEASURES, similarity
from stes.model import checks
from stes.model.matrix import EventMatrix
from stes.runtime import Array, Floats, counted, warn

_ROWS: dict[str, Any] = {"ensure_all_finite": "allow-nan"}


def event_distances(X: Any, Y: Any = None, *, unknown: float = np.nan, **scoring: Any) -> Floats:
    """1 - similarity between the rows of `X` and those of `Y`, or of `X` again.

    The result suits any estimator with `metric="precomputed"`.

    Parameters
    ----------
    X, Y
        Each an `EventMatrix`, or an array with a row for each site and a column for each step: 0
        for no event, NaN for missing, and else the event's level.
    unknown
        The distance where the similarity is unknown. scikit-learn refuses NaN; 1 is the farthest.
    scoring
        The options of `stes.similarity`, such as `measure`, `tolerance` and `client`.

    Examples
    --------
    >>> event_distances([[1, 1, 0], [0, 0, 0]], [[1, 0, 0], [0, 0, 0]])
    array([[0.5, 1. ],
           [1. , nan]])
    """
    alike = similarity(_events(X), None if Y is None else _events(Y), **scoring).to_numpy()
    return np.where(np.isnan(alike), unknown, 1 - alike)


class SimilarityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Labels a sequence of events by a vote of the `k` most similar, weighted by similarity.

    `X` is as in `event_distances`. A row that shares no event with any training row gets the
    classes' overall shares, with a warning.

    Parameters
    ----------
    k
        The number of neighbours that vote.
    measure, min_union
        As in `stes.similarity`.

    Examples
    --------
    >>> model = SimilarityClassifier().fit([[1, 1, 0, 0], [0, 0, 1, 1]], ["early", "late"])
    >>> model.predict([[0, 1, np.nan, 0], [0, 1, 1, 1]]).tolist()
    ['early', 'late']
    """

    def __init__(self, *, k: int = 1, measure: str = "binary", min_union: int = 1) -> None:
        self.k = k
        self.measure = measure
        self.min_union = min_union

    def fit(self, X: Any, y: Any) -> Self:
        """Keep the rows of `X`, packed, with their labels `y`."""
        checks.whole("k", self.k)
        checks.choice("measure", self.measure, MEASURES)
        rows, y = validate_data(self, _rows(X), y, **_ROWS)
        check_classification_targets(y)
        self.classes_, self.codes_ = np.unique(y, return_inverse=True)
        self.events_ = _events(X if isinstance(X, EventMatrix) else rows)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """For each row, each of `classes_`' share of the vote."""
        check_is_fitted(self)
        rows = validate_data(self, _rows(X), reset=False, **_ROWS)
        events = _events(X if isinstance(X, EventMatrix) else rows)
        near = neighbors(
            events, self.events_, k=self.k, measure=self.measure, min_union=self.min_union
        )
        shares = vote(
            events.sites.get_indexer(near["site"]),
            self.codes_[self.events_.sites.get_indexer(near["neighbor"])],
            near["similarity"],
            (len(rows), len(self.classes_)),
        )
        if (alone := np.isnan(shares[:, 0])).any():
            warn(f"No training row shares an event with {counted(int(alone.sum()), 'row')}.")
            shares[alone] = np.bincount(self.codes_) / len(self.codes_)
        return shares

    def predict(self, X: Any) -> Array:
        """For each row, the class with the largest share of the vote."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        # In scikit-learn's test data no value is 0, so every step is an event and all rows agree.
        tags.classifier_tags.poor_score = True
        return tags


def _events(X: Any) -> EventMatrix:
    return X if isinstance(X, EventMatrix) else EventMatrix.from_array(X)


def _rows(X: Any) -> Any:
    return X.is_event() if isinstance(X, EventMatrix) else X
