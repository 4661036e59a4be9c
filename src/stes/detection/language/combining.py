"""Complex events written as text, such as "wet and not hot" or "wet then hot within 3"."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from stes.detection.language.syntax import Parser
from stes.model.matrix import EventMatrix
from stes.runtime import InputError, listing


def combine(text: str, matrices: Sequence[EventMatrix], name: str) -> EventMatrix:
    """Evaluate a complex-event expression over event matrices, which it refers to by name.

    >>> wet = EventMatrix.from_array([[1, 0, 0, 1]], name="wet")
    >>> combine("wet then not wet within 1", [wet], "drying").to_array()
    array([[0., 1., 0., 0.]])
    """
    return replace(_Combiner(text, matrices).whole(), name=name)


class _Combiner(Parser[EventMatrix]):
    """A parser that evaluates a complex-event expression to an `EventMatrix` as it reads it."""

    EXAMPLES = '"wet and not hot", "wet or snow", "wet then hot within 3D"'

    def __init__(self, text: str, matrices: Sequence[EventMatrix]) -> None:
        super().__init__(text)
        self.named = {events.name: events for events in matrices}

    def expression(self, depth: int) -> EventMatrix:
        events = super().expression(depth)
        while self.take("then"):
            later = super().expression(depth)
            self.expect("within")
            amount, unit = self.expect("number"), self.take("name")
            events = events.then(later, within=amount.text + (unit.text if unit else ""))
        return events

    def connect(self, operator: str, parts: list[EventMatrix]) -> EventMatrix:
        if operator == "not":
            return ~parts[0]
        return reduce(EventMatrix.__and__ if operator == "and" else EventMatrix.__or__, parts)

    def leaf(self) -> EventMatrix:
        name = self.expect("name").text.strip("`")
        if name not in self.named:
            raise InputError(
                f"There are no events named {name}, only {listing(self.named)}. Name them as in "
                f'`when="{name}: prcp >= 1"`.'
            )
        return self.named[name]
