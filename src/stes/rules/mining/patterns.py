"""`mine_patterns`."""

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
    """Every arrangement of events and items that is in at least `min_support` of the cases.

    `table` is an event table. Its `case` column tells the cases apart, and without one it is a
    single case. A row with no `start` is a plain item, and one with no `type` only declares its
    case. An `EventMatrix`, or a list of them, has a case for each observed site. See `cut_cases`
    for long records.

    `max_size` bounds a pattern's events plus items. With `max_gap`, an occurrence's latest begin
    is at most that long after its earliest end. `closed` leaves out a pattern if a larger one, of
    at most `max_size`, is in just the same cases. More than `max_patterns` frequent patterns,
    closed or not, are a `LimitError`. `client` is a Dask client to search on.

    The result has a row for each pattern, by falling support and then by size:

    - `events`: a tuple of (type, begin, end) on the pattern's relative time line (see `TimeLine`)
    - `items`: a tuple of plain items; `size`: the number of events and items
    - `cases`: the cases with an occurrence; `support`: their share of all cases
    - `occurrences`: the sets of events so arranged, in all cases. If one count reaches 2**53,
      this column holds floats, and such counts are rounded.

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
    """The result of `mine_patterns`."""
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
