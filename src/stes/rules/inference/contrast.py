"""`contrast_patterns`, which finds the patterns whose support differs between groups of cases."""

from functools import reduce

import numpy as np
import pandas as pd

from stes.chance import LabelTest
from stes.model.time import Duration
from stes.rules.cases.arrays import Cases
from stes.rules.cases.labels import Label, labelled
from stes.rules.cases.tables import Source, case_records
from stes.rules.coded import Patterns
from stes.rules.inference.productive import fisher_p
from stes.rules.inference.search_space import layered_factors
from stes.rules.matching.lookup import case_presence, totals
from stes.rules.mining.frequent import Frequent
from stes.rules.mining.search import MAX_PATTERNS, search
from stes.runtime import Bools, Client, InputError, LimitError, warn

MAX_CANDIDATES = 200_000
"""The most patterns that are compared with each permutation of the labels."""


def contrast_patterns(
    table: Source,
    *,
    label: Label,
    min_support: float,
    max_size: int | None = None,
    max_gap: Duration | None = None,
    closed: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    surrogates: int = 999,
    seed: int = 0,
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
    surrogates
        The number of permutations of the labels, which keeps q at or above 1 / (`surrogates` + 1).
    seed
        The seed of the permutations.
    client
        A Dask client to run on. By default the work runs on local threads.

    Returns
    -------
    DataFrame
        A row for each group and pattern, by falling difference in support:

        - `group`, and the pattern's `events`, `items` and `size`
        - `support` in the group, `other_support` in the other cases, and their `difference`
        - `p`: Fisher's one-sided exact test. It is not corrected for the search.
        - `q`: the chance that the whole search gives so strong a difference if the labels mean
          nothing, by permuting them. A pattern with `q <= 0.05` is a finding.

    References
    ----------
    Westfall and Young (1993), "Resampling-Based Multiple Testing", section 2.3.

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
    members = codes == np.arange(len(groups))[:, None]
    found = [
        _against_the_rest(
            search(cases, min_support, max_size, max_patterns, client, among),
            cases,
            among,
            closed,
            client,
        )
        for among in members
    ]
    ranked = pd.concat([frame for frame, _ in found], ignore_index=True)
    patterns = reduce(Patterns.joined, (patterns for _, patterns in found))
    group_of = np.repeat(np.arange(len(groups)), [len(frame) for frame, _ in found])
    ranked.insert(0, "group", groups[group_of])
    # With other labels, any pattern in as many cases as the smallest group needs could be frequent.
    share = min_support * members.sum(axis=1).min() / len(cases)
    try:
        possible = search(cases, share, max_size, MAX_CANDIDATES, client)
    except LimitError:
        warn(
            f"Over {MAX_CANDIDATES:,} patterns could be frequent in some group, so q is by "
            "Bonferroni's bound, which is stricter than permuting. To permute, give a higher "
            "`min_support=` or a lower `max_size=`."
        )
        q = np.minimum(ranked["p"].to_numpy() * len(groups) * layered_factors(patterns, cases), 1)
    else:
        features, places = patterns.joined(possible.patterns.take(possible.rows(False))).distinct()
        test = LabelTest(case_presence(features, cases, client), members, case_records(table))
        q = test.p_and_q(group_of, places[: len(patterns)], surrogates, seed, client)[1]
    ranked["q"] = np.maximum(q, ranked["p"])
    return ranked.sort_values(["difference", "size"], ascending=[False, True], ignore_index=True)


def _against_the_rest(
    frequent: Frequent, cases: Cases, among: Bools, closed: bool, client: Client
) -> tuple[pd.DataFrame, Patterns]:
    """Tabulate the patterns with more support in the group `among` than in the other cases."""
    rows = frequent.rows(closed)
    rest = cases.only(~among[cases.events["case"]])
    outside = totals(frequent.patterns.take(rows), rest, client)[0]
    members, others = among.sum(), (~among).sum()
    commoner = frequent.cases[rows] * others > outside * members
    rows, outside = rows[commoner], outside[commoner]
    inside, patterns = frequent.cases[rows], frequent.patterns.take(rows)
    columns = {
        "events": patterns.events(),
        "items": patterns.items(),
        "size": patterns.sizes,
        "support": inside / members,
        "other_support": outside / others,
        "difference": (inside * others - outside * members) / (members * others),
        "p": fisher_p(inside, members + others, members, inside + outside),
    }
    return pd.DataFrame(columns), patterns
