"""A scikit-learn transformer from cases to pattern counts."""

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
    """Mines the training cases' patterns, and turns any cases into their counts of each.

    `X` is a sequence with an event table for each case, as `split_cases` gives, which
    cross-validation can split. It may also be one event table, whose cases are taken in the order
    of their ids. The options are those of `mine_patterns`, and `patterns_` is its result.
    `transform` gives a DataFrame with a row for each case and a column for each pattern.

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
        """Find the patterns. The labels `y` play no part."""
        table = _one_table(X)
        if table is X and isinstance(y, pd.Series):
            _check_order(y, case_codes(case_table(table))[1])
        self.patterns_ = mine_patterns(table, **self.get_params())
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        """Count each pattern's occurrences in each case."""
        check_is_fitted(self)
        counts = count_patterns(_one_table(X), self.patterns_, max_gap=self.max_gap)
        return counts.set_axis(X.index) if isinstance(X, pd.Series) else counts

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The patterns as text."""
        check_is_fitted(self)
        nothing = pd.DataFrame(columns=["type", "start"])
        return np.asarray(count_patterns(nothing, self.patterns_).columns, object)


def _one_table(cases: Any) -> Any:
    """A sequence of tables as one, with each table's position as its case."""
    is_sequence = isinstance(cases, list | tuple | pd.Series | np.ndarray) and len(cases)
    if not is_sequence or not all(isinstance(table, pd.DataFrame) for table in cases):
        return cases
    numbers = np.arange(len(cases))
    events = stacked(list(cases)).assign(case=numbers.repeat([len(table) for table in cases]))
    return stacked([events, pd.DataFrame({"case": numbers, "type": None})])


def _check_order(y: pd.Series, ids: pd.Index) -> None:
    """A pipeline pairs labels with rows by position, whatever their index says."""
    if not y.index.equals(ids) and len(y) == len(ids) and y.index.isin(ids).all():
        raise InputError(
            "y is in another order than the cases, which are sorted by id. Give y.sort_index(), or "
            "take X and y from split_cases."
        )
