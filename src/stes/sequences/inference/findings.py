"""Which tested sequences are findings, which are the strongest, and which only vary another."""

import numpy as np
import pandas as pd

from stes.chance import ALPHA


def strongest_first(tested: pd.DataFrame) -> pd.DataFrame:
    """Sort a result of `sequence_chance` by length, then by q, then by the size of the excess.

    A pair's excess is that of its links, on the square-root scale on which counts are equally
    noisy. A longer sequence's is that of its participation index.
    """
    of_links = np.sqrt(tested["links"]) - np.sqrt(tested["expected_links"])
    excess = of_links.fillna(tested["participation"] - tested["expected"])
    return tested.iloc[np.lexsort([-excess, tested["q"], tested["length"]])]


def redundant(tested: pd.DataFrame) -> pd.Series:
    """Mark the findings that have just the same types as a shorter or stronger finding."""
    found = strongest_first(tested.reset_index(drop=True)[tested["q"].to_numpy() <= ALPHA])
    is_variation = np.zeros(len(tested), bool)
    is_variation[found.index] = found["sequence"].map(frozenset).duplicated()
    return pd.Series(is_variation, tested.index)


def findings(tested: pd.DataFrame) -> pd.DataFrame:
    """Select the sequences that pass the test and are not redundant, the strongest pair first."""
    return strongest_first(tested[(tested["q"] <= ALPHA) & ~tested["redundant"]])
