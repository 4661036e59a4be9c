"""A nearest-neighbour classifier and a pairwise distance for use with scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from stes.compare.neighbors.nearest import neighbors
from stes.compare.neighbors.voting import vote
from stes.compare.pairwise import MEASURES, similarity
from stes.compare.square import MIN_UNION
from stes.model import checks
from stes.model.matrix import EventMatrix
from stes.model.time import Duration
from stes.runtime import Array, Client, Floats, counted, warn

_ROWS: dict[str, Any] = {"ensure_all_finite": "allow-nan"}


def event_distances(
    X: Any,
    Y: Any = None,
    *,
    unknown: float = np.nan,
    measure: str = "binary",
    lag: Duration = 0,
    tolerance: Duration = 0,
    min_union: int = 1,
    client: Client = None,
) -> Floats:
    """Compute 1 - similarity between event sequences: by default, the Jaccard distance.

    The result suits any estimator with `metric="precomputed"`.

    Parameters
    ----------
    X, Y
        Each an `EventMatrix`, or an array with a row for each site and a column for each step: 0
        for no event, NaN for missing, and else the event's level. `Y` defaults to `X`.
    unknown
        The distance where the similarity is unknown. scikit-learn refuses NaN; 1 is the farthest.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    lag
        Compare each site's step t with the other's step t + `lag`. In steps, or a duration.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    min_union
        The fewest steps with an event at either site that a pair needs to have a similarity.
    client
        A Dask client to run the work on. By default it runs on this machine's threads.

    Returns
    -------
    An array with a row for each row of `X`, and a column for each row of `Y`.

    Examples
    --------
    >>> event_distances([[1, 1, 0], [0, 0, 0]], [[1, 0, 0], [0, 0, 0]])
    array([[0.5, 1. ],
           [1. , nan]])
    """
    alike = similarity(
        _events(X),
        None if Y is None else _events(Y),
        measure=measure,
        lag=lag,
        tolerance=tolerance,
        min_union=min_union,
        client=client,
    ).to_numpy()
    return np.where(np.isnan(alike), unknown, 1 - alike)


class SimilarityClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn k-nearest-neighbour classifier of event sequences.

    Each neighbour's vote is weighted by its similarity. A row that shares no event with any
    training row gets the classes' overall shares, with a warning.

    Parameters
    ----------
    k
        The number of neighbours that vote.
    measure
        The similarity measure, as in `stes.similarity`. The default, "binary", is the Jaccard
        index.
    lag
        Compare each site's step t with the other's step t + `lag`. In steps, or a duration.
    tolerance
        Match events one to one when at most this far apart. For the binary measure only.
    min_union
        The fewest steps with an event at either site that a pair needs to have a similarity.

    References
    ----------
    Xu and Beard (2021), A Unifying Framework for Analysis of Spatial-Temporal Event Sequence
    Similarity and Its Applications, section 3.2.2.

    Examples
    --------
    >>> model = SimilarityClassifier(min_union=1)
    >>> model = model.fit([[1, 1, 0, 0], [0, 0, 1, 1]], ["early", "late"])
    >>> model.predict([[0, 1, np.nan, 0], [0, 1, 1, 1]]).tolist()
    ['early', 'late']
    """

    def __init__(
        self,
        *,
        k: int = 1,
        measure: str = "binary",
        lag: Duration = 0,
        tolerance: Duration = 0,
        min_union: int = MIN_UNION,
    ) -> None:
        self.k = k
        self.measure = measure
        self.lag = lag
        self.tolerance = tolerance
        self.min_union = min_union

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training sequences and their labels.

        Parameters
        ----------
        X
            The training sequences, as in `event_distances`.
        y
            The class label of each row of `X`.

        Returns
        -------
        This classifier, fitted.
        """
        checks.whole("k", self.k)
        checks.choice("measure", self.measure, MEASURES)
        rows, y = validate_data(self, _rows(X), y, **_ROWS)
        check_classification_targets(y)
        self.classes_, self.codes_ = np.unique(y, return_inverse=True)
        self.events_ = _events(X if isinstance(X, EventMatrix) else rows)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Estimate class probabilities as each class's share of the weighted vote.

        Parameters
        ----------
        X
            The sequences to classify, as in `event_distances`.

        Returns
        -------
        An array with a row for each sequence, and a column for each of `classes_`.
        """
        check_is_fitted(self)
        rows = validate_data(self, _rows(X), reset=False, **_ROWS)
        events = _events(X if isinstance(X, EventMatrix) else rows)
        near = neighbors(
            events,
            self.events_,
            k=self.k,
            measure=self.measure,
            lag=self.lag,
            tolerance=self.tolerance,
            min_union=self.min_union,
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
        """Predict each sequence's class: the one with the largest share of the vote.

        Parameters
        ----------
        X
            The sequences to classify, as in `event_distances`.

        Returns
        -------
        An array with the label of each sequence.
        """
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
