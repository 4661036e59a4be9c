"""Which few of many rules to show a reader."""

import numpy as np
import pandas as pd

_CANDIDATES = 5_000


def highlights(rules: pd.DataFrame, count: int) -> pd.DataFrame:
    """The rules that say most, leaving out those that only vary or add to a better one.

    Rules rank by confidence times leverage: how much more often the two sides come together than if
    they were unrelated. Those that look forward in time come before those that look back.
    """
    score = (rules["confidence"] * rules["support"] * (1 - 1 / rules["lift"])).round(9)
    sides = ["antecedent", "antecedent_items", "consequent", "consequent_items"]
    sizes = sum(rules[side].map(len).to_numpy(np.int64) for side in sides)
    backward = (rules["delay"] < rules["delay"] * 0).to_numpy()
    # A further part must earn its place, or every good rule would come with a bystander.
    order = np.lexsort([sizes, -score / sizes, backward])[:_CANDIDATES]

    chosen: dict[int, set[str]] = {}
    for row, rule in zip(order, rules.iloc[order].itertuples(), strict=True):
        names = {name for name, _, _ in rule.antecedent + rule.consequent}
        names |= {*rule.antecedent_items, *rule.consequent_items}
        if not any(names >= better for better in chosen.values()):
            chosen[row] = names
        if len(chosen) == count:
            break
    return rules.iloc[list(chosen)]
