"""The event types that an option names."""

from collections.abc import Iterable
from typing import TypeAlias

from stes.model.errors import InputError, listing

Types: TypeAlias = str | Iterable[str]


def type_codes(subject: str, types: Types, type_names: tuple[str, ...]) -> tuple[int, ...]:
    """The positions in `type_names` of some types, in any letter case.

    >>> type_codes("It", ["hail", 7], ("7", "Hail"))
    (1, 0)
    """
    codes = []
    for given in [types] if isinstance(types, str) or not isinstance(types, Iterable) else types:
        name = str(given)
        alike = [name]
        if name not in type_names:
            alike = [known for known in type_names if known.casefold() == name.strip().casefold()]
        if len(alike) != 1:
            raise InputError(
                f"{subject} names the type {name!r}, which no event with a place has. "
                f"The types are {listing(type_names, 30) or 'none'}."
            )
        codes.append(type_names.index(alike[0]))
    return tuple(codes)
