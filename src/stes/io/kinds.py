"""The types of events: from labels, or from classes of a number."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from stes.io.tables.table import as_texts
from stes.model.errors import InputError, counted, listing, warn
from stes.model.times import as_number

_SHORTEST_WORD = 4
"""Shorter labels are codes, in which case may matter."""


def check_bins(bins: Any) -> list[float]:
    """The option `bins`, as rising numbers."""
    edges = [as_number(text) for text in as_texts(bins)]
    numbers = [edge for edge in edges if edge is not None and not np.isnan(edge)]
    if not edges or numbers != edges or any(low >= high for low, high in pairwise(numbers)):
        raise InputError(f"`bins=` must be rising numbers, as in `bins=[2, 3, 4]`, not {bins!r}.")
    return numbers


def with_classes(events: pd.DataFrame, name: str, edges: Sequence[float]) -> pd.DataFrame:
    """The events whose numeric type reaches the first edge, with types such as "mag 2 to 3"."""
    reached = events["type"] >= edges[0]
    if not reached.all():
        left = counted(int((~reached).sum()), "row")
        warn(f"Left out {left} whose {name} is blank or below {edges[0]:g}.")
    labels = [f"{name} {low:g} to {high:g}" for low, high in pairwise(edges)]
    labels.append(f"{name} {edges[-1]:g}+")
    classes = np.searchsorted(edges, events["type"][reached], side="right") - 1
    return events[reached].assign(type=pd.array(labels, dtype="str").take(classes))


def _plain(label: str) -> str:
    plain = " ".join(unicodedata.normalize("NFKC", label).split())
    is_word = len(re.findall(r"[^\W\d_]", plain)) >= _SHORTEST_WORD
    return plain.casefold().rstrip(".") if is_word else plain


def one_spelling(types: pd.Series) -> pd.Series:
    """Spellings such as "Hail", "HAIL" and "hail." as the commonest of them."""
    counts = types.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    respelled = {label: usual.setdefault(_plain(label), label) for label in counts.index}
    changed = {label: spelling for label, spelling in respelled.items() if label != spelling}
    if not changed:
        return types
    warn(f"Took {listing([f'{label!r} as {spelling!r}' for label, spelling in changed.items()])}.")
    return types.replace(changed)


def keep_types(events: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """Only the events of some types. Every case stays declared, since it counts in supports."""
    present = sorted(events["type"].dropna().unique())
    kept: list[str] = []
    for given in wanted:
        whole = any(label.casefold() == given.casefold() for label in present)
        for name in [given] if whole else map(str.strip, given.split(",")):
            alike = [label for label in present if label.casefold() == name.casefold()]
            if not alike:
                raise InputError(f"`types=` names {name!r}, but there are {listing(present, 40)}.")
            kept += [name] if name in alike else alike
    chosen = events["type"].isin(kept)
    if "case" not in events:
        return events[chosen]
    emptied = ~events["case"].isin(events["case"][chosen]) & ~events["case"].duplicated()
    declared = events.assign(
        **{name: events[name].mask(emptied) for name in events if name != "case"}
    )
    return declared[chosen | emptied]
