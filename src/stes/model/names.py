"""This module matches event types and labels despite differences in case and spelling."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import TypeAlias

import pandas as pd

from stes.runtime import InputError, listing, warn

Types: TypeAlias = str | Iterable[str]


def meant(name: str, known: Collection[str]) -> list[str]:
    """Return the known names that match `name`: exactly if one does, else ignoring case.

    >>> meant("co", ["CO", "Co"]), meant("Co", ["CO", "Co"])
    (['CO', 'Co'], ['Co'])
    """
    if name in known:
        return [name]
    return [other for other in known if other.casefold() == name.strip().casefold()]


def type_codes(subject: str, types: Types, type_names: tuple[str, ...]) -> tuple[int, ...]:
    """Return the index in `type_names` of each of the given event types, ignoring case.

    An unknown or ambiguous type raises an `InputError`, whose message begins with `subject`.

    >>> type_codes("It", ["hail", 7], ("7", "Hail"))
    (1, 0)
    """
    codes = []
    for given in [types] if isinstance(types, str) or not isinstance(types, Iterable) else types:
        alike = meant(str(given), type_names)
        if len(alike) != 1:
            raise InputError(
                f"{subject} names the type {str(given)!r}, but the types in use are "
                f"{listing(type_names, 30) or 'none'}."
            )
        codes.append(type_names.index(alike[0]))
    return tuple(codes)


def one_spelling(labels: pd.Series, *, shortest_word: int = 4) -> pd.Series:
    """Replace variants of a label, such as "Hail", "HAIL" and "hail.", by the most frequent one.

    A label of fewer letters than `shortest_word` is a code, such as CO or Co, whose case matters.
    """

    def normalized(label: str) -> str:
        text = " ".join(unicodedata.normalize("NFKC", label).split())
        is_word = len(re.findall(r"[^\W\d_]", text)) >= shortest_word
        return text.casefold().rstrip(".") if is_word else text

    counts = labels.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    usual: dict[str, str] = {}
    respelled = {label: usual.setdefault(normalized(label), label) for label in counts.index}
    changed = {label: spelling for label, spelling in respelled.items() if label != spelling}
    if not changed:
        return labels
    warn(f"Took {listing([f'{label!r} as {spelling!r}' for label, spelling in changed.items()])}.")
    return labels.replace(changed)
