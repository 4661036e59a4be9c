"""Derive event types by binning a numeric column, and filter events by type."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from stes.model import meant
from stes.runtime import InputError, counted, listing, warn


def with_classes(events: pd.DataFrame, name: str, edges: Sequence[float]) -> pd.DataFrame:
    """Bin a numeric type into labels such as "mag 2 to 3", dropping rows below all bins."""
    reached = events["type"] >= edges[0]
    if not reached.all():
        left = counted(int((~reached).sum()), "row")
        warn(f"Left out {left} whose {name} is blank or below {edges[0]:g}.")
    labels = [f"{name} {low:g} to {high:g}" for low, high in pairwise(edges)]
    labels.append(f"{name} {edges[-1]:g}+")
    classes = np.searchsorted(edges, events["type"][reached], side="right") - 1
    return events[reached].assign(type=pd.array(labels, dtype="str").take(classes))


def keep_types(events: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """Keep the events of the wanted types, and a blank row for each case left empty.

    An empty case must remain, because it counts in the denominator of a pattern's support.
    """
    present = sorted(events["type"].dropna().unique())
    kept: list[str] = []
    for given in wanted:
        for name in [given] if meant(given, present) else map(str.strip, given.split(",")):
            if not (alike := meant(name, present)):
                raise InputError(f"`types=` names {name!r}, but there are {listing(present, 40)}.")
            kept += alike
    chosen = events["type"].isin(kept)
    if "case" not in events:
        return events[chosen]
    emptied = ~events["case"].isin(events["case"][chosen]) & ~events["case"].duplicated()
    declared = events.assign(
        **{name: events[name].mask(emptied) for name in events if name != "case"}
    )
    return declared[chosen | emptied]
