"""The link from a table of similarities back to the events that it was computed from.

A similarity alone does not say how many events it rests on, nor whether it is more than chance.
So `stes.similarity` leaves a reference to its events in the table's `attrs`. That costs no time
and copies nothing.
"""

from typing import Any, Self

from stes.compare.engine.request import Events

KEY = "computed_by"
"""The key in `DataFrame.attrs`."""


class Provenance(str):
    """The events and options behind a table of similarities.

    It is a string, since pandas compares `attrs`, and writes them to Parquet files as JSON. Only
    the string is ever stored, so a saved table never holds the events.
    """

    events: Events
    options: dict[str, Any]

    def __new__(cls, events: Events, options: dict[str, Any]) -> Self:
        """Note the arguments of a call of `stes.similarity`."""
        note = super().__new__(cls, "stes.similarity")
        note.events, note.options = events, options
        return note

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # pandas copies `attrs` in every operation.
        return self

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)
