"""Which sequences are wanted, by the types that they start with, end with or contain."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd

from stes.model import Types, type_codes
from stes.runtime import Bools, InputError, Ints

Codes: TypeAlias = tuple[int, ...]
"""Types, as positions among the sorted names."""

_ARROW = re.compile(r"\s*(?:->|→)\s*")


@dataclass(frozen=True)
class Focus:
    """Type codes. Where there are none, any type will do."""

    start_with: Codes = ()
    end_with: Codes = ()
    contain: Codes = ()

    @classmethod
    def of(cls, type_names: tuple[str, ...], **options: Types | None) -> Self:
        """From the options of the same names."""
        given = {name: types for name, types in options.items() if types is not None}
        return cls(**{name: type_codes(f"`{name}=`", given[name], type_names) for name in given})

    def holds(self, sequences: Ints) -> Bools:
        """Whether each sequence is wanted."""
        wanted = self.can_grow(sequences)
        if self.end_with:
            wanted &= np.isin(sequences[:, -1], self.end_with)
        for code in self.contain:
            wanted &= (sequences == code).any(axis=1)
        return wanted

    def can_grow(self, sequences: Ints) -> Bools:
        """Whether each has a wanted type at the end from which the search grows."""
        if self.start_with:
            return np.isin(sequences[:, 0], self.start_with)
        if self.end_with:
            return np.isin(sequences[:, -1], self.end_with)
        return np.ones(len(sequences), bool)


def sequence_list(
    sequences: pd.DataFrame | Iterable[Types], type_names: tuple[str, ...]
) -> list[Codes]:
    """The codes of a result's sequences, of a list of sequences, or of a single one.

    A sequence is a tuple of types, or text such as "Hail -> Tornado".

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
    return [_sequence_codes(sequence, type_names) for sequence in listed]


def _is_spelled(text: str, type_names: tuple[str, ...]) -> bool:
    return text not in type_names and _ARROW.search(text) is not None


def _sequence_codes(sequence: Types, type_names: tuple[str, ...]) -> Codes:
    types = _ARROW.split(sequence) if isinstance(sequence, str) else list(sequence)
    if len(types) < 2:
        raise InputError(
            f'A sequence has two or more types, as in "Hail -> Tornado", not {sequence!r}.'
        )
    return type_codes("The sequence", types, type_names)
