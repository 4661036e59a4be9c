"""`PatternCounter`, a scikit-learn transformer that turns cases into pattern counts."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from stes.model.time import Duration
from stes.rules.cases.tables import case_codes, case_table, stacked
from stes.rules.matching.occurrences import count_patterns
from stes.rules.mining.patterns import mine_patterns
from stes.rules.mining.search import MAX_PATTERNS
from stes.runtime import Array, InputError


class PatternCounter(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer whose features are the counts of frequent interval patterns.

    `fit` mines the training cases with `mine_patterns`, and `transform` counts those patterns'
    occurrences in any cases.

    Parameters
    ----------
    min_support
        The minimum share of the training cases in which a pattern must occur, from 0 to 1.
    max_size
        The most events plus items in a pattern. None sets no bound.
    max_gap
        The longest time from an occurrence's earliest end to its latest begin. None sets no bound.
    closed
        Leave out a pattern if a larger one, of at most `max_size`, occurs in just the same cases.
    max_patterns
        Raise `LimitError` if more patterns than this are frequent, closed or not. None sets no
        limit.

    Attributes
    ----------
    patterns_
        The patterns that `fit` found, as `mine_patterns` returns them.

    Examples
    --------
    >>> table = pd.DataFrame({"case": [1, 1, 2, 2], "type": list("aaab"), "start": [0, 1, 0, 1]})
    >>> PatternCounter(min_support=1).fit_transform(table)
          a[0,0]
    case
    1          2
    2          1
    """

    def __init__(
        self,
        *,
        min_support: float = 0.1,
        max_size: int | None = 2,
        max_gap: Duration | None = None,
        closed: bool = False,
        max_patterns: int | None = MAX_PATTERNS,
    ) -> None:
        self.min_support = min_support
        self.max_size = max_size
        self.max_gap = max_gap
        self.closed = closed
        self.max_patterns = max_patterns

    def fit(self, X: Any, y: Any = None) -> Self:
        """Mine the frequent patterns of the training cases.

        Parameters
        ----------
        X
            A sequence with an event table for each case, as `split_cases` gives, which
            cross-validation can split. Or one event table, whose cases are taken in the order of
            their ids.
        y
            The cases' labels, which play no part in the mining.

        Returns
        -------
        PatternCounter
            This transformer, fitted.
        """
        table = _one_table(X)
        if table is X and isinstance(y, pd.Series):
            _check_order(y, case_codes(case_table(table))[1])
        self.patterns_ = mine_patterns(table, **self.get_params())
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Count the occurrences of each fitted pattern in each case.

        Parameters
        ----------
        X
            The cases, in either of the forms that `fit` takes.

        Returns
        -------
        DataFrame
            The counts, with a row for each case and a column for each pattern.
        """
        check_is_fitted(self)
        counts = count_patterns(_one_table(X), self.patterns_, max_gap=self.max_gap)
        return counts.set_axis(X.index) if isinstance(X, pd.Series) else counts

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that `transform` returns.

        Parameters
        ----------
        input_features
            Ignored. It is accepted because scikit-learn passes it.

        Returns
        -------
        ndarray
            Each fitted pattern as text.
        """
        check_is_fitted(self)
        nothing = pd.DataFrame(columns=["type", "start"])
        return np.asarray(count_patterns(nothing, self.patterns_).columns, object)


def _one_table(cases: Any) -> Any:
    """Join a sequence of event tables into one, with each table's position as its case."""
    is_sequence = isinstance(cases, list | tuple | pd.Series | np.ndarray) and len(cases)
    if not is_sequence or not all(isinstance(table, pd.DataFrame) for table in cases):
        return cases
    numbers = np.arange(len(cases))
    events = stacked(list(cases)).assign(case=numbers.repeat([len(table) for table in cases]))
    return stacked([events, pd.DataFrame({"case": numbers, "type": None})])


def _check_order(y: pd.Series, ids: pd.Index) -> None:
    """Refuse labels in another order than the cases, since a pipeline pairs them by position."""
    if not y.index.equals(ids) and len(y) == len(ids) and y.index.isin(ids).all():
        raise InputError(
            "y is in another order than the cases, which are sorted by id. Give y.sort_index(), or "
            "take X and y from split_cases."
        )
