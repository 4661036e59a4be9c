"""`mine_patterns`, which finds the frequent interval patterns in a set of cases."""

import numpy as np
import pandas as pd

from stes.model.time import Duration
from stes.rules.cases.arrays import Cases
from stes.rules.cases.tables import Source
from stes.rules.coded import counts
from stes.rules.mining.frequent import Frequent
from stes.rules.mining.search import MAX_PATTERNS, search
from stes.runtime import Client


def mine_patterns(
    table: Source,
    *,
    min_support: float,
    max_size: int | None = None,
    max_gap: Duration | None = None,
    closed: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    client: Client = None,
) -> pd.DataFrame:
    """Find every arrangement of events and items that occurs in enough of the cases.

    A pattern places its events on a relative time line (see `TimeLine`), which keeps only the order
    of their begins and ends. An occurrence is a set of one case's events in that order.

    Parameters
    ----------
    table
        An event table. Its `case` column tells the cases apart, and without one it is a single
        case. A row with no `start` is an untimed item, and one with no `type` only declares its
        case. An `EventMatrix`, or a list of them, has a case for each observed site. See
        `cut_cases` for long records.
    min_support
        The minimum share of the cases in which a pattern must occur, from 0 to 1.
    max_size
        The most events plus items in a pattern. None sets no bound.
    max_gap
        The longest time from an occurrence's earliest end to its latest begin. None sets no bound.
    closed
        Leave out a pattern if a larger one, of at most `max_size`, occurs in just the same cases.
    max_patterns
        Raise `LimitError` if more patterns than this are frequent, closed or not. None sets no
        limit.
    client
        A Dask client to run on. By default the work runs on local threads.

    Returns
    -------
    DataFrame
        A row for each pattern, by falling support and then by size:

        - `events`: a tuple of (type, begin, end) on the pattern's relative time line
        - `items`: a tuple of untimed items; `size`: the number of events and items
        - `cases`: the number of cases with an occurrence; `support`: their share of all cases
        - `occurrences`: the number of occurrences in all cases. If one count reaches 2**53, this
          column holds floats, and such counts are rounded.

    References
    ----------
    Pray and Ruiz (2005), "Mining Expressive Temporal Associations from Complex Data", MLDM (the
    algorithm Apriori Sets And Sequences).

    Examples
    --------
    >>> table = pd.DataFrame(
    ...     [(1, "A", 0, 5), (1, "B", 5, 9), (1, "A", 7, 8), (2, "A", 1, 2), (2, "B", 2, 3)],
    ...     columns=["case", "type", "start", "end"],
    ... )
    >>> mine_patterns(table, min_support=1)
                       events items  size  support  cases  occurrences
    0            ((A, 0, 1),)    ()     1      1.0      2            3
    1            ((B, 0, 1),)    ()     1      1.0      2            2
    2  ((A, 0, 1), (B, 1, 2))    ()     2      1.0      2            2
    """
    frequent = search(Cases.of(table, max_gap), min_support, max_size, max_patterns, client)
    return pattern_frame(frequent, closed)


def pattern_frame(frequent: Frequent, closed: bool) -> pd.DataFrame:
    """Tabulate frequent patterns, or only the closed ones, as `mine_patterns` returns them."""
    rows = frequent.rows(closed)
    rows = rows[np.argsort(-frequent.cases[rows], kind="stable")]
    patterns = frequent.patterns.take(rows)
    return pd.DataFrame(
        {
            "events": patterns.events(),
            "items": patterns.items(),
            "size": patterns.sizes,
            "support": frequent.cases[rows] / frequent.cases[0],
            "cases": frequent.cases[rows],
            "occurrences": counts(frequent.occurrences[rows]),
        },
        copy=False,
    )
