"""`contrast_patterns`: the patterns that differ most between labelled groups."""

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
    """The patterns that are frequent in one group of cases, and rarer in all the others.

    `label` gives each case's group, as in `split_cases`. The other options are those of
    `mine_patterns`, applied to each group by itself, so that a small group has its patterns too.

    The result has a row for each group and pattern, by falling difference:

    - `group`, and the pattern's `events`, `items` and `size`
    - `support` in the group, `other_support` in the other cases, and their `difference`
    - `p`: Fisher's one-sided exact test. It is not corrected for the search, so use it to rank
      the patterns, and confirm them on other cases with `count_patterns`.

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
