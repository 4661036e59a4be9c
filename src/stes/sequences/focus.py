"""Which sequences are wanted, by the types that they start with, end with or contain."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from stes.model.arrays import Bools, Ints
from stes.model.errors import InputError, listing

Types: TypeAlias = str | Iterable[str]
"""One event type, or several."""


@dataclass(frozen=True)
class Focus:
    """Type codes. Where there are none, any type will do."""

    start_with: tuple[int, ...] = ()
    end_with: tuple[int, ...] = ()
    contain: tuple[int, ...] = ()

    @classmethod
    def of(cls, type_names: tuple[str, ...], **options: Types | None) -> Self:
        """From the options of the same names."""
        given = {name: types for name, types in options.items() if types is not None}
        return cls(**{name: type_codes(name, given[name], type_names) for name in given})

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


def type_codes(option: str, types: Types, type_names: tuple[str, ...]) -> tuple[int, ...]:
    """The positions in `type_names` of the types that an option names, in any letter case.

    >>> type_codes("contain", ["hail", 7], ("7", "Hail"))
    (1, 0)
    """
    codes = []
    for given in [types] if isinstance(types, str) or not isinstance(types, Iterable) else types:
        name = str(given)
        alike = [known for known in type_names if known.casefold() == name.strip().casefold()]
        if name not in type_names and len(alike) != 1:
            raise InputError(
                f"`{option}=` names the type {name!r}, which no event with a place has. "
                f"The types are {listing(type_names, 30) or 'none'}."
            )
        codes.append(type_names.index(name if name in type_names else alike[0]))
    return tuple(codes)
