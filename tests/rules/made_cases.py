"""Cases for the tests, both as the naive twin takes them and as an event table."""

import numpy as np
import pandas as pd


def random_cases(seed, *, cases=4, events=7, types=3, span=9, items=2):
    """Few distinct times, so that there are many ties, instants and repeats."""
    random = np.random.default_rng(seed)
    made = []
    for _ in range(cases):
        begins = random.integers(span, size=random.integers(events // 2 * (cases < 3), events + 1))
        lengths = random.integers(random.integers(1, 6), size=len(begins))
        names = random.choice(list("abcde"[:types]), len(begins))
        plain = {item for item in ["k=1", "a", "z"][:items] if random.random() < 0.6}
        timed = zip(names.tolist(), begins.tolist(), (begins + lengths).tolist(), strict=True)
        made.append((plain, set(timed)))
    return made


def as_table(cases, seed=0):
    """Shuffled, with every case declared and some rows repeated."""
    rows = []
    for number, (items, events) in enumerate(cases):
        rows += [
            (number, None, None, None),
            *((number, item, None, None) for item in sorted(items)),
        ]
        rows += [(number, *event) for event in sorted(events)]
    return table_of(rows + rows[::3]).sample(frac=1, random_state=seed)


def table_of(rows):
    return pd.DataFrame(rows, columns=["case", "type", "start", "end"])


def counts_of(patterns):
    found = {(row.events, row.items): (row.cases, row.occurrences) for row in patterns.itertuples()}
    assert len(found) == len(patterns)
    return found


def sides_of(rules):
    columns = ["antecedent", "antecedent_items", "consequent", "consequent_items"]
    return list(rules[columns].itertuples(index=False, name=None))
