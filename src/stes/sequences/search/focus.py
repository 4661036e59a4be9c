"""Which sequences are wanted, by the types that they start with, end with or contain."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.model import Types, type_codes
from stes.runtime import Bools, InputError, Ints

Codes: TypeAlias = tuple[int, ...]
"""A tuple of event types, each given by its position among the sorted type names."""

_ARROW = re.compile(r"\s*(?:->|→)\s*")
_TYPE = re.compile(rf'(?:"((?:[^"]|"")*)"|(.*?))(?:{_ARROW.pattern}|(\Z))', re.DOTALL)
"""One type of a sequence in text, quoted or bare, and then an arrow or the end."""


@dataclass(frozen=True)
class Focus:
    """Constraints on the types that a sequence starts with, ends with or contains.

    Each is a tuple of type codes, and an empty tuple is no constraint.
    """

    start_with: Codes = ()
    end_with: Codes = ()
    contain: Codes = ()

    @classmethod
    def of(cls, type_names: tuple[str, ...], **options: Types | None) -> Self:
        """Convert the type names in `start_with`, `end_with` and `contain` to type codes."""
        given = {name: types for name, types in options.items() if types is not None}
        return cls(**{name: type_codes(f"`{name}=`", given[name], type_names) for name in given})

    def matches(self, sequences: Ints) -> Bools:
        """Tell for each sequence, a row of type codes, whether it meets all the constraints."""
        wanted = self.can_grow(sequences)
        if self.end_with:
            wanted &= np.isin(sequences[:, -1], self.end_with)
        for code in self.contain:
            wanted &= (sequences == code).any(axis=1)
        return wanted

    def can_grow(self, sequences: Ints) -> Bools:
        """Tell for each sequence whether it meets the constraint at the end that stays fixed.

        The search extends sequences at their other end, so those that fail can be pruned.
        """
        if self.start_with:
            return np.isin(sequences[:, 0], self.start_with)
        if self.end_with:
            return np.isin(sequences[:, -1], self.end_with)
        return np.ones(len(sequences), bool)


def sequence_list(
    sequences: pd.DataFrame | Iterable[Types], type_names: tuple[str, ...]
) -> list[Codes]:
    """Convert a miner's result, a list of sequences or a single sequence to type codes.

    A sequence is a tuple of types, or text such as "Hail -> Tornado", as `spell` writes it.

    >>> sequence_list(("A", "B"), ("A", "B")), sequence_list(["B -> A -> A"], ("A", "B"))
    ([(0, 1)], [(1, 0, 0)])
    """
    if isinstance(sequences, pd.DataFrame):
        if "sequence" not in sequences:
            raise InputError("Expected a result of mine_sequences, with the column sequence.")
        sequences = sequences["sequence"]
    listed: list[Any] = [sequences] if isinstance(sequences, str) else list(sequences)
    if listed and all(
        isinstance(item, str) and not _is_spelled(item, type_names) for item in listed
    ):
        listed = [listed]
    known = {name: code for code, name in enumerate(type_names)}
    return [_sequence_codes(sequence, known) for sequence in listed]


def _is_spelled(text: str, type_names: tuple[str, ...]) -> bool:
    return text not in type_names and _ARROW.search(text) is not None


def _split(text: str) -> Iterator[str]:
    for part in _TYPE.finditer(text):
        yield part[2] if part[1] is None else part[1].replace('""', '"')
        if part[3] is not None:
            return


def _sequence_codes(sequence: Types, known: dict[str, int]) -> Codes:
    types = list(_split(sequence)) if isinstance(sequence, str) else list(sequence)
    if len(types) < 2:
        raise InputError(
            f'A sequence has two or more types, as in "Hail -> Tornado", not {sequence!r}.'
        )
    if all(isinstance(name, str) and name in known for name in types):
        return tuple(known[name] for name in types)
    subject = "The sequence"
    if isinstance(sequence, str) and any(map(_ARROW.search, known)):
        subject += ', in which a type with an arrow needs quotes as in "a->b" -> c,'
    return type_codes(subject, types, tuple(known))
