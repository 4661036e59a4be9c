"""`mine_rules`, which derives temporal association rules from frequent interval patterns."""

import math
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stes.model import checks, meant, ragged
from stes.model.time import Duration
from stes.rules.cases.arrays import Cases
from stes.rules.cases.tables import Source
from stes.rules.mining.frequent import Frequent
from stes.rules.mining.search import MAX_PATTERNS, search
from stes.rules.mining.splits import MAX_RULES, RuleFilter, confident_splits
from stes.runtime import Array, Bools, Client, InputError, listing


def mine_rules(
    table: Source,
    *,
    min_support: float,
    min_confidence: float,
    max_size: int | None = None,
    max_gap: Duration | None = None,
    predictive: bool = False,
    concludes: str | Sequence[str] | None = None,
    closed: bool = False,
    max_patterns: int | None = MAX_PATTERNS,
    max_rules: int | None = MAX_RULES,
    client: Client = None,
) -> pd.DataFrame:
    """Find temporal association rules, such as `rain[0,2] => flood[1,3]`.

    A rule splits a frequent pattern (see `mine_patterns`) into an antecedent and a consequent.

    Parameters
    ----------
    table
        An event table. Its `case` column tells the cases apart, and without one it is a single
        case. A row with no `start` is an untimed item, and one with no `type` only declares its
        case. An `EventMatrix`, or a list of them, has a case for each observed site. See
        `cut_cases` for long records.
    min_support
        The minimum share of the cases in which a pattern must occur, from 0 to 1.
    min_confidence
        The minimum confidence of a rule, from 0 to 1.
    max_size
        The most events plus items in a pattern. None sets no bound.
    max_gap
        The longest time from an occurrence's earliest end to its latest begin. None sets no bound.
    predictive
        Keep only the rules that use no future: both sides have events, and those of the antecedent
        have all begun before the consequent's first begins, and have ended by then.
    concludes
        Keep only the rules whose consequent holds nothing but these types, items or attributes.
        "activity" stands for every `activity=...`, and "rain" also for `rain:long`.
    closed
        Leave out a pattern if a larger one, of at most `max_size`, occurs in just the same cases.
    max_patterns
        Raise `LimitError` if more patterns than this are frequent, closed or not. None sets no
        limit.
    max_rules
        Raise `LimitError` if there are more rules than this. None sets no limit.
    client
        A Dask client to run on. By default the work runs on local threads.

    Returns
    -------
    DataFrame
        A row for each rule, by falling confidence, support and lift:

        - `antecedent`, `consequent`: tuples of (type, begin, end), on the whole pattern's time line
        - `antecedent_items`, `consequent_items`: tuples of untimed items
        - `rule`: the whole rule as text
        - `support`: the share of the cases that have the whole pattern
        - `confidence`: with events on both sides, the share of the antecedent's occurrences that
          extend to the whole pattern; otherwise the share of its cases that have the whole pattern
        - `lift`: the support over the product of the two sides' supports
        - `delay`: the typical real time from the antecedent's begin to the consequent's, which is
          negative where the consequent comes first. It is the median over the tightest occurrences.

        Many of the rules may hold by chance, and `rule_chance` tells which do not. It reads the
        bounds of the search from the table's `attrs`.

    References
    ----------
    Pray and Ruiz (2005), "Mining Expressive Temporal Associations from Complex Data", MLDM (the
    algorithm Apriori Sets And Sequences).

    Examples
    --------
    >>> table = pd.DataFrame({"type": list("abaaaa"), "start": range(0, 60, 10)})
    >>> rules = mine_rules(table, min_support=1, min_confidence=0.2, max_size=2, predictive=True)
    >>> rules[["rule", "confidence", "delay"]]
                   rule  confidence  delay
    0  b[0,0] => a[1,1]         1.0   10.0
    1  a[0,0] => a[1,1]         0.8   10.0
    2  a[0,0] => b[1,1]         0.2   10.0
    """
    cases = Cases.of(table, max_gap)
    wanted = wanted_rules(cases, min_confidence, predictive, concludes, closed, max_rules)
    frequent = search(cases, min_support, max_size, max_patterns, client)
    rules = rule_frame(frequent, cases, wanted, client)
    bounds = {"min_support": min_support, "max_size": max_size, "max_gap": max_gap}
    rules.attrs["search"] = bounds | {"concludes": concludes}
    return rules


def wanted_rules(
    cases: Cases,
    min_confidence: float,
    predictive: bool,
    concludes: str | Sequence[str] | None,
    closed: bool,
    max_rules: int | None,
) -> RuleFilter:
    """Validate the options of `mine_rules` that filter rules, and return them as one object."""
    return RuleFilter(
        checks.share("min_confidence", min_confidence),
        predictive,
        None if concludes is None else named_types(cases.names, concludes, "concludes"),
        closed,
        checks.whole_or_none("max_rules", max_rules) or math.inf,
    )


def named_types(names: Array, asked: str | Sequence[str], option: str) -> Bools:
    """Mark the types and items that `asked` names, in full or by the part before `=` or `:`."""
    stems = [{name, *(name[: cut.start()] for cut in re.finditer("[=:]", name))} for name in names]
    chosen: set[str] = set()
    for name in map(str, np.ravel(np.array(asked, object))):
        if not (matches := meant(name, set().union(*stems))):
            known = dict.fromkeys(each.partition("=")[0] for each in names)
            raise InputError(
                f"`{option}=` names {name!r}, which is no type, item or attribute. "
                f"The data has {listing(known, 20)}."
            )
        chosen.update(matches)
    return np.array([not chosen.isdisjoint(own) for own in stems], bool)


def rule_frame(
    frequent: Frequent, cases: Cases, wanted: RuleFilter, client: Client
) -> pd.DataFrame:
    """Derive the rules of some frequent patterns, and tabulate them as `mine_rules` does."""
    rules = confident_splits(frequent, cases, wanted, client)
    together = frequent.cases[rules["pattern"]]
    apart = frequent.cases[rules["antecedent"]] * frequent.cases[rules["consequent"]]
    lift = together * len(cases) / apart
    order = np.lexsort([-lift, -together, -rules["confidence"]])
    rules = rules.take(order)

    whole = frequent.patterns.take(rules["pattern"])
    positions = ragged.places(whole.bounds)
    in_antecedent = rules["mask"][whole.owners] >> positions & 1 == 1
    antecedent, consequent = whole.where(in_antecedent), whole.where(~in_antecedent)
    arrow = pa.scalar(" => ", pa.large_string())
    text = pc.binary_join_element_wise(antecedent.text(), consequent.text(), arrow)
    return pd.DataFrame(
        {
            "antecedent": antecedent.events(),
            "consequent": consequent.events(),
            "antecedent_items": antecedent.items(),
            "consequent_items": consequent.items(),
            "rule": pd.array(text, dtype="str"),
            "support": together[order] / len(cases),
            "confidence": rules["confidence"].copy(),
            "lift": lift[order],
            "delay": cases.clock.spans(rules["delay"].copy()),
        },
        copy=False,
    )
