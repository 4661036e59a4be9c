"""Validation of the options that the sequence miners share. `mine_sequences` documents them."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any, Literal, Self, TypeAlias

import numpy as np

from stes.follow import FollowGraph, Links
from stes.model import NEARLY, Types, choice, least_count, share, whole_or_none
from stes.runtime import InputError, warn
from stes.sequences.search.focus import Focus
from stes.sequences.search.levelwise import Query
from stes.sequences.search.versions import Population

Participation: TypeAlias = Literal["exact", "forward"]


@dataclass(frozen=True)
class Strength:
    """A filter that keeps the links with `min_strength` that are in the `strongest` share."""

    min_strength: float
    strongest: float

    @classmethod
    def of(cls, graph: FollowGraph, min_strength: float, strongest: float) -> Self:
        """Validate a follow graph and the options `min_strength` and `strongest`."""
        if not isinstance(graph, FollowGraph):
            raise InputError(
                f"Expected a FollowGraph, not {type(graph).__name__}. "
                "Get one from follow_points or follow_regions."
            )
        rule = cls(share("min_strength", min_strength), share("strongest", strongest, zero=False))
        if graph.kind == "points" and rule.strongest < 1:
            warn("Links between points are all equally strong, so `strongest=` keeps them all.")
        return rule

    def least(self, links: Links) -> float:
        """Return the strength that a link needs, given all of a graph's links."""
        least, total = self.min_strength * NEARLY, len(links.strengths)
        if self.strongest < 1 and total:
            weaker = total - least_count(self.strongest, total)
            least = max(least, np.partition(links.strengths, weaker)[weaker])
        return least

    def kept(self, links: Links) -> Links:
        """Return the links that pass the filter. Ties at the cut-off are all kept."""
        least = self.least(links)
        return links.take(links.strengths >= least) if least else links


def population_of(graph: FollowGraph) -> Population:
    """Group a follow graph's instances by event type."""
    return Population.of(graph.instances.rows.type_names, graph.instances.types)


def is_exact(participation: str) -> bool:
    """Validate the option `participation`, and tell whether it is "exact"."""
    return choice("participation", participation, ("exact", "forward")) == "exact"


def query_of(
    type_names: tuple[str, ...],
    *,
    min_participation: float | None,
    top: int | None,
    max_length: int | None,
    participation: str,
    start_with: Types | None = None,
    end_with: Types | None = None,
    contain: Types | None = None,
    closed: bool,
    max_sequences: int | None,
) -> Query:
    """Validate the search options of `mine_sequences`, and gather them in a `Query`."""
    least = 0.0 if min_participation is None else share("min_participation", min_participation)
    return Query(
        exact=is_exact(participation),
        max_length=whole_or_none("max_length", max_length, least=2),
        threshold=least * NEARLY,
        top=whole_or_none("top", top),
        focus=Focus.of(type_names, start_with=start_with, end_with=end_with, contain=contain),
        closed=bool(closed),
        max_sequences=whole_or_none("max_sequences", max_sequences),
        advice="Raise `min_participation=`, ask for the `top=` few, lower `max_length=`, or focus "
        "with `start_with=` or `end_with=`.",
    )


_, *_SEARCH_OPTIONS = signature(query_of).parameters


def search_options(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Pick the options that `query_of` takes out of a miner's arguments, given as `locals()`."""
    return {name: arguments[name] for name in _SEARCH_OPTIONS}
