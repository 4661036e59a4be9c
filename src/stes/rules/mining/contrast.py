"""`contrast_patterns`, which finds the patterns whose support differs between groups of cases."""

import numpy as np
import pandas as pd

from stes.model.time import Duration
from stes.rules.cases.arrays import Cases
from stes.rules.cases.labels import Label, labelled
from stes.rules.cases.tables import Source
from stes.rules.matching.lookup import case_counts
from stes.rules.mining.frequent import Frequent
from stes.rules.mining.search import MAX_PATTERNS, search
from stes.runtime import Bools, Client, InputError


def contrast_patterns(
    table: Source,
    *,
    label: Label,
    min_support: float,
    max_size: int | None = None,
    max_gap: Duration | None = None,
    closed: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    client: Client = None,
) -> pd.DataFrame:
    """Find the patterns that are frequent in one group of cases, and rarer in the other cases.

    Each group is mined by itself, as by `mine_patterns`, so a small group has its patterns too.

    Parameters
    ----------
    table
        An event table. Its `case` column tells the cases apart, and without one it is a single
        case. A row with no `start` is an untimed item, and one with no `type` only declares its
        case. An `EventMatrix`, or a list of them, has a case for each observed site. See
        `cut_cases` for long records.
    label
        The source of each case's label: an attribute whose items (`activity=Running`) hold the
        labels, a column, or a mapping from case to label. Cases with no label are left out, with a
        warning.
    min_support
        The minimum share of a group's cases in which a pattern must occur, from 0 to 1.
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
        A row for each group and pattern, by falling difference in support:

        - `group`, and the pattern's `events`, `items` and `size`
        - `support` in the group, `other_support` in the other cases, and their `difference`
        - `p`: Fisher's one-sided exact test. It is not corrected for the search, so use it to rank
          the patterns, and confirm them on other cases with `count_patterns`.

    Examples
    --------
    >>> table = pd.DataFrame({"case": [1, 1, 2, 2], "type": list("abba"), "start": [0, 1, 0, 1]})
    >>> found = contrast_patterns(table, label={1: "ill", 2: "well"}, min_support=1)
    >>> found[["group", "events", "difference"]]
      group                  events  difference
    0   ill  ((a, 0, 0), (b, 1, 1))         1.0
    1  well  ((b, 0, 0), (a, 1, 1))         1.0
    """
    table, labels = labelled(table, label)
    cases = Cases.of_table(table, max_gap)
    codes, groups = pd.factorize(labels, sort=True)
    if len(groups) < 2:
        raise InputError(f"`label=` must make two or more groups, but every case is {groups[0]}.")
    found = []
    for code, group in enumerate(groups):
        frequent = search(cases, min_support, max_size, max_patterns, client, codes == code)
        found.append(_against_the_rest(frequent, cases, codes == code, closed, client))
        found[-1].insert(0, "group", group)
    ranked = pd.concat(found).sort_values(["difference", "size"], ascending=[False, True])
    return ranked.reset_index(drop=True)


def _against_the_rest(
    frequent: Frequent, cases: Cases, among: Bools, closed: bool, client: Client
) -> pd.DataFrame:
    """Tabulate the patterns with more support in the group `among` than in the other cases."""
    from scipy.stats import hypergeom

    rows = frequent.rows(closed)
    rest = cases.only(~among[cases.events["case"]])
    blocks = case_counts(frequent.patterns.take(rows), rest, client)
    outside = np.concatenate([rows[:0], *(np.count_nonzero(block, axis=1) for block in blocks)])
    members, others = among.sum(), (~among).sum()
    commoner = frequent.cases[rows] * others > outside * members
    rows, outside = rows[commoner], outside[commoner]
    inside, patterns = frequent.cases[rows], frequent.patterns.take(rows)

    # The test is slow, and many patterns have the same two counts.
    pairs, pair_of = np.unique([inside, outside], axis=1, return_inverse=True)
    p = hypergeom.sf(pairs[0] - 1, len(cases), members, pairs.sum(axis=0))
    return pd.DataFrame(
        {
            "events": patterns.events(),
            "items": patterns.items(),
            "size": patterns.sizes,
            "support": inside / members,
            "other_support": outside / others,
            "difference": (inside * others - outside * members) / (members * others),
            "p": p[pair_of],
        }
    )
